"""What a clone installs, on machines other than this one."""

import shutil
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement

from support import ROOT, posix_only, require_tool


@posix_only("the Makefile is written for a POSIX shell")
def test_an_old_python_is_refused_before_anything_is_made(tmp_path):
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    old = tmp_path / "old"
    old.write_text(f'#!/bin/sh\n"{sys.executable}" -c "import sys; sys.version_info = 3, 10; $2"')
    old.chmod(0o755)
    command = [require_tool("make"), "generate", "PYTHON=./old"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode
    assert "needs Python 3.11 or later, and ./old is not" in done.stderr
    assert not (tmp_path / ".venv").exists()


@pytest.mark.parametrize("python", ["3.11", "3.13"])
@pytest.mark.parametrize(
    "machine", ["linux x86_64", "darwin arm64", "darwin x86_64", "win32 AMD64"]
)
def test_each_dependency_has_one_pin_within_its_bounds(python, machine):
    system, processor = machine.split()
    markers = {"python_version": python, "sys_platform": system, "platform_machine": processor}

    def holding(lines):
        found = [Requirement(line) for line in lines if not line.startswith("#")]
        return [x for x in found if not x.marker or x.marker.evaluate(markers)]

    pins = holding((ROOT / "constraints.txt").read_text("utf-8").splitlines())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    for wanted in holding(project["dependencies"]):
        ((pin,),) = (x.specifier for x in pins if x.name.lower() == wanted.name)
        assert pin.version in wanted.specifier, wanted
