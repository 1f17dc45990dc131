"""The reference kernels that build CSR matrices and take them apart, on compiled primitives."""

from functools import partial

from opwright_runtime._kernels.numba.primitives import csr, entries
from opwright_runtime._kernels.numpy import csr_conversions as reference

from_coo = partial(reference.from_coo, using=csr, moving=entries)
from_dense = partial(reference.from_dense, using=csr, moving=entries)
to_coo = partial(reference.to_coo, using=csr)
to_dense = partial(reference.to_dense, using=csr)
transpose = partial(reference.transpose, using=csr)
