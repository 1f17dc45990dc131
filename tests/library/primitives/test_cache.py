"""The disk cache of compiled code, seen from fresh processes."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import opwright_kernels
from opwright_kernels.primitives.numba import cache
from opwright_kernels.primitives.numba.jit import jit
from support import opwright

PROBE = """
import numpy as np
from opwright_kernels.primitives.numba import checks
assert checks.within(np.arange(5), 0, 4) and not checks.within(np.arange(5), 0, 3)
print("loaded" if checks._vector_within.stats.cache_hits else "compiled")
"""


def python(program, folder, **settings):
    environment = os.environ | {"OPWRIGHT_CACHE_DIR": str(folder)} | settings
    done = subprocess.run(
        [sys.executable, "-c", program], env=environment, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Give this process a cache of its own."""
    monkeypatch.setenv("OPWRIGHT_CACHE_DIR", str(tmp_path / "cache"))
    cache.cache_folder.cache_clear()
    yield cache.cache_folder()
    cache.cache_folder.cache_clear()


def adder(amount):
    @jit
    def first_plus(values):
        return values[0] + amount

    return first_plus


def is_loaded(amount=1):
    kernel = adder(amount)
    assert kernel(np.array([10])) == 10 + amount
    return bool(kernel.stats.cache_hits)


def test_closures_are_cached_apart(folder):
    assert [is_loaded(amount) for amount in (1, 2, 1, 2)] == [False, False, True, True]


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda good: good[:-50], lambda good: good[:999] + b"?!" + good[1001:]],
)
def test_a_damaged_entry_is_replaced(folder, damage):
    is_loaded()
    (entry,) = folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert [is_loaded(), is_loaded()] == [False, True]


def test_an_unwritable_cache_only_means_compiling_again(folder):
    folder.parent.write_text("a file, where the folder should be")
    assert [is_loaded(), is_loaded()] == [False, False]


def test_stale_folders_are_removed_and_nothing_else(folder):
    def make(name, days_old):
        path = folder.parent / name
        path.mkdir(parents=True)
        os.utime(path, (0, time.time() - days_old * 24 * 3600))
        return path

    recent = [make(f"kernels-{days:024x}", days) for days in range(20)]
    make("kernels-" + "f" * 24, 40)
    foreign = make("kernels-of-mine", 400)
    is_loaded()
    assert set(folder.parent.iterdir()) == {folder, foreign, *recent[:11]}


def test_read_only_arrays_share_the_compiled_form(folder):
    kernel, values = adder(1), np.array([10])
    assert kernel(values) == 11
    values.flags.writeable = False
    assert [kernel(values), kernel(values), len(kernel.overloads)] == [11, 11, 1]


@pytest.mark.slow
def test_an_edit_to_any_kernel_source_is_noticed(tmp_path):
    copy = shutil.copytree(Path(opwright_kernels.__file__).parent, tmp_path / "opwright_kernels")

    def probe():
        return python(PROBE, tmp_path / "cache", PYTHONPATH=str(tmp_path))

    assert [probe(), probe()] == ["compiled", "loaded"]
    with (copy / "primitives/numba/tiles.py").open("a") as source:
        source.write("# edited\n")
    assert probe() == "compiled"


@pytest.mark.slow
def test_warm_leaves_nothing_to_compile(tmp_path):
    options = ["--op", "UnsortedSegmentSum", "EmbeddingBag", "--dtype", "float32", "--width", "64"]
    done = opwright("warm", *options, cwd=tmp_path, env={"OPWRIGHT_CACHE_DIR": str(tmp_path)})
    assert (done.returncode, done.stdout) == (0, "float32: 2 ops ready\n"), done.stderr
    before = set(tmp_path.rglob("*"))
    program = """
import numpy as np, opwright
data, ids = np.ones((50_000, 50), np.float32), np.arange(50_000, dtype=np.int32) % 7
print(opwright.math.unsorted_segment_sum(data, ids, 7)[0, 0])
print(opwright.sparse.embedding_bag(data, ids, np.int32([0, 9, 50_000]), "max").sum())
"""
    assert python(program, tmp_path).split() == ["7143.0", "100.0"]
    assert set(tmp_path.rglob("*")) == before


def test_warm_refuses_an_unknown_op(tmp_path):
    done = opwright("warm", "--op", "Nothing", cwd=tmp_path)
    assert done.returncode == 1
    assert "no op called Nothing" in done.stderr
