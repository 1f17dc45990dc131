"""The CSRMatrix type, and the ways to and from SciPy."""

import copy
import doctest
import pickle
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from scipy import sparse

from library.csr.csr_support import Model, assert_is, batches, entries_of, random_model, rngs, sizes
from op_cases import NUMPY
from opwright_runtime import CSRMatrix, InvalidArgumentError

PARTS = {"indptr": [0, 2, 3], "indices": [0, 2, 1], "values": [5.0, 7.0, 9.0], "shape": (2, 3)}


def through_an_op(value):
    return NUMPY.SparseMatrixMul(value, 1)


def test_the_docstring_example():
    runner = doctest.DocTestRunner()
    parser = doctest.DocTestParser()
    outcome = runner.run(parser.get_doctest(CSRMatrix.__doc__, dict(globals()), "", None, 0))
    assert (outcome.attempted, outcome.failed) == (1, 0)


def test_repr_shows_only_the_first_entries():
    matrix = CSRMatrix([0, 0, 100], np.arange(100), np.arange(100, dtype="f4"), (2, 1, 10**12))
    assert repr(matrix).startswith(
        "<CSRMatrix 2x1x1000000000000 float32, 100 stored: (1, 0, 0)=0.0, "
    )
    assert repr(matrix).endswith("(1, 0, 5)=5.0, ...>")
    assert repr(CSRMatrix([0], [], [], (0, 4))) == "<CSRMatrix 0x4 float64, 0 stored>"


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"shape": (3,)}, InvalidArgumentError, "must be \\(rows, columns\\)"),
        ({"shape": (2, -3)}, InvalidArgumentError, "each size"),
        ({"shape": (2, 2**63)}, InvalidArgumentError, "each size"),
        ({"shape": (2.0, 3)}, TypeError, "shape must hold integers"),
        ({"shape": (2, 2, 3)}, InvalidArgumentError, "indptr must have length 5"),
        ({"indptr": [1, 2, 3]}, InvalidArgumentError, "from 1 to 3"),
        ({"indptr": [0, 1, 2]}, InvalidArgumentError, "from 0 to 2"),
        ({"indptr": [0, 4, 3]}, InvalidArgumentError, r"indptr\[2\] = 3 follows 4"),
        ({"indptr": np.array([0, 2**63, 3], "u8")}, InvalidArgumentError, "must be sorted"),
        ({"indptr": [[0, 2, 3]]}, InvalidArgumentError, "indptr must be a vector"),
        ({"indices": [0, 3, 1]}, InvalidArgumentError, r"indices\[1\] = 3 is out of range"),
        ({"indices": [0, 2, -1]}, InvalidArgumentError, r"indices\[2\] = -1"),
        ({"indices": [0, 2**32 + 2, 1]}, InvalidArgumentError, "out of range"),
        ({"indices": [2, 2, 1]}, InvalidArgumentError, r"both name the position \(0, 2\)"),
        ({"indices": [0.0, 2.0, 1.0]}, TypeError, "indices must hold integers"),
        ({"values": [1.0]}, InvalidArgumentError, "values has length 1"),
        ({"values": ["a", "b", "c"]}, TypeError, "values must be numbers"),
        ({"values": np.ma.array([1.0, 2.0, 3.0])}, TypeError, "mask would be lost"),
    ],
)
def test_bad_parts_are_refused(change, error, words):
    with pytest.raises(error, match=words):
        CSRMatrix(**PARTS | change)


@given(rngs, batches, sizes, sizes)
def test_rows_may_list_their_columns_in_any_order(rng, batch, rows, columns):
    model = random_model(rng, (*batch, rows, columns))
    matrix = model.csr
    row_of_entry = np.repeat(np.arange(len(matrix.indptr) - 1), np.diff(matrix.indptr))
    order = np.argsort(row_of_entry + rng.random(matrix.nnz))
    shuffled = CSRMatrix(matrix.indptr, matrix.indices[order], matrix.values[order], matrix.shape)
    assert_is(shuffled, model)


def test_arrays_keep_their_dtype_and_python_integers_become_floats():
    for given_as, kept_as in [(">f4", "f4"), ("i1", "i1"), (ml_dtypes.bfloat16,) * 2]:
        matrix = CSRMatrix(**PARTS | {"values": np.array([5, 7, 9], given_as)})
        assert matrix.dtype == kept_as
        assert matrix.values.tolist() == [5, 7, 9]
    assert CSRMatrix(**PARTS | {"values": [5, 7, 9]}).dtype == np.float64


def test_nothing_that_a_caller_does_changes_a_matrix():
    parts = {
        "indptr": np.array(PARTS["indptr"], np.int64),
        "indices": np.array(PARTS["indices"], np.int32),
        "values": np.array(PARTS["values"]),
    }
    matrix = CSRMatrix(**parts, shape=(2, 3))
    for name, part in parts.items():
        part[:] = 99
        view = getattr(matrix, name)
        with pytest.raises(ValueError, match="read-only"):
            view[0] = 99
        with pytest.raises(ValueError, match="WRITEABLE"):
            view.flags.writeable = True
        view.resize((1, 3))
        with pytest.raises(AttributeError, match="immutable"):
            setattr(matrix, name, part)
        with pytest.raises(AttributeError, match="immutable"):
            delattr(matrix, name)
    matrix.__init__([0], [], [], (0, 0))
    exported = matrix.to_scipy()
    exported.indptr[:], exported.indices[:], exported.data[:] = 0, 0, 0
    assert entries_of(matrix) == {(0, 0): 5.0, (0, 2): 7.0, (1, 1): 9.0}


@given(rngs, batches, sizes, sizes)
def test_pickles_copies_and_scipy_keep_everything(rng, batch, rows, columns):
    model = random_model(rng, (*batch, rows, columns), np.complex64)
    matrix = model.csr
    np.testing.assert_array_equal(matrix.to_scipy().toarray(), model.dense, strict=True)
    pickled = pickle.loads(pickle.dumps(matrix))
    for again in (pickled, copy.deepcopy(matrix), through_an_op(matrix.to_scipy())):
        assert_is(again, model)
    assert_is(CSRMatrix.from_scipy(matrix.to_scipy()), model)


def test_from_scipy_copies_and_adds_up_repeats():
    given = sparse.csr_array(([1.0, 2.0, 4.0], [1, 0, 1], [0, 3]), shape=(1, 2))
    matrix = CSRMatrix.from_scipy(given)
    assert given.nnz == 3
    given.data[:] = 0
    assert entries_of(matrix) == {(0, 0): 2, (0, 1): 5}
    with pytest.raises(TypeError, match="takes a SciPy sparse array, but got ndarray"):
        CSRMatrix.from_scipy(np.eye(2))


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize("shape", [(2, 3), (2, 2, 3)])
def test_scipy_gets_half_precision_as_float32(dtype, shape):
    model = random_model(np.random.default_rng(0), shape, dtype, density=0.7)
    dense = model.csr.to_scipy().toarray()
    np.testing.assert_array_equal(dense, model.dense.astype(np.float32), strict=True)


def test_with_values_copies_them_and_shares_the_positions():
    matrix, values = CSRMatrix(**PARTS), np.float32([1, 0, 3])
    other = matrix.with_values(values)
    values[:] = 8
    assert (other.dtype, entries_of(other)) == (np.float32, {(0, 0): 1, (0, 2): 0, (1, 1): 3})
    assert np.shares_memory(other.indices, matrix.indices)
    assert matrix.values.tolist() == PARTS["values"]
    for wrong in [1.0, 2.0], [[1.0, 2.0, 3.0]], 1.0:
        with pytest.raises(InvalidArgumentError, match="values"):
            matrix.with_values(wrong)


def test_a_pickle_names_no_private_module():
    assert b"_csr" not in pickle.dumps(CSRMatrix(**PARTS))


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "lil", "dok", "dia"])
def test_every_scipy_format_is_accepted(layout, kind):
    dense = np.array([[5.0, 0.0, 7.0], [0.0, 9.0, 0.0]], np.float32)
    value = getattr(sparse, f"{layout}_{kind}")(dense)
    assert_is(through_an_op(value), Model(dense, dense != 0))


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_scipys_repeats_add_up_and_its_zeros_stay(layout):
    values, minor, indptr = np.array([1.0, 0.0, 2.0, 4.0, -4.0]), [1, 0, 1, 0, 0], [0, 3, 5]
    value = sparse.csr_array((values, minor, indptr), shape=(2, 2))
    value = {"csr": value, "csc": value.T, "coo": value.tocoo()}[layout]
    got = entries_of(through_an_op(value))
    off_diagonal = {(1, 0): 3.0, (0, 1): 0.0} if layout == "csc" else {(0, 1): 3.0, (1, 0): 0.0}
    assert got == {(0, 0): 0.0} | off_diagonal
    assert value.data.tolist() == [1.0, 0.0, 2.0, 4.0, -4.0]


def test_edits_to_a_scipy_matrix_are_seen_before_a_call_and_not_after():
    value = sparse.csr_array(np.array([[1.0, 2.0, 0.0]]))
    assert value.has_canonical_format
    value.indices[:] = [2, 0]
    result = through_an_op(value)
    value.indices[0] = 7
    assert entries_of(result) == {(0, 0): 2.0, (0, 2): 1.0}
    with pytest.raises(InvalidArgumentError, match="out of range"):
        through_an_op(value)


def test_a_wide_scipy_matrix_stays_small():
    value = sparse.coo_array(([1.0, 2.0], ([1, 1], [10**12 - 1, 10**12 - 1])), shape=(2, 10**12))
    assert entries_of(through_an_op(value)) == {(1, 10**12 - 1): 3.0}


def test_other_values_are_refused():
    with pytest.raises(TypeError, match="must be a CSRMatrix"):
        through_an_op(np.eye(2))
    with pytest.raises(InvalidArgumentError, match="shape must be"):
        through_an_op(sparse.coo_array(np.ones(3)))


def test_scipy_is_not_imported_for_a_caller_who_has_not():
    program = """
import sys
from opwright import CSRMatrix
assert CSRMatrix.__opaque_accept__(object()) is NotImplemented
assert "scipy" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


@pytest.mark.parametrize("name", ["indptr", "indices", "values"])
def test_a_dask_array_is_refused_rather_than_computed(name):
    parts = {"indptr": [0, 1], "indices": [0], "values": [1.0]}
    parts[name] = pytest.importorskip("dask.array").asarray(parts[name])
    with pytest.raises(TypeError, match=f"{name} is a Dask array; call its compute"):
        CSRMatrix(**parts, shape=(1, 1))
