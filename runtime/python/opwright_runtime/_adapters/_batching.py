"""Makes one call of a whole batch of them, where the spec says that this gives the same results.

The op is `elementwise`, or the batch joins a size along which it is `independent`. That a shape
starts with a splat is not enough, since a kernel may well mix what lies along it.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from opwright_runtime._adapters._axes import places_of
from opwright_runtime._adapters._form import Facts, Form


class Folded(NamedTuple):
    inputs: list[Any]
    # Takes the one call's outputs, and gives each with the batch as its first axis.
    unfold: Callable[[Sequence[Any]], list[Any]]


class _Item(NamedTuple):
    """One member of a batch, as the rules see it."""

    shape: tuple[Any, ...]


def fold(
    form: Form,
    xp: Any,
    count: int,
    inputs: Sequence[Any],
    attrs: Sequence[Any],
    batched: Sequence[bool],
) -> Folded | None:
    """The `batched` inputs have the batch as their first axis. None if it takes a loop."""
    mapped = [pair for pair, flag in zip(form.inputs, batched, strict=True) if flag]
    if any(x.is_list or kind != "tensor" for x, kind in mapped + form.outputs):
        return None
    if form.op.elementwise:
        return _fold_elementwise(count, inputs, batched)
    if any(x.optional for x, _ in form.outputs):
        return None
    items = [_Item(tuple(v.shape[1:])) if b else v for v, b in zip(inputs, batched, strict=True)]
    facts = form.facts(items, attrs)
    for name in form.op.independent:
        try:
            plan = _plan(form, name, count, facts, batched)
        except ValueError:  # The loop's first call will say what is wrong, if anything is.
            continue
        if plan is not None:
            return _folded(xp, count, inputs, batched, plan)
    return None


def _fold_elementwise(count: int, inputs: Sequence[Any], batched: Sequence[bool]) -> Folded:
    """The batch goes in front of every axis of a member, and broadcasting does the rest."""
    pairs = list(zip(inputs, batched, strict=True))
    rank = max(len(getattr(value, "shape", ())) - flag for value, flag in pairs)

    def aligned(value: Any) -> Any:
        return value.reshape((count, *[1] * (rank + 1 - len(value.shape)), *value.shape[1:]))

    return Folded([aligned(value) if flag else value for value, flag in pairs], list)


class _Plan(NamedTuple):
    is_splat: bool  # A splat gains an axis, and a size is multiplied.
    input_axes: list[int | None]
    output_axes: list[int]
    size: Any


def _plan(form: Form, name: str, count: int, facts: Facts, batched: Sequence[bool]) -> _Plan | None:
    scope = form.op.solve(*facts)
    size: Any = scope.values.get(name)
    is_splat, shapes = isinstance(size, tuple), dict(facts.shapes)
    axes: list[int | None] = []
    for (x, kind), is_batched in zip(form.inputs, batched, strict=True):
        shape = facts.shapes.get(x.name)
        if shape is not None and (x.is_list or kind != "tensor" or x.reference):
            if name in (x.shape or ""):
                return None
            shape = None
        places = [] if shape is None else places_of(name, x, len(shape), scope)
        if len(places) > 1 or (is_batched and not places):
            return None
        axes.append(axis := places[0] if places else None)
        if shape is not None and axis is not None:
            joined = (count, *shape[axis:]) if is_splat else (count * size, *shape[axis + 1 :])
            shapes[x.name] = (*shape[:axis], *joined)
    # An attr that counts axes may mean another one now, and then the rules bind other sizes.
    facts = facts._replace(shapes=shapes)
    scope = form.op.solve(*facts)
    if is_splat and scope.values.get(name) != (count, *size):
        return None
    pairs = zip(form.outputs, form.op.output_shapes(*facts), strict=True)
    found = [[] if s is None else places_of(name, x, len(s), scope) for (x, _), s in pairs]
    if any(len(places) != 1 for places in found):
        return None
    return _Plan(is_splat, axes, [places[0] for places in found], size)


def _moved(value: Any, source: int, target: int) -> Any:
    """PyTorch's `moveaxis` has no rule for an outer `vmap`."""
    axes = [axis for axis in range(len(value.shape)) if axis != source]
    axes.insert(target, source)
    return value.permute(axes) if hasattr(value, "permute") else value.transpose(axes)


def _folded(
    xp: Any, count: int, inputs: Sequence[Any], batched: Sequence[bool], plan: _Plan
) -> Folded:
    def join(value: Any, axis: int, is_batched: bool) -> Any:
        module = np if isinstance(value, np.ndarray) else xp
        value = value if is_batched else module.broadcast_to(value, (count, *value.shape))
        value = _moved(value, 0, axis)
        if plan.is_splat:
            return value
        return value.reshape((*value.shape[:axis], count * plan.size, *value.shape[axis + 2 :]))

    def part(value: Any, axis: int) -> Any:
        if not plan.is_splat:
            value = value.reshape((*value.shape[:axis], count, plan.size, *value.shape[axis + 1 :]))
        return _moved(value, axis, 0)

    triples = zip(inputs, plan.input_axes, batched, strict=True)
    return Folded(
        [value if axis is None else join(value, axis, flag) for value, axis, flag in triples],
        lambda outputs: list(map(part, outputs, plan.output_axes)),
    )
