"""Carries gradients back through an op, as the `gradient` of its spec says."""

import inspect
import keyword
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import torch
from torch.utils._pytree import tree_flatten, tree_leaves, tree_map_only, tree_unflatten

from opwright_runtime._adapters.torch.csr import TensorCSR
from opwright_runtime._adapters.torch.schema import Kind, Schema, each, lift
from opwright_runtime._core.op import Op
from opwright_runtime._core.references import resolve
from opwright_runtime._core.registry import load_ops
from opwright_runtime._language import dtypes
from opwright_runtime._language.signature import Argument

_INEXACT = frozenset(dtypes.expand(["float", "complex"]))


def _is_differentiable(op: Op[Any], argument: Argument) -> bool:
    return not _INEXACT.isdisjoint(op.signature.dtypes(argument))


def _spelling(name: str) -> str:
    return name + "_" * keyword.iskeyword(name)


class Gradient:
    def __init__(self, schema: Schema) -> None:
        self._schema, self._op, self._name = schema, schema.op, schema.signature.name

    @cached_property
    def _rule(self) -> tuple[Callable[..., dict[str, Any]], list[str]]:
        """The gradient function, and the keywords that it takes."""
        reference = self._op.gradient
        if reference is None:
            return lambda *grads: {}, []
        if ":" not in reference:
            return self._through(load_ops(self._op.package)[reference])
        function = resolve(reference)
        parameters = inspect.signature(function).parameters.values()
        return function, [x.name for x in parameters if x.kind is x.KEYWORD_ONLY]

    def _through(self, other: Op[Any]) -> tuple[Callable[..., dict[str, Any]], list[str]]:
        inputs, attrs = other.signature.inputs, other.signature.parameters
        sources = [x.name for x in self._op.signature.inputs if _is_differentiable(self._op, x)]

        def function(*grads: Any, **known: Any) -> dict[str, Any]:
            passed = {x.name: known.get(_spelling(x.name)) for x in inputs}
            rest = [x.name for x in inputs if _spelling(x.name) not in known and not x.optional]
            if len(rest) != len(grads) or len(other.signature.outputs) > len(sources):
                raise NotImplementedError(
                    f"{self._name}: the arguments of its gradient, {other.signature.name}, do not "
                    "line up with its own; name a function that makes the call in its spec"
                )
            passed.update(zip(rest, grads, strict=True))
            results = other.run(passed, {x.name: known.get(_spelling(x.name)) for x in attrs})
            return dict(zip(sources, results, strict=False))

        return function, [_spelling(x.name) for x in inputs] + [_spelling(x.name) for x in attrs]

    def save(self, ctx: Any, inputs: Sequence[Any], output: Any) -> None:
        """Keep only what the gradient asks for, so that the rest may be freed or written to."""
        schema = self._schema
        ctx.traced_shapes = [_traced_shape(x) for x in tree_leaves(output)]
        outputs = list(zip(schema.outputs, schema.per_output(output), strict=True))
        arguments = [*outputs, *zip(schema.inputs, inputs, strict=False)]
        offered: dict[str, Any] = {}
        for (x, kind), value in arguments:
            if kind in ("tensor", "csr"):
                offered[f"{x.name}_shape"] = each(x, lift(x, kind, value), lambda v: tuple(v.shape))
        offered.update((f"{x.name}_output", value) for (x, _), value in outputs)
        offered.update((_spelling(x.name), value) for (x, _), value in arguments)
        attrs = zip(schema.signature.parameters, inputs[len(schema.inputs) :], strict=True)
        offered.update((_spelling(x.name), value) for x, value in attrs)

        asked = {name: offered[name] for name in self._rule[1] if name in offered}
        ctx.kinds = {f"{x.name}_output": (x, kind) for x, kind in schema.outputs}
        ctx.kinds.update((_spelling(x.name), (x, kind)) for (x, kind), _ in arguments)
        patterns = [
            each(x, value, _pattern) if kind == "csr" else None for (x, kind), value in outputs
        ]
        leaves, ctx.structure = tree_flatten((asked, patterns))
        ctx.save_for_backward(*(x if isinstance(x, torch.Tensor) else None for x in leaves))
        ctx.constants = [None if isinstance(x, torch.Tensor) else x for x in leaves]

    def backward(self, ctx: Any, *grads: Any) -> tuple[Any, ...]:
        return self.carry_back(ctx, ctx.needs_input_grad, grads)

    def carry_back(self, ctx: Any, needs: Sequence[Any], grads: Sequence[Any]) -> tuple[Any, ...]:
        schema, (function, keywords) = self._schema, self._rule
        pairs = zip(ctx.saved_tensors, ctx.constants, strict=True)
        asked, patterns = tree_unflatten([b if a is None else a for a, b in pairs], ctx.structure)
        for name in asked.keys() & ctx.kinds.keys():
            x, kind = ctx.kinds[name]
            asked[name] = lift(x, kind, asked[name])
        wanted = [
            x.name
            for (x, _), need in zip(schema.inputs, needs, strict=False)
            if any(tree_leaves(need))
        ]
        if "wanted" in keywords:
            asked.setdefault("wanted", frozenset(wanted))
        leaves, structure = tree_flatten(
            tree_map_only(torch.Tensor, torch.Tensor.to_dense, list(grads))
        )
        dense = tree_unflatten(map(_restated, leaves, ctx.traced_shapes), structure)
        upstream = [
            _upstream(x, kind, grad, pattern)
            for (x, kind), grad, pattern in zip(schema.outputs, dense, patterns, strict=True)
            if _is_differentiable(self._op, x)
        ]
        found = function(*upstream, **asked)
        results = [tree_map_only(bool, lambda _: None, need) for need in needs]
        for i, (x, kind) in enumerate(schema.inputs):
            if x.name in wanted:
                if found.get(x.name) is None:
                    raise NotImplementedError(
                        f"{self._name} has no gradient with respect to {x.name}; "
                        "detach that tensor if it needs none"
                    )
                results[i] = each(x, found[x.name], _downstream, kind)
        return tuple(results)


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


def _pattern(parts: Sequence[torch.Tensor]) -> list[Any]:
    return [None, *parts[1:]]


def _upstream(output: Argument, kind: Kind, grad: Any, pattern: Any) -> Any:
    if kind != "csr" or grad is None:
        return grad
    if output.is_list:
        return [TensorCSR(p).with_values(g[0]) for g, p in zip(grad, pattern, strict=True)]
    return TensorCSR(pattern).with_values(grad[0])


def _downstream(grad: Any, kind: Kind) -> Any:
    return [grad.values, None, None, None] if kind == "csr" else grad


class Unregistered(torch.autograd.Function):  # type: ignore[misc]
    """Records a call that cannot be a registered op's. It sees only tensors in flat lists."""

    @classmethod
    def run(cls, schema: Schema, gradient: Gradient, lowered: list[Any]) -> Any:
        leaves, structure = tree_flatten(lowered)
        call = _Call(schema, gradient, structure)
        outputs = cls.apply(call, *leaves)
        return tree_unflatten(outputs, call.outputs)

    @staticmethod
    def forward(call: "_Call", *leaves: Any) -> tuple[Any, ...]:
        result = call.schema.execute(*tree_unflatten(leaves, call.inputs))
        outputs, call.outputs = tree_flatten(result)
        return tuple(outputs)

    @staticmethod
    def setup_context(ctx: Any, inputs: Sequence[Any], output: Any) -> None:
        call = ctx.call = inputs[0]
        lowered = tree_unflatten(inputs[1:], call.inputs)
        call.gradient.save(ctx, lowered, tree_unflatten(output, call.outputs))

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> tuple[Any, ...]:
        call = ctx.call
        needs = tree_unflatten(ctx.needs_input_grad[1:], call.inputs)
        upstream = call.schema.per_output(tree_unflatten(grads, call.outputs))
        return None, *tree_leaves(call.gradient.carry_back(ctx, needs, upstream))


class _Call:
    """How the flat lists of one call are nested."""

    def __init__(self, schema: Schema, gradient: Gradient, inputs: Any) -> None:
        self.schema, self.gradient, self.inputs = schema, gradient, inputs
        self.outputs: Any = None
