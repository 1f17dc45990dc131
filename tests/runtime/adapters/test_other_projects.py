"""The adapters know no op: all that they do follows from the specs."""

import sys

import numpy as np
import pytest


@pytest.fixture
def theirs(theirs):
    return theirs.raw_ops


@pytest.fixture
def reach(reach):
    return reach.raw_ops


def test_a_gradient_that_is_an_op(torch, theirs):
    x = torch.tensor([1.0, -2.0], dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(lambda x: theirs.Square(x=x, lambda_=3), x)
    assert torch.ops.theirs.Square(x, 2.0).tolist() == [2, 8]
    with pytest.raises(NotImplementedError, match=r"Crooked: .* SquareGrad, do not line up"):
        theirs.Crooked(z=x).sum().backward()


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_nothing_is_copied(torch, theirs, dtype):
    x = torch.arange(8, dtype=getattr(torch, dtype))[1::2].requires_grad_()
    y = theirs.Spy(x=x)
    assert sys.modules["theirs_kernels"].addresses == [x.data_ptr(), y.data_ptr()]
    assert (y.dtype, y.add_(1).tolist()) == (x.dtype, [3, 7, 11, 15])


def test_autograd_learns_of_a_write(torch, theirs):
    x, weights = torch.ones(2), torch.ones(2, requires_grad=True)
    product = x * weights
    assert theirs.Bump(x=x) is None
    assert x.tolist() == [2, 2]
    with pytest.raises(RuntimeError, match="inplace"):
        product.sum().backward()
    with pytest.raises(NotImplementedError, match="writes to an input"):
        theirs.Bump(x=weights)


def test_lists(torch, reach):
    parts = [torch.randn(2, n, dtype=torch.float64, requires_grad=True) for n in (1, 3)]
    assert torch.autograd.gradcheck(
        lambda a, b: reach.Concat(parts=[a, np.ones((2, 1)), b], axis=1), parts
    )
    assert [x.shape for x in reach.Split(x=torch.empty(6, 5, device="meta"), count=2)] == [
        (3, 5)
    ] * 2
    with pytest.raises(TypeError, match="parts must be a list"):
        reach.Concat(parts=torch.ones(2, 2))


def test_ops_that_cannot_be_registered(torch, reach):
    x = torch.tensor([1.0, 2.0])
    y, clipped = reach.Affine(x=x, scale=2)
    assert (y.tolist(), clipped) == ([2, 4], None)
    assert reach.Narrow(x=torch.tensor([3])).tolist() == [3]
    assert reach.Fill(dims=torch.tensor([2]), dtype=torch.int8).dtype == torch.int8
    assert reach.Pick(box=reach.Pack(x=x), positions=torch.tensor([1])).tolist() == [2]
    with pytest.raises(NotImplementedError, match="opaque value"):
        reach.Pack(x=x.requires_grad_())
    with pytest.raises(NotImplementedError, match="Affine has no gradient with respect to x"):
        reach.Affine(x=x, scale=2).y.sum().backward()


@pytest.mark.slow
def test_they_compile_or_break_the_graph(torch, theirs, reach):
    x = torch.tensor([1.0, 2.0], dtype=torch.float64, requires_grad=True)
    whole = torch.compile(
        lambda x: reach.Concat(parts=[theirs.Square(x=x, lambda_=0.5), x]),
        fullgraph=True,
        backend="aot_eager",
    )
    whole(x).sum().backward()
    assert x.grad.tolist() == [2, 3]
    broken = torch.compile(lambda x: reach.Affine(x=x + 1, scale=2).y + 1, backend="aot_eager")
    assert broken(x.detach()).tolist() == [5, 7]
    unforeseen = torch.compile(lambda x: theirs.Halves(x=x + 1)[-1] + 1, backend="aot_eager")
    assert unforeseen(torch.ones(4)).tolist() == [3]


def test_results_that_combine_by_a_word(da, theirs):
    x = np.random.default_rng(0).integers(-99, 0, (6, 3, 2))
    lazy = theirs.ColumnMax(x=da.from_array(x, ((2, 0, 4), (1, 2), (1, 1))))
    assert lazy.chunks == ((1, 2),)
    assert lazy.compute().tolist() == x.max((0, 2)).tolist()
    assert theirs.Dot(a=da.arange(20.0, chunks=3), b=da.ones(20, chunks=7)).compute() == 190
