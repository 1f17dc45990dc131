"""opwright as a user has it: installed in a new environment, away from the checkout."""

import os
import subprocess
import sys
import venv
import zipfile

import pytest

from pages import follow, snippets
from support import ROOT, copy_fixture, require_tool

pytestmark = pytest.mark.slow


def run(*command, cwd):
    env = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    """The `bin` folder of an environment with a wheel that was built from the sdist."""
    folder = tmp_path_factory.mktemp("installed")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT, cwd=folder)
    venv.create(folder / "env", with_pip=True)
    (wheel,) = folder.glob("*.whl")
    run(folder / "env/bin/pip", "install", "-c", ROOT / "constraints.txt", wheel, cwd=folder)
    return folder / "env/bin"


def test_the_readmes_example(scripts, tmp_path):
    blocks = list(snippets(ROOT / "README.md"))
    (example,) = [text for language, _, text in blocks if language == "python"]
    printed = run(scripts / "python", "-c", example, cwd=tmp_path)
    assert printed
    assert all(f"# {line}\n" in example for line in printed.splitlines())


def test_the_drop_ins_are_there_and_ask_for_pytorch(scripts, tmp_path):
    for name in "nn", "torch_scatter", "torch_scatter.composite":
        script = f"try: import opwright.{name}\nexcept ImportError as error: print(error.name)"
        assert run(scripts / "python", "-c", script, cwd=tmp_path) == "torch\n"


def test_another_project_in_three_languages(scripts, tmp_path):
    require_tool("javac")
    require_tool("g++")
    printed = run(scripts / "opwright", "test", cwd=copy_fixture("awkward", tmp_path))
    assert printed.endswith("8 passed, 0 failed\n")


def test_the_tutorial(scripts, tmp_path):
    require_tool("javac")
    require_tool("g++")
    follow(ROOT / "docs/tutorial.md", tmp_path, python=scripts / "python")
    (wheel,) = tmp_path.glob("geom/dist/geom-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {"geom/_measures.py", "geom/_opwright/_runtime/v1.py"} <= set(archive.namelist())
