"""The C++ that the reference shows, compiled and run."""

import pytest

from cpp.toolchain import LIBRARY_ENVIRONMENT
from opwright_codegen import pipeline
from opwright_codegen.targets.cpp.testing import run_examples
from runtime.worker import projects
from support import ROOT, require_tool, write_project

WRONG = """
    ops:
      Halve:
        summary: Has one right example, and others that go wrong in each way.
        inputs: {x: {type: float64, shape: (n)}}
        outputs: {y: {type: float64, optional: true}}
        kernel: demo_kernels:halve
        examples:
          - {args: {x: [3]}, outputs: {y: [1]}}
          - {args: {x: [[3]]}, outputs: {y: [1.5]}}
          - {args: {x: []}, outputs: {y: []}}
          - {args: {x: [3]}, outputs: {y: [1.5]}}
          - {args: {x: {op: Skipped}}}
      Skipped:
        summary: Has no class.
        cpp: {skip: true}
        outputs: {y: {type: float64}}
"""


@pytest.fixture(autouse=True)
def strict_compiler(monkeypatch):
    monkeypatch.setenv("CXX", f"{require_tool('g++')} -Wall -Wextra -Werror")


def assert_all_pass(build, environment):
    outcomes = run_examples(build, environment)
    assert [x for x in outcomes if x.problems or x.skipped] == []
    assert len(outcomes) == sum(len(op.examples) for op in build.project.ops) > 0


@pytest.mark.slow
def test_the_library():
    assert_all_pass(pipeline.load(ROOT), LIBRARY_ENVIRONMENT)


@pytest.mark.parametrize("name", ["reach", pytest.param("awkward", marks=pytest.mark.slow)])
def test_a_fixture(name, tmp_path):
    [build] = projects.generate(tmp_path, name)
    assert_all_pass(build, projects.environment_for(build))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["labs", "ops", "half"])
def test_a_project_may_be_called_like_a_function_or_a_type(name, tmp_path):
    spec = """
    ops:
      DOMAIN:
        summary: Gives what it takes.
        inputs: {x: {type: float16}}
        outputs: {HUGE: {type: float16}}
        kernel: numpy:copy
        examples: [{args: {x: [1.5]}, outputs: {HUGE: [1.5]}}]
    """
    settings = f"cpp_namespace: {name}\ntargets: [python, cpp]"
    build = pipeline.generate(write_project(tmp_path, spec, settings=settings))
    assert_all_pass(build, projects.environment_for(build))


@pytest.fixture
def wrong(tmp_path):
    kernels = "def halve(x): return x / 2 if x.size else None"
    return pipeline.generate(
        write_project(tmp_path, WRONG, kernels, settings="targets: [python, cpp]")
    )


def test_each_failure_is_reported_at_its_example(wrong):
    outcomes = run_examples(wrong, projects.environment_for(wrong))
    number, shape, absent, right, skipped = sorted(outcomes, key=lambda x: x.location)
    assert (number.location.line, number.runner) == (8, "C++")
    assert number.problems == ["y:\n  expected [1.0]\n  actual   [1.5]"]
    assert shape.problems[0].startswith("Halve: x ")
    assert absent.problems == ["y: expected [], but it is absent"]
    assert (right.problems, right.skipped) == ([], None)
    assert skipped.skipped == "it cannot be written in C++"


def test_no_compiler_skips_and_a_broken_one_fails(wrong, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    assert all(x.skipped for x in run_examples(wrong, {}))
    monkeypatch.setenv("CXX", "false")
    assert all(x.skipped or "do not compile" in x.problems[0] for x in run_examples(wrong, {}))
