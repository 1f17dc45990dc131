"""Each kind of value rule is a class, whose ways of testing and drawing values agree."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opwright_runtime._core.value_checks import problem
from opwright_runtime.language.meanings import MEANINGS, Meaning
from opwright_runtime.language.value_tests import ValueChecks
from opwright_runtime.v1 import Argument, InvalidArgumentError, Kernel, Op

INTEGERS = st.lists(st.integers(-4, 4), max_size=4)
FLOATS = st.lists(st.sampled_from([-1.0, 0.0, 0.5, 2.0, np.inf, -np.inf, np.nan]), max_size=3)


def copying(dtype, rules=()):
    x = Argument("x", dtype, values=rules)
    return Op("Demo", inputs=[x], outputs=[x], kernels=[Kernel("numpy", "copy:copy")]).call


@pytest.mark.parametrize("name", MEANINGS)
@given(integers=INTEGERS, floats=FLOATS, bounds=st.tuples(st.integers(0, 4), st.integers(0, 4)))
def test_the_quick_tests_agree_with_the_message(name, integers, floats, bounds):
    meaning = MEANINGS[name]
    bounds = bounds[: meaning.arity]
    arrays = {"int64": integers, "int8": sorted(integers), "float64": floats, "float16": floats}
    for dtype, numbers in arrays.items():
        if dtype in meaning.subjects:
            values = np.array(numbers, dtype)
            holds = problem(meaning, "x", values, bounds) is None
            assert meaning.holds(ValueChecks(), values, *bounds) == holds
            assert meaning.holds_for(tuple(numbers), *bounds) == holds


def test_a_bound_is_rounded_to_the_dtype_of_the_values():
    tenth = np.float32([0.1])  # a little more than 0.1
    assert copying("float32", ["at_most(0.1)"])(tenth) == tenth
    with pytest.raises(InvalidArgumentError, match="must be above"):
        copying("float32", ["above(0.1)"])(tenth)


def test_a_kind_that_forgets_a_case_cannot_be_made():
    class Even(Meaning):
        sentence = "even"

        def problem(self, xp, label, values, bounds):
            return None

    with pytest.raises(TypeError, match="arrange"):
        Even()


@pytest.mark.parametrize("dtype", ["float16", "float64", "complex64"])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_finite(dtype, bad):
    call = copying(dtype, ["finite"])
    assert call(np.array([1, -2], dtype)).tolist() == [1, -2]
    with pytest.raises(InvalidArgumentError, match=r"x\[1\] is .*, but must be finite"):
        call(np.array([1, bad], dtype))


@pytest.mark.parametrize("dtype", ["uint64", "integer", "numeric"])
def test_an_input_that_allows_uint64_takes_all_its_ints(dtype):
    call = copying(dtype)
    for value in (2**63, [1, 2**64 - 1]):
        assert (call(value).dtype, call(value).tolist()) == (np.uint64, value)
    with pytest.raises((InvalidArgumentError, TypeError)):
        copying("uint64")(2**64)
