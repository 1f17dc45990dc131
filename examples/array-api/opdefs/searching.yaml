ops:
  $order:
    family:
      - {order: sort, does: Puts the values in order, type: T, y: [7, 7, 2]}
      - {order: argsort, does: Gives the positions that sort the values, type: int64, y: [0, 2, 1]}
    group: searching
    summary: $does along an axis.
    python: {signature: "(x, /, *, axis, descending, stable)"}
    types: &any {T: [bool, numeric]}
    inputs: &x
      x: {type: T}
    attrs:
      axis: {type: axis(x), default: -1}
      descending: {type: bool, default: false, doc: Whether the largest comes first.}
      stable: {type: bool, default: true, doc: Whether equal values must keep their order.}
    outputs:
      y: {type: $type, shape: shape(x)}
    kernel: arrays_kernels:$order
    examples:
      - args: {x: [7, 2, 7], descending: true}
        outputs: {y: $y}

  searchsorted:
    group: searching
    summary: Finds where each value of `x2` would go in the sorted `x1`.
    python: {signature: "(x1, x2, /, *, side, sorter)"}
    types: {T1: [bool, numeric], T2: [bool, numeric]}
    inputs:
      x1: {type: T1, shape: (n)}
      x2: {type: T2}
      sorter:
        type: integer
        shape: (n)
        optional: true
        doc: The positions that sort `x1`, if it is not in order.
    attrs:
      side: {type: string, one_of: [left, right], default: left, doc: Which side of equal values.}
    outputs:
      indices: {type: int64, shape: shape(x2)}
    kernel: numpy:searchsorted(x1, x2, side, sorter)
    examples:
      - args: {x1: [10, 20, 30], x2: [20, 25], side: right}
        outputs: {indices: [2, 2]}

  isin:
    group: searching
    summary: Tells whether each value of `x1` occurs in `x2`.
    python: {signature: "(x1, x2, /, *, invert)", scalars: array}
    types: {T1: [bool, numeric], T2: [bool, numeric]}
    inputs:
      x1: {type: T1}
      x2: {type: T2}
    attrs:
      invert: {type: bool, default: false, doc: Whether to tell which do not occur.}
    outputs:
      y: {type: bool, shape: shape(x1)}
    kernel: numpy:isin
    examples:
      - args: {x1: [[1, 2], [3, 4]], x2: [4, 1]}
        outputs: {y: [[true, false], [false, true]]}

  nonzero:
    group: searching
    summary: Gives the positions of the nonzero values, as one vector per axis.
    python: {signature: "(x, /)"}
    types: *any
    inputs:
      x: {type: T, shape: "(_, *_)"}
    outputs:
      indices: {type: list(int64), length: rank(x), shape: (count)}
    kernel: numpy:nonzero
    examples:
      - args: {x: [[0, 5], [7, 0]]}
        outputs: {indices: [[0, 1], [1, 0]]}

  unique_all: &unique
    group: searching
    summary: Gives the distinct values, with where and how often they occur.
    description: No NaN is equal to another, so each counts as a value of its own.
    python: {signature: "(x, /)", scalars: array}
    types: *any
    inputs: *x
    outputs:
      values: &values {type: T, shape: (count), doc: Each distinct value once.}
      indices: {type: int64, shape: (count), doc: Where each first occurs in the flattened `x`.}
      inverse_indices: &inverse {type: int64, shape: shape(x), doc: Where `values` has each of `x`.}
      counts: &counts {type: int64, shape: (count), doc: How often each occurs.}
    kernel: numpy:unique_all
    examples:
      - args: {x: [7, 2, 7]}
        outputs: {values: [2, 7], indices: [1, 0], inverse_indices: [1, 0, 1], counts: [1, 2]}

  unique_counts:
    <<: *unique
    summary: Gives the distinct values, and how often each occurs.
    outputs: {values: *values, counts: *counts}
    kernel: numpy:unique_counts
    examples:
      - args: {x: [7, 2, 7]}
        outputs: {values: [2, 7], counts: [1, 2]}

  unique_inverse:
    <<: *unique
    summary: Gives the distinct values, and the positions that rebuild `x` from them.
    outputs: {values: *values, inverse_indices: *inverse}
    kernel: numpy:unique_inverse
    examples:
      - args: {x: [7, 2, 7]}
        outputs: {values: [2, 7], inverse_indices: [1, 0, 1]}

  unique_values:
    <<: *unique
    summary: Gives the distinct values, in no particular order.
    outputs: {values: *values}
    kernel: numpy:unique_values
    examples:
      - args: {x: [[7, 7], [7, 7]]}
        outputs: {values: [7]}

  take:
    group: searching
    summary: Picks slices by their positions along an axis.
    python: {signature: "(x, indices, /, *, axis)"}
    types: *any
    inputs: &indexed
      x: {type: T}
      indices: {type: integer, doc: Negative ones count from the end.}
    attrs:
      axis: {type: axis(x), optional: true, doc: By default `x` is read as if it were flat.}
    outputs:
      y:
        type: T
        shape: >-
          (*shape(x)[:axis], *shape(indices), *shape(x)[axis:][1:]) if given(axis)
          else shape(indices)
    kernel: numpy:take
    examples:
      - args: {x: [[1, 2, 3], [4, 5, 6]], indices: [-1, 0], axis: 1}
        outputs: {y: [[3, 1], [6, 4]]}

  take_along_axis:
    group: searching
    summary: Picks values along an axis, with other positions for each line.
    python: {signature: "(x, indices, /, *, axis)"}
    types: *any
    inputs: *indexed
    attrs:
      axis: {type: axis(x), default: -1}
    requires: [rank(indices) == rank(x)]
    outputs:
      y: {type: T, shape: "broadcast(replaced(shape(x), axis, 1), shape(indices))"}
    kernel: numpy:take_along_axis
    examples:
      - args: {x: [[1, 2, 3], [4, 5, 6]], indices: [[2], [0]]}
        outputs: {y: [[3], [4]]}
