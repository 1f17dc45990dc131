"""A value rule as an argument's `values` lists it, and as it applies to one call."""

from dataclasses import dataclass
from typing import NamedTuple

from opwright_runtime.language.meanings import MEANINGS, Bounds, Interval, Meaning
from opwright_runtime.language.syntax import Node, is_omitted, parse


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
    bounds: Bounds
    reason: str  # for the message: where the bounds come from, and the spec's advice

    @property
    def meaning(self) -> Meaning:
        return MEANINGS[self.rule]

    @property
    def interval(self) -> Interval:
        return self.meaning.interval(self.bounds)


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
