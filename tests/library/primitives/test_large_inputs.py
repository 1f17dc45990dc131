"""Paths that only inputs of several blocks or parts take."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from op_cases import on_each_backend
from opwright_kernels.primitives.numba import checks, entries
from opwright_kernels.primitives.numba.copying import copy_into
from opwright_kernels.primitives.numba.reductions.bounds import SORTED_IDS
from opwright_kernels.primitives.numba.reductions.folds import row_fold
from opwright_kernels.primitives.numba.reductions.gather import gather_reduce
from opwright_kernels.primitives.numpy import segments
from opwright_kernels.sets import operations as sets


@pytest.mark.parametrize("columns", [(), (2,)])
def test_a_check_finds_a_fault_at_any_place(small_parts, columns):
    good = np.arange(40 * np.prod(columns, dtype=int)).reshape(40, *columns)
    assert checks.ordered(good, True) and checks.within(good, 0, good.size - 1)
    for row in range(1, len(good)):
        repeated, outside = good.copy(), good.copy()
        repeated[row], outside[row] = good[row - 1], good.size
        assert checks.ordered(repeated, False) and not checks.ordered(repeated, True)
        assert not checks.within(outside, 0, good.size - 1)
        assert not (columns and checks.rows_within(outside, (good.size,) * 2))


def test_no_two_parts_locate_the_same_entry(small_parts):
    stored, wanted = np.array([[1, 1], [2, 2], [3, 3]]), np.array([[1, 1], [1, 1], [2, 2]])
    assert entries.locate(stored, wanted, np.array([1, 1])).tolist() == [1, -1, 2]


def test_halves_are_converted_as_numpy_converts_them():
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    singles, rounded = np.empty(len(halves), np.float32), np.empty_like(halves)
    copy_into(singles, halves)
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(singles, halves.astype(np.float32))
        singles *= 1.37
        copy_into(rounded, singles)
        np.testing.assert_array_equal(rounded, singles.astype(np.float16))


@on_each_backend
def test_rows_are_counted_a_block_at_a_time(ops, monkeypatch):
    monkeypatch.setattr(segments, "_BLOCK_ELEMENTS", 10)
    values = np.random.default_rng(0).integers(0, 4, (7, 5))
    weights = np.arange(35, dtype=np.float32).reshape(7, 5)
    expected = [np.bincount(*row, minlength=4)[:3] for row in zip(values, weights, strict=True)]
    np.testing.assert_array_equal(ops.DenseBincount(values, 3, weights), expected)


@on_each_backend
@pytest.mark.parametrize("weighted", [False, True])
def test_sparse_rows_are_counted_a_block_at_a_time(ops, monkeypatch, weighted):
    monkeypatch.setattr(segments, "_BLOCK_ELEMENTS", 6)
    rng = np.random.default_rng(0)
    stored = rng.random((9, 8)) < 0.7
    stored[[0, 4, 5]] = False
    indices = np.argwhere(stored)
    values = rng.integers(-1, 5, len(indices))
    weights = np.arange(len(indices) * weighted, dtype=np.float32)
    expected = np.zeros((9, 3), np.float32)
    for entry, (row, value) in enumerate(zip(indices[:, 0], values, strict=True)):
        if 0 <= value < 3:
            expected[row, value] += entry if weighted else 1
    np.testing.assert_array_equal(ops.SparseBincount(indices, values, [9, 8], 3, weights), expected)


@on_each_backend
def test_strings_are_numbered_a_block_at_a_time(ops, monkeypatch):
    monkeypatch.setattr(sets, "_STRINGS_AT_ONCE", 2)
    result = ops.DenseToDenseSetOperation([list("ebcda")], [list("axe")], set_operation="a-b")
    assert result[1].tolist() == [b"b", b"c", b"d"]


@given(st.lists(st.integers(-3, 24), min_size=1, max_size=60), st.integers(1, 20))
def test_each_part_finds_its_own_segments(small_parts, ids, count):
    ids = np.sort(ids)
    data = np.arange(3.0 * len(ids)).reshape(-1, 3)
    sums = gather_reduce(row_fold("sum", data.dtype), data, ids, SORTED_IDS, count, None, None, 0)
    np.testing.assert_array_equal(sums, [data[ids == each].sum(0) for each in range(count)])
