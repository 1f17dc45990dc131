"""What each mode keeps for a cell while the values stream by, and how that becomes its result.

A cell's fields lie side by side in `state`, from `at` on. All have one dtype: float64, or int64 for
integers. Sums, means, variances and extremes do not branch on a NaN, since those come at random. To
add a mode, write its steps and enter it in a table at the end.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from opwright_kernels.primitives.numba.jit import inline
from opwright_kernels.primitives.numba.rows import get, put
from opwright_runtime import Array

# A difference this many times smaller than its terms has lost too many digits.
_CANCELLATION = 1024


@inline
def _has_no_count(state: Array, at: int) -> Any:
    return get(state, at) == 0


@inline
def _is_never_inexact(state: Array, at: int) -> bool:
    return False


@dataclass(frozen=True, eq=False, slots=True)
class Aggregation:
    """The steps of one mode. Unless it says otherwise, its first field counts the values."""

    fields: int
    # `step(state, at, value, is_counted, position)` takes in one value, which may be a skipped NaN.
    step: Callable[..., None]
    # `merge(state, at, other)` takes in the cell at `other`, whose values come later.
    merge: Callable[..., None]
    # `finalize(state, at, ddof)` gives the result of a cell that is not empty.
    finalize: Callable[..., Any]
    # `is_empty(state, at)` tells whether no value has come.
    is_empty: Callable[..., bool] = _has_no_count
    # `is_inexact(state, at)` tells whether one pass was too few for this cell.
    is_inexact: Callable[..., bool] = _is_never_inexact
    # What the last field starts as. The others start as zero.
    initial: float | int = 0
    # Another way to the same result, which is quicker where many values in a row share a cell.
    for_long_runs: "Aggregation | None" = None


@inline
def _increase(state: Array, at: int, value: Any) -> None:
    state[np.uintp(at)] += value


@intrinsic  # type: ignore[untyped-decorator]
def _increase_all(typing_context: Any, state: Any, at: Any, terms: Any, is_counted: Any) -> Any:
    """Add a tuple of terms to adjacent fields as one vector, which is masked without a branch."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = ir.VectorType(context.get_value_type(state.dtype), len(terms))
        bits = ir.VectorType(ir.IntType(64), len(terms))
        added, mask, flag = vector(None), bits(None), builder.sext(args[3], bits.element)
        for i, term in enumerate(cgutils.unpack_tuple(builder, args[2])):
            number = context.cast(builder, term, terms[i], state.dtype)
            added = builder.insert_element(added, number, ir.IntType(32)(i))
            mask = builder.insert_element(mask, flag, ir.IntType(32)(i))
        added = builder.bitcast(builder.and_(builder.bitcast(added, bits), mask), vector)
        start = builder.gep(context.make_array(state)(context, builder, args[0]).data, [args[1]])
        place = builder.bitcast(start, vector.as_pointer())
        add = builder.fadd if isinstance(state.dtype, types.Float) else builder.add
        builder.store(add(builder.load(place, align=8), added), place, align=8)

    return types.void(state, types.intp, terms, types.boolean), emit


@inline
def _one_if(state: Array, condition: bool) -> Any:
    return state.dtype.type(1) if condition else state.dtype.type(0)


def _field(number: int) -> Callable[..., Any]:
    """Make the `finalize` of a mode whose result is one of its fields."""

    @inline
    def finalize(state: Array, at: int, ddof: int) -> Any:
        return get(state, at + number)

    return finalize


# Modes whose fields are all sums


def _adding(fields: int, step: Callable[..., None], finalize: Callable[..., Any]) -> Aggregation:
    @inline
    def merge(state: Array, at: int, other: int) -> None:
        for field in range(fields):
            _increase(state, at + field, get(state, other + field))

    return Aggregation(fields, step, merge, finalize)


@inline
def _count(state: Array, at: int, value: Any, is_counted: bool, position: int) -> None:
    _increase(state, at, _one_if(state, is_counted))


@inline
def _sum(state: Array, at: int, value: Any, is_counted: bool, position: int) -> None:
    _increase(state, at, value)


@inline
def _sum_numbers(state: Array, at: int, value: Any, is_counted: bool, position: int) -> None:
    """A NaN is neither above nor below zero. To test a float32 for NaN, LLVM would branch."""
    _increase(state, at, (value if value > 0 else 0.0) + (value if value < 0 else 0.0))


@inline
def _count_and_sum(state: Array, at: int, value: Any, is_counted: bool, position: int) -> None:
    _increase_all(state, at, (1, value), is_counted)


@inline
def _mean(state: Array, at: int, ddof: int) -> Any:
    return get(state, at + 1) / get(state, at)


@inline
def _count_and_sum_digits(
    state: Array, at: int, value: Any, is_counted: bool, position: int
) -> None:
    """Sum 64-bit integers in two digits of 32 bits, which cannot overflow."""
    _increase(state, at, 1)
    _increase(state, at + 1, value >> 32)
    _increase(state, at + 2, value & 0xFFFFFFFF)


@inline
def _mean_of_digits(state: Array, at: int, ddof: int) -> Any:
    high, low = get(state, at + 1), get(state, at + 2)
    return ((high + (low >> 32)) * 2.0**32 + (low & 0xFFFFFFFF)) / get(state, at)


@inline
def _count_truths(state: Array, at: int, value: Any, is_counted: bool, position: int) -> None:
    _increase_all(state, at, (1, _one_if(state, value != 0)), is_counted)


@inline
def _any(state: Array, at: int, ddof: int) -> Any:
    return get(state, at + 1) != 0


@inline
def _all(state: Array, at: int, ddof: int) -> Any:
    return get(state, at + 1) == get(state, at)


# Modes that keep a count and a running total. In a fold, a value that is not counted is a NaN.


@inline
def _add(total: Any, value: Any, is_counted: bool) -> Any:
    return total + (value if is_counted else 0)


@inline
def _multiply(total: Any, value: Any, is_counted: bool) -> Any:
    return total * (value if is_counted else 1)


@inline
def _greater(total: Any, value: Any, is_counted: bool) -> Any:
    best = value if value > total else total
    return value if is_counted & (value != value) else best


@inline
def _lesser(total: Any, value: Any, is_counted: bool) -> Any:
    best = value if value < total else total
    return value if is_counted & (value != value) else best


FOLDS = {"sum": _add, "prod": _multiply, "max": _greater, "min": _lesser}


def _folding(fold: Callable[..., Any], identity: float | int) -> Aggregation:
    @inline
    def step(state: Array, at: int, value: Any, is_counted: bool, position: int) -> None:
        count, total = get(state, at), fold(get(state, at + 1), value, is_counted)
        put(state, at, count + _one_if(state, is_counted))
        put(state, at + 1, total)

    @inline
    def merge(state: Array, at: int, other: int) -> None:
        _increase(state, at, get(state, other))
        put(state, at + 1, fold(get(state, at + 1), get(state, other + 1), True))

    return Aggregation(2, step, merge, _field(1), initial=identity)


# Modes that choose one value


def _choosing(beats: Callable[..., bool], gives_position: bool = False) -> Aggregation:
    """A cell has a count, the first value until another beats it, and maybe that one's position."""

    @inline
    def step(state: Array, at: int, value: Any, is_counted: bool, position: Any) -> None:
        held = get(state, at + 1)
        wins = is_counted & ((get(state, at) == 0) | beats(value, held))
        _increase(state, at, _one_if(state, is_counted))
        put(state, at + 1, value if wins else held)
        if gives_position:
            put(state, at + 2, position if wins else get(state, at + 2))

    @inline
    def merge(state: Array, at: int, other: int) -> None:
        position = get(state, other + 2) if gives_position else 0
        step(state, at, get(state, other + 1), get(state, other) != 0, position)

    fields = 3 if gives_position else 2
    return Aggregation(fields, step, merge, _field(fields - 1))


@inline
def _never(value: Any, held: Any) -> bool:
    return False


@inline
def _always(value: Any, held: Any) -> bool:
    return True


@inline
def _is_greater_or_first_nan(value: Any, held: Any) -> Any:
    return (not value <= held) & (held == held)


@inline
def _is_less_or_first_nan(value: Any, held: Any) -> Any:
    return (not value >= held) & (held == held)


def _choosing_a_number(replaces: Callable[..., bool]) -> Aggregation:
    """Where NaNs are skipped, a NaN can mark a cell that is empty, so it needs no count."""

    @inline
    def step(state: Array, at: int, value: Any, is_counted: bool, position: int) -> None:
        held = get(state, at)
        put(state, at, value if replaces(value, held) else held)

    @inline
    def step_with_branch(state: Array, at: int, value: Any, is_counted: bool, _: int) -> None:
        """It seldom stores, so a step need not wait for the last one to the same cell."""
        if replaces(value, get(state, at)):
            put(state, at, value)

    @inline
    def merge(state: Array, at: int, other: int) -> None:
        step(state, at, get(state, other), True, 0)

    usual = Aggregation(1, step, merge, _field(0), is_empty=_holds_nan, initial=math.nan)
    return replace(usual, for_long_runs=replace(usual, step=step_with_branch))


@inline
def _holds_nan(state: Array, at: int) -> Any:
    return get(state, at) != get(state, at)


@inline
def _is_greater_number(value: Any, held: Any) -> Any:
    return (value > held) | (held != held)


@inline
def _is_lesser_number(value: Any, held: Any) -> Any:
    return (value < held) | (held != held)


@inline
def _is_first_number(value: Any, held: Any) -> Any:
    return held != held


@inline
def _is_later_number(value: Any, held: Any) -> Any:
    return value == value


# A variance keeps a count, an origin, the sum of the deviations from it, and that of their squares.
# The origin is the first value, so one pass does, and equal values give zero.


@inline
def _sum_deviations(state: Array, at: int, value: Any, is_counted: bool, position: int) -> None:
    new_origin = value if get(state, at) == 0 else 0.0
    deviation = value - new_origin - get(state, at + 1)
    _increase_all(state, at, (1, new_origin, deviation, deviation * deviation), is_counted)


@inline
def _scaled_squares(state: Array, at: int) -> Any:
    """The sum of the squared deviations from the mean, times the count. It takes no division."""
    return get(state, at + 3) * get(state, at) - get(state, at + 2) ** 2


@inline
def _merge_deviations(state: Array, at: int, other: int) -> None:
    count = get(state, other)
    if count == 0:
        return
    if get(state, at) == 0:
        put(state, at + 1, get(state, other + 1))
    apart = get(state, other + 1) - get(state, at + 1) + get(state, other + 2) / count
    _increase(state, at, count)
    _increase(state, at + 2, count * apart)
    _increase(state, at + 3, _scaled_squares(state, other) / count + count * apart * apart)


@inline
def _has_lost_digits(state: Array, at: int) -> Any:
    """Whether the squares overflowed, or the origin was so far from the mean that they cancel."""
    around_origin = get(state, at + 3) * get(state, at)
    has_cancelled = around_origin > _CANCELLATION * _scaled_squares(state, at)
    return (around_origin == math.inf) | has_cancelled


@inline
def _variance(state: Array, at: int, ddof: int) -> Any:
    count = get(state, at)
    divisor = count * (count - ddof)
    return _scaled_squares(state, at) / (divisor if divisor > 0 else math.nan)


@inline
def _standard_deviation(state: Array, at: int, ddof: int) -> Any:
    return math.sqrt(_variance(state, at, ddof))


_VARIANCE = Aggregation(
    4, _sum_deviations, _merge_deviations, _variance, is_inexact=_has_lost_digits
)
# A sum whose empty cells are to be zero needs no count, so its state is its result.
_BARE_SUM, _BARE_SUM_OF_NUMBERS = _adding(1, _sum, _field(0)), _adding(1, _sum_numbers, _field(0))
BARE_SUMS = (_BARE_SUM, _BARE_SUM_OF_NUMBERS)
_MEAN_OF_INT64 = _adding(3, _count_and_sum_digits, _mean_of_digits)

_OF_FLOATS = {
    "count": _adding(1, _count, _field(0)),
    "sum": _adding(2, _count_and_sum, _field(1)),
    "mean": _adding(2, _count_and_sum, _mean),
    "any": _adding(2, _count_truths, _any),
    "all": _adding(2, _count_truths, _all),
    "prod": _folding(_multiply, 1),
    "max": _folding(_greater, -math.inf),
    "min": _folding(_lesser, math.inf),
    "first": _choosing(_never),
    "last": _choosing(_always),
    "arg_max": _choosing(_is_greater_or_first_nan, gives_position=True),
    "arg_min": _choosing(_is_less_or_first_nan, gives_position=True),
    "var": _VARIANCE,
    "std": replace(_VARIANCE, finalize=_standard_deviation),
}
_OF_INTEGERS = _OF_FLOATS | {
    "max": _folding(_greater, -(2**63)),
    "min": _folding(_lesser, 2**63 - 1),
}
_SKIPPING_NAN = _OF_FLOATS | {
    "max": _choosing_a_number(_is_greater_number),
    "min": _choosing_a_number(_is_lesser_number),
    "first": _choosing_a_number(_is_first_number),
    "last": _choosing_a_number(_is_later_number),
}


def aggregation_for(
    mode: str, data: np.dtype[Any], skip_nan: bool, is_zero_if_empty: bool
) -> Aggregation | None:
    """Return None for a mode that is not streamed."""
    if mode == "sum" and is_zero_if_empty:
        return _BARE_SUM_OF_NUMBERS if skip_nan and data.kind not in "iu" else _BARE_SUM
    if mode == "mean" and data == np.int64:
        return _MEAN_OF_INT64
    if data.kind in "iu":
        return _OF_INTEGERS.get(mode)
    return (_SKIPPING_NAN if skip_nan else _OF_FLOATS).get(mode)
