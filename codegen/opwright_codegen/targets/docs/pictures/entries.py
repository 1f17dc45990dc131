"""Draws tensors before and after an op. Entries that belong together share a colour."""

from collections.abc import Hashable, Sequence
from itertools import product

from opwright_codegen.model import EntryPicture, Example, Project
from opwright_codegen.targets.docs.pictures import data
from opwright_codegen.targets.docs.pictures.figure import (
    CELL,
    WIDTH,
    Cell,
    Drawing,
    Figure,
    Link,
    Text,
    above,
    beside,
    cell_width,
    colour,
    grid,
    label,
    lines,
    text_width,
)
from opwright_codegen.targets.docs.pictures.tensors import Arguments, Shown

_ARROW = 36
_GAP = 20
_CAPTIONS = {
    "position": "Entries at the same position share a colour",
    "value": "An entry keeps its colour from the input to the output",
    "row": "Each row has its own colour, in the input and the output",
}


def draw_entries(
    project: Project, picture: EntryPicture, example: Example, settings: Sequence[str]
) -> Drawing:
    arguments = Arguments(project, example.call, example.outputs)
    before = [x for panel in picture.before for x in arguments.shown(panel)]
    after = [x for panel in picture.after for x in arguments.shown(panel)]
    if not (before and after):
        raise data.UndrawableError("it has an empty list")
    colours = _colours(before, after, picture.match)

    def side(tensors: Sequence[Shown]) -> Figure:
        panels = [
            _panel(x, [colours.get(key) for key in _keys(x, picture.match)], picture.match)
            for x in tensors
        ]
        row = beside(panels, _GAP)
        return row if row.width <= WIDTH else above(panels, _GAP)

    first, second, note = side(before), side(after), lines(settings)
    arrow = Figure(_ARROW, 8, links=[Link(0, 4, _ARROW, 0, None)])
    figure = beside([first, above([note, arrow, Figure(0, note.height)]), second], _GAP)
    if figure.width > WIDTH:
        arrow = Figure(0, _ARROW, links=[Link(0, 0, 0, _ARROW, None, downward=True)])
        centred = beside([Figure(note.width), arrow, note], 12)
        step = centred if centred.width <= WIDTH else above([note, arrow], 4)
        figure = above([first, step, second], _GAP // 2)
    return Drawing(figure, _CAPTIONS[picture.match])


def _keys(tensor: Shown, match: str) -> list[Hashable]:
    if match == "value":  # without values, entries are known by their order
        return [i if x.value is None else data.shown(x.value) for i, x in enumerate(tensor.entries)]
    return [x.position[:1] if match == "row" else x.position for x in tensor.entries]


def _colours(before: list[Shown], after: list[Shown], match: str) -> dict[Hashable, str]:
    """Colour what is on both sides. A cell that only dense tensors have is background."""

    def keys(tensors: list[Shown]) -> dict[Hashable, None]:
        return dict.fromkeys(key for x in tensors for key in _keys(x, match))

    kept = keys(after).keys() & keys([x for x in before + after if not x.dense] or before).keys()
    return {key: colour(i) for i, key in enumerate(key for key in keys(before) if key in kept)}


def _panel(tensor: Shown, colours: Sequence[str | None], match: str) -> Figure:
    values = [
        Cell("•" if x.value is None else data.shown(x.value), tint)
        for x, tint in zip(tensor.entries, colours, strict=True)
    ]
    parts = [_arrays(tensor, values)] if tensor.layout else []
    shape = tensor.shape
    if shape is not None and len(shape) <= 2 and max(shape, default=0) <= data.MAX_SIZE:
        parts.append(_matrix(tensor, shape, values, as_column=match == "row"))
    if not parts:
        raise data.UndrawableError(f"'{tensor.title}' must be one small matrix with a known shape")
    parts[1:1] = [label("=")] * (len(parts) - 1)
    row = beside(parts, 8)
    figure = row if row.width <= WIDTH else above(parts)
    return above([label(tensor.title), figure]) if tensor.title else figure


def _matrix(
    tensor: Shown, shape: tuple[int, ...], values: Sequence[Cell], as_column: bool
) -> Figure:
    """The tensor in full. What a sparse one does not store is blank."""
    cells = dict.fromkeys(product(*map(range, shape)), Cell(""))
    for entry, cell in zip(tensor.entries, values, strict=True):
        if entry.position not in cells:
            raise data.UndrawableError(f"the position {entry.position} is outside {shape}")
        earlier = cells[entry.position].text
        cells[entry.position] = cell._replace(text=f"{earlier}, {cell.text}") if earlier else cell
    flat = list(cells.values())
    width = max(1, shape[1] if len(shape) == 2 else 1 if as_column else len(flat))
    return grid([flat[start : start + width] for start in range(0, len(flat), width)])


def _arrays(tensor: Shown, values: Sequence[Cell]) -> Figure:
    """The arrays that store a sparse tensor, with a column for each entry."""
    is_csr = tensor.layout == "csr"
    indices = [
        Cell(",".join(map(str, entry.position[is_csr:])), cell.colour)
        for entry, cell in zip(tensor.entries, values, strict=True)
    ]
    strips = [indices, list(values)]
    if is_csr:
        starts = [
            sum(x.position[0] < row for x in tensor.entries) for row in range(tensor.row_count + 1)
        ]
        strips.insert(0, [Cell(str(start)) for start in starts])
    left = max(map(text_width, tensor.names)) + 8
    width = cell_width(cell for strip in strips for cell in strip)
    figure, y = Figure(), 0
    for i, (name, strip) in enumerate(zip(tensor.names, strips, strict=False)):
        figure.texts.append(Text(left - 8, y + CELL // 2, name, "end"))
        figure.place(grid([strip], width), left, y)
        y += CELL
        if is_csr and i == 0:  # each offset points at the edge where its row starts
            figure.links += [
                Link(left + row * width + width // 2, y, dx, CELL - 4, None, downward=True)
                for row, start in enumerate(starts)
                for dx in [(start - row) * width - width // 2]
            ]
            y += CELL
    return figure
