name: opwright
version: 0.1.0
description: Segment, sparse, set and CSR ops.
java_package: org.opwright
pure: true
opaque_types:
  CSRMatrix:
    class: opwright_runtime:CSRMatrix
    doc: An immutable sparse matrix in compressed sparse row form, or a batch of them.
