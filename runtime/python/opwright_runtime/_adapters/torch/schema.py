"""The form in which an op's arguments and outputs pass through PyTorch's dispatcher.

An opaque value that is made of arrays goes as a list of them, and then its outline: a tensor with
no elements that is there for its shape, which a tracer can follow. An op with `weak` inputs takes
one more argument, which says which of those tensors stand for Python numbers.
"""

import itertools
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch

from opwright_runtime._adapters._common import each, map_arrays, naming, unpack
from opwright_runtime._adapters._form import Form, Kind
from opwright_runtime._adapters._gradient import Gradient, Zeros
from opwright_runtime._adapters.torch import attrs, private, tensors
from opwright_runtime._adapters.torch.nesting import tensors_in
from opwright_runtime._core import opaque
from opwright_runtime._core.op import Op
from opwright_runtime.language.signature import Argument, Signature

_CPU = torch.device("cpu")
_KIND_TYPES = {"tensor": "Tensor", "size": "SymInt", "sizes": "SymInt[]", "arrays": "Tensor[]"}


class Schema(Form):
    def __init__(self, op: Op[Any]) -> None:
        super().__init__(op)
        # A copy, because a call may replace `call`, which would undo a compiled graph's guards.
        self.on_arrays = op.on(op.backend)
        self.gradient = Gradient(self, "detach that tensor if it needs none", _blank)
        self.has_weak = any(x.weak for x in op.signature.inputs)

    def text(self) -> str | None:
        """The op's schema for `torch.library`, if it can have one."""
        signature = self.signature
        parameters = [(_argument_type(x, kind), x.name) for x, kind in self.inputs]
        parameters += [(attrs.schema_type(x), x.name) for x in signature.parameters]
        if self.has_weak:
            parameters.append(("bool[]", "_numbers"))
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

    def arguments(self, lowered: Sequence[Any]) -> list[Any]:
        """The inputs and attrs as callers see them, but with a tensor for each weak number."""
        count = len(self.inputs)
        settings = map(attrs.lift, self.signature.parameters, lowered[count:])
        return [*self.lift(self.inputs, lowered[:count]), *settings]

    def numbers(self, lowered: Sequence[Any]) -> Sequence[bool]:
        return lowered[-1] if self.has_weak else ()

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
        lowered = tuple(each(x, v, to_parts) if kind == "arrays" else v for (x, kind), v in pairs)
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
    candidates = (spelled + "_" * count for count in itertools.count())
    return next(x for x in candidates if (x == name or x not in taken) and private.is_identifier(x))


def from_parts(parts: Sequence[Any], kind: Any) -> Any:
    return kind.__opaque_from_arrays__(parts[:-1], tuple(parts[-1].shape[:-1]))


def to_parts(value: Any) -> list[torch.Tensor]:
    arrays = value.__opaque_arrays__()
    return [*arrays, torch.empty((*value.shape, 0), dtype=torch.bool, device=arrays[0].device)]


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
    text = f"{_KIND_TYPES[kind]}[]" if argument.is_list else _KIND_TYPES[kind]
    if argument.optional:
        return None if text == "Tensor[]" else f"{text}?"
    return text


def _kernel_chooses_dtype(signature: Signature[Argument, Any], output: Argument) -> bool:
    is_settled = not output.type or signature.variable(output) or signature.dtype_rule(output)
    return not is_settled and len(signature.dtypes(output)) > 1


def _blank(array: torch.Tensor) -> Any:
    if not (array.is_floating_point() or array.is_complex()):
        return array
    return Zeros(torch.zeros, array.shape, dtype=array.dtype, device=array.device)


def _array(writable: bool, value: Any) -> Any:
    return tensors.to_array(value, writable=writable) if isinstance(value, torch.Tensor) else value


def _copied_output(array: Any) -> Any:
    return tensors.to_output(array.copy())
