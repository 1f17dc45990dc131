"""Runs a compiled program that calls an author's kernels."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import closing

from opwright_codegen.isolation.guard import Guard, ProcessTree
from opwright_codegen.isolation.scratch import Scratch


def run_program(
    command: Sequence[str], environment: Mapping[str, str]
) -> "subprocess.CompletedProcess[str]":
    """Run it in an empty folder, with these variables added to the environment."""
    with closing(Scratch()) as scratch:
        # A pipe would stay open for as long as any process that a kernel started.
        logs = scratch.root / "stdout", scratch.root / "stderr"
        with logs[0].open("wb") as stdout, logs[1].open("wb") as stderr:
            process = subprocess.Popen(
                [os.path.abspath(command[0]), *command[1:]],
                cwd=scratch.working,
                env={**os.environ, **environment},
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        guard, tree = Guard(process.pid, scratch.root), ProcessTree(process.pid)
        try:
            process.wait()
        except KeyboardInterrupt:
            tree.record()
            raise
        finally:
            tree.kill()
            process.kill()
            process.wait()
            guard.release()
        output, errors = (log.read_text("utf-8", "replace") for log in logs)
    return subprocess.CompletedProcess(command, process.returncode, output, errors)
