ops:
  DenseToDenseSetOperation:
    group: sparse
    summary: Combines two batches of sets, pair by pair, into a sparse tensor.
    types:
      T: [integer, string]
    inputs:
      set1:
        type: T
        shape: (*batch, _)
        doc: The first sets, each along the last axis.
      set2:
        type: T
        shape: (*batch, _)
        doc: The second sets.
    attrs:
      set_operation:
        type: string
        one_of: [a-b, b-a, intersection, union]
        doc: Which members to keep.
      validate_indices:
        type: bool
        default: true
        doc: Has no effect, since neither input has indices.
    outputs:
      result_indices:
        type: int64
        shape: (members, len(batch) + 1)
        doc: For each member, the index of its set and then its place there.
      result_values:
        type: T
        shape: (members)
        doc: The members, ascending within each set.
      result_shape:
        type: int64
        shape: (len(batch) + 1)
        doc: The sizes of the batch, then the size of the largest set.
    kernel: classic_kernels:set_operation
    examples:
      - args: {set1: [[3, 1, 2], [5, 5, 6]], set2: [[1, 3], [5, 7]], set_operation: intersection}
        outputs:
          result_indices: [[0, 0], [0, 1], [1, 0]]
          result_values: [1, 3, 5]
          result_shape: [2, 2]

  Union:
    summary: Gives the distinct values of several tensors.
    types:
      T: [integer, string]
    inputs:
      sets:
        type: list(T)
        length: N
        doc: The tensors, of any shapes.
    requires: [N >= 1]
    outputs:
      members:
        type: T
        shape: (count)
        doc: The values, ascending.
    kernel: classic_kernels:union
    examples:
      - args: {sets: [[3, 1], [[1, 2]]]}
        outputs: {members: [1, 2, 3]}
