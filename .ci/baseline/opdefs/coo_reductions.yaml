# Reductions along the axes of sparse tensors in coordinate (COO) form.
ops:
  SparseReduce$Name:
    family:
      - &max
        Name: Max
        function: max
        noun: maximum
        dtypes: real
        note: |
          Only stored entries take part, so the maximum of negative entries is negative even
          beside an implicit zero. A NaN makes the maximum NaN. Entries may come in any order, but
          a repeated index is refused.
        dense: [3, 0, -5]
        stored: [3, -5]
        others: []
      - &sum
        Name: Sum
        function: sum
        noun: sum
        dtypes: numeric
        note: |
          Entries may come in any order, and values at a repeated index add up. Half-precision
          floats are summed in a wider type, and integers wrap around on overflow.
        dense: [4, 0, -5]
        stored: [4, -5]
        others: [torch.Tensor.coalesce]
    group: sparse
    summary: Gives the $noun of a sparse tensor along some axes, as a dense tensor.
    description: |
      $note
      For a result that is too large to hold densely, use `SparseReduce${Name}Sparse`.
    other_names: [tf.sparse.reduce_$function, scipy.sparse.coo_array.$function]
    types:
      T: $dtypes
    inputs: &inputs
      input_indices:
        type: int64
        shape: (nnz, ndim)
        values: [index(input_shape)]
        doc: The index of each entry.
      input_values:
        type: T
        shape: (nnz)
        doc: The value of each entry.
      input_shape:
        type: int64
        shape: (ndim)
        values: [nonnegative]
        doc: The dense shape.
      reduction_axes:
        type: int32
        values:
          - axis(ndim)
          - rank(reduction_axes) <= 1
        doc: |
          One axis or a vector of them. Negative axes count from the end, and an axis that is
          listed twice counts once. An empty vector reduces no axis.
    attrs: &attrs
      keep_dims:
        type: bool
        default: false
        doc: Whether each reduced axis stays, with size 1.
    outputs:
      output:
        type: T
        shape: (*reduced)
        doc: The $noun of each group of entries; 0 where a group has none.
    gradient: opwright_kernels.coo.gradients:to_dense.of_$function
    kernel: opwright_kernels.coo.reductions:reduce_$function
    picture:
      from: {indices: input_indices, values: input_values, shape: input_shape}
      to: output
      match: row
    examples:
      - doc: Reduces each row of `[[1, 3], [0, 0], [0, -5]]`.
        args: &rows
          input_indices: [[0, 0], [0, 1], [2, 1]]
          input_values: [1, 3, -5]
          input_shape: [3, 2]
          reduction_axes: [1]
        outputs:
          output: $dense

  SparseReduce${Name}Sparse:
    family: [*max, *sum]
    group: sparse
    summary: Gives the $noun of a sparse tensor along some axes, as a sparse tensor.
    description: |
      $note
      The result has one entry for each group that has any, even if its $noun is zero.
    other_names: $others
    types:
      T: $dtypes
    inputs: *inputs
    attrs: *attrs
    outputs:
      output_indices:
        type: int64
        shape: (groups, output_ndim)
        doc: The index of each group that has an entry, in row-major order.
      output_values:
        type: T
        shape: (groups)
        doc: The $noun of each of those groups.
      output_shape:
        type: int64
        shape: (output_ndim)
        doc: The dense shape of the result.
    gradient: opwright_kernels.coo.gradients:to_sparse.of_$function
    kernel: opwright_kernels.coo.reductions:reduce_${function}_sparse
    picture:
      from: {indices: input_indices, values: input_values, shape: input_shape}
      to: {indices: output_indices, values: output_values, shape: output_shape}
      match: row
    examples:
      - doc: Reduces each row of `[[1, 3], [0, 0], [0, -5]]`. The empty row has no entry.
        args: *rows
        outputs:
          output_indices: [[0], [2]]
          output_values: $stored
          output_shape: [3]

  SparseSoftmax:
    group: sparse
    summary: Applies softmax to the stored entries along the last axis of a sparse tensor.
    description: |
      Each entry $x$ becomes $e^x$ divided by the sum of those powers over its row. Only stored
      entries take part, as if the rest were minus infinity. The result has the input's indices
      and shape, so only its values are returned.

      Large values do not overflow. A row that holds NaN or plus infinity becomes NaN, and one that
      is all minus infinity becomes zeros. Entries may come in any order, but a repeated index is
      refused.
    other_names: [tf.sparse.softmax, torch.sparse.softmax]
    types:
      T: float
    inputs:
      sp_indices:
        type: int64
        shape: (nnz, ndim)
        values: [index(sp_shape)]
        doc: The index of each entry.
      sp_values:
        type: T
        shape: (nnz)
        doc: The value of each entry.
      sp_shape:
        type: int64
        shape: (ndim)
        values: [nonnegative]
        doc: The dense shape.
    requires:
      - rule: ndim >= 2
        message: For a single row, add a leading axis of size 1.
    outputs:
      output:
        type: T
        shape: (nnz)
        doc: The share of each entry in its row, in the order of `sp_indices`.
    gradient: opwright_kernels.coo.gradients:of_softmax
    kernel: opwright_kernels.coo.reductions:softmax
    picture:
      from: {indices: sp_indices, values: sp_values, shape: sp_shape}
      to: {indices: sp_indices, values: output, shape: sp_shape}
      match: row
    examples:
      - doc: Two equal entries share the first row, and one has the second to itself.
        args:
          sp_indices: [[0, 0], [0, 2], [1, 1]]
          sp_values: [5.0, 5.0, -3.0]
          sp_shape: [2, 3]
        outputs:
          output: [0.5, 0.5, 1.0]
