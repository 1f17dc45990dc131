ops:
  Steps:
    group: signal
    summary: Gives each value minus the one before it.
    python: {signature: "(x, *, out)"}
    inputs:
      x: {type: float64, shape: (n), needs: [contiguous, writable], values: [finite]}
    requires: [n >= 1]
    outputs:
      y: {type: float64, shape: (n - 1)}
    kernel: series_kernels:steps(x, y)
    examples:
      - {args: {x: [1.0, 3.0, 8.0]}, outputs: {y: [2.0, 5.0]}}
      - {args: {x: [1.0, .inf]}, refused: finite}

  Replace:
    group: signal
    summary: Replaces one value by another, in place.
    inputs:
      x: {type: float64, reference: true, needs: [fortran]}
    attrs:
      old: {type: float}
      new: {type: float}
    kernel: series_kernels:replace

  Pyramid:
    group: signal
    summary: Gives the values, then every second one, and so on.
    inputs:
      x: {type: float64, shape: (n)}
    outputs:
      levels: {type: list(float64), length: _}
    kernel: series_kernels:pyramid
    examples:
      - {args: {x: [1.0, 2.0, 3.0]}, outputs: {levels: [[1.0, 2.0, 3.0], [1.0, 3.0]]}}

  Extent:
    group: signal
    summary: Gives the least and the greatest value along an axis.
    types: {T: [float32, float64]}
    inputs:
      x: {type: T}
    attrs:
      axis: {type: axis(x), default: 0}
    outputs:
      low: {type: T, shape: "reduced(shape(x), axis)"}
      high: {type: T, shape: "reduced(shape(x), axis)"}
    kernel: series_kernels:extent
    examples:
      - {args: {x: [[1.0, 5.0], [3.0, 2.0]]}, outputs: {low: [1.0, 2.0], high: [3.0, 5.0]}}

  Scale:
    group: math
    summary: Multiplies by a factor.
    inputs:
      x: {type: any, loose: true}
    attrs:
      factor: {type: value, loose: true, default: 2}
    outputs:
      y: {type: any, loose: true}
    kernel: series_kernels:scale
    examples:
      - {args: {x: [1.0, 2.0]}, outputs: {y: [2.0, 4.0]}}

  Join:
    group: math
    summary: Joins vectors end to end.
    types: {T: [float32, float64]}
    inputs:
      parts: {type: list(T), shape: (_)}
    outputs:
      whole: {type: T, shape: (_)}
    kernel: series_kernels:join
    examples:
      - {args: {parts: [[1.0], [2.0, 3.0]]}, outputs: {whole: [1.0, 2.0, 3.0]}}
