"""Compiles and runs C++ as a user would."""

import os
import subprocess
import sys
from pathlib import Path

from opwright_codegen.rendering import resources
from support import require_tool

PROGRAMS = Path(__file__).parent / "programs"
# The reference kernels need no compiling, and these tests are about the way to them.
LIBRARY_ENVIRONMENT = {"OPWRIGHT_PYTHON": sys.executable, "OPWRIGHT_BACKEND": "numpy"}


def compiler_output(*arguments, builds=()):
    folders = [resources.CPP_RUNTIME, resources.CPP_LIBRARY]
    folders += [build.project.folder("cpp") / "include" for build in builds]
    command = [require_tool("g++"), "-std=c++17", "-Wall", "-Wextra", "-Wpedantic", "-pthread"]
    command += [f"-I{folder}" for folder in folders]
    return subprocess.run([*command, *arguments], capture_output=True, encoding="utf-8")


def compile_cleanly(*arguments, builds=()):
    finished = compiler_output(*arguments, builds=builds)
    assert (finished.returncode, finished.stderr) == (0, ""), finished.stderr[:6000]
    return finished.stdout


def run(*command, environment, **options):
    finished = subprocess.run(
        command,
        env=os.environ | environment,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=300,
        **options,
    )
    assert finished.returncode == 0, finished.stdout[-3000:] + finished.stderr[-3000:]
    return finished
