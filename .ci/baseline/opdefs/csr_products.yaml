ops:
  SparseMatrixMatMul:
    group: linalg.sparse
    summary: Multiplies a CSR matrix by a dense matrix.
    description: |
      Computes `a @ b`, matrix by matrix for a batch. Both must be single matrices, or batches of
      the same length: one matrix is not repeated over a batch. For a vector, use
      `SparseMatrixMatVec`.

      A position that `a` does not store takes no part, so it does not spread a NaN or an infinity
      in `b`, as a stored zero does. Half-precision floats are summed in a wider type, and integers
      wrap on overflow.
    other_names: [torch.sparse.mm, csr @ dense, BCSR @ dense]
    keywords: [sparse matrix multiplication, matrix product, dot, SpMM]
    types:
      T: numeric
    inputs:
      a:
        type: CSRMatrix(T)
        shape: &left (*batch, k, m) if transpose_a or adjoint_a else (*batch, m, k)
        doc: The sparse matrix on the left, or a batch of them.
      b:
        type: T
        shape: >-  # A vector gets past the shape, to be told where to go.
          (_) if rank(b) == 1
          else (*batch, n, k) if transpose_b or adjoint_b else (*batch, k, n)
        values:
          - {rule: rank(b) >= 2, message: "For a vector, use SparseMatrixMatVec."}
        doc: The dense matrix on the right, or a batch of them.
    attrs:
      transpose_a: &transpose_a
        type: bool
        default: false
        doc: Whether to use the transpose of `a`.
      transpose_b: &transpose_b
        type: bool
        default: false
        doc: Whether to use the transpose of `b`.
      adjoint_a: &adjoint_a
        type: bool
        default: false
        doc: Whether to use the conjugate transpose of `a`.
      adjoint_b: &adjoint_b
        type: bool
        default: false
        doc: Whether to use the conjugate transpose of `b`.
      transpose_output:
        type: bool
        default: false
        doc: Whether to return the transpose of the product.
      conjugate_output:
        type: bool
        default: false
        doc: Whether to return the complex conjugate of the product.
    requires: &one_transpose
      - &one_transpose_of_a
        rule: not (transpose_a and adjoint_a)
        message: The adjoint is already transposed, so set only one of the two.
      - rule: not (transpose_b and adjoint_b)
        message: The adjoint is already transposed, so set only one of the two.
    outputs:
      output:
        type: T
        shape: (*batch, n, m) if transpose_output else (*batch, m, n)
        doc: The product, which is dense.
    gradient: opwright_kernels.csr.gradients:of_matmul
    independent: [n]
    kernel: opwright_kernels.csr.products:times_dense
    examples:
      - doc: Each row of the result is a weighted sum of the rows of `b`.
        args:
          a: &matrix
            op: SparseTensorToCSRSparseMatrix
            args:
              indices: [[0, 0], [0, 2], [1, 1]]
              values: [1.0, 2.0, 3.0]
              dense_shape: [2, 3]
          b: [[1.0, 10.0], [2.0, 20.0], [3.0, 30.0]]
        outputs:
          output: [[7.0, 70.0], [6.0, 60.0]]

  SparseMatrixMatVec:
    group: linalg.sparse
    summary: Multiplies a CSR matrix by a dense vector.
    description: |
      Computes `a @ b` as `SparseMatrixMatMul` does for one column. A batch of matrices takes one
      vector for each.
    other_names: [scipy.sparse.csr_array.dot, torch.mv, csr @ vector]
    keywords: [matrix-vector product, SpMV]
    types:
      T: numeric
    inputs:
      a:
        type: CSRMatrix(T)
        shape: (*batch, k, m) if transpose_a or adjoint_a else (*batch, m, k)
        doc: The sparse matrix, or a batch of them.
      b:
        type: T
        shape: (*batch, k)
        doc: The vector, or a batch of them.
    attrs:
      transpose_a: *transpose_a
      adjoint_a: *adjoint_a
    requires: [*one_transpose_of_a]
    outputs:
      output:
        type: T
        shape: (*batch, m)
        doc: The product.
    gradient: opwright_kernels.csr.gradients:of_matvec
    kernel: opwright_kernels.csr.products:times_vector
    examples:
      - doc: Each value of the result is a row's dot product with `b`.
        args:
          a: *matrix
          b: [1.0, 2.0, 3.0]
        outputs:
          output: [7.0, 6.0]

  SparseMatrixSparseMatMul:
    group: linalg.sparse
    summary: Multiplies two CSR matrices.
    description: |
      Computes `a @ b`, matrix by matrix for a batch. Both must be single matrices, or batches of
      the same length: one matrix is not repeated over a batch.

      The result stores `[i, j]` wherever `a` stores some `[i, k]` and `b` stores `[k, j]`, even
      if the sum is zero. Positions that are not stored take no part, so they do not spread a NaN
      or an infinity.
    other_names: [csr @ csr]
    keywords: [sparse matrix multiplication, matrix product, SpGEMM]
    inputs:
      a:
        type: CSRMatrix(type)
        shape: *left
        doc: The matrix on the left, or a batch of them.
      b:
        type: CSRMatrix(type)
        shape: (*batch, n, k) if transpose_b or adjoint_b else (*batch, k, n)
        doc: The matrix on the right, or a batch of them.
    attrs:
      type:
        type: dtype
        one_of: [float32, float64, complex]
        doc: The dtype of the matrices' values.
      transpose_a: *transpose_a
      transpose_b: *transpose_b
      adjoint_a: *adjoint_a
      adjoint_b: *adjoint_b
    requires: *one_transpose
    outputs:
      c:
        type: CSRMatrix(type)
        shape: (*batch, m, n)
        doc: The product, which is sparse.
    gradient: opwright_kernels.csr.gradients:of_sparse_matmul
    kernel: opwright_kernels.csr.products:times_sparse
    examples:
      - doc: The dot products of a matrix's rows. Rows that share no column give no entry.
        args:
          a: *matrix
          b: *matrix
          transpose_b: true
        outputs:
          c:
            op: CSRSparseMatrixToSparseTensor
            outputs:
              indices: [[0, 0], [1, 1]]
              values: [5.0, 9.0]

  SparseMatrixSampledMatMul:
    group: linalg.sparse
    summary: Multiplies two dense matrices, but only at the positions that a CSR matrix stores.
    description: |
      The result stores the positions of `pattern`, and holds `(a @ b)[i, j]` at each. The full
      product is never formed, so the work is one dot product per position. In graph attention,
      this gives each edge its score from the vectors of its two ends.

      It is quickest when each column of `b` is contiguous in memory, as in the transposed view of
      a table with one row per node. Half-precision floats are summed in a wider type.
    other_names: [torch.sparse.sampled_addmm]
    keywords: [SDDMM, masked matrix product]
    types:
      T: [float, complex]
    inputs:
      pattern:
        type: CSRMatrix
        shape: (*batch, m, n)
        stored: nnz
        doc: The positions to compute, stored zeros included. Its values and dtype are ignored.
      a:
        type: T
        shape: (*batch, m, k)
        doc: The matrix on the left, or a batch of them.
      b:
        type: T
        shape: (*batch, k, n)
        doc: The matrix on the right, or a batch of them.
    outputs:
      output:
        type: CSRMatrix(T)
        shape: (*batch, m, n)
        stored: nnz
        doc: The product at the positions of `pattern`.
    gradient: opwright_kernels.csr.gradients:of_sampled_matmul
    kernel: opwright_kernels.csr.products:sampled_product
    examples:
      - doc: Three of the six entries of `a @ b` are computed.
        args:
          pattern: *matrix
          a: [[1.0, 2.0], [3.0, 4.0]]
          b: [[1.0, 0.0, 10.0], [0.0, 1.0, 10.0]]
        outputs:
          output:
            op: CSRSparseMatrixToDense
            outputs:
              dense_output: [[1.0, 0.0, 30.0], [0.0, 4.0, 0.0]]
