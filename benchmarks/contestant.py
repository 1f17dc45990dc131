"""Keeps each library in a process of its own, so that no thread pool spins against another."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile

from benchmarks.workload import Args

# Given a workload's name, the seconds to spend and whether to check, it returns a record.
Contestant = Callable[[str, float, bool], Args]


@contextmanager
def contestant(python: str, library: str, seed: int, **variables: str) -> Iterator[Contestant]:
    """Start `benchmarks.measure` for one library, with these environment variables."""
    with (
        TemporaryFile("w+") as log,
        subprocess.Popen(
            [python, "-m", "benchmarks.measure", library, str(seed)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            cwd=Path(__file__).parent.parent,
            env=os.environ | {"TF_CPP_MIN_LOG_LEVEL": "3"} | variables,
        ) as child,
    ):

        def measure(name: str, seconds: float, check: bool) -> Args:
            print(json.dumps([name, seconds, check]), file=child.stdin, flush=True)
            for line in child.stdout or ():
                if line.startswith("{"):
                    record: Args = json.loads(line)
                    return record
            status = child.wait()
            log.seek(0)
            sys.exit(f"{library} stopped on {name} with status {status}:\n{log.read()[-2000:]}")

        yield measure
