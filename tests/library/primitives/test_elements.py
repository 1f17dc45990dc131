"""Half precision in kernels, the compiled value checks, and other CPUs."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

from opwright_kernels.primitives.numba import checks
from opwright_kernels.primitives.numba.reductions.dispatch import reduce_segments
from opwright_runtime import ValueChecks
from opwright_runtime._core.arrays import numpy_dtype
from support import ROOT

INT64 = st.integers(-3, 3) | st.sampled_from([-(2**63), 2**63 - 1])


@pytest.mark.parametrize("half", ["float16", "bfloat16"])
def test_halves_convert_as_in_numpy(half):
    def converted(values, dtype):
        rows = values.reshape(-1, 8)
        return reduce_segments(rows, np.arange(len(rows) + 1), "max", dtype=dtype).ravel()

    half, single = numpy_dtype(half), np.dtype(np.float32)
    with np.errstate(all="ignore"):
        every_half = np.arange(2**16, dtype=np.uint16).view(half)
        np.testing.assert_array_equal(converted(every_half, single), every_half.astype(single))
        # Every tie between two halves, and the floats on either side of it.
        floats = (
            np.add.outer(np.arange(0, 2**32, 2**12), [-1, 0, 1])
            .astype(np.uint32)
            .view(single)
            .ravel()
        )
        np.testing.assert_array_equal(
            converted(floats, half).astype(single), floats.astype(half).astype(single)
        )


@given(
    rows=npst.arrays(np.int64, st.tuples(st.integers(1, 40), st.integers(1, 3)), elements=INT64),
    bounds=st.tuples(INT64, INT64, INT64),
    strict=st.booleans(),
    arrangement=st.sampled_from(["as drawn", "sorted", "distinct"]),
)
def test_compiled_checks_agree_with_numpys(rows, bounds, strict, arrangement):
    if arrangement != "as drawn":
        rows = np.unique(rows, axis=0).repeat(1 + (arrangement == "sorted"), axis=0)
    for values in (rows, rows[:, 0]):
        assert checks.ordered(values, strict) == ValueChecks().ordered(values, strict)
        assert checks.within(values, *bounds[:2]) == ValueChecks().within(values, *bounds[:2])
    rows, sizes = rows & 3 if strict else rows, bounds[: rows.shape[1]]
    assert checks.rows_within(rows, sizes) == all(
        0 <= value < size for row in rows.tolist() for value, size in zip(row, sizes, strict=True)
    )


@pytest.mark.slow
@pytest.mark.parametrize("setting", [{"NUMBA_CPU_NAME": "generic"}, {"NUMBA_BOUNDSCHECK": "1"}])
def test_vector_code_on_a_plain_cpu_and_with_bounds_checked(setting):
    chosen = "test_halves or test_every_width or test_a_large_softmax or test_negative_ids"
    files = [
        __file__,
        *(ROOT / "tests/library/segment" / f"test_{x}.py" for x in ("reductions", "statistics")),
    ]
    command = [sys.executable, "-m", "pytest", "-qx", "-k", f"({chosen}) and not [numpy", *files]
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | setting, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-3000:]
