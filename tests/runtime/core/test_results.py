"""The runtime does not trust a kernel's shapes."""

import numpy as np
import pytest

from opwright_runtime._core import invocation
from opwright_runtime.v1 import Argument, Attr, Kernel, Op

VECTOR = [Argument("x", "float64", shape="(n)")]
GOOD, BAD = np.ones(3), np.array([1.0, -1, 1])


@pytest.fixture
def make(monkeypatch):
    def make(kernel, outputs, shapes=None, **more):
        monkeypatch.setattr(invocation, "resolve", {"m:kernel": kernel, "m:shapes": shapes}.get)
        return Op(
            "Demo",
            inputs=VECTOR,
            outputs=outputs,
            kernels=[Kernel("numpy", "m:kernel")],
            shape_function=shapes and "m:shapes",
            result=(lambda *each: each) if len(outputs) > 1 else None,
            **more,
        )

    return make


def y(shape, name="y", **more):
    return Argument(name, "float64", shape=shape, **more)


@pytest.mark.parametrize("repeats", [0, 3])
@pytest.mark.parametrize(
    ("outputs", "kernel", "message"),
    [
        ([y("(n)")], lambda x: x[x > 0], r"y has shape \(2,\), but must be \(n\), where n = 3"),
        ([y("(k)")], lambda x: x if x.min() > 0 else x[None], r"y has shape \(1, 3\)"),
        ([y("(k, n)")], lambda x: x[None, x > 0], r"y has shape \(1, 2\)"),
        ([y("(k)"), y("(k)", "z")], lambda x: (x, x[x > 0]), r"z has .* k = 3 \(from y\)"),
        ([y("(n)", optional=True)], lambda x: x[x > 0], "y has shape"),
        ([y("()", form="list", length="n")], lambda x: list(x[x > 0]), "y has 2 items"),
        ([y("(n)", form="list", length="1")], lambda x: [x[x > 0]], r"y\[0\] has shape"),
    ],
)
def test_a_wrong_shape_raises(make, outputs, kernel, message, repeats):
    op = make(kernel, outputs)
    for _ in range(repeats):
        op.call(GOOD)
    with pytest.raises(RuntimeError, match=f"^Demo: the kernel's {message}"):
        op.call(BAD)


def test_a_shape_function_is_held_to_as_well(make):
    op = make(
        lambda x, k: x[x > 0][:k], [y(None)], lambda x, k: (k,), attrs=[Attr("k", "int", default=3)]
    )
    assert [len(op.call(GOOD, k)) for k in (3, 3, 3, 2, 3)] == [3, 3, 3, 2, 3]
    with pytest.raises(RuntimeError, match=r"y has shape \(2,\), but must have \(3,\)"):
        op.call(BAD, 3)


def test_a_size_that_depends_on_the_data_may_change(make):
    op = make(lambda x: x[x > 0], [y("(k)")])
    assert [len(op.call(x)) for x in (GOOD, GOOD, GOOD, BAD, GOOD)] == [3, 3, 3, 2, 3]
