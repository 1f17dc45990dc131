"""Whether `opwright diff` sees what rules mean, however they are written."""

import itertools
import json
import re
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from opwright_codegen.compat import cases, rules, scopes, versions
from opwright_codegen.compat.pairing import Pair
from opwright_codegen.compat.rules import rule_changes
from opwright_runtime._core import value_checks
from opwright_runtime.language.rules import Rules
from opwright_runtime.language.signature import Requirement
from support import FIXTURES, ROOT, write_project

SPEC = """
ops:
  Op:
    summary: Has no rules yet.
    types: {Ts: any}
    inputs:
      x: {type: int64}
      y: {type: int64}
      w: {type: int64, optional: true}
      xs: {type: list(int64)}
      ys: {type: list(int64)}
      ms: {type: mixed(Ts)}
    attrs:
      k: {type: int}
      rate: {type: float}
      flag: {type: bool}
      mode: {type: string, one_of: [a, b]}
      limit: {type: int, optional: true}
      dims: {type: list(int)}
    outputs:
      z: {type: int64}
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return versions.load(write_project(tmp_path_factory.mktemp("rules"), SPEC)).project


@pytest.fixture(params=["together", "apart"])
def either_way(request, monkeypatch):
    """`apart` judges each rule among its nearest, as in an op that has very many."""
    if request.param == "apart":
        monkeypatch.setattr(scopes, "_MOST_TOGETHER", 0)


def with_rules(op, text):
    """From `x: (n); x in nonnegative; xs has N; k <= n`: a shape, values, a length, a condition."""
    fields, requires = {}, []
    for part in filter(None, map(str.strip, text.split(";"))):
        if match := re.fullmatch(r"(\w+)(:| in| has) (.*)", part):
            name, key, rule = match.groups()
            own = fields.setdefault(name, {})
            if key == " in":
                own["values"] = (*own.get("values", ()), rule)
            else:
                own["shape" if key == ":" else "length"] = rule
        else:
            requires.append(Requirement(part))
    parts = {
        kind: [replace(x, **fields.get(x.name, {})) for x in getattr(op, kind)]
        for kind in ("inputs", "attrs", "outputs")
    }
    return replace(op, requires=requires, **parts)


def verdict(project, old, new):
    return {change.rule for change in rule_changes(Pair(old, new, (project, project)))}


def verdicts(project, first, second):
    first, second = (with_rules(project.ops[0], text) for text in (first, second))
    return verdict(project, first, second), verdict(project, second, first)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("x: (n, d); y: (d); z: (n)", "x: (d, n); y: (n); z: (d)"),
        ("x: (n)", "x: (_)"),
        ("x: (*_)", ""),
        ("x: (*batch, n)", "x: (m, *rest)"),
        ("x: (_, _)", "rank(x) == 2"),
        ("x: (*a); y: (*a)", "shape(x) == shape(y)"),
        ("x: (n); y: (n + 1)", "x: (m - 1); y: (m)"),
        ("x: (n); y: (n)", "x: (n); y: (m); n == m"),
        ("x: (n, *rest); z: (*rest)", "x: (_, *_); z: shape(x)[1:]"),
        ("x: (*_, n); k <= n", "rank(x) >= 1; k <= shape(x)[-1]"),
        ("x: (n); 0 <= k <= n", "x: (n); n >= k; k in nonnegative"),
        ("k > 0", "k >= 1"),
        ("k in index(4)", "not (k < 0 or k > 3)"),
        ("k <= min(size(x), size(y))", "k <= size(y); k <= size(x)"),
        ("x: (n, m); z: (n * m)", "x: (a, b); z: (size(x))"),
        ("x: (n, m) if flag else (m, n); y: (n)", "x: (m, n) if not flag else (n, m); y: (n)"),
        ("k > 0 if mode == 'a'", "mode == 'b' or k > 0"),
        ("mode != 'b'; 1 <= k <= 2", "(mode in ('a', 'c')); (k in (2, 1))"),
        ("x: (*a); y: (*b); z: broadcast(a, b)", "x: (*p); y: (*q); z: broadcast(q, p)"),
        ("x: (*a, n @ k, *b); z: (*a, *b)", "x: (*b, _ @ k, *a); z: (*b, *a)"),
        ("xs: (_n, d); z: (sum(_n), d)", "xs: (_rows, e); z: (sum(_rows), e)"),
        ("xs has N; ys has N; z: (N)", "xs has M; ys has M; z: (M)"),
        ("x: (n); y in index(n)", "x: (m); y in below(m); y in nonnegative"),
        ("x in increasing; x in sorted", "x in increasing"),
        ("x: (r); z: (*x)", "x: (_); z: (*x)"),
        ("x: (n); z: (found)", "x: (n); z: (kept)"),
        ("len(Ts) >= 1", "len(Ts) > 0"),
        ("x: (*a, _ @ k, *b); z: (*a, *b)", "z: reduced(shape(x), k)"),
        ("x: (m, n); z: (n, m)", "x: (_, _); z: picked(shape(x), (1, 0))"),
        ("x: (m, n); z: (n, m)", "x: (_, _); z: moved(shape(x), 0, -1)"),
        ("x: (*s); z: (*s, 1)", "z: inserted(shape(x), -1)"),
        ("x: (_, *s); k >= 0; z: (k, *s)", "z: replaced(shape(x), 0, k)"),
        ("x: (*s); z: reshaped(s, dims)", "z: reshaped(shape(x), dims)"),
        ("dims in axes(rank(x))", "x: (*s); dims in axes(len(s))"),
        ("x: (*a); y: (*b); z: broadcast(a, b)", "z: common_shape(y, x)"),
        ("x: (a); y: (b); z: (a + b)", "x: (_); y: (_); z: (*(shape(x) + shape(y)))"),
        ("k in between(1, 3)", "k in above(0); k in at_most(3)"),
    ],
)
def test_rules_that_mean_the_same(project, first, second):
    assert verdicts(project, first, second) == (set(), set())


@pytest.mark.parametrize(
    ("tight", "loose"),
    [
        ("x: (n)", ""),
        ("x: (3)", "x: (n)"),
        ("x: (n, n)", "x: (n, m)"),
        ("x: (n, d)", "x: (*batch, d)"),
        ("x: (n); y: (n)", "x: (n); y: (m)"),
        ("x: (*b, n); y: (*b, _)", "x: (*b, n); y: (*c, _)"),
        ("x: (*a); y: (*a)", "x: (*a); y: (*b); len(broadcast(a, b)) >= 0"),
        ("x: (n); y: (m); len(broadcast((n,), (m,))) >= 0", "x: (n); y: (m)"),
        ("x: (*_, _ @ k, *_)", "k in axis(100) if rank(x) < 100"),
        ("x: (n); w: (n)", "x: (n); w: (_)"),
        ("y: (k)", "y: (_)"),
        ("y: (*dims)", "rank(y) == len(dims)"),
        ("x: (); y: (x)", "x: (); y: (_)"),
        ("xs: (n)", "xs: (_)"),
        ("xs: (_n); ys: (_n)", "xs: (_n); ys: (_m)"),
        ("xs has N; ys has N", "xs has N; ys has M"),
        ("xs has N; N <= 100", "xs has N; N <= 1000"),
        ("len(Ts) >= 2", "len(Ts) >= 1"),
        ("rank(x) <= 32", ""),
        ("k >= 1", "k >= 0"),
        ("rate >= 1", "rate > 0"),
        ("rate > 0", "rate >= 0"),
        ("x: (n); k < n", "x: (n); k <= n"),
        ("x: (n); y: (m); k <= n <= m", "x: (n); y: (m); k <= m"),
        ("x: (n); n % 4 == 0", "x: (n); n % 2 == 0"),
        ("k >= 0", "k <= limit <= 5 and k >= 0 if given(limit) and k == limit == 1"),
        ("k <= 5; limit <= 5", "k <= 5 if given(limit); limit <= 5"),
        ("given(w)", "given(w) if flag"),
        ("x in increasing", "x in sorted"),
        ("x in sorted", "x in sorted if flag"),
        ("x in at_least(1)", "x in nonnegative"),
        ("x in index(k)", "x in axis(k)"),
        ("x in index(k)", "x in index(k + 1)"),
        ("x in index(k); k >= 1", "x in index(k)"),
        ("x in offsets(k)", "x in sorted; x in nonnegative"),
        ("x in permutation", "x in nonnegative"),
        ("x in index(dims)", "x in nonnegative"),
        ("dims in nonnegative", ""),
        ("xs: (_n); ys: (_n); ys in index(_n)", "xs: (_n); ys: (_n); ys in below(_n + 1)"),
    ],
)
def test_only_tightening_breaks(project, either_way, tight, loose):
    assert verdicts(project, tight, loose) == (set(), {"rule-tightened"})


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("x: (n, m); y: (n)", "x: (m, n); y: (n)"),
        ("x in sorted", "y in sorted"),
        ("x: (n, m); y: (n * (m + 1))", "x: (n, m); y: (n * m + n)"),  # equal, but not linear
        ("x in offsets(k)", "x in offsets(k + 1)"),
        ("x in sorted if flag", "x in sorted if not flag"),
    ],
)
def test_rules_that_break_either_way(project, first, second):
    assert verdicts(project, first, second) == ({"rule-tightened"}, {"rule-tightened"})


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("(n, m)", "(m, n)", {"output-shape-changed"}),
        ("(n)", "(n + 1)", {"output-shape-changed"}),
        ("(n)", "(n, 1) if flag else (n)", {"output-shape-changed"}),
        ("(n)", "(found)", {"output-shape-loosened"}),
        ("(found)", "(n)", set()),
        ("(found)", "(n - 1)", {"rule-tightened"}),
    ],
)
def test_the_shape_of_an_output(project, either_way, old, new, expected):
    assert verdicts(project, f"x: (n, m); z: {old}", f"x: (n, m); z: {new}")[0] == expected


def changes(folder, old, new):
    def load(name, op):
        spec = json.dumps({"ops": {"Op": {"summary": "Has many rules.", **op}}})
        return versions.load(write_project(folder / name, spec)).project

    projects = load("old", old), load("new", new)
    found = rule_changes(Pair(projects[0].ops[0], projects[1].ops[0], projects))
    return [(x.rule, x.place.name) for x in found]


def outputs(*shapes):
    declared = {f"y{i}": {"type": "int64", "shape": shape} for i, shape in enumerate(shapes)}
    return {"inputs": {"x": {"type": "int64", "shape": "(n)"}}, "outputs": declared}


def test_every_output_whose_shape_changed_is_named(tmp_path, either_way):
    old = outputs("(n)", "(n, 2)", "(n)", "(n)", "(found, 2)", "(found, 2)", "(found)", "(found)")
    new = outputs("(n, 1)", "(n, 3)", "(n)", "(m)", "(kept, 3)", "(kept, 3)", "(kept)", "(other)")
    assert sorted(changes(tmp_path, old, new)) == [
        *(("output-shape-changed", name) for name in ("y0", "y1", "y4", "y5")),
        *(("output-shape-loosened", name) for name in ("y3", "y7")),
    ]


def attrs(count, rule, **keys):
    declared = {
        f"a{i}": {"type": "int", "values": [rule.format(f"a{i}", f"a{i - 1}" if i else 0)], **keys}
        for i in range(count)
    }
    return outputs("(n)") | {"attrs": declared}


@pytest.mark.parametrize(
    "version",
    [
        lambda count, k: attrs(count, f"{{}} >= {k}", default=1),
        lambda count, k: attrs(count, f"{{}} >= n + {k}", optional=True),
        lambda count, k: attrs(count, f"{{}} + 1 >= {{}} + 2 * {k}"),
        lambda count, k: outputs(*[f"(n + {k})"] * count),
    ],
    ids=["apart", "star", "chain", "outputs"],
)
def test_the_work_grows_with_the_number_of_changes(tmp_path, monkeypatch, version):
    applied, evaluate = [], rules.Checker.evaluate
    monkeypatch.setattr(rules.Checker, "evaluate", lambda *x: applied.append(1) or evaluate(*x))

    def work(count):
        applied.clear()
        assert (
            len(set(changes(tmp_path / str(count), version(count, 0), version(count, 1)))) == count
        )
        return len(applied)

    assert work(80) < 2.2 * work(40)


def test_a_search_that_is_too_long_counts_as_a_break(project, monkeypatch):
    monkeypatch.setattr(cases, "MAX_CASES", 2)
    assert verdicts(project, "x: (n); y: (n)", "x: (m); y: (m)")[0] == {"rule-tightened"}


def rename_sizes(op):
    kept = {x.name for x in (*op.inputs, *op.attrs)}
    kept |= {"_", "in", "if", "else", "and", "or", "not", "true", "false"}
    kept |= {"sorted", "increasing", "nonnegative", "permutation"}

    def rename(text):
        word = r"'.*?'|\b[A-Za-z_]\w*\b(?!\()"
        return text and re.sub(word, lambda m: m[0] + "9" * (m[0] not in kept), text).replace(
            "'9", "'"
        )

    def argument(x):
        shape = {"shape": rename(x.shape)} if hasattr(x, "shape") else {}
        return replace(x, values=tuple(map(rename, x.values)), **shape)

    parts = {k: list(map(argument, getattr(op, k))) for k in ("inputs", "attrs", "outputs")}
    return replace(op, requires=[Requirement(rename(x.rule)) for x in op.requires], **parts)


@pytest.mark.parametrize(
    "folder", [FIXTURES / "reach", pytest.param(ROOT, marks=pytest.mark.slow)], ids=["reach", "own"]
)
def test_renaming_every_size_of_real_ops_changes_nothing(folder):
    project = versions.load(folder).project
    found = {op.name: verdict(project, op, rename_sizes(op)) for op in project.ops}
    assert {name: rules for name, rules in found.items() if rules} == {}


RULES = st.tuples(
    st.sampled_from(
        [
            "(n)",
            "(n, n)",
            "(n, _)",
            "(*b, n)",
            "(n, *b)",
            "(*b, n @ k, *_)",
            "(n) if flag else (_, n)",
        ]
    ).map("x: {}".format),
    st.sampled_from(
        ["(*_)", "(n)", "(n + 1)", "(k)", "(n // 2)", "(*_, n)", "shape(x)[1:]", "(min(n, k))"]
    ).map("y: {}".format),
    st.sampled_from(
        ["", "k <= n", "k < size(y)", "n % 2 == 0 or flag", "abs(k) <= rank(x)", "k * n >= 1"]
    ),
    st.sampled_from(
        ["", "y in index(n)", "y in axis(n)", "y in at_least(k) if flag", "k in nonnegative"]
    )
    | st.sampled_from(
        [
            "y in between(k, n)",
            "(n in (k, 1))",
            "len(reduced(shape(y), k, flag)) == 1",
            "picked(shape(x), (k, 0)) == shape(y)",
            "sum(inserted(shape(y), (k, 1), n)) > 2",
            "replaced(shape(x), k, 1) == with_rank(shape(y), 2)",
            "len(reshaped(shape(y), (k, n))) > 0",
            "min(max(shape(x) - shape(y), k)) >= 0",
            "len(common_shape(x, y)) <= 1",
        ]
    ),
)
SHAPES = [shape for rank in range(3) for shape in itertools.product(range(3), repeat=rank)]
CALLS = list(itertools.product(SHAPES, SHAPES, range(-1, 3), [False, True]))


def accepts(rules, x, y, k, flag, element):
    try:
        scope = rules.solve({"x": x, "y": y}, {"k": k, "flag": flag})
        for check in rules.value_checks(scope):
            value_checks.enforce(
                check, np.full(y, element) if check.argument == "y" else np.array(k)
            )
    except ValueError:
        return False
    return True


@pytest.mark.slow
@settings(max_examples=60)
@given(RULES, RULES, st.integers(0, 3), st.sampled_from([0, 32]))
@example(("x: (n)", "y: (n)", "", "y in index(n)"), ("x: (n)", "y: (n)", "k <= n", ""), 3, 0)
def test_the_runtime_refuses_nothing_new_after_a_change_that_passes(
    project, first, second, place, together
):
    changed = [*first[:place], second[place], *first[place + 1 :]]
    old, new = (with_rules(project.ops[0], ";".join(parts)) for parts in (first, changed))
    with mock.patch.object(scopes, "_MOST_TOGETHER", together):
        passes = not verdict(project, old, new)
    if passes:
        before, after = Rules(old), Rules(new)
        for call in CALLS:
            for element in (-1, 0, 1) if first[3] or changed[3] else (0,):
                assert not accepts(before, *call, element) or accepts(after, *call, element)
