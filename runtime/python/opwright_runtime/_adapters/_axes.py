"""Reads from a shape rule which size each axis of an array stands for."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from opwright_runtime.language.scope import Scope
from opwright_runtime.language.signature import Argument
from opwright_runtime.language.syntax import Node, parse_shape

Label: TypeAlias = tuple[str, int]  # a size's name, and a place in it if it is a splat
_NAMELESS: Label = ("_", 0)


def label_axes(argument: Argument, rank: int, scope: Scope) -> list[Label]:
    if not argument.shape:
        return [_NAMELESS] * rank
    runs = _runs(argument.shape, rank, scope)
    return [(name, i) for name, width in runs for i in range(1 if width is None else width)]


def places_of(name: str, argument: Argument, rank: int, scope: Scope) -> list[int]:
    """The axis at which each mention of a size or a splat starts."""
    places, axis = [], 0
    for other, width in _runs(argument.shape, rank, scope) if argument.shape else ():
        if other == name:
            places.append(axis)
        axis += 1 if width is None else width
    return places


def _runs(shape: str, rank: int, scope: Scope) -> list[tuple[str, int | None]]:
    """Each item of a rule by name, with its number of axes if it is a splat."""
    rule = parse_shape(shape)
    while rule.kind == "if":
        rule = rule.children[0 if _known(rule.children[1], scope) else 2]
    items = rule.children
    for i, item in enumerate(items):
        if item.kind == "at":
            size, position = item.children
            axis = _known(position, scope) % rank
            before = _run(items[:i], axis, scope)
            return [*before, (size.text, None), *_run(items[i + 1 :], rank - axis - 1, scope)]
    return list(_run(items, rank, scope))


def _known(node: Node, scope: Scope) -> int:
    value: int | None = scope.evaluate(node)
    if value is None:
        raise ValueError(f"{node.text} must be known before anything is computed")
    return value


def _run(items: Sequence[Node], rank: int, scope: Scope) -> Iterator[tuple[str, int | None]]:
    sizes = [scope.evaluate(x.children[0]) if x.kind == "splat" else (None,) for x in items]
    spare = rank - sum(len(each or ()) for each in sizes)
    for item, each in zip(items, sizes, strict=True):
        if item.kind == "splat":
            yield item.children[0].text, spare if each is None else len(each)
        else:
            yield item.text, None
