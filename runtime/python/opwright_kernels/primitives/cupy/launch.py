"""Lays out arrays and threads for the CUDA kernels, and starts them on the current stream."""

import functools
import math
from typing import Any

import cupy
import numpy as np

from opwright_runtime import Array

WARP = 32
_BLOCK = 128
_MAX_BLOCKS = 2**31 - 1
_PACK_BYTES = 16


@functools.cache
def _kernel(source: str, name: str, device: int) -> Any:
    """CuPy compiles a source at its first use on a device, and keeps the result on disk."""
    return cupy.RawModule(code=source, options=("--std=c++17",)).get_function(name)


def launch(source: str, name: str, threads: int, *arguments: Any) -> None:
    """Run at least `threads` threads, in whole warps. A Python int is passed as an `Offset`."""
    blocks = -(-threads // _BLOCK)
    if blocks > _MAX_BLOCKS:
        raise ValueError(f"the work needs {threads} threads, which is more than a GPU can start")
    values = tuple(np.int64(x) if isinstance(x, int) else x for x in arguments)
    _kernel(source, name, cupy.cuda.Device().id)((blocks,), (_BLOCK,), values)


def by_value(value: Any, dtype: np.dtype[Any]) -> Array:
    """A number in the form that CuPy copies into a kernel's parameter, whatever its dtype."""
    return np.array([value], dtype)


def struct(*fields: int) -> Array:
    """A struct of 8-byte fields, which CuPy passes by value as an array of one record."""
    return np.array(fields, np.int64).view(f"V{8 * len(fields)}")


def address(array: Any) -> int:
    return 0 if array is None else int(array.data.ptr)


def pack_size(rows: Array) -> int:
    """How many elements of a row to load at once."""
    return math.gcd(math.prod(rows.shape[1:]), _PACK_BYTES // rows.itemsize)


def packed(rows: Array) -> Array:
    """The rows in C order and aligned for `pack_size`, so that layout cannot change a result."""
    is_aligned = address(rows) % (pack_size(rows) * rows.itemsize) == 0
    return rows if rows.flags.c_contiguous and is_aligned else rows.copy(order="C")


def index_vector(indices: Array) -> Array:
    """Indices as the kernels read them: side by side, and int32 or int64."""
    dtype = np.int32 if indices.dtype == np.int32 else np.int64
    vector: Array = cupy.ascontiguousarray(indices, dtype)
    return vector


def lanes_for(count: int, most: int = WARP) -> int:
    """The least power of two that covers `count`, up to `most`."""
    return min(1 << max(count - 1, 0).bit_length(), most)
