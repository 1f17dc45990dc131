"""A package that is imported in place keeps its name, its files and its callers."""

import importlib.util
import shutil
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opwright_codegen.importers.python.build_systems import BuildSystem
from opwright_codegen.targets.python.in_place import group_of, module_of, with_marked_lines
from opwright_codegen.writer.trees import read_tree, write_tree
from support import opwright, require, require_tool

PACKAGE = {
    "__init__.py": '''"""Signals."""
from ._windows import smooth, weight
from . import _tools, core

blur = smooth

try:
    import optional_library
except ImportError:
    pass
else:
    def fancy(x):
        return x

def test():
    pass
''',
    "_windows.py": '''
import functools, warnings
import numpy as np

def smooth(x, width: int = 2):
    """Averages neighbours.

    Recipe
    ------
    Add, then divide.

    >>> smooth(np.array([1.0, 3.0, 5.0]))
    array([2., 4.])
    """
    if width == 1:
        warnings.warn("nothing to do", stacklevel=2)
    x = np.asanyarray(x)
    return sum(x[i : len(x) - width + 1 + i] for i in range(width)) / width

@functools.singledispatch
def weight(thing):
    return 1

COSTS = {smooth: 5}
''',
    "core/__init__.py": "def smooth(x):\n    return 'other'\n",
    "filters/__init__.py": """
import warnings
from .._windows import smooth
from .inner import flip
assert flip("ab") == "ba"
warnings.warn("old", FutureWarning, stacklevel=2)
""",
    "filters/inner/__init__.py": "def flip(x):\n    return x[::-1]\n",
    "lazy/__init__.py": """
__all__ = ["late"]
def __getattr__(name):
    if name != "late":
        raise AttributeError(name)
    from ._late import late
    return late
""",
    "lazy/_late.py": "def late(x):\n    return x + 1\n",
    "stats.py": '''
from ._tools import helper
def span(x):
    """
    >>> span([1, 3])
    2
    """
    return max(x) - min(x)
''',
    "plain.py": "def negate(x):\n    return -x\n",
    "_tools.py": "from .plain import negate\ndef helper(x):\n    return x\n",
    "cleanup.py": "import os\ndef main():\n    os.remove(__file__)\nmain()\n",
    "broken.py": "import not_installed_anywhere\n",
    "tests/__init__.py": "def check(x):\n    return x\n",
}
PYPROJECT = """
[build-system]
build-backend = "hatchling.build"
[project]
name = "signals"
version = "2.1"
"""
TIGHT = """
ops:
  Smooth:
    summary: Averages neighbours.
    python: {signature: "(x, width)", aliases: [blur, filters.smooth]}
    inputs: {x: {type: float64, shape: (n)}}
    attrs: {width: {type: int, default: 2, values: [above(0)]}}
    requires: [width <= n]
    outputs: {y: {type: float64, shape: (n - width + 1)}}
    kernel: signals:smooth(x, width=width)
    examples:
      - {args: {x: [1, 3, 5]}, outputs: {y: [2, 4]}}
"""


def succeeds(*arguments, cwd):
    done = opwright(*arguments, cwd=cwd)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run(repository, program):
    command = [sys.executable, "-B", "-c", program]
    done = subprocess.run(command, cwd=repository / "src", text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


ORIGINALS = {f"src/signals/{path}": text.encode() for path, text in PACKAGE.items()}
ORIGINALS |= {"pyproject.toml": PYPROJECT.encode(), "optional_library.py": b""}


@pytest.fixture(scope="module")
def adopted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    write_tree(folder, ORIGINALS)
    succeeds("import", "python", "signals", "--in-place", cwd=folder)
    assert ORIGINALS.items() <= read_tree(folder).items()
    succeeds("generate", cwd=folder)
    return folder


@pytest.fixture
def repository(adopted, tmp_path):
    return shutil.copytree(adopted, tmp_path / "copy")


def test_only_two_marked_lines_change(adopted):
    files = read_tree(adopted)
    assert [x for x in ORIGINALS if files[x] != ORIGINALS[x]] == ["src/signals/__init__.py"]
    added = files["src/signals/__init__.py"].removeprefix(ORIGINALS["src/signals/__init__.py"])
    assert [b"Added by opwright" in line for line in added.splitlines()] == [True, True]
    specs = {x.relative_to(adopted / "opdefs").as_posix() for x in adopted.glob("opdefs/**/*.yaml")}
    assert specs == {
        *("core/Smooth.yaml", "core/Weight.yaml", "core/Fancy.yaml", "core/core/CoreSmooth.yaml"),
        *("filters/Flip.yaml", "lazy/Late.yaml", "stats/Span.yaml", "plain/Negate.yaml"),
    }
    report = files["import-report.txt"].decode()
    assert "name it in a later run\n    signals.cleanup" in report
    assert "raises ModuleNotFoundError\n    signals.broken" in report
    assert "Your build needs no change." in report
    assert "version: '2.1'" in files["opwright.yaml"].decode()
    assert "signals.filters.flip" in files["generated/docs/ops/Flip.md"].decode()


def test_it_can_be_undone_as_the_manual_says(repository):
    for folder in "src/signals/_opwright", "opdefs", "generated":
        shutil.rmtree(repository / folder)
    for name in "opwright.yaml", "import-report.txt":
        (repository / name).unlink()
    marked = repository / "src/signals/__init__.py"
    lines = marked.read_bytes().splitlines(keepends=True)
    marked.write_bytes(b"".join(x for x in lines if b"Added by opwright" not in x))
    assert read_tree(repository) == ORIGINALS


CALLERS = """
import inspect, pickle, pydoc, sys, warnings
import signals
from signals import _opwright, _windows
assert not {"signals.filters", "signals.stats"} & sys.modules.keys()
with warnings.catch_warnings(record=True) as caught:
    from signals.filters import flip, smooth
assert caught[0].filename == "<string>"
from signals.lazy import late
import signals.stats

assert signals.smooth is signals.blur is smooth is _opwright.core.smooth
assert flip is _opwright.filters.flip and late is _opwright.lazy.late
assert signals.stats.span is _opwright.stats.span
assert signals.core.smooth is _opwright.core.core.smooth
assert not hasattr(signals, "fancy"), "it needs a library that is not here"
assert pickle.loads(pickle.dumps([smooth, flip, late])) == [smooth, flip, late]
assert pickle.loads(pickle.dumps(signals._tools.negate)) is _opwright.plain.negate
assert _windows.COSTS[smooth] == _windows.COSTS[_windows.smooth] == 5
assert smooth.__doc__ == _windows.smooth.__doc__
signals.weight.register(str, len)
print(smooth([1, 3, 7]), flip("ab"), late(1), signals.stats.span([1, 4]), signals.weight("abc"))
"""


def test_callers_get_the_generated_functions_and_notice_nothing(adopted):
    same = """
assert pydoc.plaintext.document(smooth) == pydoc.plaintext.document(_windows.smooth)
with warnings.catch_warnings(record=True) as caught:
    smooth([1], 1)
assert caught[0].filename == "<string>"
"""
    assert run(adopted, CALLERS + same) == "[2. 5.] ba 2 3 3"


def test_a_tool_may_import_an_adapter_before_its_library(adopted):
    require(importlib.util.find_spec("dask"), "dask is not installed")
    program = """
from signals._opwright._runtime._adapters import dask
from signals._opwright._runtime._core import foreign
print(list(foreign.adapters) == [dask])
"""
    assert run(adopted, program) == "True"


def test_the_packages_own_doctests_run_as_before(adopted):
    options = ["--doctest-modules", "-q", "-pno:cacheprovider", "signals"]
    options += ["--ignore=signals/cleanup.py", "--ignore=signals/broken.py"]
    assert "2 passed" in run(adopted, f"import pytest; pytest.main({options})").splitlines()[-1]


def test_a_tight_op_refuses_a_broken_rule_and_still_takes_any_array(repository):
    before = shutil.copytree(repository, repository.with_name("before"))
    (repository / "opdefs/core/Smooth.yaml").write_text(TIGHT, encoding="utf-8")
    succeeds(
        "test", "--language", "python", "--op", "Smooth", "--compare", "signals", cwd=repository
    )
    program = """
import numpy as np
print(smooth(np.ma.array([1.0, 3.0, 7.0], mask=[0, 0, 1])))
try:
    smooth(np.ones(2), 3)
except ValueError as error:
    print(str(error).partition(":")[0])
"""
    assert run(repository, CALLERS + program).splitlines()[1:] == ["[2.0 --]", "Smooth"]
    (repository / "opdefs/stats/Span.yaml").unlink()
    assert "op-removed [python, java, cpp]: Span" in opwright("diff", before, cwd=repository).stdout


def test_a_later_run_adds_specs_reports_drift_and_changes_nothing(repository):
    (repository / "opdefs/core/Smooth.yaml").write_text(TIGHT, encoding="utf-8")
    succeeds("generate", cwd=repository)
    assert succeeds("import", "python", "signals", "--in-place", cwd=repository).endswith(
        "0 specs added, 0 drifted.\n"
    )
    source = repository / "src/signals"
    windows = PACKAGE["_windows.py"].replace("width: int = 2", "width: int = 3, *, edges=None")
    (source / "_windows.py").write_text(windows, encoding="utf-8")
    (source / "stats.py").write_text("def flip(x):\n    return -x\n", encoding="utf-8")
    with (source / "__init__.py").open("a", encoding="utf-8") as file:
        file.write("def twice(x):\n    return 2 * x\n")
    before = read_tree(repository)

    printed = succeeds("import", "python", "signals", "--in-place", cwd=repository)
    after = read_tree(repository)
    assert before.items() <= after.items()
    assert after.keys() - before.keys() == {"opdefs/core/Twice.yaml", "opdefs/stats/StatsFlip.yaml"}
    assert (
        "Smooth.yaml:3:3: signals.smooth takes (x, width=3, *, edges=None), "
        "but its spec says (x, width=2)"
    ) in printed
    assert "signals.stats.span is gone" in printed
    assert (
        "stale: src/signals/__init__.py" in opwright("generate", "--check", cwd=repository).stdout
    )
    succeeds("generate", cwd=repository)
    assert (source / "__init__.py").read_bytes().count(b"Added by opwright") == 2
    program = "import signals; print(signals.twice is signals._opwright.core.twice)"
    assert run(repository, program) == "True"


NEW_OP = """
ops:
  Ones:
    summary: Makes ones.
    group: %s
    attrs: {count: {type: int, values: [nonnegative]}}
    outputs: {y: {type: float64, shape: (count)}}
    kernel: numpy:ones(count)
"""


def test_an_op_may_be_new_but_its_group_must_be_a_module(repository):
    (repository / "opdefs/Ones.yaml").write_text(NEW_OP % "lazy", encoding="utf-8")
    succeeds("generate", cwd=repository)
    assert run(repository, "from signals.lazy import *; print(ones(2))") == "[1. 1.]"
    (repository / "opdefs/Ones.yaml").write_text(NEW_OP % "absent", encoding="utf-8")
    done = opwright("test", "--language", "python", "--op", "Ones", cwd=repository)
    assert "an op's group names its module" in done.stdout


@pytest.mark.slow
def test_the_site_leaves_another_tools_manual_alone(repository):
    require(importlib.util.find_spec("zensical"), "the docs extra is not installed")
    write_tree(repository, {"docs/conf.py": b"", "docs/notes.md": b"[only Sphinx knows](api.rst)"})
    succeeds("docs", cwd=repository)
    assert (repository / "site/reference/ops/Flip/index.html").is_file()
    assert not (repository / "site/notes").exists()


@pytest.mark.slow
def test_java_and_cpp_call_it(repository):
    require_tool("javac")
    require_tool("g++")
    printed = succeeds("test", cwd=repository)
    assert all(f"\n{language}: 2 passed" in printed for language in ("Java", "C++"))


@pytest.mark.parametrize(
    ("target", "message"),
    [("single", "move its code to single/__init__.py"), ("pygments", "no part of this repository")],
)
def test_what_is_not_the_authors_package_is_refused(tmp_path, target, message):
    (tmp_path / "single.py").write_text("def same(x): return x", encoding="utf-8")
    assert message in opwright("import", "python", target, "--in-place", cwd=tmp_path).stderr
    assert [x.name for x in tmp_path.iterdir()] == ["single.py"]


@pytest.mark.parametrize(
    ("file", "text", "advice", "refuses_new_folders"),
    [
        ("pyproject.toml", "[build-system]\nbuild-backend='mesonpy'", "install_subdir(", False),
        ("pyproject.toml", "[project]\nname='pkg'", "no change", True),
        ("pyproject.toml", "[tool.setuptools]\npackages=['pkg']", "must list", False),
        ("pyproject.toml", "[tool.setuptools.packages.find]\ninclude=['pkg']", "must list", False),
        ("pyproject.toml", "[tool.setuptools.packages.find]\ninclude=['pkg*']", "no change", False),
        ("setup.py", "setup(packages=find_packages())", "no change", False),
        ("setup.cfg", "[options]\npackages = pkg\n", "must list", False),
        ("setup.cfg", "[options]\npackages = find:\n", "no change", False),
    ],
)
def test_what_a_build_must_list(tmp_path, file, text, advice, refuses_new_folders):
    (tmp_path / file).write_text(text, encoding="utf-8")
    build = BuildSystem(tmp_path, "pkg")
    assert advice in build.advice()
    assert build.refuses_new_folders == refuses_new_folders


LINES = st.lists(st.sampled_from(["import a", "", "# note", "def f():\n    pass", "x = '#'"]))


@given(LINES, LINES, st.sampled_from(["\n", "\r\n"]), st.sampled_from(["utf-8", "utf-8-sig"]))
def test_the_marked_lines_come_last_once_and_keep_all_else(first, later, newline, encoding):
    source = "\n".join(first).replace("\n", newline).encode(encoding)
    marked = with_marked_lines(source, "pkg._opwright")
    assert marked.startswith(source)
    edited = marked + "".join(f"{x}\n" for x in later).replace("\n", newline).encode()
    again = with_marked_lines(edited, "pkg._opwright")
    assert with_marked_lines(again, "pkg._opwright") == again
    assert sorted(again.decode(encoding).splitlines()) == sorted(
        edited.decode(encoding).splitlines()
    )
    compile(again, "__init__.py", "exec")


@given(st.lists(st.sampled_from(["core", "a"]), max_size=3), st.sampled_from(["pkg", "ns.core"]))
def test_every_module_has_its_own_group(below, host):
    module = ".".join([host, *below])
    assert module_of(host, group_of(host, module)) == module
