"""Tensors in, tensors out."""

import numpy as np
import pytest

import opwright
from op_cases import OPS, assert_same, example_cases
from opwright import InvalidArgumentError

pytestmark = pytest.mark.usefixtures("reference_backend")


@pytest.mark.parametrize("name", OPS)
def test_each_example_gives_the_same_on_tensors(torch, name):
    from opwright_runtime._adapters._common import map_arrays
    from opwright_runtime._adapters.torch import tensors

    def to_torch(value):
        return tensors.to_tensor(value, copy=True) if isinstance(value, np.ndarray) else value

    def to_numpy(value):
        assert isinstance(value, torch.Tensor) or value.dtype == object
        return tensors.to_array(value) if isinstance(value, torch.Tensor) else value

    for inputs, attrs in example_cases(name):
        if all(getattr(value, "dtype", None) == np.dtype(object) for value in inputs.values()):
            continue
        outputs = OPS[name].run(map_arrays(to_torch, inputs), attrs)
        assert_same(map_arrays(to_numpy, outputs), OPS[name].run(inputs, attrs), slack=0)


def test_views_and_subclasses(torch):
    base = torch.arange(12.0).reshape(3, 4)
    mixed = torch.complex(base, base + 1)
    for data in (
        base.T[:3],
        base[:1].expand(3, 4),
        mixed.conj(),
        mixed.conj().imag,
        torch.nn.Parameter(base),
    ):
        result = opwright.math.segment_sum(data, np.array([0, 0, 0])[::-1])
        torch.testing.assert_close(result, data.sum(0, keepdim=True))


def test_plain_values_take_the_dtype_of_the_tensors(torch):
    result = opwright.sparse.embedding_bag(
        torch.ones(2, dtype=torch.bfloat16), [0, 1], [0, 2], "sum", weights=[1, 2]
    )
    assert (result.dtype, result.tolist()) == (torch.bfloat16, [3])
    assert opwright.math.segment_sum([1, 2], torch.tensor([0, 0], dtype=torch.uint8)).tolist() == [
        3
    ]
    assert opwright.sparse.sparse_to_dense([1], [torch.tensor(2)], 5, 0).tolist() == [0, 5]


def test_meta_tensors_get_their_shapes_from_the_spec(torch):
    data, ids = torch.empty(9, 3, device="meta"), torch.empty(9, dtype=torch.int32, device="meta")
    result = opwright.math.segment_arg_max(data, ids, num_segments=4)
    assert (result.shape, result.dtype, result.is_meta) == ((4, 3), torch.int64, True)


def test_refusals_are_those_of_numpy_calls(torch):
    data, ids, total = torch.ones(2), torch.tensor([0, 5]), opwright.math.unsorted_segment_sum
    for arguments, kind, message in [
        ((data, ids, 2), InvalidArgumentError, r"segment_ids\[1\] is 5"),
        ((data[:0], ids[:0], -1), InvalidArgumentError, "num_segments is -1"),
        ((data, ids, ids), InvalidArgumentError, r"num_segments has shape \(2,\)"),
        ((data, ids, 6.0), TypeError, "num_segments holds floats"),
        ((data, ids, None), TypeError, "num_segments must be an array"),
        ((data, data, 6), TypeError, "segment_ids has dtype float32"),
        ((data.to_sparse(), ids, 6), TypeError, "data must be a dense tensor"),
        ((data.to(torch.float8_e5m2), ids, 6), TypeError, "data has the unsupported dtype"),
    ]:
        with pytest.raises(kind, match=f"^UnsortedSegmentSum: {message}"):
            total(*arguments)
    with pytest.raises(TypeError, match="a must be a CSRMatrix, not Tensor"):
        opwright.linalg.sparse.sparse_matrix_mat_mul(torch.eye(2), torch.eye(2))


def test_a_matrix_of_tensors(torch):
    sparse, values = opwright.linalg.sparse, torch.tensor([3.0, 4.0], requires_grad=True)
    matrix = sparse.sparse_tensor_to_csr_sparse_matrix([[1, 0], [0, 2]], values, [2, 3])
    assert (matrix.shape, matrix.nnz, matrix.dtype) == ((2, 3), 2, torch.float32)
    assert "CSRMatrix 2x3" in repr(matrix)
    matrix.to_torch().to_dense()[0].sum().backward()
    assert values.grad.tolist() == [0, 1]
    with pytest.raises(RuntimeError, match="detach"):
        matrix.to_scipy()
    assert matrix.with_values(torch.ones(2)).to_scipy().toarray().tolist() == [[0, 0, 1], [1, 0, 0]]
    with pytest.raises(TypeError, match="data must be an array"):
        opwright.math.segment_sum(matrix, [0, 0])
    matrix.indices[0] = 99
    with pytest.raises(InvalidArgumentError, match="out of range"):
        sparse.sparse_matrix_softmax(matrix)


def test_a_list_of_tensors_loses_no_digit(torch):
    items = [torch.tensor(1, dtype=torch.int8), 2.5, torch.tensor(2**-30 + 1, dtype=torch.float64)]
    assert opwright.math.segment_sum(items, [0, 1, 2]).tolist() == [1, 2.5, 2**-30 + 1]


def test_autocast_widens_what_would_not_fit(torch):
    table, weights = torch.ones(2, requires_grad=True), torch.ones(2, dtype=torch.bfloat16)
    for _ in range(2):
        with torch.autocast("cpu", torch.bfloat16):
            bags = opwright.sparse.embedding_bag(table, [0, 1], [0, 2], "sum", weights=weights)
            assert opwright.math.segment_sum(weights, [0, 0]).dtype == torch.bfloat16
        assert (bags.dtype, bags.tolist()) == (torch.float32, [2])
    with pytest.raises(TypeError, match="weights has dtype bfloat16"):
        opwright.sparse.embedding_bag(table, [0, 1], [0, 2], "sum", weights=weights)


@pytest.mark.filterwarnings("ignore")
def test_a_traced_size_follows_its_tensor(torch):
    def pool(x, nodes):
        return opwright.math.unsorted_segment_sum(x, [0, 2], nodes.size(0))

    traced = torch.jit.trace(pool, (torch.ones(2), torch.ones(3)))
    assert traced(torch.tensor([4.0, 5.0]), torch.ones(4)).tolist() == [4, 0, 5, 0]


def test_a_matrix_sees_each_step_of_its_parameter(torch):
    values, fixed = torch.nn.Parameter(torch.ones(1)), torch.ones(1)
    matrices = [opwright.CSRMatrix([0, 1], [0], x, (1, 1)) for x in (values, fixed)]
    with torch.no_grad():
        values += 1
        fixed += 1
    assert [matrix.values.tolist() for matrix in matrices] == [[2], [1]]
