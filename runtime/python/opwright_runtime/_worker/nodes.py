"""The nodes of a request, and the operands that connect them."""

import reprlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from opwright_runtime._core.op import Op
from opwright_runtime._language.signature import Attr
from opwright_runtime._worker.failures import bad_request, field, op_failure
from opwright_runtime._worker.frames import Blob, Json
from opwright_runtime._worker.tensors import PartialShape, read_shape, read_tensor


class Link(NamedTuple):
    """An operand that an earlier node gives."""

    node: int
    output: int
    item: int | None


@dataclass(frozen=True)
class Unfed:
    """An operand of which only the shape is known."""

    shape: PartialShape


@dataclass(slots=True)
class Node:
    id: int
    op: Op[Any]
    inputs: dict[str, Any]  # each an operand, or a list of them
    attrs: dict[str, Any]

    def operands(self) -> Iterator[Any]:
        for value in self.inputs.values():
            yield from value if type(value) is list else (value,)

    def map_inputs(self, convert: Callable[[Any], Any]) -> dict[str, Any]:
        return {
            name: list(map(convert, value)) if type(value) is list else convert(value)
            for name, value in self.inputs.items()
        }

    def attempt(self, work: Callable[..., list[Any]], *arguments: Any) -> list[Any]:
        """Call into the op, and blame this node for what goes wrong."""
        try:
            return work(*arguments)
        except SystemExit:
            raise
        except BaseException as error:
            failure = op_failure(self.op.signature.name, error)
            failure.error["node"] = self.id
            raise failure from None

    def run(self, inputs: dict[str, Any]) -> list[Any]:
        # Clients keep copies of what they store, so a kernel must not change the worker's.
        for argument in self.op.signature.inputs:
            if argument.reference and argument.name in inputs:
                inputs[argument.name] = _private_copy(inputs[argument.name])
        return self.attempt(self.op.run, inputs, self.attrs)


def _private_copy(value: Any) -> Any:
    if type(value) is list:
        return list(map(_private_copy, value))
    return value.copy() if isinstance(value, np.ndarray) else value


def follow(link: Link, results: Mapping[int, list[Any]]) -> Any:
    outputs = results.get(link.node)
    if outputs is None or not 0 <= link.output < len(outputs):
        raise bad_request(f"there is no output {link.output} of an earlier node {link.node}")
    value = outputs[link.output]
    if value is None:
        return None
    if link.item is None and not isinstance(value, list):
        return value
    if link.item is not None and isinstance(value, list) and 0 <= link.item < len(value):
        return value[link.item]
    raise bad_request(f"output {link.output} of node {link.node} has no item {link.item}")


@dataclass(slots=True)
class NodeReader:
    packages: Mapping[str, Mapping[str, Op[Any]]]
    held: Mapping[int, Any]
    blobs: Sequence[Blob]
    accepts_shapes: bool = False

    def node(self, node: object) -> Node:
        package, name = field(node, "package", str), field(node, "op", str)
        op = self.packages.get(package, {}).get(name)
        if op is None:
            raise bad_request(f"no loaded package '{package}' has the op '{name}'")
        inputs = {
            key: list(map(self.operand, value)) if type(value) is list else self.operand(value)
            for key, value in field(node, "inputs", dict, {}).items()
        }
        attrs = field(node, "attrs", dict, {})
        signature = op.signature
        if unknown := inputs.keys() - [x.name for x in signature.inputs]:
            raise bad_request(f"{name} has no input '{min(unknown)}'")
        if attrs:
            declared = {attr.name: attr for attr in signature.attrs}
            if unknown := attrs.keys() - declared:
                raise bad_request(f"{name} has no attr '{min(unknown)}'")
            attrs = {key: self._attr(declared[key], value) for key, value in attrs.items()}
        return Node(field(node, "id", int, 0), op, inputs, attrs)

    def operand(self, operand: Json) -> Any:
        if type(operand) is not dict:
            raise bad_request(f"{reprlib.repr(operand)} is not an operand")
        if "handle" in operand:
            handle = field(operand, "handle", int)
            if handle not in self.held:
                raise bad_request(f"this worker holds no value with the handle {handle}")
            return self.held[handle]
        if "node" in operand:
            item = field(operand, "item", int) if "item" in operand else None
            return Link(field(operand, "node", int), field(operand, "output", int), item)
        if self.accepts_shapes and "storage" not in operand:
            return Unfed(read_shape(operand.get("shape")))
        return read_tensor(operand, self.blobs)

    def _attr(self, attr: Attr, value: Any) -> Any:
        if attr.type != "tensor" or value is None:
            return value  # the op checks it
        if attr.is_list and type(value) is list:
            return [read_tensor(item, self.blobs) for item in value]
        return read_tensor(value, self.blobs)
