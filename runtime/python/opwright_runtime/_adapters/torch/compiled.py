"""The way in from `torch.compile`, whose first tracer cannot read the rules.

It puts one call in its graph. The second tracer runs that on fake tensors, and so records the
registered op. Importing this module loads the compiler, which an eager program is spared.
"""

import ctypes
from collections.abc import Sequence
from types import ModuleType
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import torch

from opwright_runtime._adapters._common import pack
from opwright_runtime._adapters.torch import private, tensors
from opwright_runtime._adapters.torch.library import TorchOp, adapt
from opwright_runtime._adapters.torch.schema import from_parts
from opwright_runtime._core.op import Op
from opwright_runtime._core.opaque import is_constant, is_made_of_arrays
from opwright_runtime._core.registry import load_ops

_GRAPH_VALUES = (torch.Tensor, int, float, str, torch.dtype, type(None))
_constants: WeakValueDictionary[int, Any] = WeakValueDictionary()
_classes = ModuleType("classes")


def call_in_graph(op: Op[Any], arguments: Sequence[Any]) -> Any:
    package, name = op.package, op.signature.name
    values = [_graph_value(value) for value in arguments]
    fits = _is_registered(package, name) and _fits_graph(values)
    for i in _places_of_sizes(package, name):
        fits = fits and (_captures_scalars() or not _holds_tensor(values[i]))
        values[i] = _read(values[i]) if fits else None
    if not fits:
        return _outside_graph(op, arguments)
    outputs = [
        from_parts(value, getattr(_classes, _class_key(package, name, x.opaque)))
        if x.opaque
        else value
        for x, value in zip(op.signature.outputs, _node(package, name, values), strict=True)
    ]
    return pack(op, outputs)


def convert_in_graph(value: Any, like: torch.Tensor) -> Any:
    if isinstance(value, (np.ndarray, torch.Tensor, list, tuple)):
        return torch.as_tensor(value, device=like.device)
    if is_constant(value):
        arrays = _constant_arrays(_remember(id(value)), like)
    else:
        arrays = [torch.as_tensor(x, device=like.device) for x in value.__opaque_arrays__()]
    return value.__opaque_from_arrays__(arrays, value.shape)


def _graph_value(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return torch.from_numpy(value)
    if isinstance(value, (list, tuple)):
        return [_graph_value(item) for item in value]
    if not isinstance(value, _GRAPH_VALUES) and is_made_of_arrays(type(value)):
        if is_constant(value):
            return {"constant": _remember(id(value))}
        return {"arrays": _graph_value(value.__opaque_arrays__()), "shape": list(value.shape)}
    return value


def _holds_tensor(value: Any) -> bool:
    if isinstance(value, list):
        return any(_holds_tensor(item) for item in value)
    return isinstance(value, torch.Tensor)


def _read(sizes: Any) -> Any:
    if isinstance(sizes, list):
        return [_read(size) for size in sizes]
    if not isinstance(sizes, torch.Tensor):
        return sizes
    return _read(list(sizes.unbind())) if sizes.dim() else sizes.item()


def _fits_graph(value: Any) -> bool:
    if isinstance(value, list):
        return all(_fits_graph(item) for item in value)
    return isinstance(value, (dict, *_GRAPH_VALUES))


def _find(package: str, name: str) -> TorchOp:
    return adapt(load_ops(package)[name])


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _class_key(package: str, name: str, opaque_type: str) -> str:
    """The tracer can use a class only if it finds it as an attribute."""
    kind = _find(package, name).schema.classes[opaque_type]
    setattr(_classes, key := f"class_{id(kind)}", kind)
    return key


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _places_of_sizes(package: str, name: str) -> tuple[int, ...]:
    inputs = _find(package, name).schema.inputs
    return tuple(i for i, (_, kind) in enumerate(inputs) if kind in ("size", "sizes"))


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _captures_scalars() -> bool:
    return private.captures_scalars()


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _is_registered(package: str, name: str) -> bool:
    return _find(package, name).registered is not None


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _remember(address: int) -> int:
    """The value never changes, and the compiler starts anew when it meets another.

    The tracer holds it now, but PyTorch 2.10's can pass only its `id` to this function.
    """
    _constants[address] = ctypes.cast(address, ctypes.py_object).value
    return address


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _constant_arrays(key: int, like: torch.Tensor) -> list[torch.Tensor]:
    return list(tensors.convert(_constants[key], like.device, copy=True).__opaque_arrays__())


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _node(package: str, name: str, values: list[Any]) -> Any:
    return _call_untraced(package, name, values)


# If the op's outputs cannot be foreseen, the graph breaks at its node, and the tracer enters that.
@torch.compiler.disable(reason="the spec does not give this call's outputs")  # type: ignore[untyped-decorator]
def _call_untraced(package: str, name: str, values: list[Any]) -> list[Any]:
    op, arguments = _find(package, name), list(values)
    for i, (x, kind) in enumerate(op.schema.inputs):
        if kind == "arrays" and isinstance(value := values[i], dict):
            if "constant" in value:
                arguments[i] = _constants[value["constant"]]
            else:
                make = op.schema.class_of(x).__opaque_from_arrays__
                arguments[i] = make(value["arrays"], tuple(value["shape"]))
    return op.call_lowering(arguments)


@torch.compiler.disable(reason="this call has a value that is not a tensor")  # type: ignore[untyped-decorator]
def _outside_graph(op: Op[Any], arguments: Sequence[Any]) -> Any:
    return adapt(op).call(arguments)
