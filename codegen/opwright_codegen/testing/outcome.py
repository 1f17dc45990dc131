"""The verdict on one example or check, and the comparison behind it, for every language."""

import cmath
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from opwright_codegen.console.diagnostics import Location
from opwright_codegen.model import Scalar, Tensor

# Authors round what they expect, so even float64 is compared to five or six digits.
_TOLERANCE = {"bfloat16": 2e-2, "float16": 2e-3}
_DEFAULT_TOLERANCE = 1e-5
_NEAR_ZERO = 1e-2  # of the tolerance: how far a result may be from an expected zero


@dataclass(frozen=True)
class Outcome:
    location: Location
    op: str
    runner: str | None  # `Python (numpy)`, `Java`; None if it has only notes, and does not count
    problems: Sequence[str] = ()
    skipped: str | None = None  # the reason
    notes: Sequence[str] = ()  # worth the author's time, but no failure
    hung: bool = False
    advice: str | None = None  # what to do about a skip; said once, for all ops


def compare(name: str, expected: Tensor, actual: Tensor, chosen: float | None = None) -> list[str]:
    """Say how output `name` differs from what its example expects, at the tolerance `chosen`."""
    if expected.pinned and actual.dtype != expected.dtype:
        return [f"{name}: expected dtype {expected.dtype}, got {actual.dtype}"]
    # `[]` cannot spell a shape such as (0, 2).
    both_empty = expected.shape == actual.shape[:1] == (0,)
    tolerance = _TOLERANCE.get(actual.dtype, _DEFAULT_TOLERANCE) if chosen is None else chosen
    near_zero = tolerance * _NEAR_ZERO if chosen is None else tolerance
    if (expected.shape == actual.shape or both_empty) and all(
        _same(want, got, tolerance, near_zero)
        for want, got in zip(expected.data, actual.data, strict=True)
    ):
        return []
    return [f"{name}:\n  expected {expected.nested()}\n  actual   {actual.nested()}"]


def _same(want: Scalar, got: Scalar, tolerance: float, near_zero: float) -> bool:
    if isinstance(want, str) or isinstance(got, str | int):
        return want == got
    if cmath.isnan(want) or cmath.isnan(got):
        return cmath.isnan(want) and cmath.isnan(got)
    return cmath.isclose(want, got, rel_tol=tolerance, abs_tol=0 if want else near_zero)


def compare_refusal(words: str, message: str | None) -> list[str]:
    """For an example that expects a refusal with these words. No `message` means an answer."""
    if message is None:
        return ["expected a refusal, but the op answered"]
    return [] if words in message else [f"expected a refusal that says '{words}', got {message}"]


def shown_with(problem: str, program: str) -> str:
    """A problem, and the program that an author can paste to see it."""
    return f"{problem}\nTo see it, run:\n{textwrap.indent(program, '  ')}" if program else problem
