# The standard has these both at the top and in `linalg`.
ops:
  matmul: &product
    group: linalg
    summary: Multiplies matrices, or stacks of them.
    description: A vector counts as a row on the left and as a column on the right.
    python: {signature: "(x1, x2, /)"}
    types:
      T: {one_of: [bool, integer, float16, float32, float64, complex], promote: true}
    inputs:
      x1: {type: T, shape: "(*_, k)"}
      x2: {type: T, shape: "(k) if rank(x2) == 1 else (*batch, k, n)"}
    outputs:
      y:
        type: T
        shape: >-
          shape(x1)[:-1] if rank(x2) == 1
          else (*broadcast(shape(x1)[:-2], batch), *shape(x1)[-2:-1], n)
    kernel: numpy:matmul
    examples:
      - args: {x1: [[1, 2], [3, 4]], x2: [1, 10]}
        outputs: {y: [21, 43]}

  vecdot:
    <<: *product
    summary: Gives the dot products of the vectors along an axis.
    description: Complex values of `x1` are conjugated. The other axes broadcast.
    python: {signature: "(x1, x2, /, *, axis)"}
    inputs:
      x1: {type: T, shape: "(*_, n @ axis, *_)"}
      x2: {type: T, shape: "(*_, n @ axis, *_)"}
    attrs:
      axis: {type: int, default: -1}
    outputs:
      y: {type: T, shape: "broadcast(reduced(shape(x1), axis), reduced(shape(x2), axis))"}
    kernel: numpy:vecdot
    examples:
      - args: {x1: [[1, 2], [3, 4]], x2: [1, 10]}
        outputs: {y: [21, 43]}

  tensordot:
    <<: *product
    summary: Multiplies two arrays, and sums over pairs of their axes.
    description: The result has the remaining axes of `x1`, and then those of `x2`.
    python: {signature: "(x1, x2, /, *, axes)", scalars: array}
    inputs:
      x1: {type: T}
      x2: {type: T}
    attrs:
      axes:
        type: value
        default: 2
        doc: How many of the last axes of `x1` meet the first of `x2`, or a list of axes for each.
    outputs:
      y: {type: T}
    shape_function: arrays_kernels:tensordot_shape  # rules do not read nested lists
    kernel: numpy:tensordot
    examples:
      - args: {x1: [[1, 2], [3, 4]], x2: [1, 10], axes: [[0], [0]]}
        outputs: {y: [31, 42]}

  matrix_transpose:
    group: linalg
    summary: Swaps the rows and columns of each matrix.
    python: {signature: "(x, /)"}
    types: {T: [bool, numeric]}
    inputs:
      x: {type: T, shape: "(*batch, m, n)"}
    outputs:
      y: {type: T, shape: "(*batch, n, m)", view: true}
    kernel: numpy:matrix_transpose
    examples:
      - args: {x: [[1, 2]]}
        outputs: {y: [[1], [2]]}
