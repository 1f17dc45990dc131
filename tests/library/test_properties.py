"""What holds for every op. All of it follows from the specs, so a new op is covered at once."""

import copy

import numpy as np
import pytest

from op_cases import (
    OPS,
    assert_same,
    data_dtypes,
    drawer,
    dtype_pins,
    example_cases,
    op_on,
    random_case,
    runner,
)
from opwright import InvalidArgumentError
from opwright_codegen.testing.cases import Case
from opwright_codegen.testing.checks import PropertyChecks
from opwright_codegen.testing.search import Search
from opwright_kernels.primitives.numba import checks, copying, sets, threads
from opwright_runtime._core.arrays import dtype_name
from opwright_runtime.language.rules import declared_rank
from support import ROOT, opwright

every_op = pytest.mark.parametrize("name", OPS)


def usual_dtype(name):
    allowed = data_dtypes(OPS[name])
    return "float32" if "float32" in allowed else "int32" if "int32" in allowed else allowed[0]


def outcome(name, backend, case):
    """The outputs, or None for a refusal that the rules could not foresee."""
    op = op_on(name, backend)
    try:
        outputs = op.run(*case)
    except InvalidArgumentError as error:
        # The runtime also wraps NumPy's own complaints, which would be a kernel's fault.
        cause = error.__cause__
        assert str(error).startswith(f"{name}: ")
        assert not any(
            word in str(cause) for word in ("reshape array", "zero-size", "read-only", "operands")
        )
        return None
    return outputs


def check(name, case):
    before = copy.deepcopy(list(case.inputs.values()))
    reference = outcome(name, "numpy", case)
    assert_same(outcome(name, "numba", case), reference, slack=4)
    assert_same(list(case.inputs.values()), before, slack=0)
    return reference


@every_op
def test_backends_agree_on_outputs_of_the_declared_shapes(name):
    rng = np.random.default_rng(3)
    for _ in range(10):
        case = random_case(OPS[name], rng, usual_dtype(name))
        assert case, "no arguments keep the rules"
        check(name, case)


@pytest.mark.slow
@every_op
def test_the_checks_of_the_test_command_pass(name):
    search = Search(drawer(name), PropertyChecks(runner(name)), seed=0)
    search.run(6, dtype_pins(OPS[name], usual_dtype(name)))
    assert search.valid
    assert not search.failure, f"{search.failure.problem}\n{search.failure.call}"


@pytest.mark.slow
@every_op
def test_every_dtype(name):
    rng = np.random.default_rng(0)
    for dtype in data_dtypes(OPS[name]):
        for _ in range(2):
            check(name, random_case(OPS[name], rng, dtype))


@pytest.mark.slow
@every_op
def test_sizes_of_zero_work(name):
    rng = np.random.default_rng(0)
    cases = [random_case(OPS[name], rng, usual_dtype(name), sizes=(0, 0, 2)) for _ in range(25)]
    assert any([check(name, case) is not None for case in cases if case])  # noqa: C419


@pytest.mark.slow
@every_op
def test_cutting_the_work_into_parts_changes_no_bit(name, monkeypatch):
    rng = np.random.default_rng(2)
    cases = [random_case(OPS[name], rng, usual_dtype(name), sizes=(2, 5, 9)) for _ in range(4)]
    cases += example_cases(name)
    whole = [outcome(name, "numba", case) for case in cases]
    monkeypatch.setattr(threads, "thread_count", lambda: 7)
    monkeypatch.setattr(threads, "MIN_WORK_PER_PART", 1)
    monkeypatch.setattr(checks, "_ONE_PART", 0)
    monkeypatch.setattr(sets, "_BLOCK_MEMBERS", 2)
    monkeypatch.setattr(copying, "_FEW_ELEMENTS", 1)
    for case, expected in zip(cases, whole, strict=True):
        assert_same(outcome(name, "numba", case), expected, slack=0)


def strided(array):
    return np.stack([array, array], axis=-1)[..., 0]


LAYOUTS = [
    strided,
    lambda array: np.array(array, order="F"),
    lambda array: np.flip(np.flip(array).copy()),
    lambda array: array.astype(array.dtype.newbyteorder()) if array.dtype.kind in "iufc" else array,
]


@pytest.mark.slow
@every_op
def test_layout_does_not_matter(name):
    def lay_out(value, layout):
        if isinstance(value, list):
            return [lay_out(item, layout) for item in value]
        return layout(value) if isinstance(value, np.ndarray) and value.ndim else value

    rng = np.random.default_rng(1)
    for case in [random_case(OPS[name], rng, usual_dtype(name), sizes=(2, 3, 5)) for _ in range(3)]:
        for backend in ("numpy", "numba"):
            expected = outcome(name, backend, case)
            for layout in LAYOUTS:
                inputs = {key: lay_out(value, layout) for key, value in case.inputs.items()}
                assert_same(outcome(name, backend, Case(inputs, case.attrs)), expected, slack=0)


def broken_values(op, case):
    """Each value rule, broken at one place."""
    for check in op.rules.value_checks(op.check_rules(*case)):
        if check.argument not in case.inputs or check.item:
            continue
        value = case.inputs[check.argument]
        bad = np.array(value if check.item is None else value[0])
        interval = check.interval
        if not any(end is not None for end in interval):
            if not bad.ndim or np.array_equal(bad, bad[::-1]):
                continue
            bad = bad[::-1]
        elif bad.size and interval.below is not None:
            bad.flat[-1] = np.max(interval.below)
        elif bad.size:
            bad.flat[-1] = (
                interval.at_least - 1 if interval.at_most is None else interval.at_most + 1
            )
        else:
            continue
        yield check.argument, bad if check.item is None else [bad, *value[1:]]


def broken_shapes_and_dtypes(op, case):
    for x in op.signature.inputs:
        value = case.inputs.get(x.name)
        if isinstance(value, np.ndarray):
            if declared_rank(x) is not None:
                yield x.name, (np.atleast_1d(value) if x.or_scalar else value)[None]
            if dtype_name(np.dtype(bool)) not in op.signature.dtypes(x):
                yield x.name, np.zeros(value.shape, bool)
        elif value is not None:
            yield x.name, 1.5


@every_op
@pytest.mark.parametrize("backend", ["numpy", "numba"])
def test_breaking_a_rule_gives_a_refusal_that_names_the_argument(name, backend):
    op = op_on(name, backend)
    for case in example_cases(name):
        for argument, bad in [*broken_values(op, case), *broken_shapes_and_dtypes(op, case)]:
            with pytest.raises((InvalidArgumentError, TypeError), match=f"^{name}: .*{argument}"):
                op.run(case.inputs | {argument: bad}, case.attrs)


def test_every_op_has_an_example_and_every_example_runs():
    assert [name for name in OPS if not example_cases(name)] == []
    done = opwright("test", "--language", "python", "--cases", 0, cwd=ROOT)
    assert done.returncode == 0, done.stdout
