"""CUDA tensors give what CPU tensors give, gradients included, on PyTorch's stream."""

import pytest

import opwright
from gpu.transfers import ON_GPU
from torch_cases import CASES, IDS, bind

pytestmark = pytest.mark.skipif(not ON_GPU, reason="needs a GPU")


@pytest.fixture(scope="module")
def torch():
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    return torch


@pytest.mark.parametrize(("name", "case"), CASES, ids=IDS)
def test_outputs_and_gradients(torch, name, case):
    def run(device):
        _, function, variables = bind(torch, name, case, device)
        outputs = function(*variables)
        loss = sum(x.abs().nan_to_num().square().sum() for x in outputs)
        return *outputs, *torch.autograd.grad(loss, variables, materialize_grads=True)

    actual = run("cuda")
    assert all(x.is_cuda for x in actual)
    torch.testing.assert_close(actual, run("cpu"), check_device=False, equal_nan=True)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_lists_join_a_tensor_and_a_sparse_gradient_stays_on_the_device(torch, dtype):
    table = torch.ones(9, 8, dtype=getattr(torch, dtype), device="cuda", requires_grad=True)
    bags = opwright.sparse.embedding_bag(table, [7, 2, 7], [0, 2, 3], "sum", sparse_gradient=True)
    bags.sum().backward()
    assert (bags.dtype, bags[:, 0].tolist()) == (table.dtype, [2, 1])
    assert table.grad.is_cuda and table.grad.is_sparse
    assert table.grad.to_dense()[:, 0].tolist() == [0, 0, 1, 0, 0, 0, 0, 2, 0]


def test_mixed_devices_are_refused(torch):
    with pytest.raises(TypeError, match="segment_ids is on a GPU, but data is on the host"):
        opwright.math.segment_sum(torch.ones(2, 2), torch.zeros(2, dtype=torch.int32).cuda())


def test_work_follows_the_current_stream(torch):
    with torch.cuda.stream(torch.cuda.Stream()):
        ids = torch.zeros(2**22, dtype=torch.int32, device="cuda")
        data = torch.zeros(2**22, 16, device="cuda")
        for step in range(1, 4):
            for _ in range(200):
                data += 1
            assert opwright.math.segment_min(data, ids).tolist() == [[200 * step] * 16]


def test_a_compiled_graph(torch):
    def attention(scores, values, ids):
        weights = opwright.math.segment_softmax(scores, ids, num_segments=4)
        return opwright.math.unsorted_segment_sum(weights[:, None] * values, ids, 4)

    floats = [torch.randn(shape, device="cuda", requires_grad=True) for shape in [(9,), (9, 3)]]
    ids = torch.arange(9, device="cuda") % 4
    compiled, eager = [
        (result := f(*floats, ids), torch.autograd.grad(result.square().sum(), floats))
        for f in (torch.compile(attention, fullgraph=True), attention)
    ]
    torch.testing.assert_close(compiled, eager)
