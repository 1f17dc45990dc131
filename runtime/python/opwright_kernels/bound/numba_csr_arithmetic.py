"""The reference kernels for a CSR matrix's values, on compiled primitives."""

from functools import partial

from opwright_kernels.csr import arithmetic as reference
from opwright_kernels.primitives.numba import csr, segments

add = partial(reference.add, using=csr)
softmax = partial(reference.softmax, reducing=segments)
softmax_grad = partial(reference.softmax_grad, using=csr, reducing=segments)
