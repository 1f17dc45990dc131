ops:
  inv: &square
    group: linalg
    summary: Inverts each matrix, or raises `LinAlgError` for a singular one.
    python: {top: false, signature: "(x, /)"}
    types:
      T: &lapack {one_of: [float32, float64, complex], promote: float64}
    inputs:
      x: &squares {type: T, shape: "(*batch, n, n)"}
    outputs:
      y: *squares
    kernel: numpy.linalg:inv
    examples:
      - args: {x: [[2, 0], [0, 4]]}
        outputs: {y: [[0.5, 0], [0, 0.25]]}

  cholesky:
    <<: *square
    summary: Gives the triangular factor of each positive definite matrix.
    python: {top: false, signature: "(x, /, *, upper)"}
    attrs:
      upper: {type: bool, default: false, doc: Whether to give the upper factor or the lower.}
    kernel: numpy.linalg:cholesky
    examples:
      - args: {x: [[4, 2], [2, 10]]}
        outputs: {y: [[2, 0], [1, 3]]}

  det:
    <<: *square
    summary: Gives the determinant of each matrix.
    outputs:
      y: {type: T, shape: (*batch)}
    kernel: numpy.linalg:det
    examples:
      - args: {x: [[1, 2], [3, 4]]}
        outputs: {y: -2}

  slogdet:
    <<: *square
    summary: Gives the sign of each determinant and the logarithm of its magnitude.
    outputs:
      sign: {type: T, shape: (*batch)}
      logabsdet: {type: real_of(T), shape: (*batch)}
    kernel: numpy.linalg:slogdet
    examples:
      - args: {x: [[1, 2], [3, 4]]}
        outputs: {sign: -1, logabsdet: 0.693147}

  eig:
    <<: *square
    summary: Gives the eigenvalues and eigenvectors of each matrix.
    outputs:
      eigenvalues: &complex {type: complex_of(T), shape: "(*batch, n)", doc: In no particular order.}
      eigenvectors: {type: complex_of(T), shape: "(*batch, n, n)", doc: One in each column.}
    kernel: arrays_kernels:eig
    examples:
      - args: {x: [[0, -1], [1, 0]]}
        outputs: {eigenvalues: [1j, -1j]}

  eigvals:
    <<: *square
    summary: Gives the eigenvalues of each matrix.
    outputs: {eigenvalues: *complex}
    kernel: arrays_kernels:eigvals
    examples:
      - args: {x: [[2, 1], [0, 3]]}
        outputs: {eigenvalues: [2, 3]}

  eigh:
    <<: *square
    summary: Gives the eigenvalues and eigenvectors of each Hermitian matrix.
    outputs:
      eigenvalues: &eigenvalues {type: real_of(T), shape: "(*batch, n)", doc: The smallest first.}
      eigenvectors: {<<: *squares, doc: One in each column.}
    kernel: numpy.linalg:eigh
    examples:
      - args: &symmetric {x: [[2, 1], [1, 2]]}
        outputs: {eigenvalues: [1, 3]}

  eigvalsh:
    <<: *square
    summary: Gives the eigenvalues of each Hermitian matrix.
    outputs: {eigenvalues: *eigenvalues}
    kernel: numpy.linalg:eigvalsh
    examples:
      - args: *symmetric
        outputs: {eigenvalues: [1, 3]}

  matrix_power:
    <<: *square
    summary: Multiplies each matrix by itself a number of times.
    python: {top: false, signature: "(x, n, /)"}
    types: {T: numeric}
    inputs:
      x: {type: T, shape: "(*batch, m, m)"}
    attrs:
      n: {type: int, doc: A negative power is one of the inverse.}
    outputs:
      y: {type: T if n >= 0 else float_of(T), shape: "(*batch, m, m)"}
    kernel: numpy.linalg:matrix_power
    examples:
      - args: {x: [[1, 1], [1, 0]], n: 5}
        outputs: {y: [[8, 5], [5, 3]]}

  solve:
    <<: *square
    summary: Finds the `y` for which `x1 @ y` is `x2`.
    python: {top: false, signature: "(x1, x2, /)"}
    inputs:
      x1: *squares
      x2: {type: T, shape: "(n) if rank(x2) == 1 else (*sides, n, k)"}
    outputs:
      y: {type: T, shape: "(*batch, n) if rank(x2) == 1 else (*broadcast(batch, sides), n, k)"}
    kernel: numpy.linalg:solve
    examples:
      - args: {x1: [[2, 0], [0, 4]], x2: [1, 1]}
        outputs: {y: [0.5, 0.25]}

  svdvals: &matrix
    <<: *square
    summary: Gives the singular values of each matrix.
    inputs:
      x: &matrices {type: T, shape: "(*batch, m, n)"}
    outputs:
      S: &singular {type: real_of(T), shape: "(*batch, min(m, n))", doc: The largest first.}
    kernel: numpy.linalg:svdvals
    examples:
      - args: {x: [[3, 0], [0, -4]]}
        outputs: {S: [4, 3]}

  svd:
    <<: *matrix
    summary: Factors each matrix into its singular values and vectors.
    python: {top: false, signature: "(x, /, *, full_matrices)"}
    attrs:
      full_matrices: {type: bool, default: true, doc: Whether `U` and `Vh` are square.}
    outputs:
      U: {type: T, shape: "(*batch, m, m if full_matrices else min(m, n))"}
      S: *singular
      Vh: {type: T, shape: "(*batch, n if full_matrices else min(m, n), n)"}
    kernel: numpy.linalg:svd

  qr:
    <<: *matrix
    summary: Factors each matrix into orthonormal columns and an upper triangle.
    python: {top: false, signature: "(x, /, *, mode)"}
    attrs:
      mode:
        type: string
        one_of: [reduced, complete]
        default: reduced
        doc: With `complete`, `Q` is square.
    outputs:
      Q: {type: T, shape: "(*batch, m, m if mode == 'complete' else min(m, n))"}
      R: {type: T, shape: "(*batch, m if mode == 'complete' else min(m, n), n)"}
    kernel: numpy.linalg:qr
    examples:
      - args: {x: [[3], [4]]}
        outputs: {Q: [[-0.6], [-0.8]], R: [[-5]]}

  matrix_rank: &tolerant
    <<: *matrix
    summary: Counts the independent rows of each matrix.
    python: {top: false, signature: "(x, /, *, rtol)"}
    inputs:
      x: *matrices
      rtol:
        type: real
        weak: true
        optional: true
        doc: >-
          Singular values up to this share of the largest count as 0. By default it is the dtype's
          epsilon times the longer side.
    outputs:
      y: {type: int64, shape: "broadcast(batch, shape(rtol)) if given(rtol) else (*batch)"}
    kernel: numpy.linalg:matrix_rank(x, rtol=rtol)
    examples:
      - args: {x: [[1, 2], [2, 4]]}
        outputs: {y: 1}

  pinv:
    <<: *tolerant
    summary: Gives the pseudo-inverse of each matrix.
    outputs:
      y: {type: T, shape: "(*batch, n, m)"}
    kernel: numpy.linalg:pinv(x, rtol=rtol if given(rtol) else None)
    examples:
      - args: {x: [[3, 4]]}
        outputs: {y: [[0.12], [0.16]]}

  matrix_norm:
    <<: *matrix
    summary: Gives a norm of each matrix.
    python: {top: false, signature: "(x, /, *, keepdims, ord)"}
    attrs:
      keepdims: &keepdims {type: bool, default: false, doc: Whether reduced axes stay with size 1.}
      ord:
        type: value
        default: fro
        doc: |
          `'fro'` is the root of the sum of squares, and `'nuc'` the sum of the singular values.
          1 is the largest sum of magnitudes in a column, infinity that in a row, and 2 the largest
          singular value. Their negatives take the smallest.
    outputs:
      y: {type: real_of(T), shape: "reduced(shape(x), (-2, -1), keepdims)"}
    kernel: numpy.linalg:matrix_norm
    examples:
      - args: {x: [[3, 4]]}
        outputs: {y: 5}
      - args: {x: [[3, 4]], ord: inf}
        outputs: {y: 7}

  vector_norm:
    group: linalg
    summary: Gives a norm of the values along axes.
    python: {top: false, signature: "(x, /, *, axis, keepdims, ord)"}
    types: {T: *lapack}
    inputs:
      x: {type: T}
    attrs:
      axis: {type: axes(x), optional: true, doc: By default it is all of them.}
      keepdims: *keepdims
      ord: {type: float, default: 2, doc: The exponent. It may be infinite. 0 counts nonzeros.}
    outputs:
      y: {type: real_of(T), shape: "reduced(shape(x), axis, keepdims)"}
    kernel: numpy.linalg:vector_norm
    examples:
      - args: {x: [3, -4], ord: 1}
        outputs: {y: 7}

  diagonal:
    <<: *matrix
    summary: Gives a diagonal of each matrix, as a read-only view.
    python: {top: false, signature: "(x, /, *, offset)"}
    types: {T: [bool, numeric]}
    attrs:
      offset: &offset {type: int, default: 0, doc: How far the diagonal is above the main one.}
    outputs:
      y: {type: T, shape: "(*batch, max(0, min(m, n, m + offset, n - offset)))", view: true}
    kernel: numpy.linalg:diagonal
    examples:
      - args: {x: [[1, 2, 3], [4, 5, 6]], offset: 1}
        outputs: {y: [2, 6]}

  trace:
    <<: *matrix
    summary: Adds up a diagonal of each matrix.
    python: {top: false, signature: "(x, /, *, offset, dtype)"}
    types: {T: [bool, numeric]}
    attrs:
      offset: *offset
      dtype:
        type: dtype
        one_of: [bool, numeric]
        optional: true
        doc: The dtype to compute in. By default integers widen to 64 bits.
    outputs:
      y: {type: dtype if given(dtype) else sum_of(T), shape: (*batch)}
    kernel: numpy.linalg:trace
    examples:
      - args: {x: [[1, 2], [3, 4]]}
        outputs: {y: 5}

  outer: &vectors
    group: linalg
    summary: Multiplies each value of one vector by each of another.
    python: {top: false, signature: "(x1, x2, /)"}
    types:
      T: {one_of: [bool, numeric], promote: true}
    inputs:
      x1: {type: T, shape: (m)}
      x2: {type: T, shape: (n)}
    outputs:
      y: {type: T, shape: "(m, n)"}
    kernel: numpy.linalg:outer
    examples:
      - args: {x1: [1, 2], x2: [1, 10]}
        outputs: {y: [[1, 10], [2, 20]]}

  cross:
    <<: *vectors
    summary: Gives the cross products of the 3-vectors along an axis.
    python: {top: false, signature: "(x1, x2, /, *, axis)"}
    types:
      T: {one_of: numeric, promote: true}
    inputs:
      x1: {type: T, shape: "(*_, 3 @ axis, *_)"}
      x2: {type: T, shape: "(*_, 3 @ axis, *_)"}
    attrs:
      axis: {type: int, default: -1}
    outputs:
      y:
        type: T
        shape: inserted(broadcast(reduced(shape(x1), axis), reduced(shape(x2), axis)), axis, 3)
    kernel: numpy.linalg:cross
    examples:
      - args: {x1: [1, 0, 0], x2: [0, 1, 0]}
        outputs: {y: [0, 0, 1]}
