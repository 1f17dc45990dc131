ops:
  SparseMatrixOrderingAMD:
    group: linalg.sparse
    summary: Orders the rows of a symmetric CSR matrix so that its Cholesky factor stays sparse.
    description: |
      Factoring a sparse matrix creates new entries, called fill, and their number depends on the
      order of the rows and columns. This op picks an order by approximate minimum degree (AMD):
      it takes next a row with few neighbours left. Pass the result to `SparseMatrixSparseCholesky`.

      Only the positions stored below the diagonal are read, and not their values. A row with far
      more entries than the rest goes last. The same positions always give the same order.
    keywords: [approximate minimum degree, fill-reducing permutation]
    inputs:
      input:
        type: CSRMatrix
        shape: (*batch, n, n)
        doc: A square sparse matrix, or a batch of them.
    requires:
      - rule: n <= 2147483647
        message: The result is int32.
    outputs:
      output:
        type: int32
        shape: (*batch, n)
        doc: For each matrix, the rows from 0 to `n - 1` in the order in which to factor them.
    kernel:
      numba: opwright_kernels.csr.ordering:order_by_minimum_degree
    examples:
      - doc: Row 0 touches every other row, so it waits until it has only one neighbour left.
        args:
          input:
            op: SparseTensorToCSRSparseMatrix
            args:
              indices: [[1, 0], [2, 0], [3, 0]]
              values: [1.0, 1.0, 1.0]
              dense_shape: [4, 4]
        outputs:
          output: [3, 2, 0, 1]

  SparseMatrixSparseCholesky:
    group: linalg.sparse
    summary: Factors a positive definite CSR matrix into a lower triangle and its adjoint.
    description: |
      With `A` for `input` and `p` for `permutation`, the result is the lower triangular `L` for
      which `L @ L.conj().T` equals `A[p][:, p]`. `SparseMatrixOrderingAMD` gives a `p` that keeps
      `L` sparse.

      `A` is taken to be symmetric, or Hermitian if it is complex: only its lower triangle is
      read, and only the real part of its diagonal. A matrix that is not positive definite is
      refused, and a NaN spreads to the entries that depend on it. `L` stores every position that
      the factoring touches, even where the value comes out as zero.

      It has no gradient, which would take sparse triangular solves, and no op does those.
    other_names: [scipy.sparse.linalg.splu]
    inputs:
      input:
        type: CSRMatrix(type)
        shape: (*batch, n, n)
        doc: A square sparse matrix, or a batch of them.
      permutation:
        type: int32
        shape: (*batch, n)
        values: [permutation]
        doc: For each matrix, the order in which to take its rows and columns.
    attrs:
      type:
        type: dtype
        one_of: [float32, float64, complex]
        doc: The dtype of the matrix's values.
    outputs:
      output:
        type: CSRMatrix(type)
        shape: (*batch, n, n)
        doc: The factor `L`, whose diagonal is real and positive.
    kernel:
      numba: opwright_kernels.csr.cholesky:cholesky
    examples:
      - doc: The factor of `[[4, 2], [2, 10]]`, given by its lower triangle.
        args:
          input:
            op: SparseTensorToCSRSparseMatrix
            args:
              indices: [[0, 0], [1, 0], [1, 1]]
              values: [4.0, 2.0, 10.0]
              dense_shape: [2, 2]
          permutation: [0, 1]
        outputs:
          output:
            op: CSRSparseMatrixToDense
            outputs:
              dense_output: [[2.0, 0.0], [1.0, 3.0]]
