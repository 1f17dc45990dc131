"""The rules that an argument's `values` may list."""

from dataclasses import dataclass
from typing import NamedTuple

from opwright_runtime._language.syntax import Node, is_omitted, parse


class Meaning(NamedTuple):
    sentence: str  # for the docs; `{0}` is the bound
    integers_only: bool

    @property
    def has_bound(self) -> bool:
        return "{0}" in self.sentence


MEANINGS = {
    "index": Meaning("at least 0 and below `{0}`", True),
    "nonnegative": Meaning("not negative", False),
    "at_least": Meaning("at least `{0}`", False),
    "below": Meaning("below `{0}`", False),
    "axis": Meaning("at least minus `{0}` and below `{0}`", True),
    "sorted": Meaning("sorted", False),
    "increasing": Meaning("sorted, with no repeats", False),
    "offsets": Meaning("sorted, from 0 at the start to `{0}` at the end", True),
    "permutation": Meaning("a permutation along the last axis", True),
}


@dataclass(frozen=True)
class ValueRule:
    name: str
    arguments: tuple[Node, ...]
    guard: Node | None


def parse_value_rule(text: str) -> ValueRule | Node:
    """Parse one of `MEANINGS`, or else a condition."""
    whole = rule = parse(text)
    guard = None
    if whole.kind == "if" and is_omitted(whole.children[2]):
        rule, guard, _ = whole.children
    if rule.kind in ("name", "call") and rule.value in MEANINGS:
        return ValueRule(rule.value, rule.children, guard)
    return whole
