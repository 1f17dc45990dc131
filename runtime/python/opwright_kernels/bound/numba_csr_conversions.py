"""The reference kernels that build CSR matrices and take them apart, on compiled primitives."""

from functools import partial

from opwright_kernels.csr import conversions as reference
from opwright_kernels.primitives.numba import csr, entries

from_coo = partial(reference.from_coo, using=csr, moving=entries)
from_dense = partial(reference.from_dense, using=csr, moving=entries)
to_coo = partial(reference.to_coo, using=csr)
to_dense = partial(reference.to_dense, using=csr)
transpose = partial(reference.transpose, using=csr)
