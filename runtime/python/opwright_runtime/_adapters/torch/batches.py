"""Runs an op under `torch.vmap`."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from opwright_runtime._adapters._batching import fold
from opwright_runtime._adapters._common import naming, unpack
from opwright_runtime._adapters._sizes import size_advice
from opwright_runtime._adapters.torch.fakes import fake_outputs
from opwright_runtime._adapters.torch.nesting import flatten, leaves, map_leaves, tensors_in
from opwright_runtime._adapters.torch.schema import Schema


def call_batch(
    schema: Schema,
    run: Callable[[list[Any]], Any],
    count: int,
    axes: Sequence[Any],
    lowered: Sequence[Any],
) -> Any:
    """Give what `run` would, with the batch as the first axis of each tensor."""
    values, nest = flatten(list(lowered))
    flat_axes = [axis for pair in zip(lowered, axes, strict=True) for axis in _per_leaf(*pair)]
    pairs = [
        (x if a is None else x.movedim(a, 0), a) for x, a in zip(values, flat_axes, strict=True)
    ]
    moved, size = nest(x for x, _ in pairs), len(schema.inputs)
    batched = [any(a is not None for a in leaves(axis)) for axis in axes[:size]]
    inputs, attrs = schema.lift(schema.inputs, moved[:size]), schema.arguments(moved)[size:]
    if (folded := fold(schema, torch, count, inputs, attrs, batched)) is not None:
        kinds = [kind for _, kind in schema.inputs]
        triples = zip(kinds, moved, folded.inputs, strict=False)
        joined = [old if kind == "arrays" else new for kind, old, new in triples]
        return schema.lower_outputs(folded.unfold(unpack(schema.op, run(joined + moved[size:]))))

    def member(pick: Callable[[torch.Tensor], torch.Tensor]) -> Any:
        return nest(x if a is None else pick(x) for x, a in pairs)

    if count == 0:
        outputs = fake_outputs(schema, *member(lambda x: x.new_empty(x.shape[1:])))
        return map_leaves(lambda x: None if x is None else x.new_empty((0, *x.shape)), outputs)
    results = [run(member(lambda x, i=i: x[i])) for i in range(count)]  # type: ignore[misc]
    with naming(schema.op):
        first, *others = ([x.shape for x in tensors_in(result)] for result in results)
        if not torch.compiler.is_compiling() and any(x != first for x in others):
            one = schema.arguments(member(lambda x: x[0]))
            advice = size_advice(schema, schema.facts(one, attrs))
            raise ValueError(f"the outputs' shapes differ across the batch{advice}")
        _, nest_outputs = flatten(results[0])
        return nest_outputs(map(_stacked, *map(leaves, results)))


def _per_leaf(value: Any, axis: Any) -> list[Any]:
    return leaves(axis) if isinstance(axis, list | tuple) else [axis] * len(leaves(value))


def _stacked(*items: Any) -> Any:
    if all(item is None for item in items):
        return None
    if not all(isinstance(item, torch.Tensor) for item in items):
        raise TypeError("vmap can stack only tensors, and an output is not one")
    return torch.stack(items)
