"""Generated functions that stand in for a library's own."""

import importlib
import pickle
import sys
import warnings

import numpy as np
import pytest

from opwright_codegen import pipeline
from support import opwright, write_project

SETTINGS = """
targets: python
python:
  top: true
  fallback: true
  errors: unchanged
  exports: {LEVEL: "heir_kernels:LEVEL", core.DEPTH: "heir_kernels:LEVEL"}
"""
SPEC = """
ops:
  Spy: &spy
    summary: Tells how it was called.
    python: {signature: "(x, axis)"}
    inputs:
      x: {type: any, loose: true}
    attrs:
      axis: {type: int, default: -1, loose: true}
    outputs:
      got: {type: any, loose: true}
    kernel: heir_kernels:spy(x, axis=axis)
  Edited:
    <<: *spy
    attrs:
      axis: {type: int, default: 0, loose: true}
  Swapped:
    <<: *spy
    kernel: heir_kernels:spy(axis, x)
  Old:
    <<: *spy
    kernel: heir_kernels:old(x, axis=axis)
  Root:
    <<: *spy
    python: {errors: wrapped}
    attrs:
      error: {type: string, optional: true, loose: true}
    kernel: heir_kernels:root(x, keywords=error)
  Ends:
    summary: Gives the least and the greatest.
    python: {results: tuple, scalars: numpy, signature: "(x, *, out)"}
    inputs:
      x: {type: float64, shape: (n)}
    outputs:
      low: {type: float64, shape: ()}
      high: {type: float64, shape: ()}
    kernel: heir_kernels:ends
    examples:
      - {args: {x: [2, 1]}, outputs: {low: 1, high: 2}}
"""
KERNELS = """
import functools, math, warnings

LEVEL = 1

def _shown(x, axis=-1):
    pass

@functools.wraps(_shown)
def spy(*args, **kwargs):
    return args, kwargs

def old(x, axis=-1):
    warnings.warn("old", DeprecationWarning, stacklevel=2)

def root(x, keywords="own"):
    return math.sqrt(x), keywords

def ends(x):
    return x.min(), x.max()
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("heir")
    return write_project(folder, SPEC, KERNELS, name="heir", settings=SETTINGS)


@pytest.fixture(scope="module")
def heir(folder):
    pipeline.generate(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        patch.syspath_prepend(folder / "generated/python")
        yield importlib.import_module("heir")
    for module in [module for module in sys.modules if module.startswith("heir")]:
        del sys.modules[module]


def test_the_original_gets_a_call_as_it_was_written(heir):
    assert heir.spy(1) == ((1,), {})
    assert heir.spy(1, -1) == ((1, -1), {})
    assert heir.spy(axis=-1, x=1) == ((), {"axis": -1, "x": 1})


def test_a_spec_that_says_otherwise_still_holds(heir):
    assert heir.edited(1) == ((1,), {"axis": 0})
    assert heir.swapped(1, 2) == ((2, 1), {})


def test_a_warning_names_the_callers_line(heir):
    with warnings.catch_warnings(record=True, action="always") as caught:
        heir.old(1)
        heir.old(1)
    assert [x.filename for x in caught] == [__file__, __file__]


def test_any_loose_op_calls_its_kernel_itself(heir, monkeypatch):
    monkeypatch.setattr(heir._ops.Root, "call", None)
    assert [heir.root(4), heir.root(4, error="mine")] == [(2, "own"), (2, "mine")]
    with pytest.raises(heir.InvalidArgumentError, match=r"^Root: "):
        heir.root(-1)


def test_an_exported_variable_follows_its_source(heir):
    source = importlib.import_module("heir_kernels")
    source.LEVEL = 2
    assert (heir.LEVEL, heir.core.DEPTH) == (2, 2)
    heir.LEVEL = 3
    assert source.LEVEL == 3
    assert pickle.loads(pickle.dumps(heir)) is heir


def test_several_results_may_stay_a_plain_tuple(heir):
    result = heir.ends([2.0, 1.0])
    assert (type(result), type(result[0]), result) == (tuple, np.float64, (1, 2))
    assert type(heir.ends([2.0, 1.0], out=(np.empty(()), None))) is tuple


@pytest.mark.slow
def test_taking_the_names_of_outputs_away_is_a_break(folder, tmp_path):
    named = SPEC.replace("results: tuple, ", "")
    write_project(tmp_path, named, KERNELS, name="heir", settings=SETTINGS)
    assert "its outputs no longer have names" in opwright("diff", tmp_path, cwd=folder).stdout
    assert opwright("diff", folder, cwd=tmp_path).returncode == 0
    assert opwright("test", "--op", "ends", cwd=folder).returncode == 0
