"""Compiles and runs Java as a user would."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from opwright_codegen.targets.java import jdk
from support import require_tool

PROGRAMS = Path(__file__).parent / "programs"
# The reference kernels need no compiling, and these tests are about the way to them.
LIBRARY_ENVIRONMENT = {"OPWRIGHT_PYTHON": sys.executable, "OPWRIGHT_BACKEND": "numpy"}


def sources_in(*folders):
    return [path for folder in folders for path in sorted(Path(folder).rglob("*.java"))]


def javac(classes, sources, *class_path):
    """Returns what javac prints. ASCII stands for a platform whose encoding is not UTF-8."""
    command = [require_tool("javac"), *jdk.QUICK_START, "-encoding", "ascii", "-d", classes]
    command += ["-Xlint:all", "-Xdoclint:all,-missing", "-cp", _joined([classes, *class_path])]
    Path(classes).mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:  # Windows' command line has no room for them
        listed = jdk.argument_file(Path(folder, "sources.txt"), sources)
        finished = subprocess.run([*command, listed], capture_output=True, text=True)
    return finished.stdout + finished.stderr


def java_command(class_path, *arguments):
    quick = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    return [require_tool("java"), *quick, "-cp", _joined(class_path), *map(str, arguments)]


def run(command, environment, *, inherit=True):
    finished = subprocess.run(
        command,
        env=os.environ | environment if inherit else environment,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=300,
    )
    assert finished.returncode == 0, finished.stdout[-6000:] + finished.stderr[-3000:]
    return finished


def _joined(paths):
    return os.pathsep.join(map(str, paths))
