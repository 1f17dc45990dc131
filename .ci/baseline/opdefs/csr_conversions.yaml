ops:
  SparseTensorToCSRSparseMatrix:
    group: linalg.sparse
    summary: Builds a CSR matrix from a list of positions and their values.
    description: |
      A CSR (compressed sparse row) matrix stores only some of its entries, row by row, and the
      rest are zero. With three sizes in `dense_shape`, it is a batch of matrices of one shape.

      The entries may come in any order, and a position that is listed twice is refused. A zero
      that is listed stays stored. The matrix takes memory for each row and each entry, but none
      for each column.
    other_names: [scipy.sparse.coo_array.tocsr, scipy.sparse.csr_array]
    keywords: [COO to CSR]
    types:
      T: [float32, float64, complex]
    inputs:
      indices:
        type: int64
        shape: (nnz, rank)
        values: [index(dense_shape)]
        doc: The position of each entry, as `[row, column]` or `[matrix, row, column]`.
      values:
        type: T
        shape: (nnz)
        doc: The value of each entry.
      dense_shape:
        type: int64
        shape: (rank)
        values: [nonnegative]
        doc: The size of the result, as `[rows, columns]` or `[matrices, rows, columns]`.
    requires:
      - rule: 2 <= rank <= 3
        message: A CSR matrix is one matrix or a batch of them.
    outputs:
      sparse_matrix:
        type: CSRMatrix(T)
        shape: (*dense_shape)
        stored: nnz
        doc: The matrix that stores these entries.
    gradient: opwright_kernels.csr.gradients:of_from_coo
    kernel: opwright_kernels.csr.conversions:from_coo
    picture:
      from: {indices: indices, values: values, shape: dense_shape}
      to: {csr: sparse_matrix}
    examples:
      - doc: The entries need not be sorted.
        args:
          indices: [[1, 1], [0, 0], [0, 2]]
          values: [3.0, 1.0, 2.0]
          dense_shape: [2, 3]
        outputs:
          sparse_matrix:
            op: CSRSparseMatrixToDense
            outputs:
              dense_output: [[1.0, 0.0, 2.0], [0.0, 3.0, 0.0]]

  DenseToCSRSparseMatrix:
    group: linalg.sparse
    summary: Builds a CSR matrix from chosen positions of a dense one.
    description: |
      The result stores exactly the positions in `indices`, whether or not their values are zero.
      To keep every value that is not zero, list those positions, as NumPy's `argwhere` does.

      The positions may come in any order, and one that is listed twice is refused.
    types:
      T: [float32, float64, complex]
    inputs:
      dense_input:
        type: T
        shape: (*batch, rows, columns)
        doc: A matrix, or a batch of matrices.
      indices:
        type: int64
        shape: (nnz, len(batch) + 2)
        values: [index(shape(dense_input))]
        doc: The positions to store, each as `[row, column]` or `[matrix, row, column]`.
    requires:
      - rule: len(batch) <= 1
        message: A CSR matrix is one matrix or a batch of them.
    outputs:
      sparse_output:
        type: CSRMatrix(T)
        shape: (*batch, rows, columns)
        stored: nnz
        doc: The values of `dense_input` at `indices`.
    gradient: opwright_kernels.csr.gradients:of_from_dense
    kernel: opwright_kernels.csr.conversions:from_dense
    picture:
      from: dense_input
      to: {csr: sparse_output}
    examples:
      - doc: The 2 is not listed, so it is left out.
        args:
          dense_input: [[1.0, 2.0], [3.0, 4.0]]
          indices: [[0, 0], [1, 0], [1, 1]]
        outputs:
          sparse_output:
            op: CSRSparseMatrixToDense
            outputs:
              dense_output: [[1.0, 0.0], [3.0, 4.0]]

  CSRSparseMatrixToSparseTensor:
    group: linalg.sparse
    summary: Lists the positions and values that a CSR matrix stores.
    description: |
      The entries come in row-major order: by matrix, then row, then column. Stored zeros are
      listed too. The three results are what `SparseTensorToCSRSparseMatrix` takes.
    other_names: [scipy.sparse.csr_array.tocoo]
    keywords: [CSR to COO]
    inputs:
      sparse_matrix:
        type: CSRMatrix(type)
        shape: (*batch, _, _)
        stored: nnz
        doc: A sparse matrix, or a batch of them.
    attrs:
      type: &type
        type: dtype
        one_of: [float32, float64, complex]
        doc: The dtype of the matrix's values.
    outputs:
      indices:
        type: int64
        shape: (nnz, len(batch) + 2)
        doc: The position of each entry, as `[row, column]` or `[matrix, row, column]`.
      values:
        type: type
        shape: (nnz)
        doc: The value of each entry.
      dense_shape:
        type: int64
        shape: (len(batch) + 2)
        doc: The shape of `sparse_matrix`.
    gradient: opwright_kernels.csr.gradients:of_to_coo
    kernel: opwright_kernels.csr.conversions:to_coo
    picture:
      from: {csr: sparse_matrix}
      to: {indices: indices, values: values, shape: dense_shape}
    examples:
      - args:
          sparse_matrix: &matrix
            op: SparseTensorToCSRSparseMatrix
            args:
              indices: [[0, 0], [0, 2], [2, 1]]
              values: [1.0, 2.0, 3.0]
              dense_shape: [3, 3]
        outputs:
          indices: [[0, 0], [0, 2], [2, 1]]
          values: [1.0, 2.0, 3.0]
          dense_shape: [3, 3]

  CSRSparseMatrixToDense:
    group: linalg.sparse
    summary: Writes out a CSR matrix in full.
    description: |
      The result takes memory for every cell, and a call whose result would not fit is refused.
    other_names: [scipy.sparse.csr_array.toarray]
    keywords: [densify]
    inputs:
      sparse_input:
        type: CSRMatrix(type)
        shape: (*batch, rows, columns)
        doc: A sparse matrix, or a batch of them.
    attrs:
      type: *type
    outputs:
      dense_output:
        type: type
        shape: (*batch, rows, columns)
        doc: The stored values, with zeros everywhere else.
    gradient: opwright_kernels.csr.gradients:of_to_dense
    kernel: opwright_kernels.csr.conversions:to_dense
    picture:
      from: {csr: sparse_input}
      to: dense_output
    examples:
      - args:
          sparse_input: *matrix
        outputs:
          dense_output: [[1.0, 0.0, 2.0], [0.0, 0.0, 0.0], [0.0, 3.0, 0.0]]

  CSRSparseMatrixComponents:
    group: linalg.sparse
    summary: Gives the three arrays that make up one CSR matrix of a batch.
    description: |
      Row `i` stores `values[row_ptrs[i]:row_ptrs[i + 1]]`, at the columns in the same slice of
      `col_inds`. A matrix that stores a column, or a number of entries, past the range of int32
      is refused; `CSRSparseMatrixToSparseTensor` has no such limit.
    inputs:
      csr_sparse_matrix:
        type: CSRMatrix(type)
        shape: (*batch, rows, _)
        doc: A sparse matrix, or a batch of them.
      index:
        type: int32
        shape: ()
        values: [index(prod(batch))]
        doc: Which matrix of the batch to read. 0 for a single matrix.
    attrs:
      type: *type
    outputs:
      row_ptrs:
        type: int32
        shape: (rows + 1)
        doc: Where each row starts, from 0, and then the number of entries.
      col_inds:
        type: int32
        shape: (nnz)
        doc: The column of each entry, increasing along each row.
      values:
        type: type
        shape: (nnz)
        doc: The value of each entry.
    gradient: opwright_kernels.csr.gradients:of_components
    kernel: opwright_kernels.csr.conversions:components
    backends: [numpy, cupy]
    picture:
      from: csr_sparse_matrix
      to: {offsets: row_ptrs, indices: col_inds, values: values}
    examples:
      - doc: The middle row is empty, so it ends where it starts.
        args:
          csr_sparse_matrix: *matrix
          index: 0
        outputs:
          row_ptrs: [0, 2, 2, 3]
          col_inds: [0, 2, 1]
          values: [1.0, 2.0, 3.0]

  CSRSparseMatrixFromComponents:
    group: linalg.sparse
    summary: Builds a CSR matrix from its three arrays.
    description: |
      Row `i` stores `values[indptr[i]:indptr[i + 1]]`, at the columns in the same slice of
      `indices`. These are the arrays of a SciPy matrix, and those that `CSRSparseMatrixComponents`
      gives. A batch is given as its matrices stacked into one tall matrix.

      A row may list its columns in any order, and one that it lists twice is refused. A zero that
      is listed stays stored.
    other_names: [scipy.sparse.csr_array, torch.sparse_csr_tensor]
    keywords: [row pointers]
    types:
      T: numeric
      Toffsets: index
      Tidx: index
    inputs:
      indptr:
        type: Toffsets
        shape: (prod(dense_shape[:-1]) + 1)
        values: [offsets(nnz)]
        doc: Where each row starts, from 0, and then the number of entries.
      indices:
        type: Tidx
        shape: (nnz)
        values: ["index(dense_shape[-1])"]
        doc: The column of each entry.
      values:
        type: T
        shape: (nnz)
        doc: The value of each entry.
      dense_shape:
        type: int64
        shape: (rank)
        values: [nonnegative]
        doc: The size of the result, as `[rows, columns]` or `[matrices, rows, columns]`.
    requires:
      - rule: 2 <= rank <= 3
        message: A CSR matrix is one matrix or a batch of them.
    outputs:
      sparse_matrix:
        type: CSRMatrix(T)
        shape: (*dense_shape)
        stored: nnz
        doc: The matrix that stores these entries.
    gradient: opwright_kernels.csr.gradients:of_from_components
    kernel: opwright_kernels.csr.conversions:from_components
    backends: [numpy, cupy]
    picture:
      from: {offsets: indptr, indices: indices, values: values}
      to: sparse_matrix
    examples:
      - doc: The middle row is empty, and the first lists its columns out of order.
        args:
          indptr: [0, 2, 2, 3]
          indices: [2, 0, 1]
          values: [2.0, 1.0, 3.0]
          dense_shape: [3, 3]
        outputs:
          sparse_matrix:
            op: CSRSparseMatrixToDense
            outputs:
              dense_output: [[1.0, 0.0, 2.0], [0.0, 0.0, 0.0], [0.0, 3.0, 0.0]]

  SparseMatrixNNZ:
    group: linalg.sparse
    summary: Counts the entries that each CSR matrix stores.
    description: |
      NNZ stands for "number of nonzeros", but a stored zero counts too. A count past the range
      of int32 is refused.
    other_names: [scipy.sparse.csr_array.nnz]
    keywords: [number of nonzeros]
    inputs:
      sparse_matrix:
        type: CSRMatrix
        shape: (*batch, _, _)
        doc: A sparse matrix, or a batch of them.
    outputs:
      nnz:
        type: int32
        shape: (*batch)
        doc: A scalar for a single matrix, and one count per matrix for a batch.
    kernel: opwright_kernels.csr.conversions:count_entries
    backends: [numpy, cupy]
    examples:
      - doc: A batch of three matrices, of which the first stores a zero.
        args:
          sparse_matrix:
            op: SparseTensorToCSRSparseMatrix
            args:
              indices: [[0, 0, 0], [0, 1, 1], [2, 0, 1]]
              values: [5.0, 0.0, 7.0]
              dense_shape: [3, 2, 2]
        outputs:
          nnz: [2, 0, 1]

  SparseMatrixZeros:
    group: linalg.sparse
    summary: Builds a CSR matrix that stores no entries.
    inputs:
      dense_shape:
        type: int64
        shape: (rank)
        values: [nonnegative]
        doc: The size of the result, as `[rows, columns]` or `[matrices, rows, columns]`.
    attrs:
      type: *type
    requires:
      - rule: 2 <= rank <= 3
        message: A CSR matrix is one matrix or a batch of them.
    outputs:
      sparse_matrix:
        type: CSRMatrix(type)
        shape: (*dense_shape)
        doc: A matrix that is zero everywhere.
    kernel: opwright_kernels.csr.conversions:zeros
    backends: [numpy, cupy]
    examples:
      - args:
          dense_shape: [2, 3]
          type: float32
        outputs:
          sparse_matrix:
            op: CSRSparseMatrixToDense
            outputs:
              dense_output: [[0.0, 0.0, 0.0], [0.0, 0.0, 0.0]]

  SparseMatrixTranspose:
    group: linalg.sparse
    summary: Swaps the rows and columns of a CSR matrix.
    description: |
      Each matrix of a batch is transposed by itself, and stored zeros stay. The result takes
      memory for each of its rows, so for a very wide matrix prefer the `transpose_a` and
      `transpose_b` options of the products.
    other_names: [scipy.sparse.csr_array.T]
    inputs:
      input:
        type: CSRMatrix(type)
        shape: (*batch, rows, columns)
        stored: nnz
        doc: A sparse matrix, or a batch of them.
    attrs:
      conjugate:
        type: bool
        default: false
        doc: Whether to take the complex conjugate of each value too.
      type: *type
    outputs:
      output:
        type: CSRMatrix(type)
        shape: (*batch, columns, rows)
        stored: nnz
        doc: The matrix that stores at `[j, i]` what `input` stores at `[i, j]`.
    gradient: opwright_kernels.csr.gradients:of_transpose
    kernel: opwright_kernels.csr.conversions:transpose
    picture:
      from: input
      to: output
      match: value
    examples:
      - args:
          input: *matrix
        outputs:
          output:
            op: CSRSparseMatrixToDense
            outputs:
              dense_output: [[1.0, 0.0, 0.0], [0.0, 0.0, 3.0], [2.0, 0.0, 0.0]]
