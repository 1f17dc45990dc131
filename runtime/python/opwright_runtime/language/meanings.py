"""What each value rule means. A new rule is one more class here.

NumPy is imported only by the methods that are given an array, since the generator loads this too.
"""

import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, TypeAlias, TypeVar

from opwright_runtime.language import dtypes
from opwright_runtime.language.functions import MAX_RANK
from opwright_runtime.language.value_tests import (
    HIGHEST,
    LOWEST,
    Array,
    Limits,
    ValueChecks,
    in_order,
)

Bounds: TypeAlias = tuple[Any, ...]  # the values of what stands in a rule's parentheses
Draw: TypeAlias = Callable[[int, int], Array]  # gives so many integers, from 0 to below a limit


class Interval(NamedTuple):
    """What every value must be. An end that is a tuple has one limit for each column."""

    at_least: Any = None
    above: Any = None
    at_most: Any = None
    below: Any = None


_COMPARISONS = Interval(operator.ge, operator.gt, operator.le, operator.lt)


class Meaning(ABC):
    """One kind of value rule. A kind that leaves out an abstract method fails on import."""

    sentence: ClassVar[str]  # for the docs; `{0}` and `{1}` are the bounds
    arity = 0  # how many bounds it takes
    subjects: tuple[str, ...] = dtypes.REAL  # the dtypes that it is for
    by_column = False  # its bound may be several sizes
    per_value = False  # each value keeps or breaks it on its own
    holds_in_parts = False  # each part of an array that keeps it keeps it too
    least_step: int | None = None  # from each value, or row, to the next: 0, or 1 for no repeats
    distinct = False  # no value comes twice along the last axis
    of_axes = False  # the values name axes

    def interval(self, bounds: Bounds) -> Interval:
        """The range that the rule implies for every value."""
        return Interval()

    @abstractmethod
    def problem(self, xp: Any, label: str, values: Array, bounds: Bounds) -> str | None:
        """Describe the first bad value, if there is one. `xp` is the array's module."""

    @abstractmethod
    def tighten(self, limits: Limits, bounds: Bounds) -> bool:
        """Add the rule to what a GPU tests in one pass. False if limits cannot express it."""

    @abstractmethod
    def arrange(self, values: Array, draw: Draw, bounds: Bounds) -> Array:
        """Make drawn values, which are within the interval already, keep the rule."""

    def holds(self, tests: ValueChecks, values: Array, *bounds: Any) -> bool:
        """Test an array on the host. A kind overrides this where it has a faster way."""
        import numpy as np

        # A limit beyond a narrow float's range is rightly an infinity.
        with np.errstate(over="ignore", invalid="ignore"):
            return self.problem(np, "", values, bounds) is None

    def holds_for(self, numbers: Any, *bounds: Any) -> bool:
        """Test an attr: a number, or a tuple of them."""
        import numpy as np

        return self.holds(ValueChecks(), np.array(numbers), *bounds)


MEANINGS: dict[str, Meaning] = {}
_Kind = TypeVar("_Kind", bound=type[Meaning])


def _rule(name: str) -> Callable[[_Kind], _Kind]:
    def register(kind: _Kind) -> _Kind:
        MEANINGS[name] = kind()
        return kind

    return register


def position(label: str, shape: tuple[int, ...], flat_index: int) -> str:
    """Say `x[1, 0]`, or `x` for a scalar."""
    index = [flat_index // math.prod(shape[i + 1 :]) % size for i, size in enumerate(shape)]
    return f"{label}{index}" if index else label


def _first_false(good: Array) -> int | None:
    return None if good.all() else int(good.argmin())


def _value_at(label: str, values: Array, flat_index: int) -> str:
    return f"{position(label, values.shape, flat_index)} is {values.reshape(-1)[flat_index]}"


def _in_range(xp: Any, values: Array, interval: Interval) -> Array:
    good = xp.ones(values.shape, bool)
    for compare, end in zip(_COMPARISONS, interval, strict=True):
        if isinstance(end, tuple):
            for column, size in enumerate(end):
                good[..., column] &= compare(values[..., column], size)
        elif end is not None:
            good &= compare(values, end)
    return good


def _out_of_range(xp: Any, label: str, values: Array, interval: Interval) -> str | None:
    if (at := _first_false(_in_range(xp, values, interval))) is None:
        return None
    wanted = [
        f"{words.replace('_', ' ')} {end[at % len(end)] if isinstance(end, tuple) else end}"
        for words, end in interval._asdict().items()
        if end is not None
    ]
    return f"{_value_at(label, values, at)}, but must be {' and '.join(wanted)}"


class Range(Meaning):
    """A rule that only puts ends to the values. A NaN breaks it."""

    per_value = holds_in_parts = True
    excludes_low = excludes_high = False

    @abstractmethod
    def ends(self, *bounds: Any) -> tuple[Any, Any]:
        """The low end and the high end. None is no end."""

    def interval(self, bounds: Bounds) -> Interval:
        low, high = self.ends(*bounds)
        lows = (None, low) if self.excludes_low else (low, None)
        highs = (None, high) if self.excludes_high else (high, None)
        return Interval(*lows, *highs)

    def _integer_ends(self, bounds: Bounds) -> tuple[int, int] | None:
        """The lowest and the highest value allowed, if both are ints of 64 bits."""
        low, high = self.ends(*bounds)
        low = LOWEST if low is None else low + self.excludes_low
        high = HIGHEST if high is None else high - self.excludes_high
        are_ints = type(low) is type(high) is int
        return (low, high) if are_ints and LOWEST <= low <= high <= HIGHEST else None

    def problem(self, xp: Any, label: str, values: Array, bounds: Bounds) -> str | None:
        return _out_of_range(xp, label, values, self.interval(bounds))

    def holds(
        self, tests: ValueChecks, values: Array, *bounds: Any, is_sorted: bool = False
    ) -> bool:
        if not values.size:
            return True
        if values.dtype.kind in "iu" and is_sorted:
            return self.holds_for((values.item(0), values.item(-1)), *bounds)
        if values.dtype.kind == "i" and (ends := self._integer_ends(bounds)):
            return tests.within(values, *ends)
        # A NaN among the values is both extremes, and an end that is open needs neither.
        low, high = self.ends(*bounds)
        extremes = [values.min()] if low is not None else []
        extremes += [values.max()] if high is not None else []
        numbers = tuple([extreme.item() for extreme in extremes])
        # NumPy rounds a bound to the values' dtype, which could then equal a value that is inside.
        is_exact = not ((self.excludes_low and low) or (self.excludes_high and high))
        if is_exact and self.holds_for(numbers, *bounds):
            return True
        import numpy as np

        return super().holds(tests, np.array(extremes), *bounds)

    def holds_for(self, numbers: Any, *bounds: Any) -> bool:
        low, high = self.ends(*bounds)
        for number in numbers if type(numbers) is tuple else (numbers,):
            if low is not None and not (number > low if self.excludes_low else number >= low):
                return False
            if high is not None and not (number < high if self.excludes_high else number <= high):
                return False
        return True

    def tighten(self, limits: Limits, bounds: Bounds) -> bool:
        ends = self._integer_ends(bounds)
        if ends is None or limits.is_offsets:
            return False
        limits.low = max(limits.low, ends[0])
        limits.highs = [min(high, ends[1]) for high in limits.highs]
        return True

    def arrange(self, values: Array, draw: Draw, bounds: Bounds) -> Array:
        return values


@_rule("index")
class Index(Range):
    sentence = "at least 0 and below `{0}`"
    arity = 1
    subjects = dtypes.INTEGER
    by_column = excludes_high = True

    def ends(self, *bounds: Any) -> tuple[Any, Any]:
        return 0, bounds[0]

    def problem(self, xp: Any, label: str, values: Array, bounds: Bounds) -> str | None:
        if isinstance(sizes := bounds[0], tuple) and values.shape[-1:] != (len(sizes),):
            return f"{label} has shape {values.shape}, but needs {len(sizes)} columns"
        return super().problem(xp, label, values, bounds)

    def holds(
        self, tests: ValueChecks, values: Array, *bounds: Any, is_sorted: bool = False
    ) -> bool:
        if type(sizes := bounds[0]) is not tuple:
            return Range.holds(self, tests, values, sizes, is_sorted=is_sorted)
        if values.dtype.kind == "i" and values.size and _are_columns_of(values, sizes):
            return tests.rows_within(values, sizes)
        return Meaning.holds(self, tests, values, sizes)

    def holds_for(self, numbers: Any, *bounds: Any) -> bool:
        kind = Meaning if type(bounds[0]) is tuple else Range
        return kind.holds_for(self, numbers, *bounds)

    def tighten(self, limits: Limits, bounds: Bounds) -> bool:
        if not isinstance(sizes := bounds[0], tuple):
            return super().tighten(limits, bounds)
        if limits.is_offsets or not _are_columns_of(limits.values, sizes):
            return False
        highs = _by_column(limits)
        limits.low = max(limits.low, 0)
        limits.highs = [min(high, size - 1) for high, size in zip(highs, sizes, strict=True)]
        return True


def _are_columns_of(rows: Array, sizes: tuple[int, ...]) -> bool:
    return bool(rows.shape[1:] == (len(sizes),) and min(sizes) > 0 and max(sizes) <= HIGHEST)


def _by_column(limits: Limits) -> list[int]:
    """One limit serves all of a matrix until a rule needs its rows."""
    columns: int = limits.values.shape[1] if limits.values.ndim == 2 else 1
    return limits.highs if len(limits.highs) == columns else limits.highs * columns


@_rule("nonnegative")
class Nonnegative(Range):
    sentence = "not negative"

    def ends(self, *bounds: Any) -> tuple[Any, Any]:
        return 0, None


@_rule("at_least")
class AtLeast(Range):
    sentence = "at least `{0}`"
    arity = 1

    def ends(self, *bounds: Any) -> tuple[Any, Any]:
        return bounds[0], None


@_rule("above")
class Above(AtLeast):
    sentence = "above `{0}`"
    excludes_low = True


@_rule("at_most")
class AtMost(Range):
    sentence = "at most `{0}`"
    arity = 1

    def ends(self, *bounds: Any) -> tuple[Any, Any]:
        return None, bounds[0]


@_rule("below")
class Below(AtMost):
    sentence = "below `{0}`"
    excludes_high = True


@_rule("between")
class Between(Range):
    sentence = "from `{0}` to `{1}`"
    arity = 2

    def ends(self, *bounds: Any) -> tuple[Any, Any]:
        return bounds[0], bounds[1]


@_rule("axis")
class Axis(Range):
    sentence = "at least minus `{0}` and below `{0}`"
    arity = 1
    subjects = dtypes.INTEGER
    excludes_high = of_axes = True

    def ends(self, *bounds: Any) -> tuple[Any, Any]:
        return -bounds[0], bounds[0]


@_rule("finite")
class Finite(Meaning):
    sentence = "finite"
    subjects = dtypes.NUMERIC
    per_value = holds_in_parts = True

    def problem(self, xp: Any, label: str, values: Array, bounds: Bounds) -> str | None:
        at = _first_false(xp.isfinite(values))
        return None if at is None else f"{_value_at(label, values, at)}, but must be finite"

    def holds(self, tests: ValueChecks, values: Array, *bounds: Any) -> bool:
        import numpy as np

        return bool(np.isfinite(values).all())

    def holds_for(self, numbers: Any, *bounds: Any) -> bool:
        return all(map(math.isfinite, numbers if type(numbers) is tuple else (numbers,)))

    def tighten(self, limits: Limits, bounds: Bounds) -> bool:
        return True  # Limits are for integers, which are all finite.

    def arrange(self, values: Array, draw: Draw, bounds: Bounds) -> Array:
        import numpy as np

        return np.where(np.isfinite(values), values, 0)


@_rule("sorted")
class Sorted(Meaning):
    sentence = "sorted"
    holds_in_parts = True
    least_step: int = 0

    def problem(self, xp: Any, label: str, values: Array, bounds: Bounds) -> str | None:
        if (at := _first_false(in_order(values, bool(self.least_step)))) is None:
            return None
        before, after = values[at].tolist(), values[at + 1].tolist()
        order = "sorted" if values.ndim == 1 else "sorted in row-major order"
        return (
            f"{label}[{at + 1}] is {after}, after {before}, "
            f"but {label} must be {order}{' with no repeats' if self.least_step else ''}"
        )

    def holds(self, tests: ValueChecks, values: Array, *bounds: Any) -> bool:
        if values.dtype.kind == "i" and values.size and values.ndim in (1, 2):
            return tests.ordered(values, bool(self.least_step))
        return super().holds(tests, values, *bounds)

    def tighten(self, limits: Limits, bounds: Bounds) -> bool:
        if limits.values.ndim > 2:
            return False
        limits.highs = _by_column(limits)
        limits.least_step = max(limits.least_step, self.least_step)
        return True

    def arrange(self, values: Array, draw: Draw, bounds: Bounds) -> Array:
        import numpy as np

        if not values.ndim:
            return values
        return values[np.lexsort(values.reshape(len(values), -1).T[::-1])]


@_rule("increasing")
class Increasing(Sorted):
    sentence = "sorted, with no repeats"
    least_step = 1


@_rule("offsets")
class Offsets(Sorted):
    sentence = "sorted, from 0 at the start to `{0}` at the end"
    arity = 1
    subjects = dtypes.INTEGER
    holds_in_parts = False

    def interval(self, bounds: Bounds) -> Interval:
        return Interval(at_least=0, at_most=bounds[0])

    def problem(self, xp: Any, label: str, values: Array, bounds: Bounds) -> str | None:
        is_vector = values.ndim == 1 and values.size
        if not is_vector or values[0] != 0:
            found = f"[0] is {values[0]}" if is_vector else f" is {values}"
            return f"{label}{found}, but {label} must be a vector that starts at 0"
        if problem := super().problem(xp, label, values, bounds):
            return problem
        end, total = int(values[-1]), bounds[0]
        if end == total:
            return None
        advice = f" (if they list only the starts, append {total})" if end < total else ""
        return f"{label}[{len(values) - 1}] is {end}, but {label} must end at {total}{advice}"

    def holds(self, tests: ValueChecks, values: Array, *bounds: Any) -> bool:
        if values.dtype.kind == "i" and values.size and values.ndim == 1:
            spans = values.item(0) == 0 and values.item(-1) == bounds[0]
            return spans and tests.ordered(values, False)
        return Meaning.holds(self, tests, values, *bounds)

    def tighten(self, limits: Limits, bounds: Bounds) -> bool:
        has_no_range = (limits.low, *limits.highs) == (LOWEST, HIGHEST)
        if not (has_no_range and limits.values.ndim == 1 and 0 <= bounds[0] < HIGHEST):
            return False
        limits.is_offsets, limits.low, limits.highs = True, 0, [bounds[0]]
        return super().tighten(limits, bounds)

    def arrange(self, values: Array, draw: Draw, bounds: Bounds) -> Array:
        values = super().arrange(values, draw, bounds)
        values[0], values[-1] = 0, bounds[0]
        return values


@_rule("permutation")
class Permutation(Meaning):
    sentence = "a permutation along the last axis"
    subjects = dtypes.INTEGER
    distinct = True
    _complaint = "must be a permutation"

    def interval(self, bounds: Bounds) -> Interval:
        return Interval(at_least=0)

    def _choices(self, length: int, bounds: Bounds) -> int:
        """How many different values there are for a last axis of this length."""
        return length

    def problem(self, xp: Any, label: str, values: Array, bounds: Bounds) -> str | None:
        length = values.shape[-1] if values.ndim else 1
        count = self._choices(length, bounds)
        problem = _out_of_range(xp, label, values, self.interval(bounds)._replace(below=count))
        if problem or not values.size:
            return problem
        if count > HIGHEST:
            import numpy as xp

            exact = xp.array(values.tolist(), object)
        else:
            exact = values.astype("int64")
        rows = exact.reshape(-1, length) % count
        if count > max(length, MAX_RANK):  # The tally must not grow with a caller's bound.
            seen, places = xp.unique(rows, return_inverse=True)
            rows, count = places.reshape(rows.shape), len(seen)
        keys = (rows + xp.arange(len(rows))[:, None] * count).reshape(-1)
        if (at := _first_false(xp.bincount(keys)[keys] == 1)) is None:
            return None
        return f"{_value_at(label, values, at)}, which comes again, but {self._complaint}"

    def tighten(self, limits: Limits, bounds: Bounds) -> bool:
        return False

    def arrange(self, values: Array, draw: Draw, bounds: Bounds) -> Array:
        length = values.shape[-1] if values.ndim else 1
        count = self._choices(length, bounds)
        if count < length:
            return values  # No values can keep it.
        keys = draw(values.size // length * count, 16).reshape(-1, count)
        return keys.argsort(axis=-1, kind="stable")[:, :length].reshape(values.shape)


@_rule("axes")
class Axes(Permutation):
    sentence = "at least minus `{0}` and below `{0}`, with no axis twice"
    arity = 1
    of_axes = True
    _complaint = "no axis may come twice"

    def interval(self, bounds: Bounds) -> Interval:
        return Interval(at_least=-bounds[0], below=bounds[0])

    def _choices(self, length: int, bounds: Bounds) -> int:
        return int(bounds[0])

    def holds_for(self, numbers: Any, *bounds: Any) -> bool:
        rank: int = bounds[0]
        if type(numbers) is int:
            return -rank <= numbers < rank
        if len(numbers) == 1:
            return bool(-rank <= numbers[0] < rank)
        return len({axis % rank for axis in numbers if -rank <= axis < rank}) == len(numbers)

    def arrange(self, values: Array, draw: Draw, bounds: Bounds) -> Array:
        axes = super().arrange(values, draw, bounds)
        from_end = values < 0  # The other rules and the dtype allow these to be negative.
        return axes - bounds[0] * from_end
