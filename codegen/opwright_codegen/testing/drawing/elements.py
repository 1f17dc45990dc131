"""Fills an array of a given shape and dtype, within its value rules."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from opwright_codegen.testing.cases import float_limits
from opwright_codegen.testing.drawing.choices import Choices, DeadEndError
from opwright_runtime.language import dtypes
from opwright_runtime.language.meanings import Finite, Offsets
from opwright_runtime.language.value_rules import ValueCheck
from opwright_runtime.tooling import Array, numpy_dtype

# Whole numbers bring zeros and ties. `unit` is within the domain of most functions, and
# `definite` makes square matrices symmetric and positive definite.
STYLES = ("whole", "whole", "fractions", "fractions", "unit", "definite")
WIDE, EXTREME = "wide", "extreme"
_STRINGS = (b"a", b"b", b"", b"ab", b"A", b"a b", "é".encode(), b"abcdefghij" * 4)
_OPEN_RANGE = 6  # how many integers there are to choose from, where a rule sets only one end


def draw_array(
    choices: Choices, shape: tuple[int, ...], dtype: str, style: str, checks: Sequence[ValueCheck]
) -> Array:
    count = math.prod(shape)
    # `finite` leaves every style as it is, but for the NaNs and infinities that it replaces.
    limiting = [check for check in checks if not isinstance(check.meaning, Finite)]
    if dtype == "string":
        flat = np.array(_STRINGS, object)[choices.numbers(count, len(_STRINGS))]
        return flat.reshape(shape)
    if dtype == "bool":
        flat = choices.numbers(count, 2)
    elif "int" in dtype and limiting:
        flat = _ruled_integers(choices, shape, dtype, limiting) if count else np.zeros(0, int)
    elif "int" in dtype:
        flat = _integers(choices, count, dtype, style)
    else:
        flat = _floats(choices, count, dtype, style)
        if dtype in dtypes.COMPLEX:
            flat = flat.astype(complex)
            flat.imag = _floats(choices, count, dtype, style)
        elif limiting:
            flat = _bounded_floats(choices, flat, limiting)
    array = flat.reshape(shape)
    # Sorting comes last, since another rule may move values about.
    for check in sorted(checks, key=lambda check: check.meaning.least_step is not None):
        if count:
            array = check.meaning.arrange(array, choices.numbers, check.bounds)
    if style == "definite" and not limiting and dtype != "bool":
        array = _definite(array)
    return np.asarray(array).astype(numpy_dtype(dtype))


def _signed(numbers: Array) -> Array:
    """0, 1, -1, 2, -2 and so on."""
    return np.where(numbers % 2, (numbers + 1) // 2, -(numbers // 2))


def _integers(choices: Choices, count: int, dtype: str, style: str) -> Array:
    room = dtypes.integer_range(dtype)
    if style == EXTREME:
        table = [0, 1, 2, room[-1], room[0], room[-1] - 1, room[-1] // 2 + 2]
        ends = np.array(table, np.int64 if room[0] else np.uint64)
        return ends[choices.numbers(count, len(ends))]
    if style == "unit":
        return choices.numbers(count, 3) + 1
    largest = 100 if style == WIDE else 4
    if not room[0]:
        return choices.numbers(count, largest + 1)
    return _signed(choices.numbers(count, 2 * largest + 1))


def _floats(choices: Choices, count: int, dtype: str, style: str) -> Array:
    if style == EXTREME:
        limits = float_limits(numpy_dtype(dtype))
        table = [0, 1, -1, 2, np.nan, np.inf, -np.inf, -0.0, limits.max, limits.min, limits.tiny]
        return np.array(table, float)[choices.numbers(count, len(table))]
    if style == "whole":
        return _signed(choices.numbers(count, 9)).astype(float)
    if style == "unit":
        return np.asarray((choices.numbers(count, 99) + 1) / 100)
    steps = _signed(choices.numbers(count, 121))
    return np.asarray(np.round(steps * (1.66 if style == WIDE else 0.05), 2))


def _definite(array: Array) -> Array:
    if array.ndim < 2 or array.shape[-1] != array.shape[-2]:
        return array
    symmetric = array + np.swapaxes(array, -1, -2).conj()
    heavy = np.abs(symmetric).sum(axis=-1, keepdims=True) + 1
    result: Array = np.where(np.eye(array.shape[-1], dtype=bool), heavy, symmetric)
    return result


def _bounded_floats(choices: Choices, free: Array, checks: Sequence[ValueCheck]) -> Array:
    lows = [x for check in checks for x in check.interval[:2] if x is not None]
    highs = [x for check in checks for x in check.interval[2:] if x is not None]
    low, high = max(lows, default=None), min(highs, default=None)
    above = any(check.interval.above is not None for check in checks)
    below = any(check.interval.below is not None for check in checks)
    repeats = not any(check.meaning.least_step for check in checks)
    if low is not None and high is not None:
        steps = choices.numbers(free.size, 21 - above - below) + above
        shares = steps / 20 if repeats else np.linspace(0, 1, free.size + 2)[1:-1]
        return np.asarray(np.clip(low + (high - low) * shares, low, high))
    if low is not None or high is not None:
        free = np.abs(np.nan_to_num(free)) + (above or below) / 8
    if not repeats:
        free = np.sort(free) + np.arange(free.size) / 4
    return np.asarray(low + free if low is not None else free if high is None else high - free)


def _ruled_integers(
    choices: Choices, shape: tuple[int, ...], dtype: str, checks: Sequence[ValueCheck]
) -> Array:
    is_strict = any(check.meaning.least_step for check in checks)
    low, high = _integer_ends(checks, dtype, shape[0] if is_strict and shape else 0)
    count = math.prod(shape)
    spans = np.broadcast_to(np.asarray(high) - low + 1, shape)
    if spans.min() < 1:
        raise DeadEndError
    row = spans[0].reshape(-1).tolist() if shape else []
    room = math.prod(row)
    # Many kernels refuse coordinates that come twice, although no rule can say so.
    fits = bool(shape) and shape[0] <= room <= 100_000 and len(row) <= 32
    if fits and (is_strict or (np.ndim(high) and choices.one([True, True, False]))):
        rng = np.random.default_rng(choices.one(range(256)))
        codes = rng.choice(room, shape[0], replace=False)
        codes = np.sort(codes) if choices.one([True, False]) else codes
        return np.asarray(low + np.stack(np.unravel_index(codes, row), axis=-1).reshape(-1))
    return np.asarray(low + choices.numbers(count, int(spans.max())) % spans.reshape(-1))


def _integer_ends(checks: Sequence[ValueCheck], dtype: str, different: int) -> tuple[int, Any]:
    """The highest value may differ by column."""
    room = dtypes.integer_range(dtype)
    lows: list[int] = []
    highs: list[Any] = []
    for at_least, above, at_most, below in (check.interval for check in checks):
        lows += [] if at_least is None else [math.ceil(at_least)]
        lows += [] if above is None else [math.floor(above) + 1]
        highs += [] if at_most is None else [math.floor(at_most)]
        highs += [] if below is None else [np.ceil(below).astype(np.int64) - 1]
    width = _OPEN_RANGE + different
    top = min((int(np.min(x)) for x in highs), default=0)
    low = max(max(lows, default=min(top, 0) - 2), room[0])
    high: Any = min(room[-1], 2**62, low + (1000 + width if highs and lows else width))
    if any(isinstance(check.meaning, Offsets) for check in checks) or (highs and not lows):
        high = min(room[-1], 2**62, low + 2**20)
    for end in highs:
        high = np.minimum(high, end)
    return low, high
