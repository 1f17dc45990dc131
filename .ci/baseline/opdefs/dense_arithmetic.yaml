ops:
  $Name:
    family:
      - Name: Add
        kernel: add
        cpp: {}
        dtypes: [numeric, string]
        summary: Adds two tensors, value by value.
        notes: Integers that overflow wrap around, and strings are joined.
        result: [[9, 5], [-5, 10]]
      - Name: Sub
        kernel: sub
        cpp: {name: Subtract, aliases: [Sub]}
        dtypes: numeric
        summary: Subtracts one tensor from another, value by value.
        notes: Integers that overflow wrap around.
        result: [[5, -3], [-9, 2]]
      - Name: Mul
        kernel: mul
        cpp: {name: Multiply, aliases: [Mul]}
        dtypes: numeric
        summary: Multiplies two tensors, value by value.
        notes: Integers that overflow wrap around.
        result: [[14, 4], [-14, 24]]
      - Name: Div
        kernel: div
        cpp: {}
        dtypes: numeric
        summary: Divides one tensor by another, value by value.
        notes: A quotient of integers is rounded towards zero, and an integer zero in `y` is refused.
        result: [[3.5, 0.25], [-3.5, 1.5]]
    group: math
    cpp: $cpp
    summary: $summary
    description: |
      `x` and `y` have one dtype, and broadcast against each other as NumPy's arrays do. $notes
    elementwise: true
    types:
      T: $dtypes
    inputs:
      x:
        type: T
        doc: The left operand.
      y:
        type: T
        doc: The right operand.
    outputs:
      z:
        type: T
        doc: One value for each position that they broadcast to.
    kernel: opwright_kernels.dense.arithmetic:$kernel
    gradient: opwright_kernels.dense.gradients:of_$kernel
    examples:
      - args: {x: [[7.0, 1.0], [-7.0, 6.0]], y: [2.0, 4.0]}
        outputs: {z: $result}

  Cast:
    java: {group: dtypes}
    cpp: {group: math}
    summary: Converts a tensor to another dtype.
    description: |
      A float that becomes an integer is rounded towards zero. If it is out of range it takes the
      nearest end of the range, and NaN becomes 0. An integer that does not fit wraps around. A
      complex number that becomes a real one loses its imaginary part, and whatever is not zero
      becomes `true`.
    elementwise: true
    types:
      SrcT: [bool, numeric]
    inputs:
      x:
        type: SrcT
        doc: The values.
    attrs:
      DstT:
        type: dtype
        one_of: [bool, numeric]
        python: {name: dtype}
        doc: The dtype that they are to have.
      Truncate:
        type: bool
        default: false
        python: {name: truncate}
        doc: Whether a float that becomes a narrower one drops its last bits, and is not rounded.
    outputs:
      y:
        type: DstT
        doc: The converted values.
    kernel: opwright_kernels.dense.casts:cast
    gradient: opwright_kernels.dense.gradients:of_cast
    examples:
      - args: {x: [1.9, -1.9, 300.0], DstT: int8}
        outputs: {y: [1, -1, 127]}

  Sum:
    group: math
    python: {name: reduce_sum}
    java: {group: core, aliases: [ReduceSum]}
    cpp: {aliases: [ReduceSum]}
    summary: Adds up a tensor's values along some axes.
    description: |
      An integer sum that overflows wraps around. With no axes, nothing is added.
    types:
      T: numeric
      Tidx: {one_of: index, default: int32}
    inputs:
      input:
        type: T
        doc: The values.
      reduction_indices:
        type: Tidx
        shape: (_)
        or_scalar: true
        values: [axes(rank(input))]
        python: {name: axis}
        java: {name: axis}
        cpp: {name: axis}
        doc: The axes. A single one may be given as a scalar.
    attrs:
      keep_dims:
        type: bool
        default: false
        doc: Whether those axes stay, with size 1.
    outputs:
      output:
        type: T
        shape: reduced(shape(input), reduction_indices, keep_dims)
        doc: The sums.
    kernel: opwright_kernels.dense.arithmetic:sum_over
    gradient: opwright_kernels.dense.gradients:of_sum
    examples:
      - args: {input: [[1.0, 2.0], [3.0, 4.0]], reduction_indices: 1}
        outputs: {output: [3, 7]}
      - args: {input: [[1.0, 2.0], [3.0, 4.0]], reduction_indices: [0, -1], keep_dims: true}
        outputs: {output: [[10]]}

  MatMul:
    group: linalg
    cpp: {group: math}
    summary: Multiplies two dense matrices.
    description: |
      Floats are multiplied by the BLAS library that NumPy or CuPy uses, on its threads, so the last
      bits follow that library and its settings. Integers that overflow wrap around.
    types:
      T: numeric
    inputs:
      a:
        type: T
        shape: (k, m) if transpose_a else (m, k)
        doc: The left factor.
      b:
        type: T
        shape: (n, k) if transpose_b else (k, n)
        doc: The right factor.
    attrs:
      transpose_a:
        type: bool
        default: false
        doc: Whether `a` is transposed first. It is not conjugated.
      transpose_b:
        type: bool
        default: false
        doc: The same for `b`.
      grad_a:
        type: bool
        default: false
        doc: A hint to TensorFlow's compiler, which has no effect here.
      grad_b:
        type: bool
        default: false
        doc: Likewise.
    outputs:
      product:
        type: T
        shape: (m, n)
        doc: The product.
    kernel: opwright_kernels.dense.arithmetic:mat_mul
    gradient: opwright_kernels.dense.gradients:of_mat_mul
    examples:
      - doc: One query, scored against three items.
        args: {a: [[1.0, 2.0]], b: [[1.0, 0.0], [0.0, 1.0], [1.0, 1.0]], transpose_b: true}
        outputs: {product: [[1, 2, 3]]}
