"""The form in which an op's arguments and outputs pass through PyTorch's dispatcher.

An opaque value that is made of arrays goes as a list of them, and then its outline: a tensor with
no elements that is there for its shape, which a tracer can follow. An op with `weak` inputs takes
one more argument, which says which of those tensors stand for Python numbers.
"""

import itertools
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.utils._pytree import tree_leaves

from opwright_runtime._adapters._common import each, map_arrays, naming, unpack
from opwright_runtime._adapters._form import Form, Kind
from opwright_runtime._adapters.torch import attrs, tensors
from opwright_runtime._core import opaque
from opwright_runtime._core.arrays import dtype_name, numpy_dtype
from opwright_runtime._core.op import Op
from opwright_runtime._language.rules import declared_rank
from opwright_runtime._language.signature import Argument, Signature
from opwright_runtime._language.unify import Typing

_CPU = torch.device("cpu")
_HALVES = (torch.float16, torch.bfloat16)
_KIND_TYPES = {"tensor": "Tensor", "size": "SymInt", "sizes": "SymInt[]", "arrays": "Tensor[]"}


class Schema(Form):
    def __init__(self, op: Op[Any]) -> None:
        super().__init__(op)
        # A copy, because a call may replace `call`, which would undo a compiled graph's guards.
        self.on_arrays = op.on(op.backend)
        self._has_weak = any(x.weak for x in op.signature.inputs)

    def text(self) -> str | None:
        """The op's schema for `torch.library`, if it can have one."""
        signature = self.signature
        parameters = [(_argument_type(x, kind), x.name) for x, kind in self.inputs]
        parameters += [(attrs.schema_type(x), x.name) for x in signature.parameters]
        parameters += [("bool[]", "_numbers")] * self._has_weak
        returns = [_argument_type(x, kind) for x, kind in self.outputs]
        is_foreseeable = all(
            (x.present_if or not x.optional) and not _kernel_chooses_dtype(signature, x)
            for x in signature.outputs
        )
        if not (returns and all(returns) and is_foreseeable and all(t for t, _ in parameters)):
            return None
        names = {name for _, name in parameters}
        listed = ", ".join(f"{text} {identifier(name, names)}" for text, name in parameters)
        return f"({listed}) -> ({', '.join(map(str, returns))})"

    def settle(self, arguments: Sequence[Any]) -> tuple[Typing, list[Any], list[Any]]:
        """Have the core settle the dtypes, with an empty array standing in for each tensor."""
        stand_ins = []
        for (x, kind), value in zip(self.inputs, arguments, strict=False):
            if kind == "arrays":
                stand_ins.append(each(x, value, _opaque_stand_in, self.class_of(x), x))
            else:
                stand_ins.append(each(x, value, _stand_in, x.name))
        return self.op.prepare([*stand_ins, *map(attrs.plain, arguments[len(stand_ins) :])])

    def lower(self, arguments: Sequence[Any]) -> tuple[Typing, list[Any]]:
        """Turn what a caller passed into what the registered op takes."""
        with naming(self.op):
            given = self.with_defaults(arguments)
            for i, (x, kind) in enumerate(self.inputs):
                if kind == "arrays":
                    given[i] = each(x, given[i], _accepted, self.class_of(x))
            device = device_of(given)
            try:
                typing, converted, settings = self.settle(given)
            except TypeError:
                if not (device.type in ("cpu", "cuda") and torch.is_autocast_enabled(device.type)):
                    raise
                # Autocast chose half precision, and not the caller. Its own ops widen so too.
                given = map_arrays(_widened, given)
                typing, converted, settings = self.settle(given)
            lowered = []
            for (x, kind), value, array in zip(self.inputs, given, converted, strict=False):
                if value is None or kind == "object":
                    lowered.append(array)
                elif kind == "arrays":
                    lowered.append(each(x, value, _parts_on, device))
                elif kind != "tensor" and not (torch.jit.is_tracing() and _is_live(value)):
                    lowered.append(_sizes(x, value, array))
                elif x.is_list:
                    lowered.append(
                        [_tensor(x, *pair, device) for pair in zip(value, array, strict=True)]
                    )
                else:
                    lowered.append(_tensor(x, value, array, device))
        lowered += map(attrs.lower, self.signature.parameters, settings)
        return typing, lowered + [self.weakness(given, _is_number)] * self._has_weak

    def arguments(self, lowered: Sequence[Any]) -> list[Any]:
        """The inputs and attrs as callers see them, but with a tensor for each weak number."""
        count = len(self.inputs)
        settings = map(attrs.lift, self.signature.parameters, lowered[count:])
        return [*self.lift(self.inputs, lowered[:count]), *settings]

    def numbers(self, lowered: Sequence[Any]) -> Sequence[bool]:
        return lowered[-1] if self._has_weak else ()

    def lift(self, arguments: Sequence[tuple[Argument, Kind]], values: Sequence[Any]) -> list[Any]:
        """Lowered inputs or outputs as callers see them."""
        lifted = list(values)
        for i, (x, kind) in enumerate(arguments):
            if kind == "arrays":
                lifted[i] = each(x, values[i], from_parts, self.class_of(x))
        return lifted

    def lower_outputs(self, outputs: Sequence[Any]) -> Any:
        """Like a registered op, give one output or a tuple."""
        pairs = zip(self.outputs, outputs, strict=True)
        lowered = tuple(each(x, v, _parts) if kind == "arrays" else v for (x, kind), v in pairs)
        return lowered[0] if len(lowered) == 1 else lowered

    def execute(self, *lowered: Any) -> Any:
        """Run the op on real tensors."""
        with tensors.current_stream(device_of(lowered)):
            arguments = self.arguments(lowered)
            with naming(self.op):
                for i, (x, kind) in enumerate(self.inputs):
                    if kind != "object":
                        arguments[i] = map_arrays(partial(_array, x.reference), arguments[i])
            arguments = self.weakened(arguments, self.numbers(lowered), lambda x: x.item())
            outputs = unpack(self.op, self.on_arrays.call(*arguments))
            for i, (x, kind) in enumerate(self.outputs):
                if kind == "tensor":
                    outputs[i] = each(
                        x, outputs[i], _copied_output if x.view else tensors.to_output
                    )
                elif kind == "arrays":  # The core cannot tell if these are an input's arrays.
                    outputs[i] = each(x, outputs[i], lambda v: map_arrays(_copied_output, v))
        for (x, _), value in zip(self.inputs, lowered, strict=False):
            if x.reference:
                torch.autograd.graph.increment_version(tensors_in(value))
        return self.lower_outputs(outputs)


def identifier(name: str, taken: Sequence[str] | set[str] = ()) -> str:
    """The name, or one like it if PyTorch's parser reserves it."""
    spelled = name.encode("ascii", "backslashreplace").decode().replace("\\", "_")
    for candidate in (spelled + "_" * count for count in itertools.count()):
        if candidate == name or candidate not in taken:
            try:
                torch._C.parse_schema(f"f(int {candidate}) -> ()")
                break
            except RuntimeError:
                continue
    return candidate


def from_parts(parts: Sequence[Any], kind: Any) -> Any:
    return kind.__opaque_from_arrays__(parts[:-1], tuple(parts[-1].shape[:-1]))


def _parts(value: Any) -> list[torch.Tensor]:
    arrays = value.__opaque_arrays__()
    return [*arrays, torch.empty((*value.shape, 0), dtype=torch.bool, device=arrays[0].device)]


def _parts_on(value: Any, device: torch.device) -> list[torch.Tensor]:
    copy = torch.compiler.is_compiling() or not opaque.is_constant(value)
    return _parts(tensors.convert(value, device, copy=copy))


def tensors_in(values: Any) -> list[torch.Tensor]:
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, torch.Tensor)]


def device_of(values: Sequence[Any]) -> torch.device:
    for value in values:
        if isinstance(value, torch.Tensor):
            device = value.device
        elif isinstance(value, list | tuple):
            device = device_of(value[:1])
        elif opaque.is_made_of_arrays(type(value)):
            device = device_of(value.__opaque_arrays__())
        else:
            continue
        if device.type != "cpu":
            return device
    return _CPU


def _argument_type(argument: Argument, kind: Kind) -> str | None:
    if kind == "object" or argument.reference or (argument.is_list and kind == "arrays"):
        return None
    text = _KIND_TYPES[kind] + "[]" * argument.is_list
    if argument.optional:
        return None if text == "Tensor[]" else f"{text}?"
    return text


def _kernel_chooses_dtype(signature: Signature[Argument, Any], output: Argument) -> bool:
    is_settled = not output.type or signature.variable(output) or signature.dtype_rule(output)
    return not is_settled and len(signature.dtypes(output)) > 1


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
        plain = [leaf for leaf in tree_leaves(items) if not isinstance(leaf, np.ndarray)]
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
            if not torch._C._functorch.is_functorch_wrapped_tensor(item):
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


def _array(writable: bool, value: Any) -> Any:
    return tensors.to_array(value, writable=writable) if isinstance(value, torch.Tensor) else value


def _copied_output(array: Any) -> Any:
    return tensors.to_output(array.copy())
