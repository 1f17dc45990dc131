"""The CSR kernels that need the GPU's primitives. The others run on CuPy arrays as they are."""

from functools import partial

import cupy

from opwright_kernels.csr import arithmetic as csr_arithmetic
from opwright_kernels.csr import conversions as csr_conversions
from opwright_kernels.csr import products as csr_products
from opwright_kernels.primitives.cupy import csr, segments

zeros = partial(csr_conversions.zeros, xp=cupy)
softmax = partial(csr_arithmetic.softmax, reducing=segments)
softmax_grad = partial(csr_arithmetic.softmax_grad, reducing=segments)
times_dense = partial(csr_products.times_dense, using=csr, reducing=segments)
times_sparse = partial(csr_products.times_sparse, using=csr)
sampled_product = partial(csr_products.sampled_product, using=csr)
