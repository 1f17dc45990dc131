"""Every gradient against finite differences, and what those cannot show."""

import itertools
import math
import operator

import numpy as np
import pytest

import opwright
from op_cases import OPS, random_case
from opwright import raw_ops
from opwright_codegen import pipeline
from opwright_runtime._adapters._common import take_out
from opwright_runtime._core.registry import load_ops
from support import ROOT
from torch_cases import CASES, IDS, bind

pytestmark = pytest.mark.usefixtures("reference_backend")


def test_every_op_with_a_gradient_has_a_case():
    differentiable = {name for name, op in load_ops("opwright").items() if op.gradient}
    assert {name for name, _ in CASES} == differentiable


@pytest.mark.slow
@pytest.mark.parametrize(("name", "case"), CASES, ids=IDS)
def test_first_and_second_derivatives(torch, name, case):
    torch.manual_seed(0)
    _, function, variables = bind(torch, name, case)
    assert torch.autograd.gradcheck(function, variables)
    # The fast mode cannot take a gradient that is constant, as a pattern's is.
    assert torch.autograd.gradgradcheck(function, variables, fast_mode="pattern" not in case)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "case"), CASES, ids=IDS)
def test_forward_mode_and_vectorized_jacobians_agree_with_backward(torch, name, case):
    torch.manual_seed(0)
    _, function, variables = bind(torch, name, case)
    outputs = function(*variables)
    batches = [torch.randn(2, *y.shape, dtype=y.dtype) for y in outputs]
    first = [batch[0] for batch in batches]
    grads = torch.autograd.grad(outputs, variables, first, retain_graph=True)
    batched = torch.autograd.grad(outputs, variables, batches, is_grads_batched=True)
    torch.testing.assert_close([batch[0] for batch in batched], list(grads))

    def inner(left, right):
        return sum((x.conj() * y).real.sum() for x, y in zip(left, right, strict=True))

    steps = tuple(map(torch.randn_like, variables))
    _, tangents = torch.func.jvp(function, tuple(variables), steps)
    torch.testing.assert_close(inner(first, tangents), inner(grads, steps))


def test_forward_mode_nests(torch):
    def ours(x):
        return opwright.math.unsorted_segment_prod(x.sin(), [0, 1, 0], 2).square().sum()

    def theirs(x):
        return (x[0].sin() * x[2].sin()).square() + x[1].sin().square()

    x, func, forward_ad = torch.tensor([0.3, 0.5, 0.7]), torch.func, torch.autograd.forward_ad
    expected = func.hessian(theirs)(x)
    for outer, inner in itertools.product([func.jacfwd, func.jacrev], repeat=2):
        torch.testing.assert_close(outer(inner(ours))(x), expected)
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(x.requires_grad_(), torch.tensor([1.0, 0, 0]))
        (slope,) = torch.autograd.grad(ours(dual), dual)
        torch.testing.assert_close(forward_ad.unpack_dual(slope).tangent, expected[0])


# These read the other side's values only to find ties, which their cases lack.
WITHOUT_TIES = [pair for pair in CASES if not pair[0].startswith("SparseSparseM")]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "case"), WITHOUT_TIES)
def test_a_gradient_reads_all_the_floats_that_it_keeps(torch, name, case):
    """For each input on its own, spoiling any one of them changes the gradient."""
    _, function, variables = bind(torch, name, case)
    for variable in variables:
        kept = []

        def pack(tensor, kept=kept):
            kept.append(box := [tensor.detach()])
            return box

        with torch.autograd.graph.saved_tensors_hooks(pack, operator.itemgetter(0)):
            outputs = function(*[x if x is variable else x.detach() for x in variables])
        torch.manual_seed(0)
        upstream = list(map(torch.randn_like, outputs))

        def gradient(outputs=outputs, variable=variable, upstream=upstream):
            return torch.autograd.grad(outputs, variable, upstream, retain_graph=True)[0]

        expected = gradient()
        for box in kept:
            if (tensor := box[0]).is_floating_point() or tensor.is_complex():
                spoiled = [-tensor.nan_to_num(), tensor * math.nan, tensor * 0 + 100]
                found = [gradient() for box[0] in spoiled]
                assert not all(x.allclose(expected, equal_nan=True) for x in found), tensor
                box[0] = tensor


@pytest.mark.parametrize(
    "maximum",
    [
        lambda x: opwright.math.segment_max(x, [0, 0, 0, 1]),
        lambda x: -opwright.math.unsorted_segment_min(-x, [1, 1, 1, 0], 2),
        lambda x: opwright.math.segment_reduce(x, [0, 0, 0, 1], "max"),
        lambda x: opwright.sparse.embedding_bag(x, [0, 1, 2, 3], [0, 3, 4], "max"),
    ],
)
@pytest.mark.parametrize("peak", [5.0, math.inf, math.nan])
def test_ties_share_equally(torch, maximum, peak):
    x = torch.tensor([peak, 1, peak, 2], requires_grad=True)
    maximum(x).backward(torch.ones(2))
    assert x.grad.tolist() == [0.5, 0, 0.5, 1]


def test_what_is_left_out_or_masked_gets_zero(torch):
    x = torch.tensor([2, math.nan, 3], requires_grad=True)
    opwright.math.unsorted_segment_prod(x, [0, -1, 0], 1).backward()
    assert x.grad.tolist() == [3, 0, 2]
    for op in opwright.math.segment_softmax, opwright.math.segment_log_sum_exp:
        x = torch.tensor([-math.inf, -math.inf, 1], requires_grad=True)
        result = op(x, [0, 1, 1])
        result.backward(torch.ones_like(result))
        assert x.grad[:2].tolist() == [0, 0]


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_half_precision_counts_a_long_segment(torch, dtype):
    for mode in "mean", "max":
        x = torch.ones(2**17, dtype=getattr(torch, dtype), requires_grad=True)
        result = opwright.math.segment_reduce(x, torch.zeros(2**17, dtype=torch.int32), mode)
        result.backward(torch.full_like(result, 1024))
        assert result.dtype == x.dtype
        assert x.grad.unique().tolist() == [2**-7]


LOOKUPS = ("SparseSegment", "EmbeddingBag")
BAGS = [(name, case) for name, case in CASES if name.startswith(LOOKUPS) and "data" in case]


@pytest.mark.parametrize(("name", "case"), BAGS)
def test_a_sparse_gradient_lists_the_rows_that_were_used(torch, name, case):
    grads = []
    for is_sparse in False, True:
        _, function, variables = bind(torch, name, {**case, "sparse_gradient": is_sparse})
        function(*variables)[0].square().sum().backward()
        grads.append(variables[0].grad)
    assert grads[1].is_sparse and not grads[0].is_sparse
    assert grads[1].coalesce().indices().tolist() == [[0, 1, 3]]
    torch.testing.assert_close(grads[1].to_dense(), grads[0])


def test_empty_inputs_have_empty_gradients(torch):
    none = np.empty(0, np.int64)
    for call in (
        lambda x: opwright.math.segment_mean(x, none),
        lambda x: opwright.math.segment_softmax(x, none),
        lambda x: opwright.math.unsorted_segment_max(x, none, 2),
        lambda x: opwright.sparse.embedding_bag(x, none, [0, 0], "mean", weights=x[:, 0]),
    ):
        x = torch.ones(0, 3, requires_grad=True)
        call(x).sum().backward()
        assert x.grad.shape == (0, 3)


def test_nothing_is_silently_detached(torch):
    values = torch.ones(2, requires_grad=True)
    matrix = opwright.CSRMatrix([0, 1, 2], [0, 1], values, (2, 2))
    cholesky = opwright.linalg.sparse.sparse_matrix_sparse_cholesky
    factor = cholesky(matrix, [0, 1])
    with pytest.raises(NotImplementedError, match=r"Cholesky has no gradient .* input"):
        factor.values.sum().backward()
    with pytest.raises(NotImplementedError, match=r"Cholesky has no gradient .* input"):
        torch.func.jvp(
            lambda x: cholesky(matrix.with_values(x), [0, 1]).values, (values,), (values,)
        )


def test_an_output_may_be_written_to_unless_the_gradient_reads_it(torch):
    x = torch.tensor([-1.0, 2.0], requires_grad=True)
    opwright.math.segment_sum(x, [0, 1]).relu_().sum().backward()
    assert x.grad.tolist() == [0, 1]
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        opwright.math.segment_softmax(x, [0, 0]).mul_(2).sum().backward()


def test_numpy_ids_may_be_reused_before_backward(torch):
    x, ids = torch.ones(2, requires_grad=True), np.array([0, 1])
    result = opwright.math.unsorted_segment_sum(x, ids, 2)
    ids[:] = 0
    result.backward(torch.tensor([3.0, 4.0]))
    assert x.grad.tolist() == [3, 4]


@pytest.mark.filterwarnings("ignore:Sparse")
def test_every_kind_of_sparse_matrix_multiplies_a_tensor(torch):
    dense = torch.tensor([[1.0, 0, 2], [0, 3, 0]], dtype=torch.float64, requires_grad=True)
    ours = opwright.CSRMatrix([0, 2, 3], [0, 2, 1], [1, 2, 3], (2, 3))
    for a in ours, ours.to_scipy(), dense.to_sparse(), dense.to_sparse_csr():
        b, dense.grad = torch.ones(3, 1, dtype=torch.float64, requires_grad=True), None
        raw_ops.SparseMatrixMatMul(a=a, b=b).sum().backward()
        assert b.grad.tolist() == [[1], [3], [2]]
        if isinstance(a, torch.Tensor):
            assert dense.grad.tolist() == [[1, 0, 1], [0, 1, 0]]


def test_torch_func_grad(torch):
    def loss(x):
        return opwright.math.segment_mean(x, [0, 0, 1]).square().sum()

    assert torch.func.grad(loss)(torch.tensor([1.0, 3, 5])).tolist() == [2, 2, 10]


def test_every_op_from_floats_to_floats_has_a_gradient_or_says_why_not():
    project = pipeline.load(ROOT).project
    for op in project.ops:
        if all(any("float32" in op.dtypes(x) for x in side) for side in (op.inputs, op.outputs)):
            assert op.gradient or "no gradient" in op.description, op.name


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name, op in OPS.items() if op.gradient])
def test_on_random_arguments_some_of_them_empty(torch, name):
    """Along one direction, from values that do not tie."""
    rng, op = np.random.default_rng(0), OPS[name]
    for _ in range(12):
        inputs, attrs = random_case(op, rng, "float64")
        fixed = {"thresh": 0.0} if "thresh" in inputs else {}
        arrays, nest = take_out({k: v for k, v in inputs.items() if k not in fixed}, np.ndarray)
        floats = [i for i, array in enumerate(arrays) if array.dtype == np.float64]

        def function(*values, arrays=arrays, nest=nest, floats=floats, fixed=fixed, attrs=attrs):
            given = dict(enumerate(arrays)) | dict(zip(floats, values, strict=True))
            outputs = op.run(nest(given.values()) | fixed, attrs)
            found = [y for y in take_out(outputs, torch.Tensor)[0] if y.dtype == torch.float64]
            return sum(
                (y.nan_to_num(0, 0, 0).clamp(-1e6, 1e6).sin().sum() for y in found),
                0 * values[0].sum(),
            )

        point = [
            torch.tensor(rng.uniform(0.5, 2, arrays[i].shape), requires_grad=True) for i in floats
        ]
        try:
            total = function(*point)
        except opwright.InvalidArgumentError:
            continue
        steps = [torch.tensor(rng.uniform(-1e-7, 1e-7, x.shape)) for x in point]
        grads = torch.autograd.grad(total, point, materialize_grads=True)
        ahead, behind = (
            function(*[x + way * d for x, d in zip(point, steps, strict=True)]) for way in (1, -1)
        )
        slope = sum((g.to_dense() * d).sum() for g, d in zip(grads, steps, strict=True))
        torch.testing.assert_close((ahead - behind) / 2, slope, rtol=1e-4, atol=1e-12)
