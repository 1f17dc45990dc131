"""The reference kernels for products with a CSR matrix, on compiled primitives."""

from functools import partial

from opwright_runtime._kernels.numba.primitives import csr, segments
from opwright_runtime._kernels.numpy import csr_products as reference

times_dense = partial(reference.times_dense, using=csr, reducing=segments)
times_sparse = partial(reference.times_sparse, using=csr)
sampled_product = partial(reference.sampled_product, using=csr)
