name: opwright
version: 0.3.0
description: Segment, sparse, set and CSR ops.
java_package: org.opwright
pure: true
site:
  redirects:
    docs/examples.md: docs/testing.md#examples
    docs/scipy.md: docs/formats.md#from-scipy
    docs/standalone.md: docs/files.md#a-package-that-stands-alone
python:
  modules:
    nn: opwright_dropins:nn
    torch_scatter: opwright_dropins:torch_scatter
    torch_scatter.composite: opwright_dropins.torch_scatter:composite
    torch_scatter.utils: opwright_dropins.torch_scatter:utils
opaque_types:
  CSRMatrix:
    class: opwright_runtime:CSRMatrix
    doc: An immutable sparse matrix in compressed sparse row form, or a batch of them.
backends:
  numpy:
    primitives: opwright_kernels.primitives.numpy.backend:PRIMITIVES
  numba:
    primitives: opwright_kernels.primitives.numba.backend:PRIMITIVES
    checks: opwright_kernels.primitives.numba.checks:CHECKS
  cupy:
    primitives: opwright_kernels.primitives.cupy.backend:PRIMITIVES
    checks: opwright_kernels.primitives.cupy.checks:CHECKS
