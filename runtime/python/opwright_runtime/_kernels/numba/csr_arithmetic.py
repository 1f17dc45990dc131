"""The reference kernels for a CSR matrix's values, on compiled primitives."""

from functools import partial

from opwright_runtime._kernels.numba.primitives import csr, segments
from opwright_runtime._kernels.numpy import csr_arithmetic as reference

add = partial(reference.add, using=csr)
softmax = partial(reference.softmax, reducing=segments)
softmax_grad = partial(reference.softmax_grad, using=csr, reducing=segments)
