"""Turns what callers pass for a tensor into the array that a kernel gets."""

import functools
from collections import deque
from dataclasses import dataclass
from itertools import chain, groupby
from typing import Any

import numpy as np

from opwright_runtime._core.devices import Array, is_device_array
from opwright_runtime._core.errors import InvalidArgumentError
from opwright_runtime._core.losses import lossless_array
from opwright_runtime._core.references import resolve
from opwright_runtime.language import dtypes
from opwright_runtime.language.dtypes import Content
from opwright_runtime.language.functions import MAX_RANK
from opwright_runtime.language.meanings import position

_SCALARS = (int, float, complex, str, bytes, np.generic)
_LISTS = (list, tuple, deque)
_CONTENT_OF_KIND: dict[str, Content] = {
    "b": "bool",
    "i": "int",
    "u": "int",
    "f": "float",
    "c": "complex",
}
_CONTENT_OF_CLASS: dict[tuple[type, ...], Content] = {
    (str, bytes): "string",
    (bool, np.bool_): "bool",
    (int, np.integer): "int",
    (float, np.floating): "float",
    (complex, np.complexfloating): "complex",
}


@functools.cache
def numpy_dtype(name: str) -> np.dtype[Any]:
    if name == "bfloat16":
        try:
            bfloat16: np.dtype[Any] = np.dtype(resolve("ml_dtypes:bfloat16"))
        except ModuleNotFoundError:
            raise TypeError("bfloat16 needs the package ml_dtypes; install it") from None
        return bfloat16
    if name in dtypes.QUANTIZED:
        return np.dtype([(name, name[1:])])
    return np.dtype(object if name == "string" else name)


@functools.lru_cache(256)
def dtype_name(dtype: np.dtype[Any]) -> str:
    """Our name for a dtype in any byte order, or NumPy's if we have none."""
    if dtype.kind in "OSUT":
        return "string"
    name = dtype.names[0] if dtype.names else dtype.name
    return (
        name if name in dtypes.ALL and dtype.newbyteorder("=") == numpy_dtype(name) else str(dtype)
    )


@dataclass(slots=True)
class Plain:
    """Python numbers or strings, which have no dtype until the op gives them one."""

    array: Array
    content: Content

    @property
    def is_numpys_choice(self) -> bool:
        """Whether it is a list of numbers, in the dtype that NumPy gives it."""
        return self.array.ndim > 0 and self.array.dtype.kind in _CONTENT_OF_KIND


def to_array(value: Any, label: str) -> Array | Plain:
    """Read a value without casting it."""
    if type(value) is np.ndarray:
        return _from_objects(value, label) if value.dtype.hasobject else value
    if isinstance(value, np.generic):
        return np.asarray(value)
    if type(value) is float:
        return Plain(np.array(value), "float")
    if type(value) is int and -(2**63) <= value < 2**63:
        return Plain(np.array(value), "int")
    if isinstance(value, (*_SCALARS, *_LISTS, range)):
        return _from_python(value, label)
    if is_device_array(value):
        on_device: Array = value
        return on_device
    array = lossless_array(value, label)
    if array.dtype == object and array.ndim == 0 and array.item() is value:
        found = "None" if value is None else f"a {type(value).__name__}"
        raise TypeError(f"{label} must be an array, a number or a nested list, not {found}")
    return to_array(array, label)


def _from_python(value: Any, label: str) -> Array | Plain:
    first, depth = value, 0
    while isinstance(first, _LISTS) and first:
        first, depth = first[0], depth + 1
        if depth > MAX_RANK:
            raise InvalidArgumentError(f"{label} is nested more than {MAX_RANK} deep")
    if is_device_array(first):
        raise TypeError(f"{label} is a list of CuPy arrays; join them with cupy.stack")
    has_floats = _has_floats([value], depth, label)
    try:
        # NumPy's own strings would lose trailing zero bytes.
        array = np.array(value, object if isinstance(first, str | bytes) else None)
    except ValueError:
        raise InvalidArgumentError(f"{label} has rows of different lengths") from None
    if array.size == 0 and not hasattr(first, "dtype"):
        return Plain(array, "empty")
    if hasattr(first, "dtype") and getattr(first, "dtype", None) == array.dtype:
        return to_array(array, label)
    # Signed and unsigned integers together come out as floats, and would be rounded.
    if array.dtype.kind in _CONTENT_OF_KIND and (has_floats or array.dtype.kind != "f"):
        return _plain(array, _CONTENT_OF_KIND[array.dtype.kind])
    return _classified(np.array(value, object), label)


def _has_floats(level: list[Any], depth: int, label: str) -> bool:
    """Look at each item of nested lists, and refuse an array that would lose data among them."""
    found = False
    for _ in range(depth + 1):
        kinds = set(map(type, level))
        found |= any(issubclass(kind, float | np.floating) for kind in kinds)
        lists = {kind for kind in kinds if issubclass(kind, _LISTS)}
        if others := {kind for kind in kinds - lists if not issubclass(kind, _SCALARS)}:
            arrays = (x for x in level if type(x) in others and not is_device_array(x))
            found |= "f" in {lossless_array(x, f"an item of {label}").dtype.kind for x in arrays}
        level = list(chain.from_iterable(x for x in level if type(x) in lists)) if lists else []
    return found


def _from_objects(array: Array, label: str) -> Array | Plain:
    """An object array is how strings come. One that holds numbers is read as a list is."""
    if array.dtype != object or not array.size or isinstance(array.item(0), str | bytes):
        return array
    return _classified(array, label)


def _classified(array: Array, label: str) -> Plain:
    contents = {_content(kind, label) for kind in dict.fromkeys(map(type, array.ravel()))}
    if "string" in contents and len(contents) > 1:
        raise TypeError(f"{label} mixes strings and numbers")
    return _plain(array, next(content for content in dtypes.HOLDERS if content in contents))


def _plain(array: Array, content: Content) -> Plain:
    may_be_large = content == "int" and array.dtype.kind in "uO"
    return Plain(array, "uint" if may_be_large and array.max() >= 2**63 else content)


def _content(kind: type, label: str) -> Content:
    for classes, content in _CONTENT_OF_CLASS.items():
        if issubclass(kind, classes):
            return content
    if kind.__name__ == "bfloat16":
        return "float"
    if issubclass(kind, (*_LISTS, np.ndarray)):
        raise InvalidArgumentError(f"{label} has rows of different lengths")
    if kind.__name__ in ("NoneType", "NAType"):
        raise TypeError(f"{label} has missing values; fill or drop them")
    raise TypeError(f"{label} holds a {kind.__name__}, which is neither a number nor a string")


def cast(value: Array | Plain, name: str, label: str) -> Array:
    """Give a value the dtype that was chosen for it. Floats round; integers must fit."""
    array, dtype = value.array if isinstance(value, Plain) else value, numpy_dtype(name)
    if name == "string":
        return to_bytes(array, label)
    if array.dtype == dtype:
        return array
    if "int" in name and array.size and not array.dtype.names and not _widens(array, dtype):
        fits = dtypes.integer_range(name)
        ends = (array.min(), array.max()) if array.ndim else (array.item(),)
        if not all(int(end) in fits for end in ends):
            flat = array.reshape(-1)
            at = int(((flat < fits[0]) | (flat > fits[-1])).argmax())
            where = position(label, array.shape, at)
            raise InvalidArgumentError(f"{where} is {flat[at]}, which does not fit in {name}")
        return array.astype(dtype)
    try:
        if array.dtype == object and (name in dtypes.FLOAT or name in dtypes.COMPLEX):
            array = array.astype(complex if "complex" in name else float)
        with np.errstate(over="ignore"):
            return array.astype(dtype)
    except OverflowError:
        raise InvalidArgumentError(f"{label} has a number too large for {name}") from None


def _widens(array: Array, dtype: np.dtype[Any]) -> bool:
    return array.dtype.kind in "iu" and dtype.kind in "iu" and np.can_cast(array.dtype, dtype)


def to_bytes(array: Array, label: str) -> Array:
    """Make an object array of `bytes` from strings in any form."""
    items = array.ravel().tolist()
    if array.dtype == object and all(kind is bytes for kind, _ in groupby(items, type)):
        return array
    result = np.empty(len(items), object)
    for i, item in enumerate(items):
        if not isinstance(item, str | bytes):
            raise TypeError(f"{position(label, array.shape, i)} is {item!r}, not a string")
        result[i] = item.encode(errors="surrogateescape") if isinstance(item, str) else bytes(item)
    return result.reshape(array.shape)
