"""Records a call for autograd, and carries gradients back through it."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.utils._pytree import tree_flatten, tree_leaves, tree_map, tree_map_only, tree_unflatten

from opwright_runtime._adapters._common import each, take_out, unpack
from opwright_runtime._adapters._gradient import Gradient
from opwright_runtime._adapters.torch.schema import Schema


class Backward:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self.gradient = Gradient(schema, "detach that tensor if it needs none")

    def save(self, ctx: Any, inputs: Sequence[Any], output: Any) -> None:
        schema = self._schema
        ctx.traced_shapes = [_traced_shape(x) for x in tree_leaves(output)]
        ctx.are_complex = tree_map(is_complex_tensor, list(inputs))
        outputs = unpack(schema.op, output)
        asked = self.gradient.ask(schema.arguments(inputs), schema.lift(schema.outputs, outputs))
        # The gradient of an opaque value has the value's own integers, and its outline.
        pairs = zip(schema.outputs, outputs, strict=True)
        frames = [each(x, v, _frame) if kind == "arrays" else None for (x, kind), v in pairs]
        saved, ctx.restore = take_out([asked, frames], torch.Tensor)
        ctx.save_for_backward(*saved)

    def backward(self, ctx: Any, *grads: Any) -> tuple[Any, ...]:
        return self.carry_back(ctx, ctx.needs_input_grad, grads)

    def carry_back(self, ctx: Any, needs: Sequence[Any], grads: Sequence[Any]) -> tuple[Any, ...]:
        schema = self._schema
        asked, frames = ctx.restore(ctx.saved_tensors)
        for name in self.gradient.sizes.intersection(asked):
            asked[name] = tree_map_only(torch.Tensor, torch.Tensor.tolist, asked[name])
        pairs = list(zip(schema.inputs, needs, strict=False))
        wanted = [x.name for (x, _), need in pairs if any(tree_leaves(need))]
        leaves, structure = tree_flatten(list(grads))
        dense = tree_unflatten(
            list(map(_restated, map(as_dense, leaves), ctx.traced_shapes)), structure
        )
        upstream = schema.lift(schema.outputs, list(map(_framed, dense, frames)))
        found = self.gradient.run(upstream, asked, wanted)
        results = [[None] * len(need) if isinstance(need, list) else None for need in needs]
        for i, ((x, kind), need) in enumerate(pairs):
            if x.name in wanted:
                parts = each(x, found[x.name], _parts if kind == "arrays" else lambda grad: grad)
                results[i] = for_input(parts, need, ctx.are_complex[i])
        return tuple(results)


def is_complex_tensor(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.is_complex()


def as_dense(grad: Any) -> Any:
    return grad if grad is None or grad.layout == torch.strided else grad.to_dense()


def _traced_shape(output: Any) -> Any:
    """The shape, if a size in it depends on data and is only a symbol so far."""
    sizes = output.shape if isinstance(output, torch.Tensor) else ()
    is_open = any(isinstance(n, torch.SymInt) and not n.node.has_hint() for n in sizes)
    return sizes if is_open else None


def _restated(grad: Any, shape: Any) -> Any:
    """A tracer may give a gradient symbols of its own, which its forward graph cannot supply."""
    if grad is None or shape is None:
        return grad
    return grad.contiguous().as_strided(
        shape, torch._prims_common.make_contiguous_strides_for(shape)
    )


def _frame(parts: Sequence[torch.Tensor]) -> list[Any]:
    return [None if x.is_floating_point() or x.is_complex() else x for x in parts]


def _framed(grad: Any, frame: Any) -> Any:
    if isinstance(frame, list) and grad is not None:
        return list(map(_framed, grad, frame))
    return grad if frame is None else frame


def _parts(grad: Any) -> list[Any]:
    return [*grad.__opaque_arrays__(), None]


def for_input(grad: Any, need: Any, is_complex: Any) -> Any:
    """Autograd itself rounds a gradient, and sums it over the axes that were broadcast."""
    if isinstance(need, list):
        return [for_input(*items) for items in zip(grad, need, is_complex, strict=True)]
    if not need:
        return None
    return grad.real if grad.is_complex() and not is_complex else grad


class Recorded(torch.autograd.Function):  # type: ignore[misc]
    """For `torch.func`, and for calls that cannot be a registered op's. It sees only flat lists."""

    @classmethod
    def run(cls, op: Any, is_dispatched: bool, lowered: list[Any]) -> Any:
        leaves, structure = tree_flatten(lowered)
        call = _Call(op, is_dispatched, structure)
        outputs = cls.apply(call, *leaves)
        return tree_unflatten(outputs, call.outputs)

    @staticmethod
    def forward(call: "_Call", *leaves: Any) -> tuple[Any, ...]:
        run = call.op.registered if call.is_dispatched else call.op.schema.execute
        outputs, call.outputs = tree_flatten(run(*tree_unflatten(leaves, call.inputs)))
        return tuple(outputs)

    @staticmethod
    def setup_context(ctx: Any, inputs: Sequence[Any], output: Any) -> None:
        call = ctx.call = inputs[0]
        lowered = tree_unflatten(inputs[1:], call.inputs)
        call.op.backward.save(ctx, lowered, tree_unflatten(output, call.outputs))

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> tuple[Any, ...]:
        call = ctx.call
        needs = tree_unflatten(ctx.needs_input_grad[1:], call.inputs)
        upstream = unpack(call.op.schema.op, tree_unflatten(grads, call.outputs))
        return None, *tree_leaves(call.op.backward.carry_back(ctx, needs, upstream))

    @staticmethod
    def vmap(info: Any, in_dims: Sequence[Any], call: "_Call", *leaves: Any) -> tuple[Any, Any]:
        axes, lowered = (tree_unflatten(flat, call.inputs) for flat in (in_dims[1:], leaves))
        result = call.op.call_batch(call.is_dispatched, info.batch_size, axes, lowered)
        outputs, call.outputs = tree_flatten(result)
        return tuple(outputs), tuple(None if x is None else 0 for x in outputs)


class _Call:
    """How the flat lists of one call are nested."""

    def __init__(self, op: Any, is_dispatched: bool, inputs: Any) -> None:
        self.op, self.is_dispatched, self.inputs = op, is_dispatched, inputs
        self.outputs: Any = None

    def __repr__(self) -> str:  # `torch.jit.trace` compares the text of two traces.
        return str(self.op.schema.signature.name)
