"""What `opwright diff` says of ops that fall back, and of compiled kernels."""

import pytest

from opwright_codegen.compat import compare, versions
from opwright_codegen.toolchain import api_of
from support import write_project

LOOSE = "{type: any, loose: true}"
FLOATS = "{type: float}"
FALLBACK = "python: {fallback: true}"


def spec(x=FLOATS, k="{type: int}", k_is="attrs", outputs="{y: {type: float64}}", call=""):
    arguments = {"inputs": [f"x: {x}"], "attrs": []}
    arguments[k_is].append(f"k: {k}")
    return f"""
        ops:
          Op:
            summary: S.
            python: {{signature: "(x, k)"}}
            inputs: {{{", ".join(arguments["inputs"])}}}
            attrs: {{{", ".join(arguments["attrs"])}}}
            outputs: {outputs}
            kernel: "demo_kernels:op{call}"
    """


IMPORTED = spec(LOOSE, LOOSE, "inputs", f"{{y: {LOOSE}}}")


@pytest.fixture
def found(tmp_path):
    def between(old, new, settings=(FALLBACK, FALLBACK), language="python"):
        builds = [
            versions.load(write_project(tmp_path / name, text, settings=own))
            for name, text, own in zip("ab", (old, new), settings, strict=True)
        ]
        return {x.rule for x in compare(*builds, api_of) if language in x.languages}

    return between


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (spec(), spec("{type: float64}")),
        (spec(), spec(k="{type: int64, shape: ()}", k_is="inputs")),
        (spec(k="{type: int64, shape: ()}", k_is="inputs"), spec()),
        (spec(k="{type: float}"), spec()),
        (IMPORTED, spec()),
        (IMPORTED, spec("{type: float64, reference: true}")),
        (IMPORTED, spec("{type: list(float64)}", outputs="{ys: {type: list(float64), length: _}}")),
        (IMPORTED, spec(outputs="{y: {type: float64}, z: {type: int64}}")),
    ],
)
def test_covering_fewer_calls_breaks_only_other_languages(found, old, new):
    assert found(old, new) == {"coverage-narrowed"}
    assert found(old, new, language="java") & {"dtype-removed", "type-changed"}
    assert found(old, new, ("", "")) & {"dtype-removed", "type-changed"}


@pytest.mark.parametrize(
    "new",
    [
        spec("{type: float64, shape: (n)}"),
        spec(k="{type: int, values: [nonnegative]}"),
        spec(k="{type: int, one_of: [1, 2]}"),
        spec(outputs="{y: {type: float64, shape: (k)}}"),
    ],
)
def test_a_new_rule_is_still_a_break(found, new):
    assert found(IMPORTED, new) == {"coverage-narrowed", "rule-tightened"}


def test_a_new_choice_is_a_break_whatever_the_old_type(found):
    old, new = spec(k="{type: float}"), spec(k="{type: one_or_list(int), one_of: [1, 2]}")
    assert found(old, new) == {"coverage-narrowed", "rule-tightened"}


def test_a_rule_may_move_with_its_argument(found):
    old = spec(k="{type: int64, shape: (), values: [nonnegative]}", k_is="inputs")
    assert found(old, spec(k="{type: int, values: [nonnegative]}")) == {"coverage-narrowed"}


def test_a_hidden_op_has_no_function_that_falls_back(found):
    old, new = (
        x.replace('signature: "(x, k)"', "hidden: true") for x in (spec(), spec("{type: float64}"))
    )
    assert found(old, new) == {"dtype-removed"}


def test_losing_the_fallback_is_a_break(found):
    assert found(spec(), spec(), (FALLBACK, "")) == {"fallback-removed"}
    assert found(spec(), spec(), (FALLBACK, ""), "java") == set()
    assert found(spec(), spec(), ("", FALLBACK)) == {"fallback-added"}


def test_how_a_kernel_gets_its_memory_matters_only_to_the_fallback(found):
    outputs = "{y: {type: float64, shape: ()}}"
    old = spec("{type: float64}", outputs=outputs)
    new = spec("{type: float64, needs: [fortran]}", outputs=outputs, call="(x, k, y)")
    assert found(old, new, ("", "")) == found(old, new, ("", ""), "java") == set()
    assert found(old, new) == {"fallback-removed"}


@pytest.mark.parametrize(
    ("old", "new", "rules"),
    [
        (("_", "_"), ("a", "b"), set()),
        (("a", "b"), ("_", "_"), set()),
        (("a", "a"), ("b", "b"), set()),
        (("_", "_"), ("a", "a"), set()),
        (("a", "a"), ("_", "_"), {"output-shape-loosened"}),
        (("2", "2"), ("a", "2"), {"output-shape-loosened"}),
    ],
)
def test_lengths_that_depend_on_the_data(found, old, new, rules):
    outputs = "{{y: {{type: list(int64), length: {}}}, z: {{type: list(int64), length: {}}}}}"
    assert found(spec(outputs=outputs.format(*old)), spec(outputs=outputs.format(*new))) == rules


@pytest.mark.parametrize(
    ("dtype", "old", "new", "rules"),
    [
        ("float64", "", "finite", {"rule-tightened"}),
        ("complex64", "", "finite", {"rule-tightened"}),
        ("float64", "nonnegative", "nonnegative, finite", {"rule-tightened"}),
        ("float64", "finite", "", set()),
        ("float64", "finite, sorted", "finite", set()),
        ("float64", "above(0), at_most(1)", "finite", set()),
        ("int64", "", "finite", set()),
    ],
)
def test_finite(found, dtype, old, new, rules):
    assert found(*(spec(f"{{type: {dtype}, values: [{x}]}}") for x in (old, new))) == rules
