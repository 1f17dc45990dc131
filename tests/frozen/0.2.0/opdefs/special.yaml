ops:
  XLogY:
    group: special
    summary: Gives x times the logarithm of y, and 0 where x is 0.
    python: {name: xlogy, signature: "(x, y, out)"}
    elementwise: true
    inputs:  # SciPy promotes these in a way of its own
      x: {type: numeric, weak: true}
      y: {type: numeric, weak: true}
    outputs:
      z: {type: numeric}
    kernel: scipy.special:xlogy
    examples:
      - args: {x: [0, 2], y: 1}
        outputs: {z: [0.0, 0.0]}

  Betainc:
    group: special
    summary: Gives the regularised incomplete beta function.
    python: {signature: "(a, b, x, out)"}
    elementwise: true
    types:
      T: {one_of: [float32, float64], promote: true}
    inputs:
      a: {type: T, values: [above(0)]}
      b: {type: T, values: [above(0)]}
      x: {type: T, values: ["between(0, 1)"]}
    outputs:
      y: {type: T}
    kernel: scipy.special:betainc
    examples:
      - args: {a: 1, b: 1, x: [0.25, 1]}
        outputs: {y: [0.25, 1]}
      - args: {a: {data: [1], dtype: float32}, b: 1, x: [0.5]}
        outputs: {y: {data: [0.5], dtype: float64}}

  Abs:
    group: special
    summary: Gives the magnitude of each value.
    python: {signature: "(x, out)"}
    elementwise: true
    types: {T: numeric}
    inputs:
      x: {type: T}
    outputs:
      y: {type: real_of(T)}
    kernel: numpy:abs
    examples:
      - args: {x: {data: [3+4j], dtype: complex64}}
        outputs: {y: [5]}

  LogSumExp:
    group: special
    summary: Gives the logarithm of a sum of exponentials.
    python: {name: logsumexp, signature: "(a, axis, b, keepdims)"}
    types:
      T: {one_of: [float32, float64], promote: float64}
    inputs:
      a: {type: T}
      b: {type: T, default: 1}
    attrs:
      axis: {type: "axes(a, b)", optional: true}
      keepdims: {type: bool, default: false}
    requires: ["not keepdims or rank(a) + rank(b) > 0"]  # SciPy gives scalars an axis to keep.
    outputs:
      y: {type: T, shape: "reduced(common_shape(a, b), axis, keepdims)"}
    kernel: scipy.special:logsumexp(a, axis, b, keepdims)
    examples:
      - args: {a: [[0, 0], [1, -inf]], axis: 1}
        outputs: {y: [0.693147, 1]}
      - args: {a: [[0, 0]], b: [1, 2], axis: [0, -1], keepdims: true}
        outputs: {y: [[1.098612]]}

  Quantile:
    group: statistics
    summary: Gives the values below which given shares of the data lie.
    python: {signature: "(a, q, axis, method, keepdims)"}
    types: {T: float, Q: float}
    inputs:
      a: {type: T}
      q: {type: Q, weak: true, values: ["between(0, 1)"]}
    attrs:
      axis: {type: axes(a), optional: true}
      method: {type: string, one_of: [linear, lower, higher, nearest], default: linear}
      keepdims: {type: bool, default: false}
    outputs:
      y:
        type: common_of(T, Q) if method == 'linear' else T
        shape: (*shape(q), *reduced(shape(a), axis, keepdims))
    kernel: numpy:quantile
    examples:
      - args: {a: [1, 2, 4], q: [0.5, 0.75]}
        outputs: {y: [2, 3]}

  Normal:
    group: statistics
    summary: Draws from a normal distribution.
    python: {signature: "(loc, scale, size, rng)"}
    pure: false
    types:
      T: {one_of: float64, promote: true}
    inputs:
      loc: {type: T, default: 0.0}
      scale: {type: T, default: 1.0, values: [nonnegative]}
    attrs:
      size: {type: one_or_list(int), optional: true, values: [nonnegative]}
      rng: {type: int, optional: true}
    outputs:
      y: {type: float64, shape: "(*size) if given(size) else common_shape(loc, scale)"}
    kernel: newlib_kernels:normal
    examples:
      - args: {loc: 3, scale: 0, size: 2}
        outputs: {y: [3, 3]}
