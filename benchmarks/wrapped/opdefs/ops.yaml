ops:
  Distances:
    summary: Measures how far each point is from an origin.
    types: {T: [float32, float64]}
    inputs:
      points: {type: T, shape: "(n, d)"}
      origin: {type: T, shape: (d)}
    attrs:
      squared: {type: bool, default: false}
    outputs:
      y: {type: T, shape: (n)}
    kernel: wrapped_kernels:distances
  Total:
    summary: Adds up values along axes.
    python: {signature: "(x, /, axis, *, keepdims)"}
    types: {T: [float32, float64]}
    inputs:
      x: {type: T}
    attrs:
      axis: {type: axes(x), optional: true}
      keepdims: {type: bool, default: false}
    outputs:
      y: {type: T, shape: "reduced(shape(x), axis, keepdims)"}
    kernel: wrapped_kernels:total
  Product:
    summary: Multiplies two matrices.
    types: {T: {one_of: [float32, float64], promote: true}}
    inputs:
      a: {type: T, shape: "(m, k)"}
      b: {type: T, shape: "(k, n)"}
    outputs:
      y: {type: T, shape: "(m, n)"}
    kernel: numpy:matmul
  Halve:
    summary: Divides, with no checks at all.
    python: {signature: "(x, factor)"}
    inputs:
      x: {type: any, loose: true}
    attrs:
      factor: {type: int, default: 2, loose: true}
    outputs:
      y: {type: any, loose: true}
    kernel: wrapped_kernels:halve
