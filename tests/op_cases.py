"""Arguments for any op, from its spec or from recorded cases, and a way to compare results."""

import functools
import gzip
import json
from contextlib import suppress

import numpy as np
import pytest

import opwright
from opwright_codegen import pipeline
from opwright_codegen.console.diagnostics import Diagnostics
from opwright_codegen.targets.python.names import Names
from opwright_codegen.targets.python.trials.scripts import Scripts
from opwright_codegen.testing.cases import built, example_case
from opwright_codegen.testing.drawing.arguments import Drawer
from opwright_codegen.testing.drawing.choices import Choices, DeadEndError
from opwright_codegen.testing.runner import Runner
from opwright_runtime._core.arrays import dtype_name, numpy_dtype
from opwright_runtime._core.registry import load_ops
from support import ROOT

OPS = load_ops("opwright")
TOLERANCE = {"bfloat16": 3e-2, "float16": 4e-3, "float32": 2e-5, "complex64": 2e-5}
TOLERANCE |= {"float64": 1e-12, "complex128": 1e-12}


@functools.cache
def op_on(name, backend):
    return OPS[name].on(backend)


class Ops:
    """The ops on one backend, called with their inputs by position and attrs by keyword."""

    def __init__(self, backend):
        self.backend = backend

    def __getattr__(self, name):
        if not name[0].isupper():
            raise AttributeError(name)
        op = op_on(name, self.backend)

        def call(*inputs, **attrs):
            names = [each.name for each in op.signature.inputs]
            outputs = op.run(dict(zip(names, inputs, strict=True)), attrs)
            return outputs[0] if len(outputs) == 1 else outputs

        return call


NUMPY, NUMBA = Ops("numpy"), Ops("numba")
on_each_backend = pytest.mark.parametrize("ops", [NUMPY, NUMBA], ids=["numpy", "numba"])


def assert_same(actual, expected, slack=1):
    """Floats are compared within `slack` times their dtype's tolerance."""
    if isinstance(expected, list | tuple):
        assert len(actual) == len(expected)
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair, slack)
    elif isinstance(expected, opwright.CSRMatrix):
        assert actual.shape == expected.shape
        assert_same(*([x.indptr, x.indices, x.values] for x in (actual, expected)), slack)
    elif expected is None:
        assert actual is None
    else:
        assert (type(actual), actual.dtype, actual.shape) == (
            np.ndarray,
            expected.dtype,
            expected.shape,
        )
        limit = TOLERANCE.get(dtype_name(expected.dtype), 0) * slack
        if expected.dtype.kind in "biuO":
            np.testing.assert_array_equal(actual, expected)
        else:
            wide = complex if expected.dtype.kind == "c" else float
            np.testing.assert_allclose(actual.astype(wide), expected.astype(wide), limit, limit)


@functools.cache
def recorded_cases():
    cases = {}
    for path in sorted((ROOT / "tests/library/recorded").glob("*.jsonl.gz")):
        for case in map(json.loads, gzip.decompress(path.read_bytes()).splitlines()):
            cases.setdefault(case["op"], []).append(case)
    return cases


def decode(value):
    """A recorded value."""
    if isinstance(value, list):
        return [decode(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "csr" in value:
        return opwright.raw_ops.SparseTensorToCSRSparseMatrix(
            **{k: decode(v) for k, v in value["csr"].items()}
        )
    if "type" in value:
        return numpy_dtype(value["type"])

    def item(x):
        if value["dtype"] == "string":
            return x.encode()
        return (
            complex(*map(float, x))
            if isinstance(x, list)
            else float(x)
            if isinstance(x, str)
            else x
        )

    flat = np.array(
        list(map(item, value.get("data", [value.get("fill")]))), numpy_dtype(value["dtype"])
    )
    return (
        flat.reshape(value["shape"])
        if "data" in value
        else np.full(value["shape"], flat[0], flat.dtype)
    )


@functools.cache
def _project():
    return pipeline.load(ROOT).project


def _built(case):
    def run(name, arguments):
        op = op_on(name, "numpy")
        return {x.name: y for x, y in zip(op.signature.outputs, op.run(*arguments), strict=True)}

    return built(case, run)


def example_cases(name):
    examples = _project().op(name).examples
    return [_built(example_case(x.call)) for x in examples if x.refusal is None]


@functools.cache
def drawer(name):
    return Drawer(_project().ops, _project().op(name))


@functools.cache
def runner(name):
    """Calls the op as `opwright test` does."""
    project = _project()
    return Runner(
        project.op(name), OPS, Scripts(project, Names(project, Diagnostics())), project.root
    )


def data_dtypes(op):
    """What the op's first type variable allows."""
    return next((x.dtypes for x in op.signature.variables.values()), (None,))


def dtype_pins(op, dtype):
    """Its data has that dtype, and its ids are of 32 or 64 bits, so that few kernels compile."""
    pins = {}
    for i, (name, x) in enumerate(op.signature.variables.items()):
        if dtype in x.dtypes and (i == 0 or len(x.dtypes) > 3):
            pins[f"dtype {name}"] = dtype
        elif len(x.dtypes) > 2:
            pins[f"dtype {name}"] = "int64" if "int64" in x.dtypes else x.dtypes[-1]
    return pins


def random_case(op, rng, dtype, sizes=(0, 1, 2, 2, 3, 3, 4, 9)):
    """Arguments that keep every rule of the op, or None if none were found.

    Their values are small whole numbers, whose sums are exact in any order.
    """
    pins = {"sizes": sizes, "style": "whole", **dtype_pins(op, dtype)}
    for _ in range(50):
        with suppress(DeadEndError, ValueError):
            case = _built(drawer(op.signature.name).draw(Choices(rng.integers, pins)))
            op.check_rules(*case)
            return case
    return None
