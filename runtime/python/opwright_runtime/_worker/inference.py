"""Carries shapes through a graph without running it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from opwright_runtime._worker.nodes import Link, Node, follow
from opwright_runtime._worker.tensors import PartialShape, write_shape


def infer_shapes(nodes: Sequence[Node]) -> list[list[Any]]:
    known: dict[int, list[Any]] = {}

    def shape_of(operand: Any) -> PartialShape:
        shape: PartialShape = getattr(operand, "shape", None)
        return follow(operand, known) if type(operand) is Link else shape

    answers = []
    for node in nodes:
        constants = {
            name: value
            for name, value in node.inputs.items()
            if name in node.op.value_inputs and _is_constant(value)
        }
        shapes = node.map_inputs(shape_of)
        known[node.id] = node.attempt(node.op.output_shapes, shapes, constants, node.attrs)
        answers.append(
            [
                list(map(write_shape, shape)) if isinstance(shape, list) else write_shape(shape)
                for shape in known[node.id]
            ]
        )
    return answers


def _is_constant(value: Any) -> bool:
    return all(map(_is_constant, value)) if type(value) is list else isinstance(value, np.ndarray)
