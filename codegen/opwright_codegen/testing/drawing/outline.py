"""Settles the shapes of a call, and the values that its rules read, one number at a time.

The rules take None for what is not known yet. So each choice is held against all of them at once,
and nothing here needs to understand a rule.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from opwright_codegen.model import Argument, Op
from opwright_codegen.testing.drawing.choices import Choices, DeadEndError
from opwright_runtime.language.meanings import Offsets
from opwright_runtime.language.rules import Rules, declared_rank
from opwright_runtime.language.scope import Scope, equal
from opwright_runtime.language.syntax import parse_shape
from opwright_runtime.language.value_rules import ValueCheck
from opwright_runtime.tooling import value_checks

RANKS = (0, 1, 1, 1, 2, 2, 2, 3, 3, 4)
_FURTHER_RANKS = (1, 2, 0, 3, 4, 5, 6, 7, 8)
_FURTHER_SIZES = (*range(1, 10), 0, *range(10, 33))
_FREE_ELEMENTS = 2100  # in one input, unless the rules ask for more
_ELEMENTS = 20_000  # in any input or output, likewise
_MODEST_SIZE = 5
_LONG_SIZE = 32  # A call has one such size at most, since kernels may be quadratic.
LARGE_CALL = "bulk"  # the label under which a `LargeCall` is pinned


class LargeCall(NamedTuple):
    """Asks for a large call, as far as the rules allow one."""

    rows: int  # the first size of each input
    width: int | None  # the last size of each input that holds rows of numbers
    elements: int  # the most in any input or output


class ShapeSolver:
    def __init__(
        self,
        op: Op,
        rules: Rules,
        choices: Choices,
        sizes: Sequence[int],
        constants: Sequence[int],
        wanted: tuple[str, Any] | None,
    ) -> None:
        """`constants` are sizes that the spec mentions. `wanted` is an output and its shape."""
        self._op, self._rules, self._choices = op, rules, choices
        self._sizes, self._constants, self._wanted = sizes, constants, wanted
        self.shapes: dict[str, Any] = {}
        self.values: dict[str, Any] = {}
        self.scope = Scope({}, {})
        self._used = [x for x in wanted[1] if x is not None] if wanted else []
        self._largest = 0
        self._large: LargeCall | None = choices.pins.get(LARGE_CALL)

    def settle(self, put: Callable[[Any], None], candidates: Iterable[Any]) -> Any:
        """Keep the first candidate that breaks no rule."""
        tried = []
        for candidate in candidates:
            if candidate not in tried:
                tried.append(candidate)
                put(candidate)
                if self.holds():
                    return candidate
        raise DeadEndError

    def holds(self) -> bool:
        try:
            scope = self._rules.solve(self.shapes, self.values)
            if not all(self._can_hold(scope, x) for x in list(self._rules.value_checks(scope))):
                return False
            outputs = self._rules.output_shapes(scope)
        except ValueError:
            return False
        if self._wanted:
            name, shape = self._wanted
            if equal(outputs[[x.name for x in self._op.outputs].index(name)], shape) is False:
                return False
        self.scope = scope
        return True

    def _can_hold(self, scope: Scope, check: ValueCheck) -> bool:
        meaning = check.meaning
        if any(isinstance(bound, tuple) and None in bound for bound in check.bounds):
            return True
        value = _item(scope.values.get(check.argument), check.item)
        if check.argument in self.values and value is not None:
            known = [x for x in value if x is not None] if isinstance(value, tuple) else value
            is_part = isinstance(value, tuple) and len(known) < len(value)
            if not is_part or meaning.holds_in_parts or meaning.of_axes:
                value_checks.enforce(check, np.array(known))
        shape = _item(self.shapes.get(check.argument), check.item)
        if shape is None:
            return True
        low, _, _, stop = check.interval
        if isinstance(stop, tuple) and equal(shape[-1:], (len(stop),)) is False:
            return False
        if None in shape:
            return True
        if isinstance(meaning, Offsets):
            return len(shape) == 1 and shape[0] >= 1 + (check.interval.at_most != low)
        if 0 in shape or low is None or stop is None:
            return True
        room = math.prod(stop) if isinstance(stop, tuple) else stop - low
        is_one_run = len(shape) == 1 + isinstance(stop, tuple)
        all_differ = is_one_run and (meaning.distinct or meaning.least_step)
        return bool(room >= shape[0] if all_differ else room > 0)

    def size_candidates(self, others: Sequence[Any] = ()) -> Iterable[int]:
        """A drawn size, and then those that may do if the rules refuse it."""
        size = self._choices.one(self._sizes if self._large else [*self._sizes, *self._used[-3:]])
        if self._large:
            size = size if size * _count(others) <= self._large.elements else 2
        elif size * _count(others) > _FREE_ELEMENTS or min(size, self._largest) > _LONG_SIZE:
            size = 2 if 2 * _count(others) <= _FREE_ELEMENTS else 1
        return itertools.chain([size], reversed(self._used), self._constants, _FURTHER_SIZES)

    def use(self, size: int) -> None:
        self._used.append(size)
        self._largest = max(self._largest, size)

    def settle_shape(self, x: Argument, item: int | None, is_of_sizes: bool) -> tuple[int, ...]:
        """`is_of_sizes` says that it is a vector of sizes, whose length is drawn as a rank."""
        shape: list[Any] = []

        def put() -> None:
            if item is None:
                self.shapes[x.name] = tuple(shape)
            else:
                self.shapes[x.name][item] = tuple(shape)
            if is_of_sizes and shape[0] is not None:
                self.put_value(x.name, item, (None,) * shape[0])

        def put_rank(rank: int) -> None:
            shape[:] = [None] * rank
            put()

        label = f"rank {x.name}"
        if (rank := declared_rank(x)) is not None:
            ranks = [rank]
        elif (expected := self._expected(x, item)) is not None:
            ranks = [len(expected)]
        else:
            ranks = [self._choices.one((2, 2, 3, 1, 0) if x.opaque else RANKS, label)]
        self._choices.features[label] = self.settle(put_rank, [*ranks, *_FURTHER_RANKS])
        for axis in range(len(shape)):

            def put_size(size: int, axis: int = axis) -> None:
                shape[axis] = size
                put()

            expected = self._expected(x, item)
            if expected and len(expected) == len(shape) and expected[axis] is not None:
                self.settle(put_size, [expected[axis]] if expected[axis] >= 0 else [])
            elif is_of_sizes:
                self.settle(put_size, [self._choices.one(RANKS), *_FURTHER_RANKS])
            else:
                asked = self._large_sizes(x, axis, len(shape))
                self.use(self.settle(put_size, itertools.chain(asked, self.size_candidates(shape))))
        return tuple(shape)

    def _large_sizes(self, x: Argument, axis: int, rank: int) -> list[int]:
        if self._large is None:
            return []
        if axis == 0:
            return [self._large.rows]
        holds_rows = axis == rank - 1 and not (x.opaque or x.values)
        return [self._large.width] if holds_rows and self._large.width else []

    def put_value(self, name: str, item: int | None, value: Any) -> None:
        if item is not None:
            items = self.values.get(name) or (None,) * len(self.shapes[name])
            value = (*items[:item], value, *items[item + 1 :])
        self.values[name] = value

    def _expected(self, x: Argument, item: int | None) -> Any:
        self.scope.item = item
        try:
            return self.scope.evaluate(parse_shape(x.shape)) if x.shape else None
        except ValueError:
            raise DeadEndError from None
        finally:
            self.scope.item = None

    def require_modest(self) -> None:
        """Give up on a call that is large because of what was drawn."""
        shapes = [*self.shapes.values(), *self._rules.output_shapes(self.scope)]
        each = [x for shape in shapes for x in (shape if isinstance(shape, list) else [shape])]
        most = self._large.elements if self._large else _ELEMENTS
        if self._largest > _MODEST_SIZE and any(_count(x or ()) > most for x in each):
            raise DeadEndError


def _count(sizes: Sequence[Any]) -> int:
    return math.prod(size or 1 for size in sizes)


def _item(value: Any, item: int | None) -> Any:
    return value if item is None or value is None else value[item]
