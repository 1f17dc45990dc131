"""Calls on plain CPU tensors, while no tracer, mode or profiler of PyTorch's is watching.

The dispatcher would only hand such a call back, at several times the cost of a small kernel. So the
tensors become NumPy arrays here, and meet the same checks as any other call's.
"""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from typing import Any

import torch

from opwright_runtime._adapters._common import pack, unpack
from opwright_runtime._adapters._gradient import shape_of
from opwright_runtime._adapters.torch import private
from opwright_runtime._adapters.torch.autograd import as_dense, for_input
from opwright_runtime._adapters.torch.schema import Schema
from opwright_runtime._adapters.torch.tensors import DTYPES, adopt, lend

_MOST_PLANS = 64
_TENSORS = (torch.Tensor, torch.nn.Parameter)
_INPUT_CLASSES = {"tensor": _TENSORS, "size": (int,), "sizes": (list, tuple, torch.Size)}
_ATTR_CLASSES = {"bool": bool, "int": int, "float": float, "string": str}


def may_be_eager(schema: Schema) -> bool:
    """Whether each input is one tensor or some sizes, and each output one new tensor."""
    return all(
        kind not in ("arrays", "object") and not (x.is_list or x.reference or x.view)
        for x, kind in (*schema.inputs, *schema.outputs)
    )


class Eager:
    def __init__(self, schema: Schema, dispatch: Callable[[Sequence[Any]], Any]) -> None:
        """`dispatch` takes each call that is not plain."""
        self._schema, self._op, self._dispatch = schema, schema.on_arrays, dispatch
        self._gradient = schema.gradient
        self._has_one_output = len(schema.outputs) == 1
        self._size_lists = [i for i, (_, kind) in enumerate(schema.inputs) if kind == "sizes"]
        self._promoted = _promoted_inputs(schema)
        self._places_of_tensors = cache(self._find_tensors)
        self._plan = lru_cache(_MOST_PLANS)(partial(_Plan, schema))
        step = type(schema.signature.name, (_Step,), {})  # It names the `grad_fn`.
        self._record = private.direct_apply(step)

    def _find_tensors(self, *classes: type) -> list[int] | None:
        """None unless arguments of these classes are what a gradient expects, as they are."""
        schema = self._schema
        for (x, kind), given in zip(schema.inputs, classes, strict=False):
            is_absent = given is type(None) and x.default is None
            if not is_absent and given not in _INPUT_CLASSES[kind]:
                return None
        of_attrs = classes[len(schema.inputs) :]
        for attr, given in zip(schema.signature.parameters, of_attrs, strict=True):
            is_absent = given is type(None) and attr.default is None
            if not is_absent and (attr.is_list or given is not _ATTR_CLASSES.get(attr.type)):
                return None
        return [i for i, given in enumerate(classes) if given in _TENSORS]

    def call(self, arguments: Sequence[Any]) -> Any:
        places = self._places_of_tensors(*map(type, arguments))
        if places is None or private.is_watched():
            return self._dispatch(arguments)
        for i in self._size_lists:
            if not {int}.issuperset(map(type, arguments[i] or ())):
                return self._dispatch(arguments)
        arrays, trained = list(arguments), []
        for i in places:
            tensor = arguments[i]
            arrays[i] = array = lend(tensor)
            if array is None:
                return self._dispatch(arguments)
            if tensor.requires_grad:
                trained.append(i)
        if not (trained and torch.is_grad_enabled()):
            result = self.execute(arrays)
        elif self._promoted and self._is_promoted(arguments):
            return self._dispatch(arguments)  # The gradient must get the inputs as the kernel does.
        else:
            pick = arguments.__getitem__
            plan = self._plan(tuple(trained), *map(pick, self._gradient.deciding_attrs))
            result = self._record((self.execute, plan, arguments, arrays), *map(pick, trained))
        return result if self._has_one_output else pack(self._op, result)

    def execute(self, arrays: Sequence[Any]) -> Any:
        """Like a registered op, give one tensor or a tuple."""
        result = self._op.call(*arrays)
        if self._has_one_output:
            return adopt(result)
        return tuple(map(adopt, unpack(self._op, result)))

    def _is_promoted(self, arguments: Sequence[Any]) -> bool:
        for places, allowed in self._promoted:
            found = {arguments[i].dtype for i in places if arguments[i] is not None}
            if len(found) > 1 or not found <= allowed:
                return True
        return False


def _promoted_inputs(schema: Schema) -> list[tuple[list[int], set[torch.dtype]]]:
    """For each type variable that promotes: the places of its inputs, and its dtypes."""
    groups = []
    for name, variable in schema.signature.variables.items():
        if variable.promote:
            places = [i for i, (x, _) in enumerate(schema.inputs) if x.type == name]
            groups.append((places, {DTYPES.get(dtype) for dtype in variable.dtypes}))
    return groups


class _Plan:
    """What to keep of a call in which the inputs at the places `trained` need a gradient."""

    def __init__(self, schema: Schema, trained: Sequence[int], *deciding_attrs: Any) -> None:
        self.gradient = schema.gradient
        self.trained = [schema.inputs[i][0].name for i in trained]
        self.wanted = frozenset(self.trained)
        inexact = [i for i, (x, _) in enumerate(schema.outputs) if schema.is_inexact(x)]
        self.has_only_first_gradient = inexact == [0]
        reads = self.gradient.reads(self.wanted, *deciding_attrs)
        kinds = dict(enumerate(kind for _, kind in (*schema.outputs, *schema.inputs)))
        tensors = {name: i for name, i in reads.values.items() if kinds.get(i) == "tensor"}
        others = {name: i for name, i in reads.values.items() if name not in tensors}
        self.tensors, self.others = list(tensors.values()), list(others.values())
        self.shapes, self.constants = list(reads.shapes.values()), list(reads.constants.values())
        # Autograd gives a tensor for each of `tensors`, and the call keeps the rest, in this order.
        self.keywords = [*tensors, *others, *reads.shapes, *reads.constants]


class _Step(torch.autograd.Function):  # type: ignore[misc]
    """Its only tensors are the inputs that need a gradient."""

    @staticmethod
    def forward(ctx: Any, call: tuple[Any, _Plan, Any, Any], *trained: torch.Tensor) -> Any:
        execute, plan, arguments, arrays = call
        result = execute(arrays)
        outputs = result if type(result) is tuple else (result,)
        if outputs is result and plan.has_only_first_gradient:
            ctx.set_materialize_grads(False)  # Autograd would make zeros for the integers.
        pick = [*outputs, *arguments].__getitem__
        ctx.save_for_backward(*map(pick, plan.tensors))
        rest = [*map(pick, plan.others), *map(shape_of, map(pick, plan.shapes)), *plan.constants]
        ctx.kept = plan, rest, list(map(torch.is_complex, trained))
        return result

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> tuple[Any, ...]:
        plan, rest, are_complex = ctx.kept
        if grads[0] is None and plan.has_only_first_gradient:
            return (None,) * (1 + len(plan.trained))
        asked = dict(zip(plan.keywords, (*ctx.saved_tensors, *rest), strict=True))
        found = plan.gradient.run(map(as_dense, grads), asked, plan.wanted)
        return None, *map(for_input, map(found.get, plan.trained), are_complex)
