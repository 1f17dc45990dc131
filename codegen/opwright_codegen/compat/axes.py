"""The functions that remove, pick and insert axes, on shapes that are not known.

With one axis they are worked out. With several, all that is known of the result is its length, and
that equal arguments give the same.
"""

from functools import partial
from typing import Any

from opwright_codegen.compat.arithmetic import ONE, ZERO, Linear
from opwright_codegen.compat.cases import RefusedError, Sizes, SymbolicCase, length, require


def several(axes: Linear | Sizes) -> Sizes:
    return axes if isinstance(axes, tuple) else (axes,)


def only_item(case: SymbolicCase, sizes: Sizes) -> Linear | None:
    return case.only(sizes) if case.surely_equal(length(sizes), ONE) else None


def require_axes(case: SymbolicCase, axes: Sizes, rank: Linear, *, distinct: bool) -> None:
    """Shared with the value rules `axis` and `axes`, so a function takes what they accept."""
    for item in case.expand(axes):
        if isinstance(item, Linear):
            require(case.position(item, rank) is not None)
        else:
            require(case.holds("axes in range", (item,), rank))
    if distinct and not case.at_most(length(axes), ONE):
        require(case.at_most(length(axes), rank) and case.holds("distinct axes", axes, rank))


class AxisFunctions:
    """A method for each function of that name in the runtime."""

    def __init__(self, case: SymbolicCase) -> None:
        self._case = case

    def _unknown(
        self, function: str, count: Linear, *arguments: Any, signed: bool = False
    ) -> Sizes:
        run = partial(self._case.run, count, nonnegative=not signed)
        return (self._case.apply(function, *arguments, make=run),)

    def _around(self, shape: Sizes, axis: Linear) -> tuple[Sizes, Sizes, Sizes]:
        case = self._case
        if (position := case.position(axis, length(shape))) is None:
            raise RefusedError
        before, rest = case.split(shape, position)
        return before, *case.split(rest, ONE)

    def reduced(self, shape: Sizes, axes: Any, keepdims: bool = False) -> Sizes:
        if axes is None:
            return self._unknown("ones", length(shape), length(shape)) if keepdims else ()
        if axis := only_item(self._case, axes := several(axes)):
            before, _, after = self._around(shape, axis)
            return (*before, ONE, *after) if keepdims else before + after
        require_axes(self._case, axes, length(shape), distinct=True)
        count = length(shape) - (ZERO if keepdims else length(axes))
        return self._unknown("reduced", count, shape, axes, keepdims)

    def picked(self, shape: Sizes, axes: Any) -> Sizes:
        axes = self._case.expand(several(axes))
        require_axes(self._case, axes, length(shape), distinct=False)
        parts = (
            self._around(shape, x)[1]
            if isinstance(x, Linear)
            else self._unknown("picked", x.length, shape, (x,))
            for x in axes
        )
        return sum(parts, ())

    def inserted(self, shape: Sizes, axes: Any, sizes: Any = ONE) -> Sizes:
        case, axes = self._case, several(axes)
        rank = length(shape) + length(axes)
        require_axes(case, axes, rank, distinct=True)
        require(isinstance(sizes, Linear) or case.equal(length(sizes), length(axes)))
        if (axis := only_item(case, axes)) and (position := case.position(axis, rank)):
            before, after = case.split(shape, position)
            return before + several(sizes) + after
        return self._unknown("inserted", rank, shape, axes, sizes, signed=self._is_signed(sizes))

    def replaced(self, shape: Sizes, axes: Any, sizes: Any) -> Sizes:
        case, count = self._case, length(several(sizes))
        if axes is None:
            require(case.at_most(count, length(shape)))
            return case.split(shape, length(shape) - count)[0] + several(sizes)
        require_axes(case, axes := several(axes), length(shape), distinct=False)
        require(isinstance(sizes, Linear) or case.equal(count, length(axes)))
        if axis := only_item(case, axes):
            before, _, after = self._around(shape, axis)
            return before + several(sizes) + after
        signed = self._is_signed(sizes)
        return self._unknown("replaced", length(shape), shape, axes, sizes, signed=signed)

    def moved(self, shape: Sizes, source: Any, destination: Any) -> Sizes:
        return self.inserted(self.reduced(shape, source), destination, self.picked(shape, source))

    def reshaped(self, shape: Sizes, sizes: Any) -> Sizes:
        require(self._case.holds("fills", shape, several(sizes)))
        return self._unknown("reshaped", length(several(sizes)), shape, several(sizes), signed=True)

    def with_rank(self, shape: Sizes, rank: Linear) -> Sizes:
        if self._case.at_most(rank, length(shape)):
            return shape
        return self._unknown("ones", rank - length(shape), rank - length(shape)) + shape

    def _is_signed(self, sizes: Linear | Sizes) -> bool:
        return not all(
            self._case.at_most(ZERO, x) if isinstance(x, Linear) else x.nonnegative
            for x in several(sizes)
        )
