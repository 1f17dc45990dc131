"""Checks the attrs that a caller passes, and gives each the form that kernels get."""

import numbers
import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from opwright_runtime._core import arrays
from opwright_runtime._core.errors import InvalidArgumentError
from opwright_runtime._core.references import resolve
from opwright_runtime.language import dtypes
from opwright_runtime.language.functions import MAX_RANK
from opwright_runtime.language.signature import Attr

_INT64 = dtypes.integer_range("int64")
_PYTHON_TYPES: dict[str, type] = {"bool": bool, "float": float, "string": str}


def attr_reader(attr: Attr, optional: bool) -> Callable[[Any], Any]:
    return (lambda value: value) if attr.loose else declared_reader(attr, optional)


def declared_reader(attr: Attr, optional: bool) -> Callable[[Any], Any]:
    """Make the function that checks one attr's values. None is the default, unless nullable."""
    ready = None if attr.is_list or attr.one_of else _PYTHON_TYPES.get(attr.type)

    def read(value: Any) -> Any:
        if type(value) is ready:
            return value
        if value is None and not (attr.nullable or attr.refuses_none):
            value = attr.default
        if value is None and (optional or attr.nullable):
            return None
        if not attr.is_list:
            return _read_item(attr, value, attr.name)
        if _is_list(value):
            return tuple(_read_item(attr, x, f"{attr.name}[{i}]") for i, x in enumerate(value))
        if attr.single is None:
            raise _wrong_type(attr.name, "a list", value)
        item = _read_item(attr, value, attr.name)
        return item if attr.single == "kept" else (item,)

    return read


def _is_list(value: Any) -> bool:
    is_one = isinstance(value, str | bytes) or getattr(value, "ndim", None) == 0
    return not is_one and isinstance(value, Iterable)


def _read_item(attr: Attr, value: Any, label: str) -> Any:
    if isinstance(value, np.ndarray) and value.ndim == 0 and attr.type != "tensor":
        value = value[()]
    value = _READERS[attr.type](value, label)
    if attr.type == "dtype":
        if (name := arrays.dtype_name(value)) not in attr.dtypes:
            raise TypeError(f"{label} is {name}, but must be {dtypes.describe(attr.dtypes)}")
        return arrays.numpy_dtype(name)
    if attr.one_of and value not in attr.one_of and not attr.loose:
        choices = ", ".join(map(repr, attr.one_of))
        raise InvalidArgumentError(f"{label} is {value!r}, but must be one of {choices}")
    return value


def _wrong_type(label: str, wanted: str, value: Any) -> TypeError:
    return TypeError(f"{label} must be {wanted}, not {value!r:.60}")


def _int(value: Any, label: str) -> int:
    if isinstance(value, bool | np.bool_) or not hasattr(value, "__index__"):
        raise _wrong_type(label, "an int", value)
    number: int = operator.index(value)
    if number not in _INT64:
        raise InvalidArgumentError(f"{label} does not fit in 64 bits")
    return number


def _float(value: Any, label: str) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise _wrong_type(label, "a float", value)
    try:
        return float(value)
    except OverflowError:
        raise InvalidArgumentError(f"{label} is too large for a float") from None


def _bool(value: Any, label: str) -> bool:
    is_bit = isinstance(value, int | np.integer) and value in (0, 1)  # as in `keepdims=1`
    if not (is_bit or isinstance(value, np.bool_)):
        raise _wrong_type(label, "a bool", value)
    return bool(value)


def _string(value: Any, label: str) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if not isinstance(value, str):
        raise _wrong_type(label, "a string", value)
    return str.__str__(value)


def _dtype(value: Any, label: str) -> np.dtype[Any]:
    if isinstance(value, str) and value in dtypes.ALL:
        return arrays.numpy_dtype(value)
    try:
        if value is not None:
            # The attribute is how TensorFlow's dtypes say which they are.
            dtype: np.dtype[Any] = np.dtype(getattr(value, "as_numpy_dtype", value))
            return dtype
    except (TypeError, ValueError, SyntaxError, OverflowError, RecursionError):
        pass
    raise _wrong_type(label, "a dtype", value)


def _shape(value: Any, label: str) -> tuple[int, ...] | None:
    if value is None or (isinstance(value, str) and value == "unknown"):
        return None
    if not isinstance(value, Iterable):
        raise _wrong_type(label, "a list of sizes", value)
    sizes = tuple(-1 if size is None else _int(size, label) for size in value)
    if any(size < -1 for size in sizes):
        raise InvalidArgumentError(f"{label} is {sizes}, but a size is -1 (unknown) or more")
    return sizes


def _tensor(value: Any, label: str) -> Any:
    array = arrays.to_array(value, label)
    if isinstance(array, arrays.Plain):
        name = dtypes.HOLDERS[array.content][0]
    elif (name := arrays.dtype_name(array.dtype)) not in dtypes.ALL:
        raise TypeError(f"{label} has the unsupported dtype {name}")
    view = arrays.cast(array, name, label).view()
    view.setflags(write=False)
    return view


def _function(value: Any, label: str) -> Any:
    try:
        function = resolve(value) if isinstance(value, str) and ":" in value else value
    except (ImportError, AttributeError, ValueError) as error:
        raise InvalidArgumentError(f"{label}: cannot import {value}: {error}") from None
    if not callable(function):
        raise _wrong_type(label, "a function or a 'module:name'", value)
    return function


def _value(value: Any, label: str, depth: int = 0) -> Any:
    if value is None or isinstance(value, bool | int | float | complex | str | np.generic):
        return value
    if isinstance(value, np.ndarray):
        return _value(value.tolist(), label, depth)
    if not isinstance(value, list | tuple | range) or depth >= MAX_RANK:
        raise _wrong_type(label, "a number, a bool, a string or nested lists of them", value)
    return tuple(_value(item, label, depth + 1) for item in value)


_READERS: dict[str, Callable[[Any, str], Any]] = {
    "int": _int,
    "float": _float,
    "bool": _bool,
    "string": _string,
    "dtype": _dtype,
    "shape": _shape,
    "tensor": _tensor,
    "function": _function,
    "value": _value,
}
