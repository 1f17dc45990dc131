ops:
  GatherV2:
    python: {name: gather}
    java: {name: Gather}
    cpp: {group: array}
    summary: Picks slices of a tensor along one axis.
    description: |
      The axes of `indices` take the place of that axis. With `batch_dims`, the first axes of
      `indices` line up with those of `params`, and each batch picks from its own part.
    types:
      Tparams: any
      Tindices: [int16, int32, int64]
      Taxis: index
    inputs:
      params:
        type: Tparams
        shape: (*before, n @ axis, *after)
        doc: The tensor to pick from.
      indices:
        type: Tindices
        values: [index(n)]
        doc: The positions along the axis.
      axis:
        type: Taxis
        shape: ()
        doc: The axis to pick along. A negative one counts from the end.
    attrs:
      batch_dims:
        type: int
        default: 0
        values: [-rank(indices) <= batch_dims <= rank(indices)]
        doc: How many axes are a batch. A negative number counts from the end of those of `indices`.
    requires:
      - rule: shape(indices)[:batch_dims] == before[:len(shape(indices)[:batch_dims])]
        message: The batch's axes must be those of params, and come before axis.
    outputs:
      output:
        type: Tparams
        shape: (*before, *shape(indices)[batch_dims:], *after)
        doc: The slices.
    kernel: opwright_kernels.dense.layout:gather
    gradient: opwright_kernels.dense.gradients:of_gather
    examples:
      - args: {params: [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]], indices: [2, 0], axis: 0}
        outputs: {output: [[5, 6], [1, 2]]}
      - doc: Each row picks its own columns.
        args: {params: [[1.0, 2.0], [3.0, 4.0]], indices: [[1], [0]], axis: 1, batch_dims: 1}
        outputs: {output: [[2], [3]]}

  Reshape:
    cpp: {group: array}
    summary: Gives a tensor's values in another shape.
    description: The values keep their row-major order.
    types:
      T: any
      Tshape: {one_of: index, default: int32}
    inputs:
      tensor:
        type: T
        doc: The values.
      shape:
        type: Tshape
        shape: (_)
        or_scalar: true
        values: [at_least(-1)]
        doc: The new sizes, or a single one. One may be -1, for whatever the others leave.
    outputs:
      output:
        type: T
        shape: reshaped(shape(tensor), shape)
        doc: The same values.
    kernel: opwright_kernels.dense.layout:reshape
    gradient: opwright_kernels.dense.gradients:of_reshape
    examples:
      - args: {tensor: [1.0, 2.0, 3.0, 4.0], shape: [-1, 2]}
        outputs: {output: [[1, 2], [3, 4]]}

  ConcatV2:
    python: {name: concat}
    java: {name: Concat}
    cpp: {group: array, name: Concat}
    summary: Joins dense tensors along an axis.
    types:
      T: any
      Tidx: {one_of: index, default: int32}
    inputs:
      values:
        type: list(T)
        length: N
        shape: (*before, _size @ axis, *after)
        doc: The tensors, whose other sizes are equal.
      axis:
        type: Tidx
        shape: ()
        doc: The axis to join along. A negative one counts from the end.
    requires: [N >= 2]
    outputs:
      output:
        type: T
        shape: (*before, sum(_size), *after)
        doc: The tensors, one after another.
    kernel: opwright_kernels.dense.layout:concat
    gradient: opwright_kernels.dense.gradients:of_concat
    examples:
      - args: {values: [[[1.0], [2.0]], [[3.0, 4.0], [5.0, 6.0]]], axis: -1}
        outputs: {output: [[1, 3, 4], [2, 5, 6]]}

  TopKV2:
    group: math
    python: {name: top_k}
    java: {group: nn, name: TopK}
    cpp: {group: nn, name: TopK}
    summary: Finds the largest values along the last axis, and their positions.
    description: |
      They come in descending order. Of equal values the earliest comes first, and NaN counts as
      larger than any number.
    types:
      T: real
      Tk: {one_of: [int16, int32, int64], default: int32}
    inputs:
      input:
        type: T
        shape: (*batch, n)
        doc: The values to rank.
      k:
        type: Tk
        shape: ()
        values: [0 <= k <= n]
        doc: How many to keep of each row.
    attrs:
      sorted:
        type: bool
        default: true
        doc: If it is `false`, a caller promises not to rely on the order.
      index_type:
        type: dtype
        one_of: [int16, int32, int64]
        default: int32
        doc: The dtype of the positions.
    outputs:
      values:
        type: T
        shape: (*batch, k)
        doc: The largest values.
      indices:
        type: index_type
        shape: (*batch, k)
        doc: Where each is in its row.
    independent: [batch]
    kernel: opwright_kernels.dense.layout:top_k
    gradient: opwright_kernels.dense.gradients:of_top_k
    examples:
      - args: {input: [[0.1, 0.7, 0.2], [0.9, 0.3, 0.5]], k: 2}
        outputs: {values: [[0.7, 0.2], [0.9, 0.5]], indices: [[1, 2], [0, 2]]}
