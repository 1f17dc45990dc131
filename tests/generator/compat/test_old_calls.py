"""Makes a package's calls on its next version. If any answer differs, `diff` must have said so.

The kernel answers with what it was given, so a call that reaches it differently is a break.
"""

import importlib
import inspect
import itertools
import json
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from opwright_codegen import pipeline
from opwright_codegen.compat import compare
from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.toolchain import api_of
from support import write_project

KERNELS = """
import numpy as np

def loose(x, k, options=None, more=None):
    return x, k, dict(options or {}) | ({} if more is None else {"more": more})

def tight(x, k, options=None, more=None):
    # The spec fixes this result's dtype, so only the arguments' values can show in it.
    def numbers(value):
        return [-1] if value is None else [7] if isinstance(value, str | dict) else np.ravel(value)

    keywords = loose(x, k, options, more)[2]
    return np.concatenate([numbers(each) for each in (x, k, *keywords.values())]).astype(float)
"""
LOOSE = {"type": "any", "loose": True}
# Each part of a spec, with the forms that it may take. `k` is an input if its type is a dtype.
PARTS = {
    "x": [{"type": "float64"}, {"type": "real"}, LOOSE],
    "type": ["int", "float", "value", "bool", "one_or_list(int)", "list(int)", "float64", "any"],
    "absence": [
        {},
        {"optional": True},
        *({"default": x} for x in (1, 1.0, 2, True, [1], [1.0])),
        {"default": 1, "nullable": True},
    ],
    "strictness": [{}, {"loose": True}, {"values": ["above(0)"]}, {"one_of": [1, 2]}],
    "signature": [None, "x, k", "x, *, k", "x, /, k", "x, k, /", "k, x", "x, *k"],
    "options": [None, "options", "**options"],
    "more": [None, {}, {"loose": True}],
    "result": ["tight", "loose"],
    "fallback": [False, True],
}
PLAIN = {part: forms[0] for part, forms in PARTS.items()}
VALUES = [None, 1, 0, 3, 1.5, True, [1, 2], (), np.float32(2), np.array([1, 2])]


def spec(form):
    inputs, attrs = {"x": form["x"]}, {}
    k = {"type": form["type"], **form["absence"], **form["strictness"]}
    (inputs if form["type"] in ("float64", "any") else attrs)["k"] = k
    keywords = []
    if form["more"] is not None:
        attrs["more"] = {"type": "int", "optional": True, **form["more"]}
        keywords.append("more")
    if form["options"]:
        attrs["options"] = {"type": "value", "optional": True, "loose": True}
        keywords.append(form["options"])
    python = {"top": True, "errors": "unchanged", "fallback": form["fallback"]}
    if form["signature"] or form["options"] == "**options":
        python["signature"] = f"({', '.join([form['signature'] or 'x, k', *keywords])})"
    op = {
        "summary": "S.",
        "python": python,
        "inputs": inputs,
        "attrs": attrs,
        "outputs": {"y": LOOSE if form["result"] == "loose" else {"type": "float64"}},
        "kernel": f"drawn_kernels:{form['result']}",
    }
    return json.dumps({"ops": {"Op": op}})


@st.composite
def versions(draw):
    old = {part: draw(st.sampled_from(forms)) for part, forms in PARTS.items()}
    changed = draw(st.sets(st.sampled_from(list(PARTS)), min_size=1, max_size=2))
    return old, old | {part: draw(st.sampled_from(PARTS[part])) for part in sorted(changed)}


def calls():
    further = [{}, {"more": 4}, {"more": 0.5}, {"axis": 5}, {"x": 6}, {"options": {"axis": 5}}]
    for x, extra in itertools.product([[1.0], [3]], further):
        yield (x,), extra
        for k in VALUES:
            yield (x, k), extra
            yield (x,), {"k": k, **extra}
            yield (k, x), extra
            yield (), {"k": k, "x": x}
        yield (x, 1, 2), extra


@contextmanager
def imported(project):
    paths = [str(project.root), str(project.folder("python"))]
    with mock.patch.object(sys, "path", [*paths, *sys.path]):
        try:
            yield importlib.import_module("drawn").op
        finally:
            for name in [x for x in sys.modules if x.startswith("drawn")]:
                del sys.modules[name]


def described(value):
    """What a caller can tell. A list may reach the kernel as a tuple."""
    if isinstance(value, list | tuple):
        return [described(item) for item in value]
    return repr(value)


def answers(project):
    """None for a call that is refused."""
    found = []
    with imported(project) as function:
        signature = inspect.signature(function)
        for args, keywords in calls():
            try:
                # With a fallback, other calls reach the kernel, of which `diff` knows nothing.
                signature.bind(*args, **keywords)
                found.append(described(function(*args, **keywords)))
            except (TypeError, ValueError):
                found.append(None)
    return found


def load(folder, form):
    write_project(folder, spec(form), KERNELS, name="drawn", settings="targets: [python]")
    try:
        return pipeline.load(folder)
    except UserError:
        assume(False)


def check(old_form, new_form):
    # What a spec covers for the first time is converted and checked, which `diff` does not report.
    covers_more = new_form["type"] in ("float", "value", "one_or_list(int)")
    covers_more |= old_form["type"] == "list(int)"  # It did not cover a number.
    assume(not (old_form["fallback"] and covers_more and old_form["type"] != new_form["type"]))
    with tempfile.TemporaryDirectory() as folder:
        old, new = load(Path(folder, "old"), old_form), load(Path(folder, "new"), new_form)
        findings = compare(old, new, api_of)
        if any(x.fails or x.rule in ("plain-dtype-changed", "fallback-added") for x in findings):
            return
        before, after = (answers(pipeline.generate(x.project.root).project) for x in (old, new))
    # A tighter spec converts what it covers, but must not refuse anything.
    is_narrowed = any(x.rule == "coverage-narrowed" for x in findings)
    for call, was, now in zip(calls(), before, after, strict=True):
        assert was is None or was == now or (is_narrowed and now is not None), call


FREE = PLAIN | {"result": "loose", "type": "value", "strictness": {"loose": True}}
DEFAULTED = PLAIN | {"absence": {"default": 1}}


@settings(max_examples=15)
@given(versions())
@example((FREE | {"options": "**options"}, FREE | {"options": "options", "signature": "x, k"}))
@example((FREE | {"options": "**options"}, FREE | {"options": "**options", "more": {}}))
@example((FREE | {"absence": {"default": 1}}, FREE | {"absence": {"default": 1.0}}))
@example((PLAIN | {"result": "loose"}, PLAIN | {"result": "loose", "type": "float"}))
@example((PLAIN | {"signature": "x, *, k"}, PLAIN | {"signature": "k, x"}))
@example((DEFAULTED, DEFAULTED | {"signature": "x, *, k"}))
@example((DEFAULTED, PLAIN | {"absence": {"default": 1, "nullable": True}}))
def test_a_change_that_diff_passes_keeps_every_answer(forms):
    check(*forms)


@pytest.mark.slow
@settings(max_examples=400)
@given(versions())
def test_many_more_changes(forms):
    check(*forms)
