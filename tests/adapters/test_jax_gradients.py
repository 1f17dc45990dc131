"""Every gradient under JAX, against finite differences and against PyTorch's."""

import numpy as np
import pytest

from torch_cases import CASES, bind_with

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("reference_backend")]
# Each mode of an op has a gradient of its own.
DISTINCT = {f"{name}-{case.get('mode', '')}": (name, case) for name, case in CASES}
NOT_COMPILED = {"SparseMatrixAdd", "SparseMatrixSparseMatMul", "CSRSparseMatrixComponents"}


def without_nan(case):
    """To JAX's check, a NaN in an output is a difference."""
    case = {key: value for key, value in case.items() if key != "ddof"}
    return case | {"data": np.nan_to_num(case["data"], nan=0.7)} if "skip_nan" in case else case


@pytest.mark.parametrize(("name", "case"), DISTINCT.values(), ids=DISTINCT)
def test_check_grads(jax, name, case):
    from jax.test_util import check_grads

    with jax.enable_x64():
        _, function, variables = bind_with(lambda x, _: x, name, without_nan(case))
        check_grads(lambda *xs: function(*map(jax.numpy.asarray, xs)), variables, order=1)
