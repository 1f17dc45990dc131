"""What people type out of habit is understood, or refused with its cure."""

import os

import pytest

from opwright_codegen import pipeline
from opwright_codegen.console.diagnostics import UserError
from support import symlink, write_project

ANY = "inputs: {x: {type: any}}"


def load(folder, *lines, settings=""):
    spec = "ops:\n  A:\n    summary: S.\n" + "".join(f"    {line}\n" for line in lines)
    return pipeline.load(write_project(folder, spec, settings=settings)).project


def attr(*lines):
    return ["attrs:", "  k:", *(f"    {line}" for line in lines)]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("(None, None)", "(_, _)"),
        ("(n, -1)", "(n, _)"),
        ("(*None, 3)", "(*_, 3)"),
        ("(?,null, any)", "(_,_, _)"),
        ("(-1) if k == (-1) else (None, 3)", "(_) if k == (-1) else (_, 3)"),
        ("(n, max(-1, k), (n) -1, n + (-1))", None),
        ("(*a, n @ -1)", None),
        ("(unknown, 2)", None),
    ],
)
def test_other_ways_to_say_any_size(tmp_path, written, read):
    attrs = "attrs: {k: {type: int}, unknown: {type: int}}"
    (op,) = load(tmp_path, attrs, f"inputs: {{x: {{type: int32, shape: '{written}'}}}}").ops
    assert op.inputs[0].shape == (read or written)


@pytest.mark.parametrize(
    ("written", "read"),
    [(word, None) for word in ("no", "Off", "false", "~", "null", "None", "0")]
    + [("yes", "It may be removed."), ("No longer needed.", "No longer needed.")],
)
def test_deprecated(tmp_path, written, read):
    assert load(tmp_path, f"deprecated: {written}").ops[0].deprecated == read


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("max, min", ("max", "min")),
        ("'max, min'", ("max, min",)),
        ("[None, no, two words, '\u201ca\u201d']", ("None", "no", "two words", "\u201ca\u201d")),
    ],
)
def test_choices(tmp_path, written, read):
    (op,) = load(tmp_path, *attr("type: string", f"one_of: {written}")).ops
    assert op.attrs[0].one_of == read


def test_null_is_no_text_and_no_argument(tmp_path):
    lines = [*attr("type: string", "optional: true"), "examples: [{args: {k: null}}]"]
    project = load(tmp_path, "description: ~", *lines, settings="version: null")
    assert (project.version, project.ops[0].description) == ("0.1.0", "")
    assert project.ops[0].examples[0].call.attrs == {}


def test_what_only_looks_like_a_slip_keeps_its_meaning(tmp_path):
    (op,) = load(
        tmp_path,
        "inputs: {s: {type: string}, z: {type: complex128}}",
        *attr("type: string", "one_of: [None, All]", "default: None"),
        "examples: [{args: {s: [1 2], z: [1 + 2j]}}]",
    ).ops
    assert op.attrs[0].default == "None"
    assert [x.data for x in op.examples[0].call.inputs.values()] == [("1 2",), (1 + 2j,)]


@pytest.mark.parametrize(
    ("lines", "cure"),
    [
        (["inputs: {x: {type: int32, shape: (-2)}}"], "write _ for any size"),
        (["group: null"], "leave the key out"),
        (attr("type: string", "default: \u201cmax\u201d"), "straight quotes"),
        (attr("type: string", "one_of: [\u2018a\u2019, b]"), "straight quotes"),
        (attr("type: string", "default: None"), "optional: true"),
        (attr("doc: gr\xf6\xdfer", "type: string", "default: #fff"), "as a comment"),
        (attr("type: string", "one_of: [max, null]"), "optional: true"),
        (attr("type: string", "one_of: [max min]"), "write [max, min]"),
        (attr("type: string", "one_of: max | min"), "write [max, min]"),
        (attr("type: string", "one_of: (max, min)"), "write [max, min]"),
        (attr("type: float", "default: 1e999"), "is not a float"),
        (attr("type: tensor", "default: (1, 2)"), "as in [1, 2]"),
        (attr("type: value", "default: (1, 2)"), "as in [1, 2]"),
        (attr("type: value", "default: [1 2]"), "as in [1, 2]"),
        (attr("type: one_or_list(string)", "default: a, b"), "write [a, b]"),
        (
            [
                *attr("type: int"),
                "outputs: {y: {type: bool, present_if: 1 // k == 1}}",
                "examples: [{args: {k: 0}}]",
            ],
            "1 // k has no value",
        ),
        ([ANY, "examples: [{args: {x: [1e400]}}]"], "not a value of dtype float64"),
        ([ANY, "examples: [{args: {x: [1 2 3 4]}}]"], "as in [1, 2, 3, 4]"),
        ([ANY, "examples: [{args: {x: [1, \u22122]}}]"], "as -2"),
        ([ANY, "examples: [{args: {x: [\u201ca\u201d]}}]"], "straight quotes"),
    ],
)
def test_a_slip_in_a_spec_is_refused(tmp_path, lines, cure):
    with pytest.raises(UserError, match=r"\n1 error$") as caught:
        load(tmp_path, *lines)
    assert cure in str(caught.value)


@pytest.mark.parametrize(
    "folder", ["~/out", "'~'", "~", "$HOME/a", "a/${B}", "a/%B%", "no", "None", "\u201ca\u201d"]
)
def test_a_folder_that_would_be_taken_literally_is_refused(tmp_path, folder):
    with pytest.raises(UserError, match=r"^opwright.yaml:3:9: error: .*; .*\n1 error$"):
        load(tmp_path, settings=f"output: {folder}")


def test_a_link_to_nowhere_is_not_taken_for_no_specs(tmp_path):
    load(tmp_path)
    symlink(tmp_path / "opdefs/shared", "../gone")
    with pytest.raises(UserError, match=r"opdefs/shared:1:1: error: this links to \.\./gone"):
        load(tmp_path)


def test_an_unreadable_folder_is_not_taken_for_no_specs(tmp_path, monkeypatch):
    (tmp_path / "opdefs/locked").mkdir(parents=True)

    def scandir(path, real=os.scandir):  # permissions would not stop root
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    with pytest.raises(UserError, match="opdefs/locked:1:1: error: cannot be read"):
        load(tmp_path)


def test_having_no_ops_must_be_said(tmp_path):
    assert pipeline.load(write_project(tmp_path, "ops: {}")).project.ops == ()
    for lose in (lambda path: path.write_text(""), os.remove):
        lose(tmp_path / "opdefs/ops.yaml")
        with pytest.raises(UserError, match=r"no \.yaml or \.yml file here has any ops"):
            pipeline.load(tmp_path)


def test_null_is_no_summary(tmp_path):
    with pytest.raises(UserError, match="an op needs 'summary'"):
        pipeline.load(write_project(tmp_path, "ops: {A: {summary: null}}"))


@pytest.mark.parametrize("place", ["inputs", "outputs"])
@pytest.mark.parametrize(
    ("shape", "cure"),
    [
        ("(True, 3)", "'True' is not a size; write a number, or _"),
        ("(*FALSE)", "'FALSE' is not a size"),
        ("(true, 3)", "'true' is a condition, not an integer"),
        ("reduced((2, 3), 0, True)", "nothing binds 'True'; write true"),
        ("(1) if False else (2)", "nothing binds 'False'; write false"),
    ],
)
def test_a_flag_is_no_size(tmp_path, place, shape, cure):
    with pytest.raises(UserError, match=cure):
        load(tmp_path, f"{place}: {{x: {{type: int32, shape: '{shape}'}}}}")
