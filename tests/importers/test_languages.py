"""What an imported project generates compiles and runs, as docs/importing.md shows."""

import os
import sys

import pytest

from importers.commands import SNIPPETS, run, shell
from opwright_codegen import resources
from support import require_tool


def javac(folder, classes, *arguments):
    roots = os.pathsep.join(map(str, [resources.JAVA_RUNTIME, folder / "generated/java"]))
    options = ["-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8", "-sourcepath", roots]
    run(require_tool("javac"), *options, "-d", classes, *arguments)


def gxx(folder, *arguments):
    includes = [f"-I{x}" for x in (resources.CPP_RUNTIME, folder / "generated/cpp/include")]
    run(require_tool("g++"), "-std=c++17", "-Wall", "-Wextra", "-pthread", *includes, *arguments)


def test_the_java_compiles_with_doclint(garden, tmp_path):
    sources = (garden.folder / "generated/java").rglob("*.java")
    javac(garden.folder, tmp_path, "-Xlint:all", "-Xdoclint:all,-missing", *sources)


def test_the_cpp_compiles(garden):
    header = garden.folder / "generated/cpp/include/tfops/ops/standard_ops.h"
    gxx(garden.folder, "-fsyntax-only", "-xc++", "-include", header, os.devnull)


@pytest.mark.slow
def test_the_python_passes_strict_mypy(garden, onnx_project, tmp_path):
    packages = [x.folder / "generated/python" / x.folder.name for x in (garden, onnx_project)]
    assert run(sys.executable, "-m", "mypy", "--strict", *packages, cwd=tmp_path).startswith("Succ")


@pytest.mark.slow
def test_an_onnx_op_runs_from_every_language(onnx_project, tmp_path):
    folder = onnx_project.folder
    for name in ("main.py", "Main.java", "main.cc"):
        (tmp_path / name).write_text(SNIPPETS[name], encoding="utf-8")
    javac(folder, tmp_path, tmp_path / "Main.java")
    gxx(folder, tmp_path / "main.cc", "-o", tmp_path / "main")
    export = SNIPPETS["onnx.sh"].splitlines()[-1]
    script = f'{export}\ncd "$1"; "$OPWRIGHT_PYTHON" main.py; java Main; ./main'
    assert shell(script, folder, tmp_path) == "3\n3\n3\n"
