# Batches of sets. The last axis of a tensor lists one set's members.
ops:
  DenseToDenseSetOperation:
    group: sparse
    cpp: {group: set}
    summary: Combines two dense batches of sets, pair by pair.
    description: |
      The last axis of each input lists the members of one set, in any order and with repeats
      allowed. The other axes say which set it is, and must match.

      The sets of the result differ in size, so it is a sparse tensor. Each set's members ascend
      (strings by their bytes) and take the positions 0, 1, 2 and so on along the last axis.
    other_names:
      - tf.sets.intersection
      - tf.sets.union
      - tf.sets.difference
      - numpy.intersect1d
      - numpy.union1d
      - numpy.setdiff1d
    types:
      T: &members [int8, int16, int32, int64, uint8, uint16, string]
    inputs:
      set1: &dense_set1
        type: T
        shape: (*batch, _)
        doc: The first sets, called `a`.
      set2:
        type: T
        shape: (*batch, _)
        doc: The second sets, called `b`. They may be longer or shorter than the first.
    attrs:
      set_operation: &set_operation
        type: string
        one_of: [a-b, b-a, intersection, union]
        doc: Which members to keep. `a-b` keeps those of `a` that `b` lacks, and `b-a` the reverse.
      validate_indices:
        type: bool
        default: true
        doc: Has no effect, since neither input has indices.
    requires:
      - &batched
        rule: rank(set1) >= 2
        message: For a single set, add a leading axis of size 1.
    outputs: &result
      result_indices:
        type: int64
        shape: (members, len(batch) + 1)
        doc: For each member, the index of its set and then its position there, in row-major order.
      result_values:
        type: T
        shape: (members)
        doc: The members.
      result_shape:
        type: int64
        shape: (len(batch) + 1)
        doc: The sizes of the batch, and then the size of the largest set, which may be 0.
    kernel: opwright_kernels.sets.operations:dense_with_dense
    picture:
      from: [set1, set2]
      to: {indices: result_indices, values: result_values, shape: result_shape}
      match: value
    examples:
      - doc: The first pair shares 1 and 3, and the second only 5.
        args:
          set1: [[3, 1, 2], [5, 5, 6]]
          set2: [[1, 3], [5, 7]]
          set_operation: intersection
        outputs:
          result_indices: [[0, 0], [0, 1], [1, 0]]
          result_values: [1, 3, 5]
          result_shape: [2, 2]
      - doc: Members may be strings.
        args:
          set1: [["pear", "fig", "apple"]]
          set2: [["fig"]]
          set_operation: a-b
        outputs:
          result_indices: [[0, 0], [0, 1]]
          result_values: ["apple", "pear"]
          result_shape: [1, 2]

  DenseToSparseSetOperation:
    group: sparse
    cpp: {group: set}
    summary: Combines a dense batch of sets with a sparse one, pair by pair.
    description: |
      The last axis of each tensor lists the members of one set, with repeats allowed. The other
      axes say which set it is, and must match. The second tensor is sparse, so its sets may
      differ in size or be empty: only its stored values are members.

      The result is sparse too. Each set's members ascend (strings by their bytes) and take the
      positions 0, 1, 2 and so on along the last axis.
    types:
      T: *members
    inputs:
      set1: *dense_set1
      set2_indices: &set2_indices
        type: int64
        shape: (n2, ndim)
        values:
          - index(set2_shape)
          - &ordered
            rule: increasing if validate_indices
            message: SparseReorder sorts indices.
        doc: Where each member of the second sets, called `b`, is stored.
      set2_values: &set2_values
        type: T
        shape: (n2)
        doc: The members of the second sets.
      set2_shape: &set2_shape
        type: int64
        shape: (ndim)
        values: [nonnegative]
        doc: The sizes of the batch, and then the room for each of the second sets.
    attrs: &sparse_attrs
      set_operation: *set_operation
      validate_indices: &validate_indices
        type: bool
        default: true
        doc: |
          Whether to refuse indices that repeat or are out of row-major order. If false, they may
          come in any order, and the result is still right. Bounds are always checked.
    requires:
      - *batched
      - set2_shape[:-1] == batch
    outputs: *result
    kernel: opwright_kernels.sets.operations:dense_with_sparse
    picture:
      from:
        - set1
        - {indices: set2_indices, values: set2_values, shape: set2_shape}
      to: {indices: result_indices, values: result_values, shape: result_shape}
      match: value
    examples:
      - doc: The sparse sets are {2, 9} and the empty set.
        args:
          set1: [[1, 2], [4, 4]]
          set2_indices: [[0, 0], [0, 1]]
          set2_values: [9, 2]
          set2_shape: [2, 2]
          set_operation: union
        outputs:
          result_indices: [[0, 0], [0, 1], [0, 2], [1, 0]]
          result_values: [1, 2, 9, 4]
          result_shape: [2, 3]

  SparseToSparseSetOperation:
    group: sparse
    cpp: {group: set}
    summary: Combines two sparse batches of sets, pair by pair.
    description: |
      The values that a sparse tensor stores along its last axis are the members of one set, with
      repeats allowed. The other axes say which set it is, and must match. A set that is empty in
      both tensors costs no time or memory.

      The result is sparse too. Each set's members ascend (strings by their bytes) and take the
      positions 0, 1, 2 and so on along the last axis.
    types:
      T: *members
    inputs:
      set1_indices:
        type: int64
        shape: (n1, ndim)
        values:
          - index(set1_shape)
          - *ordered
        doc: Where each member of the first sets, called `a`, is stored.
      set1_values:
        type: T
        shape: (n1)
        doc: The members of the first sets.
      set1_shape:
        type: int64
        shape: (ndim)
        values: [nonnegative]
        doc: The sizes of the batch, and then the room for each of the first sets.
      set2_indices: *set2_indices
      set2_values: *set2_values
      set2_shape: *set2_shape
    attrs: *sparse_attrs
    requires:
      - &sparse_batched
        rule: ndim >= 2
        message: For a single set, add a leading axis of size 1.
      - set1_shape[:-1] == set2_shape[:-1]
    outputs:
      result_indices:
        type: int64
        shape: (members, ndim)
        doc: For each member, the index of its set and then its position there, in row-major order.
      result_values:
        type: T
        shape: (members)
        doc: The members.
      result_shape:
        type: int64
        shape: (ndim)
        doc: The sizes of the batch, and then the size of the largest set, which may be 0.
    kernel: opwright_kernels.sets.operations:sparse_with_sparse
    picture:
      from:
        - {indices: set1_indices, values: set1_values, shape: set1_shape}
        - {indices: set2_indices, values: set2_values, shape: set2_shape}
      to: {indices: result_indices, values: result_values, shape: result_shape}
      match: value
    examples:
      - doc: Takes {2} from {1, 2}, and nothing from {3}.
        args:
          set1_indices: [[0, 0], [0, 1], [1, 0]]
          set1_values: [1, 2, 3]
          set1_shape: [2, 2]
          set2_indices: [[0, 0]]
          set2_values: [2]
          set2_shape: [2, 1]
          set_operation: a-b
        outputs:
          result_indices: [[0, 0], [1, 0]]
          result_values: [1, 3]
          result_shape: [2, 1]

  SetSize:
    cpp: {group: set}
    summary: Counts the distinct members of each set in a sparse batch.
    description: |
      The values that a sparse tensor stores along its last axis are the members of one set. The
      other axes say which set it is.
    other_names: [tf.sets.size]
    keywords: [count distinct, number of unique values]
    types:
      T: *members
    inputs:
      set_indices:
        type: int64
        shape: (n, ndim)
        values:
          - index(set_shape)
          - *ordered
        doc: Where each member is stored.
      set_values:
        type: T
        shape: (n)
        doc: The members.
      set_shape:
        type: int64
        shape: (ndim)
        values: [nonnegative]
        doc: The sizes of the batch, and then the room for each set.
    attrs:
      validate_indices: *validate_indices
    requires:
      - *sparse_batched
    outputs:
      size:
        type: int32
        java: {name: output}
        shape: (*set_shape[:-1])
        doc: The size of each set; 0 where nothing is stored.
    kernel: opwright_kernels.sets.operations:set_size
    picture:
      from: {indices: set_indices, values: set_values, shape: set_shape}
      to: size
      match: row
    examples:
      - doc: The first set lists 7 twice, and the second is empty.
        args:
          set_indices: [[0, 0], [0, 1], [0, 2], [2, 0]]
          set_values: [7, 8, 7, 9]
          set_shape: [3, 3]
        outputs:
          size: [2, 0, 1]
