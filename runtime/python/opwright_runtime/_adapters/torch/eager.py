"""Calls on plain CPU tensors, while no tracer, mode or profiler of PyTorch's is watching.

The dispatcher would only hand such a call back, at several times the cost of a small kernel. So the
tensors become NumPy arrays here, and meet the same checks as any other call's.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import torch

from opwright_runtime._adapters._common import pack, unpack
from opwright_runtime._adapters.torch import private, tensors
from opwright_runtime._adapters.torch.autograd import as_dense, for_input
from opwright_runtime._adapters.torch.schema import Schema

_TENSORS = (torch.Tensor, torch.nn.Parameter)
_ATTR_CLASSES = {"bool": bool, "int": int, "float": float, "string": str}


def may_be_eager(schema: Schema) -> bool:
    """Whether each input is one tensor or some sizes, and each output one new tensor."""
    return all(
        kind not in ("arrays", "object") and not (x.is_list or x.reference or x.view)
        for x, kind in (*schema.inputs, *schema.outputs)
    )


class Eager:
    def __init__(self, schema: Schema) -> None:
        self._schema, self._op, self.gradient = schema, schema.on_arrays, schema.gradient
        self.names = [x.name for x, _ in schema.inputs]
        self.count_of_outputs = len(schema.outputs)
        self._size_lists = [i for i, (_, kind) in enumerate(schema.inputs) if kind == "sizes"]
        self._promoted = _promoted_inputs(schema)
        self._places_of_tensors = cache(self._find_tensors)
        step = type(schema.signature.name, (_Step,), {})  # It names the `grad_fn`.
        self._record = private.direct_apply(step)

    def _find_tensors(self, *classes: type) -> list[int] | None:
        """None unless arguments of these classes are what a gradient expects, as they are."""
        schema = self._schema
        for (x, kind), given in zip(schema.inputs, classes, strict=False):
            expected = {"tensor": _TENSORS, "size": (int,), "sizes": (list, tuple)}[kind]
            if given not in expected and not (given is type(None) and x.default is None):
                return None
        for attr, given in zip(
            schema.signature.parameters, classes[len(self.names) :], strict=True
        ):
            is_absent = given is type(None) and attr.default is None
            if not is_absent and (attr.is_list or given is not _ATTR_CLASSES.get(attr.type)):
                return None
        return [i for i, given in enumerate(classes) if given in _TENSORS]

    def call(self, arguments: Sequence[Any]) -> Any:
        """Give the op's result, or `NotImplemented` if this call is the dispatcher's."""
        places = self._places_of_tensors(*map(type, arguments))
        if places is None or private.is_watched():
            return NotImplemented
        for i in self._size_lists:
            if any(type(size) is not int for size in arguments[i] or ()):
                return NotImplemented
        arrays, wanted = list(arguments), []
        for i in places:
            tensor = arguments[i]
            if (array := tensors.lend(tensor)) is None:
                return NotImplemented
            arrays[i] = array
            if tensor.requires_grad:
                wanted.append(self.names[i])
        if not (wanted and torch.is_grad_enabled()):
            return pack(self._op, self.execute(arrays))
        for group, allowed in self._promoted:
            found = {arguments[i].dtype for i in group if arguments[i] is not None}
            if len(found) > 1 or not found <= allowed:
                return NotImplemented  # The gradient must get the inputs as they are promoted.
        return pack(self._op, self._record((self, arrays, frozenset(wanted)), *arguments))

    def execute(self, arrays: Sequence[Any]) -> Sequence[Any]:
        """Give a tensor for each output."""
        result = self._op.call(*arrays)
        if self.count_of_outputs == 1 and result is not None:
            return (tensors.adopt(result),)
        return tuple([None if x is None else tensors.adopt(x) for x in unpack(self._op, result)])


def _promoted_inputs(schema: Schema) -> list[tuple[list[int], set[torch.dtype]]]:
    """For each type variable that promotes: the places of its inputs, and its dtypes."""
    groups = []
    for name, variable in schema.signature.variables.items():
        if variable.promote:
            places = [i for i, (x, _) in enumerate(schema.inputs) if x.type == name]
            groups.append((places, {tensors.DTYPES.get(dtype) for dtype in variable.dtypes}))
    return groups


class _Step(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, call: tuple[Eager, list[Any], frozenset[str]], *arguments: Any) -> Any:
        eager, arrays, wanted = call
        outputs = eager.execute(arrays)
        asked = eager.gradient.ask(arguments, outputs, wanted)
        saved = [name for name, value in asked.items() if type(value) in _TENSORS]
        ctx.save_for_backward(*map(asked.pop, saved))
        sources = [
            (i, name, arguments[i].is_complex())
            for i, name in enumerate(eager.names)
            if name in wanted
        ]
        ctx.kept = eager.gradient, asked, saved, wanted, sources
        return outputs

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> tuple[Any, ...]:
        gradient, asked, saved, wanted, sources = ctx.kept
        asked = dict(zip(saved, ctx.saved_tensors, strict=True), **asked)
        found = gradient.run(map(as_dense, grads), asked, wanted)
        results = [None] * len(ctx.needs_input_grad)
        for i, name, is_complex in sources:
            results[i + 1] = for_input(found[name], is_complex)
        return tuple(results)
