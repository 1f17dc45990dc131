"""Runs a graph, or carries shapes or dtypes through it."""

import importlib.util
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opwright_runtime._worker.failures import bad_request
from opwright_runtime._worker.frames import Json
from opwright_runtime._worker.nodes import Node
from opwright_runtime._worker.operands import (
    Held,
    Items,
    Link,
    Operand,
    Sent,
    Several,
    Single,
    Sources,
    Unfed,
    linked_nodes,
)
from opwright_runtime._worker.tensors import PartialShape
from opwright_runtime.language.dtypes import COMPLEX, FLOAT, INTEGER
from opwright_runtime.language.value_tests import HIGHEST

# To infer dtypes, any Python number of the right kind stands for a literal.
_NUMBERS = {
    "bool": False,
    **dict.fromkeys(INTEGER, 0),
    **dict.fromkeys(FLOAT, 0.0),
    **dict.fromkeys(COMPLEX, 0j),
}


class Plan:
    """A `run` request, ready to be repeated with other blobs."""

    def __init__(self, nodes: Sequence[Node], fetches: Sequence[Single]) -> None:
        by_id = {node.id: node for node in nodes}
        if len(by_id) < len(nodes):
            raise bad_request("two nodes have the same id")
        last_use = {node.id: position for position, node in enumerate(nodes)}
        for position, node in enumerate(nodes):
            for operand in node.inputs.values():
                last_use.update((source, position) for source in linked_nodes(operand))
        for fetch in fetches:
            if isinstance(fetch, Link):
                last_use.pop(fetch.node, None)
        # Each node, and the results that nothing needs after it.
        self._steps: list[tuple[Node, list[int]]] = [(node, []) for node in nodes]
        for source, position in last_use.items():
            self._steps[position][1].append(source)
        self._fetches = [(fetch, _opaque_type(fetch, by_id)) for fetch in fetches]

    def run(
        self, sources: Sources, announce: Callable[[int], None]
    ) -> list[tuple[Any, str | None]]:
        """Give each fetched value, and its opaque type if the graph shows that it has one."""
        for position, (node, finished) in enumerate(self._steps):
            if position:
                announce(node.id)
            sources.results[node.id] = node.run(sources)
            for source in finished:
                del sources.results[source]
        return [(fetch.read(sources), opaque) for fetch, opaque in self._fetches]


def _opaque_type(fetch: Single, nodes: dict[int, Node]) -> str | None:
    if not isinstance(fetch, Link) or fetch.node not in nodes:
        return None
    outputs = nodes[fetch.node].op.signature.outputs
    return outputs[fetch.output].opaque if 0 <= fetch.output < len(outputs) else None


def _inference(node: Node) -> Any:
    """That module of the op's own runtime, or None for opwright 0.1's."""
    name = type(node.op).__module__.rpartition(".")[0] + ".inference"
    return importlib.util.find_spec(name) and importlib.import_module(name)


def infer_shapes(nodes: Sequence[Node], sources: Sources) -> list[list[Any]]:
    """Here the `results` of the sources are shapes."""

    def shape_of(operand: Operand) -> Any:
        match operand:
            case Several(items):
                return list(map(shape_of, items))
            case Link():
                return operand.read(sources)
            case Unfed(shape):
                return shape
            case _:
                return getattr(operand.read(sources), "shape", None)

    def is_constant(operand: Operand) -> bool:
        if isinstance(operand, Several):
            return all(map(is_constant, operand.items))
        return isinstance(operand, Sent | Held) and isinstance(operand.read(sources), np.ndarray)

    answers = []
    for node in nodes:
        shapes = {name: shape_of(operand) for name, operand in node.inputs.items()}
        values = {
            name: operand.read(sources)
            for name, operand in node.inputs.items()
            if name in node.op.value_inputs and is_constant(operand)
        }
        arguments = shapes, values, node.read_attrs(sources)
        outputs = sources.results[node.id] = node.attempt(node.op.output_shapes, *arguments)
        answer = node.ask(_write_shapes, node.op.signature.name, outputs)
        # A list that is absent has no items, which is more than to say that its length is unknown.
        for i, output in enumerate(node.op.signature.outputs):
            is_conditional_list = output.is_list and getattr(output, "present_if", None)
            if is_conditional_list and _inference(node).absent_outputs(node.op, *arguments)[i]:
                answer[i] = []
        answers.append(answer)
    return answers


def _write_shapes(op: str, outputs: Sequence[Any]) -> list[Any]:
    def write(shape: PartialShape) -> Json:
        if shape is None:
            return {"shape": "unknown"}
        if any(size is not None and size > HIGHEST for size in shape):
            raise ValueError(f"{op}: an output would have a size that does not fit in 64 bits")
        return {"shape": [-1 if size is None else int(size) for size in shape]}

    return [list(map(write, x)) if type(x) is Items else write(x) for x in outputs]


def infer_dtypes(nodes: Sequence[Node], sources: Sources) -> list[Json]:
    known: dict[tuple[int, int], Any] = {}  # by node and output

    def dtype_of(operand: Operand) -> Any:
        match operand:
            case Several(items):
                return list(map(dtype_of, items))
            case Link(node, output, item):
                dtype = known.get((node, output))
                return dict(enumerate(dtype)).get(item or 0) if type(dtype) is tuple else dtype
            case Unfed(_, dtype):
                return dtype
        raise bad_request("a `dtypes` request takes a shape and a dtype in place of a tensor")

    answers = []
    for node in nodes:
        dtypes = {name: dtype_of(operand) for name, operand in node.inputs.items()}
        for name in node.weak:
            dtypes[name] = _NUMBERS.get(dtypes[name], dtypes[name])
        outputs, variables = [None] * len(node.op.signature.outputs), {}
        if inference := _inference(node):
            outputs, variables = node.ask(
                inference.output_dtypes, node.op, dtypes, node.read_attrs(sources)
            )
        known.update(((node.id, i), dtype) for i, dtype in enumerate(outputs))
        answers.append({"outputs": outputs, "types": variables})
    return answers
