# Ops that move the entries of sparse tensors in coordinate (COO) form, without changing them.
ops:
  SparseReorder:
    group: sparse
    summary: Sorts the entries of a sparse tensor into row-major order.
    description: |
      Row-major order sorts by the first axis, then by the second, and so on. The tensor that the
      entries stand for does not change. Entries with the same index all stay, in their given
      order; to add them up, use `SparseReduceSumSparse` with no axes.
    other_names: [tf.sparse.reorder]
    keywords: [sort indices, canonical order]
    types:
      T: any
    inputs:
      input_indices: &input_indices
        type: int64
        shape: (nnz, ndim)
        values: [index(input_shape)]
        doc: The index of each entry, in any order.
      input_values: &values
        type: T
        shape: (nnz)
        doc: The value of each entry.
      input_shape: &shape
        type: int64
        shape: (ndim)
        values: [nonnegative]
        doc: The dense shape.
    outputs:
      output_indices:
        type: int64
        shape: (nnz, ndim)
        doc: The indices, in row-major order.
      output_values:
        type: T
        shape: (nnz)
        doc: The value at each of them.
    gradient: opwright_kernels.coo.gradients:of_reorder
    kernel: opwright_kernels.coo.layout:reorder
    picture:
      from: {indices: input_indices, values: input_values, shape: input_shape}
      to: {indices: output_indices, values: output_values, shape: input_shape}
    examples:
      - args:
          input_indices: [[1, 0], [0, 2], [0, 1]]
          input_values: [30, 20, 10]
          input_shape: [2, 3]
        outputs:
          output_indices: [[0, 1], [0, 2], [1, 0]]
          output_values: [10, 20, 30]

  SparseReshape:
    group: sparse
    summary: Gives the indices that a sparse tensor's entries have in another shape.
    description: |
      Each entry keeps its row-major position, as in `numpy.reshape`. Entries also keep their
      order, so the values need no change. The arithmetic is exact even for a shape with more than
      $2^{63}$ cells.
    other_names: [tf.sparse.reshape]
    inputs:
      input_indices: *input_indices
      input_shape: *shape
      new_shape:
        type: int64
        shape: (new_ndim)
        values: [at_least(-1)]
        doc: A shape with as many cells. One size may be -1, to have it worked out.
    outputs:
      output_indices:
        type: int64
        shape: (nnz, new_ndim)
        doc: The new index of each entry.
      output_shape:
        type: int64
        shape: (new_ndim)
        doc: The new shape, with any -1 worked out.
    kernel: opwright_kernels.coo.layout:reshape
    picture:
      from: {indices: input_indices, shape: input_shape}
      to: {indices: output_indices, shape: output_shape}
      match: value
    examples:
      - doc: From two rows of three to three rows of two.
        args:
          input_indices: [[0, 2], [1, 2]]
          input_shape: [2, 3]
          new_shape: [3, -1]
        outputs:
          output_indices: [[1, 0], [2, 1]]
          output_shape: [3, 2]

  SparseConcat:
    group: sparse
    summary: Joins sparse tensors along an axis.
    description: |
      The result stands for the concatenation of the dense tensors. Entries may come in any order.
      Those with the same index all stay, in their given order.
    other_names: [scipy.sparse.hstack, scipy.sparse.vstack, tf.sparse.concat]
    keywords: [concatenate, stack]
    types:
      T: any
    inputs:
      indices:
        type: list(int64)
        length: N
        shape: (_nnz, ndim)
        values: [index(shapes)]
        doc: The indices of each tensor.
      values:
        type: list(T)
        length: N
        shape: (_nnz)
        doc: The values of each tensor.
      shapes:
        type: list(int64)
        length: N
        shape: (ndim)
        values: [nonnegative]
        doc: The dense shape of each tensor. They may differ only along `concat_dim`.
    attrs:
      concat_dim:
        type: int
        values: [-ndim <= concat_dim < ndim]
        doc: The axis to join along. A negative one counts from the end.
    requires:
      - rule: N >= 2
        message: There is nothing to join.
    outputs:
      output_indices:
        type: int64
        shape: (sum(_nnz), ndim)
        doc: The index of each entry of the result, in row-major order.
      output_values:
        type: T
        shape: (sum(_nnz))
        doc: The value of each entry of the result.
      output_shape:
        type: int64
        shape: (ndim)
        doc: The dense shape of the result.
    gradient: opwright_kernels.coo.gradients:of_concat
    kernel: opwright_kernels.coo.layout:concat
    picture:
      from: {indices: indices, values: values, shape: shapes}
      to: {indices: output_indices, values: output_values, shape: output_shape}
      match: value
    examples:
      - doc: Puts `[[3], [0]]` to the right of `[[1, 0], [0, 2]]`.
        args:
          indices: [[[0, 0], [1, 1]], [[0, 0]]]
          values: [[1, 2], [3]]
          shapes: [[2, 2], [2, 1]]
          concat_dim: 1
        outputs:
          output_indices: [[0, 0], [0, 2], [1, 1]]
          output_values: [1, 3, 2]
          output_shape: [2, 3]

  SparseSplit:
    group: sparse
    summary: Cuts a sparse tensor into parts along an axis.
    description: |
      The parts are as equal as they can be, and the first ones take what is left over, as in
      `numpy.array_split`. Entries may come in any order, and keep it within each part.
    other_names: [tf.sparse.split]
    types:
      T: any
    inputs:
      split_dim:
        type: int64
        shape: ()
        values: [-ndim <= split_dim < ndim]
        doc: The axis to cut. A negative one counts from the end.
      indices: &indices
        type: int64
        shape: (nnz, ndim)
        values: [index(shape)]
        doc: The index of each entry.
      values: *values
      shape: *shape
    attrs:
      num_split:
        type: int
        values: ["1 <= num_split <= shape[split_dim]"]
        doc: How many parts to make.
    outputs:
      output_indices:
        type: list(int64)
        length: num_split
        shape: (_kept, ndim)
        doc: The indices of each part, counted from its own start.
      output_values:
        type: list(T)
        length: num_split
        shape: (_kept)
        doc: The values of each part.
      output_shape:
        type: list(int64)
        length: num_split
        shape: (ndim)
        doc: The dense shape of each part.
    gradient: opwright_kernels.coo.gradients:of_split
    kernel: opwright_kernels.coo.layout:split
    picture:
      from: {indices: indices, values: values, shape: shape}
      to: {indices: output_indices, values: output_values, shape: output_shape}
      match: value
    examples:
      - doc: Three columns split into two and one.
        args:
          split_dim: 1
          indices: [[0, 0], [0, 2], [1, 1]]
          values: [1, 3, 2]
          shape: [2, 3]
          num_split: 2
        outputs:
          output_indices: [[[0, 0], [1, 1]], [[0, 0]]]
          output_values: [[1, 2], [3]]
          output_shape: [[2, 2], [2, 1]]

  SparseSlice:
    group: sparse
    summary: Takes a box out of a sparse tensor.
    description: |
      A box that reaches past the tensor is clipped to it. Entries may come in any order, and those
      inside the box keep it.
    other_names: [tf.sparse.slice]
    types:
      T: any
    inputs:
      indices: *indices
      values: *values
      shape: *shape
      start:
        type: int64
        shape: (ndim)
        values: [nonnegative]
        doc: Where the box starts along each axis.
      size:
        type: int64
        shape: (ndim)
        values: [nonnegative]
        doc: How long the box is along each axis.
    outputs:
      output_indices:
        type: int64
        shape: (kept, ndim)
        doc: The index of each entry in the box, counted from `start`.
      output_values:
        type: T
        shape: (kept)
        doc: The value of each entry in the box.
      output_shape:
        type: int64
        shape: (ndim)
        doc: The shape of the box after clipping.
    gradient:
      op: SparseSliceGrad
      function: opwright_kernels.coo.gradients:of_slice
    kernel: opwright_kernels.coo.layout:slice_
    picture:
      from: {indices: indices, values: values, shape: shape}
      to: {indices: output_indices, values: output_values, shape: output_shape}
      match: value
    examples:
      - doc: Everything from the second column on.
        args:
          indices: [[0, 0], [0, 2], [1, 1]]
          values: [1, 3, 2]
          shape: [2, 3]
          start: [0, 1]
          size: [2, 100]
        outputs:
          output_indices: [[0, 1], [1, 0]]
          output_values: [3, 2]
          output_shape: [2, 2]

  SparseSliceGrad:
    group: sparse
    summary: Gives the gradient of `SparseSlice` with respect to its input's values.
    description: |
      An entry that the slice kept gets the gradient of its copy, and any other gets 0. Indices may
      come in any order. Where one repeats, its entries and their copies pair up in order. An
      entry of the slice that has no entry of the input to come from is refused.
    types:
      T: numeric
    inputs:
      backprop_val_grad:
        type: T
        shape: (kept)
        doc: The gradient with respect to each value of the slice.
      input_indices:
        type: int64
        shape: (nnz, ndim)
        values: [nonnegative]
        doc: The indices that `SparseSlice` was given.
      input_start:
        type: int64
        shape: (ndim)
        values: [nonnegative]
        doc: The start that it was given.
      output_indices:
        type: int64
        shape: (kept, ndim)
        values: [nonnegative]
        doc: The indices that it returned.
    outputs:
      val_grad:
        type: T
        shape: (nnz)
        doc: The gradient with respect to each value of the input.
    gradient: opwright_kernels.coo.gradients:of_slice_gradient
    kernel: opwright_kernels.coo.layout:slice_grad
    examples:
      - doc: The slice left out the entry at `[0, 0]`.
        args:
          backprop_val_grad: [10.0, 20.0]
          input_indices: [[0, 0], [0, 2], [1, 1]]
          input_start: [0, 1]
          output_indices: [[0, 1], [1, 0]]
        outputs:
          val_grad: [0.0, 10.0, 20.0]

  SparseFillEmptyRows:
    group: sparse
    summary: Gives each empty row of a sparse tensor one entry with a default value.
    description: |
      A row is everything at one index of the first axis. The new entry has index 0 along every
      other axis, so those axes must not have size 0 if there are any rows. Entries may come in any
      order. Those with the same index all stay, in their given order.
    other_names: [tf.sparse.fill_empty_rows]
    types:
      T: any
    inputs:
      indices:
        type: int64
        shape: (nnz, ndim)
        values: [index(dense_shape)]
        doc: The index of each entry.
      values: *values
      dense_shape: *shape
      default_value:
        type: T
        shape: ()
        doc: The value of each new entry.
    requires:
      - ndim >= 1
    outputs:
      output_indices:
        type: int64
        shape: (filled, ndim)
        doc: The index of each old and new entry, in row-major order.
      output_values:
        type: T
        shape: (filled)
        doc: The value at each of them.
      empty_row_indicator:
        type: bool
        shape: (dense_shape[0])
        doc: Whether each row was empty.
      reverse_index_map:
        type: int64
        shape: (nnz)
        doc: The position in the output of each entry of the input.
    gradient: SparseFillEmptyRowsGrad
    kernel: opwright_kernels.coo.layout:fill_empty_rows
    picture:
      from: {indices: indices, values: values, shape: dense_shape}
      to: {indices: output_indices, values: output_values, shape: dense_shape}
    examples:
      - doc: The middle row gets -1.
        args:
          indices: [[0, 1], [2, 0]]
          values: [5, 6]
          dense_shape: [3, 2]
          default_value: -1
        outputs:
          output_indices: [[0, 1], [1, 0], [2, 0]]
          output_values: [5, -1, 6]
          empty_row_indicator: [false, true, false]
          reverse_index_map: [0, 2]

  SparseFillEmptyRowsGrad:
    group: sparse
    summary: Gives the gradients of `SparseFillEmptyRows` with respect to its values and default.
    types:
      T: numeric
    inputs:
      reverse_index_map:
        type: int64
        shape: (nnz)
        values: [index(filled)]
        doc: The output of that name from `SparseFillEmptyRows`.
      grad_values:
        type: T
        shape: (filled)
        doc: The gradient with respect to each value that it returned.
    outputs:
      d_values:
        type: T
        shape: (nnz)
        doc: The gradient with respect to each value that it was given.
      d_default_value:
        type: T
        shape: ()
        doc: The sum of the gradients of the entries that it added; 0 if there are none.
    gradient: opwright_kernels.coo.gradients:of_fill_gradient
    kernel: opwright_kernels.coo.layout:fill_empty_rows_grad
    examples:
      - doc: The second and fourth entries were added.
        args:
          reverse_index_map: [0, 2]
          grad_values: [1.0, 2.0, 3.0, 4.0]
        outputs:
          d_values: [1.0, 3.0]
          d_default_value: 6.0

  SparseToDense:
    group: sparse
    summary: Builds a dense tensor from entries and a default value.
    other_names: [tf.sparse.to_dense]
    types:
      T: any
      Tindices: index
    inputs:
      sparse_indices:
        type: Tindices
        values:
          - rank(sparse_indices) <= 2
          - index(output_shape) if rank(sparse_indices) == 2
          - index(prod(output_shape)) if rank(sparse_indices) < 2
          - rule: increasing if validate_indices
            message: SparseReorder sorts indices.
        doc: |
          A matrix with the index of one entry in each row. For an output of rank 1 it may also be
          a vector of positions, or a single one.
      output_shape:
        type: Tindices
        shape: (ndim)
        values: [nonnegative]
        doc: The shape of the result.
      sparse_values:
        type: T
        doc: A vector with the value of each entry, or one scalar for them all.
      default_value:
        type: T
        shape: ()
        doc: The value wherever there is no entry.
    attrs:
      validate_indices:
        type: bool
        default: true
        doc: |
          Whether to refuse indices that repeat or are out of row-major order. If false, the last
          value given for an index wins. Bounds are always checked.
    requires:
      - rule: ndim == (shape(sparse_indices)[1] if rank(sparse_indices) == 2 else 1)
        message: Each index needs one number for each axis of the result.
      - rule: >-
          rank(sparse_values) == 0
          or shape(sparse_values) == (shape(sparse_indices)[:1] if rank(sparse_indices) > 0 else (1,))
        message: Give one value for each index, or one scalar for them all.
    outputs:
      dense:
        type: T
        shape: (*output_shape)
        doc: The dense tensor.
    gradient: opwright_kernels.coo.gradients:of_to_dense
    kernel: opwright_kernels.coo.layout:to_dense
    picture:
      from: {indices: sparse_indices, values: sparse_values, shape: output_shape}
      to: dense
    examples:
      - args:
          sparse_indices: [[0, 1], [1, 2]]
          output_shape: [2, 3]
          sparse_values: [5, 6]
          default_value: 0
        outputs:
          dense: [[0, 5, 0], [0, 0, 6]]
      - doc: Positions and one value make a mask.
        args:
          sparse_indices: [1, 3]
          output_shape: [4]
          sparse_values: true
          default_value: false
        outputs:
          dense: [false, true, false, true]
