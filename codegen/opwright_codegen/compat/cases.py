"""Runs a function once for each way in which its questions about unknown sizes can be answered.

Whatever cannot be worked out is taken to be possible. So a case may be one that no real call
gives, but no real call is missed.
"""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from opwright_codegen.compat.arithmetic import (
    ONE,
    ZERO,
    Facts,
    Inequality,
    Linear,
    Unknown,
    total,
)

MAX_CASES = 2000

T = TypeVar("T")


class TooManyCasesError(Exception):
    pass


class RefusedError(Exception):
    """The call breaks a rule."""


def require(condition: bool | None) -> None:
    if condition is False:
        raise RefusedError


@dataclass(frozen=True, eq=False)
class UnknownSizes:
    """Any number of unknown integers."""

    length: Linear
    nonnegative: bool


Sizes: TypeAlias = tuple[Linear | UnknownSizes, ...]


def length(sizes: Sizes) -> Linear:
    return total(item.length if isinstance(item, UnknownSizes) else ONE for item in sizes)


def explore(function: Callable[["SymbolicCase"], T]) -> Iterator[T]:
    waiting: list[list[bool]] = [[]]
    no_facts = Facts()
    for _ in range(MAX_CASES):
        yield function(SymbolicCase(waiting.pop(), waiting, no_facts))
        if not waiting:
            return
    raise TooManyCasesError


class SymbolicCase:
    def __init__(self, answers: list[bool], waiting: list[list[bool]], facts: Facts) -> None:
        """One path through the questions.

        The first questions get `answers`. Each later one gets yes, and the path on which it gets
        no is added to `waiting`.
        """
        self._answers, self._waiting = answers, waiting
        self._asked = 0
        self._numbers = itertools.count()
        self._facts = facts
        self._contents: dict[UnknownSizes, Sizes] = {}
        self._results: list[tuple[str, tuple[Any, ...], Any]] = []

    def choose(self) -> bool:
        if self._asked == len(self._answers):
            self._waiting.append([*self._answers, False])
            self._answers.append(True)
        self._asked += 1
        return self._answers[self._asked - 1]

    def number(self, *, is_integer: bool = True, nonnegative: bool = False) -> Linear:
        value = Linear(terms=((Unknown(next(self._numbers), is_integer), 1),))
        if nonnegative:
            self.assume(ZERO, value)
        return value

    def run(self, count: Linear | None = None, *, nonnegative: bool = True) -> UnknownSizes:
        return UnknownSizes(count or self.number(nonnegative=True), nonnegative)

    def assume(self, *ascending: Linear) -> None:
        for low, high in itertools.pairwise(ascending):
            self._facts = self._facts.with_fact(Inequality(high - low))

    def at_most(self, low: Linear, high: Linear) -> bool:
        claim = Inequality(high - low)
        if not self._facts.allow(claim.negated()):
            return True
        if not self._facts.allow(claim):
            return False
        answer = self.choose()
        self._facts = self._facts.with_fact(claim if answer else claim.negated())
        return answer

    def surely_equal(self, left: Any, right: Any) -> bool:
        if isinstance(left, tuple) and isinstance(right, tuple):
            left, right = self.expand(left), self.expand(right)
            return len(left) == len(right) and all(map(self.surely_equal, left, right))
        if isinstance(left, Linear) and isinstance(right, Linear) and left != right:
            above = (Inequality(x, strict=True) for x in (left - right, right - left))
            return not any(map(self._facts.allow, above))
        return bool(left == right)

    def apply(self, function: str, *arguments: Any, make: Callable[[], T]) -> T:
        """The result of a function of which we know only that equal arguments give the same."""
        result: T
        for name, earlier, result in self._results:
            if (name, len(earlier)) == (function, len(arguments)) and all(
                map(self.surely_equal, earlier, arguments)
            ):
                return result
        result = make()
        self._results.append((function, arguments, result))
        return result

    def holds(self, predicate: str, *arguments: Any) -> bool:
        return self.apply(predicate, *arguments, make=self.choose)

    def equal(self, left: Linear | Sizes, right: Linear | Sizes) -> bool:
        if isinstance(left, Linear) and isinstance(right, Linear):
            return self.at_most(left, right) and self.at_most(right, left)
        assert isinstance(left, tuple) and isinstance(right, tuple)
        if not self.equal(length(left), length(right)):
            return False
        for item in self.expand(left):
            head, right = self.split(right, length((item,)))
            if isinstance(item, Linear):
                if not self.equal(item, self.only(head)):
                    return False
            elif not self.surely_equal((item,), head):
                if not self.holds("==", (item,), head):
                    return False
                if item not in self._contents and item not in self.expand(head):
                    self._contents[item] = head
        return True

    def expand(self, sizes: Sizes) -> Sizes:
        """Put in what has been learnt of each run."""
        items: list[Linear | UnknownSizes] = []
        for item in sizes:
            if isinstance(item, UnknownSizes) and item in self._contents:
                items += self.expand(self._contents[item])
            elif isinstance(item, Linear) or self._facts.allow(Inequality(item.length - 1)):
                items.append(item)
        return tuple(items)

    def split(self, sizes: Sizes, position: Linear) -> tuple[Sizes, Sizes]:
        """`position` must be known to lie from 0 to the length."""
        sizes = self.expand(sizes)
        for i, item in enumerate(sizes):
            if self.surely_equal(position, ZERO):
                return sizes[:i], sizes[i:]
            if self.surely_equal(position, length(sizes[i:])):
                break
            if self.at_most(length((item,)), position):
                position -= length((item,))
            elif isinstance(item, Linear):
                return sizes[:i], sizes[i:]
            else:
                first = UnknownSizes(position, item.nonnegative)
                second = UnknownSizes(item.length - position, item.nonnegative)
                self._contents[item] = (first, second)
                return (*sizes[:i], first), (second, *sizes[i + 1 :])
        return sizes, ()

    def only(self, sizes: Sizes) -> Linear:
        """The one item of sizes whose length is known to be 1."""
        for item in self.expand(sizes):
            if isinstance(item, Linear):
                return item
            if self.at_most(ONE, item.length):
                size = self.number(nonnegative=item.nonnegative)
                self._contents[item] = (size,)
                return size
        return self.number()  # no real call gets here

    def position(self, index: Linear, count: Linear) -> Linear | None:
        """Where an index that may be negative points, or None if it is out of range."""
        if self.at_most(ZERO, index):
            return None if self.at_most(count, index) else index
        return index + count if self.at_most(ZERO, index + count) else None
