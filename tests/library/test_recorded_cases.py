import numpy as np
import pytest

from op_cases import OPS, assert_same, decode, op_on, recorded_cases


def run(name, backend, case):
    op = op_on(name, backend)
    args = {key: decode(value) for key, value in case["args"].items()}
    inputs = {x.name: args.pop(x.name) for x in op.signature.inputs}
    if "error" in case:
        with pytest.raises((ValueError, TypeError), match=f"^{name}: "):
            op.run(inputs, args)
        return
    actual, expected = op.run(inputs, args), decode(case["outputs"])
    if name == "SparseMatrixOrderingAMD":  # any permutation is right
        actual, expected = [np.sort(actual[0])], [np.sort(expected[0])]
    assert_same(actual, expected)


def compiled(name):
    return any(kernel.backend == "numba" for kernel in OPS[name].kernels)


# Compiling for every dtype takes minutes.
@pytest.mark.parametrize(
    ("name", "backend"),
    [(name, "numpy") for name in recorded_cases()]
    + [pytest.param(x, "numba", marks=pytest.mark.slow) for x in recorded_cases() if compiled(x)],
)
def test_recorded_cases(name, backend):
    for case in recorded_cases()[name]:
        try:
            run(name, backend, case)
        except BaseException as error:
            error.add_note(f"in the case {case['id']}: {case.get('why', '')}")
            raise
