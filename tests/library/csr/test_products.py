"""Products of a CSR matrix with a dense one, with another, and as a mask."""

import math
import runpy

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from library.csr.csr_support import (
    Model,
    assert_is,
    batches,
    entries_of,
    from_entries,
    random_model,
    rngs,
    sizes,
    small_integers,
)
from op_cases import NUMBA, NUMPY, on_each_backend
from opwright_runtime import CSRMatrix, InvalidArgumentError
from support import ROOT

forms = st.sampled_from(["plain", "transpose", "adjoint"])


def operand(model, form):
    """What to pass so that the op, told the form, sees the model."""
    if form == "plain":
        return model
    swapped = model.swapped()
    return swapped._replace(dense=swapped.dense.conj()) if form == "adjoint" else swapped


def options(**forms):
    return {f"{form}_{name}": True for name, form in forms.items() if form != "plain"}


@on_each_backend
@given(rngs, batches, sizes, sizes, st.sampled_from([0, 1, 2]), forms, forms, st.data())
def test_times_dense(ops, rng, batch, m, k, n, form_a, form_b, data):
    a = random_model(rng, (*batch, m, k), np.complex128)
    b = random_model(rng, (*batch, k, n), np.complex128, density=1)
    transposes, conjugates = data.draw(st.tuples(st.booleans(), st.booleans()))
    result = ops.SparseMatrixMatMul(
        operand(a, form_a).csr,
        np.array(operand(b, form_b).dense, order=rng.choice(["C", "F"])),
        transpose_output=transposes,
        conjugate_output=conjugates,
        **options(a=form_a, b=form_b),
    )
    expected = (a.dense @ b.dense).conj() if conjugates else a.dense @ b.dense
    expected = expected.swapaxes(-1, -2) if transposes else expected
    np.testing.assert_array_equal(result, expected, strict=True)
    assert result.flags.c_contiguous


@on_each_backend
@given(rngs, batches, sizes, sizes, forms)
def test_times_a_vector(ops, rng, batch, m, k, form):
    a = random_model(rng, (*batch, m, k), np.complex128)
    b = small_integers(rng, (*batch, k), np.complex128)
    result = ops.SparseMatrixMatVec(operand(a, form).csr, b, **options(a=form))
    np.testing.assert_array_equal(result, (a.dense @ b[..., None])[..., 0], strict=True)


def test_a_vector_is_sent_to_its_own_op():
    with pytest.raises(InvalidArgumentError, match="use SparseMatrixMatVec"):
        NUMPY.SparseMatrixMatMul(from_entries({(0, 0): 1}, (2, 3)), np.ones(3))


@on_each_backend
@pytest.mark.slow
@pytest.mark.parametrize("dtype", [np.uint8, ml_dtypes.bfloat16])
def test_times_dense_in_narrow_dtypes(ops, dtype):
    a = CSRMatrix([0, 1024], np.arange(1024), np.ones(1024, dtype), (1, 1024))
    result = ops.SparseMatrixMatMul(a, np.ones((1024, 1), dtype))
    np.testing.assert_array_equal(result, np.array([[1024]]).astype(dtype), strict=True)
    column = CSRMatrix(np.arange(1025), np.zeros(1024, int), a.values, (1024, 1))
    for width in (1, 2):
        sums = ops.SparseMatrixMatMul(column, np.ones((1024, width), dtype), transpose_a=True)
        np.testing.assert_array_equal(sums, result.repeat(width, axis=1), strict=True)


@on_each_backend
@given(rngs, batches, sizes, sizes, sizes, forms, forms)
def test_times_sparse_stores_the_structural_product(ops, rng, batch, m, k, n, form_a, form_b):
    a, b = (random_model(rng, (*batch, *shape), np.complex128) for shape in ((m, k), (k, n)))
    result = ops.SparseMatrixSparseMatMul(
        operand(a, form_a).csr, operand(b, form_b).csr, **options(a=form_a, b=form_b)
    )
    assert_is(result, Model(a.dense @ b.dense, a.stored @ b.stored))


@on_each_backend
@pytest.mark.parametrize("columns", [64, 4097, 300_000, 2_000_000])
def test_large_sparse_products_agree_with_scipy(ops, columns):
    rng = np.random.default_rng(columns)

    def positive(rows, width, count):
        at = (rng.zipf(1.1, count) - 1) % rows, rng.integers(0, width, count)
        return sparse.coo_array((np.ones(count, np.float32), at), shape=(rows, width)).tocsr()

    a, b = positive(500, 5000, 6000), positive(5000, columns, 250_000)
    expected = (a @ b).sorted_indices()
    result = ops.SparseMatrixSparseMatMul(a, b)
    np.testing.assert_array_equal(result.indptr, expected.indptr)
    np.testing.assert_array_equal(result.indices, expected.indices)
    np.testing.assert_array_equal(result.values, expected.data)


@on_each_backend
@given(rngs, batches, sizes, st.sampled_from([0, 1, 8, 13, 16, 33]), sizes)
def test_sampled_product(ops, rng, batch, m, k, n):
    pattern = random_model(rng, (*batch, m, n), np.int8)
    a, b = (
        np.array(small_integers(rng, (*batch, *shape), np.float32), order=rng.choice(["C", "F"]))
        for shape in ((m, k), (k, n))
    )
    assert_is(ops.SparseMatrixSampledMatMul(pattern.csr, a, b), Model(a @ b, pattern.stored))


@on_each_backend
@pytest.mark.slow
@pytest.mark.parametrize("dtype", [np.float16, np.complex64])
def test_sampled_product_in_other_dtypes(ops, dtype):
    rng = np.random.default_rng(0)
    pattern = random_model(rng, (70, 40), density=0.2)
    a, b = small_integers(rng, (70, 45), dtype), small_integers(rng, (45, 40), dtype)
    assert_is(ops.SparseMatrixSampledMatMul(pattern.csr, a, b), Model(a @ b, pattern.stored))


@on_each_backend
def test_long_float32_sums_do_not_drift(ops):
    count = 2**20
    tenths, ones = np.full(count, 0.1, np.float32), np.ones(count, np.float32)
    row = CSRMatrix([0, count], np.arange(count), tenths, (1, count))
    column = CSRMatrix(np.arange(count + 1), np.zeros(count, int), ones, (count, 1))
    pattern = from_entries({(0, 0): 1.0}, (1, 1))
    sums = [
        ops.SparseMatrixMatMul(row, ones[:, None]),
        ops.SparseMatrixMatMul(column, tenths[:, None], transpose_a=True),
        ops.SparseMatrixSparseMatMul(row, column).values,
        ops.SparseMatrixSampledMatMul(pattern, tenths[None], ones[:, None]).values,
    ]
    assert [each.item() for each in sums] == pytest.approx([count / 10] * 4, rel=2e-5)


@on_each_backend
def test_only_stored_values_spread_a_nan(ops):
    a = from_entries({(0, 0): 2.0, (1, 1): 0.0}, (2, 2), np.float32)
    b = np.array([[1.0], [math.inf]], np.float32)
    np.testing.assert_array_equal(ops.SparseMatrixMatMul(a, b), [[2.0], [math.nan]])
    product = ops.SparseMatrixSparseMatMul(a, sparse.csr_array(b))
    np.testing.assert_array_equal(product.values, [2.0, math.nan])


@on_each_backend
@pytest.mark.parametrize("place", [0, 7, 19])
def test_a_sampled_infinity_counts_once(ops, place):
    a = np.ones((1, 20), np.float32)
    a[0, place] = math.inf
    result = ops.SparseMatrixSampledMatMul(from_entries({(0, 0): 0.0}, (1, 1)), a, a.T)
    assert result.values.tolist() == [math.inf]


@on_each_backend
@pytest.mark.parametrize("width", [10**9, 2**62])
def test_wide_sparse_products_stay_small(ops, width):
    far = width - 1
    entries = {(0, 0, far): 2.0, (0, 1, far): 3.0, (0, 1, 0): 1.0, (2, 1, far): 5.0}
    wide = from_entries(entries, (3, 2, width), np.float32)
    square = from_entries({(0, 0, 0): 1.0, (0, 0, 1): 1.0, (2, 0, 1): 2.0}, (3, 1, 2), np.float32)
    gram = {(0, 0, 0): 4.0, (0, 0, 1): 6.0, (0, 1, 0): 6.0, (0, 1, 1): 10.0, (2, 1, 1): 25.0}
    assert entries_of(ops.SparseMatrixSparseMatMul(wide, wide, transpose_b=True)) == gram
    mixed = {(0, 0, 0): 1.0, (0, 0, far): 5.0, (2, 0, far): 10.0}
    assert entries_of(ops.SparseMatrixSparseMatMul(square, wide)) == mixed


@on_each_backend
def test_a_broadcast_operand_is_not_copied(ops):
    width = 10**12
    wide = from_entries({(0, 0, width - 1): 2.0, (1, 0, 5): 3.0}, (2, 1, width), np.float32)
    tall = np.broadcast_to(np.array([[[1.0]], [[10.0]]], np.float32), (2, width, 1))
    assert ops.SparseMatrixMatMul(wide, tall).ravel().tolist() == [2.0, 30.0]
    ones = np.ones((2, 1, 1), np.float32)
    assert ops.SparseMatrixSampledMatMul(wide, ones, tall.mT).values.tolist() == [1.0, 10.0]


@on_each_backend
def test_a_vast_sparse_product_is_refused_at_once(ops):
    n = 2**20
    row = CSRMatrix([0, n], np.arange(n), np.ones(n, np.float32), (1, n))
    with pytest.raises(InvalidArgumentError, match=r"SparseMatrixSparseMatMul.*more memory"):
        ops.SparseMatrixSparseMatMul(row, row, transpose_a=True)


def test_work_that_is_cut_into_parts_agrees_with_the_reference():
    rng = np.random.default_rng(0)
    a, b = (random_model(rng, (3, 400, 500), density=0.3) for _ in "ab")
    left, right = (small_integers(rng, shape, np.float32) for shape in ((3, 400, 20), (3, 20, 500)))
    for op, inputs in [
        ("SparseMatrixAdd", (a.csr, b.csr, 2.0, 3.0)),
        ("SparseMatrixSoftmaxGrad", (a.csr, b.csr)),
        ("SparseMatrixTranspose", (a.csr,)),
        ("DenseToCSRSparseMatrix", (a.dense, np.argwhere(b.stored))),
        ("SparseMatrixSampledMatMul", (a.csr, left, right)),
    ]:
        got, want = (getattr(ops, op)(*inputs) for ops in (NUMBA, NUMPY))
        for part in ("indptr", "indices", "values"):
            np.testing.assert_array_equal(getattr(got, part), getattr(want, part), err_msg=op)
    np.testing.assert_array_equal(NUMBA.CSRSparseMatrixToDense(a.csr), a.dense)
    positions, *_ = NUMBA.CSRSparseMatrixToSparseTensor(a.csr)
    np.testing.assert_array_equal(positions, np.argwhere(a.stored))


def test_the_graph_attention_example(capsys):
    runpy.run_path(str(ROOT / "examples" / "graph_attention.py"), run_name="__main__")
    assert "agree with the dense result" in capsys.readouterr().out
