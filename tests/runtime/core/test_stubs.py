"""What mypy knows from the overloads."""

import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from support import require

pytestmark = pytest.mark.slow

DTYPES = """
from typing import Any, assert_type
import numpy as np
from numpy.typing import NDArray
import newlib

def use(
    i1: NDArray[np.int8], f4: NDArray[np.float32], f8: NDArray[np.float64],
    c8: NDArray[np.complex64],
) -> None:
    assert_type(newlib.abs(c8), NDArray[np.float32])
    assert_type(newlib.abs(i1), NDArray[np.int8])
    assert_type(newlib.rfft(f4, 8), NDArray[np.complex64])
    assert_type(newlib.rfft(i1), NDArray[np.complex128])
    assert_type(newlib.solve(i1, i1), NDArray[np.float64])
    assert_type(newlib.solve(f4, f4), NDArray[np.float32])
    assert_type(newlib.solve(f4, f8), NDArray[Any])
    assert_type(newlib.sum(i1), NDArray[np.int64] | np.int64)
    assert_type(newlib.sum(i1, dtype=np.float32), NDArray[np.float32] | np.float32)
    assert_type(newlib.svd(c8).S, NDArray[np.float32])
    assert_type(newlib.svd(c8, False).U, NDArray[np.complex64])
    assert_type(newlib.svd(c8, compute_uv=False), NDArray[np.float32])
    assert_type(newlib.label(f4).num_features, int)
    assert_type(newlib.nonzero(f4), tuple[NDArray[np.int64], ...])
    newlib.gaussian_filter(f4, 1, order=[0, 1])
    newlib.concat([f4], None)
    newlib.norm(x=f8)  # type: ignore[call-overload]
"""
TENSORS = """
from typing import assert_type
import jax, numpy as np, torch
from numpy.typing import NDArray
import opwright

def use(t: torch.Tensor, p: torch.nn.Parameter, j: jax.Array, a: NDArray[np.float32]) -> None:
    assert_type(opwright.math.segment_sum(t, [0]), torch.Tensor)
    assert_type(opwright.math.segment_sum(p, t), torch.Tensor)
    assert_type(opwright.raw_ops.SegmentSum(data=j, segment_ids=j), jax.Array)
    assert_type(opwright.sparse.sparse_reorder(a, t, [1]).output_values, torch.Tensor)
    assert_type(opwright.math.segment_sum(a, [0]), NDArray[np.float32])
"""


def check(folder, source, *paths):
    (folder / "caller.py").write_text(source)
    (folder / "mypy.ini").write_text(
        f"[mypy]\nstrict = True\nmypy_path = {','.join(map(str, paths))}\n"
        "[mypy-scipy.*]\nignore_missing_imports = True\n"
    )
    command = [sys.executable, "-m", "mypy", "caller.py"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout


def test_derived_and_promoted_dtypes(newlib, tmp_path):
    check(tmp_path, DTYPES, Path(newlib.__file__).parents[1])


def test_tensors_in_give_tensors_out(tmp_path):
    require(find_spec("torch") and find_spec("jax"), "PyTorch and JAX are not installed")
    check(tmp_path, TENSORS)


def test_the_modules_behind_the_stubs_are_sound_too(newlib, tmp_path):
    ignore = shutil.ignore_patterns("*.pyi")
    shutil.copytree(Path(newlib.__file__).parent, tmp_path / "newlib", ignore=ignore)
    check(tmp_path, "import newlib", tmp_path)
