"""What each mode keeps for a cell while the values stream by, and how that becomes its result.

A cell's fields lie side by side in `state`, from `at` on. All have one dtype: float64, or int64 for
integers. In most modes the first counts the values. No common step branches on a NaN, since those
come at random.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from opwright_kernels.primitives.modes import Fold, Mode, Term
from opwright_kernels.primitives.numba.jit import inline
from opwright_kernels.primitives.numba.reductions.status import CANCELLED, NOT_FINITE, OK
from opwright_runtime import Array

# A difference this many times smaller than its terms has lost too many digits.
_CANCELLATION = 1024


class Aggregation(NamedTuple):
    fields: int
    # What the last field starts as. The others start as zero.
    initial: float | int
    # `step(state, at, value, is_counted, position)` takes in one value.
    step: Callable[..., None]
    # `merge(state, at, other)` takes in the cell at `other`, whose values come later.
    merge: Callable[..., None]
    # `is_empty(state, at)` tells whether no value has come.
    is_empty: Callable[..., bool]
    # `finalize(state, at, ddof)` gives the result of a cell that is not empty.
    finalize: Callable[..., Any]
    # `check(state, at)` gives a status, which says whether that result can be trusted.
    check: Callable[..., int]


@inline
def get(state: Array, at: int) -> Any:
    return state[np.uintp(at)]


@inline
def put(state: Array, at: int, value: Any) -> None:
    state[np.uintp(at)] = value


@inline
def _bump(state: Array, at: int, value: Any) -> None:
    state[np.uintp(at)] += value


@intrinsic  # type: ignore[untyped-decorator]
def _bump_neighbours(typing_context: Any, state: Any, at: Any, terms: Any, is_counted: Any) -> Any:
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
def _count(state: Array, at: int, is_counted: bool) -> None:
    _bump(state, at, state.dtype.type(1) if is_counted else state.dtype.type(0))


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


# A value that is not counted is a NaN, or else the fold's identity.
FOLDS = {Fold.ADD: _add, Fold.MULTIPLY: _multiply, Fold.MAXIMUM: _greater, Fold.MINIMUM: _lesser}


@inline
def _first_field(state: Array, at: int, ddof: int) -> Any:
    return get(state, at)


@inline
def _second_field(state: Array, at: int, ddof: int) -> Any:
    return get(state, at + 1)


@inline
def _third_field(state: Array, at: int, ddof: int) -> Any:
    return get(state, at + 2)


@inline
def _mean(state: Array, at: int, ddof: int) -> Any:
    return get(state, at + 1) / get(state, at)


@inline
def _always_ok(state: Array, at: int) -> int:
    return OK


@inline
def _is_zero(state: Array, at: int) -> Any:
    return get(state, at) == 0


@inline
def _is_nan(state: Array, at: int) -> Any:
    return get(state, at) != get(state, at)


@functools.cache
def _adding_fields(fields: int) -> Callable[..., None]:
    @inline
    def merge(state: Array, at: int, other: int) -> None:
        for field in range(fields):
            _bump(state, at + field, get(state, other + field))

    return merge


@inline
def _step_count(state: Array, at: int, value: Any, is_counted: bool, _: int) -> None:
    _count(state, at, is_counted)


@inline
def _step_total(state: Array, at: int, value: Any, is_counted: bool, _: int) -> None:
    put(state, at, _add(get(state, at), value, is_counted))


@inline
def _step_sum(state: Array, at: int, value: Any, is_counted: bool, _: int) -> None:
    _bump_neighbours(state, at, (1, value), is_counted)


@inline
def _step_truth(state: Array, at: int, value: Any, is_counted: bool, _: int) -> None:
    _count(state, at, is_counted)
    _count(state, at + 1, is_counted & (value != 0))


@inline
def _any(state: Array, at: int, ddof: int) -> Any:
    return get(state, at + 1) != 0


@inline
def _all(state: Array, at: int, ddof: int) -> Any:
    return get(state, at + 1) == get(state, at)


@inline
def _step_digits(state: Array, at: int, value: Any, is_counted: bool, _: int) -> None:
    """A sum of 64-bit integers, in two parts that cannot overflow."""
    _count(state, at, is_counted)
    _bump(state, at + 1, value >> 32)
    _bump(state, at + 2, value & 0xFFFFFFFF)


@inline
def _mean_of_digits(state: Array, at: int, ddof: int) -> Any:
    high, low = get(state, at + 1), get(state, at + 2)
    return ((high + (low >> 32)) * 2.0**32 + (low & 0xFFFFFFFF)) / get(state, at)


@functools.cache
def _folding(fold: Callable[..., Any]) -> tuple[Callable[..., None], Callable[..., None]]:
    @inline
    def step(state: Array, at: int, value: Any, is_counted: bool, _: int) -> None:
        count, total = get(state, at), fold(get(state, at + 1), value, is_counted)
        put(state, at, count + (state.dtype.type(1) if is_counted else state.dtype.type(0)))
        put(state, at + 1, total)

    @inline
    def merge(state: Array, at: int, other: int) -> None:
        _bump(state, at, get(state, other))
        put(state, at + 1, fold(get(state, at + 1), get(state, other + 1), True))

    return step, merge


@inline
def _step_first(state: Array, at: int, value: Any, is_counted: bool, _: int) -> None:
    if get(state, at) == 0:
        _count(state, at, is_counted)
        put(state, at + 1, value)


@inline
def _never(value: Any, held: Any) -> bool:
    return False


@inline
def _always(value: Any, held: Any) -> bool:
    return True


@inline
def _is_above(value: Any, held: Any) -> Any:
    return (not value <= held) & (held == held)


@inline
def _is_below(value: Any, held: Any) -> Any:
    return (not value >= held) & (held == held)


@functools.cache
def _choosing(
    beats: Callable[..., bool], locates: bool
) -> tuple[Callable[..., None], Callable[..., None]]:
    """A cell holds the first value until one beats it, and maybe its position too."""

    @inline
    def offer(state: Array, at: int, value: Any, is_counted: bool, position: Any) -> None:
        held = get(state, at + 1)
        wins = is_counted & ((get(state, at) == 0) | beats(value, held))
        put(state, at + 1, value if wins else held)
        if locates:
            put(state, at + 2, position if wins else get(state, at + 2))

    @inline
    def step(state: Array, at: int, value: Any, is_counted: bool, position: int) -> None:
        offer(state, at, value, is_counted, position)
        _count(state, at, is_counted)

    @inline
    def merge(state: Array, at: int, other: int) -> None:
        position = get(state, other + 2) if locates else 0
        offer(state, at, get(state, other + 1), get(state, other) != 0, position)
        _bump(state, at, get(state, other))

    return step, merge


# Where NaNs are skipped, a NaN can mark a cell that is empty, so a chosen value needs no count.


@inline
def _is_greater(value: Any, held: Any) -> Any:
    return (value > held) | (held != held)


@inline
def _is_less(value: Any, held: Any) -> Any:
    return (value < held) | (held != held)


@inline
def _is_first(value: Any, held: Any) -> Any:
    return held != held


@inline
def _is_last(value: Any, held: Any) -> Any:
    return value == value


@functools.cache
def _choosing_among_numbers(replaces: Callable[..., bool]) -> Aggregation:
    @inline
    def step(state: Array, at: int, value: Any, is_counted: bool, _: int) -> None:
        held = get(state, at)
        put(state, at, value if replaces(value, held) else held)

    @inline
    def merge(state: Array, at: int, other: int) -> None:
        step(state, at, get(state, other), True, 0)

    return Aggregation(1, math.nan, step, merge, _is_nan, _first_field, _always_ok)


# A spread keeps a count, an origin, the sum of the deviations from it, and that of their squares.
# The origin is the first value, so one pass does, and equal values give zero.


@inline
def _step_spread(state: Array, at: int, value: Any, is_counted: bool, _: int) -> None:
    new_origin = value if get(state, at) == 0 else 0.0
    deviation = value - new_origin - get(state, at + 1)
    _bump_neighbours(state, at, (1, new_origin, deviation, deviation * deviation), is_counted)


@inline
def _step_from_origin(state: Array, at: int, value: Any, is_counted: bool, _: int) -> None:
    deviation = value - get(state, at + 1)
    _bump_neighbours(state, at, (1, 0, deviation, deviation * deviation), is_counted)


@inline
def _squares_around_mean(state: Array, at: int) -> Any:
    total = get(state, at + 2)
    squares = get(state, at + 3) - total * (total / get(state, at))
    return 0.0 if squares < 0 else squares


@inline
def _merge_spread(state: Array, at: int, other: int) -> None:
    count = get(state, other)
    if count == 0:
        return
    if get(state, at) == 0:
        put(state, at + 1, get(state, other + 1))
    apart = get(state, other + 1) - get(state, at + 1) + get(state, other + 2) / count
    _bump(state, at, count)
    _bump(state, at + 2, count * apart)
    _bump(state, at + 3, _squares_around_mean(state, other) + count * apart * apart)


@inline
def _check_spread(state: Array, at: int) -> int:
    squares = get(state, at + 3)
    has_cancelled = squares > _CANCELLATION * _squares_around_mean(state, at)
    return (NOT_FINITE if squares == math.inf else OK) | (CANCELLED if has_cancelled else OK)


@inline
def _variance(state: Array, at: int, ddof: int) -> Any:
    freedom = get(state, at) - ddof
    return _squares_around_mean(state, at) / freedom if freedom > 0 else math.nan


@inline
def _deviation(state: Array, at: int, ddof: int) -> Any:
    return math.sqrt(_variance(state, at, ddof))


@inline
def _mean_of_spread(state: Array, at: int, ddof: int) -> Any:
    return get(state, at + 1) + get(state, at + 2) / get(state, at)


def _counting(
    fields: int,
    step: Callable[..., None],
    finalize: Callable[..., Any],
    merge: Callable[..., None] | None = None,
    initial: float | int = 0,
) -> Aggregation:
    """An aggregation whose first field counts. Unless `merge` is given, its fields add up."""
    merge = merge or _adding_fields(fields)
    return Aggregation(fields, initial, step, merge, _is_zero, finalize, _always_ok)


# A sum whose empty cells are to be zero needs no count.
TOTAL = _counting(1, _step_total, _first_field)
# The means that a spread finds on its way, which make the best origins for a second pass.
MEAN_OF_SPREAD = Aggregation(
    4, 0, _step_spread, _merge_spread, _is_zero, _mean_of_spread, _check_spread
)


def around_given_origins(spread: Aggregation) -> Aggregation:
    return spread._replace(step=_step_from_origin)


def aggregation_for(
    how: Mode, data: np.dtype[Any], state: np.dtype[Any], skips: bool, is_zero_if_empty: bool
) -> Aggregation:
    is_upward = how.fold is Fold.MAXIMUM
    if how.is_spread:
        return MEAN_OF_SPREAD._replace(finalize=_deviation if how.takes_root else _variance)
    if how.term is Term.ONE:
        return _counting(1, _step_count, _first_field)
    if how.term is Term.TRUTH:
        return _counting(2, _step_truth, _any if is_upward else _all)
    if how.locates:
        step, merge = _choosing(_is_above if is_upward else _is_below, True)
        return _counting(3, step, _third_field, merge)
    if how.term is Term.POSITION:
        if skips:
            return _choosing_among_numbers(_is_last if is_upward else _is_first)
        step, merge = _choosing(_always if is_upward else _never, False)
        return _counting(2, step if is_upward else _step_first, _second_field, merge)
    if how.fold.selects and skips:
        return _choosing_among_numbers(_is_greater if is_upward else _is_less)
    if how.divides:
        if data == np.int64:
            return _counting(3, _step_digits, _mean_of_digits)
        return _counting(2, _step_sum, _mean)
    if how.fold is Fold.ADD:
        return TOTAL if is_zero_if_empty else _counting(2, _step_sum, _second_field)
    step, merge = _folding(FOLDS[how.fold])
    return _counting(2, step, _second_field, merge, state.type(how.fold.identity(state)).item())
