"""The C++ types and literals of dtypes, attrs and tensors."""

import math
from dataclasses import dataclass
from typing import Any

from opwright_codegen.model import Attr, Tensor
from opwright_codegen.targets.cpp.text import string_literal
from opwright_runtime.language import dtypes

_CONSTANTS = {"float16": "DT_HALF", "float32": "DT_FLOAT", "float64": "DT_DOUBLE"}
_BUILT_IN = {"bool": "bool", "float32": "float", "float64": "double", "string": "std::string"}
_BUILT_IN |= {dtype: f"std::{dtype}_t" for dtype in dtypes.INTEGER}
_PLAIN_ATTRS = {
    "int": "std::int64_t",
    "float": "double",
    "bool": "bool",
    "string": "std::string",
    "function": "std::string",
}
_RUNTIME_ATTRS = {"dtype": "DataType", "shape": "PartialTensorShape", "tensor": "Tensor"}
_RUNTIME_ATTRS["value"] = "AttrValue"
_FREE_TYPES = {bool: "bool", int: "int", float: "float", str: "string"}
_HALVES = ("float16", "bfloat16")
_FLOAT32_MAX, _FLOAT32_TINY = 3.4028235e38, 1e-45


@dataclass(frozen=True)
class Spelling:
    runtime: str  # what stands before the runtime's names

    def dtype(self, dtype: str) -> str:
        return self.runtime + _CONSTANTS.get(dtype, f"DT_{dtype.upper()}")

    def element_type(self, dtype: str) -> str:
        return _BUILT_IN.get(dtype) or self.runtime + ("half" if dtype == "float16" else dtype)

    def attr_type(self, attr: Attr) -> str:
        item = _PLAIN_ATTRS.get(attr.type) or self.runtime + _RUNTIME_ATTRS[attr.type]
        wrapper = "OneOrList" if attr.single else "AttrList"
        return f"{self.runtime}{wrapper}<{item}>" if attr.is_list else item

    def attr_value(self, attr: Attr, value: Any) -> str:
        if value is None:
            return "std::nullopt"
        if isinstance(value, tuple):
            return _braces([self.attr_value(attr, item) for item in value])
        match _FREE_TYPES[type(value)] if attr.type == "value" else attr.type:
            case "dtype":
                return self.dtype(value)
            case "shape":
                sizes = "" if value.dims is None else _braces(list(map(str, value.dims)))
                return f"{self.runtime}PartialTensorShape({sizes})"
            case "tensor":
                element_type = self.element_type(value.dtype)
                return f"{self.runtime}AsTensor<{element_type}>({', '.join(self._flat(value))})"
            case "int":
                return _integer(value)
            case "float":
                return _float(value)
            case "bool":
                return self._element("bool", value)
            case _:
                return _string(value)

    def constant(self, tensor: Tensor) -> tuple[str, list[str]]:
        """The function that makes this constant, and its arguments after the scope."""
        explicit = f"ops::Const<{self.element_type(tensor.dtype)}>"
        if not _can_nest(tensor):
            return explicit, self._flat(tensor)
        # Other dtypes have no literals, and are converted from int or double.
        literal_dtype = "float64" if tensor.dtype in _HALVES else tensor.dtype
        has_literals = tensor.dtype in ("bool", "string", "int32", "float32", "float64")
        nested = self._nested(literal_dtype, tensor.nested())
        return "ops::Const" if has_literals else explicit, [nested]

    def tensor(self, tensor: Tensor) -> tuple[str, list[str]]:
        """The function that makes this tensor outside a graph, and its arguments."""
        return f"AsTensor<{self.element_type(tensor.dtype)}>", self._flat(tensor)

    def _nested(self, dtype: str, value: Any) -> str:
        if isinstance(value, list):
            return _braces([self._nested(dtype, item) for item in value])
        return self._element(dtype, value)

    def _flat(self, tensor: Tensor) -> list[str]:
        elements = [self._element(tensor.dtype, value) for value in tensor.data]
        return [_braces(elements), _braces(list(map(str, tensor.shape)))]

    def _element(self, dtype: str, value: Any) -> str:
        if dtype == "string":
            return _string(value)
        if dtype == "bool":
            return "true" if value else "false"
        if dtype in dtypes.COMPLEX:
            part = _single if dtype == "complex64" else _float
            return _braces([part(value.real), part(value.imag)])
        if dtype in _HALVES:
            return f"{self.element_type(dtype)}({_float(value)})"
        if dtype in dtypes.FLOAT:
            return _single(value) if dtype == "float32" else _float(value)
        return _integer(value)


def _can_nest(tensor: Tensor) -> bool:
    """Whether nested braces can give the shape, with literals that all have one C++ type."""
    data: tuple[Any, ...] = tensor.data
    if not data or tensor.dtype in dtypes.COMPLEX:
        return False
    if tensor.dtype == "string":
        return not any("\0" in text for text in data)
    if tensor.dtype in dtypes.FLOAT:
        return tensor.dtype == "float32" or all(map(math.isfinite, data))
    return all(abs(value) < 2**31 for value in data)


def _braces(items: list[str]) -> str:
    return "{" + ", ".join(items) + "}"


def _string(text: str) -> str:
    literal = string_literal(text)
    return f"std::string({literal}, {len(text.encode())})" if "\0" in text else literal


def _integer(value: int) -> str:
    if value == -(2**63):
        return "INT64_MIN"
    return f"{value:d}U" if value >= 2**63 else f"{value:d}"


def _float(value: float) -> str:
    if math.isnan(value):
        return "NAN"
    if math.isinf(value):
        return "-INFINITY" if value < 0 else "INFINITY"
    return repr(float(value))


def _single(value: float) -> str:
    # The compiler warns of a literal that rounds to infinity or zero.
    if abs(value) > _FLOAT32_MAX:
        value *= math.inf
    elif abs(value) < _FLOAT32_TINY:
        value *= 0.0
    return f"{_float(value)}f" if math.isfinite(value) else _float(value)
