"""Bindings that meet another version of their package do what they say, or are refused."""

import sys

import pytest
import yaml

from opwright_codegen import pipeline
from opwright_runtime._language.interface import describe_with_promises
from opwright_runtime._worker.failures import RequestError
from opwright_runtime._worker.packages import load_package
from support import ROOT, write_project

OP = {
    "summary": "Scales.",
    "types": {"T": ["float32", "float64"]},
    "inputs": {"x": {"type": "T"}, "scale": {"type": "float32", "default": 0.1}},
    "attrs": {"window": {"type": "int", "default": 2}, "limit": {"type": "int", "optional": True}},
    "outputs": {"y": {"type": "T"}, "count": {"type": "int32"}},
}


def changed(types=OP["types"], **arguments):
    """The op, with some of its arguments declared otherwise. A new name is an attr."""
    op = OP | {"types": types} | {x: dict(OP[x]) for x in ("inputs", "attrs", "outputs")}
    for name, declaration in arguments.items():
        section = next((x for x in ("inputs", "outputs") if name in OP[x]), "attrs")
        op[section][name] = declaration
    return op


@pytest.fixture
def meet(tmp_path, monkeypatch):
    """Loads the package of one op and version, for the bindings of another."""

    def meet(old, new, new_version="1.5.0"):
        builds = []
        for name, op, version in ("old", old, "1.2.0"), ("new", new, new_version):
            settings = f"version: {version}\ntargets: [python]"
            spec = yaml.safe_dump({"ops": {"Scale": op}}, sort_keys=False)
            (tmp_path / name).mkdir()
            write_project(tmp_path / name, spec, name="drifting", settings=settings)
            builds.append(pipeline.generate(tmp_path / name).project)
        monkeypatch.syspath_prepend(builds[1].folder("python"))
        load_package("drifting", describe_with_promises(builds[0].ops[0]), "1.2.0")

    yield meet
    for name in [x for x in sys.modules if x.startswith("drifting")]:
        del sys.modules[name]


FIXED = changed({}, x={"type": "float32"}, y={"type": "float32"})
NESTED = changed(scale={"type": "string", "default": [["größer", "\\"]]})


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (OP, OP),
        (OP, changed(window={"type": "int", "default": 3})),  # bindings send their own
        (OP, changed(more={"type": "bool", "default": False})),
        (OP, changed({"U": ["float"]}, x={"type": "U"}, y={"type": "U"})),
        (FIXED, OP),
        (NESTED, NESTED),
        (
            OP,
            changed(
                OP["types"] | {"I": {"one_of": ["int32", "int64"], "default": "int32"}},
                count={"type": "I"},
            ),
        ),
    ],
)
def test_a_compatible_change_is_accepted(meet, old, new):
    meet(old, new)


@pytest.mark.parametrize(
    ("new", "version", "problem"),
    [
        (OP, "2.0.0", "major versions differ"),
        (changed(scale={"type": "float32", "default": 0.2}), "1.5.0", "another default for scale"),
        (changed(scale={"type": "float32", "optional": True}), "1.2.0", "default for scale"),
        (changed(limit={"type": "int", "default": 9}), "1.5.0", "another default for limit"),
        (changed(count={"type": "int64"}), "1.5.0", "gives count another dtype"),
        (changed(y={"type": "float64"}), "1.0.0", "gives y another dtype"),
        (changed(y={"type": "sum_of(T)"}), "1.5.0", "gives y another dtype"),
    ],
)
def test_a_change_of_results_is_refused_with_both_versions(meet, new, version, problem):
    with pytest.raises(RequestError, match=rf"\(version {version}\).*\(version 1.2.0\).*{problem}"):
        meet(OP, new, version)


def test_every_op_of_the_library_matches_its_own_bindings():
    project = pipeline.load(ROOT).project
    lines = "\n".join(map(describe_with_promises, project.ops))
    assert len(load_package("opwright", lines, project.version)) == len(project.ops)
