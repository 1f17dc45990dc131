"""The form in which an op's arguments and outputs pass through PyTorch's dispatcher."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal, TypeAlias

import numpy as np
import torch
from torch.utils._pytree import tree_leaves

from opwright_runtime._adapters._common import naming
from opwright_runtime._adapters.torch import csr, tensors
from opwright_runtime._core.arrays import dtype_name, numpy_dtype
from opwright_runtime._core.op import Op
from opwright_runtime._core.references import resolve
from opwright_runtime._csr import CSRMatrix
from opwright_runtime._language import dtypes
from opwright_runtime._language.rules import declared_rank
from opwright_runtime._language.signature import Argument, Attr
from opwright_runtime._language.unify import Typing

# A `size` is an int and `sizes` a list of ints, so that fake shapes can follow from them.
# A `csr` is a list of four tensors. An `object` is nothing that the dispatcher can carry.
Kind: TypeAlias = Literal["tensor", "size", "sizes", "csr", "object"]

_CPU = torch.device("cpu")
_KIND_TYPES = {"tensor": "Tensor", "size": "SymInt", "sizes": "SymInt[]", "csr": "Tensor[]"}
_ATTR_TYPES = {"int": "int", "float": "float", "bool": "bool", "string": "str", "dtype": "str"}


class Schema:
    def __init__(self, op: Op[Any]) -> None:
        self.op, self.signature = op, op.signature
        # A copy, because a call may replace `call`, which would undo a compiled graph's guards.
        self._on_arrays = op.on(op.backend)
        self.inputs = [(x, self._input_kind(x)) for x in op.signature.inputs]
        self.outputs = [(x, self._kind(x)) for x in op.signature.outputs]

    def _kind(self, argument: Argument) -> Kind:
        if not argument.opaque:
            return "tensor"
        return "csr" if resolve(self.op.opaque_types[argument.opaque]) is CSRMatrix else "object"

    def _input_kind(self, x: Argument) -> Kind:
        signature, read = self.signature, self.op.value_inputs
        if x.name not in read or x.is_list or x.opaque or x.reference:
            return self._kind(x)
        # Ints have no dtype, so they cannot pass one on to an output.
        passes_dtype = signature.variable(x) and any(y.type == x.type for y in signature.outputs)
        if passes_dtype or not set(signature.dtypes(x)) <= set(dtypes.INTEGER) - {"uint64"}:
            return "tensor"
        kinds: dict[int | None, Kind] = {0: "size", 1: "sizes"}
        return kinds.get(declared_rank(x), "tensor")

    def text(self) -> str | None:
        """The op's schema for `torch.library`, if it can have one."""
        signature = self.signature
        parameters = [(_argument_type(x, kind), x.name) for x, kind in self.inputs]
        parameters += [(_attr_type(x), x.name) for x in signature.parameters]
        returns = [_argument_type(x, kind) for x, kind in self.outputs]
        is_foreseeable = all(
            not x.optional and (signature.variable(x) or len(signature.dtypes(x)) == 1)
            for x in signature.outputs
        )
        if not (returns and all(returns) and is_foreseeable and all(t for t, _ in parameters)):
            return None
        listed = ", ".join(f"{text} {name}" for text, name in parameters)
        return f"({listed}) -> ({', '.join(map(str, returns))})"

    def settle(self, arguments: Sequence[Any]) -> tuple[Typing, list[Any], list[Any]]:
        """Have the core settle the dtypes, with an empty array standing in for each tensor."""
        count = len(self.inputs)
        stand_ins = [
            each(x, value, _csr_stand_in if kind == "csr" else _stand_in, x.name)
            for (x, kind), value in zip(self.inputs, arguments, strict=False)
        ]
        return self.op.prepare([*stand_ins, *map(_plain_attr, arguments[count:])])

    def lower(self, arguments: Sequence[Any]) -> tuple[Typing, list[Any]]:
        """Turn what a caller passed into what the registered op takes."""
        with naming(self.op):
            given = list(arguments)
            for i, (x, kind) in enumerate(self.inputs):
                if kind == "csr":
                    given[i] = each(x, given[i], csr.parts_of)
            typing, converted, attrs = self.settle(given)
            device = device_of(given)
            lowered = []
            for (x, kind), value, array in zip(self.inputs, given, converted, strict=False):
                if value is None or kind == "object":
                    lowered.append(array)
                elif kind == "csr":
                    lowered.append(each(x, value, lambda parts: [p.to(device) for p in parts]))
                elif kind != "tensor":
                    lowered.append(_sizes(x, value, array))
                elif x.is_list:
                    lowered.append(
                        [_tensor(x, *pair, device) for pair in zip(value, array, strict=True)]
                    )
                else:
                    lowered.append(_tensor(x, value, array, device))
        return typing, [*lowered, *map(_lowered_attr, attrs)]

    def execute(self, *lowered: Any) -> Any:
        """Run the op on real tensors. Like a registered op, it returns one output or a tuple."""
        arguments = list(lowered)
        with tensors.current_stream(device_of(lowered)):
            with naming(self.op):
                for i, (x, kind) in enumerate(self.inputs):
                    arguments[i] = each(x, lowered[i], csr.to_matrix if kind == "csr" else _array)
            results = self.per_output(self._on_arrays.call(*arguments))
            converters: dict[Kind, Callable[[Any], Any]] = {
                "csr": csr.from_matrix,
                "tensor": tensors.to_output,
            }
            outputs = tuple(
                each(x, result, converters[kind]) if kind in converters else result
                for (x, kind), result in zip(self.outputs, results, strict=True)
            )
        for (x, _), value in zip(self.inputs, lowered, strict=False):
            if x.reference:
                torch.autograd.graph.increment_version(tensors_in(value))
        return outputs[0] if len(outputs) == 1 else outputs

    def per_output(self, result: Any) -> list[Any]:
        return [result] if len(self.outputs) == 1 else list(result or ())


def each(argument: Argument, value: Any, function: Callable[..., Any], *extra: Any) -> Any:
    """Apply a function to an argument that is present, or to each item of one that is a list."""
    if value is None:
        return None
    if argument.is_list and isinstance(value, list | tuple):
        return [function(item, *extra) for item in value]
    if argument.is_list and isinstance(value, torch.Tensor):
        raise TypeError(f"{argument.name} must be a list of tensors, not Tensor")
    return function(value, *extra)


def lift(argument: Argument, kind: Kind, value: Any) -> Any:
    """A lowered value as callers see it."""
    return each(argument, value, csr.TensorCSR) if kind == "csr" else value


def tensors_in(values: Any) -> list[torch.Tensor]:
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, torch.Tensor)]


def device_of(values: Sequence[Any]) -> torch.device:
    for value in values:
        for item in value[:1] if isinstance(value, list | tuple) else [value]:
            if isinstance(item, torch.Tensor) and not item.is_cpu:
                return item.device
    return _CPU


def _argument_type(argument: Argument, kind: Kind) -> str | None:
    if kind == "object" or argument.reference or (argument.is_list and (kind == "csr")):
        return None
    text = _KIND_TYPES[kind] + "[]" * argument.is_list
    if argument.optional:
        return None if text == "Tensor[]" else f"{text}?"
    return text


def _attr_type(attr: Attr) -> str | None:
    if attr.type == "shape" and not attr.is_list:
        return "int[]?"
    text = _ATTR_TYPES.get(attr.type)
    return text and text + "[]" * attr.is_list + "?" * (attr.optional or attr.type == "dtype")


def _dtype(tensor: torch.Tensor, label: str) -> str:
    if tensor.layout != torch.strided or tensor.is_nested:
        raise TypeError(f"{label} must be a dense tensor")
    if tensor.dtype not in tensors.NAMES:
        raise TypeError(f"{label} has the unsupported dtype {tensor.dtype}")
    return tensors.NAMES[tensor.dtype]


def _stand_in(value: Any, label: str) -> Any:
    if isinstance(value, torch.Tensor):
        return np.empty(0, numpy_dtype(_dtype(value, label)))
    if isinstance(value, list | tuple) and _is_live(value):
        return _stand_in(next(item for item in value if _is_live(item)), label)
    return 0 if isinstance(value, torch.SymInt) else 0.0 if _is_live(value) else value


def _csr_stand_in(value: Any, label: str) -> Any:
    return _empty_matrix(_dtype(value[0], label)) if _is_parts(value) else value


def _is_parts(value: Any) -> bool:
    return isinstance(value, list | tuple) and len(tensors_in(value)) == len(value) == 4


@cache
def _empty_matrix(dtype: str) -> CSRMatrix:
    return CSRMatrix([0], [], np.empty(0, numpy_dtype(dtype)), (0, 0))


def _is_live(value: Any) -> bool:
    """Whether this is, or holds, a value of PyTorch's."""
    if isinstance(value, list | tuple):
        return any(map(_is_live, value))
    return isinstance(value, torch.Tensor | torch.SymInt | torch.SymFloat)


def _sizes(argument: Argument, value: Any, array: Any) -> Any:
    def read(item: Any) -> Any:
        if isinstance(item, list | tuple):
            return [read(part) for part in item]
        return item.tolist() if hasattr(item, "tolist") else item

    sizes = read(value if _is_live(value) else array)
    items = sizes if isinstance(sizes, list) else [sizes]
    if (items is sizes) != declared_rank(argument) or any(isinstance(n, list) for n in items):
        raise ValueError(
            f"{argument.name} has shape {np.shape(sizes)}, but must be {argument.shape}"
        )
    if not all(isinstance(n, int | torch.SymInt) for n in items):
        raise TypeError(f"{argument.name} must hold integers")
    return sizes


def _tensor(argument: Argument, value: Any, array: Any, device: torch.device) -> Any:
    if isinstance(value, torch.Tensor):
        return value
    if _is_live(value):
        dtype = tensors.DTYPES[dtype_name(array.dtype)]
        if isinstance(value, list | tuple):
            items = [
                v if _is_live(v) else torch.tensor(v, dtype=dtype, device=device) for v in value
            ]
            return torch.stack([_tensor(argument, item, array, device) for item in items])
        return torch.scalar_tensor(value, dtype=dtype, device=device)
    # Autograd cannot tell if ids are written to before `backward`, so it gets its own.
    is_shared = isinstance(value, np.ndarray) and (argument.reference or not argument.values)
    tensor = tensors.to_tensor(array, copy=not is_shared)
    return tensor if tensor is array else tensor.to(device)


def _array(value: Any) -> Any:
    return tensors.to_array(value) if isinstance(value, torch.Tensor) else value


def _plain_attr(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_plain_attr(item) for item in value]
    if isinstance(value, torch.Tensor):
        if value.requires_grad:
            raise TypeError("an attr has no gradient, so detach a tensor that is passed for one")
        return tensors.to_array(value.cpu())
    if isinstance(value, torch.dtype):
        return tensors.NAMES.get(value, value)
    return float(value) if isinstance(value, torch.SymFloat) else value


def _lowered_attr(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_lowered_attr(item) for item in value]
    return dtype_name(value) if isinstance(value, np.dtype) else value
