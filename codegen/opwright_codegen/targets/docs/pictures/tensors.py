"""Finds the entries of the dense, sparse and opaque tensors that a picture shows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Literal, NamedTuple

from opwright_codegen.model import (
    Argument,
    Call,
    EntryPicture,
    Panel,
    Project,
    Reading,
    Result,
    Scalar,
)
from opwright_codegen.targets.docs.pictures import data


class Entry(NamedTuple):
    position: tuple[int, ...]
    value: Scalar | None  # None if the op does not see the values


@dataclass(frozen=True)
class Shown:
    """One tensor, and how to draw it."""

    entries: list[Entry]
    shape: tuple[int, ...] | None
    title: str = ""
    dense: bool = False
    layout: Literal["coo", "csr"] | None = None  # the arrays to draw beside it
    names: tuple[str, ...] = ()  # of those arrays: offsets or indices first, and values last
    row_count: int = 0  # for CSR arrays


class Arguments:
    """The data of one call."""

    def __init__(self, project: Project, call: Call, outputs: Mapping[str, Any]) -> None:
        self._project, self._call, self._outputs = project, call, outputs

    def shown(self, panel: Panel) -> Iterator[Shown]:
        """One tensor, or one for each item of a list."""
        lead = panel.whole or panel.indices
        assert lead
        if not lead.is_list:
            yield self._tensor(panel, None)
            return
        for item in range(len(self._given(lead))):
            yield self._tensor(panel, item)

    def _given(self, argument: Argument) -> Any:
        is_output = argument in self._project.op(self._call.op).outputs
        return data.given(self._outputs if is_output else self._call.inputs, argument.name)

    def _item(self, argument: Argument, item: int | None) -> tuple[Any, str]:
        value = self._given(argument)
        if item is None or not argument.is_list:
            return value, argument.name
        if item >= len(value):
            raise data.UndrawableError(f"'{argument.name}' has no item {item}")
        return value[item], f"{argument.name}[{item}]"

    def _tensor(self, panel: Panel, item: int | None) -> Shown:
        if not panel.whole:
            return self._sparse(panel, item)
        value, name = self._item(panel.whole, item)
        found = self._opaque(value, name) if panel.whole.opaque else _dense(value, name)
        if not panel.as_csr:
            return replace(found, title=name)
        if not found.shape or len(found.shape) != 2:
            raise data.UndrawableError(f"'{name}' must be one matrix, with its shape given")
        return replace(
            found,
            entries=sorted(found.entries, key=lambda entry: entry.position),
            title=name,
            layout="csr",
            names=("row offsets", "columns", "values"),
            row_count=found.shape[0],
        )

    def _sparse(self, panel: Panel, item: int | None) -> Shown:
        assert panel.indices
        indices, name = self._item(panel.indices, item)
        positions, names, row_count = data.integer_rows(indices, name), [name], 0
        if panel.offsets:
            value, name = self._item(panel.offsets, item)
            offsets = data.integers(value, name)
            rows = data.ids_of(offsets, len(positions), name)
            positions = [(row, *rest) for row, rest in zip(rows, positions, strict=True)]
            names, row_count = [name, *names], len(offsets) - 1
        values: list[Any] = [None] * len(positions)
        if panel.values:
            value, name = self._item(panel.values, item)
            values = data.tensor(value, name, range(1, 2)).nested()
            data.require_length(values, len(positions), name)
            names.append(name)
        shape = tuple(data.integers(*self._item(panel.shape, item))) if panel.shape else None
        return Shown(
            list(map(Entry, positions, values)),
            shape,
            layout="csr" if panel.offsets else "coo",
            names=tuple(names),
            row_count=row_count,
        )

    def _opaque(self, value: Result | Reading, name: str) -> Shown:
        """What an opaque value holds: the other side of the op that makes or reads it."""
        picture = self._project.op(value.call.op).picture
        if isinstance(picture, EntryPicture) and picture.match == "position":
            panels = picture.before if isinstance(value, Result) else picture.after
            if len(panels) == 1 and not (panels[0].whole and panels[0].whole.opaque):
                outputs = value.outputs if isinstance(value, Reading) else {}
                found = Arguments(self._project, value.call, outputs)._tensor(panels[0], None)
                return Shown([x for x in found.entries if x.value or not found.dense], found.shape)
        raise data.UndrawableError(
            f"'{name}' goes through {value.call.op}, which has no picture of it as one tensor"
        )


def _dense(value: Any, name: str) -> Shown:
    tensor = data.tensor(value, name, range(3))
    entries = list(map(Entry, product(*map(range, tensor.shape)), tensor.data))
    return Shown(entries, tensor.shape, dense=True)
