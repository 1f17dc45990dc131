"""NumPy's semantics in Java and C++: promotion, derived dtypes, and the forms of arguments."""

import shutil
from pathlib import Path

import pytest

from cpp import toolchain as cpp
from java import toolchain as java
from opwright_codegen import pipeline
from opwright_codegen.rendering import resources
from runtime.worker import projects
from support import copy_fixture, opwright, require_tool

pytestmark = pytest.mark.slow
SOURCES = Path(__file__).with_name("semantics")
# Java reads a value of this size from text.
LONG = f"""
ops:
  LongValue:
    summary: Says what its kernel got.
    attrs: {{free: {{type: value, default: {[[1, 2.5, "a ]", True, []]] * 200}}}}}
    outputs: {{text: {{type: string}}}}
    kernel: forms_kernels:echo
    examples: [{{outputs: {{text: "{((1, 2.5, "a ]", True, ()),) * 200}"}}}}]
"""


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder = copy_fixture("newlib", tmp_path_factory.mktemp("semantics"))
    shutil.copy(SOURCES / "forms.yaml", folder / "opdefs")
    shutil.copy(SOURCES / "forms_kernels.py", folder)
    (folder / "opdefs" / "long.yaml").write_text(LONG)
    return pipeline.generate(folder)


def test_the_examples_pass_in_three_languages(build):
    require_tool("javac")
    strict = {"CXX": f"{require_tool('g++')} -Wall -Wextra -Werror"}
    finished = opwright("test", "--cases", 0, cwd=build.project.root, env=strict)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    count = sum(len(op.examples) for op in build.project.ops)
    assert f"{3 * count} passed, 0 failed" in finished.stdout


def test_a_java_program(build, tmp_path):
    sources = java.sources_in(resources.JAVA_RUNTIME, build.project.folder("java"), SOURCES)
    assert java.javac(tmp_path / "classes", [*sources, java.PROGRAMS / "Checks.java"]) == ""
    command = java.java_command([tmp_path / "classes"], "Checks", "Semantics", tmp_path)
    assert java.run(command, projects.environment_for(build)).stdout.split()


def test_a_cpp_program(build, tmp_path):
    program = tmp_path / "semantics"
    cpp.compile_cleanly(
        f"-I{cpp.PROGRAMS}", SOURCES / "semantics.cc", "-o", program, builds=[build]
    )
    cpp.run(program, environment=projects.environment_for(build))
