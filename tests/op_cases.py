"""Arguments for any op, from its spec or from recorded cases, and a way to compare results."""

import functools
import gzip
import json
from typing import NamedTuple

import numpy as np
import pytest

import opwright
from opwright_codegen import model, pipeline
from opwright_runtime._core.arrays import dtype_name, numpy_dtype
from opwright_runtime._core.registry import load_ops
from opwright_runtime._language import dtypes
from opwright_runtime._language.functions import RuleError
from opwright_runtime._language.rules import matching_order
from opwright_runtime._language.scope import Scope
from support import ROOT

OPS = load_ops("opwright")
TOLERANCE = {"bfloat16": 3e-2, "float16": 4e-3, "float32": 2e-5, "complex64": 2e-5}
TOLERANCE |= {"float64": 1e-12, "complex128": 1e-12}


class Case(NamedTuple):
    inputs: dict
    attrs: dict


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


def example_cases(name):
    return [_example_case(example.call) for example in _project().op(name).examples]


def _example_case(call):
    def build(value):
        if isinstance(value, tuple):
            return [build(item) for item in value]
        if isinstance(value, model.Result):
            op = op_on(value.call.op, "numpy")
            names = [x.name for x in op.signature.outputs]
            return op.run(*_example_case(value.call))[names.index(value.output)]
        data = [x.encode() if isinstance(x, str) else x for x in value.data]
        return np.array(data, numpy_dtype(value.dtype)).reshape(value.shape)

    return Case({name: build(value) for name, value in call.inputs.items()}, dict(call.attrs))


def data_dtypes(op):
    """What the op's first type variable allows."""
    return next((x.dtypes for x in op.signature.variables.values()), (None,))


def random_case(op, rng, dtype, sizes=(0, 1, 2, 2, 3, 3, 4, 9)):
    """Arguments that keep every rule of the op, or None if none were found."""
    for attempt in range(600):
        try:
            return _Drawing(op, rng, dtype, sizes if attempt < 300 else (*sizes, 0, 1)).case()
        except RuleError:
            continue
    return None


class _Drawing:
    def __init__(self, op, rng, dtype, sizes):
        self.op, self.signature, self.rng = op, op.signature, rng
        # Few distinct sizes, so that conditions such as `a_shape == b_shape` often hold.
        self.sizes = [self.pick(sizes) for _ in range(2)]
        self.length = self.pick([1, 2, 3])
        self.types = {
            name: dtype
            if dtype in x.dtypes and (i == 0 or len(x.dtypes) > 3)
            else self.pick(x.dtypes[-2:])
            for i, (name, x) in enumerate(self.signature.variables.items())
        }

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def case(self):
        attrs = {x.name: self.attr(x) for x in self.signature.parameters}
        present = [x for x in self.signature.inputs if not x.optional or self.rng.random() < 0.5]
        shapes, values = self.shapes(present, {k: v for k, v in attrs.items() if v is not None})
        scope = self.op.rules.solve(shapes, values)
        self.op.rules.output_shapes(scope)
        if any(
            np.prod(x, axis=-1).max() > 10_000
            for x in values.values()
            if isinstance(x, tuple) and x
        ):
            raise RuleError("too large to be quick")
        checks = list(self.op.rules.value_checks(scope))
        inputs = {}
        for x in present:
            each = [
                self.tensor(x, shape, value, [c for c in checks if c[:2] == (x.name, item)])
                for item, shape, value in _items(x, shapes[x.name], values.get(x.name))
            ]
            inputs[x.name] = each if x.is_list else each[0]
        try:
            self.op.check_rules(inputs, attrs)
        except ValueError as error:
            raise RuleError(error) from None
        return Case(inputs, attrs)

    def attr(self, attr):
        if attr.type == "dtype":
            return self.types[attr.name]
        if not attr.required and self.rng.random() < 0.6:
            return attr.default
        choices = {"bool": [False, True], "int": [-1, 0, 1, 2], "float": [0.0, 2.0], "string": [""]}
        return self.pick(attr.one_of or choices.get(attr.type, [attr.default]))

    def shapes(self, present, attrs):
        by_name = {x.name: x for x in present}
        scope = Scope({x.name: [None] * self.length if x.is_list else None for x in present}, attrs)
        order = matching_order(present)
        order += [(x.name, None) for x in present if not x.shape]
        # Sizes first, since other shapes are made from their values.
        order.sort(key=lambda pair: pair[0] not in self.op.value_inputs)
        shapes, values = {}, dict(attrs)
        for name, rule in order:
            x, each, each_value = by_name[name], [], []
            for scope.item in range(self.length) if x.is_list else [None]:
                each.append(self.shape(scope, rule))
                if name in self.op.value_inputs:
                    drawn = [self.pick(self.sizes) for _ in range(each[-1][0] if each[-1] else 1)]
                    value = tuple(drawn) if each[-1] else drawn[0]
                    each_value.append(scope.values.setdefault(scope.key(name), value))
            scope.item = None
            scope.shapes[name] = shapes[name] = each if x.is_list else each[0]
            if each_value:
                values[name] = tuple(each_value) if x.is_list else each_value[0]
        return shapes, values

    def shape(self, scope, rule):
        while rule and rule.kind == "if":
            rule = rule.children[0 if scope.evaluate(rule.children[1]) else 2]
        if rule is None:
            return self.several()
        shape = []
        for item in rule.children:
            node = item.children[0] if item.kind in ("splat", "at") else item
            value = scope.evaluate(node)
            if value is None:
                value = self.several() if item.kind == "splat" else self.one()
                if node.kind == "name" and node.value != "_":
                    scope.values[scope.key(node.value)] = value
            shape += value if item.kind == "splat" else [value]
        if any(size is None or size < 0 for size in shape) or np.prod(shape) > 10_000:
            raise RuleError("no such shape")
        return tuple(shape)

    def one(self):
        return self.pick([*self.sizes, 2, 3])

    def several(self):
        return tuple(self.pick(self.sizes) for _ in range(self.pick([0, 0, 1, 1, 2, 3])))

    def tensor(self, argument, shape, value, checks):
        allowed = self.signature.dtypes(argument)
        name = self.types.get(argument.type) or ("float64" if "float64" in allowed else allowed[-1])
        if value is not None:
            return np.array(value, numpy_dtype(name))
        if checks and name in dtypes.INTEGER:
            return self.ruled(shape, checks).astype(name)
        numbers = self.rng.integers(0 if "uint" in name else -3, 4, shape)
        if name == "string":
            return np.array([b"s%d" % n for n in numbers.flat], object).reshape(shape)
        array = np.array(
            numbers + 1j * self.rng.integers(-2, 3, shape) if "complex" in name else numbers
        )
        array = array.astype(numpy_dtype(name))
        if not argument.opaque:
            return array
        if len(shape) not in (2, 3):
            raise RuleError("not a matrix")
        stored = np.argwhere(self.rng.random(shape) < 0.5)
        pattern = op_on("DenseToCSRSparseMatrix", "numpy").call(np.zeros(shape), stored)
        return opwright.CSRMatrix(pattern.indptr, pattern.indices, array[tuple(stored.T)], shape)

    def ruled(self, shape, checks):
        bounds = {check.rule: (*check.bounds, None)[0] for check in checks}
        if "permutation" in bounds:
            return np.argsort(self.rng.random(shape), axis=-1)
        stop = next((bounds[x] for x in ("index", "below", "axis", "offsets") if x in bounds), 4)
        if np.ndim(stop) and np.shape(stop) != shape[-1:]:
            raise RuleError("the wrong number of columns")
        values = np.array(self.rng.integers(0, np.maximum(stop, 1), shape))
        if {"sorted", "increasing", "offsets"} & bounds.keys() and values.size and shape:
            values = np.array(sorted(values.tolist()))
        if "offsets" in bounds and values.size:
            values[0], values[-1] = 0, bounds["offsets"]
        return values


def _items(argument, shape, value):
    if not argument.is_list:
        return [(None, shape, value)]
    return [(i, item, value and value[i]) for i, item in enumerate(shape)]
