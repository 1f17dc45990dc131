"""`opwright warm` on an author's package, away from its specs."""

import shutil

import pytest

from opwright_codegen import pipeline
from support import opwright, write_project

OP = """
  NAME:
    summary: Scales rows.
    description: "Examples:\\n    raise SystemExit(3)"
    types: {T: [float32, float64]}
    inputs:
      x: {type: T, shape: "(n, _)"}
      ids: {type: int32, shape: (n), values: [nonnegative]}
      w: {type: T, default: 2}
    attrs:
      mode: {type: string, one_of: [up, down], default: up}
      table: {type: tensor}
      axis: {type: int, default: 0, nullable: true}
    outputs:
      y: {type: T}
    kernel: {numba: "demo_kernels:name"}
"""
EXAMPLE = """\
    examples:
      - {args: {x: [[1.0, .nan]], ids: [0], table: [[7]]}, outputs: {y: [[1, .nan]]}}
"""
KERNELS = """
import os

def good(x, ids, w, *, mode, table, axis):
    with open(os.environ["CALLS"], "a") as calls:
        print(x.dtype, *x.shape, mode, table.tolist(), w, axis, file=calls)
    return x

def picky(x, ids, w, **attrs):
    if len(x) > 1:
        raise ValueError("too many rows")
    return x

def broken(x, ids, w, *, mode, **others):
    return x + None if x.dtype == "float64" and mode == "down" else x

def wrong(x, ids, w, **attrs):
    raise ValueError("never")

bare = good
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    def op(name):
        return OP.replace("NAME", name).replace(":name", f":{name.lower()}")

    spec = "".join(op(name) + EXAMPLE for name in ("Good", "Picky", "Broken", "Wrong"))
    folder = write_project(tmp_path_factory.mktemp("project"), f"ops:{spec}{op('Bare')}", KERNELS)
    site = tmp_path_factory.mktemp("site") / "packages"
    shutil.copytree(pipeline.generate(folder).project.folder("python"), site)
    shutil.copy(folder / "demo_kernels.py", site)
    return site


def warm(site, folder, *options):
    # Without docstrings, as some images run Python.
    environment = {"PYTHONPATH": str(site), "PYTHONOPTIMIZE": "2", "PYTHONDONTWRITEBYTECODE": "1"}
    environment["CALLS"] = str(folder / "calls.txt")
    return opwright("warm", "--package", "demo", *options, cwd=folder, env=environment)


@pytest.mark.slow
def test_examples_are_varied_and_failures_are_shown(installed, tmp_path):
    done = warm(installed, tmp_path, "--dtype", "float64", "--width", "16")
    assert (done.returncode, done.stdout) == (1, "float64: 2 ops ready, 2 failed\n"), done.stderr
    bare, broken, wrong = done.stderr.splitlines()
    assert "Bare has no example" in bare
    assert broken.startswith("error: Broken failed while warming float64: TypeError")
    assert wrong.endswith("InvalidArgumentError: Wrong: never")
    calls = (tmp_path / "calls.txt").read_text().splitlines()
    assert calls[0] == "float64 1 2 up [[7]] 2.0 0"
    assert {"float64 8192 16 up [[7]] 2.0 None", "float64 8192 16 down [[7]] 2.0 0"} <= set(calls)


@pytest.mark.slow
def test_an_op_that_forbids_drawing_gets_only_its_examples(tmp_path):
    spec = "ops:" + OP.replace("NAME", "Good").replace(":name", ":good") + EXAMPLE
    write_project(tmp_path, spec + "    draw: false\n", KERNELS, settings="runtime: bundled")
    site = pipeline.generate(tmp_path).project.folder("python")
    shutil.copy(tmp_path / "demo_kernels.py", site)
    assert warm(site, tmp_path, "--dtype", "float32").returncode == 0
    calls = (tmp_path / "calls.txt").read_text().splitlines()
    assert calls == ["float64 1 2 up [[7]] 2.0 0", "float32 1 2 up [[7]] 2.0 0"]


@pytest.mark.slow
def test_a_package_without_its_examples_is_refused(installed, tmp_path):
    site = shutil.copytree(installed, tmp_path / "packages")
    (site / "demo" / "_examples.py").unlink()
    done = warm(site, tmp_path)
    assert done.returncode == 1
    assert "generate it again" in done.stderr
