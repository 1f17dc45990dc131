"""What an imported project generates compiles and runs, as docs/importing.md shows."""

import os
import sys

import pytest

from cpp.toolchain import compile_cleanly, run
from generator.importers.commands import SNIPPETS, shell
from java.toolchain import javac, sources_in
from opwright_codegen.rendering import resources


def test_the_java_compiles_with_doclint(garden, tmp_path):
    assert javac(tmp_path, sources_in(resources.JAVA_RUNTIME, garden.project.folder("java"))) == ""


def test_the_cpp_compiles(garden):
    header = ["-include", "tfops/ops/standard_ops.h"]
    compile_cleanly("-fsyntax-only", *header, "-xc++", os.devnull, builds=[garden])


@pytest.mark.slow
def test_the_python_passes_strict_mypy(garden, onnx_project, tmp_path):
    packages = [x.project.folder("python") / x.project.name for x in (garden, onnx_project)]
    command = [sys.executable, "-m", "mypy", "--strict", *packages]
    assert run(*command, environment={}, cwd=tmp_path).stdout.startswith("Success")


@pytest.mark.slow
def test_an_onnx_op_runs_from_every_language(onnx_project, tmp_path):
    for name in ("main.py", "Main.java", "main.cc"):
        (tmp_path / name).write_text(SNIPPETS[name], encoding="utf-8")
    sources = sources_in(resources.JAVA_RUNTIME, onnx_project.project.folder("java"), tmp_path)
    assert javac(tmp_path, sources) == ""
    compile_cleanly(tmp_path / "main.cc", "-o", tmp_path / "main", builds=[onnx_project])
    export = SNIPPETS["onnx.sh"].splitlines()[-1]
    script = f'{export}\ncd "$1"; "$OPWRIGHT_PYTHON" main.py; java Main; ./main'
    assert shell(script, onnx_project.folder, tmp_path) == "3\n3\n3\n"
