"""Every op on the device, through the real dispatch, against the reference on the host."""

import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpu.transfers import ON_GPU, download, has_strings, upload
from library.test_properties import broken_values, usual_dtype
from op_cases import (
    OPS,
    assert_same,
    data_dtypes,
    decode,
    example_cases,
    op_on,
    random_case,
    recorded_cases,
)
from opwright_codegen.testing.cases import Case

HOST_ONLY = {name for name, op in OPS.items() if all(x.backend != "cupy" for x in op.kernels)}
every_op = pytest.mark.parametrize("name", sorted(OPS.keys() - HOST_ONLY))


def check(name, case, lay_out=lambda inputs: inputs):
    """The device gives the reference's outputs, or its refusal word for word."""
    if has_strings(case.inputs):
        return None
    inputs = lay_out(upload(case.inputs))
    try:
        expected = op_on(name, "numpy").run(*case)
    except (ValueError, TypeError) as error:
        with pytest.raises(type(error)) as refusal:
            OPS[name].run(inputs, case.attrs)
        assert str(refusal.value) == str(error)
        return None
    reads = getattr(sys.modules["cupy"], "reads", [])
    reads.clear()
    outputs = OPS[name].run(inputs, case.attrs)
    largest_read = max(reads, default=0)
    assert_same(outputs := download(outputs), expected, slack=4)
    assert_same(download(list(inputs.values())), list(case.inputs.values()), slack=0)
    return outputs, largest_read


@pytest.mark.slow
@every_op
def test_examples(name):
    for case in example_cases(name):
        check(name, case)


@every_op
def test_a_broken_value_rule_gives_the_message_of_the_cpu(name):
    for case in example_cases(name):
        for argument, bad in broken_values(OPS[name], case):
            assert check(name, Case(case.inputs | {argument: bad}, case.attrs)) is None


@every_op
@settings(max_examples=100 if ON_GPU else 5)
@given(seed=st.integers(0, 2**32))
def test_random_arguments(name, seed):
    sizes = (0, 1, 2, 3, 4, 9) if ON_GPU else (0, 1, 3, 5)  # Even widths need more builds.
    check(name, random_case(OPS[name], np.random.default_rng(seed), usual_dtype(name), sizes))


@pytest.mark.slow
@every_op
def test_every_dtype(name):
    rng = np.random.default_rng(0)
    for dtype in data_dtypes(OPS[name]):
        for _ in range(2):
            check(name, random_case(OPS[name], rng, dtype, sizes=(3, 5)))


@every_op
def test_layout_changes_no_bit_and_no_data_reaches_the_host(name, cupy):
    def strided(value):
        if isinstance(value, dict):
            return {key: strided(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(strided, value))
        is_tensor = isinstance(value, cupy.ndarray) and value.ndim
        return cupy.stack([value, value], axis=-1)[..., 1] if is_tensor else value

    rng = np.random.default_rng(1)
    for _ in range(2):
        case = random_case(OPS[name], rng, usual_dtype(name), sizes=(3, 5, 7))
        if outcome := check(name, case):
            outputs, largest_read = outcome
            assert_same(check(name, case, strided)[0], outputs, slack=0)
            assert largest_read <= 7 * 8  # a shape


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(recorded_cases().keys() - HOST_ONLY))
def test_recorded_cases(name):
    for recorded in recorded_cases()[name]:
        args = {key: decode(value) for key, value in recorded["args"].items()}
        inputs = {x.name: args.pop(x.name) for x in OPS[name].signature.inputs}
        try:
            if outcome := check(name, Case(inputs, args)):
                assert_same(outcome[0], decode(recorded["outputs"]))
        except BaseException as error:
            error.add_note(f"in the case {recorded['id']}")
            raise
