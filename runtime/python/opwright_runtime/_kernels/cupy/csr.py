"""The CSR kernels that need the GPU's primitives. The others run on CuPy arrays as they are."""

from functools import partial

import cupy

from opwright_runtime._kernels.cupy.primitives import csr, segments
from opwright_runtime._kernels.numpy import csr_arithmetic, csr_conversions, csr_products

zeros = partial(csr_conversions.zeros, xp=cupy)
softmax = partial(csr_arithmetic.softmax, reducing=segments)
softmax_grad = partial(csr_arithmetic.softmax_grad, reducing=segments)
times_dense = partial(csr_products.times_dense, using=csr, reducing=segments)
times_sparse = partial(csr_products.times_sparse, using=csr)
sampled_product = partial(csr_products.sampled_product, using=csr)
