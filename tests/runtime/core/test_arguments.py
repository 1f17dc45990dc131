"""How Python values become a kernel's arguments, and its results the caller's."""

import re

import numpy as np
import pytest
from ml_dtypes import bfloat16

from opwright_runtime._core import backends, invocation
from opwright_runtime.v1 import Argument, Attr, InvalidArgumentError, Kernel, Op


@pytest.fixture
def make_op(monkeypatch):
    def make(kernel, **declaration):
        monkeypatch.setattr(invocation, "resolve", lambda reference: kernel)
        return Op("Demo", kernels=[Kernel("numpy", "demo:kernel")], **declaration)

    return make


@pytest.fixture
def received(make_op):
    """What a kernel gets for inputs that share one type variable."""

    def call(allowed, *values, **options):
        seen = []
        make_op(
            lambda *arrays: seen.extend(arrays),
            inputs=[Argument(f"x{i}", "T", **options) for i in range(len(values))],
            attrs=[Attr("T", "dtype", one_of=allowed.split())],
        ).call(*values)
        return seen

    return call


@pytest.mark.parametrize(
    ("allowed", "values", "dtype"),
    [
        ("real", ([1],), np.int64),
        ("real", ([1], [2.5]), np.float64),
        ("real", ([1.5], np.float16(2)), np.float16),
        ("real", (np.zeros(1, bfloat16), 1), bfloat16),
        ("real", ([], np.int8(1)), np.int8),
        ("real", ([np.float32(1)], 2), np.float32),
        ("real", (np.ones(2, ">f4"),), np.float32),
        ("real", (range(3),), np.int64),
        ("float32 int32", ([1],), np.int32),
        ("float16 float32", ([1],), np.float32),
        ("float32", ([2**70],), np.float32),
        ("complex", ([1.5],), np.complex128),
        ("uint64", ([1, 2**64 - 1],), np.uint64),
        ("index", (np.ones(1, np.uint8),), np.int32),
        ("index", (np.ones(1, np.int32), np.ones(1, np.uint32)), np.int64),
        ("int32", (np.int64(5),), np.int32),
        ("string", ([],), object),
    ],
)
def test_the_dtype_that_values_take(received, allowed, values, dtype):
    for array, value in zip(received(allowed, *values), values, strict=True):
        assert array.dtype == dtype
        assert array.tolist() == np.array(value, dtype).tolist()
        assert not array.flags.writeable


@pytest.mark.parametrize(
    ("allowed", "values", "error", "message"),
    [
        ("index", ([1.0],), TypeError, "x0 holds floats, but must be int32 or int64"),
        ("index", (np.ones(1),), TypeError, "x0 has dtype float64, but must be int32 or int64"),
        ("float", (np.ones(1, int),), TypeError, "x0 has dtype int64, but must be any float dtype"),
        ("real", (np.ones(1), np.ones(1, "f4")), TypeError, "x1 has dtype float32, but x0 has"),
        ("real", (np.int8(1), [1, 300]), InvalidArgumentError, "x1[1] is 300, which does not fit"),
        ("real", (np.uint8(1), -1), InvalidArgumentError, "x1 is -1, which does not fit in uint8"),
        ("index", ([2**63],), InvalidArgumentError, "does not fit in int64"),
        ("index", (np.array([2**63], np.uint64),), InvalidArgumentError, "does not fit in int64"),
        ("float", ([10**400],), InvalidArgumentError, "too large"),
        ("real", ([[1], [1, 2]],), InvalidArgumentError, "rows of different lengths"),
        ("real", ([True],), TypeError, "x0 holds bools"),
        ("real", (None,), TypeError, "not None"),
        ("real", ({1, 2},), TypeError, "not a set"),
        ("real", ([1, None],), TypeError, "has missing values"),
        ("any", ([1, "a"],), TypeError, "mixes strings and numbers"),
        ("any", (np.array(["a", 2], object),), TypeError, "x0[1] is 2, not a string"),
        ("any", (np.zeros(1, "M8[s]"),), TypeError, "has dtype datetime64[s]"),
        ("real", (np.ma.array([1]),), TypeError, "mask would be lost"),
    ],
)
def test_values_that_are_refused(received, allowed, values, error, message):
    with pytest.raises(error, match=f"^Demo: .*{re.escape(message)}"):
        received(allowed, *values)


@pytest.mark.parametrize("dtype", [None, "U", "S", "T", object])
def test_strings_in_any_form_become_bytes(received, dtype):
    value = ["a", "bc"] if dtype is None else np.array(["a", "bc"], dtype)
    assert received("string", value)[0].tolist() == [b"a", b"bc"]


def test_strings_keep_every_byte(received):
    assert received("string", [b"a\0", "é"])[0].tolist() == [b"a\0", "é".encode()]


def test_a_misaligned_array_is_aligned(received):
    array = np.frombuffer(bytes(17), np.float64, offset=1)
    assert received("real", array)[0].flags.aligned


def test_a_reference_is_the_callers_own_array(received):
    array = np.zeros(2)
    assert received("real", array, reference=True)[0] is array
    with pytest.raises(TypeError, match="must be a writable array"):
        received("real", [1], reference=True)


def test_integer_data_is_not_widened(make_op):
    op = make_op(
        np.add,
        inputs=[Argument("a", "T"), Argument("b", "T")],
        attrs=[Attr("T", "dtype", one_of=["index"])],
        outputs=[Argument("c", "T")],
    )
    with pytest.raises(TypeError, match="b has dtype int64, but a has dtype int32"):
        op.call(np.ones(1, np.int32), np.ones(1, np.int64))


@pytest.mark.parametrize("kernel", [lambda x: x, lambda x: x[::-1], lambda x: x.base[:]])
def test_an_output_never_shares_memory_with_an_input(make_op, kernel):
    array = np.arange(3)
    output = make_op(kernel, inputs=[Argument("x", "int64")], outputs=[Argument("y", "int64")])
    for result in [output.call(array) for _ in range(3)]:  # the last takes a shortcut
        assert result.flags.writeable
        assert not np.shares_memory(result, array)
    assert array.flags.writeable


@pytest.mark.parametrize("value", [3, np.float32(3)])
def test_a_scalar_result_becomes_an_array(make_op, value):
    result = make_op(lambda: value, outputs=[Argument("y", "float32")]).call()
    assert (type(result), result.dtype, result.shape) == (np.ndarray, np.float32, ())


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ((np.ones(1), [1]), "y has dtype float64, but must be int64"),
        ((1, 2, 3), "the op has 2 outputs, but the kernel returned 3"),
        (np.ones(2), "the op has 2 outputs, but the kernel returned 1"),
        ((1, [1, 2]), "z has 2 items, but must have 1"),
        ((1, 2), "must be a list"),
    ],
)
def test_a_wrong_result_is_refused(make_op, value, message):
    outputs = [Argument("y", "int64"), Argument("z", "int64", form="list", length="n")]
    op = make_op(lambda n: value, attrs=[Attr("n", "int")], outputs=outputs)
    with pytest.raises(RuntimeError, match=f"^Demo: .*{message}"):
        op.call(1)


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (ValueError("bad"), "bad"),
        (ValueError("Demo: bad"), "bad"),
        (ValueError(), "the arguments are refused"),
        (MemoryError("bad"), "bad"),
        (MemoryError(), "there is not enough memory"),
    ],
)
def test_a_kernels_refusal_names_the_op(make_op, error, reason):
    def kernel():
        raise error

    with pytest.raises(InvalidArgumentError, match=f"^Demo: {reason}$") as caught:
        make_op(kernel).call()
    assert isinstance(caught.value, type(error))


@pytest.mark.parametrize(
    ("kernel", "message"), [(lambda x: (x, x), "a tuple of 2 outputs"), (lambda: 1, "does not fit")]
)
def test_a_kernel_that_does_not_fit_its_op(make_op, kernel, message):
    op = make_op(kernel, inputs=[Argument("x", "int64")], outputs=[Argument("y", "int64")])
    with pytest.raises(RuntimeError, match=f"^Demo: .*{message}"):
        op.call([1])


def test_an_op_without_a_kernel():
    with pytest.raises(NotImplementedError, match="Demo has no kernel"):
        Op("Demo").call()


def test_the_backend_follows_from_the_dtype_and_the_setting(monkeypatch):
    def backend(dtype):
        kernels = [Kernel("numpy", "a:b"), Kernel("numba", "a:b", when={"T": ["float"]})]
        return backends.choose_kernel("Demo", kernels, {"T": dtype}, None).backend

    monkeypatch.delenv("OPWRIGHT_BACKEND", raising=False)
    assert (backend("float32"), backend("int32")) == ("numba", "numpy")
    monkeypatch.setenv("OPWRIGHT_BACKEND", "numpy")
    assert backend("float32") == "numpy"
    monkeypatch.setenv("OPWRIGHT_BACKEND", "numpi")
    with pytest.raises(RuntimeError, match="OPWRIGHT_BACKEND is 'numpi'"):
        backend("float32")


@pytest.mark.parametrize(
    ("attr", "value", "error"),
    [
        (Attr("a", "int"), 1.0, TypeError),
        (Attr("a", "int"), True, TypeError),
        (Attr("a", "int"), 2**63, InvalidArgumentError),
        (Attr("a", "int"), None, TypeError),
        (Attr("a", "bool"), 2, TypeError),
        (Attr("a", "bool"), 1.0, TypeError),
        (Attr("a", "float"), 10**400, InvalidArgumentError),
        (Attr("a", "dtype"), "(2,", TypeError),
        (Attr("a", "dtype"), {"names": ["x"], "formats": ["i4"], "offsets": [2**70]}, TypeError),
        (Attr("a", "float"), "1", TypeError),
        (Attr("a", "string", one_of=["x"]), "y", InvalidArgumentError),
        (Attr("a", "string", is_list=True), "xy", TypeError),
        (Attr("a", "dtype", one_of=["float"]), np.int32, TypeError),
        (Attr("a", "dtype"), None, TypeError),
        (Attr("a", "shape"), [-2], InvalidArgumentError),
        (Attr("a", "function"), 3, TypeError),
    ],
)
def test_attrs_that_are_refused(make_op, attr, value, error):
    with pytest.raises(error, match=r"^Demo: a "):
        make_op(lambda a: None, attrs=[attr]).call(value)


@pytest.mark.parametrize("value", [0, 1, np.int8(1), np.False_])
def test_a_bool_attr_takes_zero_and_one(make_op, value):
    seen = []
    op = make_op(lambda a: seen.append(a), attrs=[Attr("a", "bool")])
    for _ in range(3):  # the last takes a shortcut
        op.call(value)
    assert [a is bool(value) for a in seen] == [True] * 3


def test_an_opaque_value_may_be_a_list():
    bag = [Argument("bag", opaque="Bag")]
    kernels = [Kernel("numpy", "builtins:sorted")]
    op = Op("Sort", inputs=bag, outputs=bag, opaque_types={"Bag": "builtins:list"}, kernels=kernels)
    assert op.call([2, 1]) == [1, 2]


def test_inferring_shapes_names_the_op_when_an_attr_has_the_wrong_type():
    op = Op("Demo", attrs=[Attr("n", "int")], outputs=[Argument("y", "int32", shape="(n)")])
    with pytest.raises(TypeError, match=r"^Demo: n must be"):
        op.output_shapes({}, {}, {"n": "many"})
