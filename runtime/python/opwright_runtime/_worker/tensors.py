"""Tensors and shapes as they travel in frames. Large ones are not copied on the way."""

import itertools
import math
import reprlib
import struct
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from opwright_runtime._core.arrays import dtype_name, numpy_dtype
from opwright_runtime._core.devices import Array
from opwright_runtime._worker.failures import RequestError, bad_request, field
from opwright_runtime._worker.files import Region
from opwright_runtime._worker.frames import Blob, Json
from opwright_runtime.language import dtypes
from opwright_runtime.language.functions import MAX_RANK

PartialShape: TypeAlias = tuple[int | None, ...] | None

_LENGTH = np.dtype("<u8")
_QUICKER_TO_COPY = 1 << 14  # bytes, than to make a view of
_SIZES_BY_BYTES = {8 * rank: struct.Struct(f"<{rank}Q") for rank in range(MAX_RANK + 1)}


class Layout:
    """How a tensor lies in a frame, or in a file."""

    __slots__ = ("_dtype", "_name", "_place", "_shape")

    def __init__(self, tensor: Any) -> None:
        self._name = field(tensor, "dtype", str)
        # The shape, or the blob that has it. That keeps sizes out of a header that is repeated.
        self._shape: tuple[int, ...] | int
        if "shape_blob" in tensor:
            self._shape = field(tensor, "shape_blob", int)
        else:
            self._shape = _sizes(field(tensor, "shape", list), lowest=0)
        if self._name not in dtypes.ALL:
            raise bad_request(f"there is no dtype {reprlib.repr(self._name)}")
        try:
            self._dtype = numpy_dtype(self._name)
        except (ImportError, TypeError) as error:  # bfloat16 needs a package that may be absent
            raise RequestError("unimplemented", f"a {self._name} tensor: {error}") from None
        self._place: int | Region
        storage = field(tensor, "storage", str)
        if storage == "blob":
            self._place = field(tensor, "blob", int)
        elif storage == "file" and self._name != "string":
            self._place = Region(tensor)
        else:
            raise bad_request("a tensor's storage must be 'blob', or 'file' if it has no strings")

    def read(self, blobs: Sequence[Blob]) -> Array:
        place, name, shape, dtype = self._place, self._name, self._shape, self._dtype
        if isinstance(shape, int):
            shape = _read_sizes(_blob(blobs, shape))
        count = math.prod(shape)
        size = count * dtype.itemsize
        blob = _blob(blobs, place) if isinstance(place, int) else place.read(size)
        if name == "string":
            flat = _read_strings(blob, count)
        elif len(blob) == size:
            flat = np.frombuffer(blob, dtype)
        else:
            raise bad_request(f"{len(blob)} bytes are no {name} tensor of shape {shape}")
        if name == "bool" and count and flat.view(np.uint8).max() > 1:
            flat = flat.view(np.uint8) != 0
        try:
            return flat if len(shape) == 1 else flat.reshape(shape)
        except ValueError as error:  # it has no elements, but its other sizes overflow
            raise RequestError("invalid_argument", f"a tensor of shape {shape}: {error}") from None


def _blob(blobs: Sequence[Blob], number: int) -> Blob:
    if not 0 <= number < len(blobs):
        raise bad_request(f"the frame has no blob {number}")
    return blobs[number]


def _read_sizes(blob: Blob) -> tuple[int, ...]:
    layout = _SIZES_BY_BYTES.get(len(blob))
    if layout is None:
        _check_rank(len(blob) // _LENGTH.itemsize)
        raise bad_request(f"{len(blob)} bytes are not a shape")
    return layout.unpack(blob)


def _read_strings(blob: Blob, count: int) -> Array:
    start = count * _LENGTH.itemsize
    if start > len(blob):
        raise bad_request(f"{len(blob)} bytes cannot hold {count} strings")
    ends = list(itertools.accumulate(np.frombuffer(blob, _LENGTH, count).tolist(), initial=start))
    if ends[-1] != len(blob):
        raise bad_request(f"{count} strings need {ends[-1]} bytes, and have {len(blob)}")
    data = bytes(blob)
    return np.fromiter((data[a:b] for a, b in itertools.pairwise(ends)), object, count)


def describe_tensor(array: Array) -> Json:
    return {"dtype": dtype_name(array.dtype), "shape": array.shape}


def describe_opaque(value: Any, name: str) -> Json:
    description: Json = {"opaque": name, "bytes": _estimate_size(value)}
    dtype, shape = getattr(value, "dtype", None), getattr(value, "shape", None)
    if isinstance(dtype, np.dtype) and dtype_name(dtype) in dtypes.ALL:
        description["dtype"] = dtype_name(dtype)
    if isinstance(shape, tuple) and all(isinstance(size, int | np.integer) for size in shape):
        description["shape"] = list(map(int, shape))
    return description


def _estimate_size(value: Any) -> int:
    if isinstance(size := getattr(value, "nbytes", None), int):
        return size
    parts = [getattr(value, slot, None) for slot in getattr(value, "__slots__", ())]
    parts += getattr(value, "__dict__", {}).values()
    return sum(part.nbytes for part in parts if isinstance(part, np.ndarray))


def write_tensor(array: Array, blobs: list[Blob]) -> Json:
    dtype = array.dtype
    if dtype.hasobject:
        strings = array.ravel().tolist()
        lengths = np.fromiter(map(len, strings), _LENGTH, len(strings))
        blobs.append(b"".join([lengths.tobytes(), *strings]))
    elif array.nbytes <= _QUICKER_TO_COPY:
        blobs.append(array.tobytes())
    else:
        blobs.append(array.ravel().view(np.uint8).data)
    return {
        "dtype": dtype_name(dtype),
        "shape": array.shape,
        "storage": "blob",
        "blob": len(blobs) - 1,
    }


def fits(array: Array, size: int) -> bool:
    """Whether the tensor takes at most `size` bytes in a frame."""
    if array.nbytes > size:
        return False
    return not array.dtype.hasobject or array.nbytes + sum(map(len, array.ravel())) <= size


def read_shape(shape: object) -> PartialShape:
    if shape == "unknown":
        return None
    return tuple(None if size < 0 else size for size in _sizes(shape, lowest=-1))


def _check_rank(rank: int) -> None:
    if rank > MAX_RANK:
        message = f"a tensor has rank {rank}, and the limit is {MAX_RANK}"
        raise RequestError("invalid_argument", message)


def _sizes(shape: Any, lowest: int) -> tuple[int, ...]:
    if type(shape) is list:
        _check_rank(len(shape))
    if type(shape) is not list or not all(type(n) is int and lowest <= n < 2**63 for n in shape):
        raise bad_request(f"{reprlib.repr(shape)} is not a shape")
    return tuple(shape)
