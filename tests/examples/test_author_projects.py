"""The example projects for authors, run as their READMEs say."""

import os
import re
import runpy
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from opwright_codegen import pipeline
from opwright_codegen.rendering import resources
from opwright_codegen.targets.java import jdk
from support import ROOT, WINDOWS, copy_fixture, opwright, require_tool

EXAMPLES = ROOT / "examples"
KERNELS = runpy.run_path(str(EXAMPLES / "my-ops" / "my_ops_kernels.py"))

# TensorFlow 1.x's signatures, as javap prints them without packages.
CLASSIC_SIGNATURES = {
    "public final class DenseToDenseSetOperation<T> extends PrimitiveOp {",
    "public static <T> DenseToDenseSetOperation<T> create(Scope, Operand<T>, Operand<T>, String, "
    "DenseToDenseSetOperation$Options...);",
    "public static DenseToDenseSetOperation$Options validateIndices(Boolean);",
    "public Output<Long> resultIndices();",
    "public Output<T> resultValues();",
    "public Output<Long> resultShape();",
    "}",
}


def copy_example(name, folder):
    ignore = shutil.ignore_patterns("generated", "classes", "__pycache__")
    return Path(shutil.copytree(EXAMPLES / name, folder / name, ignore=ignore))


def run(*command, cwd, **variables):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    variables |= {"PATH": path, "OPWRIGHT_PYTHON": sys.executable}
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | variables, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.slow
def test_classic_java(tmp_path):
    javap, folder = require_tool("javap"), copy_example("classic-java", tmp_path)
    commands, printed = re.findall(r"```\w+\n(.*?)```", (folder / "README.md").read_text(), re.S)
    assert run(require_tool("sh"), "-ec", commands, cwd=folder).endswith(printed)

    def members(name):
        text = run(javap, *jdk.QUICK_START, "-protected", "-cp", "classes", name, cwd=folder)
        lines = re.sub(r"\b[a-z]+\.(?=\w)", "", text).splitlines()[1:]
        return set(map(str.strip, lines))

    assert members("com.example.classic.op.sparse.DenseToDenseSetOperation") == CLASSIC_SIGNATURES
    assert members("com.example.classic.PrimitiveOp") >= {
        "public abstract class PrimitiveOp implements Op {",
        "protected final Operation operation;",
        "public final boolean equals(Object);",
        "public final int hashCode();",
        "public final String toString();",
    }
    (source,) = folder.glob("generated/classic/**/sparse/DenseToDenseSetOperation.java")
    assert '@Operator(group = "sparse")\npublic final class' in source.read_text()
    assert "public static class Options {" in source.read_text()
    assert opwright("test", "--cases", 0, cwd=folder).stdout.endswith("2 passed, 0 failed\n")


@pytest.mark.slow
def test_the_classic_templates_take_every_feature_of_the_language(tmp_path):
    classic, folder = EXAMPLES / "classic-java", copy_fixture("reach", tmp_path)
    shutil.copytree(classic / "templates", folder / "templates")
    with (folder / "opwright.yaml").open("a") as file:
        file.write("targets: {classic: {templates: templates}}")
    ops = pipeline.generate(folder).project.ops
    roots = os.pathsep.join(map(str, [classic / "src", resources.JAVA_RUNTIME]))
    options = [*jdk.QUICK_START, "-Xlint:all", "-Werror", "-sourcepath", roots, "-d", "classes"]
    run(require_tool("javac"), *options, *folder.glob("generated/**/*.java"), cwd=folder)
    assert {op.name for op in ops} <= {path.stem for path in folder.glob("classes/**/*.class")}


@pytest.mark.parametrize(
    ("language", "tool"),
    [
        ("python", None),
        pytest.param("java", "javac", marks=pytest.mark.slow),
        pytest.param("cpp", "g++", marks=pytest.mark.slow),
    ],
)
def test_my_ops(tmp_path, language, tool):
    if tool:
        require_tool(tool)
    folder = copy_example("my-ops", tmp_path)
    examples = sum(len(op.examples) for op in pipeline.load(folder).project.ops)
    result = opwright("test", "--language", language, "--cases", 0, cwd=folder)
    assert result.stdout.endswith(f"\n{examples} passed, 0 failed\n"), result.stdout + result.stderr
    if not tool:
        path = os.pathsep.join([".", "generated/python"])
        report = run(
            sys.executable, "-m", "doctest", "-v", "README.md", cwd=folder, PYTHONPATH=path
        )
        assert "4 passed" in report


@pytest.mark.skipif(WINDOWS, reason="an extension needs MSVC there")
def test_c_kernels_work_from_a_wheel(tmp_path):
    require_tool("cc")
    folder = copy_example("c-kernel", tmp_path)
    pipeline.generate(folder)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    run(sys.executable, "-c", build, cwd=folder)
    (wheel,) = folder.glob("dist/*.whl")
    assert not wheel.name.endswith("-any.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "installed")
    path = str(tmp_path / "installed")
    report = run(sys.executable, "-m", "doctest", "-v", "README.md", cwd=folder, PYTHONPATH=path)
    assert "9 passed" in report
    options = ["--language", "python", "--cases", 10]
    done = opwright("test", *options, cwd=folder, env={"PYTHONPATH": path})
    assert done.stdout.endswith("\n3 passed, 0 failed\n"), done.stdout + done.stderr


def points(most):
    return arrays(
        np.float64, st.tuples(st.integers(1, most), st.just(2)), elements=st.integers(-4, 4)
    )


@given(points(40), points(3), st.integers(1, 5))
def test_the_kd_tree_agrees_with_brute_force(cloud, queries, leaf_size):
    indices, distances = KERNELS["nearest"](KERNELS["KDTree"](cloud, leaf_size=leaf_size), queries)
    every = np.linalg.norm(queries[:, None] - cloud, axis=2)
    assert (indices.tolist(), distances.tolist()) == (
        every.argmin(1).tolist(),
        every.min(1).tolist(),
    )


@given(arrays(np.int8, st.integers(0, 8)), st.integers(0, 8))
def test_top_k_is_stable(x, k):
    _, indices = KERNELS["top_k"](x, np.array(k))
    assert indices.tolist() == sorted(range(len(x)), key=lambda i: -int(x[i]))[:k]
