"""Turns TensorFlow's `AttrValue`s into the values of a spec."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright_codegen.importers.draft import UnsupportedError, float32, tensor_value
from opwright_codegen.importers.tensorflow.schema import DATA_TYPES
from opwright_codegen.importers.text_format import Message
from opwright_runtime.language import dtypes
from opwright_runtime.tooling import numpy_dtype

MAX_TENSOR_SIZE = 10_000
MAX_REPEATED_BYTES = 100_000

_TENSOR_FIELDS = {
    **dict.fromkeys(["float16", "bfloat16"], "half_val"),
    **{name: f"{name}_val" for name in ("string", "bool", "int64", "uint32", "uint64")},
    "float32": "float_val",
    "float64": "double_val",
    "complex64": "scomplex_val",
    "complex128": "dcomplex_val",
}


def dtype(name: str) -> str:
    ours = DATA_TYPES.get(name)
    if ours is None or ours not in dtypes.ALL:
        raise UnsupportedError(f"{name} is not a dtype here")
    return ours


def _text(value: bytes) -> str:
    try:
        return value.decode()
    except UnicodeDecodeError:
        raise UnsupportedError("a spec holds only strings that are UTF-8") from None


def _function(_: None) -> str:
    raise UnsupportedError("a function of a TensorFlow graph has no meaning here")


def _sizes(shape: Any) -> list[int]:
    return [dim.get("size", 0) for dim in shape.get("dim", [])]


def _shape(shape: Message) -> str | list[int]:
    return "unknown" if shape.get("unknown_rank") else _sizes(shape)


def _tensor(tensor: Message) -> Any:
    name, shape = dtype(tensor.need("dtype")), _sizes(tensor.get("tensor_shape", {}))
    if len(shape) > 32 or math.prod(filter(None, shape)) > MAX_TENSOR_SIZE:
        raise UnsupportedError(f"a tensor in a spec has at most {MAX_TENSOR_SIZE:,} values")
    storage = numpy_dtype(name.removeprefix("q"))
    values = tensor.get(_TENSOR_FIELDS.get(name, "int_val"), [])
    try:
        if "tensor_content" in tensor:
            return tensor_value(
                np.frombuffer(tensor["tensor_content"], storage).reshape(shape), name
            )
        if name == "string":
            if values and (math.prod(shape) - len(values)) * len(values[-1]) > MAX_REPEATED_BYTES:
                raise UnsupportedError(f"a string may repeat for {MAX_REPEATED_BYTES:,} bytes only")
            flat = np.array([*map(_text, values)] or [""], object)
        else:
            # Half-precision values are written as their bits, and complex ones as pairs.
            parts = {"half": "u2", "scomplex": "f4", "dcomplex": "f8"}
            written = parts.get(_TENSOR_FIELDS.get(name, "").removesuffix("_val"), storage)
            with np.errstate(over="ignore"):
                flat = np.array(values, written).view(storage) if values else np.zeros(1, storage)
        # The last value stands for all that follow it.
        size = max(math.prod(shape), len(values) and len(flat))
        return tensor_value(flat[np.minimum(np.arange(size), len(flat) - 1)].reshape(shape), name)
    except (ValueError, OverflowError):
        tensor.fail(f"this tensor's values do not fit its dtype and its shape, {shape}")


# For each type of attr: its name here, the field that holds its values, and their conversion.
ATTR_TYPES: dict[str, tuple[str, str, Callable[[Any], Any]]] = {
    "string": ("string", "s", _text),
    "int": ("int", "i", int),
    "float": ("float", "f", float32),
    "bool": ("bool", "b", bool),
    "type": ("dtype", "type", dtype),
    "shape": ("shape", "shape", _shape),
    "tensor": ("tensor", "tensor", _tensor),
    "func": ("function", "func", _function),
}


def raw_items(value: Message, kind: str, is_list: bool) -> list[Any]:
    """The one value or the list of them, as the file has it."""
    field = ATTR_TYPES[kind][1]
    holder = value.get("list", {}) if is_list else value
    if set(value) - {"list"} if is_list else set(value) != {field}:
        value.fail(f"this value must be a '{'list' if is_list else field}'")
    if set(holder) - {field}:
        value.fail(f"this list must hold only '{field}'")
    return list(holder.get(field, [])) if is_list else [holder[field]]
