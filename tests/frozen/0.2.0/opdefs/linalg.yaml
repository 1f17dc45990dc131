ops:
  Solve:
    group: linalg
    summary: Solves a system of linear equations.
    types:
      T: {one_of: [float32, float64, complex], promote: float64}
    inputs:
      a: {type: T, shape: "(*left, n, n)"}
      b: {type: T, shape: "(n) if rank(b) == 1 else (*right, n, k)"}
    outputs:
      x: {type: T, shape: "(*left, n) if rank(b) == 1 else (*broadcast(left, right), n, k)"}
    kernel: numpy.linalg:solve
    examples:
      - args: {a: [[2, 0], [0, 4]], b: [1, 1]}
        outputs: {x: [0.5, 0.25]}

  Svd:
    group: linalg
    summary: Gives the singular values, and their vectors if they are asked for.
    python: {signature: "(a, full_matrices, compute_uv)"}
    types:
      T: {one_of: [float32, float64, complex], promote: float64}
    inputs:
      a: {type: T, shape: "(*batch, m, n)"}
    attrs:
      full_matrices: {type: bool, default: true}
      compute_uv: {type: bool, default: true}
    outputs:
      U:
        type: T
        shape: (*batch, m, m if full_matrices else min(m, n))
        present_if: compute_uv
      S: {type: real_of(T), shape: "(*batch, min(m, n))"}
      Vh:
        type: T
        shape: (*batch, n if full_matrices else min(m, n), n)
        present_if: compute_uv
    kernel: numpy.linalg:svd
    examples:
      - args: {a: [[3, 0], [0, 4]]}
        outputs: {S: [4, 3]}
      - args: {a: [[3, 0], [0, 4]], compute_uv: false}
        outputs: {S: [4, 3]}

  Norm:
    group: linalg
    summary: Gives the norm of a matrix.
    python: {signature: "(x, /, ord)"}
    inputs:
      x: {type: float64, shape: "(_, _)"}
    attrs:
      ord: {type: value, default: fro}
    outputs:
      y: {type: float64, shape: ()}
    kernel: numpy.linalg:norm
    examples:
      - args: {x: [[3, 4]]}
        outputs: {y: 5}
      - args: {x: [[3, 4]], ord: inf}
        outputs: {y: 7}
