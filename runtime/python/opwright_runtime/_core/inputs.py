"""Reads a call's inputs, and converts them once their dtypes are settled."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from opwright_runtime._core import arrays, opaque
from opwright_runtime._core.devices import is_device_array, to_host
from opwright_runtime.language import dtypes
from opwright_runtime.language.rules import declared_rank
from opwright_runtime.language.signature import Argument
from opwright_runtime.language.unify import Found

# Gives the value in a known form, and a key that decides its dtype: a NumPy dtype, the content of
# a Python list or scalar, None for what is absent, or a tuple of these for a list.
Reader: TypeAlias = Callable[[Any], tuple[Any, Hashable]]


@dataclass(frozen=True, eq=False)
class ScalarKey:
    content: str


class OpaqueKey(NamedTuple):
    dtype: Any


_SCALAR_KEYS = {content: ScalarKey(content) for content in dtypes.HOLDERS}


def input_reader(argument: Argument, opaque_class: Any, is_promoted: bool) -> Reader:
    name = argument.name
    if argument.loose:
        return lambda value: (value, None)  # No rule reads it, so it may as well be absent.

    def read_one(value: Any, label: str = name) -> tuple[Any, Hashable]:
        if opaque_class:
            value = _opaque(argument, opaque_class, value, label)
            return value, OpaqueKey(value.dtype if argument.type else None)
        if argument.reference and not _is_writable(value):
            raise TypeError(f"{label} is written to, so it must be a writable array")
        array = arrays.to_array(value, label)
        if is_promoted and isinstance(array, arrays.Plain) and array.is_numpys_choice:
            array = array.array
        if argument.or_scalar:
            array = _as_vector(array)
        if not isinstance(array, arrays.Plain):
            return array, array.dtype
        return array, array.content if array.array.ndim else _SCALAR_KEYS[array.content]

    def read(value: Any) -> tuple[Any, Hashable]:
        if value is None and argument.optional:
            return (None, None) if argument.default is None else read_one(argument.default)
        if not argument.is_list:
            return read_one(value)
        if not _holds_items(value):
            raise TypeError(f"{name} must be a list of tensors, not {type(value).__name__}")
        items = [read_one(item, f"{name}[{i}]") for i, item in enumerate(value)]
        return [item for item, _ in items], tuple(key for _, key in items)

    return read


def _holds_items(value: Any) -> bool:
    """A dict or a table would give its keys, and a set has no order."""
    if isinstance(value, list | tuple):
        return True
    is_one = isinstance(value, str | bytes | np.ndarray) or is_device_array(value)
    is_keyed = isinstance(value, Mapping | set | frozenset) or hasattr(value, "columns")
    return isinstance(value, Iterable) and not (is_one or is_keyed)


def _as_vector(value: Any) -> Any:
    if isinstance(value, arrays.Plain):
        return arrays.Plain(_as_vector(value.array), value.content)
    return value if value.ndim else value.reshape(1)


def _is_writable(value: Any) -> bool:
    return value.flags.writeable if isinstance(value, np.ndarray) else is_device_array(value)


def _opaque(argument: Argument, opaque_class: Any, value: Any, label: str) -> Any:
    converted = opaque.accept(opaque_class, value)
    if converted is NotImplemented:
        raise TypeError(f"{label} must be a {argument.opaque}, not {type(value).__name__}")
    return converted


def describe(key: Any) -> Any:
    """Turn a reader's key into what `unify` takes."""
    if isinstance(key, OpaqueKey):
        return None if key.dtype is None else describe(np.dtype(key.dtype))
    if isinstance(key, ScalarKey):
        return Found(key.content, plain=True, scalar=True)
    if isinstance(key, tuple):
        items = [describe(item) for item in key]
        return None if None in items else items
    if isinstance(key, str):
        return Found(key, plain=True)
    return None if key is None else Found(arrays.dtype_name(key))


def rule_value(argument: Argument) -> Callable[[Any], Any]:
    """Make the function that reads a scalar or vector input for the rules."""
    rank = declared_rank(argument)

    def read(array: Any) -> Any:
        # With the wrong rank it has no value, and its own shape rule then refuses it.
        if array is None or array.ndim != rank:
            return None
        return tuple(array.tolist()) if rank else array.item()

    return (lambda items: tuple(map(read, items))) if argument.is_list else read


def is_weak(argument: Argument, key: Any) -> bool:
    """Whether the kernel is to get this input as a Python scalar."""
    return argument.weak and isinstance(key, ScalarKey)


def unguarded(array: Any) -> Any:
    """For a kernel that returns a view, which must be as writable as the caller's array."""
    return array


def frozen(array: Any) -> Any:
    """A view that a kernel cannot write through."""
    view = array.view() if array.flags.aligned else array.copy()
    view.setflags(False)
    return view


def frozen_on_host(array: Any) -> Any:
    return frozen(to_host(array))


def frozen_in_place(array: Any) -> Any:
    """CuPy has no read-only arrays, so there a view guards only the shape."""
    return array.view() if is_device_array(array) else frozen(array)


def converter(
    argument: Argument, key: Any, dtype: Any, label: str, guard: Callable[[Any], Any]
) -> Callable[[Any], Any]:
    """Make the function that gives a kernel its input, for values with this key."""
    if is_weak(argument, key):
        return lambda value: value.array
    if isinstance(key, tuple):
        each = [converter(argument, k, dtype[i], f"{label}[{i}]", guard) for i, k in enumerate(key)]
        return lambda items: [convert(item) for convert, item in zip(each, items, strict=True)]
    exact = isinstance(key, np.dtype) and key == arrays.numpy_dtype(dtype)
    if argument.reference:
        if not exact:
            raise TypeError(f"{label} is written to, so it must be {dtype} in native byte order")
        return lambda array: array
    if exact and dtype != "string":
        return guard
    return lambda value: guard(arrays.cast(value, dtype, label))
