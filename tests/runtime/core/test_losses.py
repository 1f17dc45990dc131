"""What a caller passes reaches the kernel whole, or is refused with the cure."""

from collections import deque
from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opwright_runtime import CSRMatrix
from opwright_runtime.v1 import Argument, InvalidArgumentError, Kernel, Op
from support import require

BIG = 2**53 + 1
MASKED = np.ma.array([1.0, 99.0], mask=[0, 1])


def read(value, dtypes="any"):
    x = [Argument("x", dtypes)]
    return Op("Read", inputs=x, outputs=x, kernels=[Kernel("numpy", "copy:copy")]).call(value)


@pytest.fixture
def pd():
    require(find_spec("pandas"), "pandas is not installed")
    import pandas

    return pandas


@pytest.mark.parametrize(
    "value",
    [MASKED, [MASKED] * 2, [[0.0, 1.0], MASKED], [1.0, np.ma.masked], [(MASKED,)], deque([MASKED])],
)
def test_a_mask_is_refused_wherever_it_is(value):
    with pytest.raises(TypeError, match="masked array"):
        read(value)


@given(
    st.lists(
        st.tuples(st.integers(0, 2**63 - 1), st.sampled_from([int, np.int64, np.uint64])),
        min_size=1,
    ),
    st.sampled_from([lambda x: x, lambda x: [x], lambda x: np.array([x])]),
)
def test_integers_of_any_classes_stay_exact(items, wrap):
    found = read([wrap(kind(number)) for number, kind in items])
    assert found.dtype.kind in "iu"
    assert found.ravel().tolist() == [number for number, _ in items]


def test_an_object_array_of_numbers_is_read_as_a_list_is():
    assert read(np.array([1, BIG], object)).tolist() == [1, BIG]
    assert read(np.array([True, False], object)).dtype == bool
    assert read(np.array([1, 0.5], object), "float32").dtype == np.float32
    with pytest.raises(TypeError, match="x holds a dict"):
        read(np.array([{}], object))


def test_objects_may_have_the_highest_rank():
    shape = (1,) * 64
    assert read(np.full(shape, "a").tolist()).shape == shape
    assert read(np.full(shape, BIG, object)).item() == BIG


def test_a_list_that_holds_itself_is_refused():
    loop = []
    loop.append(loop)
    with pytest.raises(InvalidArgumentError, match="nested more than 64 deep"):
        read(loop)


def test_columns_that_would_lose_data_are_refused(pd):
    missing = pd.Series([BIG, None], dtype="Int64")
    for value, message in [
        (missing, "integers with missing values"),
        ([missing, missing], "an item of x holds integers with missing values"),
        (missing.array, "integers with missing values"),
        (pd.Index(missing), "integers with missing values"),
        (pd.Series(pd.Categorical([BIG, None])), "missing values"),
        (pd.Series([True, None], dtype="boolean"), "x has missing values"),
        (pd.DataFrame({"a": missing, "b": missing}), "missing values"),
        (pd.DataFrame({"a": [BIG], "b": [0.5]}), "cast all its columns"),
        (pd.DataFrame({"a": [1], "b": np.ones(1, np.uint64)}), "cast all its columns"),
        (pd.Series(pd.date_range("2024", periods=2, tz="UTC")), "x holds a Timestamp"),
    ]:
        with pytest.raises(TypeError, match=message):
            read(value)


def test_a_matrix_refuses_such_columns_too(pd):
    with pytest.raises(TypeError, match="CSRMatrix: values holds integers with missing values"):
        CSRMatrix([0, 2], [0, 1], pd.Series([BIG, None], dtype="Int64"), (1, 2))


def test_columns_that_lose_nothing_are_read(pd):
    assert read(pd.Series([BIG], dtype="Int64")).tolist() == [BIG]
    assert read(pd.DataFrame({"a": [BIG], "b": [1]}, dtype="Int64")).tolist() == [[BIG, 1]]
    assert read(pd.DataFrame({"a": [3], "b": [0.5]})).tolist() == [[3, 0.5]]
    assert np.isnan(read(pd.Series([0.5, None], dtype="Float64"))).tolist() == [False, True]
    assert read(pd.Series(["a"])).tolist() == [b"a"]


def test_a_table_or_a_dict_is_no_list_of_tensors(pd):
    inputs, outputs = [Argument("xs", "any", form="list")], [Argument("y", "any")]
    stack = Op("Stack", inputs=inputs, outputs=outputs, kernels=[Kernel("numpy", "numpy:stack")])
    rows = {0: [10, 20], 1: [30, 40]}
    assert stack.call(rows.values()).tolist() == [[10, 20], [30, 40]]
    for value in (rows, pd.DataFrame(rows), {2, 1}):
        with pytest.raises(TypeError, match="xs must be a list of tensors"):
            stack.call(value)


def test_integers_beside_a_complex_column_are_not_rounded(pd):
    with pytest.raises(TypeError, match="columns of several dtypes"):
        read(pd.DataFrame({"a": [BIG], "b": [1j]}))
