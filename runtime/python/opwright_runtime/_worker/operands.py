"""Where a node's inputs come from. An operand is parsed once, and may be read in many requests."""

import reprlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from opwright_runtime._worker.failures import bad_request, field
from opwright_runtime._worker.frames import Blob
from opwright_runtime._worker.tensors import Layout, PartialShape, read_shape


class Items(list[Any]):
    """A result that is a list of values. An opaque value may be a plain `list`."""


@dataclass(slots=True)
class Sources:
    held: Mapping[int, Any]
    blobs: Sequence[Blob]
    results: dict[int, list[Any]]  # by node


@dataclass(slots=True)
class Sent:
    layout: Layout

    def read(self, sources: Sources) -> Any:
        return self.layout.read(sources.blobs)


@dataclass(slots=True)
class Held:
    handle: int

    def read(self, sources: Sources) -> Any:
        try:
            return sources.held[self.handle]
        except KeyError:
            raise bad_request(f"this worker holds no value with the handle {self.handle}") from None


@dataclass(slots=True)
class Link:
    """An output of an earlier node."""

    node: int
    output: int
    item: int | None
    is_whole_list: bool = False

    def read(self, sources: Sources) -> Any:
        outputs = sources.results.get(self.node)
        if outputs is None or not 0 <= self.output < len(outputs):
            raise bad_request(f"there is no output {self.output} of an earlier node {self.node}")
        value = outputs[self.output]
        if self.is_whole_list and (value is None or type(value) is Items):
            return Items(value or ())
        if value is None or (self.item is None and type(value) is not Items):
            return value
        if self.item is not None and type(value) is Items and 0 <= self.item < len(value):
            return value[self.item]
        raise bad_request(f"output {self.output} of node {self.node} has no item {self.item}")


@dataclass(slots=True)
class Unfed:
    """A tensor of which at most the shape and the dtype are known."""

    shape: PartialShape
    dtype: str | None

    def read(self, sources: Sources) -> Any:
        raise bad_request("only `shapes` and `dtypes` take a shape in place of a tensor")


Single: TypeAlias = Sent | Held | Link | Unfed


@dataclass(slots=True)
class Several:
    items: list[Single]

    def read(self, sources: Sources) -> Any:
        return [item.read(sources) for item in self.items]


Operand: TypeAlias = Single | Several


def parse_operand(operand: object) -> Operand:
    if type(operand) is list:
        return Several(list(map(parse_single, operand)))
    return parse_single(operand)


def parse_single(operand: object) -> Single:
    if type(operand) is not dict:
        raise bad_request(f"{reprlib.repr(operand)} is not an operand")
    if "handle" in operand:
        return Held(field(operand, "handle", int))
    if "node" in operand:
        item = field(operand, "item", int) if "item" in operand else None
        node, output = field(operand, "node", int), field(operand, "output", int)
        return Link(node, output, item, field(operand, "list", bool, False))
    if "storage" in operand:
        return Sent(Layout(operand))
    return Unfed(read_shape(operand.get("shape")), field(operand, "dtype", str, "") or None)


def linked_nodes(operand: Operand) -> Iterator[int]:
    items = operand.items if isinstance(operand, Several) else [operand]
    return (item.node for item in items if isinstance(item, Link))
