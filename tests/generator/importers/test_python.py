"""Projects imported from Python modules answer as the modules do."""

import importlib
import inspect
import shutil
import sys
import tomllib
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from opwright_codegen import pipeline
from opwright_codegen.cli import main
from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.importers.python.kinds import kind_of
from support import opwright

MODULES = Path(__file__).parent / "modules"


@contextmanager
def imported(parent, module, name):
    shutil.copytree(MODULES, parent, dirs_exist_ok=True)
    marker = {"PLAIN_MARKER": str(parent / "marker")}
    done = opwright("import", "python", module, "--out", name, cwd=parent, env=marker)
    assert done.returncode == 0, done.stderr
    folder = parent / name
    with (folder / "opwright.yaml").open("a", encoding="utf-8") as file:
        file.write("targets: python\n")
    pipeline.generate(folder)
    specs = [yaml.safe_load(path.read_bytes())["ops"] for path in folder.glob("opdefs/*/*.yaml")]
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        patch.syspath_prepend(folder / "generated/python")
        yield SimpleNamespace(
            folder=folder,
            old=importlib.import_module(module),
            new=importlib.import_module(name),
            ops={op["python"]["name"]: op for spec in specs for op in spec.values()},
            report=(folder / "import-report.txt").read_text(encoding="utf-8"),
            pyproject=tomllib.loads((folder / "pyproject.toml").read_text(encoding="utf-8")),
        )
    for loaded in [x for x in sys.modules if x.startswith((module, name))]:
        del sys.modules[loaded]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    with imported(tmp_path_factory.mktemp("python"), "plain", "fancy") as project:
        yield project


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    with imported(tmp_path_factory.mktemp("python"), "shapes", "figures") as project:
        yield project


def outcome(module, call):
    """All that a caller could notice: the result or the exception, and its own array."""
    mine = np.array([1.0, 3.0])
    try:
        result = eval(f"module.{call}", {"module": module, "np": np, "mine": mine})
    except Exception as error:
        result = error
    shown = list(result) if inspect.isgenerator(result) else result
    return type(result), repr(shown), result is mine, mine.tolist()


@pytest.mark.parametrize(
    "call",
    [
        "clip(np.ma.array([1, 5], mask=[True, False]), 2)",
        "clip(np.float32(3), np.array([1, 4]), mode='none')",
        "clip(mine, None)",
        "clip(1, mode='other')",
        "spread(('b', 'a'))",
        "moments(mine)",
        "width([[1]])",
        "pad([1], 1, None)",
        "pad([1], [0, 2])",
        "pad([1], fill=0, tags=None)",
        "greet(3, None)",
        "total(1, 2, 3, scale=2, extra=4)",
        "zero(mine)",
        "decay(1, T=4)",
        "keys([1], name=None)",
        "join(np.eye(2))",
        "counts('aab')",
        "halves([1, 2])",
        "apply(mine, abs)",
        "shifted(1, by=2)",
        "shifted(1, None, 3)",
        "steps.cache_clear()",
        "hypot.reduce([3, 4])",
        "área(1)",
        "hypot(3, mine, mine)",
        "hypot(np.float32(3), 4, dtype=float, where=True)",
        "logarithm(8, 2)",
        "scale('ab', factor=3, verbose=True)",
        "power(2, 3)",
        "steps(5)",
        "triple(2)",
        "Spread(1, 2)",
        "LIMIT",
    ],
)
def test_a_call_answers_as_the_originals_does(plain, call):
    assert outcome(plain.new, call) == outcome(plain.old, call)


def test_signatures_are_kept(plain):
    def parameters(function):
        return [
            (x.name, x.kind, x.default) for x in inspect.signature(function).parameters.values()
        ]

    for name in ("clip", "greet", "total", "apply", "steps", "triple"):
        assert parameters(getattr(plain.new, name)) == parameters(getattr(plain.old, name))


def test_what_a_module_imports_for_itself_is_not_public(plain, shapes):
    assert {"floor", "double", "np", "ArrayLike", "annotations"}.isdisjoint(plain.new.__all__)
    assert set(shapes.ops) == {"core", "rectangle", "unit"}
    assert (shapes.new.core(3), shapes.new.unit()) == (3, "metre")


def test_what_other_languages_lack_is_reported(plain):
    assert "parameter whose name a spec cannot hold\n    shifted(_cache)" in plain.report
    assert "decay(T): it is T2 in other languages" in plain.report
    assert "área: 'área' is not a name" in plain.report
    assert plain.report.endswith("Imported 26 of 27 functions; 1 left out.\n")


def test_google_docstrings_and_annotations(plain):
    clip = plain.ops["clip"]
    assert clip["summary"] == "Limits values on one side."
    assert clip["inputs"] == {"x": {"type": "any", "loose": True, "doc": "The values."}}
    assert clip["attrs"]["limit"]["doc"] == "The bound, `1.0` by default."
    assert (clip["attrs"]["mode"]["one_of"], clip["attrs"]["mode"]["default"]) == (
        ["low", "high"],
        "high",
    )
    assert clip["outputs"]["result"]["doc"] == "The limited values,\nin the same order."
    assert plain.ops["apply"]["attrs"]["function"]["type"] == "function"


def test_numpydoc(shapes):
    rectangle = shapes.ops["rectangle"]
    assert rectangle["description"].startswith("The area is $a b$, as in [1].\n\n> **Note:** The")
    assert rectangle["attrs"]["kind"]["one_of"] == ["area", "perimeter"]
    text = (shapes.folder / "opdefs/core_/Rectangle.yaml").read_text(encoding="utf-8")
    assert '# The docs suggest {type: any, shape: "(*batch, 2)"}\n' in text
    assert list(rectangle["outputs"]) == ["result"]
    assert rectangle["examples"] == [
        {"args": {"sides": [[2, 3]], "kind": "perimeter"}, "outputs": {"result": [10]}}
    ]
    assert "Parameters\n----------" in inspect.getdoc(shapes.new.rectangle)


def test_outputs_for_other_languages(plain):
    assert list(plain.ops["spread"]["outputs"]) == ["low", "high"]
    assert list(plain.ops["moments"]["outputs"]) == ["mean", "variance"]
    skipped = {name for name, op in plain.ops.items() if "java" in op}
    assert skipped == {"zero", "counts", "halves", "effect"}


def test_plain_doctests_become_examples(plain):
    with_examples = {name for name, op in plain.ops.items() if "examples" in op}
    assert with_examples == {
        "clip",
        "spread",
        "width",
        "pad",
        "greet",
        "total",
        "hypot",
        "join",
        "keys",
        "wrong",
    }
    assert plain.ops["clip"]["examples"][1] == {
        "args": {"x": {"data": [0, 5], "dtype": "float32"}, "limit": 2, "mode": "low"},
        "outputs": {"result": [2, 5]},
    }
    assert plain.ops["pad"]["attrs"]["size"]["type"] == "value"


def test_no_doctest_runs(plain):
    assert not (plain.folder.parent / "marker").exists()
    assert plain.ops["wrong"]["examples"] == [{"args": {"x": 2}, "outputs": {"result": 5}}]


def test_the_wheel_lists_local_modules_and_what_they_import(plain, shapes):
    def included(project):
        return project.pyproject["tool"]["hatch"]["build"]["only-include"]

    assert included(plain) == ["generated/python", "plain.py", "plain_helper.py"]
    assert included(shapes) == ["generated/python", "shapes"]
    release = ".".join(np.__version__.split(".")[:2])
    assert plain.pyproject["project"]["dependencies"] == [f"numpy>={release}"]


def test_a_module_in_the_projects_folder_stays_where_it_is(tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/tiny.py").write_bytes(b"\xef\xbb\xbfdef same(x):\r\n    return x\r\n")
    done = opwright("import", "python", "tiny", "--out", ".", "--name", "big", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert [x.name for x in tmp_path.rglob("tiny*")] == ["tiny.py"]
    assert '"src/tiny.py"]' in (tmp_path / "pyproject.toml").read_text(encoding="utf-8")


RELEASED = """
import warnings
from math import pi as PI
__all__ = ["old"]
__version__, __author__, LIMIT = "1.10", "The team", 3

def old(x) -> int:
    warnings.warn("old", DeprecationWarning, stacklevel=2)
    return x
"""


def test_the_version_the_constants_and_a_warnings_line_are_kept(tmp_path):
    (tmp_path / "released.py").write_text(RELEASED, encoding="utf-8")
    with imported(tmp_path, "released", "again") as project:
        new = project.new
        assert (new.__version__, new.__author__, new.LIMIT) == ("1.10", "The team", 3)
        assert not hasattr(new, "PI")
        assert project.pyproject["project"]["version"] == "1.10"
        assert pipeline.load(project.folder).project.version == "1.10"
        assert inspect.signature(new.old).return_annotation is int
        with pytest.warns(DeprecationWarning) as caught:
            new.old(1)
        assert caught[0].filename == __file__
        assert "/dist/" in (project.folder / ".gitignore").read_text(encoding="utf-8")


def test_an_odd_version_and_the_authors_gitignore_stop_nothing(tmp_path):
    (tmp_path / "tiny.py").write_bytes(b"__version__ = 'not known'\ndef same(x): return x\n")
    (tmp_path / ".gitignore").write_bytes(b"mine\n")
    done = opwright("import", "python", "tiny", "--out", ".", "--name", "big", cwd=tmp_path)
    assert "that no wheel can have; set one yourself\n    'not known'" in done.stdout
    assert 'version = "0.1.0"' in (tmp_path / "pyproject.toml").read_text(encoding="utf-8")
    assert (tmp_path / ".gitignore").read_bytes() == b"mine\n"


@pytest.mark.parametrize(
    ("module", "out", "message"),
    [
        ("lone.py", "Lone", "would shadow the Python package 'Lone'"),
        ("lone.py", "lone", "to keep that name use --in-place"),
        ("lone", "lone-helper", "would shadow the Python package 'lone_helper'"),
        ("absent", "new", "cannot import absent: ModuleNotFoundError"),
        ("absent.py", "new", "there is no such file"),
        ("exits", "new", "cannot import exits: SystemExit"),
        ("crashes", "new", "cannot import crashes: it crashes"),
        ("empty", "new", "empty has no public function"),
        ("this.py", "new", "Python has another module called 'this'"),
    ],
)
def test_refusals_write_nothing(tmp_path, monkeypatch, capsys, module, out, message):
    texts = {"exits": "raise SystemExit(0)", "empty": "A = 1", "this": ""}
    texts["crashes"] = "import os; os._exit(3)"
    texts |= {"lone": "import lone_helper\ndef same(x): return x", "lone_helper": ""}
    for name, text in texts.items():
        (tmp_path / f"{name}.py").write_text(text, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    status = main(["import", "python", module, "--out", out])
    assert (status, (tmp_path / out).exists()) == (1, False)
    assert message in capsys.readouterr().err


def test_a_renamed_package_cannot_hide_its_kernels(plain, tmp_path):
    folder = shutil.copytree(plain.folder, tmp_path / "copy")
    with (folder / "opwright.yaml").open("a", encoding="utf-8") as file:
        file.write("python_package: plain\n")
    with pytest.raises(UserError, match=r"Clip.yaml:\d+:\d+: error: plain:clip would be the op's"):
        pipeline.load(folder)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("(..., M, M) array_like", "any"),
        ("sequence of array_like", "mixed(any)"),
        ("list[numpy.ndarray] | numpy.ndarray", "any"),
        ("scalar or ndarray", "any"),
        ("numpy.ndarray[typing.Any, numpy.dtype[numpy.float64]]", "any"),
        ("array or dtype, optional", "value"),
        ("int, default 3", "int"),
        ("typing.Optional[float]", "float"),
        ("int | tuple[int, ...] | None", "one_or_list(int)"),
        ("scalar or sequence of scalars", "one_or_list(float)"),
        ("str or sequence", "one_or_list(string)"),
        ("tuple of ints", "list(int)"),
        ("list[tuple[int, int]]", "value"),
        ("int or str", "value"),
        ("int, inf, 'fro'", "value"),
        ("Callable[[ndarray], float]", "function"),
        ("{'a', 'b', None}", "string"),
        ("Widget", None),
    ],
)
def test_kinds(text, kind):
    assert getattr(kind_of(text), "type", None) == kind


PIECES = [
    "\n",
    "  ",
    "::",
    "..",
    ".. ",
    "`",
    "```",
    "math",
    ">>>",
    "[",
    "]",
    "int",
    "'a'",
    "{",
    ",",
]


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
@example("Yields:\nArgs:\n    x")
def test_any_text_is_read(text):
    kind = kind_of(text)
    assert kind is None or set(kind.choices) <= {"a", "aa", "aaa", "aaaa"}
