"""An import writes down nothing that a module computed, changes no file, and clashes with none."""

import subprocess
import sys

import pytest

from opwright_codegen.writer.trees import read_tree, write_tree
from support import opwright

SECRETS = '''
"""Talks to {token}."""
import functools, os
from typing import Literal

TOKEN = os.environ.get("DEMO_TOKEN", "")
PORT = int(os.environ.get("DEMO_PORT", "0"))
RETRIES = 2 + 1
__doc__ = __doc__.format(token=TOKEN)
__version__ = "1.0+" + TOKEN.lower().replace("_", "")
open("log.txt", "w").close()

def fetch(x, token=TOKEN, port=PORT, pair=(1, TOKEN), retries=RETRIES, who: Literal[TOKEN] = None):
    """Sends %s along.

    >>> fetch(1)
    'placeholder'
    """
    return token, port, pair, retries

fetch.__doc__ %= TOKEN
bound = functools.partial(fetch, token=TOKEN)
'''


def run(folders, program, **variables):
    setup = (
        f"import os, sys; sys.path[:0] = {list(map(str, folders))}; os.environ.update({variables})"
    )
    command = [sys.executable, "-B", "-c", f"{setup}\n{program}"]
    return subprocess.check_output(command, text=True, cwd=folders[0]).strip()


def generated(folder):
    assert opwright("generate", cwd=folder).returncode == 0
    return [folder, folder / "generated/python"]


def test_only_what_the_source_spells_is_written(tmp_path):
    (tmp_path / "client.py").write_text(SECRETS, encoding="utf-8")
    secrets = {"DEMO_TOKEN": "HUSH_HUSH", "DEMO_PORT": "7654321"}
    done = opwright("import", "python", "client", "--out", "lib", cwd=tmp_path, env=secrets)
    assert done.returncode == 0, done.stderr
    assert sorted(x.name for x in tmp_path.iterdir()) == ["client.py", "lib"]
    folders = generated(tmp_path / "lib")
    written = b"".join(read_tree(tmp_path / "lib").values()).decode().lower() + done.stdout.lower()
    assert "hush" not in written
    assert "7654321" not in written
    spec = (tmp_path / "lib/opdefs/core/Fetch.yaml").read_text(encoding="utf-8")
    assert "retries: {type: int, default: 3, loose: true}" in spec
    assert "placeholder" in spec
    program = "import lib; print(lib.fetch(1), lib.raw_ops.Fetch(x=1)[0])"
    assert run(folders, program, DEMO_TOKEN="mine") == "('mine', 0, (1, 'mine'), 3) mine"


HELPERS = """
import os, utils
import tables.units, tables.units as units
from utils import (  # é
    FACTOR,
)
def length(x):
    import utils as again
    return x * utils.FACTOR, again.FACTOR, FACTOR, tables.units.NAME, units.NAME
"""


@pytest.mark.slow
@pytest.mark.parametrize(("module", "out"), [("{}_impl", "new"), ("{}_impl", "."), ("core", "new")])
def test_two_projects_bring_modules_of_one_name(tmp_path, module, out):
    folders = []
    for name, factor in ("metres", 1), ("feet", 3):
        files = {f"{module.format(name)}.py": HELPERS, "utils.py": f"FACTOR = {factor}"}
        files |= {"tables/__init__.py": "", "tables/units.py": f"NAME = {name!r}"}
        originals = {path: text.encode() for path, text in files.items()}
        write_tree(tmp_path / name, originals)
        options = ["--out", out, "--name", name]
        done = opwright("import", "python", module.format(name), *options, cwd=tmp_path / name)
        assert done.returncode == 0, done.stderr
        assert originals.items() <= read_tree(tmp_path / name).items()
        folders += generated(tmp_path / name / out)
        listed = (tmp_path / name / out / "pyproject.toml").read_text(encoding="utf-8")
        assert not any(f'"{x}"' in listed for x in ("utils.py", "tables", "core.py"))
    printed = run(folders, "import metres, feet; print(*metres.length(10), *feet.length(10))")
    assert printed == "10 1 1 metres metres 30 3 3 feet feet"


DECORATED = '''
import functools
from . import extra

def _supplied(function):
    @functools.wraps(function)
    def call(*args, **kwargs):
        return function({"gain": 3}, *args, **kwargs)
    return call

@_supplied
def amplify(settings, x):
    return settings["gain"] * x

@functools.singledispatch
def weight(thing):
    return 1

async def later(x):
    return x

class _Compiled:
    """stretch(values, factor=2)

    Multiplies values.
    """
    __name__ = "stretch"
    def __call__(self, *args, **kwargs):
        return args[0] * kwargs.get("factor", 2)

stretch = _Compiled()
'''
USES = """
import inspect, pkg, new.extra, new.deep.inner
from new.deep.inner import VALUE
assert new.extra is pkg.extra and new.deep.inner is sys.modules["pkg.deep.inner"]
assert new.core.amplify(2) == 6 and new.raw_ops.Amplify(x=2) == 6
assert inspect.iscoroutinefunction(new.later)
assert list(inspect.signature(new.stretch).parameters) == ["values", "factor"]
assert new.stretch.__doc__.startswith("Multiplies values.")
new.weight.register(str, len)
print(new.weight("abc"), VALUE)
"""


def test_decorators_attributes_and_submodules_still_work(tmp_path):
    files = {"__init__": DECORATED, "extra": "", "deep/__init__": "", "deep/inner": "VALUE = 1"}
    write_tree(tmp_path, {f"pkg/{name}.py": text.encode() for name, text in files.items()})
    done = opwright("import", "python", "pkg", "--out", "new", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert run(generated(tmp_path / "new"), USES) == "3 1"
