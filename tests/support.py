"""What tests in several folders need."""

import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
FIXTURES = ROOT / "tests" / "fixtures"
WINDOWS = sys.platform == "win32"


def require(available, reason):
    """Skip for a user who lacks something. CI must have it."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def require_tool(name):
    if WINDOWS and name in ("g++", "cmake", "sh"):
        pytest.skip(f"what the tests give {name} is written for a POSIX system")
    path = shutil.which(name)
    require(path, f"{name} is not on PATH")
    return path


def posix_only(reason):
    return pytest.mark.skipif(WINDOWS, reason=reason)


def symlink(path, target):
    """Skips where a link cannot be made: Windows needs a privilege, and Wine only pretends."""
    try:
        path.symlink_to(target, target_is_directory=os.path.isdir(path.parent / target))
    except OSError:
        if not WINDOWS:
            raise
    if not path.is_symlink():
        pytest.skip("symbolic links cannot be made here")


def write_project(folder, spec_text, kernels_text="", *, name="demo", settings=""):
    """Make a project whose kernels are in the module NAME_kernels."""
    (folder / "opdefs").mkdir(parents=True, exist_ok=True)
    module = name.replace("-", "_")
    files = {
        "opwright.yaml": f"name: {name}\njava_package: com.example.{module}\n"
        + textwrap.dedent(settings),
        "opdefs/ops.yaml": textwrap.dedent(spec_text).lstrip("\n"),
        f"{module}_kernels.py": textwrap.dedent(kernels_text),
    }
    for path, text in files.items():
        (folder / path).write_text(text, encoding="utf-8")
    return folder


def copy_fixture(name, folder):
    ignore = shutil.ignore_patterns("generated", "__pycache__")
    return Path(shutil.copytree(FIXTURES / name, folder / name, ignore=ignore))


def opwright(*args, cwd=None, env=None):
    """Run the command in a process of its own."""
    return subprocess.run(
        [sys.executable, "-m", "opwright_codegen", *map(str, args)],
        cwd=cwd,
        env=os.environ | {"PYTHONIOENCODING": "utf-8"} | (env or {}),
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
