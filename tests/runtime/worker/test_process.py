import os
import select
import subprocess
import sys

import pytest

from runtime.worker import projects, wire
from runtime.worker.wire import frame, int32s, node, tensor
from support import WINDOWS, posix_only

COMMAND = [sys.executable, "-P", "-m", "opwright_runtime._worker"]
LOAD = frame({"do": "load", "package": "faulty", "ops": ""})


def misbehave(how, path=""):
    call = node("faulty.Misbehave", {"x": tensor("int32", [])}, how=how, path=str(path))
    return frame({"do": "call", "node": call, "inline": 4}, int32s(7))


@pytest.fixture
def start(served_builds, tmp_path):
    environment = os.environ | projects.environment_for(*served_builds)
    environment["PYTHONPATH"] += f"{os.pathsep}{tmp_path / 'site'}"
    started = []

    def start(*requests, **options):
        with open(tmp_path / "errors", "wb") as errors:
            worker = subprocess.Popen(
                COMMAND, stdin=-1, stdout=-1, stderr=errors, env=environment, **options
            )
        started.append(worker)
        worker.stdin.write(b"".join([LOAD, *requests]))
        worker.stdin.flush()
        seen = b""
        while not seen.endswith(wire.MARKER):
            seen += worker.stdout.read(1) or pytest.fail((tmp_path / "errors").read_text())
        assert wire.read(worker.stdout)[0]["protocols"] == [1]
        assert wire.read(worker.stdout) == ({}, [])
        return worker

    yield start
    for worker in started:
        with worker:
            worker.kill()


def test_printing_and_sigint_leave_the_stream_intact(start, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "sitecustomize.py").write_text("print('early', flush=True); print('late')")
    (tmp_path / "numpy.py").write_text("raise SystemExit('the working directory is on sys.path')")
    worker = start(misbehave("print"), misbehave("interrupt"), cwd=tmp_path)
    assert [wire.read(worker.stdout)[1] for _ in range(2)] == [[int32s(7)]] * 2
    worker.stdin.close()
    assert (worker.stdout.read(), worker.wait()) == (b"", 0)
    assert "from print\nfrom descriptor 1\n" in (tmp_path / "errors").read_text()


def test_a_busy_worker_ends_when_its_host_lets_go(start, tmp_path):
    worker = start(misbehave("hang_once", tmp_path / "pid"))
    projects.wait_until((tmp_path / "pid").exists)
    (worker.stdin if WINDOWS else worker.stdout).close()
    assert worker.wait(30) == 1


@posix_only("there is no fork")
def test_a_kernels_child_does_not_hold_the_stream_open(start, tmp_path):
    worker = start(misbehave("fork_and_exit", tmp_path / "done"))
    try:
        assert select.select([worker.stdout], [], [], 30)[0]
        assert (worker.stdout.read(), worker.wait()) == (b"", 5)
    finally:
        (tmp_path / "done").touch()


@posix_only("descriptors are not inherited")
def test_the_hosts_files_are_closed(start):
    reading, writing = os.pipe()
    start(pass_fds=[writing])
    os.close(writing)
    with open(reading, "rb") as pipe:
        assert select.select([pipe], [], [], 0)[0]
