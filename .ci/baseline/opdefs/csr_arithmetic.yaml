ops:
  SparseMatrixAdd:
    group: linalg.sparse
    summary: Adds multiples of two CSR matrices.
    description: |
      Computes `alpha * a + beta * b`. The result stores every position that either matrix stores,
      even where the sum is zero. A factor multiplies only stored values, so an infinite `alpha`
      leaves alone a position that only `b` stores.

      The shapes must be equal: one matrix is not repeated over a batch.
    other_names: [csr + csr]
    types:
      T: [float32, float64, complex]
    inputs:
      a:
        type: CSRMatrix(T)
        shape: (*batch, rows, columns)
        doc: A sparse matrix, or a batch of them.
      b:
        type: CSRMatrix(T)
        shape: (*batch, rows, columns)
        doc: Another, which may store other positions.
      alpha:
        type: T
        shape: ()
        doc: The factor of `a`.
      beta:
        type: T
        shape: ()
        doc: The factor of `b`.
    outputs:
      c:
        type: CSRMatrix(T)
        shape: (*batch, rows, columns)
        doc: The weighted sum.
    gradient: opwright_kernels.csr.gradients:of_add
    kernel: opwright_kernels.csr.arithmetic:add
    picture:
      from: [a, b]
      to: c
    examples:
      - doc: In `2 * a - b`, the first position cancels and stays stored.
        args:
          a: &matrix
            op: SparseTensorToCSRSparseMatrix
            args:
              indices: [[0, 0], [1, 1]]
              values: [1.0, 3.0]
              dense_shape: [2, 2]
          b:
            op: SparseTensorToCSRSparseMatrix
            args:
              indices: [[0, 0], [0, 1]]
              values: [2.0, 5.0]
              dense_shape: [2, 2]
          alpha: 2.0
          beta: -1.0
        outputs:
          c:
            op: CSRSparseMatrixToSparseTensor
            outputs:
              indices: [[0, 0], [0, 1], [1, 1]]
              values: [0.0, -5.0, 6.0]
              dense_shape: [2, 2]

  SparseMatrixMul:
    group: linalg.sparse
    summary: Multiplies a CSR matrix by a number, or each matrix of a batch by its own.
    description: |
      Only stored values are multiplied, so the result stores the same positions as `a`, even when
      the factor is zero, infinite or NaN. Integers wrap on overflow.
    other_names: [2 * csr]
    types:
      T: numeric
    inputs:
      a:
        type: CSRMatrix(T)
        shape: (*batch, rows, columns)
        stored: nnz
        doc: A sparse matrix, or a batch of them.
      b:
        type: T
        shape: () if rank(b) == 0 else (*batch, 1, 1)
        doc: One factor for all, or one for each matrix of a batch.
    requires:
      - rule: rank(b) == 0 or len(batch) == 1
        message: A single matrix takes a scalar factor.
    outputs:
      output:
        type: CSRMatrix(T)
        shape: (*batch, rows, columns)
        stored: nnz
        doc: The scaled matrix.
    gradient: opwright_kernels.csr.gradients:of_scale
    kernel: opwright_kernels.csr.arithmetic:scale
    backends: [numpy, cupy]
    picture:
      from: [a, b]
      to: output
    examples:
      - args:
          a: *matrix
          b: 10.0
        outputs:
          output:
            op: CSRSparseMatrixToDense
            outputs:
              dense_output: [[10.0, 0.0], [0.0, 30.0]]

  SparseMatrixSoftmax:
    group: linalg.sparse
    summary: Turns the stored values of each row of a CSR matrix into probabilities.
    description: |
      Each stored value `x` becomes `exp(x)`, divided by the sum of `exp` over the values that its
      row stores. Positions that are not stored take no part, while a stored zero does. This is
      the step of graph attention that turns the scores of a node's edges into weights.

      Large values do not overflow. A value of `-inf` gets 0, also when its whole row is `-inf`.
      A row that holds NaN or `+inf` becomes all NaN, and an empty row stays empty.
    inputs:
      logits:
        type: CSRMatrix(type)
        shape: (*batch, rows, columns)
        stored: nnz
        doc: The scores, in a sparse matrix or a batch of them.
    attrs:
      type: &type
        type: dtype
        one_of: [float32, float64]
        doc: The dtype of the matrix's values.
    outputs:
      softmax:
        type: CSRMatrix(type)
        shape: (*batch, rows, columns)
        stored: nnz
        doc: The probabilities, at the positions that `logits` stores.
    gradient:
      op: SparseMatrixSoftmaxGrad
      function: opwright_kernels.csr.gradients:of_softmax
    kernel: opwright_kernels.csr.arithmetic:softmax
    picture:
      from: logits
      to: softmax
      match: row
    examples:
      - doc: Equal scores share their row equally, and a lone score takes all of it.
        args:
          logits:
            op: SparseTensorToCSRSparseMatrix
            args:
              indices: [[0, 0], [0, 2], [1, 1]]
              values: [3.0, 3.0, -8.0]
              dense_shape: [2, 3]
        outputs:
          softmax:
            op: CSRSparseMatrixToDense
            outputs:
              dense_output: [[0.5, 0.0, 0.5], [0.0, 1.0, 0.0]]

  SparseMatrixSoftmaxGrad:
    group: linalg.sparse
    summary: Carries a gradient back through the softmax of a CSR matrix.
    description: |
      With `p` for `softmax` and `g` for `grad_softmax`, each stored position gets
      `p * (g - sum(p * g))`, where the sum runs along its row.

      The two matrices may store different positions. One that `grad_softmax` lacks counts as
      zero, and one that `softmax` lacks is ignored.
    inputs:
      softmax:
        type: CSRMatrix(type)
        shape: (*batch, rows, columns)
        stored: nnz
        doc: What `SparseMatrixSoftmax` returned.
      grad_softmax:
        type: CSRMatrix(type)
        shape: (*batch, rows, columns)
        doc: The gradient of a loss with respect to `softmax`.
    attrs:
      type: *type
    outputs:
      gradient:
        type: CSRMatrix(type)
        shape: (*batch, rows, columns)
        stored: nnz
        doc: The gradient with respect to the logits, at the positions that `softmax` stores.
    gradient: opwright_kernels.csr.gradients:of_softmax_gradient
    kernel: opwright_kernels.csr.arithmetic:softmax_grad
    examples:
      - doc: To raise the first probability, raise its logit and lower the other.
        args:
          softmax:
            op: SparseTensorToCSRSparseMatrix
            args:
              indices: [[0, 0], [0, 2]]
              values: [0.5, 0.5]
              dense_shape: [1, 3]
          grad_softmax:
            op: SparseTensorToCSRSparseMatrix
            args:
              indices: [[0, 0]]
              values: [1.0]
              dense_shape: [1, 3]
        outputs:
          gradient:
            op: CSRSparseMatrixToDense
            outputs:
              dense_output: [[0.25, 0.0, -0.25]]
