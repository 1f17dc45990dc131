ops:
  # Arithmetic on sizes, and an optional input.
  Conv1D:
    group: math
    summary: Slides filters along a signal.
    description: |
      Each step of the output is the sum of a window of the signal times a filter. As is usual in
      neural networks, the filter is not reversed.
    types:
      T: [float32, float64]
    inputs:
      signal:
        type: T
        shape: (*batch, steps, channels)
        doc: The signal, with one row per step.
      filters:
        type: T
        shape: (width, channels, features)
        doc: One filter per feature.
      bias:
        type: T
        shape: (features)
        optional: true
        doc: Added at every step.
    attrs:
      stride:
        type: int
        default: 1
        values: [stride >= 1]
        doc: How far the window moves at a time.
      padding:
        type: int
        default: 0
        values: [nonnegative]
        doc: How many steps of zeros go at each end of the signal.
    requires:
      - rule: 1 <= width <= steps + 2 * padding
        message: Pad the signal, or use narrower filters.
    outputs:
      output:
        type: T
        shape: (*batch, (steps + 2 * padding - width) // stride + 1, features)
        doc: One row per window.
    kernel: my_ops_kernels:conv1d
    examples:
      - doc: The differences between neighbours.
        args: {signal: [[1], [4], [9], [16]], filters: [[[-1]], [[1]]]}
        outputs: {output: [[3], [5], [7]]}
      - args:
          signal: [[1], [4], [9], [16]]
          filters: [[[1, 0]], [[1, 2]]]
          bias: [0.5, 0]
          stride: 2
          padding: 1
        types: {T: float32}
        outputs: {output: [[1.5, 2], [13.5, 18], [16.5, 0]]}

  # Broadcasting.
  Hypot:
    group: math
    summary: Gives the length of the vector (x, y), for each pair of entries.
    types:
      T: [float32, float64]
    inputs:
      x: {type: T, shape: (*a), doc: The first coordinates.}
      y: {type: T, shape: (*b), doc: The second coordinates.}
    outputs:
      length:
        type: T
        shape: broadcast(a, b)
        doc: The lengths.
    kernel: numpy:hypot
    examples:
      - args: {x: [5, 9, 35], y: [[12], [0]]}
        outputs: {length: [[13, 15, 37], [5, 9, 35]]}

  # A family, an axis, and a shape that depends on an attr.
  Reduce$Name:
    family:
      - {Name: Sum, noun: sum, function: sum, least: 0, columns: [5, 7, 9], rows: [[6], [15]]}
      - {Name: Max, noun: maximum, function: max, least: 1, columns: [4, 5, 6], rows: [[3], [6]]}
    group: math
    summary: Gives the $noun along one axis.
    types:
      T: [int32, int64, float32, float64]
    inputs:
      x:
        type: T
        shape: (*before, n @ axis, *after)
        doc: The values.
    attrs:
      axis: {type: int, default: -1, doc: Counts from the end if it is negative.}
      keepdims: {type: bool, default: false, doc: Whether the axis stays with size 1.}
    requires: [n >= $least]
    outputs:
      reduced:
        type: T
        shape: (*before, 1, *after) if keepdims else (*before, *after)
        doc: The $noun of each line along the axis.
    kernel: my_ops_kernels:reduce_$function
    examples:
      - args: {x: [[1, 2, 3], [4, 5, 6]], axis: 0}
        outputs: {reduced: $columns}
      - args: {x: [[1, 2, 3], [4, 5, 6]], keepdims: true}
        types: {T: int32}
        outputs: {reduced: $rows}

  # A size that an input's value gives, and several outputs.
  TopK:
    group: math
    summary: Finds the largest entries along the last axis.
    description: Of equal entries the earlier comes first, and NaN is the largest.
    types:
      T: [integer, float32, float64]
    inputs:
      x:
        type: T
        shape: (*batch, n)
        doc: The values to choose from.
      k:
        type: index
        shape: ()
        values: [0 <= k <= n]
        doc: How many to keep.
    outputs:
      values: {type: T, shape: "(*batch, k)", doc: The largest first.}
      indices: {type: int64, shape: "(*batch, k)", doc: Where each one was.}
    kernel: my_ops_kernels:top_k
    examples:
      - args: {x: [[3, 9, 4], [7, 1, 7]], k: 2}
        outputs: {values: [[9, 4], [7, 7]], indices: [[1, 2], [0, 2]]}
