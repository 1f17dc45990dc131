"""The reference kernels for products with a CSR matrix, on compiled primitives."""

from functools import partial

from opwright_kernels.csr import products as reference
from opwright_kernels.primitives.numba import csr, segments

times_dense = partial(reference.times_dense, using=csr, reducing=segments)
times_sparse = partial(reference.times_sparse, using=csr)
sampled_product = partial(reference.sampled_product, using=csr)
