"""The rules that an argument's `values` may list.

Each is one record. The checks, a backend's faster ones, Dask, `diff` and the docs read its fields,
and none of them knows a rule by its name.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

from opwright_runtime._language.syntax import Node, is_omitted, parse

LOWEST, HIGHEST = -(2**63), 2**63 - 1


class Interval(NamedTuple):
    """What every value must be. An end that is a tuple has one limit for each column."""

    at_least: Any = None
    above: Any = None
    at_most: Any = None
    below: Any = None


@dataclass(frozen=True)
class Meaning:
    sentence: str  # for the docs; `{0}` and `{1}` are the bounds
    interval: Callable[..., Interval] = Interval  # takes the bounds
    _: KW_ONLY
    integers_only: bool = False
    by_column: bool = False  # its bound may be several sizes
    least_step: int | None = None  # from each value, or row, to the next: 0, or 1 for no repeats
    spans: bool = False  # a vector whose first value is `at_least`, and whose last is `at_most`
    # Along the last axis no two are equal modulo `below`, which is that axis's size by default.
    distinct: bool = False
    of_axes: bool = False  # the values name axes

    @property
    def arity(self) -> int:
        return self.sentence.count("{0}") and 1 + ("{1}" in self.sentence)

    @property
    def holds_in_parts(self) -> bool:
        """Whether each part of an array that keeps the rule keeps it too."""
        return not (self.spans or self.distinct)


def _axes_of(rank: Any) -> Interval:
    return Interval(at_least=-rank, below=rank)


MEANINGS = {
    "index": Meaning(
        "at least 0 and below `{0}`",
        lambda n: Interval(at_least=0, below=n),
        integers_only=True,
        by_column=True,
    ),
    "nonnegative": Meaning("not negative", lambda: Interval(at_least=0)),
    "at_least": Meaning("at least `{0}`", lambda low: Interval(at_least=low)),
    "above": Meaning("above `{0}`", lambda low: Interval(above=low)),
    "at_most": Meaning("at most `{0}`", lambda high: Interval(at_most=high)),
    "below": Meaning("below `{0}`", lambda high: Interval(below=high)),
    "between": Meaning("from `{0}` to `{1}`", lambda low, high: Interval(low, at_most=high)),
    "axis": Meaning(
        "at least minus `{0}` and below `{0}`", _axes_of, integers_only=True, of_axes=True
    ),
    "axes": Meaning(
        "at least minus `{0}` and below `{0}`, with no axis twice",
        _axes_of,
        integers_only=True,
        distinct=True,
        of_axes=True,
    ),
    "sorted": Meaning("sorted", least_step=0),
    "increasing": Meaning("sorted, with no repeats", least_step=1),
    "offsets": Meaning(
        "sorted, from 0 at the start to `{0}` at the end",
        lambda n: Interval(at_least=0, at_most=n),
        integers_only=True,
        least_step=0,
        spans=True,
    ),
    "permutation": Meaning(
        "a permutation along the last axis",
        lambda: Interval(at_least=0),
        integers_only=True,
        distinct=True,
    ),
}


@dataclass(frozen=True)
class ValueRule:
    name: str
    arguments: tuple[Node, ...]
    guard: Node | None

    @property
    def meaning(self) -> Meaning:
        return MEANINGS[self.name]


class ValueCheck(NamedTuple):
    """A value rule whose bounds have been worked out for one call."""

    argument: str
    item: int | None  # of a list
    rule: str
    bounds: tuple[Any, ...]
    reason: str  # for the message: where the bounds come from, and the spec's advice

    @property
    def meaning(self) -> Meaning:
        return MEANINGS[self.rule]

    @property
    def interval(self) -> Interval:
        return self.meaning.interval(*self.bounds)

    def closed_range(self) -> tuple[int, int] | None:
        """The lowest and the highest integer allowed, if all its ends are ints of 64 bits."""
        interval = self.interval
        if any(type(end) is not int for end in interval if end is not None):
            return None
        low = interval.at_least if interval.above is None else interval.above + 1
        high = interval.at_most if interval.below is None else interval.below - 1
        ends = LOWEST if low is None else low, HIGHEST if high is None else high
        return ends if all(LOWEST <= end <= HIGHEST for end in ends) else None


def parse_value_rule(text: str) -> ValueRule | Node:
    """Parse one of `MEANINGS`, or else a condition."""
    whole = rule = parse(text)
    guard = None
    if whole.kind == "if" and is_omitted(whole.children[2]):
        rule, guard, _ = whole.children
    # A bare name may be a bool attr, which a rule with bounds must not hide.
    if rule.value in MEANINGS and (rule.kind == "call" or _is_bare_rule(rule)):
        return ValueRule(rule.value, rule.children, guard)
    return whole


def _is_bare_rule(rule: Node) -> bool:
    return rule.kind == "name" and not MEANINGS[rule.value].arity
