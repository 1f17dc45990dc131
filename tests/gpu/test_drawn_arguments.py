"""`opwright test` holds a CuPy kernel against the CPU's."""

import sys

import pytest

from opwright_codegen import pipeline
from opwright_codegen.targets.python.trials.scripts import Scripts
from opwright_codegen.testing.checks import PropertyChecks
from opwright_codegen.testing.drawing.arguments import Drawer
from opwright_codegen.testing.runner import Runner
from opwright_codegen.testing.search import Search
from opwright_runtime._core.registry import load_ops
from support import write_project

SPEC = """
    ops:
      $Name:
        family: [{Name: Right, kernel: copy}, {Name: Wrong, kernel: square}]
        summary: S.
        types: {T: [float32, int32, string]}
        inputs: {x: {type: T, shape: (n)}}
        outputs: {y: {type: T, shape: (n)}}
        kernel:
          numpy: devices_kernels:copy
          cupy: {function: "devices_kernels:$kernel", when: {T: float32}}
"""
KERNELS = "copy, square = lambda x: x.copy(), lambda x: x * x"


@pytest.fixture
def search(tmp_path, monkeypatch):
    write_project(tmp_path, SPEC, KERNELS, name="devices", settings="targets: [python]")
    build = pipeline.generate(tmp_path)
    for folder in (tmp_path, build.project.folder("python")):
        monkeypatch.syspath_prepend(folder)
    scripts = Scripts(build.project, build.targets["python"].names)

    def run(name):
        op = build.project.op(name)
        runner = Runner(op, load_ops("devices"), scripts, tmp_path, has_gpu=True)
        search = Search(Drawer(build.project.ops, op), PropertyChecks(runner), seed=0)
        search.run(40, {})
        return search

    yield run
    for name in [x for x in sys.modules if x.startswith("devices")]:
        del sys.modules[name]


def test_only_a_kernel_that_disagrees_fails(search):
    right, wrong = search("Right"), search("Wrong")
    assert (right.failure, right.valid > 30) == (None, True)
    assert "numpy [-1.0]\n  cupy  [1.0]" in wrong.failure.problem
    assert "x = cupy.asarray(x)" in wrong.failure.call
