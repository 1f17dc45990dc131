# Arithmetic on sparse tensors in coordinate (COO) form: indices, values and a dense shape.
ops:
  SparseAdd:
    group: sparse
    summary: Adds two sparse tensors of the same shape.
    description: |
      A sparse tensor is three arrays: the index of each stored entry, its value, and the shape of
      the dense tensor that they stand for. Entries may come in any order, and values at a
      repeated index add up. Input in row-major order is the fastest.

      The result has an entry wherever either input has one, except that a sum of entries from
      both is dropped if its magnitude is below `thresh`. So a NaN always stays, and so does a
      zero when `thresh` is 0. Integers wrap around on overflow.
    other_names: [tf.sparse.add]
    types:
      T: numeric
      Treal: real
    inputs:
      a_indices: &a_indices
        type: int64
        shape: (a_nnz, ndim)
        values: [index(a_shape)]
        doc: The index of each entry of the first tensor.
      a_values: &a_values
        type: T
        shape: (a_nnz)
        doc: The value of each entry of the first tensor.
      a_shape: &a_shape
        type: int64
        shape: (ndim)
        values: [nonnegative]
        doc: The dense shape of the first tensor.
      b_indices: &b_indices
        type: int64
        shape: (b_nnz, ndim)
        values: [index(b_shape)]
        doc: The index of each entry of the second tensor.
      b_values: &b_values
        type: T
        shape: (b_nnz)
        doc: The value of each entry of the second tensor.
      b_shape: &b_shape
        type: int64
        shape: (ndim)
        values: [nonnegative]
        doc: The dense shape of the second tensor.
      thresh:
        type: Treal
        shape: ()
        doc: The smallest magnitude at which a sum is kept. Use 0 to keep them all.
    requires:
      - &same_shape
        rule: a_shape == b_shape
        message: Sparse tensors do not broadcast.
    outputs:
      sum_indices:
        type: int64
        shape: (nnz, ndim)
        doc: The index of each entry of the sum, in row-major order and without repeats.
      sum_values:
        type: T
        shape: (nnz)
        doc: The value of each entry of the sum.
      sum_shape:
        type: int64
        shape: (ndim)
        doc: The dense shape of the sum, which is that of the inputs.
    gradient: SparseAddGrad
    kernel: opwright_kernels.coo.arithmetic:add
    picture:
      from:
        - {indices: a_indices, values: a_values, shape: a_shape}
        - {indices: b_indices, values: b_values, shape: b_shape}
      to: {indices: sum_indices, values: sum_values, shape: sum_shape}
    examples:
      - doc: The entries at `[0, 1]` cancel, and `thresh` drops their sum.
        args:
          a_indices: [[0, 1], [1, 0]]
          a_values: [2.0, 3.0]
          a_shape: [2, 2]
          b_indices: [[0, 1], [1, 0], [1, 1]]
          b_values: [-2.0, 1.0, 5.0]
          b_shape: [2, 2]
          thresh: 0.5
        outputs:
          sum_indices: [[1, 0], [1, 1]]
          sum_values: [4.0, 5.0]
          sum_shape: [2, 2]

  SparseAddGrad:
    group: sparse
    summary: Gives the gradients of `SparseAdd` with respect to the values of its operands.
    description: |
      Each entry of an operand gets the gradient of the sum's entry at the same index, or 0 if the
      sum dropped it. Indices may come in any order, and those of the operands may repeat.
    types:
      T: numeric
    inputs:
      backprop_val_grad:
        type: T
        shape: (nnz)
        doc: The gradient with respect to each value of the sum.
      a_indices:
        type: int64
        shape: (a_nnz, ndim)
        values: [nonnegative]
        doc: The indices of the first operand.
      b_indices:
        type: int64
        shape: (b_nnz, ndim)
        values: [nonnegative]
        doc: The indices of the second operand.
      sum_indices:
        type: int64
        shape: (nnz, ndim)
        values: [nonnegative]
        doc: The indices that `SparseAdd` returned. None may repeat.
    outputs:
      a_val_grad:
        type: T
        shape: (a_nnz)
        doc: The gradient with respect to each value of the first operand.
      b_val_grad:
        type: T
        shape: (b_nnz)
        doc: The gradient with respect to each value of the second operand.
    gradient: opwright_kernels.coo.gradients:of_add_gradient
    kernel: opwright_kernels.coo.arithmetic:add_grad
    examples:
      - doc: The sum dropped `[0, 1]`, so the entries there get 0.
        args:
          backprop_val_grad: [10.0, 20.0]
          a_indices: [[0, 1], [1, 0]]
          b_indices: [[0, 1], [1, 0], [1, 1]]
          sum_indices: [[1, 0], [1, 1]]
        outputs:
          a_val_grad: [0.0, 10.0]
          b_val_grad: [0.0, 10.0, 20.0]

  SparseSparse$Name:
    family:
      - Name: Maximum
        noun: maximum
        dtypes: real
        note: Complex numbers are not taken.
        result: [0, 7, 4]
      - Name: Minimum
        noun: minimum
        dtypes: numeric
        note: Complex numbers compare by their real parts, and then by their imaginary parts.
        result: [-2, 3, 0]
    group: sparse
    summary: Gives the elementwise $noun of two sparse tensors of the same shape.
    description: |
      Where only one tensor stores an entry, it is compared with the other's zero. The result has
      an entry wherever either input has one, even if its value is zero. The $noun of NaN and
      anything is NaN. $note

      Entries may come in any order, and row-major order is the fastest. A repeated index is
      refused.
    other_names: [tf.sparse.$noun]
    types:
      T: $dtypes
    inputs:
      a_indices: *a_indices
      a_values: *a_values
      a_shape: *a_shape
      b_indices: *b_indices
      b_values: *b_values
      b_shape: *b_shape
    requires:
      - *same_shape
    outputs:
      output_indices:
        type: int64
        shape: (nnz, ndim)
        doc: The indices of both inputs, in row-major order and without repeats.
      output_values:
        type: T
        shape: (nnz)
        doc: The $noun at each of them.
    gradient: opwright_kernels.coo.gradients:of_extreme
    kernel: opwright_kernels.coo.arithmetic:$noun
    picture:
      from:
        - {indices: a_indices, values: a_values, shape: a_shape}
        - {indices: b_indices, values: b_values, shape: b_shape}
      to: {indices: output_indices, values: output_values, shape: a_shape}
    examples:
      - doc: Compares `[-2, 3, 0]` with `[0, 7, 4]`.
        args:
          a_indices: [[0], [1]]
          a_values: [-2, 3]
          a_shape: [3]
          b_indices: [[1], [2]]
          b_values: [7, 4]
          b_shape: [3]
        outputs:
          output_indices: [[0], [1], [2]]
          output_values: $result

  SparseDenseCwise$Name:
    family:
      - Name: Add
        function: cwise_add
        action: Adds a dense tensor to the stored entries of a sparse one
        noun: sum
        note: Integers wrap around on overflow.
        result: [16.0, 10.0]
      - Name: Div
        function: cwise_div
        action: Divides the stored entries of a sparse tensor by a dense one
        noun: quotient
        note: Integers divide towards zero, and dividing a stored integer by zero is refused.
        result: [3.0, 4.0]
      - Name: Mul
        function: cwise_mul
        action: Multiplies the stored entries of a sparse tensor by a dense one
        noun: product
        note: Integers wrap around on overflow.
        result: [48.0, 16.0]
    group: sparse
    summary: $action.
    description: |
      The result is sparse, with the same indices and shape as the input, so only its values are
      returned. Where nothing is stored the result stays zero, whatever `dense` holds there.
      $note

      Each entry is treated on its own, so indices may come in any order and may repeat.
    types:
      T: numeric
    inputs:
      sp_indices:
        type: int64
        shape: (nnz, ndim)
        values: [index(sp_shape)]
        doc: The index of each entry of the sparse tensor.
      sp_values:
        type: T
        shape: (nnz)
        doc: The value of each entry.
      sp_shape:
        type: int64
        shape: (ndim)
        values: [nonnegative]
        doc: The dense shape of the sparse tensor.
      dense:
        type: T
        doc: A tensor that broadcasts to `sp_shape`, by NumPy's rules.
    requires:
      - rule: broadcast(shape(dense), sp_shape) == sp_shape
        message: Only the dense tensor broadcasts.
    outputs:
      output:
        type: T
        shape: (nnz)
        doc: The $noun for each entry, in the order of `sp_indices`.
    gradient: opwright_kernels.coo.gradients:of_$function
    kernel: opwright_kernels.coo.arithmetic:$function
    examples:
      - doc: The one dense row serves both rows of the sparse matrix.
        args:
          sp_indices: [[0, 1], [1, 0]]
          sp_values: [12.0, 8.0]
          sp_shape: [2, 2]
          dense: [2.0, 4.0]
        outputs:
          output: $result

  SparseTensorDenseAdd:
    group: sparse
    summary: Adds a sparse tensor to a dense one of the same shape.
    description: |
      The result is dense. Entries may come in any order, and values at a repeated index add up.
      Integers wrap around on overflow.
    types:
      T: numeric
      Tindices: index
    inputs:
      a_indices:
        type: Tindices
        shape: (nnz, ndim)
        values: [index(a_shape)]
        doc: The index of each entry of the sparse tensor.
      a_values:
        type: T
        shape: (nnz)
        doc: The value of each entry.
      a_shape:
        type: Tindices
        shape: (ndim)
        values: [nonnegative]
        doc: The dense shape of the sparse tensor.
      b:
        type: T
        shape: (*a_shape)
        doc: The dense tensor. It does not broadcast.
    outputs:
      output:
        type: T
        shape: (*a_shape)
        doc: A copy of `b` with the entries added.
    gradient: opwright_kernels.coo.gradients:of_dense_add
    kernel: opwright_kernels.coo.arithmetic:dense_add
    picture:
      from:
        - {indices: a_indices, values: a_values, shape: a_shape}
        - b
      to: output
    examples:
      - doc: Both values at `[1, 0]` are added.
        args:
          a_indices: [[1, 0], [0, 1], [1, 0]]
          a_values: [10, 20, 30]
          a_shape: [2, 2]
          b: [[1, 2], [3, 4]]
        outputs:
          output: [[1, 22], [43, 4]]

  SparseTensorDenseMatMul:
    group: sparse
    summary: Multiplies a sparse matrix by a dense one.
    description: |
      Entries may come in any order, and values at a repeated index add up. It is fastest when
      the entries are sorted by the row of the product that they add to.

      Only stored entries take part, so a NaN or an infinity in `b` that meets no stored entry
      does not reach the product. Half-precision floats are summed in a wider type, and integers
      wrap around on overflow.
    other_names: [tf.sparse.sparse_dense_matmul, BCOO @ dense]
    keywords: [COO matrix product, SpMM]
    types:
      T: numeric
      Tindices: index
    inputs:
      a_indices:
        type: Tindices
        shape: (nnz, 2)
        values: [index(a_shape)]
        doc: The row and column of each entry of the sparse matrix.
      a_values:
        type: T
        shape: (nnz)
        doc: The value of each entry.
      a_shape:
        type: int64
        shape: (2)
        values: [nonnegative]
        doc: The numbers of rows and columns of the sparse matrix.
      b:
        type: T
        shape: (columns, inner) if adjoint_b else (inner, columns)
        doc: The dense matrix.
    attrs:
      adjoint_a:
        type: bool
        default: false
        doc: Whether to use the conjugate transpose of the sparse matrix.
      adjoint_b:
        type: bool
        default: false
        doc: Whether to use the conjugate transpose of `b`.
    requires:
      - rule: inner == (a_shape[0] if adjoint_a else a_shape[1])
        message: The matrices' inner sizes must match.
    outputs:
      product:
        type: T
        shape: (a_shape[1], columns) if adjoint_a else (a_shape[0], columns)
        doc: The dense product.
    gradient: opwright_kernels.coo.gradients:of_dense_matmul
    independent: [columns]
    kernel: opwright_kernels.coo.arithmetic:dense_matmul
    examples:
      - doc: The sparse matrix is `[[0, 2], [0, 0], [1, 1]]`.
        args:
          a_indices: [[0, 1], [2, 0], [2, 1]]
          a_values: [2.0, 1.0, 1.0]
          a_shape: [3, 2]
          b: [[1.0, 2.0], [3.0, 4.0]]
        outputs:
          product: [[6.0, 8.0], [0.0, 0.0], [4.0, 6.0]]
