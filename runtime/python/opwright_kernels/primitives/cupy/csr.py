"""Products with CSR matrices on a GPU. The NumPy namesakes have the documentation."""

from functools import partial

import cupy

from opwright_kernels.primitives.cupy import segments, sources
from opwright_kernels.primitives.cupy.launch import (
    index_vector,
    lanes_for,
    launch,
    pack_size,
    packed,
)
from opwright_kernels.primitives.numpy import csr
from opwright_runtime._core.devices import Array

# Each block of a sparse product waits for the device, and takes about 100 bytes for each product.
_BLOCK_ELEMENTS = 1 << 24

contiguous = csr.contiguous
transposed = csr.transposed
column_sums = partial(csr.column_sums, reducing=segments)
product = partial(csr.product, reducing=segments, block=_BLOCK_ELEMENTS)


def sampled_dots(indptr: Array, indices: Array, left: Array, right: Array) -> Array:
    dots: Array = cupy.empty(len(indices), left.dtype)
    pack, columns = pack_size(left), index_vector(indices)
    packs = left.shape[1] // pack
    across = lanes_for(packs)
    launch(
        sources.sampled_product(left.dtype, pack),
        "sampled_dots",
        -(-len(dots) // sources.SAMPLED_RUN) * across,
        *(indptr, len(indptr) - 1, columns, columns.itemsize, len(dots)),
        *(packed(left), packed(right), packs, across, dots),
    )
    return dots
