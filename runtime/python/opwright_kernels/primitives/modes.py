"""The ways to reduce a segment. Kernels, backends, partial results and gradients all read these."""

import enum
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from opwright_kernels.primitives.numpy.accumulators import finite_range


class Fold(enum.Enum):
    """How two values become one. Each value is the name of a ufunc."""

    ADD = "add"
    MULTIPLY = "multiply"
    MAXIMUM = "maximum"
    MINIMUM = "minimum"
    LOGADDEXP = "logaddexp"  # merges partial results; no primitive has it

    @property
    def selects(self) -> bool:
        """Whether the result is one of the values, and so needs no wider dtype."""
        return self in (Fold.MAXIMUM, Fold.MINIMUM)

    def identity(self, dtype: np.dtype[Any]) -> Any:
        """The value that leaves any other as it is."""
        if not self.selects or dtype.kind in "iu":
            return self.finite_identity(dtype)
        limit = math.inf if self is Fold.MINIMUM else -math.inf
        return complex(limit, limit) if dtype.kind == "c" else limit

    def finite_identity(self, dtype: np.dtype[Any]) -> Any:
        """What TensorFlow gives for an empty segment, where the caller says how many there are."""
        if self.selects:
            return finite_range(dtype)[self is Fold.MINIMUM]
        return 0 if self is Fold.ADD else 1 if self is Fold.MULTIPLY else -math.inf


class Term(enum.Enum):
    """What a value puts into a fold. All but the first are for `aggregate` alone."""

    VALUE = enum.auto()
    ONE = enum.auto()
    TRUTH = enum.auto()
    POSITION = enum.auto()  # and the result is the value at the position that is left


@dataclass(frozen=True)
class Mode:
    """A fold, and what is done before and after it."""

    fold: Fold
    term: Term = Term.VALUE
    # Whether the total is divided by the number of values, or by the sum of their weights.
    divides: bool = False
    # Whether a square root is taken: of a spread, or else of a divisor of squared weights.
    takes_root: bool = False
    # Whether it folds squared deviations from the mean. Only `aggregate` does that.
    is_spread: bool = False
    # Whether the result is the position of the value that is selected. Likewise.
    locates: bool = False

    @property
    def of_nothing(self) -> float | None:
        """The result for no values, unless it is undefined."""
        if self.locates:
            return -1
        if self.term is Term.TRUTH:
            return self.fold is Fold.MINIMUM
        if self.divides or self.fold.selects:
            return None
        return self.fold.finite_identity(np.dtype(np.float64))  # type: ignore[no-any-return]

    def divisor(self, xp: Any, total_weight: Any) -> Any:
        """What a mean divides by, given the number of values or the sum of their `weight_terms`."""
        return xp.sqrt(total_weight) if self.takes_root else total_weight

    def weight_terms(self, weights: Any) -> Any:
        return weights * weights if self.takes_root else weights


MODES = {
    "sum": Mode(Fold.ADD),
    "mean": Mode(Fold.ADD, divides=True),
    "sqrtn": Mode(Fold.ADD, divides=True, takes_root=True),
    "prod": Mode(Fold.MULTIPLY),
    "max": Mode(Fold.MAXIMUM),
    "min": Mode(Fold.MINIMUM),
    "var": Mode(Fold.ADD, divides=True, is_spread=True),
    "std": Mode(Fold.ADD, divides=True, takes_root=True, is_spread=True),
    "log_sum_exp": Mode(Fold.LOGADDEXP),
    "count": Mode(Fold.ADD, Term.ONE),
    "any": Mode(Fold.MAXIMUM, Term.TRUTH),
    "all": Mode(Fold.MINIMUM, Term.TRUTH),
    "first": Mode(Fold.MINIMUM, Term.POSITION),
    "last": Mode(Fold.MAXIMUM, Term.POSITION),
    "arg_max": Mode(Fold.MAXIMUM, locates=True),
    "arg_min": Mode(Fold.MINIMUM, locates=True),
}
