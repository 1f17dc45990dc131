"""Tells whether two ways to compute an op differ by more than chance or rounding explains."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from opwright_codegen.testing import comparison
from opwright_codegen.testing.cases import (
    Case,
    arrays_of,
    float_limits,
    is_inexact,
    map_items,
    widened,
)
from opwright_codegen.testing.errors import FailureError, InvalidCaseError
from opwright_codegen.testing.runner import Answer, Runner
from opwright_runtime.tooling import Array

Implementation = Callable[[Case], Answer]

_PERTURBATIONS = 8
_NOISE_MARGIN = 16  # Results may differ by this many times a perturbation's effect.
_REPEATS = 24


class Differences:
    def __init__(self, runner: Runner) -> None:
        self._runner, self._op = runner, runner.op
        self._tolerance = max((x.tolerance or 0 for x in self._op.examples), default=0)
        self._is_random = False

    def between(
        self, case: Case, sides: Mapping[str, Implementation], first: Answer, second: Answer
    ) -> str | None:
        """How the two sides' answers differ, if they do."""
        if self._is_random or not (labels := self._differing(case, first, second)):
            return None
        if not self._op.pure and self._is_chance(case, list(sides.values()), first):
            self._is_random = True
            return None
        answers = first, second
        near = [list(self._nearby(case, side, first, second)) for side in sides.values()]
        if first.refusal or second.refusal:
            if any(map(_is_doubtful, answers, near)):
                return None
            said = [f"refuses: {x.refusal}" if x.refusal else "answers" for x in answers]
            return "\n".join(f"  {name} {text}" for name, text in zip(sides, said, strict=True))
        if any(map(_overflows, answers)):
            return None
        for label in labels:
            pair = first.arrays.get(label), second.arrays.get(label)
            if _is_overflow_times_zero(case, *pair):
                continue
            noise = max(_noise(label, *side) for side in zip(answers, near, strict=True))
            is_beyond = comparison.distance(*pair) > _NOISE_MARGIN * noise
            if is_beyond or (_is_exact(case) and _is_tie(label, answers, near[0] + near[1])):
                return comparison.describe(label, dict(zip(sides, pair, strict=True)))
        return None

    def _differing(self, case: Case, first: Answer, second: Answer) -> list[str]:
        if bool(first.refusal) != bool(second.refusal):
            return ["refusal"]
        return comparison.differing(case, first.arrays, second.arrays, self._tolerance)

    def _is_chance(self, case: Case, sides: Sequence[Implementation], first: Answer) -> bool:
        """Whether the first side varies, or the second sometimes agrees with it."""
        for i in range(_REPEATS):
            dirty_free_memory(first, 7 * i)
            if self._differing(case, first, sides[0](case)):
                return True
            if not self._differing(case, first, sides[1](case)):
                return True
        return False

    def _nearby(self, case: Case, side: Implementation, *answers: Answer) -> Iterator[Answer]:
        """The answers when the inputs move in their last digits.

        The answers change much where a sum cancels, a matrix is nearly singular, or values tie.
        """
        rng = np.random.default_rng(0)
        starts = [case] if any(map(is_inexact, arrays_of(case))) else []
        starts += self._in_floats(case, answers)
        for start in starts * _PERTURBATIONS:
            near = comparison.perturbed(start, rng)
            with suppress(FailureError, InvalidCaseError):
                self._runner.require_valid(near)
                yield side(near)

    def _in_floats(self, case: Case, answers: Sequence[Answer]) -> list[Case]:
        """The same call with its integer inputs as floats, which can then be perturbed."""
        results = [x for answer in answers for x in answer.arrays.values() if is_inexact(x)]
        floats = [x for x in [*results, *arrays_of(case)] if is_inexact(x)]
        dtype = "float32" if any(comparison.epsilon(x) > 1e-10 for x in floats) else "float64"

        def converted(item: Any) -> Any:
            return np.asarray(item, dtype) if np.asarray(item).dtype.kind in "iub" else item

        inputs = {
            x.name: map_items(converted, case.inputs[x.name])
            for x in self._op.inputs
            if x.name in case.inputs and dtype in self._op.dtypes(x)
        }
        return [Case(case.inputs | inputs, case.attrs)] if results and inputs else []


def _noise(label: str, answer: Answer, near: Sequence[Answer]) -> float:
    old, distances = answer.arrays.get(label), []
    for new in (x.arrays.get(label) for x in near if not x.refusal):
        if old is not None and new is not None and is_inexact(old):
            new = new.astype(old.dtype)
        distances.append(comparison.distance(old, new))
    return max(distances, default=0)


def _is_doubtful(answer: Answer, near: Sequence[Answer]) -> bool:
    """For an ill-conditioned call, one kernel may refuse where another gives NaN or noise."""
    if any(bool(x.refusal) != bool(answer.refusal) for x in near):
        return True
    return not comparison.all_finite(answer.arrays) or any(
        _NOISE_MARGIN * _noise(label, answer, near) > comparison.magnitude(array) > 0
        for label, array in answer.arrays.items()
        if is_inexact(array)
    )


def _overflows(answer: Answer) -> bool:
    """float16 overflows on ordinary numbers, at a point that depends on the order of a sum."""
    halves = {label: x for label, x in answer.arrays.items() if x.dtype == np.float16}
    return not comparison.all_finite(halves)


def _is_overflow_times_zero(case: Case, first: Array | None, second: Array | None) -> bool:
    """A long product is zero if it meets a zero before it overflows, and else not finite."""
    if first is None or second is None or not is_inexact(first):
        return False
    if (first.shape, first.dtype) != (second.shape, second.dtype):
        return False
    sizes = [np.abs(widened(x)) for x in arrays_of(case) if is_inexact(x)]
    growth = sum(np.log(np.maximum(x, 1)).sum() for x in sizes)
    if not np.log(float(float_limits(first.dtype).max)) < growth < np.inf:
        return False
    a, b = widened(first), widened(second)
    is_lost = ((a == 0) & ~np.isfinite(b)) | ((b == 0) & ~np.isfinite(a))
    rest = [{"rest": x[~is_lost]} for x in (first, second)]
    return not comparison.differing(case, rest[0], rest[1], 0)


def _is_exact(case: Case) -> bool:
    """Whether the inputs are so few and so simple that no sum of them rounds."""
    arrays = list(arrays_of(case))
    return sum(x.size for x in arrays) <= 64 and all(
        x.dtype.kind == "f" and x.itemsize >= 4 and not (x % 0.5).any() and (abs(x) <= 4).all()
        for x in filter(is_inexact, arrays)
    )


def _is_tie(label: str, answers: Sequence[Answer], near: Sequence[Answer]) -> bool:
    """Whether the answers are the two sides of one step, as with `>` and `>=`."""
    arrays = [x.arrays[label] for x in (*answers, *near) if label in x.arrays]
    if len(arrays) < len(answers) + len(near) or len({x.shape for x in arrays}) > 1:
        return False
    if any(x.dtype.kind not in "biuf" for x in arrays):
        return False
    first, second, *others = map(widened, arrays)
    apart = ~np.isclose(first, second, 1e-3, 1e-3)
    return bool(apart.any() and np.isfinite(first - second)[apart].all()) and all(
        (np.isclose(x, first, 1e-4, 1e-4) | np.isclose(x, second, 1e-4, 1e-4))[apart].all()
        for x in others
    )


def dirty_free_memory(answer: Answer, byte: int) -> None:
    """Dirty the memory that the next result will get, to expose any that a kernel leaves unset."""
    for array in answer.arrays.values():
        _ = [np.full(array.nbytes, byte, np.uint8) for _ in range(8)]
