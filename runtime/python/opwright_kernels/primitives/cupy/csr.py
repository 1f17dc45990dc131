"""Products with CSR matrices on a GPU. The NumPy namesakes have the documentation."""

import cupy

from opwright_kernels.primitives.cupy import sources
from opwright_kernels.primitives.cupy.launch import (
    index_vector,
    lanes_for,
    launch,
    pack_size,
    packed,
)
from opwright_runtime import Array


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
