"""Mistakes in the keys that adapters read."""

import re

import pytest

from opwright_codegen.console.diagnostics import Diagnostics, UserError
from opwright_codegen.reader.project import read_project
from support import write_project

TOTAL = "inputs: {x: {type: int32, shape: '(n, m, k)'}}, outputs: {y: {type: int32, shape: (m)}}"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (TOTAL + ", combine: {over: rows, by: sum}", "no input's shape has the size 'rows'"),
        (TOTAL + ", combine: {over: m, by: sum}", "must not depend on 'm'"),
        (TOTAL + ", combine: {over: n, by: sum, keep: k}", "the shape of y lacks 'k'"),
        (TOTAL + ", combine: {over: n, by: mean}", "'mean' is not sum, prod, min, max or"),
        (TOTAL + ", combine: {over: n}", "needs 'by'"),
        (TOTAL.replace("int32", "list(int32)", 1) + ", combine: {over: n, by: sum}", "with a list"),
        ("combine: {over: n, by: sum}", "exactly one output"),
        (TOTAL + ", independent: k", "the shape of y lacks 'k'"),
        (TOTAL + ", independent: [rows]", "no input's shape has the size 'rows'"),
        (TOTAL.replace("(m)", "(m), stored: n"), "for one value of an opaque type"),
        ("pure: mostly", "true or false"),
        ("gradient: {op: B, function: 'a:b'}", "there is no op 'B'"),
    ],
)
def test_a_mistake(tmp_path, body, message):
    diagnostics = Diagnostics()
    read_project(
        write_project(tmp_path, f"ops: {{A: {{summary: A., {body}}}}}"), diagnostics, False
    )
    assert diagnostics.reports == 1
    with pytest.raises(UserError, match=re.escape(message)):
        diagnostics.raise_if_any()
