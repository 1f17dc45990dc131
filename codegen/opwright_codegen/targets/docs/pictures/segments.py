"""Draws rows that flow into segments, each segment in its own colour."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from opwright_codegen.model import Example, Scalar, SegmentPicture
from opwright_codegen.targets.docs.pictures import data
from opwright_codegen.targets.docs.pictures.figure import (
    CELL,
    CHARACTER,
    LINE,
    Cell,
    Drawing,
    Figure,
    Link,
    Text,
    above,
    beside,
    colour,
    grid,
    label,
    lines,
    text_width,
)

_PITCH = CELL + 6
_LINK_WIDTH = 44
_LONGEST_NAME = 8  # a longer one wraps, if it is wider than its column
_LEFT_OUT = "left out"
_MARGIN = 24  # for the numbers of rows
_Colours: TypeAlias = dict[int | None, str | None]  # by row


class _Route(NamedTuple):
    """One use of an input row."""

    source: int
    segment: int
    target: int | None  # the output row, or None if the row is left out
    colour: str | None


class _Columns:
    """Columns of cells from left to right, each under its name."""

    def __init__(self, rows: int) -> None:
        self.figure = Figure(_MARGIN)
        self.top = 0  # the names stand above 0
        self._rows = rows

    def add(self, name: str, cells: Sequence[Sequence[Cell]], gap: int = 6) -> "_Column":
        body = grid(cells, pitch=_PITCH)
        room = max(_LONGEST_NAME, body.width // CHARACTER)
        words = textwrap.wrap(name.replace("_", "_ "), room + 1, break_long_words=False)
        heading = lines([line.replace(" ", "") for line in words])
        width = max(body.width, heading.width)
        x, y = self.figure.width + gap, (self._rows - len(cells)) * _PITCH // 2
        top = y - heading.height - LINE // 4
        self.figure.place(heading, x + (width - heading.width) // 2, top)
        self.top = min(self.top, top)
        left = x + (width - body.width) // 2
        self.figure.place(body, left, y)
        return _Column(left, left + body.width, y + CELL // 2)

    def number(self, column: "_Column", count: int, on_right: bool = False) -> None:
        x = column.right + 12 if on_right else column.left - 12
        self.figure.texts += [Text(x, column.y(i), str(i), faint=True) for i in range(count)]
        self.figure.width = max(self.figure.width, x + 12)

    def link(self, start: "_Column", i: int, end: "_Column", j: int, colour: str | None) -> None:
        x, y = start.right + 2, start.y(i)
        self.figure.links.append(Link(x, y, end.left - 4 - x, end.y(j) - y, colour))


class _Column(NamedTuple):
    left: int
    right: int
    first: int  # the middle of its first row

    def y(self, row: int) -> int:
        return self.first + row * _PITCH


def draw_segments(picture: SegmentPicture, example: Example, settings: Sequence[str]) -> Drawing:
    rows = data.rows(data.given(example.call.inputs, picture.rows.name), picture.rows.name)
    output = data.rows(data.given(example.outputs, picture.output.name), picture.output.name)
    labels = list(range(len(output)))
    if picture.labels:
        name = picture.labels.name
        labels = data.integers(data.given(example.outputs, name), name)
        data.require_length(labels, len(output), name)
    routes, offsets = _routes(picture, example, len(rows), labels)
    output_colours = {route.target: route.colour for route in routes}

    columns = _Columns(max(len(rows), len(routes), len(output)))
    row_colours: _Colours = (
        {} if picture.indices else {route.source: route.colour for route in routes}
    )
    first = last = columns.add(picture.rows.name, _cells(rows, row_colours), gap=0)
    columns.number(first, len(rows))
    if picture.indices:
        cells = [[Cell(str(route.source), route.colour)] for route in routes]
        last = columns.add(picture.indices.name, cells, gap=_LINK_WIDTH)
        for i, route in enumerate(routes):
            columns.link(first, route.source, last, i, route.colour)
    if picture.ids:
        last = columns.add(picture.ids.name, [[Cell(str(x.segment), x.colour)] for x in routes], 12)
    gap = text_width(_LEFT_OUT) + 24 if None in output_colours else _LINK_WIDTH
    end = columns.add(picture.output.name, _cells(output, output_colours), gap)
    for i, route in enumerate(routes):
        if route.target is None:
            columns.figure.texts.append(Text(last.right + 6, last.y(i), _LEFT_OUT, "start", True))
        else:
            columns.link(last, i, end, route.target, route.colour)
    if picture.labels:
        columns.add(picture.labels.name, _cells([[x] for x in labels], output_colours), gap=12)
    else:
        columns.number(end, len(output), on_right=True)

    figure = Figure()
    figure.place(columns.figure, 0, -columns.top)
    if picture.offsets:
        strip = grid([[Cell(str(offset)) for offset in offsets]])
        figure = above([figure, beside([label(picture.offsets.name), strip], gap=8)], gap=8)
    if settings:
        figure = above([figure, lines(settings)], gap=8)
    caption = f"Which rows of {picture.rows.name} make each row of {picture.output.name}"
    return Drawing(figure, caption)


def _routes(
    picture: SegmentPicture, example: Example, row_count: int, labels: list[int]
) -> tuple[list[_Route], list[int]]:
    """Where each row goes, and the offsets if there are any."""

    def vector(name: str) -> list[int]:
        return data.integers(data.given(example.call.inputs, name), name)

    sources = vector(picture.indices.name) if picture.indices else list(range(row_count))
    if not all(0 <= source < row_count for source in sources):
        raise data.UndrawableError(f"it chooses a row that '{picture.rows.name}' does not have")
    ids, offsets = [], []
    if picture.offsets:
        offsets = vector(picture.offsets.name)
        ids = data.ids_of(offsets, len(sources), picture.offsets.name)
    elif picture.ids:
        ids = vector(picture.ids.name)
        data.require_length(ids, len(sources), picture.ids.name)

    targets = [labels.index(x) if x in labels else None for x in ids]
    # An op such as a softmax gives a row for each row, and not for each segment.
    if picture.output.shape and picture.output.shape == picture.rows.shape and not picture.indices:
        data.require_length(labels, len(ids), picture.output.name)
        targets = list(range(len(ids)))
    kept = sorted({x for x, target in zip(ids, targets, strict=True) if target is not None})
    routes = [
        _Route(source, x, target, None if target is None else colour(kept.index(x)))
        for source, x, target in zip(sources, ids, targets, strict=True)
    ]
    return routes, offsets


def _cells(rows: Sequence[Sequence[Scalar]], colours: _Colours) -> list[list[Cell]]:
    return [[Cell(data.shown(x), colours.get(i)) for x in row] for i, row in enumerate(rows)]
