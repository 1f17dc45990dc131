"""Registered ops, their fakes, and `torch.compile`."""

import os
import subprocess
import sys

import numpy as np
import pytest

import opwright
from opwright_runtime._core.registry import load_ops
from torch_cases import CASES, bind

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("reference_backend")]
OPS = load_ops("opwright")
# The last case of an op has the most arguments. Each mode of an op has a gradient of its own.
DISTINCT = {f"{name}-{case.get('mode', '')}": (name, case) for name, case in CASES}


@pytest.fixture(autouse=True)
def fresh_compiler(torch):
    torch.compiler.reset()


@pytest.mark.parametrize(("name", "case"), DISTINCT.values(), ids=DISTINCT)
def test_opcheck(torch, name, case):
    from opwright_runtime._adapters.torch.library import adapt
    from opwright_runtime._adapters.torch.lowering import lower

    # To this check, a NaN in an output is a difference.
    case = {key: value for key, value in case.items() if key != "ddof"}
    case |= {"fill_value": 0.0} if "skip_nan" in case else {}
    keywords, _, variables = bind(torch, name, case)
    given, signature, adapted = keywords(*variables), OPS[name].signature, adapt(OPS[name])
    _, lowered = lower(
        adapted.schema, [given.get(x.name) for x in (*signature.inputs, *signature.parameters)]
    )
    leaves = torch.utils._pytree.tree_map_only(
        torch.Tensor, lambda x: x.detach().requires_grad_(x.requires_grad), lowered
    )
    checks = ["test_schema", "test_autograd_registration", "test_faketensor"]
    # The last check adds all outputs up in the dtype of the first, which must not be an integer.
    checks += ["test_aot_dispatch_dynamic"] * (signature.outputs[0].type not in ("int32", "int64"))
    if name in ("SparseReduceSum", "SparseReduceMax"):  # The rules do not give their rank.
        checks = checks[:2]
    op = getattr(torch.ops.opwright, name)
    results = torch.library.opcheck(op, tuple(leaves), test_utils=checks)
    assert set(results.values()) == {"SUCCESS"}


def same_when_compiled(torch, function, *calls, backend="aot_eager", **options):
    compiled = torch.compile(function, fullgraph=True, backend=backend, **options)
    for arguments in calls:
        variables = [x for x in arguments if getattr(x, "requires_grad", False)]
        got, expected = [
            (result := f(*arguments), torch.autograd.grad(result.square().sum(), variables))
            for f in (compiled, function)
        ]
        assert result.numel()
        torch.testing.assert_close(got, expected)


def attention(scores, values, ids, count):
    weights = opwright.math.segment_softmax(scores, ids, num_segments=count)
    return opwright.math.unsorted_segment_sum(weights[:, None] * values, ids, count)


def edges(torch, n, count):
    floats = [torch.randn(shape, requires_grad=True) for shape in [(n,), (n, 3)]]
    return *floats, torch.arange(n) % count, count


def test_inductor(torch):
    same_when_compiled(torch, attention, edges(torch, 9, 4), backend="inductor")


def test_sizes_may_change_without_compiling_again(torch):
    with torch._dynamo.config.patch(error_on_recompile=True):
        same_when_compiled(torch, attention, edges(torch, 9, 4), edges(torch, 20, 7), dynamic=True)


def test_after_repeated_numpy_calls(torch):
    for _ in range(3):
        attention(np.ones(2), np.ones((2, 3)), np.array([0, 1]), 2)
    same_when_compiled(torch, attention, edges(torch, 9, 4))


def test_lists_arrays_and_sizes_that_depend_on_data(torch):
    ids = np.array([0, 0, 2])

    def function(x, count):
        bags = opwright.sparse.embedding_bag(x, [2, 0, 0], [0, 1, 3], "mean", sparse_gradient=False)
        sums = opwright.math.unsorted_segment_sum(x, ids, count)
        rows, _ = opwright.sparse.sparse_segment_sum_grad_v2(x, ids, ids, 3)
        return bags.sum() + sums.sum() + rows.sum() + opwright.math.segment_max(x, ids)

    same_when_compiled(torch, function, (torch.randn(3, 2, requires_grad=True), torch.tensor(4)))


@pytest.mark.parametrize(
    ("backend", "mode", "weights"),
    [("inductor", "mean", None), ("aot_eager", "max", None), ("aot_eager", "sum", [1, 2, 3])],
)
def test_a_sparse_gradient_stays_sparse(torch, backend, mode, weights):
    def function(table, indices):
        return opwright.sparse.embedding_bag(
            table, indices, [0, 2, 3], mode, weights=weights, sparse_gradient=True
        ).sum()

    tables = []
    for run in function, torch.compile(function, fullgraph=True, backend=backend):
        table = torch.nn.Parameter(torch.arange(8.0).reshape(4, 2))
        optimizer = torch.optim.SparseAdam([table])
        run(table, torch.tensor([3, 1, 3])).backward()
        optimizer.step()
        tables.append((table.detach(), table.grad.coalesce()))
    torch.testing.assert_close(*tables)


def test_csr_matrices(torch):
    sparse = opwright.linalg.sparse

    def function(x, graph):
        weights = sparse.sparse_matrix_softmax(sparse.sparse_matrix_sampled_mat_mul(graph, x, x.T))
        return sparse.sparse_matrix_mat_mul(weights, x) + sparse.sparse_matrix_mat_mul(graph, x)

    x = torch.randn(2, 3, dtype=torch.float64, requires_grad=True)
    graphs = [opwright.CSRMatrix([0, n, 3], [n % 2, n // 2, 1], [1, 2, 3], (2, 2)) for n in (1, 2)]
    same_when_compiled(torch, function, *[(x, graph) for graph in graphs])


def test_an_op_without_a_gradient_compiles(torch):
    @torch.compile(fullgraph=True, backend="aot_eager")
    def function(values):
        return opwright.math.segment_arg_max(values, [0, 0], num_segments=1)

    assert function(torch.tensor([1.0, 2.0], requires_grad=True)).tolist() == [1]


def test_export(torch):
    class Layer(torch.nn.Module):
        def forward(self, scores, values, ids):
            return attention(scores, values, ids, 4)

    arguments = edges(torch, 9, 4)[:3]
    program = torch.export.export(Layer(), arguments)
    assert "opwright.SegmentSoftmax" in str(program.graph)
    torch.testing.assert_close(program.module()(*arguments), Layer()(*arguments))
    scores, values, ids = arguments
    batch = torch.stack([scores, -scores])
    found, expected = (
        torch.vmap(f, (0, None, None))(batch, values, ids) for f in (program.module(), Layer())
    )
    torch.testing.assert_close(found, expected)


@pytest.mark.parametrize("fullgraph", [False, True])
def test_a_size_that_is_a_tensor(torch, fullgraph):
    @torch.compile(fullgraph=fullgraph, backend="aot_eager")
    def pool(x, ids):
        return opwright.math.segment_reduce(x, ids, "mean", num_segments=ids.max() + 1)

    x = torch.tensor([1.0, 3.0], requires_grad=True)
    assert pool(x, torch.tensor([0, 0])).tolist() == [2]
    pool(x, torch.tensor([1, 0])).backward(torch.tensor([5.0, 6.0]))
    assert x.grad.tolist() == [6, 5]


def test_a_size_that_is_read_from_a_tensor(torch):
    def pool(x, ids):
        count = ids.max().item() + 1
        sums = opwright.math.unsorted_segment_sum(x, ids, count)
        return sums + opwright.math.segment_reduce(x, ids, "max", num_segments=count)

    same_when_compiled(torch, pool, (torch.randn(3, requires_grad=True), torch.tensor([1, 0, 1])))


def test_transforms_inside_a_graph(torch):
    def loss(x):
        return opwright.math.unsorted_segment_max(x, [0, 0, 1], 2).square().sum()

    function, batch = torch.vmap(torch.func.grad(loss)), torch.randn(2, 3)
    compiled = torch.compile(function, fullgraph=True, backend="aot_eager")
    torch.testing.assert_close(compiled(batch), function(batch))


@pytest.mark.parametrize("imports", ["torch, opwright", "opwright, torch"])
def test_an_exported_program_loads_in_a_new_process(torch, tmp_path, imports):
    class Layer(torch.nn.Module):
        def forward(self, x):
            return opwright.math.unsorted_segment_sum(x, [0, 0], 1)

    torch.export.save(torch.export.export(Layer(), (torch.ones(2),)), tmp_path / "layer.pt2")
    program = (
        f"import {imports}; assert torch.export.load('layer.pt2').module()(torch.ones(2)) == 2"
    )
    environment = os.environ | {"OPWRIGHT_BACKEND": "numpy"}
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=environment, check=True)
