"""ONNX's own single-node cases, through the generated Python API. `pytest -s` shows the count."""

import keyword
import warnings

import numpy as np
import pytest

from opwright_runtime._core.arrays import dtype_name, to_bytes
from opwright_runtime.language import dtypes

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]


def as_array(value):
    """A case's value if it is a tensor of a dtype that we have, and otherwise None."""
    import onnx

    if isinstance(value, onnx.TensorProto):
        value = onnx.numpy_helper.to_array(value)
    known = isinstance(value, np.ndarray | np.generic) and dtype_name(value.dtype) in dtypes.ALL
    return np.asarray(value) if known else None


def assert_equal(case, found, expected):
    assert len(found) == len(expected)
    for actual, wanted in zip(found, expected, strict=True):
        assert (dtype_name(actual.dtype), actual.shape) == (dtype_name(wanted.dtype), wanted.shape)
        name = dtype_name(wanted.dtype)
        if name == "string":
            assert to_bytes(actual, "").tolist() == to_bytes(wanted, "").tolist()
        elif name in dtypes.FLOAT + dtypes.COMPLEX:
            rtol = max(case.rtol, 2**-6) if name == "bfloat16" else case.rtol
            wide = complex if name in dtypes.COMPLEX else float
            np.testing.assert_allclose(actual.astype(wide), wanted.astype(wide), rtol, case.atol)
        else:
            np.testing.assert_array_equal(actual, wanted)


def eligible_cases():
    """Those at an op's latest version, on tensors that we have, that the evaluator passes."""
    import onnx
    from onnx.backend.test.case.node import collect_testcases
    from onnx.reference import ReferenceEvaluator

    with warnings.catch_warnings(action="ignore"):
        cases = collect_testcases(None)
    for case in cases:
        graph = case.model.graph
        if len(graph.node) != 1 or "_expanded" in case.name:
            continue
        node = graph.node[0]
        schema = onnx.defs.get_schema(node.op_type, node.domain)
        opsets = {x.domain: x.version for x in case.model.opset_import}
        inputs, outputs = ([as_array(x) for x in values] for values in case.data_sets[0])
        if opsets[node.domain] < schema.since_version or any(x is None for x in inputs + outputs):
            continue
        feeds = dict(zip([x.name for x in graph.input], inputs, strict=True))
        try:
            found = ReferenceEvaluator(case.model).run(None, feeds)
            assert_equal(case, [np.asarray(x) for x in found], outputs)
        except Exception:
            continue
        yield case, node, schema, feeds, outputs


def call(api, node, schema, feeds):
    import onnx

    variadic = onnx.defs.OpSchema.FormalParameterOption.Variadic
    values = [feeds.get(name) for name in node.input]
    arguments = {
        formal.name: values[i:] if formal.option == variadic else values[i]
        for i, formal in enumerate(schema.inputs[: len(values)])
    }
    for attribute in node.attribute:
        value = onnx.helper.get_attribute_value(attribute)
        arguments[attribute.name] = as_array(value) if attribute.HasField("t") else value
    if schema.outputs[-1].option == variadic:
        arguments["num_outputs"] = len(node.output)
    function = getattr(api.raw_ops, node.op_type)
    result = function(**{k + "_" * keyword.iskeyword(k): v for k, v in arguments.items()})
    results = result if isinstance(result, tuple | list) else [result]
    return [x for x, name in zip(results, node.output, strict=False) if name]


def test_every_case_passes_unless_it_has_a_subgraph(onnx_project):
    passed, with_subgraphs, failures = 0, 0, {}
    for case, node, schema, feeds, outputs in eligible_cases():
        if any(attribute.HasField("g") for attribute in node.attribute):
            with_subgraphs += 1
            continue
        try:
            assert_equal(case, call(onnx_project.api, node, schema, feeds), outputs)
            passed += 1
        except Exception as error:
            failures[case.name] = repr(error)[:300]
    total = passed + with_subgraphs + len(failures)
    print(f"\n{passed} of {total} cases pass; {with_subgraphs} have a subgraph")
    assert not failures, "\n".join(f"{name}: {error}" for name, error in failures.items())
    assert passed >= 0.9 * total > 500
