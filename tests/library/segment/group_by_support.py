"""Calls of the group-by ops in every form, and a model of them that takes one cell at a time."""

import math
from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

from library.segment.segment_support import TOLERANCES, call, widest

MODES = ["sum", "mean", "min", "max", "prod", "var", "std"]
MODES += ["count", "first", "last", "median", "any", "all"]


class Grouping(NamedTuple):
    data: np.ndarray
    form: str  # "ids", "offsets" or "along_axis"
    ids: np.ndarray
    count: int
    axis: int
    skip_nan: bool

    def call_of(self, name):
        """The op that takes this form, and its arguments."""
        arguments = {"data": self.data, "axis": self.axis, "skip_nan": self.skip_nan}
        if self.form == "offsets":
            offsets = np.searchsorted(self.ids, np.arange(self.count + 1))
            return f"{name}ByOffsets", arguments | {"offsets": offsets}
        by_id = {"segment_ids": self.ids, "num_segments": self.count}
        return name, arguments | by_id | {"along_axis": self.form == "along_axis"}

    def run(self, backend, name, **keywords):
        name, arguments = self.call_of(name)
        return call(backend, name, **arguments, **keywords)

    def _cells(self):
        """The values as a table, the sizes round its middle axis, and each cell's positions."""
        axis, shape = self.axis % self.data.ndim, self.data.shape
        end = axis + (1 if self.form == "along_axis" else self.ids.ndim)
        table = self.data.reshape([*map(math.prod, (shape[:axis], shape[axis:end], shape[end:]))])
        ids = self.ids.reshape(table.shape if self.form == "along_axis" else (self.ids.size, 1))
        is_counted = (table == table) | (not self.skip_nan)
        cells = {
            (i, s, j): np.flatnonzero(((ids == s) & is_counted)[i, :, j])
            for i, s, j in np.ndindex(len(table), self.count, table.shape[2])
        }
        return table, (shape[:axis], shape[end:]), cells

    def reduced(self, function, empty, dtype):
        """`function` takes a cell's values and their positions."""
        table, (before, after), cells = self._cells()
        result = np.full((len(table), self.count, table.shape[2]), empty, dtype)
        with np.errstate(all="ignore"):
            for (i, s, j), at in cells.items():
                if len(at):
                    result[i, s, j] = function(table[i, at, j], at)
        return result.reshape(*before, self.count, *after)

    def transformed(self, function, left_out, dtype):
        table, _, cells = self._cells()
        result = np.full(table.shape, left_out, dtype)
        with np.errstate(all="ignore"):
            for (i, _, j), at in cells.items():
                if len(at):
                    result[i, at, j] = function(table[i, at, j])
        return result.reshape(self.data.shape)


@st.composite
def groupings(draw, dtypes=("float64",), specials=(np.nan,)):
    form = draw(st.sampled_from(["ids", "ids", "offsets", "along_axis"]))
    sizes = st.lists(st.sampled_from([2, 1, 3, 2, 9, 0]), max_size=1)
    before, more, after = draw(sizes), draw(sizes) if form == "ids" else [], draw(sizes)
    n, count = draw(st.sampled_from([6, 9, 2, 1, 0])), draw(st.sampled_from([2, 1, 3, 12]))
    shape, dtype = (*before, n, *more, *after), np.dtype(draw(st.sampled_from(dtypes)))
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    if dtype.kind in "iub":
        values = [0, 1, 2, 100] if dtype.kind == "u" else [0, 1, -3, 100]
    else:
        values = [-2, 0, 0.5, 3, 1.25, *specials, *[1j, 2 - 1j] * (dtype.kind == "c")]
    data = np.asarray(rng.choice(values, shape).astype(dtype), order=draw(st.sampled_from("CF")))
    ids = draw(
        npst.arrays(
            np.int64,
            shape if form == "along_axis" else (n, *more),
            elements=st.integers(0 if form == "offsets" else -2, count - 1),
        )
    )
    axis = len(before) - len(shape) * draw(st.booleans())
    ids = np.sort(ids) if form == "offsets" else ids
    return Grouping(data, form, ids, count, axis, draw(st.booleans()))


def assert_same(got, want):
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    if want.dtype.kind in "iub":
        np.testing.assert_array_equal(got, want)
    else:
        tolerance = TOLERANCES.get(want.dtype.name, 1e-12)
        np.testing.assert_allclose(widest(got), widest(want), rtol=tolerance, atol=tolerance)
