# Ops that count and cross categorical features.
ops:
  DenseBincount:
    group: math
    summary: Counts how often each integer occurs in a vector, or in each row of a matrix.
    description: |
      Bin `i` counts the values that equal `i`, or adds up their weights. Values from `size` up are
      ignored. Integer weights are added exactly, and wrap around on overflow.
    other_names: [numpy.bincount, tf.math.bincount, torch.bincount]
    keywords: [histogram, count per group, value counts]
    types: &types
      Tidx: index
      T: [int32, int64, float32, float64]
    inputs:
      input:
        type: Tidx
        values:
          - rank(input) <= 2
          - nonnegative
        doc: The values to count. A scalar counts as a vector of one.
      size: &size
        type: Tidx
        shape: ()
        values: [size >= 0]
        doc: How many bins there are.
      weights:
        type: T
        doc: The weight of each value, or an empty tensor to count 1 each. It sets the result's dtype.
    attrs: &attrs
      binary_output:
        type: bool
        default: false
        doc: Whether a bin is just 1 if its value occurs and 0 if not. Weights are then ignored.
    requires:
      - rule: shape(weights) == shape(input) or prod(shape(weights)) == 0
        message: Give one weight for each value, or none.
    outputs:
      output:
        type: T
        shape: (*shape(input)[:-1], size)
        doc: The bins, with a row of them for each row of a matrix.
    gradient: opwright_kernels.coo.gradients:of_dense_bincount
    kernel: opwright_kernels.coo.features:dense_bincount
    examples:
      - doc: There is no bin for 9.
        args:
          input: [1, 3, 1, 9]
          size: 4
          weights: {data: [], dtype: int64}
        outputs:
          output: [0, 2, 0, 1]
      - doc: Each row adds up its own weights.
        args:
          input: [[0, 0], [1, 2]]
          size: 3
          weights: [[0.5, 0.25], [2.0, 4.0]]
        outputs:
          output: [[0.75, 0.0, 0.0], [0.0, 2.0, 4.0]]

  SparseBincount:
    group: sparse
    cpp: {group: math}
    summary: Counts how often each integer is stored in a sparse vector, or in each row of a matrix.
    description: |
      Bin `i` counts the stored values that equal `i`, or adds up their weights. Implicit zeros are
      not counted. Values from `size` up are ignored, and so are negative values in a matrix.
      Integer weights are added exactly, and wrap around on overflow.

      Each entry is counted on its own, so indices may come in any order and may repeat.
    types: *types
    inputs:
      indices:
        type: int64
        shape: (nnz, ndim)
        values: [index(dense_shape)]
        doc: The index of each entry.
      values:
        type: Tidx
        shape: (nnz)
        values: [nonnegative if ndim == 1]
        doc: The values to count.
      dense_shape:
        type: int64
        shape: (ndim)
        values: [nonnegative]
        doc: The dense shape.
      size: *size
      weights:
        type: T
        doc: The weight of each entry, or an empty tensor to count 1 each. It sets the result's dtype.
    attrs: *attrs
    requires:
      - 1 <= ndim <= 2
      - rule: shape(weights) == shape(values) or prod(shape(weights)) == 0
        message: Give one weight for each value, or none.
    outputs:
      output:
        type: T
        shape: (*dense_shape[:-1], size)
        doc: The bins, with a row of them for each row of a matrix.
    gradient: opwright_kernels.coo.gradients:of_sparse_bincount
    kernel: opwright_kernels.coo.features:sparse_bincount
    examples:
      - doc: Turns two documents' word ids into word counts.
        args:
          indices: [[0, 0], [0, 1], [0, 2], [1, 0]]
          values: [2, 0, 2, 1]
          dense_shape: [2, 3]
          size: 3
          weights: {data: [], dtype: int64}
        outputs:
          output: [[1, 0, 2], [0, 1, 0]]

  SparseCrossV2:
    group: sparse
    java: {name: SparseCross}
    summary: Lists every combination of one value from each feature, row by row, as strings.
    description: |
      A feature is a sparse or dense matrix whose row `i` lists the values of example `i`. All must
      have the same number of rows. Each combination is joined by `sep`, with integers written in
      decimal. Sparse features come before dense ones, and the last feature varies fastest.

      A row that is empty in any feature has no combinations. Sparse entries may come in any order,
      and are taken in the order of their columns; those with the same index keep their given order.
    other_names: [tf.sparse.cross]
    keywords: [feature cross, Cartesian product]
    types:
      sparse_types: [int64, string]
      dense_types: [int64, string]
    inputs:
      indices:
        type: list(int64)
        length: N
        shape: (_nnz, 2)
        values: [index(shapes)]
        doc: The row and column of each entry of each sparse feature.
      values:
        type: mixed(sparse_types)
        length: N
        shape: (_nnz)
        doc: The values of each sparse feature.
      shapes:
        type: list(int64)
        length: N
        shape: (2)
        values: [nonnegative]
        doc: The dense shape of each sparse feature.
      dense_inputs:
        type: mixed(dense_types)
        shape: (rows, _)
        doc: The dense features.
      sep:
        type: string
        shape: ()
        doc: What goes between the values of a combination.
    outputs:
      output_indices:
        type: int64
        shape: (combinations, 2)
        doc: The row of each combination and its position there, in row-major order.
      output_values:
        type: string
        shape: (combinations)
        doc: The combinations.
      output_shape:
        type: int64
        shape: (2)
        doc: The number of rows, and the most combinations in any of them.
    kernel: opwright_kernels.coo.features:cross
    backends: [numpy, numba]
    examples:
      - doc: The first example has two colours, and each example has one size.
        args:
          indices: [[[0, 0], [0, 1], [1, 0]]]
          values: [["red", "blue", "green"]]
          shapes: [[2, 2]]
          dense_inputs: [[[38], [42]]]
          sep: "/"
        outputs:
          output_indices: [[0, 0], [0, 1], [1, 0]]
          output_values: ["red/38", "blue/38", "green/42"]
          output_shape: [2, 2]
