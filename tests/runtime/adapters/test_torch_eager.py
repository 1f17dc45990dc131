"""A call on plain tensors skips PyTorch's dispatcher, and nothing else changes."""

import os
import subprocess
import sys

import numpy as np
import pytest

import opwright


def total(data, ids=None):
    ids = sys.modules["torch"].tensor([1, 0, 1]) if ids is None else ids
    return opwright.math.unsorted_segment_sum(data, ids, 2)


def test_a_plain_call_is_recorded_without_the_dispatcher(torch):
    data = torch.nn.Parameter(torch.tensor([1.0, 2, 4]))
    result = total(data, torch.tensor([1, -1, 1]))
    assert (result.tolist(), result.grad_fn.name()) == ([0, 5], "UnsortedSegmentSumBackward")
    (gradient,) = torch.autograd.grad(result.square().sum(), data, create_graph=True)
    assert gradient.tolist() == [10, 0, 10]
    assert torch.autograd.grad(gradient.sum(), data)[0].tolist() == [4, 0, 4]


def test_whatever_watches_still_sees_the_op(torch):
    seen = []

    class Dispatches(torch.utils._python_dispatch.TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            seen.append(str(function))
            return function(*args, **kwargs or {})

    class Functions(torch.overrides.TorchFunctionMode):
        __torch_function__ = Dispatches.__torch_dispatch__

    for mode in (Dispatches, Functions):
        with mode():
            total(torch.ones(3))
    assert seen.count("opwright.UnsortedSegmentSum.default") == 2
    with torch.profiler.profile() as profile:
        total(torch.ones(3))
    assert "opwright::UnsortedSegmentSum" in [event.name for event in profile.events()]


def test_lazy_views_and_other_layouts_keep_their_values(torch):
    data = torch.tensor([1j, 2j, 4j])
    assert total(data.conj()).tolist() == [-2j, -5j]
    assert total(data.conj().imag).tolist() == [-2, -5]
    assert total(torch.arange(6.0)[::2]).tolist() == [2, 4]
    assert total(torch.ones(1).expand(3)).tolist() == [1, 2]
    assert total(torch.ones(3, dtype=torch.bfloat16)).tolist() == [1, 2]
    with torch.inference_mode():
        assert total(torch.ones(3)).tolist() == [1, 2]


def test_an_input_is_neither_pinned_nor_safe_to_overwrite(torch):
    data, ids = torch.ones(3, requires_grad=True), torch.tensor([1, 0, 1])
    result = total(data, ids)
    ids.resize_(100)[0] = 0
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        result.sum().backward()


def test_a_matrix_of_tensors_is_not_taken_for_the_constant_that_came_before(torch):
    matrix = opwright.CSRMatrix([0, 1, 2], [0, 1], np.float32([2, 3]), (2, 2))
    fuller = opwright.CSRMatrix([0, 2, 3], [0, 1, 1], np.float32([2, 1, 3]), (2, 2))
    times, vector = opwright.raw_ops.SparseMatrixMatVec, np.ones(2, np.float32)
    assert [times(a=a, b=vector).tolist() for a in [matrix] * 3 + [fuller]] == [[2, 3]] * 3 + [
        [3, 3]
    ]
    trainable = matrix.with_values(torch.tensor([5.0, 7], requires_grad=True))
    assert times(a=trainable, b=vector).requires_grad


def test_a_traced_gradient_serves_other_ids(torch):
    def gradient(data, ids):
        return torch.autograd.grad(total(data, ids).sum(), data)[0]

    data = torch.ones(3, requires_grad=True)
    graph = torch.fx.experimental.proxy_tensor.make_fx(gradient)(data, torch.tensor([1, 0, 1]))
    assert graph(data, torch.tensor([0, -1, 1])).tolist() == [1, 0, 1]


def test_a_rule_for_autocast_applies_to_every_call(torch):
    with torch.library._scoped_library("opwright", "FRAGMENT") as library:
        name = "opwright::UnsortedSegmentSum"
        torch.library.register_autocast(name, "cpu", torch.bfloat16, lib=library)
        with torch.autocast("cpu"):
            assert [total(torch.ones(3)).dtype for _ in range(2)] == [torch.bfloat16] * 2


WITHOUT_PRIVATE_CALLS = """
from unittest import mock
import torch

with mock.patch("operator.attrgetter", side_effect=AttributeError):
    from opwright_runtime._adapters.torch import private
from opwright import torch_scatter

x, ids = torch.tensor([1.0, 2, 4], requires_grad=True), torch.tensor([1, 0, 1])
assert private.is_watched() and not private.is_dense_on_cpu(x)
for reduce, slopes in {"mean": [0.5, 1, 0.5], "max": [0, 1, 1]}.items():
    loss = lambda x: torch_scatter.scatter(x, ids, reduce=reduce).sum()
    assert torch.autograd.grad(loss(x), x)[0].tolist() == slopes
    assert torch.vmap(torch.func.grad(loss))(torch.stack([x, x])).tolist() == [slopes] * 2
    assert torch.func.jacfwd(loss)(x).tolist() == slopes
"""


@pytest.mark.slow
def test_a_pytorch_without_its_private_calls_gives_the_same(torch):
    environment = os.environ | {"OPWRIGHT_BACKEND": "numpy"}
    subprocess.run([sys.executable, "-c", WITHOUT_PRIVATE_CALLS], env=environment, check=True)
