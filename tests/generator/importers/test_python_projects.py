"""Imported projects in three languages, and as wheels."""

import importlib.util
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from generator.importers.commands import SNIPPETS, shell
from support import opwright, require, require_tool

pytestmark = pytest.mark.slow
MODULES = Path(__file__).parent / "modules"


def passes_in_three_languages(folder):
    require_tool("javac")
    require_tool("g++")
    done = opwright("test", cwd=folder)
    assert done.returncode == 0, done.stdout + done.stderr
    assert all(f"\n{language}: " in done.stdout for language in ("Java", "C++"))


def test_the_manuals_import(tmp_path):
    assert " functions; 0 left out." in shell(SNIPPETS["python.sh"], tmp_path)
    passes_in_three_languages(tmp_path / "algebra")


def test_a_plain_module(tmp_path):
    opwright("import", "python", MODULES / "plain.py", "--out", tmp_path / "fancy")
    done = opwright("test", "--language", "python", "--op", "Wrong", cwd=tmp_path / "fancy")
    assert "Wrong failed" in done.stdout
    (tmp_path / "fancy/opdefs/core/Wrong.yaml").unlink()
    passes_in_three_languages(tmp_path / "fancy")


@pytest.mark.parametrize("module", ["scipy.ndimage", "scipy.fft"])
def test_scipy_imports_whole(tmp_path, module):
    require(importlib.util.find_spec("scipy"), "scipy is not installed")
    done = opwright("import", "python", module, "--out", tmp_path / "science")
    assert done.stdout.endswith(" functions; 0 left out.\n"), done.stderr
    assert "The wheel requires scipy>=" in done.stdout
    done = opwright("test", "--language", "python", cwd=tmp_path / "science")
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_wheel_brings_the_original(tmp_path):
    require(importlib.util.find_spec("hatchling"), "hatchling is not installed")
    project = tmp_path / "figures"
    opwright("import", "python", MODULES / "shapes", "--out", project)
    opwright("generate", cwd=project)
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=project, check=True
    )
    (wheel,) = project.glob("dist/*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    shutil.rmtree(project)
    program = "import figures; print(figures.unit(), figures.rectangle([2, 3]))"
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path / "site")
    assert printed.split() == [b"metre", b"6"]
