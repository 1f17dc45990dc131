"""`opwright diff` on promotion, dtype rules and exports. Old callers prove others' verdicts."""

from dataclasses import replace

import pytest

from generator.compat.test_rules import rename_sizes, verdict
from opwright_codegen.compat import compare, derived_dtypes, versions
from opwright_codegen.compat.pairing import Pair
from opwright_codegen.compat.types import type_changes
from opwright_codegen.toolchain import api_of
from support import FIXTURES, write_project

SPEC = """
ops:
  Op:
    summary: Has some rules.
    python: {signature: "(xs, mode, k)"}
    types: {T: [float32, float64]}
    inputs: {xs: {type: list(T), length: N, shape: (n)}}
    attrs: {mode: {type: string, default: a}, k: {type: int, default: 0}}
    outputs: {y: {type: T, shape: (n)}}
"""
EXPORTS = "python: {exports: {pi: 'math:pi', e: 'math:e'}}"


@pytest.fixture
def found(tmp_path):
    def between(old, new, settings=("", "")):
        builds = [
            versions.load(write_project(tmp_path / name, text, settings=own))
            for name, text, own in zip("ab", (old, new), settings, strict=True)
        ]
        return {(x.rule, " ".join(x.languages)) for x in compare(*builds, api_of)}

    for name in "ab":
        (tmp_path / name).mkdir()
    return between


def derived(rule):
    return SPEC.replace("y: {type: T", f'y: {{java: {{type: T}}, type: "{rule}"')


@pytest.mark.parametrize(
    ("rule", "is_same"),
    [
        ("real_of(T)", True),
        ("float_of(T) if mode == 'a' else T", True),
        ("T if k < 3 or k > 2 else int8", True),
        ("T if mode in ('a', 'b') else int8", False),
        ("T if k != -70 else int8", False),
        ("T if k % 97 != 50 else int8", False),
        ("common_of(T, float64)", False),
    ],
)
def test_a_rule_in_place_of_a_variable(found, rule, is_same):
    assert found(SPEC, derived(rule)) == (
        {("output-type-changed", "python java cpp")} if not is_same else set()
    )


def test_promotion_added(found):
    promoting = SPEC.replace("[float32, float64]", "{one_of: [float32, float64], promote: true}")
    assert found(SPEC, promoting) == {
        ("plain-dtype-changed", "python"),
        ("java-generics-changed", "java"),
    }
    old, new = (text.replace("y: {type: T", "y: {type: bool") for text in (SPEC, promoting))
    assert found(old, new) == {("java-types-changed", "java")}


def test_too_many_calls_count_as_a_break(found, monkeypatch):
    monkeypatch.setattr(derived_dtypes, "MAX_CALLS", 3)
    assert found(SPEC, derived("real_of(T)")) == {("output-type-changed", "python java cpp")}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("(xs, mode", "(*xs, mode", {"argument-moved"}),
        (
            "(n)}}\n    attrs",
            "(n)}, w: {type: T, default: [1, 2], shape: (n)}}\n    attrs",
            {"rule-tightened"},
        ),
        (
            "(n)}}\n    attrs",
            "(n)}, w: {type: T, default: 2, values: [above(1)]}}\n    attrs",
            set(),
        ),
    ],
)
def test_arguments(found, old, new, expected):
    changed = SPEC.replace(old, new).replace("k)", "k, w)" if "w:" in new else "k)")
    assert {rule for rule, _ in found(SPEC, changed)} - {"plain-dtype-changed"} == expected


def test_exports(found):
    fewer = EXPORTS.replace(", e: 'math:e'", "")
    assert found(SPEC, SPEC, (fewer, EXPORTS)) == set()
    assert found(SPEC, SPEC, (EXPORTS, fewer.replace("math", "numpy"))) == {
        ("name-removed", "python"),
        ("name-reassigned", "python"),
    }


def test_modules(found):
    modules = "python: {modules: {plots: 'extras:plots'}}"
    assert found(SPEC, SPEC, ("", modules)) == set()
    assert found(SPEC, SPEC, (modules, "")) == {("name-removed", "python")}
    moved = modules.replace("extras", "others")
    assert found(SPEC, SPEC, (modules, moved)) == {("name-reassigned", "python")}


def test_where_the_runtime_comes_from(found):
    changed = ("runtime-changed", "python java cpp")
    assert found(SPEC, SPEC, ("", "runtime: bundled")) == {changed}
    assert found(SPEC, SPEC, ("runtime: bundled", "")) == {changed, ("name-removed", "python")}
    assert found(SPEC, SPEC, ("", "runtime: installed")) == set()


@pytest.mark.slow
def test_real_ops_that_are_only_written_differently():
    project = versions.load(FIXTURES / "newlib").project
    for op in project.ops:
        assert verdict(project, op, rename_sizes(op)) == set(), op.name
        outputs = [replace(x, type=f"({x.type})") if op.dtype_rule(x) else x for x in op.outputs]
        assert not list(type_changes(Pair(op, replace(op, outputs=outputs), (project, project))))


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("sum(size(xs)) >= 1", "sum(size(xs)) > 0", True),
        ("sum(size(xs)) >= 1", "sum(size(xs)) > 1", False),
        ("len(size(xs)) >= 2", "N >= 2", True),
        ("k in size(xs)", "not not k in size(xs)", True),
        ("k in size(xs)", "k + 1 in size(xs)", False),
    ],
)
def test_the_sizes_of_a_list_are_several(found, old, new, is_same):
    changes = found(*(f"{SPEC}    requires: ['{rule}']\n" for rule in (old, new)))
    assert (not changes) == is_same
