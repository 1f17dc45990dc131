"""Linear expressions over unknowns, and whether inequalities between them can all hold."""

import functools
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, TypeAlias

_MAX_DERIVED = 400

Exact: TypeAlias = int | Fraction


class Unknown(NamedTuple):
    number: int
    is_integer: bool


@dataclass(frozen=True)
class Linear:
    constant: Exact = 0
    terms: tuple[tuple[Unknown, Exact], ...] = ()  # sorted, with no zero coefficient

    def __add__(self, other: "Linear | int") -> "Linear":
        if isinstance(other, int):
            return Linear(self.constant + other, self.terms)
        sums: dict[Unknown, Exact] = defaultdict(int, self.terms)
        for unknown, coefficient in other.terms:
            sums[unknown] += coefficient
        terms = tuple(sorted(term for term in sums.items() if term[1]))
        return Linear(self.constant + other.constant, terms)

    def __mul__(self, factor: Exact) -> "Linear":
        terms = tuple((unknown, coefficient * factor) for unknown, coefficient in self.terms)
        return Linear(self.constant * factor, terms if factor else ())

    def __neg__(self) -> "Linear":
        return self * -1

    def __sub__(self, other: "Linear | int") -> "Linear":
        return self + -other

    @property
    def is_integer(self) -> bool:
        whole = all(x.is_integer and factor.denominator == 1 for x, factor in self.terms)
        return whole and self.constant.denominator == 1


ZERO, ONE = Linear(), Linear(1)


def total(parts: Iterable[Linear]) -> Linear:
    return sum(parts, ZERO)


class Inequality(NamedTuple):
    """Says that `value` is at least zero, or above it if `strict`."""

    value: Linear
    strict: bool = False

    def negated(self) -> "Inequality":
        return Inequality(-self.value, not self.strict)

    @property
    def unknowns(self) -> set[Unknown]:
        return {unknown for unknown, _ in self.value.terms}

    def tightened(self) -> "Inequality":
        """Among integers, `2 * n > 1` is `n - 1 >= 0`."""
        terms = self.value.terms
        if not terms or not all(x.is_integer and factor.denominator == 1 for x, factor in terms):
            return self
        divisor, constant = math.gcd(*(int(factor) for _, factor in terms)), self.value.constant
        whole = math.ceil(constant) - 1 if self.strict else math.floor(constant)
        reduced = tuple((x, factor // divisor) for x, factor in terms)
        return Inequality(Linear(whole // divisor, reduced))


class Facts:
    """Inequalities that hold. It remembers its answers, since cases begin with the same facts."""

    def __init__(self, known: tuple[tuple[Inequality, set[Unknown]], ...] = ()) -> None:
        self._known = known
        self._extended: dict[Inequality, Facts] = {}
        self._allowed: dict[Inequality, bool] = {}

    def with_fact(self, fact: Inequality) -> "Facts":
        if fact not in self._extended:
            self._extended[fact] = Facts((*self._known, (fact, fact.unknowns)))
        return self._extended[fact]

    def allow(self, claim: Inequality) -> bool:
        if (allowed := self._allowed.get(claim)) is None:
            # Facts that share no unknown with the claim, even indirectly, cannot matter.
            related, reached, others = [claim], claim.unknowns, self._known
            while near := [x for x in others if not reached.isdisjoint(x[1])]:
                others = tuple(x for x in others if reached.isdisjoint(x[1]))
                related += [fact for fact, _ in near]
                reached = reached.union(*(unknowns for _, unknowns in near))
            allowed = self._allowed[claim] = _may_hold(tuple(related))
        return allowed


@functools.lru_cache(maxsize=2**14)
def _may_hold(facts: tuple[Inequality, ...]) -> bool:
    """False only if they cannot all hold. Eliminates one unknown at a time (Fourier-Motzkin)."""
    pending = [fact.tightened() for fact in facts]
    while len(pending) <= _MAX_DERIVED:
        # Of those that differ only in their constant, the tightest says it all.
        pending.sort(key=lambda fact: (-fact.value.constant, fact.strict))
        tightest = {fact.value.terms: fact for fact in pending}
        settled = tightest.pop((), Inequality(ONE))
        if settled.value.constant < 0 or (settled.strict and not settled.value.constant):
            return False
        if not tightest:
            return True
        pending = _eliminate_one(list(tightest.values()))
    return True


def _eliminate_one(facts: list[Inequality]) -> list[Inequality]:
    lower: dict[Unknown, list[tuple[Exact, Inequality]]] = defaultdict(list)
    upper: dict[Unknown, list[tuple[Exact, Inequality]]] = defaultdict(list)
    for fact in facts:
        for unknown, factor in fact.value.terms:
            (lower if factor > 0 else upper)[unknown].append((max(factor, -factor), fact))

    def cost(unknown: Unknown) -> tuple[bool, int]:
        # With a coefficient of 1, elimination loses nothing of what integers imply.
        scaled = any(factor != 1 for factor, _ in lower[unknown] + upper[unknown])
        return scaled, len(lower[unknown]) * len(upper[unknown])

    if unbounded := lower.keys() ^ upper.keys():
        return [fact for fact in facts if not fact.unknowns & unbounded]
    chosen = min(sorted(lower), key=cost)
    return [fact for fact in facts if chosen not in fact.unknowns] + [
        Inequality(low.value * b + high.value * a, low.strict or high.strict).tightened()
        for a, low in lower[chosen]
        for b, high in upper[chosen]
    ]
