"""Which calls go to the device, what their kernels get, and how often they wait for it."""

import copy
import subprocess
import sys
from functools import partial

import ml_dtypes
import numpy as np
import pytest
from markdown_it import MarkdownIt

import opwright
from gpu.transfers import ON_GPU, download, upload
from op_cases import assert_same
from opwright import CSRMatrix, InvalidArgumentError, raw_ops
from opwright_runtime._core import invocation
from opwright_runtime._core.errors import KernelError
from opwright_runtime.v1 import Argument, Kernel, Op
from support import ROOT

DATA = np.arange(600, dtype=np.float32).reshape(200, 3)
IDS = np.arange(200) // 50
MATRIX = CSRMatrix([0, 1, 2], [0, 1], [4.0, 9.0], (2, 2))


@pytest.fixture
def make_op(monkeypatch):
    """Another project's op, whose output has `n` elements."""

    def make(**kernels):
        monkeypatch.setattr(invocation, "resolve", kernels.get)
        return Op(
            "Demo",
            inputs=[
                Argument("x", "float64"),
                Argument("scale", "float64", shape="()"),
                Argument("n", "int64", shape="()"),
            ],
            outputs=[Argument("y", "float64", shape="(n)")],
            kernels=[Kernel(name, name) for name in kernels],
        )

    return make


def test_the_inputs_choose_the_backend_whatever_came_before(make_op, monkeypatch):
    monkeypatch.setenv("OPWRIGHT_BACKEND", "numpy")
    op, x = make_op(numpy=lambda x, s, n: x * s, cupy=lambda x, s, n: -x * s), np.ones(2)
    for _ in range(3):
        assert op.call(x, np.array(3.0), 2).tolist() == [3, 3]
    for _ in range(3):
        assert download(op.call(upload(x), np.array(3.0), 2)).tolist() == [-3, -3]
    assert op.call(x, np.array(3.0), 2).tolist() == [3, 3]


def test_a_kernel_gets_sizes_on_the_host_and_the_rest_on_the_device(make_op, cupy):
    seen = []
    op = make_op(cupy=lambda *inputs: seen.append(list(map(type, inputs))) or inputs[0])
    op.call(upload(np.ones(2)), 3, 2)
    op.call([1, 2], 3, upload(np.array(2)))
    assert seen == [[cupy.ndarray, cupy.ndarray, np.ndarray]] * 2


def test_outputs_are_checked_and_share_no_memory(make_op, cupy):
    x = upload(np.ones(3))
    assert not cupy.may_share_memory(make_op(cupy=lambda x, s, n: x[1:]).call(x, 1, 2), x)
    assert download(make_op(cupy=lambda x, s, n: [1, 2]).call(x, 1, 2)).tolist() == [1, 2]
    with pytest.raises(KernelError, match="has dtype int32, but must be float64"):
        make_op(cupy=lambda x, s, n: x.astype(np.int32)).call(x, 1, 3)
    with pytest.raises(KernelError, match="y is on a GPU, but the inputs are on the host"):
        make_op(numpy=lambda *_: x).call([1, 2, 3], 1, 3)


def test_an_op_with_only_a_cpu_kernel_refuses(make_op):
    with pytest.raises(TypeError, match=r"^Demo: there is no GPU kernel; move the inputs"):
        make_op(numpy=lambda x, s, n: x).call(upload(np.ones(2)), 1, 2)
    with pytest.raises(TypeError, match=r"^SparseMatrixOrderingAMD: there is no GPU kernel"):
        raw_ops.SparseMatrixOrderingAMD(input=upload(MATRIX))
    with pytest.raises(TypeError, match=r"^SparseMatrixSparseCholesky: there is no GPU kernel"):
        raw_ops.SparseMatrixSparseCholesky(input=upload(MATRIX), permutation=[0, 1], type="float64")


def test_strings_are_refused():
    with pytest.raises(
        TypeError, match="input_indices is on a GPU, but input_values holds strings"
    ):
        raw_ops.SparseReorder(
            input_indices=upload(np.array([[0]])), input_values=["a"], input_shape=[1]
        )


def test_mixed_devices_are_refused():
    with pytest.raises(
        TypeError, match=r"^SegmentSum: data is on a GPU, but segment_ids is on the"
    ):
        opwright.math.segment_sum(upload(DATA), IDS)
    with pytest.raises(TypeError, match="segment_ids is on a GPU, but data is on the host"):
        opwright.math.segment_sum(DATA[:2, 0], upload(IDS[:2]))
    with pytest.raises(TypeError, match="b is on a GPU, but a is on the host"):
        opwright.linalg.sparse.sparse_matrix_mat_mul(MATRIX, upload(np.eye(2)))
    with pytest.raises(TypeError, match="is a list of CuPy arrays"):
        opwright.math.segment_sum(list(upload(DATA)), upload(IDS))


def test_arrays_must_be_on_the_current_device(cupy):
    if ON_GPU and cupy.cuda.runtime.getDeviceCount() < 2:
        pytest.skip("needs two GPUs")
    with cupy.cuda.Device(1):
        inputs = upload([DATA, IDS])
        assert opwright.math.segment_sum(*inputs).device.id == 1
    with pytest.raises(TypeError, match="data is on GPU 1, but the current device is GPU 0"):
        opwright.math.segment_sum(*inputs)


def test_ids_of_another_integer_type_are_widened_where_that_is_exact():
    expected = opwright.math.segment_sum(DATA, IDS)
    for dtype in (np.uint8, np.uint64):
        assert_same(
            download(opwright.math.segment_sum(*upload([DATA, IDS.astype(dtype)]))), expected
        )
    with pytest.raises(InvalidArgumentError, match=r"\[1\] is 9223372036854775808, which does not"):
        opwright.math.segment_sum(*upload([DATA[:2], np.array([0, 2**63], np.uint64)]))


def test_a_bad_index_leaves_the_device_usable():
    with pytest.raises(InvalidArgumentError, match=r"indices\[1\] is 200, but must be at least 0"):
        opwright.sparse.embedding_bag(
            *upload([DATA, np.array([0, 200]), np.array([0, 2])]), mode="sum"
        )
    bags = opwright.sparse.embedding_bag(
        *upload([DATA, np.array([0, 1]), np.array([0, 2])]), mode="sum"
    )
    assert download(bags).tolist() == [[3, 5, 7]]


def test_the_main_ops_wait_for_a_verdict_and_a_size_at_most(reads):
    data, ids, offsets, matrix = upload([DATA, IDS, np.array([0, 9, 200]), MATRIX])
    dense, sparse = upload(np.eye(2)), opwright.linalg.sparse
    for expected, call in [
        ([1], lambda: opwright.sparse.embedding_bag(data, ids, offsets, mode="sum")),
        ([1], lambda: opwright.math.unsorted_segment_sum(data, ids, 4)),
        ([1, 8], lambda: opwright.math.segment_sum(data, ids)),
        ([1, 8], lambda: opwright.sparse.sparse_segment_mean(data, ids, ids)),
        (
            [1],
            lambda: raw_ops.SparseSegmentMeanGrad(
                grad=data, indices=ids, segment_ids=ids, output_dim0=4
            ),
        ),
        ([], lambda: sparse.sparse_matrix_mat_mul(matrix, dense)),
        ([], lambda: sparse.sparse_matrix_sampled_mat_mul(matrix, dense, dense)),
        ([], lambda: sparse.sparse_matrix_softmax(matrix)),
    ]:
        reads.clear()
        call()
        assert reads == expected


def test_a_long_sum_does_not_drift_and_repeats_its_bits(cupy):
    count = 2**25 if ON_GPU else 2**19
    inputs = cupy.full(count, 0.1, np.float32), cupy.zeros(count, np.int32)
    first, second = (download(opwright.math.segment_sum(*inputs)) for _ in range(2))
    assert first.tobytes() == second.tobytes()
    assert first[0] == pytest.approx(count * 0.1, rel=2e-5)


def test_integers_do_not_pass_through_floats():
    values = np.array([2**62 + 1, -(2**62) - 1])
    quotients = raw_ops.SparseDenseCwiseDiv(
        sp_indices=[[0], [1]], sp_values=upload(values), sp_shape=[2], dense=[2]
    )
    assert download(quotients).tolist() == [2**61, -(2**61)]


@pytest.mark.parametrize("mode", ["max", "var"])
def test_bfloat16_keeps_its_dtype_when_nans_are_skipped(mode):
    data = np.array([1, np.nan, 3, np.nan], ml_dtypes.bfloat16)
    reduce = partial(raw_ops.SegmentReduce, segment_ids=[0, 0, 0, 1], mode=mode, skip_nan=True)
    assert_same(download(reduce(data=upload(data))), reduce(data=data))


def test_a_reshape_that_needs_python_integers_is_refused():
    with pytest.raises(InvalidArgumentError, match="which only the CPU handles"):
        raw_ops.SparseReshape(
            input_indices=upload(np.array([[1, 1]])),
            input_shape=[2**40, 2**40],
            new_shape=[2**41, 2**39],
        )


def test_a_csr_matrix_lives_on_the_device(cupy):
    matrix = CSRMatrix(*upload([np.array([0, 2, 2]), np.array([1, 0]), np.ones(2)]), (2, 2))
    assert (matrix.device, MATRIX.device) == (cupy.cuda.Device(), "cpu")
    assert repr(matrix) == "<CSRMatrix 2x2 float64, 2 stored: (0, 0)=1.0, (0, 1)=1.0>"
    assert copy.copy(matrix).to_scipy().toarray().tolist() == [[1, 1], [0, 0]]
    with pytest.raises(InvalidArgumentError, match=r"indices\[1\] = 2 is out of range"):
        CSRMatrix(*upload([np.array([0, 2, 2]), np.array([1, 2]), np.ones(2)]), (2, 2))
    with pytest.raises(InvalidArgumentError, match=r"both name the position \(0, 1\)"):
        CSRMatrix(*upload([np.array([0, 2, 2]), np.array([1, 1]), np.ones(2)]), (2, 2))


@pytest.mark.skipif(not ON_GPU, reason="needs a GPU")
def test_work_follows_the_current_stream(cupy):
    with cupy.cuda.Stream(non_blocking=True):
        data = cupy.zeros((2**22, 16), np.float32)
        for _ in range(200):
            data += 1
        matrix = CSRMatrix(
            *upload([np.array([0, 1]), np.array([5]), data[0, :1].get()]), (1, 2**22)
        )
        for _ in range(200):
            data += 1  # still queued when the product, which never waits, is launched
        product = opwright.linalg.sparse.sparse_matrix_mat_mul(matrix, data)
        assert download(product).tolist() == [[200 * 400] * 16]


@pytest.mark.skipif(not ON_GPU, reason="needs a GPU")
def test_offsets_pass_32_bits(cupy):
    rows = 2**22 + 1
    data = cupy.ones((rows, 1024), np.int8)
    data[-1] = 5
    largest = opwright.math.segment_max(data, cupy.zeros(rows, np.int32))
    assert download(largest).tolist() == [[5] * 1024]


def test_cupy_is_not_imported_for_numpy_arrays(tmp_path):
    (tmp_path / "cupy.py").write_text("raise SystemExit('CuPy was imported')")
    code = "import os; os.environ['OPWRIGHT_BACKEND'] = 'numpy'; import opwright\n"
    code += f"import sys; sys.path.insert(0, {str(tmp_path)!r})\n"
    code += "assert opwright.math.segment_sum([1, 2], [0, 0]).tolist() == [3]"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_manual(capsys):
    page = MarkdownIt().parse((ROOT / "docs/gpu.md").read_text(encoding="utf-8"))
    scope = {}
    for token in page:
        if token.type == "fence" and token.info == "python":
            exec(token.content, scope)
        elif token.type == "fence":
            assert capsys.readouterr().out == token.content
    assert scope
