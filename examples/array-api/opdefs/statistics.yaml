ops:
  $reduction: &reduction
    family:
      - {reduction: max, does: Gives the largest value, type: T, y: [4, 3]}
      - {reduction: min, does: Gives the smallest value, type: T, y: [0, 1]}
      - {reduction: mean, does: Gives the average, type: float_of(T), y: [2, 2]}
      - {reduction: count_nonzero, does: Counts the nonzero values, type: int64, y: [1, 2]}
      - {reduction: all, does: Tells whether every value is true, type: bool, y: [false, true]}
      - {reduction: any, does: Tells whether some value is true, type: bool, y: [true, true]}
    group: statistics
    summary: $does along axes.
    python: {signature: "(x, /, *, axis, keepdims)"}
    types: &any {T: [bool, numeric]}
    inputs:
      x: {type: T}
    attrs:
      axis: &axes {type: axes(x), optional: true, doc: The axes to reduce. By default it is all.}
      keepdims: &keepdims {type: bool, default: false, doc: Whether those stay with size 1.}
    outputs:
      y: {type: $type, shape: &reduced "reduced(shape(x), axis, keepdims)"}
    kernel: numpy:$reduction
    examples:
      - args: {x: [[0, 4], [1, 3]], axis: 1}
        outputs: {y: $y}

  $total:
    <<: *reduction
    family:
      - {total: sum, does: Adds up the values, y: [4, 4]}
      - {total: prod, does: Multiplies the values, y: [0, 3]}
    python: {signature: "(x, /, *, axis, dtype, keepdims)"}
    attrs:
      axis: *axes
      dtype: &dtype
        type: dtype
        one_of: [bool, numeric]
        optional: true
        doc: The dtype to compute in. By default integers widen to 64 bits.
      keepdims: *keepdims
    outputs:
      y: {type: &total dtype if given(dtype) else sum_of(T), shape: *reduced}
    kernel: numpy:$total

  $spread:
    <<: *reduction
    family:
      - {spread: std, does: Gives the standard deviation, type: real_of(float_of(T)), y: [2, 1]}
      - {spread: var, does: Gives the variance, type: real_of(float_of(T)), y: [4, 1]}
    python: {signature: "(x, /, *, axis, correction, keepdims)"}
    attrs:
      axis: *axes
      correction:
        type: float
        default: 0.0
        doc: What to take off the count before dividing by it. 1 suits a sample.
      keepdims: *keepdims
    kernel: numpy:$spread

  arg$extreme:
    <<: *reduction
    family:
      - {extreme: max, does: Finds the first largest value, type: int64, y: [1, 1]}
      - {extreme: min, does: Finds the first smallest value, type: int64, y: [0, 0]}
    summary: $does along an axis.
    attrs:
      axis: {type: axis(x), optional: true, doc: By default `x` is searched as if it were flat.}
      keepdims: *keepdims
    kernel: numpy:arg$extreme

  cumulative_$total:
    family:
      - {total: sum, noun: sum, start: 0, y: [0, 2, 5, 9]}
      - {total: prod, noun: product, start: 1, y: [1, 2, 6, 24]}
    group: statistics
    summary: Gives the running $noun along an axis.
    python: {signature: "(x, /, *, axis, dtype, include_initial)"}
    types: *any
    inputs:
      x: {type: T}
    attrs:
      axis: {type: axis(x), optional: true, doc: A vector needs none.}
      dtype: *dtype
      include_initial: {type: bool, default: false, doc: Whether a $start comes first.}
    requires: [given(axis) or rank(x) <= 1]
    outputs:
      y:
        type: *total
        shape: >-
          replaced(shape(x), axis, shape(x)[axis] + (1 if include_initial else 0)) if given(axis)
          else (size(x) + (1 if include_initial else 0))
    kernel: numpy:cumulative_$total
    examples:
      - args: {x: [2, 3, 4], include_initial: true}
        outputs: {y: $y}

  diff:
    group: statistics
    summary: Subtracts each value from the next along an axis.
    python: {signature: "(x, /, *, axis, n, prepend, append)"}
    types:
      T: {one_of: [bool, numeric], promote: true}
    inputs:
      x: {type: T, shape: "(*before, m @ axis, *after)"}
      prepend: {type: T, shape: "(*before, p, *after)", optional: true, doc: Goes before `x`.}
      append: {type: T, shape: "(*before, a, *after)", optional: true, doc: Goes after `x`.}
    attrs:
      axis: {type: axis(x), default: -1}
      n: {type: int, default: 1, values: [nonnegative], doc: How often. With 0 the result is `x`.}
    outputs:
      y:
        type: T
        shape: >-
          shape(x) if n == 0 else (*before,
          max(0, m - n + (p if given(prepend) else 0) + (a if given(append) else 0)), *after)
    kernel: numpy:diff(x, n, axis, prepend=prepend, append=append)
    examples:
      - args: {x: [1, 4, 9], prepend: [0]}
        outputs: {y: [1, 3, 5]}
