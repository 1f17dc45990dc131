"""Every gradient under JAX."""

import numpy as np
import pytest

from op_cases import OPS
from torch_cases import CASES, bind, bind_with

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("reference_backend")]
# The last case of an op has the most arguments. Each mode of an op has a gradient of its own.
DISTINCT = {f"{name}-{case.get('mode', '')}": (name, case) for name, case in CASES}
# The sizes of their outputs depend on the positions in a matrix, which here are traced.
NOT_COMPILED = {"SparseMatrixAdd", "SparseMatrixSparseMatMul", "CSRSparseMatrixComponents"}


def plain(name, case):
    """With no NaN, which is a difference to these checks, and with every size."""
    if "skip_nan" in case:
        case = case | {"data": np.nan_to_num(case["data"], nan=0.7)}
    inputs = {x.name for x in OPS[name].signature.inputs}
    if inputs >= {"num_segments", "segment_ids"} and np.max(case["segment_ids"]) < 100:
        case = {"num_segments": int(np.max(case["segment_ids"])) + 1} | case
    if "fill_value" in inputs:
        case = {"fill_value": 0.0} | case
    return {key: value for key, value in case.items() if key != "ddof"}


@pytest.mark.parametrize(("name", "case"), DISTINCT.values(), ids=DISTINCT)
def test_check_grads(jax, name, case):
    from jax.test_util import check_grads

    _, call, variables = bind_with(lambda x, _: x, name, plain(name, case))

    def function(*values):
        return call(*map(jax.numpy.asarray, values))

    with jax.enable_x64():
        check_grads(function if name in NOT_COMPILED else jax.jit(function), variables, order=1)


@pytest.mark.parametrize("key", ["SegmentProd-", "EmbeddingBag-sqrtn", "SparseMatrixMul-"])
def test_with_x64_off_they_are_pytorchs(jax, torch, key):
    def loss(function):
        return lambda *values: sum((abs(y) ** 2).sum() for y in function(*values))

    _, function, variables = bind(torch, *DISTINCT[key])
    expected = torch.autograd.grad(loss(function)(*variables), variables)
    _, function, variables = bind_with(lambda x, _: jax.numpy.asarray(x), *DISTINCT[key])
    found = jax.jit(jax.grad(loss(function), tuple(range(len(variables)))))(*variables)
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours.conj(), theirs.resolve_conj(), rtol=1e-4, atol=1e-5)
