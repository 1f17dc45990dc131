"""Drawn calls keep the rules, and reach all that the rules allow."""

import random
from contextlib import suppress

import numpy as np
import pytest

from opwright_codegen import pipeline
from opwright_codegen.testing.drawing.arguments import Drawer
from opwright_codegen.testing.drawing.choices import Choices, DeadEndError
from opwright_codegen.testing.search import Search
from opwright_runtime._core.op import Op
from support import FIXTURES, write_project


def callable_op(op):
    keys = {name: getattr(op, name) for name in ("inputs", "attrs", "outputs", "requires")}
    return Op(op.name, **keys)


def drawn(project, name, count):
    """The calls that keep the rules, out of so many."""
    drawer, op, rng = (
        Drawer(project.ops, project.op(name)),
        callable_op(project.op(name)),
        random.Random(0),
    )
    cases = []
    for _ in range(count):
        with suppress(DeadEndError, ValueError, TypeError):
            case = drawer.draw(Choices(rng.randrange, {}))
            op.check_rules(*case)
            cases.append(case)
    return cases


def one_op(folder, text, settings=""):
    spec = f"ops: {{A: {{summary: S., {text}}}}}"
    return pipeline.load(
        write_project(folder, spec, settings=f"targets: [python]\n{settings}")
    ).project


def test_nearly_every_call_keeps_numpys_kinds_of_rules():
    project = pipeline.load(FIXTURES / "newlib", api_only=True).project
    counts = {op.name: len(drawn(project, op.name, 12)) for op in project.ops}
    assert {name: count for name, count in counts.items() if count < 9} == {}


@pytest.mark.parametrize(
    "text",
    [
        "inputs: {x: {type: float32, shape: '(n, 3 * n + 1)'}}",
        "inputs: {x: {type: uint8, shape: '(224, 224, 3)'}}",
        "inputs: {x: {type: int8, shape: (n)}}, requires: [n >= 100, n % 4 == 0]",
        "inputs: {x: {type: float16, shape: (n), values: [increasing, above(0), below(1)]}}",
        "inputs: {x: {type: float64, values: [below(-1000)]}}",
        "inputs: {x: {type: float64, values: ['between(0.001, 0.002)']}}",
        "inputs: {x: {type: uint8, shape: '(_, n)', values: [permutation]}}, requires: [n < 200]",
        "inputs: {x: {type: bool, shape: (n)}, a: {type: index, shape: (_), values: [offsets(n)]}}",
        "inputs: {x: {type: string}, a: {type: int64, shape: (_), values: [axes(rank(x))]}}",
        "inputs: {x: {type: quantized}}, attrs: {p: {type: float, values: [0.7 < p < 0.8]}}",
        "attrs: {a: {type: list(int), values: [len(a) == 5, increasing]}}",
        "attrs: {s: {type: shape}, v: {type: value}, d: {type: list(dtype)}}",
        "inputs: {a: {type: list(int8), length: N}, b: {type: list(any), length: N}}",
    ],
)
def test_tight_rules_are_met(tmp_path, text):
    assert len(drawn(one_op(tmp_path, text), "A", 10)) >= 7


def test_a_short_search_still_reaches_every_dtype_rank_and_choice(tmp_path):
    project = one_op(
        tmp_path,
        "inputs: {x: {type: numeric}, y: {type: bool, shape: (), optional: true}},"
        "attrs: {mode: {type: int, one_of: [1, 2, 3, 4, 5, 6, 7]}}",
    )
    cases, drawer = [], Drawer(project.ops, project.op("A"))
    search = Search(drawer, cases.append, seed=0)
    search.run(1, {})
    search.cover(drawer.features(), {})
    arrays = [case.inputs["x"] for case in cases]
    assert len({x.dtype for x in arrays if x.size}) == 14
    assert {x.ndim for x in arrays} == {0, 1, 2, 3, 4}
    assert {case.attrs["mode"] for case in cases} == set(range(1, 8))
    assert {"y" in case.inputs for case in cases} == {False, True}


def test_python_scalars_and_mixed_dtypes_come_up_where_they_promote():
    project = pipeline.load(FIXTURES / "newlib", api_only=True).project
    calls = [case.inputs for case in drawn(project, "Betainc", 150)]
    assert any(type(x["a"]) is float for x in calls)
    assert any(np.asarray(x["a"]).dtype != np.asarray(x["b"]).dtype for x in calls)
    assert any(np.shape(x["a"]) != np.shape(x["b"]) for x in calls)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("inputs: {m: {type: Model}}", "no op makes a Model from tensors"),
        ("inputs: {out_path: {type: string}}", "'out_path' may name a file"),
        ("attrs: {t: {type: tensor}}", "no example has a tensor for 't'"),
        ("draw: false", "its spec says 'draw: false'"),
        ("attrs: {f: {type: function}}", "no example has a function for 'f'"),
    ],
)
def test_what_cannot_be_drawn_is_named(tmp_path, text, reason):
    project = one_op(
        tmp_path, text, "opaque_types: {Model: {class: 'demo_kernels:Model', doc: M.}}"
    )
    assert Drawer(project.ops, project.op("A")).obstacle() == reason
