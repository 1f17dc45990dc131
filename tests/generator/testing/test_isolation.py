"""Kernels run apart from the author's files, and nothing that they start outlives the command."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from support import opwright, posix_only, require_tool, write_project

SPEC = """
    ops:
      Export:
        summary: S.
        inputs: {x: {type: float64, shape: (n)}}
        attrs: {name: {type: string}}
        outputs: {y: {type: float64, shape: (n)}}
        kernel: {numba: "demo_kernels:export"}
        examples: [{args: {x: [1], name: data.csv}}]
"""
WRITES = """
    def export(x, name):
        with open(name, "w") as file:
            file.write("overwritten")
        open("a", "w").close()
        return x
"""
# One of its children leaves the process group, as a server does.
HANGS = """
    import os, subprocess, sys, time

    def export(x, name):
        command = [sys.executable, "-c", "import time; time.sleep(120)"]
        children = [subprocess.Popen(command, start_new_session=x) for x in (False, True)]
        with open(os.environ["PIDS"] + ".new", "w") as file:
            print(os.getpid(), *(child.pid for child in children), file=file)
        os.replace(file.name, os.environ["PIDS"])
        time.sleep(120)
"""
COMMANDS = [
    pytest.param(["test", "--language", "python", "--cases", "3"], sys.executable, id="python"),
    pytest.param(["test", "--language", "java"], "javac", id="java", marks=pytest.mark.slow),
    pytest.param(["test", "--language", "cpp"], "g++", id="cpp", marks=pytest.mark.slow),
    pytest.param(
        ["warm", "--package", "demo", "--dtype", "float64", "--width", "1"],
        sys.executable,
        id="warm",
        marks=pytest.mark.slow,
    ),
]
RELATIVE_PATHS = {"PYTHONPATH": os.pathsep.join([".", "generated/python"])}


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize(("command", "tool"), COMMANDS)
def test_kernels_cannot_overwrite_the_files_of_the_project(tmp_path, command, tool):
    require_tool(tool)
    write_project(tmp_path, SPEC, WRITES)
    opwright("generate", cwd=tmp_path)
    for name in ("data.csv", "a"):
        (tmp_path / name).write_text("measurements")
    done = opwright(*command, cwd=tmp_path, env=RELATIVE_PATHS)
    assert done.returncode == 0, done.stdout + done.stderr
    assert {(tmp_path / name).read_text() for name in ("data.csv", "a")} == {"measurements"}


def test_a_kernel_that_reads_a_relative_path_is_told_why_it_fails(tmp_path):
    kernels = "def export(x, name): open(name)"
    write_project(tmp_path, SPEC, kernels, settings="targets: [python]")
    (tmp_path / "data.csv").touch()
    assert "Kernels run in an empty folder" in opwright("test", cwd=tmp_path).stdout


@pytest.mark.slow
def test_the_children_of_a_hung_kernel_end_with_it(tmp_path):
    write_project(tmp_path, SPEC, HANGS, settings="targets: [python]")
    pids = tmp_path / "pids"
    done = opwright("test", "--timeout", 3, cwd=tmp_path, env={"PIDS": str(pids)})
    assert "it hangs" in done.stdout
    wait_until(lambda: not any(map(is_running, pids.read_text().split())))


@pytest.mark.slow
@posix_only("it sends signals")
@pytest.mark.parametrize(
    ("language", "ending"), [("python", "SIGKILL"), ("python", "SIGINT"), ("java", "SIGTERM")]
)
def test_nothing_is_left_of_a_command_that_is_ended(tmp_path, language, ending):
    if language == "java":
        require_tool("javac")
    write_project(tmp_path, SPEC, HANGS, settings="targets: [python, java]")
    pids, temporary = tmp_path / "pids", tmp_path / "temporary"
    temporary.mkdir()
    with subprocess.Popen(
        [sys.executable, "-m", "opwright_codegen", "test", "--language", language],
        cwd=tmp_path,
        env=os.environ | {"PIDS": str(pids), "TMPDIR": str(temporary)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as command:
        wait_until(pids.exists)
        command.send_signal(signal.Signals[ending])
    wait_until(lambda: not any(map(is_running, pids.read_text().split())))
    wait_until(lambda: not list(temporary.glob("*/work")))
