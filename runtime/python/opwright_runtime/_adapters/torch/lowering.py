"""Turns what a caller passed into what a registered op takes: tensors, ints and plain attrs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from opwright_runtime._adapters._common import each, map_arrays, naming
from opwright_runtime._adapters._form import Kind
from opwright_runtime._adapters.torch import attrs, private, tensors
from opwright_runtime._adapters.torch.nesting import leaves, tensors_in
from opwright_runtime._adapters.torch.schema import Schema, device_of, to_parts
from opwright_runtime._core import opaque
from opwright_runtime._core.arrays import dtype_name, numpy_dtype
from opwright_runtime.language.rules import declared_rank
from opwright_runtime.language.signature import Argument
from opwright_runtime.language.unify import Typing

_HALVES = (torch.float16, torch.bfloat16)


def lower(schema: Schema, arguments: Sequence[Any]) -> tuple[Typing, list[Any]]:
    with naming(schema.op):
        given = schema.with_defaults(arguments)
        for i, (x, kind) in enumerate(schema.inputs):
            if kind == "arrays":
                given[i] = each(x, given[i], _accepted, schema.class_of(x))
        device = device_of(given)
        try:
            typing, converted, settings = settle(schema, given)
        except TypeError:
            if not (device.type in ("cpu", "cuda") and torch.is_autocast_enabled(device.type)):
                raise
            # Autocast chose half precision, and not the caller. Its own ops widen so too.
            given = map_arrays(_widened, given)
            typing, converted, settings = settle(schema, given)
        lowered = [
            _lower_input(x, kind, value, array, device)
            for (x, kind), value, array in zip(schema.inputs, given, converted, strict=False)
        ]
    lowered += map(attrs.lower, schema.signature.parameters, settings)
    if schema.has_weak:
        lowered.append(schema.weakness(given, _is_number))
    return typing, lowered


def settle(schema: Schema, arguments: Sequence[Any]) -> tuple[Typing, list[Any], list[Any]]:
    """Have the core settle the dtypes, with an empty array standing in for each tensor."""
    stand_ins = []
    for (x, kind), value in zip(schema.inputs, arguments, strict=False):
        if kind == "arrays":
            stand_ins.append(each(x, value, _opaque_stand_in, schema.class_of(x), x))
        else:
            stand_ins.append(each(x, value, _stand_in, x.name))
    return schema.op.prepare([*stand_ins, *map(attrs.plain, arguments[len(stand_ins) :])])


def _lower_input(x: Argument, kind: Kind, value: Any, array: Any, device: torch.device) -> Any:
    """`array` is what the core made of the value, or of its stand-in."""
    if value is None or kind == "object":
        return array
    if kind == "arrays":
        return each(x, value, _parts_on, device)
    if kind != "tensor" and not (torch.jit.is_tracing() and _is_live(value)):
        return _sizes(x, value, array)
    if x.is_list:
        return [_tensor(x, *pair, device) for pair in zip(value, array, strict=True)]
    return _tensor(x, value, array, device)


def _parts_on(value: Any, device: torch.device) -> list[torch.Tensor]:
    copy = torch.compiler.is_compiling() or not opaque.is_constant(value)
    return to_parts(tensors.convert(value, device, copy=copy))


def _is_number(value: Any) -> bool:
    is_python = isinstance(value, int | float | complex) and not isinstance(value, np.generic)
    return is_python or isinstance(value, torch.SymInt | torch.SymFloat)


def _accepted(value: Any, kind: type) -> Any:
    converted = opaque.accept(kind, value)
    return value if converted is NotImplemented else converted


def _widened(value: Any) -> Any:
    return value.float() if isinstance(value, torch.Tensor) and value.dtype in _HALVES else value


def _numpy_dtype(dtype: Any, label: str) -> Any:
    if not isinstance(dtype, torch.dtype):
        return dtype
    if dtype not in tensors.NAMES:
        raise TypeError(f"{label} has the unsupported dtype {dtype}")
    return numpy_dtype(tensors.NAMES[dtype])


def _stand_in(value: Any, label: str) -> Any:
    if isinstance(value, torch.Tensor):
        if value.layout != torch.strided or value.is_nested:
            raise TypeError(f"{label} must be a dense tensor")
        return np.empty(0, _numpy_dtype(value.dtype, label))
    if isinstance(value, list | tuple) and _is_live(value):
        # As when they are stacked, so that no item loses digits to a narrower one.
        items = [_stand_in(item, label) for item in value]
        widest = torch.bool
        for tensor in tensors_in(value):
            widest = torch.promote_types(widest, tensor.dtype)
        if not tensors_in(value):
            return 0.0 if any(np.asarray(item).dtype.kind == "f" for item in items) else 0
        plain = [leaf for leaf in leaves(items) if not isinstance(leaf, np.ndarray)]
        for number in {type(leaf): leaf for leaf in plain}.values():
            widest = torch.result_type(torch.empty(0, dtype=widest), number)
        return np.empty(0, _numpy_dtype(widest, label))
    return 0 if isinstance(value, torch.SymInt) else 0.0 if _is_live(value) else value


def _opaque_stand_in(value: Any, kind: type, argument: Argument) -> Any:
    if not isinstance(value, kind):
        return value
    dtype: Any = getattr(value, "dtype", None)
    return opaque.StandIn(_numpy_dtype(dtype, argument.name))


def _is_live(value: Any) -> bool:
    """Whether this is, or holds, a value of PyTorch's."""
    if isinstance(value, list | tuple):
        return any(map(_is_live, value))
    return isinstance(value, torch.Tensor | torch.SymInt | torch.SymFloat)


def _sizes(argument: Argument, value: Any, array: Any) -> Any:
    def read(item: Any) -> Any:
        if isinstance(item, list | tuple):
            return [read(part) for part in item]
        if not isinstance(item, torch.Tensor):
            return item.tolist() if hasattr(item, "tolist") else item
        try:
            return read(item.unbind()) if item.dim() else item.item()
        except RuntimeError as error:
            if not private.is_wrapped(item):
                raise
            problem = f"{argument.name} gives a size, which must be the same for a whole batch"
            raise ValueError(f"{problem}; pass Python ints") from error

    sizes = read(value if _is_live(value) else array)
    items = sizes if isinstance(sizes, list) else [sizes]
    sizes = items if argument.or_scalar else sizes
    if (items is sizes) != declared_rank(argument) or any(isinstance(n, list) for n in items):
        raise ValueError(
            f"{argument.name} has shape {np.shape(sizes)}, but must be {argument.shape}"
        )
    if not all(isinstance(n, int | torch.SymInt) for n in items):
        raise TypeError(f"{argument.name} must hold integers")
    return sizes


def _tensor(argument: Argument, value: Any, array: Any, device: torch.device) -> Any:
    if isinstance(value, torch.Tensor):
        # Promoted here, so that the gradient gets it as the kernel does.
        dtype = tensors.DTYPES.get(dtype_name(array.dtype), value.dtype)
        is_inexact = dtype.is_floating_point or dtype.is_complex
        return value.to(dtype) if is_inexact and dtype != value.dtype else value
    if _is_live(value):
        return _stacked(value, tensors.DTYPES[dtype_name(array.dtype)], device)
    # Autograd cannot tell if ids are written to before `backward`, so it gets its own.
    is_shared = isinstance(value, np.ndarray) and (argument.reference or not argument.values)
    if is_shared and value.dtype == array.dtype:
        array = value  # The core's view of it is read-only.
    tensor = tensors.to_tensor(array, copy=not is_shared)
    return tensor if tensor is array else tensor.to(device)


def _stacked(value: Any, dtype: torch.dtype, device: torch.device) -> torch.Tensor:
    if isinstance(value, torch.Tensor):
        return value.to(dtype)
    if isinstance(value, list | tuple) and _is_live(value):
        return torch.stack([_stacked(item, dtype, device) for item in value])
    make = torch.scalar_tensor if _is_live(value) else torch.tensor
    return make(value, dtype=dtype, device=device)
