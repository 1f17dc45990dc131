"""What a release made public keeps working, and so does what its generator wrote.

A break is allowed only where users gain by it, and `CHANGELOG.md` must then have the upgrade step.
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import opwright
import opwright_runtime
from opwright_codegen import cli
from opwright_codegen.languages.registry import LANGUAGES
from opwright_codegen.reader import keys
from opwright_runtime import v1
from support import ROOT, require_tool


def flags(parser, prefix):
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, subparser in action.choices.items():
                yield f"{prefix} {name}"
                yield from flags(subparser, f"{prefix} {name}")
        elif action.dest != "help":
            words = action.option_strings or action.choices or ()
            yield from (f"{prefix} {word}" for word in words)


def public_surface():
    yield from flags(cli._parser(), "opwright")
    for module in (opwright, opwright_runtime, v1):
        yield from (f"{module.__name__}.{name}" for name in module.__all__)
    yield from (f"opwright.CSRMatrix.{name}" for name in dir(opwright.CSRMatrix) if name[0] != "_")
    for language, plugin in LANGUAGES.items():
        for name, option in plugin.options.items():
            yield from (f"{language}: {name} {word}".strip() for word in option.choices or [""])
    for section in vars(keys).values():
        if isinstance(section, keys.Section):
            yield from (f"{section.noun}: {key}" for key in section.keys)


def test_the_public_surface_is_the_recorded_one():
    """A line may be added to the record. One that leaves it is a break."""
    recorded = Path(__file__).with_name("public_surface.txt").read_text().splitlines()
    assert sorted(set(public_surface())) == recorded


def test_the_runtime_has_one_module_for_programs_and_two_for_the_generator():
    folder = Path(opwright_runtime.__file__).parent
    public = {path.name for path in folder.glob("[!_]*")}
    assert public == {"v1.py", "language", "tooling.py", "py.typed"}


RUN_WITHOUT_GENERATING = """
import sys
from opwright_codegen import pipeline
from opwright_codegen.testing.options import Options
from opwright_codegen.testing.session import report, run_all
from opwright_codegen.toolchain import run_tests_in
build = pipeline.load(sys.argv[1])
sys.exit(report(run_all(build, sys.argv[2:], Options(cases=0), run_tests_in)))
"""


FROZEN = ROOT / "tests/frozen"
# Each has the keys that its release added, and imports the installed runtime.
EXAMPLES = {"0.1.0": 19, "0.2.0": 27, "0.3.0": 6}


@pytest.mark.parametrize("release", EXAMPLES)
@pytest.mark.parametrize(
    ("language", "tool"),
    [
        ("python", sys.executable),
        pytest.param("java", "javac", marks=pytest.mark.slow),
        pytest.param("cpp", "g++", marks=pytest.mark.slow),
    ],
    ids=lambda value: Path(value).name,
)
def test_frozen_output_runs_on_this_runtime(release, language, tool):
    require_tool(tool)
    assert_examples_pass(FROZEN / release, language, EXAMPLES[release])


def assert_examples_pass(project, language, count):
    command = [sys.executable, "-c", RUN_WITHOUT_GENERATING, project, language]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.stdout.endswith(f"\n{count} passed, 0 failed\n"), done.stdout + done.stderr


@pytest.mark.parametrize("release", EXAMPLES)
def test_frozen_output_has_no_runtime_of_its_own(release):
    """With one, the test above would pass whatever became of ours."""
    assert not list((FROZEN / release).rglob("_runtime"))


@pytest.mark.slow
def test_this_worker_serves_a_package_that_carries_an_older_runtime(tmp_path):
    require_tool("javac")
    project = shutil.copytree(FROZEN / "0.2.0", tmp_path / "project")
    shutil.rmtree(project / "generated/python")
    shutil.unpack_archive(project / "bundled-python.tar.gz", project)
    assert_examples_pass(project, "java", EXAMPLES["0.2.0"])


@pytest.mark.parametrize("release", EXAMPLES)
def test_a_frozen_project_is_generated_again_and_breaks_no_caller(release, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FROZEN / release, tmp_path / "project"))
    for command in (["generate"], ["generate", "--check"], ["diff", str(FROZEN / release)]):
        assert cli.main(command) == 0
