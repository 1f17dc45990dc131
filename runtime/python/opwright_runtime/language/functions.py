"""The functions that rules may call. Among sizes, None is one that is not known yet."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

Shape: TypeAlias = tuple[Any, ...]
Kind: TypeAlias = Literal["int", "float", "bool", "string", "sizes", "list", "dtype", "choices"]
Axes: TypeAlias = int | Shape

MAX_RANK = 64  # NumPy's


class RuleError(ValueError):
    """The arguments break a rule."""


class AxisRuleError(RuleError, IndexError):
    """They name an axis that is not there."""


class Function(NamedTuple):
    apply: Callable[..., Any]
    parameters: tuple[Kind | Literal["axes"], ...]  # `axes` is one integer or several
    result: Kind
    optional: int = 0  # how many of the last may be left out
    may_be_absent: tuple[int, ...] = ()  # these get None for an argument that is not given


def is_complete(shape: Any) -> bool:
    """Whether all is known of a shape, or of lists of them."""
    return all(map(is_complete, shape)) if isinstance(shape, list | tuple) else shape is not None


def in_words(items: Sequence[object]) -> str:
    """As in `a, b and c`."""
    words = list(map(str, items))
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def broadcast(*shapes: Shape) -> Shape:
    result = tuple(shapes[0]) if shapes else ()
    for shape in shapes:
        if shape == result or not shape:
            continue
        longer, shorter = (result, shape) if len(result) >= len(shape) else (shape, result)
        sizes = list(longer)
        for axis, size in enumerate(shorter, len(longer) - len(shorter)):
            other = sizes[axis]
            if size in (1, other):
                continue
            if other == 1 or other is None:
                sizes[axis] = size
            elif size is not None:
                raise RuleError(f"the shapes {in_words(shapes)} do not broadcast")
        result = tuple(sizes)
    return result


def size_by_size(function: Callable[..., Any], *operands: Any) -> Any:
    """Apply a function of numbers to numbers, or to each place of shapes that are equally long."""
    shapes = [x for x in operands if isinstance(x, tuple)]
    if not shapes:
        return function(*operands)
    if any(len(shape) != len(shapes[0]) for shape in shapes):
        raise RuleError(f"the shapes {in_words(shapes)} differ in length")
    columns = [x if isinstance(x, tuple) else (x,) * len(shapes[0]) for x in operands]
    return tuple(None if None in row else function(*row) for row in zip(*columns, strict=True))


def _over_sizes(function: Callable[..., Any]) -> Callable[..., Any]:
    def apply(sizes: Any, *others: Any) -> Any:
        if others:
            return size_by_size(function, sizes, *others)
        return None if None in sizes else function(sizes)

    return apply


class _UnknownAxisError(Exception):
    pass


def several(axes: Axes) -> Shape:
    return axes if isinstance(axes, tuple) else (axes,)


def _places(axes: Axes, rank: int) -> list[int]:
    places = []
    for axis in several(axes):
        if axis is None:
            raise _UnknownAxisError
        if not -rank <= axis < rank:
            raise AxisRuleError(f"there is no axis {axis} among {rank}")
        places.append(axis % rank)
    return places


def _distinct_places(axes: Axes, rank: int) -> list[int]:
    places = _places(axes, rank)
    if len(set(places)) < len(places):
        raise RuleError(f"an axis comes twice among {axes}")
    return places


def reduced(shape: Shape, axes: Axes | None, keepdims: bool = False) -> Shape:
    if axes is None:
        return (1,) * len(shape) if keepdims else ()
    axis = axes[0] if type(axes) is tuple and len(axes) == 1 else axes
    if type(axis) is int and -len(shape) <= axis < len(shape):
        sizes = list(shape)
        if keepdims:
            sizes[axis] = 1
        else:
            del sizes[axis]
        return tuple(sizes)
    gone = _distinct_places(axes, len(shape))
    return tuple(1 if i in gone else n for i, n in enumerate(shape) if keepdims or i not in gone)


def picked(shape: Shape, axes: Axes) -> Shape:
    return tuple(shape[place] for place in _places(axes, len(shape)))


def inserted(shape: Shape, axes: Axes, sizes: Axes = 1) -> Shape:
    rank = len(shape) + len(several(axes))
    places, old = _distinct_places(axes, rank), iter(shape)
    return replaced(tuple(1 if i in places else next(old) for i in range(rank)), axes, sizes)


def replaced(shape: Shape, axes: Axes | None, sizes: Axes) -> Shape:
    if axes is None:
        axes = tuple(range(-len(several(sizes)), 0))
    places = _places(axes, len(shape))
    each = sizes if isinstance(sizes, tuple) else (sizes,) * len(places)
    if len(each) != len(places):
        raise RuleError(f"there are {len(each)} sizes for {len(places)} axes")
    new = dict(zip(places, each, strict=True))
    return tuple(new.get(i, size) for i, size in enumerate(shape))


def moved(shape: Shape, source: Axes, destination: Axes) -> Shape:
    return inserted(reduced(shape, source), destination, picked(shape, source))


def reshaped(shape: Shape, sizes: Axes) -> Shape:
    wanted = several(sizes)
    known = [size for size in wanted if size != -1]
    if None in shape or None in wanted:
        return tuple(None if size == -1 else size for size in wanted)
    total, rest, free = math.prod(shape), math.prod(known), len(wanted) - len(known)
    if free > 1 or ((rest == 0 or total % rest != 0) if free else total != rest):
        raise RuleError(f"the {total} values of the shape {shape} do not fill {wanted}")
    return tuple(total // rest if size == -1 else size for size in wanted)


def with_rank(shape: Shape, rank: int) -> Shape:
    if rank > MAX_RANK:
        raise RuleError(f"an array has at most {MAX_RANK} axes, not {rank},")
    return (1,) * max(rank - len(shape), 0) + shape


def _of_shape(apply: Callable[..., Shape], *parameters: Any, **options: Any) -> Function:
    def unless_unknown(*arguments: Any) -> Shape | None:
        try:
            return apply(*arguments)
        except _UnknownAxisError:
            return None

    return Function(unless_unknown, ("sizes", *parameters), "sizes", **options)


# `abs`, `min`, `max`, `len` and `broadcast` take more than their records can say.
FUNCTIONS: Mapping[str, Function] = {
    "abs": Function(lambda x: size_by_size(abs, x), ("int",), "int"),
    "len": Function(len, ("sizes",), "int"),
    "broadcast": Function(broadcast, ("sizes",), "sizes"),
    "min": Function(_over_sizes(min), ("sizes",), "int"),
    "max": Function(_over_sizes(max), ("sizes",), "int"),
    "sum": Function(_over_sizes(sum), ("sizes",), "int"),
    "prod": Function(_over_sizes(math.prod), ("sizes",), "int"),
    "reduced": _of_shape(reduced, "axes", "bool", optional=1, may_be_absent=(1,)),
    "picked": _of_shape(picked, "axes"),
    "inserted": _of_shape(inserted, "axes", "axes", optional=1),
    "replaced": _of_shape(replaced, "axes", "axes", may_be_absent=(1,)),
    "moved": _of_shape(moved, "axes", "axes"),
    "reshaped": _of_shape(reshaped, "axes"),
    "with_rank": _of_shape(with_rank, "int"),
}
# Each takes the name of an input, and reads its shape.
SHAPE_FUNCTIONS: Mapping[str, Callable[[Shape], Any]] = {
    "shape": tuple,
    "rank": len,
    "size": FUNCTIONS["prod"].apply,
}
# These take names too, and not the values behind them.
OF_NAMES = (*SHAPE_FUNCTIONS, "given", "common_shape")
