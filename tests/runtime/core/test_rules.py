"""Rules as calls enforce them, and as shape inference reads them."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from opwright_runtime._core.registry import load_ops
from opwright_runtime.language.functions import RuleError, broadcast
from opwright_runtime.language.scope import Scope
from opwright_runtime.language.syntax import RuleSyntaxError, parse
from opwright_runtime.v1 import Argument, Attr, InvalidArgumentError, Kernel, Op

BACKENDS = ["numpy", "numba"]


def checker(rule, backend):
    """An op that only checks: its kernel, `copy.copy`, changes nothing."""
    x = Argument("x", "int64", values=[rule])
    return Op("Demo", inputs=[x], outputs=[x], kernels=[Kernel(backend, "copy:copy")]).call


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("rule", "good", "bad", "message"),
    [
        ("index(3)", [0, 2], [0, 3, -1], "x[1] is 3, but must be at least 0 and below 3"),
        ("index(0)", [], [0], "x[0] is 0, but must be at least 0 and below 0"),
        ("index((2, 5))", [[1, 4]], [[0, 0], [2, 4]], "x[1, 0] is 2, but must be at least 0"),
        ("nonnegative", 0, -1, "x is -1, but must be at least 0"),
        ("at_least(-1)", [-1], [-2], "x[0] is -2, but must be at least -1"),
        ("below(2)", [-(2**63)], [2], "x[0] is 2, but must be below 2"),
        ("axis(2)", [-2, 1], [-3], "x[0] is -3, but must be at least -2 and below 2"),
        ("above(2)", [3], [3, 2], "x[1] is 2, but must be above 2"),
        ("at_most(2)", [2], [3], "x[0] is 3, but must be at most 2"),
        ("between(1, 2.5)", [1, 2], [3], "x[0] is 3, but must be at least 1 and at most 2.5"),
        ("axes(3)", [0, -1], [2, -1], "x[0] is 2, which comes again, but no axis may come twice"),
        (f"axes({2**63})", [0, -1], [2**63 - 1, -1], "which comes again"),
        ("sorted", [1, 1, 2], [1, 2, 1], "x[2] is 1, after 2, but x must be sorted"),
        ("increasing", [[0, 5], [1, 0]], [[1, 0], [1, 0]], "row-major order with no repeats"),
        ("offsets(4)", [0, 0, 4], [0, 2], "if they list only the starts, append 4"),
        ("offsets(4)", [0, 4], [1, 4], "x[0] is 1, but x must be a vector that starts at 0"),
        ("offsets(0)", [0], [], "starts at 0"),
        ("permutation", [[1, 0], [0, 1]], [[1, 0], [1, 1]], "x[1, 0] is 1, which comes again"),
    ],
)
def test_value_rules(backend, rule, good, bad, message):
    call = checker(rule, backend)
    assert call(good).tolist() == good
    with pytest.raises(InvalidArgumentError, match=re.escape(message)):
        call(bad)


@pytest.mark.parametrize("backend", BACKENDS)
@given(
    rows=arrays.arrays(
        np.int64,
        arrays.array_shapes(min_dims=2, max_dims=2, min_side=0),
        elements=st.integers(0, 2),
    )
)
def test_order_of_rows_is_pythons_order_of_lists(backend, rows):
    listed = rows.tolist()
    ordered = listed == sorted(listed)
    for rule, holds in [
        ("sorted", ordered),
        ("increasing", ordered and len(set(map(tuple, listed))) == len(listed)),
    ]:
        try:
            checker(rule, backend)(rows)
        except InvalidArgumentError:
            assert not holds
        else:
            assert holds


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda r: r.array.concat([[1], [2]], axis=1),
            "axis is 1, which is out of range for parts[0] of shape (1,)",
        ),
        (
            lambda r: r.array.concat([[[1]], [[2, 3]]]),
            "parts[1] has shape (1, 2), but must be (*before, _size @ axis, *after), "
            "where after = (1,) (from parts[0])",
        ),
        (
            lambda r: r.array.concat([]),
            "N >= 1 does not hold, where N = 0 (from the length of parts). "
            "There is nothing to join.",
        ),
        (
            lambda r: r.array.split([1, 2, 3], 2),
            "n % count == 0 does not hold, where n = 3 (from x), count = 2",
        ),
        (lambda r: r.array.split([1], 0), "count >= 1 does not hold"),
        (lambda r: r.array.split([], 2**40), "but a list has 0 to 1000000 items"),
        (lambda r: r.array.split(1, 1), "x has shape (), but must be (n, *rest)"),
        (lambda r: r.math.affine([1, 2], [1, 2, 3]), "the shapes (2,) and (3,) do not broadcast"),
        (lambda r: r.math.affine(1, 1, limit=-1), "limit > 0 does not hold, where limit = -1.0"),
        (lambda r: r.core.fill([2, -1]), "dims[1] is -1, but must be at least 0"),
        (lambda r: r.core.fill([[2]]), "dims has shape (1, 1), but must be (rank)"),
        (lambda r: r.core.fill([2**40, 2**40]), "more memory than this machine has"),
        (lambda r: r.box.pick(r.box.pack([1]), [1]), "below 1, where n = 1 (from box)"),
        (lambda r: r.box.pick(r.box.pack([1]), [0, 0], strict=True), "of strict (Sort them)"),
        (lambda r: r.raw_ops.Describe(lambda_=len, sizes=[-1]), "sizes[0] is -1"),
    ],
)
def test_messages(reach, call, message):
    with pytest.raises(InvalidArgumentError, match=re.escape(message)):
        call(reach)


def test_a_remembered_call_sees_new_values(reach):
    dims = np.array([1, 2])
    for dims[0], value in [(1, 5), (3, 5), (3, 6)] * 3:
        assert reach.core.fill(dims, value=np.array(value)).tolist() == [[value] * 2] * dims[0]
        assert reach.core.fill(dims, value=value).tolist() == [[value] * 2] * dims[0]
    dims[0] = -1
    with pytest.raises(InvalidArgumentError, match="must be at least 0"):
        reach.core.fill(dims, value=6)
    for _ in range(3):
        assert reach.array.split(np.ones(1), 1)[0].tolist() == [1]
    with pytest.raises(TypeError, match="must be an int"):
        reach.array.split(np.ones(1), True)


def test_rules_on_lengths():
    op = Op(
        "Demo",
        inputs=[Argument("xs", "Ts", form="mixed", length="n")],
        attrs=[
            Attr("Ts", "dtype", is_list=True, values=["len(Ts) == len(tensors)"]),
            Attr("n", "int", values=["at_least(1)"]),
            Attr("tensors", "tensor", is_list=True),
        ],
    )
    with pytest.raises(InvalidArgumentError, match=re.escape("len(Ts) = 2, len(tensors) = 1")):
        op.call([1, "a"], [[1]])
    with pytest.raises(InvalidArgumentError, match="n is 0, but must be at least 1"):
        op.call([], [])


def test_a_bound_with_an_absent_part_is_skipped():
    x = [Argument("x", "int64", values=["index((2, limit))"])]
    attrs, kernels = [Attr("limit", "int", optional=True)], [Kernel("numpy", "copy:copy(x)")]
    op = Op("Demo", inputs=x, attrs=attrs, outputs=x, kernels=kernels)
    assert op.call([[1, 9]], None).tolist() == [[1, 9]]
    with pytest.raises(InvalidArgumentError, match=re.escape("x[0, 1] is 9")):
        op.call([[1, 9]], 9)


def test_a_remembered_shape_does_not_excuse_bad_values():
    call = checker("index(2)", "numpy")
    for _ in range(3):
        assert call(np.array([1, 0])).tolist() == [1, 0]
    with pytest.raises(InvalidArgumentError, match="Demo: x"):
        call(np.array([1, 2]))


@pytest.mark.parametrize(
    ("op", "shapes", "values", "attrs", "expected"),
    [
        ("Concat", {"parts": [(2, None), (3, 4)]}, {}, {}, [(5, 4)]),
        ("Concat", {"parts": [(None, 4), None]}, {}, {}, [(None, 4)]),
        ("Split", {"x": (6, None)}, {}, {"count": 2}, [[(3, None), (3, None)]]),
        ("Split", {"x": None}, {}, {"count": 2}, [[None, None]]),
        ("RowSum", {"x": (2, None, 4)}, {}, {"axis": 1}, [(2, 4)]),
        ("Affine", {"x": (None, 1), "scale": (3,)}, {}, {}, [(None, 3), ()]),
        ("Fill", {"dims": (2,)}, {"dims": np.array([4, 5])}, {}, [(4, 5)]),
        ("Fill", {"dims": (2,)}, {}, {}, [(None, None)]),
        ("Fill", {"dims": (1,)}, {"dims": np.array([b"a"], object)}, {}, [(None,)]),
        ("Fill", {"dims": (1,)}, {"dims": np.array([0.5])}, {}, [(None,)]),
        ("Narrow", {"x": (7,)}, {}, {}, [(7,)]),
        ("Narrow", {"x": (None,)}, {}, {}, [None]),
        ("IdentityN", {"xs": [(1,), ()]}, {}, {}, [[None, None]]),
    ],
)
def test_inference_gives_what_is_known(reach, op, shapes, values, attrs, expected):
    assert load_ops("reach")[op].output_shapes(shapes, values, attrs) == expected


def test_a_splat_waits_for_the_input_that_binds_it():
    op = Op(
        "Demo",
        inputs=[
            Argument("a", "any", shape="(*ids, *rest, k + 1)"),
            Argument("b", "any", shape="(k, *ids)"),
        ],
        attrs=[Attr("flip", "bool", default=False)],
        outputs=[Argument("c", "any", shape="(*rest) if flip else (*ids)")],
    )
    assert op.output_shapes({"a": (2, 3, 4, 6), "b": (5, 2)}, {}, {"flip": True}) == [(3, 4)]
    with pytest.raises(InvalidArgumentError, match=re.escape("where k = 4 (from b)")):
        op.output_shapes({"a": (2, 3, 4, 6), "b": (4, 2)}, {}, {})


EXPRESSIONS = st.recursive(
    st.sampled_from(["0", "1", "7", "n"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                *(f"{{}} {symbol} {{}}" for symbol in ["+", "-", "*", "//", "%"]),
                *[
                    "({})",
                    "-{}",
                    "min({}, {})",
                    "abs({})",
                    "({} if {} < n <= 7 or not n > 1 else 2)",
                ],
            ]
        ),
        inner,
        inner,
    ),
    max_leaves=8,
)


@given(EXPRESSIONS, st.integers(-3, 9))
def test_expressions_mean_what_they_do_in_python(text, n):
    try:
        expected = eval(text, {"n": n})
    except ZeroDivisionError:
        with pytest.raises(RuleError):
            Scope({}, {"n": n}).evaluate(parse(text))
    else:
        assert Scope({}, {"n": n}).evaluate(parse(text)) == expected


@given(st.text("()[],:*@+-/<=n1 .'ifelsnot_é\0\u00a0", max_size=20))
def test_any_text_parses_or_is_refused(text):
    try:
        assert parse(text).text == text.strip()
    except RuleSyntaxError as error:
        assert str(error).startswith(("expected", "a rule"))


def test_shapes_that_do_not_broadcast_are_listed_as_in_a_sentence():
    with pytest.raises(RuleError, match=re.escape("the shapes (2,), (3,) and () do not")):
        broadcast((2,), (3,), ())
