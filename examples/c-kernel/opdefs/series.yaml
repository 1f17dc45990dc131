ops:
  MovingMean:
    summary: Averages each run of `window` values.
    python: {top: true, signature: "(x, window, *, out)"}
    inputs:
      x: {type: float64, shape: (n), needs: [contiguous]}
    attrs:
      window: {type: int, values: [1 <= window <= n]}
    outputs:
      means: {type: float64, shape: (n - window + 1)}
    kernel: series_kernels:moving_mean(x, window, means)
    pure: true
    examples:
      - {args: {x: [1.0, 3.0, 8.0], window: 2}, outputs: {means: [2.0, 5.5]}}

  FillForward:
    summary: Replaces each NaN by the value before it, in place.
    python: {top: true}
    inputs:
      x: {type: float64, shape: (n), reference: true, needs: [contiguous]}
    kernel: series_kernels:fill_forward(x)
