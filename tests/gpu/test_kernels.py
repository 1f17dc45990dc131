"""The CUDA primitives through their launch code, against the reference, in every geometry."""

import importlib
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpu.transfers import ON_GPU, download, upload
from op_cases import assert_same
from opwright_kernels.primitives.numpy import csr, segments
from opwright_runtime._core import value_checks
from opwright_runtime._core.arrays import numpy_dtype
from opwright_runtime.language.value_rules import ValueCheck
from support import ROOT, require_tool

seeds = given(seed=st.integers(0, 2**32))
few = settings(max_examples=200 if ON_GPU else 8)


def device_module(name):
    return importlib.import_module(f"opwright_kernels.primitives.cupy.{name}")


@pytest.fixture(scope="module")
def short_pieces():
    """Small inputs then have many pieces, and a tree of several levels."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(device_module("folding"), "ROWS_PER_LANE", 5)
        patch.setattr(device_module("folding"), "FAN_IN", 2)
        yield


def numbers(rng, shape, dtype):
    values = rng.integers(0 if "uint" in dtype else -2, 3, shape)
    if "complex" in dtype:
        values = values + 1j * rng.integers(-1, 2, shape)
    return values.astype(numpy_dtype(dtype))


def draw_offsets(rng, first=0):
    lengths = rng.choice([0, 0, 1, 2, 4, 5, 6, 10, 11, 47, 170], rng.integers(1, 7))
    return np.cumsum([first, *lengths])


def agree(reference, *args, **keywords):
    module = device_module(reference.__module__.rpartition(".")[2])
    actual = getattr(module, reference.__name__)(*upload(args), **upload(keywords))
    assert_same(download(actual), reference(*args, **keywords))


@pytest.mark.parametrize(
    ("dtype", "mode", "weighted", "widths"),
    [
        ("float32", "sum", False, [1, 3, 35]),
        ("float32", "sum", False, [4, 12, 132]),
        ("float32", "mean", True, [1, 7]),
        ("float16", "sqrtn", True, [8, 24]),
        ("bfloat16", "max", False, [2, 6]),
        ("float64", "prod", False, [2, 6]),
        ("int8", "sum", False, [16, 48]),
        ("uint64", "min", False, [1, 3]),
        ("complex64", "sum", True, [2, 6]),
        ("complex128", "max", False, [1, 2]),
    ],
)
@few
@seeds
def test_reductions(short_pieces, dtype, mode, weighted, widths, seed):
    rng = np.random.default_rng(seed)
    offsets = draw_offsets(rng, first=rng.choice([0, 13]))
    entries = offsets[-1] + rng.choice([0, 9])
    index_dtype = rng.choice([None, np.int32, np.int64])
    indices = index_dtype and rng.integers(0, 11, entries).astype(index_dtype)
    data = numbers(rng, (entries if indices is None else 11, rng.choice(widths)), dtype)
    if mode in ("max", "min", "prod"):  # Only one entry decides, and it may be in any piece.
        data = np.ones_like(data)
        if data.size:
            data.flat[rng.integers(0, data.size, 4)] = [0, 2, 3, 2 if "int" in dtype else np.nan]
    weights = numbers(rng, entries, dtype) if weighted else None
    agree(segments.reduce_segments, data, offsets, mode, indices=indices, weights=weights, empty=7)


@pytest.mark.parametrize(("dtype", "rest"), [("float32", ()), ("float16", (2,))])
@few
@seeds
def test_softmax(short_pieces, dtype, rest, seed):
    rng = np.random.default_rng(seed)
    offsets = draw_offsets(rng)
    values = (rng.normal(size=(offsets[-1], *rest)) * 3 + 500).astype(dtype)
    values[: offsets[1]] = rng.choice([-np.inf, 1])
    if values.size:
        values.flat[rng.integers(0, values.size, 3)] = rng.choice([-np.inf, np.inf, np.nan], 3)
    agree(segments.softmax_segments, values, offsets)


@pytest.mark.parametrize(
    ("dtype", "widths"), [("float32", [1, 5, 1027]), ("bfloat16", [8, 40]), ("complex64", [2, 6])]
)
@few
@seeds
def test_sampled_dots(dtype, widths, seed):
    rng = np.random.default_rng(seed)
    indptr, width = np.cumsum([0, *rng.choice([0, 0, 1, 9], 6), 2, 0]), rng.choice(widths)
    indices = rng.integers(0, 5, indptr[-1]).astype(rng.choice([np.int32, np.int64]))
    left, right = (numbers(rng, (rows, width), dtype) for rows in (len(indptr) - 1, 5))
    agree(csr.sampled_dots, indptr, indices, left, right)


@settings(max_examples=1000 if ON_GPU else 100)
@seeds
def test_checks_pass_what_the_reference_passes(seed):
    rng = np.random.default_rng(seed)
    rows, columns = rng.choice([1, 2, 5, 1030]), rng.choice([0, 2])
    steps = np.cumsum([0, *rng.integers(rng.integers(2), 3, rows - 1)])
    values = np.stack(divmod(steps, 3), axis=1) if columns else steps
    last = int(steps[-1])
    groups = [
        [("sorted",), ("index", (last // 3 + 1, 3) if columns else last + 1)],
        [("increasing",)],
        [("at_least", 0), ("below", last + 1)],
        [("nonnegative",) if columns else ("offsets", last)],
    ]
    checks = [
        ValueCheck("x", None, x, tuple(bounds), "")
        for x, *bounds in groups[rng.integers(len(groups))]
    ]
    values.flat[rng.choice([0, -1, rng.integers(values.size)])] += rng.choice([0, 1, -1, 2**40])
    try:
        for check in checks:
            value_checks.enforce(check, values)
        expected = True
    except ValueError:
        expected = False
    on_device = upload(values)
    assert (
        value_checks.hold_on_device(
            [(x.meaning, on_device, x.bounds) for x in checks], device_module("checks").CHECKS
        )
        == expected
    )


@pytest.mark.parametrize("count", [1, 128, 129, 300])
def test_unsorted_ids_survive_narrowing(count):
    ids = np.array([count - 1, -256, 0, -(2**40), count - 1, -1])
    agree(segments.reduce_by_id, np.arange(1, 7, dtype=np.float32), ids, count)


def test_alignment_changes_no_bit():
    flat = np.random.default_rng(0).normal(size=1 + 300 * 4).astype(np.float32)
    shifted, offsets = upload(flat)[1:].reshape(300, 4), upload(np.array([0, 300]))
    sums = [
        device_module("segments").reduce_segments(x, offsets) for x in (shifted, shifted.copy())
    ]
    assert_same(*download(sums), slack=0)


@pytest.mark.skipif(ON_GPU, reason="checks the run on the host")
@pytest.mark.slow
def test_all_this_under_the_address_and_undefined_behaviour_sanitizers():
    command = [require_tool("g++"), "-print-file-name=libasan.so"]
    runtime = subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    options = "detect_leaks=0:detect_stack_use_after_return=0"
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-qs", "-m", "not slow", __file__],
        cwd=ROOT,
        env=os.environ | {"LD_PRELOAD": runtime, "ASAN_OPTIONS": options},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
