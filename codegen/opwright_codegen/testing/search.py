"""Looks for a call that fails, with Hypothesis, and shrinks it."""

import functools
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, TypeAlias

import hypothesis
from hypothesis import strategies
from hypothesis.errors import HypothesisException

from opwright_codegen.testing.cases import Case, arrays_of
from opwright_codegen.testing.drawing.arguments import SMALL, Drawer
from opwright_codegen.testing.drawing.choices import Choices, DeadEndError, Feature
from opwright_codegen.testing.errors import FailureError, InvalidCaseError

_Drawn: TypeAlias = tuple[Case, dict[str, Any]]

_SHRINKING_CASES = 300


class _EnoughError(BaseException):
    """Passes through Hypothesis."""


@strategies.composite
def calls(draw: strategies.DrawFn, drawer: Drawer, pins: Mapping[str, Any]) -> _Drawn | None:
    """A call with the features that it has, or None if the choices led to none."""
    choices = Choices(lambda stop: draw(_below(stop)), pins)
    try:
        return drawer.draw(choices), choices.features
    except DeadEndError:
        return None


@functools.cache
def _below(stop: int) -> strategies.SearchStrategy[int]:
    return strategies.integers(0, stop - 1)


def tune_hypothesis() -> None:
    """Turn off two of its heuristics, for this process. It has no setting for either.

    Parsing every loaded module for constants is slow, and makes a seed's cases depend on which ops
    ran before. Mutating each case five times leaves a short search with few different shapes.
    """
    providers: Any = sys.modules.get("hypothesis.internal.conjecture.providers")
    if hasattr(providers, "_get_local_constants") and hasattr(providers, "_local_constants"):
        providers._get_local_constants = lambda: providers._local_constants
    engine: Any = sys.modules.get("hypothesis.internal.conjecture.engine")
    if hasattr(engine, "ConjectureRunner"):
        engine.ConjectureRunner.generate_mutations_from = lambda *_, **__: None


class Search:
    def __init__(self, drawer: Drawer, check: Callable[[Case], str | None], seed: int) -> None:
        """`check` gives the message of a refusal, and raises `FailureError`."""
        self._drawer, self._check, self._seed = drawer, check, seed
        self.failure: FailureError | None = None
        self.failing_case: Case | None = None
        self.valid = 0
        # Cases with an empty array are not counted below, since they may not reach the work.
        self.answered = 0
        self.refusals: Counter[str] = Counter()
        self.refused_cases: dict[str, Case] = {}  # the first for each message
        self._covered: set[Feature] = set()

    def run(self, cases: int, pins: Mapping[str, Any], shrinks: bool = True) -> None:
        """Try so many cases, unless one has failed."""
        if self.failure:
            return
        shrinking = 0

        def test(drawn: _Drawn | None) -> None:
            nonlocal shrinking
            shrinking += self.failure is not None
            if shrinking > (_SHRINKING_CASES if shrinks else 0):
                raise _EnoughError
            if drawn:
                self._try(*drawn)

        settings = hypothesis.settings(
            hypothesis.settings.get_profile("default"),
            max_examples=cases,
            database=None,
            deadline=None,
            phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
            report_multiple_bugs=False,
            suppress_health_check=list(hypothesis.HealthCheck),
            verbosity=hypothesis.Verbosity.quiet,
        )
        seeded = hypothesis.seed(f"{self._seed} {self._drawer.op.name} {pins} {self.valid}")
        try:
            seeded(settings(hypothesis.given(calls(self._drawer, pins))(test)))()
        except (FailureError, _EnoughError, HypothesisException):
            # Hypothesis complains of a failure that does not come again, but it is still one.
            if not self.failure:
                raise

    def cover(self, features: Iterable[Feature], pins: Mapping[str, Any], cases: int = 4) -> None:
        """Try a few cases of each feature that has not come up."""
        for label, value in dict.fromkeys(features):
            if (label, value) not in self._covered:
                self.run(cases, {**pins, "sizes": SMALL[1:3], label: value})

    def replay(self, cases: Iterable[Case]) -> None:
        """Try cases that were not drawn, and so cannot be shrunk."""
        for case in cases:
            if not self.failure:
                with suppress(FailureError):
                    self._try(case, {})

    def _try(self, case: Case, features: Mapping[str, Any]) -> None:
        try:
            refusal = self._check(case)
        except InvalidCaseError:
            return
        except FailureError as failure:
            if self.failure and self.failure.kind != failure.kind:
                return
            self.failure, self.failing_case = failure, case
            raise FailureError(failure.kind, failure.problem, failure.call) from None
        self.valid += bool(features)
        if features and all(array.size for array in arrays_of(case)):
            if refusal is None:
                self.answered += 1
                self._covered.update(features.items())
            else:
                self.refusals[refusal] += 1
                self.refused_cases.setdefault(refusal, case)
