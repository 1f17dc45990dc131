"""Any project gets the library's plumbing: primitives and value checks for each backend."""

import json
import subprocess
import sys

import pytest

from opwright_codegen import pipeline
from support import opwright, write_project

BACKENDS = """
backends:
  numpy: {primitives: "demo_kernels:SLOW"}
  numba: {primitives: "demo_kernels:FAST", checks: "demo_kernels:CHECKS"}
"""
SPEC = """
ops:
  $name:
    family:
      - {name: Shared, kernel: "demo_kernels:shared", backends: [numpy, numba]}
      - {name: Narrowed, kernel: "demo_kernels:shared", backends: NumPy}
    summary: Adds its backend's number.
    inputs: &inputs {x: {type: int64, shape: (n), values: [nonnegative]}}
    outputs: &outputs {y: {type: int64, shape: (n)}}
    kernel: $kernel
    backends: $backends
  Own:
    summary: Adds nothing.
    inputs: *inputs
    outputs: *outputs
    kernel: {numba: "demo_kernels:own"}
"""
KERNELS = """
from opwright_runtime import ValueChecks

SLOW, FAST, asked = 10, 20, []

class Noting(ValueChecks):
    def within(self, values, low, high):
        asked.append(values.tolist())
        return super().within(values, low, high)

CHECKS = Noting()

def shared(using, x):
    return x + using

def own(x):
    return x + 0
"""
PROGRAM = """
import json, sys
sys.path[:0] = ["generated/python", "."]
from demo import raw_ops as ops
import demo_kernels
results = [int(op(x=[x])[0]) for x, op in enumerate([ops.Shared, ops.Narrowed, ops.Own])]
try:
    ops.Shared(x=[-1])
except ValueError as error:
    message = str(error)
loaded = sorted({"numba", "opwright_kernels"} & set(sys.modules))
print(json.dumps([results, demo_kernels.asked, message, loaded]))
"""


@pytest.mark.parametrize(
    ("backend", "results", "asked"),
    [("numba", [20, 11, 2], [[0], [2], [-1], [-1]]), ("numpy", [10, 11, 2], [[2]])],
)
def test_a_kernel_gets_what_its_backend_brings(tmp_path, monkeypatch, backend, results, asked):
    """A bad value is tested twice: by the printed checks, and then for the message."""
    pipeline.generate(write_project(tmp_path, SPEC, KERNELS, settings="targets: python" + BACKENDS))
    monkeypatch.setenv("OPWRIGHT_BACKEND", backend)
    output = subprocess.check_output([sys.executable, "-c", PROGRAM], cwd=tmp_path)
    assert json.loads(output) == [results, asked, "Shared: x[0] is -1, but must be at least 0", []]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("backends: NumPy", "backends: cupy", "this project's backends (numpy, numba)"),
        ("backends: NumPy", "backends: []", "at least one backend"),
        ("summary: Adds nothing.", "summary: Adds.\n    backends: numba", "already says"),
    ],
)
def test_backends_that_cannot_be_are_refused(tmp_path, old, new, message):
    write_project(tmp_path, SPEC.replace(old, new), settings=BACKENDS)
    done = opwright("generate", cwd=tmp_path)
    assert done.returncode == 1
    assert message in done.stderr


def test_a_kernel_that_forgets_its_primitives_is_told_so(tmp_path):
    kernels = KERNELS.replace("shared(using, x)", "shared(x)")
    write_project(tmp_path, SPEC, kernels, settings="targets: python" + BACKENDS)
    assert "must take (primitives, x)" in opwright("test", cwd=tmp_path).stdout
