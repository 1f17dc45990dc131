"""Lowered arguments and outputs are nested in lists and tuples, and autograd takes them flat."""

from collections.abc import Callable, Iterable
from typing import Any

import torch

Nest = Callable[[Iterable[Any]], Any]


def leaves(value: Any) -> list[Any]:
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in leaves(item)]
    return [value]


def tensors_in(value: Any) -> list[torch.Tensor]:
    return [leaf for leaf in leaves(value) if isinstance(leaf, torch.Tensor)]


def map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, list | tuple):
        items = [map_leaves(function, item) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return function(value)


def flatten(value: Any) -> tuple[list[Any], Nest]:
    """The leaves, and a function that nests others in the same way."""
    outline = map_leaves(lambda leaf: None, value)

    def nest(items: Iterable[Any]) -> Any:
        rest = iter(items)
        return map_leaves(lambda leaf: next(rest), outline)

    return leaves(value), nest
