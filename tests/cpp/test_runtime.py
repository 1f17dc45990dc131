"""Runs the cases of programs/building.cc, running.cc and serving.cc."""

import os
import re
import subprocess
import sys

import pytest

from cpp.toolchain import PROGRAMS, compile_cleanly, run
from opwright_codegen import pipeline
from runtime.worker import npy_files, projects
from support import write_project

SOURCES = [PROGRAMS / "building.cc", PROGRAMS / "running.cc", PROGRAMS / "serving.cc"]
CASES = [
    name for x in SOURCES for name in re.findall(r"^CASE\((\w+)\)", x.read_text("utf-8"), re.M)
]
MISTAKES = "mistakes_leave_the_session_working"
WAITING = re.compile("under_load|importing|deadline")
OLDER_SPEC = """
    ops:
      Misbehave:
        summary: Has no path yet.
        inputs: {x: {type: int32}}
        attrs: {how: {type: string}}
        outputs: {y: {type: int32}}
"""


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    return projects.generate(tmp_path_factory.mktemp("with space"), "reach", "faulty")


@pytest.fixture(scope="module")
def environment(builds, tmp_path_factory):
    folder = tmp_path_factory.mktemp("older")
    write_project(folder, OLDER_SPEC, name="faulty", settings="targets: [python]")
    older = pipeline.generate(folder).project.folder("python")
    return projects.environment_for(*builds) | {"OLDER_PYTHONPATH": str(older)}


def build_cases(folder, builds, *flags):
    path = folder / "cases"
    compile_cleanly(*SOURCES, "-Wno-deprecated-declarations", *flags, "-o", path, builds=builds)
    return path


@pytest.fixture(scope="module")
def program(builds, tmp_path_factory):
    return build_cases(tmp_path_factory.mktemp("cases"), builds)


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(case, marks=[pytest.mark.slow] if WAITING.search(case) else [])
        for case in CASES
        if case != MISTAKES
    ],
)
def test_case(program, environment, tmp_path, case):
    assert run(program, case, environment=environment, cwd=tmp_path).stdout == ""


def test_mistakes_give_pythons_message_and_printing_goes_to_standard_error(program, environment):
    finished = run(program, MISTAKES, environment=environment)
    code = "import reach\ntry: reach.array.split([1, 2, 3], 2)\nexcept ValueError as e: print(e)"
    message = run(sys.executable, "-c", code, environment=environment).stdout.strip()
    assert message.startswith("Split: ")
    assert finished.stdout == f"INVALID_ARGUMENT: {message}"
    assert "from print\nfrom descriptor 1\n" in finished.stderr


def test_npy_files_are_mapped_and_saved_or_refused_with_the_cause(program, environment, tmp_path):
    good, bad = npy_files.write(tmp_path)
    printed = run(program, "npy", *good, *bad, environment=environment).stdout.splitlines()
    assert printed[: len(good)] == [
        f"{x.dtype}{list(x.shape)}{x.tobytes().hex()}".replace(" ", "") for x in good.values()
    ]
    npy_files.assert_saved_again(good)
    for line, (path, words) in zip(printed[len(good) :], bad.items(), strict=True):
        assert line.startswith(f"INVALID_ARGUMENT: {path}")
        assert words in line


def test_a_host_that_is_killed_in_a_call_leaves_no_worker(program, environment, tmp_path):
    options = {"env": os.environ | environment, "cwd": tmp_path, "stdin": subprocess.PIPE}
    with subprocess.Popen([program, "hang"], **options) as host:
        try:
            projects.wait_until((tmp_path / "pid").exists)
        finally:
            host.kill()
        projects.wait_until(lambda: projects.has_ended((tmp_path / "pid").read_text()))


@pytest.mark.slow
@pytest.mark.parametrize("sanitizers", ["address,undefined", "thread"])
def test_cases_pass_under_sanitizers(builds, environment, tmp_path, sanitizers):
    program = build_cases(tmp_path, builds, f"-fsanitize={sanitizers}", "-fno-sanitize-recover=all")
    threaded = [case for case in CASES if re.search("parallel|killed|deadline|under_load", case)]
    for case in threaded if sanitizers == "thread" else CASES:
        (tmp_path / case).mkdir()
        run(program, case, environment=environment, cwd=tmp_path / case)
