"""One worker serves packages that run on other copies of the runtime."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import numpy as np
import pytest

from cpp import toolchain as cpp
from java import toolchain as java
from opwright_codegen import pipeline
from opwright_codegen.packaging.scaffold import create_project
from opwright_codegen.rendering import resources
from opwright_runtime._worker.failures import op_failure
from runtime.worker.wire import MARKER, frame, int32s, node, output, read, tensor
from support import ROOT, posix_only, write_project

# All that docs/protocol.md lets a worker assume of a runtime.
LEAST_RUNTIME = {
    "_runtime/_core/op.py": """
from types import SimpleNamespace as Only

class Op:
    value_inputs = ()
    signature = Only(
        name="Halve",
        inputs=[Only(name="x", is_list=False, reference=False)],
        attrs=[Only(name="strict", type="a type of a later version")],
        outputs=[Only(is_list=False, opaque=None)],
    )

    def run(self, inputs, attrs):
        if attrs.get("strict"):
            raise type("InvalidArgumentError", (ValueError,), {})("Halve: x is odd")
        return [inputs["x"] // 2]

    def output_shapes(self, shapes, values, attrs):
        return [shapes["x"]]
""",
    "_runtime/_language/interface.py": """
def differences(line, signature):
    return ["has changed"] * ("?" in line)
""",
    "_ops.py": "from least._runtime._core.op import Op\nhalve = Op()",
}


def test_a_worker_needs_only_the_documented_parts_of_a_runtime(converse, tmp_path, monkeypatch):
    for name, text in LEAST_RUNTIME.items():
        (tmp_path / "least" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "least" / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    x = {"x": tensor("int32", [1])}
    nodes = [node("least.Halve", x), node("faulty.Increment", {"counter": output(0)}, 1)]
    requests = [
        {"do": "load", "package": "least", "ops": "Halve(?"},
        {"do": "load", "package": "least", "ops": "Halve(in a later format"},
        {"do": "run", "nodes": nodes, "fetch": [output(1)]},
        {"do": "call", "node": node("least.Halve", x, strict=True)},
        {"do": "shapes", "nodes": nodes[:1]},
    ]
    _, (changed, loaded, _, ran, refused, shapes) = converse(
        *(frame(x, int32s(9)) for x in requests)
    )
    assert "its Halve has changed" in changed[0]["error"]["message"]
    assert (loaded[0], ran[1]) == ({}, [int32s(5)])
    assert refused[0]["error"]["kind"] == "invalid_argument"
    assert shapes[0] == {"nodes": [[{"shape": [1]}]]}


def test_an_index_error_is_a_refusal_only_if_the_op_passes_errors_on():
    kinds = [op_failure("Take", IndexError(), passes).error["kind"] for passes in (True, False)]
    assert kinds == ["invalid_argument", "kernel"]


SPEC = """
ops:
  Wrap:
    summary: Doubles a vector, and keeps it in the worker.
    inputs: {x: {type: int32, shape: (n)}}
    outputs: {bag: {type: Bag}}
    kernel: NAME_kernels:wrap
  Unwrap:
    summary: Gives the vector, and the worker that runs this.
    inputs: {bag: {type: Bag}}
    outputs: {x: {type: int32}, worker: {type: string, shape: ()}}
    kernel: NAME_kernels:unwrap
"""
KERNELS = """
import sys

def wrap(x):
    return [2 * x]

def unwrap(bag):
    return bag[0], " ".join(x for x in sys.modules if x.endswith("_worker.server"))
"""
SETTINGS = "runtime: bundled\nopaque_types: {Bag: {class: 'builtins:list'}}\n"
JAVA = """
import org.opwright.*;

final class Caller {
  public static void main(String[] args) {
    Session session = new Session(new Graph());
    var one = com.example.one.op.Ops.create(session.graph());
    var two = com.example.two.op.Ops.create(session.graph());
    var x = one.constant(new int[] {1, 2});
    System.out.println(session.runner().fetch(x).run().get(0));
    var both = two.unwrap(one.wrap(x));
    Result result = session.runner().fetch(both.x()).fetch(both.worker()).run();
    System.out.println(result.get(0) + " " + result.get(1));
    var ours = org.opwright.op.Ops.create(session.graph());
    var sum = ours.math.segmentSum(both.x(), ours.array(0, 0), ours.constant(1));
    for (Operand<?> last : new Operand<?>[] {one.wrap(one.constant(1)), sum}) {
      try {
        System.out.println(session.runner().fetch(last).run().get(0));
      } catch (InvalidArgumentException | WorkerException refusal) {
        System.out.println((refusal instanceof WorkerException ? "" : "! ") + refusal.getMessage());
      }
    }
  }
}
"""
CPP = """
#include <iostream>

#include "one/ops/standard_ops.h"
#include "opwright/client_session.h"
#include "opwright/ops/math_ops.h"
#include "two/ops/standard_ops.h"

using namespace opwright;

int main() {
  const Scope root = Scope::NewRootScope();
  const ClientSession session(root);
  std::vector<Tensor> out;
  const Output x = ops::Const(root, {1, 2});
  TF_CHECK_OK(session.Run({x}, &out));
  std::cout << out[0] << "\\n";
  const two::ops::Unwrap both(root, one::ops::Wrap(root, x));
  TF_CHECK_OK(session.Run({both.x, both.worker}, &out));
  std::cout << out[0] << " " << out[1] << "\\n";
  for (Output last : OutputList{one::ops::Wrap(root, 1), ops::SegmentSum(root, both.x, {0, 0})}) {
    const Status status = session.Run({last}, &out);
    std::cout << (errors::IsInvalidArgument(status) ? "! " : "")
              << (status.ok() ? out[0].SummarizeValue(9) : status.message()) << "\\n";
  }
}
"""


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    """Two projects, and the Python and site-packages of an environment with only them and NumPy."""
    folder = tmp_path_factory.mktemp("wheels")
    builds = []
    for name in ("one", "two"):
        create_project(folder / name, name)
        for spec in (folder / name / "opdefs").iterdir():
            spec.unlink()
        spec = SPEC.replace("NAME", name)
        write_project(folder / name, spec, KERNELS, name=name, settings=SETTINGS)
        builds.append(pipeline.generate(folder / name))
    with open(folder / "two/generated/python/two/_runtime/_worker/__init__.py", "a") as later:
        later.write("REVISION += 1\n")
    for name in ("one", "two"):
        command = ["-m", "build", "--wheel", "--no-isolation", "--outdir", folder, folder / name]
        java.run([sys.executable, *command], {})
    venv.create(folder / "env")
    python = folder / "env/bin/python"
    site = Path(sysconfig.get_path("purelib", "venv", {"base": folder / "env"}))
    for part in Path(np.__file__).parents[1].glob("numpy*"):
        (site / part.name).symlink_to(part)
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--no-index"]
    java.run([*pip, *folder.glob("*.whl")], {"PYTHONPATH": ""})
    assert subprocess.run([python, "-c", "import opwright_runtime"], capture_output=True).returncode
    return builds, python, site


@pytest.mark.slow
@posix_only("the environment is made of links")
@pytest.mark.parametrize("language", ["java", "cpp"])
def test_wheels_that_stand_alone_serve_one_graph(wheels, tmp_path, language):
    builds, python, site = wheels
    if language == "java":
        (tmp_path / "Caller.java").write_text(JAVA)
        roots = [resources.JAVA_RUNTIME, resources.JAVA_LIBRARY]
        roots += [x.project.folder("java") for x in builds]
        sources = ["-sourcepath", os.pathsep.join(map(str, roots)), tmp_path / "Caller.java"]
        assert java.javac(tmp_path, sources) == ""
        command = java.java_command([tmp_path], "Caller")
    else:
        (tmp_path / "caller.cc").write_text(CPP)
        command = [tmp_path / "caller"]
        cpp.compile_cleanly(tmp_path / "caller.cc", "-o", *command, builds=builds)

    alone = java.run(command, {"OPWRIGHT_PYTHON": str(python), "PYTHONPATH": ""})
    beside_ours = java.run(command, java.LIBRARY_ENVIRONMENT | {"PYTHONPATH": str(site)})
    for finished, last in (alone, "cannot load the package 'opwright'"), (beside_ours, "[6]"):
        lines = finished.stdout.splitlines()
        assert lines[:2] == ["[1, 2]", '[2, 4] "two._runtime._worker.server"']
        assert lines[2].startswith("! Wrap: ")
        assert last in lines[3]
        assert finished.stderr == ""


def test_a_published_worker_serves_a_package_of_today(tmp_path):
    """A program may call a newer project only after its worker has started."""
    shutil.unpack_archive(ROOT / "tests/frozen/0.2.0/bundled-python.tar.gz", tmp_path / "old")
    spec = """
        ops:
          Negate:
            summary: S.
            types: {T: [int32]}
            inputs: {x: {type: T, shape: (n)}}
            outputs: {y: {type: T, shape: (n)}}
            kernel: numpy:negative
    """
    pipeline.generate(write_project(tmp_path / "new", spec, settings="runtime: bundled"))
    nodes = [node("demo.Negate", {"x": tensor("int32", [1])})]
    requests = [
        {"do": "load", "package": "demo", "ops": "Negate(x;) -> y"},
        {"do": "shapes", "nodes": nodes},
        {"do": "run", "nodes": nodes, "fetch": [output(0)]},
    ]
    path = os.pathsep.join(str(tmp_path / x / "generated/python") for x in ("old", "new"))
    with subprocess.Popen(
        [sys.executable, "-m", "newlib._runtime._worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": path},
    ) as worker:
        # The stream stays open, since on Windows its end tells a worker that its host has gone.
        worker.stdin.write(b"".join(frame(x, int32s(9)) for x in requests))
        worker.stdin.flush()
        assert worker.stdout.read(len(MARKER)) == MARKER
        greeting, loaded, shapes, ran = (read(worker.stdout) for _ in range(4))
    assert (greeting[0]["revision"], loaded[0], ran[1]) == (1, {}, [int32s(-9)])
    assert shapes[0]["nodes"][0][0]["shape"] == [1]
