"""What the importer reads from text alone: signatures, doctests and the types in docs."""

import inspect
from inspect import Parameter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opwright_codegen.importers.python.call_lines import parameters_in
from opwright_codegen.importers.python.doctests import UNKNOWN, calls_in
from opwright_codegen.importers.python.shown import read_shown
from opwright_codegen.importers.python.suggestions import suggested_rule


@pytest.mark.parametrize(
    ("line", "signature"),
    [
        ("f(a, window, min_count=None, axis=-1)", "(a, window, min_count=None, axis=-1)"),
        ("log(x[, base])", "(x, base=Ellipsis, /)"),
        ("f(a, /, *, sep=', ') -> int", "(a, /, *, sep=', ')"),
        ("f(double[::1] x, int n=2)", "(x: 'double[::1]', n: 'int' = 2)"),
        ("f(x: list[int], key=os.environ['KEY'])", "(x: 'list[int]', key=Ellipsis)"),
        ("f(a=1, b)", None),
        ("log(1 + x)", None),
    ],
)
def test_a_docstrings_first_line(line, signature):
    parameters = parameters_in(line)
    assert (parameters and str(inspect.Signature(parameters))) == signature


DEFAULTS = st.none() | st.integers(-9, 9) | st.text("a, ()[]=", max_size=3)


@given(st.lists(DEFAULTS, max_size=4), st.integers(0, 2))
def test_a_printed_signature_is_read_back(defaults, required):
    given = [Parameter.empty] * required + defaults
    parameters = [
        Parameter(f"p{i}", Parameter.POSITIONAL_OR_KEYWORD, default=x) for i, x in enumerate(given)
    ]
    assert parameters_in(f"f{inspect.Signature(parameters)}") == parameters


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("ndarray, shape (n, 3)", '{type: any, shape: "(n, 3)"}'),
        ("(..., M, M) array_like", '{type: any, shape: "(*batch, M, M)"}'),
        ("1-D array of float32, optional", '{type: float32, shape: "(_)"}'),
        ("(n,) or (n, k) array_like", None),
        ("[first, ..., last] : list", None),
        ("array_like", None),
    ],
)
def test_the_rule_that_docs_suggest(text, rule):
    assert suggested_rule([text]) == rule


@given(st.lists(st.floats(-1e3, 1e3).map(lambda x: round(x, 3)), min_size=1, max_size=30))
def test_a_shown_array_is_read_back(values):
    array = np.array(values)
    for text, is_printed in (repr(array), False), (str(array), True):
        np.testing.assert_allclose(read_shown(text, is_printed).value, array, rtol=1e-6)


@pytest.mark.parametrize(
    "setup",
    [
        "a = np.random.rand(2)",
        "a = np.zeros(10**9)",
        "a = [0] * 10**9",
        "a = 9**9**9",
        "a = np.load('file.npy')",
        "a = np.zeros(2); change(a)",
        "a = __import__('os').getcwd()",
    ],
)
def test_an_argument_that_only_running_would_give_is_unknown(setup):
    (call,) = calls_in(f">>> {setup}\n>>> f(a)\n1", len, "f")
    assert call.positional[0] is UNKNOWN
