"""Promotion, derived dtypes and the functions on shapes, each against NumPy itself."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from opwright_runtime.language import dtypes
from opwright_runtime.language.promotion import holds
from opwright_runtime.language.scope import Scope
from opwright_runtime.language.syntax import parse
from opwright_runtime.v1 import Argument, Attr, Kernel, Op

NAMES = [name for name in ("bool", *dtypes.NUMERIC) if name != "bfloat16"]
FLOATS = ["float16", "float32", "float64"]
OPERANDS = [*(np.ones(2, name) for name in NAMES), np.float32(1), True, 1, 1.0, 1j, [1], [1.0]]


def op(kernel, output, allowed, promote=False, count=1):
    return Op(
        "Demo",
        inputs=[Argument(f"x{i}", "T") for i in range(count)],
        attrs=[Attr("T", "dtype", one_of=allowed, promote=promote)],
        outputs=[Argument("y", output)],
        kernels=[Kernel("numpy", kernel)],
    )


def test_a_safe_cast_is_numpys():
    for wide, narrow in itertools.product(NAMES, repeat=2):
        assert holds(wide, narrow) == np.can_cast(narrow, wide), (wide, narrow)


@pytest.mark.parametrize(
    ("name", "allowed", "promote"),
    [
        ("add", NAMES, True),
        ("hypot", FLOATS, True),
        ("divide", [*FLOATS, "complex"], "float64"),
        ("gcd", ["integer"], True),
    ],
)
def test_promotion_is_a_ufuncs(name, allowed, promote):
    ours = op(f"numpy:{name}", "T", allowed, promote, count=2)
    for pair in itertools.product(OPERANDS, repeat=2):
        try:
            expected = getattr(np, name)(*pair)
        except TypeError:
            # `gcd` alone refuses bools, which a cast makes into integers.
            if not all(np.asarray(x).dtype == bool for x in pair):
                with pytest.raises(TypeError, match="cannot be promoted"):
                    ours.call(*pair)
            continue
        for _ in range(3):  # the last goes by a shortcut
            assert ours.call(*pair).dtype == expected.dtype, pair


@pytest.mark.parametrize(
    ("rule", "kernel"),
    [
        ("real_of(T)", "numpy:abs"),
        ("complex_of(T)", "numpy.fft:fft"),
        ("float_of(T)", "numpy:mean"),
        ("sum_of(T)", "numpy:cumsum"),
        ("real_of(float_of(T))", "numpy:var"),
        ("float64 if T in integer or T == bool else T", "numpy:mean"),
    ],
)
def test_a_derived_dtype_is_known_before_the_kernel_runs(rule, kernel):
    ours, seen = op(kernel, rule, NAMES), set()
    for name in NAMES:
        x = np.ones(2, name)
        seen.add(dtype := ours.prepare([x])[0].outputs["y"])
        assert ours.call(x).dtype == dtype
    assert seen <= set(ours.signature.dtypes(ours.signature.outputs[0]))


def test_a_kernel_is_held_to_the_derived_dtype():
    with pytest.raises(RuntimeError, match="y has dtype complex64, but must be float32"):
        op("numpy:square", "real_of(T)", NAMES).call(np.ones(1, np.complex64))


SHAPES = arrays.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=3)
AXES = st.lists(st.integers(-5, 4), max_size=3).map(tuple)


@pytest.mark.parametrize(
    ("rule", "function"),
    [
        ("reduced(s, a)", lambda x, a, b: x.sum(a)),
        ("reduced(s, a, true)", lambda x, a, b: x.sum(a, keepdims=True)),
        ("reduced(s, absent, true)", lambda x, a, b: x.sum(keepdims=True)),
        ("inserted(s, a)", lambda x, a, b: np.expand_dims(x, a)),
        ("moved(s, a, b)", np.moveaxis),
        ("picked(s, a)", lambda x, a, b: np.empty([np.size(x, axis) for axis in a])),
        ("reshaped(s, max(a, -1))", lambda x, a, b: x.reshape([max(size, -1) for size in a])),
        (
            "with_rank(s, len(a)) * with_rank(abs(a), len(s))",
            lambda x, a, b: np.tile(x, [abs(count) for count in a]),
        ),
    ],
)
@given(shape=SHAPES, a=AXES, b=AXES)
def test_a_shape_is_numpys_or_both_refuse(rule, function, shape, a, b):
    def attempt(compute):
        try:
            return compute()
        except (ValueError, IndexError):
            return "refused"

    ours = attempt(lambda: Scope({}, {"s": shape, "a": a, "b": b}).evaluate(parse(rule)))
    assert ours == attempt(lambda: np.shape(function(np.zeros(shape), a, b)))


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("reduced(s, 0)", (None, 4)),
        ("reduced(s, unknown)", None),
        ("picked(s, some)", None),
        ("replaced(s, absent, (7, 8))", (2, 7, 8)),
        ("reshaped(s, (-1, 2))", (None, 2)),
        ("s + s - 1", (3, None, 7)),
        ("common_shape(x, absent, parts)", (5, 3, 2)),
        ("common_shape(x, unknown)", None),
        ("in in (1, 2)", True),
    ],
)
def test_what_is_unknown_or_absent(rule, expected):
    shapes = {"x": (3, 1), "parts": [(2,), (5, 1, 1)], "unknown": None}
    scope = Scope(shapes, {"s": (2, None, 4), "some": (0, None), "in": 2})
    assert scope.evaluate(parse(rule)) == expected


def test_the_size_of_a_list_is_that_of_each_item():
    rule = parse("size(xs)")
    assert Scope({"xs": [(2, 3), (), (None, 2), None]}, {}).evaluate(rule) == (6, 1, None, None)
    assert Scope({"xs": []}, {}).evaluate(rule) == ()


@pytest.mark.parametrize(("passed", "total"), [("k", 3), ("k if given(k) else 10", 13)])
def test_a_kernels_call_leaves_out_what_is_absent_or_has_a_constant_for_it(passed, total):
    ours = Op(
        "Demo",
        inputs=[Argument("x", "int64")],
        attrs=[Attr("k", "int", optional=True)],
        outputs=[Argument("y", "int64")],
        kernels=[Kernel("numpy", f"numpy:sum(x, initial={passed})")],
    )
    assert [ours.call([1, 2], k) for k in (None, 0, 1)] == [total, 3, 4]


@pytest.mark.parametrize("name", NAMES)
def test_a_repeated_call_of_a_ufunc_takes_and_refuses_what_a_first_one_does(name):
    def outcome(ours, operand):
        try:
            result = ours.call(np.zeros(2, name), operand)
        except ValueError as error:
            return str(error)
        return result.dtype, result.tobytes()

    repeated = op("numpy:add", "T", NAMES, promote=True, count=2)
    operands = [1, 1, 1, -1, 300, 2**60 + 2**36 + 1, 2**63, 10**400, 0.5, 0.5, 0.5, -0.0, 1e300]
    for operand in [*operands, np.nan, *[np.ones(2, "int8")] * 3, *[np.ones(2, ">f4")] * 3]:
        first = op("numpy:add", "T", NAMES, promote=True, count=2)
        assert outcome(repeated, operand) == outcome(first, operand), operand


@pytest.mark.parametrize("items", [[2**63 + 1], [np.uint8(1), np.uint16(2)], [np.float16(1), True]])
def test_a_list_is_promoted_as_the_array_that_numpy_makes_of_it(items):
    found = op("numpy:add", "T", NAMES, promote=True, count=2).call(items, np.uint8(1))
    np.testing.assert_array_equal(found, np.add(items, np.uint8(1)), strict=True)


def test_an_absent_attr_is_not_the_set_of_dtypes_of_its_name():
    ours = Op(
        "Demo",
        inputs=[Argument("x", "T")],
        attrs=[Attr("T", "dtype", one_of=["complex"]), Attr("real", "bool", optional=True)],
        outputs=[Argument("y", "real_of(T) if real else T")],
        kernels=[Kernel("numpy", "numpy:square(x)")],
    )
    assert ours.call([1j], None).tolist() == [-1]


def test_a_rank_that_no_array_has_is_refused_before_its_shape_is_made():
    with pytest.raises(ValueError, match="at most 64 axes"):
        Scope({}, {"n": 2**62}).evaluate(parse("with_rank((2,), n)"))


def test_only_the_output_that_is_a_view_shares_memory():
    ours = Op(
        "Demo",
        inputs=[Argument("x", "float64")],
        outputs=[Argument("view", "float64", view=True), Argument("own", "float64")],
        kernels=[Kernel("numpy", "numpy:atleast_1d(x, x)")],
        result=lambda *outputs: outputs,
    )
    x = np.ones(2)
    for _ in range(3):
        assert [np.shares_memory(y, x) for y in ours.call(x)] == [True, False]


@pytest.mark.parametrize("shape", [(0, 3, 2), (3, 0, 2), (3, 2, 0)])
def test_an_empty_tensor_of_any_rank_is_sorted(shape):
    inputs, outputs = [Argument("x", "int64", values=["sorted"])], [Argument("y", "int64")]
    ours = Op("Demo", inputs=inputs, outputs=outputs, kernels=[Kernel("numpy", "numpy:copy")])
    assert ours.call(np.zeros(shape, np.int64)).shape == shape


def test_axes_are_told_apart_whatever_their_bound():
    inputs = [Argument("x", "int64", values=[f"axes({2**62})"])]
    ours = Op("Demo", inputs=inputs, outputs=inputs, kernels=[Kernel("numpy", "numpy:copy")])
    assert ours.call([[0, -1], [-1, 0]]).shape == (2, 2)
    with pytest.raises(ValueError, match="comes again"):
        ours.call([2**62 - 1, -1])
