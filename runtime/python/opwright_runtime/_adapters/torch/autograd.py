"""Records a call for autograd, and carries gradients back and tangents forward through it."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch.autograd import forward_ad

from opwright_runtime._adapters._common import each, take_out, unpack
from opwright_runtime._adapters.torch import private
from opwright_runtime._adapters.torch.nesting import Nest, flatten, leaves
from opwright_runtime._adapters.torch.schema import Schema


class Record:
    """What the gradient needs of one call. Its lists have an item for each leaf."""

    def __init__(self, schema: Schema, lowered: Sequence[Any], result: Any, needs: Sequence[bool]):
        """`needs` says which leaves of `lowered` are to get a gradient."""
        self._schema = schema
        inputs, self.nest_inputs = flatten(list(lowered))
        self._needs = list(map(leaves, self.nest_inputs(needs)))
        self._are_complex = [_is_tensor(x) and x.is_complex() for x in inputs]
        pairs = zip(schema.inputs, self._needs, strict=False)
        self._wanted = frozenset(x.name for (x, _), need in pairs if any(need))

        outputs = unpack(schema.op, result)
        flat_outputs, self._nest_outputs = flatten(outputs)
        self._layouts = [
            (y.shape, y.dtype, y.device) if _is_tensor(y) else None for y in flat_outputs
        ]
        # The gradient of an opaque value has the value's own integers, and its outline.
        patterns = [
            leaf if kind == "arrays" and not _is_inexact(leaf) else None
            for (_, kind), output in zip(schema.outputs, outputs, strict=True)
            for leaf in leaves(output)
        ]
        asked = schema.gradient.ask(
            schema.arguments(lowered), schema.lift(schema.outputs, outputs), self._wanted
        )
        self._tensors, self._restore = take_out([asked, patterns], torch.Tensor)

    def give_tensors(self) -> list[torch.Tensor]:
        """Hand over the tensors that the gradient reads. Autograd must be the one to hold them."""
        tensors, self._tensors = self._tensors, []
        return tensors

    def pull_back(self, tensors: Sequence[Any], grads: Sequence[Any]) -> list[Any]:
        """Given the outputs' gradients, give the inputs'."""
        schema = self._schema
        asked, patterns = self._restore(tensors)
        for name in schema.gradient.sizes.intersection(asked):
            if _is_tensor(asked[name]):
                asked[name] = asked[name].tolist()
        upstream = [
            _upstream(grad, layout) if pattern is None else pattern
            for grad, layout, pattern in zip(grads, self._layouts, patterns, strict=True)
        ]
        upstream = schema.lift(schema.outputs, self._nest_outputs(upstream))
        found = schema.gradient.run(upstream, asked, self._wanted)
        results = [[None] * len(need) for need in self._needs]
        for i, (x, kind) in enumerate(schema.inputs):
            if x.name in self._wanted:
                grad = found[x.name]
                results[i] = leaves(each(x, grad, _parts) if kind == "arrays" else grad)
        triples = zip(leaves(results), leaves(self._needs), self._are_complex, strict=True)
        return [for_input(grad, is_complex) if need else None for grad, need, is_complex in triples]


def for_input(grad: torch.Tensor, is_complex: bool) -> torch.Tensor:
    """Autograd itself rounds a gradient, and sums it over the axes that were broadcast."""
    return grad.real if grad.is_complex() and not is_complex else grad


def as_dense(grad: Any) -> Any:
    return grad if grad is None or grad.layout is torch.strided else grad.to_dense()


def _is_tensor(value: Any) -> bool:
    return isinstance(value, torch.Tensor)


def _is_inexact(value: Any) -> bool:
    return _is_tensor(value) and (value.is_floating_point() or value.is_complex())


def _parts(grad: Any) -> list[Any]:
    return [*grad.__opaque_arrays__(), None]


def _upstream(grad: Any, layout: Any) -> Any:
    if layout is None:
        return None
    shape, dtype, device = layout
    if grad is None:
        return torch.zeros(shape, dtype=dtype, device=device)
    if not any(isinstance(n, torch.SymInt) and not n.node.has_hint() for n in shape):
        return as_dense(grad)
    # Where a size depends on data, a tracer may give the gradient symbols of its own, which its
    # forward graph cannot supply.
    sizes = [torch.sym_max(n, 1) for n in shape]
    strides = [math.prod(sizes[axis + 1 :]) for axis in range(len(sizes))]
    return as_dense(grad).contiguous().as_strided(shape, strides)


def register(schema: Schema, name: str, library: Any) -> None:
    """Give a registered op its gradient."""

    def setup_context(ctx: Any, inputs: Sequence[Any], output: Any) -> None:
        needs = [_is_tensor(x) and x.requires_grad for x in leaves(inputs)]
        ctx.record = Record(schema, inputs, output, needs)
        ctx.save_for_backward(*ctx.record.give_tensors())

    def backward(ctx: Any, *grads: Any) -> tuple[Any, ...]:
        found = ctx.record.nest_inputs(ctx.record.pull_back(ctx.saved_tensors, leaves(grads)))
        # A list of sizes takes one None.
        pairs = zip(found, ctx.needs_input_grad, strict=True)
        return tuple(None if need is False else grad for grad, need in pairs)

    torch.library.register_autograd(name, backward, setup_context=setup_context, lib=library)


class Recorded(torch.autograd.Function):  # type: ignore[misc]
    """For `torch.func`, forward mode, and calls that cannot be a registered op's."""

    @classmethod
    def run(cls, op: Any, is_dispatched: bool, lowered: list[Any]) -> Any:
        inputs, nest = flatten(lowered)
        call = _Call(op, is_dispatched, nest)
        outputs = cls.apply(call, *inputs)
        return call.nest_outputs(outputs)

    @staticmethod
    def forward(call: "_Call", *inputs: Any) -> tuple[Any, ...]:
        run = call.op.registered if call.is_dispatched else call.op.schema.execute
        outputs, call.nest_outputs = flatten(run(*call.nest_inputs(inputs)))
        return tuple(outputs)

    @staticmethod
    def setup_context(ctx: Any, arguments: Sequence[Any], outputs: Sequence[Any]) -> None:
        ctx.call, *inputs = arguments
        needs = [_is_tensor(x) and x.requires_grad for x in inputs]
        ctx.record = ctx.call.record(inputs, outputs, needs)
        ctx.save_for_backward(*ctx.record.give_tensors())
        ctx.set_materialize_grads(False)  # So that `jvp` can tell which inputs have a tangent.
        if private.may_have_tangents():
            tensors, ctx.restore = take_out([inputs, list(outputs)], torch.Tensor)
            ctx.save_for_forward(*tensors)

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> tuple[Any, ...]:
        return None, *ctx.record.pull_back(ctx.saved_tensors, grads)

    @staticmethod
    def jvp(ctx: Any, _: None, *tangents: Any) -> tuple[Any, ...]:
        with private.following_outer_tangents():
            primals = [forward_ad.unpack_dual(x).primal for x in ctx.saved_tensors]
            return _push_forward(ctx.call, *ctx.restore(primals), tangents=tangents)

    @staticmethod
    def vmap(info: Any, in_dims: Sequence[Any], call: "_Call", *inputs: Any) -> tuple[Any, Any]:
        axes, lowered = call.nest_inputs(in_dims[1:]), call.nest_inputs(inputs)
        result = call.op.call_batch(call.is_dispatched, info.batch_size, axes, lowered)
        outputs, call.nest_outputs = flatten(result)
        return tuple(outputs), tuple(None if x is None else 0 for x in outputs)


class _Call:
    """How the flat lists of one call are nested."""

    nest_outputs: Nest  # known once it has run

    def __init__(self, op: Any, is_dispatched: bool, nest_inputs: Nest) -> None:
        self.op, self.is_dispatched, self.nest_inputs = op, is_dispatched, nest_inputs

    def record(
        self, inputs: Sequence[Any], outputs: Sequence[Any], needs: Sequence[bool]
    ) -> Record:
        return Record(self.op.schema, self.nest_inputs(inputs), self.nest_outputs(outputs), needs)

    def __repr__(self) -> str:  # `torch.jit.trace` compares the text of two traces.
        return str(self.op.schema.signature.name)


def _push_forward(
    call: _Call, inputs: Sequence[Any], outputs: Sequence[Any], *, tangents: Sequence[Any]
) -> tuple[Any, ...]:
    """The outputs' tangents. A gradient is linear in its own input, and this is its transpose."""
    are_moving = [tangent is not None for tangent in tangents]
    moving = [i for i, is_moving in enumerate(are_moving) if is_moving]
    inexact = [i for i, y in enumerate(outputs) if _is_inexact(y)]
    if not inexact:
        return (None,) * len(outputs)
    record = call.record(inputs, outputs, are_moving)
    tensors = record.give_tensors()

    def per_output(values: Sequence[Any]) -> list[Any]:
        by_place = dict(zip(inexact, values, strict=True))
        return [by_place.get(i) for i in range(len(outputs))]

    def pull_back(*grads: Any) -> list[Any]:
        found = record.pull_back(tensors, per_output(grads))
        return [as_dense(found[i]).sum_to_size(inputs[i].shape).to(inputs[i].dtype) for i in moving]

    _, transpose = torch.func.vjp(pull_back, *[torch.zeros_like(outputs[i]) for i in inexact])
    return tuple(per_output(transpose([tangents[i] for i in moving])))
