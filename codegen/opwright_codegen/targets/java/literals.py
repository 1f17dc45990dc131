"""Values of the model as Java expressions."""

import math
import struct
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from opwright_codegen.model import Attr, ShapeValue, Tensor
from opwright_codegen.targets.java.imports import Use, tensor_class
from opwright_codegen.targets.java.limits import INLINE_VALUES
from opwright_codegen.targets.java.text import string
from opwright_runtime.language import dtypes

_INTEGERS = {"8": "byte", "16": "short", "32": "int", "64": "long"}
_OTHERS = {"bool": "boolean", "string": "String", "float64": "double", "complex128": "double"}
# `Ops.constant` takes nested arrays of these, up to this rank.
_ARRAY_DTYPES = frozenset({"bool", "string", "uint8", "int32", "int64", "float32", "float64"})
_ARRAY_RANK = 4
_FLOAT_MAX = 3.4028235e38
_LIST_READERS = {"int": "longs", "float": "doubles", "bool": "booleans"}


class Literals:
    """Writes the values of one class: as expressions while there is room, and then as text."""

    def __init__(self, use: Use) -> None:
        self._use, self._room = use, INLINE_VALUES

    def attr(self, attr: Attr, value: Any) -> str:
        use = self._use
        if self._takes(value):
            return _item(attr, value, use)
        if attr.type == "value":
            return self._read("value", _free_words(value))
        if isinstance(value, Tensor):
            return self._read_tensor(value)
        if not attr.is_list:
            return self._read("shape", _word(value))
        if attr.type == "tensor":
            return self._read("tensors", ";".join(f"{x.dtype} {_word(x)}" for x in value))
        words = value if attr.type == "dtype" else map(_word, value)
        return self._read(_LIST_READERS.get(attr.type, f"{attr.type}s"), " ".join(words))

    def constant(self, tensor: Tensor, *, as_tensor: bool = False) -> str:
        """What to pass to `Ops.constant`."""
        if as_tensor:
            return _tensor(tensor, self._use)
        return _constant(tensor, self._use) if self._takes(tensor) else self._read_tensor(tensor)

    def _takes(self, value: Any) -> bool:
        size = _size(value)
        if size <= 1:
            return True
        if size > self._room:
            return False
        self._room -= size
        return True

    def _read_tensor(self, tensor: Tensor) -> str:
        return self._read("tensor", _word(tensor), f"{self._use(tensor_class(tensor.dtype))}.class")

    def _read(self, method: str, text: str, *first: str) -> str:
        return f"{self._use('Literals')}.{method}({', '.join([*first, string(text)])})"


def _size(value: Any) -> int:
    """How many numbers, strings and arrays its expression has, at most."""
    if isinstance(value, tuple):
        return 1 + sum(map(_size, value))
    if isinstance(value, Tensor):
        arrays = sum(math.prod(value.shape[:axis]) for axis in range(len(value.shape)))
        return 2 + arrays + len(value.data) * (1 + (value.dtype in dtypes.COMPLEX))
    return 1 + len(value.dims or ()) if isinstance(value, ShapeValue) else 1


def _word(value: Any) -> str:
    """As the runtime's `Literals` reads it."""
    if isinstance(value, Tensor):
        return " ".join(map(_word, [ShapeValue(value.shape), *_elements(value)]))
    if isinstance(value, ShapeValue):
        return "?" if value.dims is None else f"[{','.join(map(str, value.dims))}]"
    if isinstance(value, str):
        return f"'{quote(value)}"
    if isinstance(value, float):
        return repr(value).replace("nan", "NaN").replace("inf", "Infinity")
    return str(int(value))


def _free_words(value: Any) -> str:
    if isinstance(value, tuple):
        return " ".join(["[", *map(_free_words, value), "]"])
    return str(value).lower() if isinstance(value, bool) else _word(value)


def _elements(tensor: Tensor) -> list[Any]:
    values = list[Any](tensor.data)
    if tensor.dtype in dtypes.COMPLEX:
        return [part for x in values for part in (x.real, x.imag)]
    return values


def _constant(tensor: Tensor, use: Use) -> str:
    rank = len(tensor.shape)
    if tensor.dtype not in _ARRAY_DTYPES or rank > _ARRAY_RANK or 0 in tensor.shape[:-1]:
        return _tensor(tensor, use)
    kind = _primitive(tensor.dtype)
    if rank == 0:
        return _scalar(tensor.data[0], kind, use, typed=True)

    def braced(items: Any) -> str:
        if isinstance(items, list):
            return "{" + ", ".join(map(braced, items)) + "}"
        return _scalar(items, kind, use)

    return f"new {_spelled(kind, use)}{'[]' * rank} {braced(tensor.nested())}"


def _tensor(tensor: Tensor, use: Use) -> str:
    kind, values = _primitive(tensor.dtype), _elements(tensor)
    arguments = [_shape(tensor.shape, use)]
    if values:
        items = ", ".join(_scalar(x, kind, use) for x in values)
        arguments.append(f"new {_spelled(kind, use)}[] {{{items}}}")
    return f"{use(tensor_class(tensor.dtype))}.tensorOf({', '.join(arguments)})"


def _item(attr: Attr, value: Any, use: Use) -> str:
    if isinstance(value, tuple):
        return f"{use('List')}.of({', '.join(_item(attr, x, use) for x in value)})"
    if isinstance(value, Tensor):
        return _tensor(value, use)
    if isinstance(value, ShapeValue):
        return _shape(value.dims, use)
    if attr.type == "dtype":
        return f"{use(tensor_class(value))}.class"
    if attr.type == "function":
        return f"{use('ConcreteFunction')}.of({string(value)})"
    kinds = {"int": "long", "float": "double", "bool": "boolean"}
    kind = type(value).__name__ if attr.type == "value" else attr.type
    return _scalar(value, kinds.get(kind, "String"), use, typed=True)


def _shape(sizes: Iterable[int] | None, use: Use) -> str:
    if sizes is None:
        return f"{use('Shape')}.unknown()"
    return f"{use('Shape')}.of({', '.join(_scalar(x, 'long', use) for x in sizes)})"


def _primitive(dtype: str) -> str:
    return _OTHERS.get(dtype) or _INTEGERS.get(dtype.rpartition("int")[2], "float")


def _spelled(kind: str, use: Use) -> str:
    return use(kind) if kind == "String" else kind


def _scalar(value: Any, kind: str, use: Use, *, typed: bool = False) -> str:
    """Unless `typed`, it stands where Java converts it to `kind`, as in an array."""
    if kind == "String":
        return string(value)
    if kind == "boolean":
        return "true" if value else "false"
    if kind in ("float", "double"):
        return _real(float(value), kind, use, typed)
    if value >= 2**63:
        return f'{use("Long")}.parseUnsignedLong("{value}")'
    text = f"{value}L" if abs(value) >= 2**31 or (typed and kind == "long") else str(value)
    limit = {"byte": 2**7, "short": 2**15, "int": 2**31, "long": 2**64}[kind]
    cast = value >= limit or (kind == "int" and text[-1] == "L") or (typed and kind == "byte")
    return f"({kind}) {text}" if cast else text


def _real(value: float, kind: str, use: Use, typed: bool) -> str:
    # javac refuses a literal that rounds to zero or to infinity.
    if kind == "float" and abs(_rounded(value)) in (0, math.inf):
        value = _rounded(value)
    if not math.isfinite(value):
        sign = "POSITIVE" if value > 0 else "NEGATIVE"
        return f"{use(kind.capitalize())}.{'NaN' if math.isnan(value) else f'{sign}_INFINITY'}"
    text = repr(value)
    if not typed and value.is_integer() and abs(value) <= 2**24 and text != "-0.0":
        return str(int(value))
    return f"{text}f" if kind == "float" else text


def _rounded(value: float) -> float:
    if abs(value) > _FLOAT_MAX:
        return math.copysign(math.inf, value)
    return float(struct.unpack("f", struct.pack("f", value))[0])
