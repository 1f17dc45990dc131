"""Shapes that can be measured and placed side by side. The template turns them into SVG."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

CELL = 26  # a cell's height, and its least width
LINE = 16
CHARACTER = 8  # no less than the advance of a 13px monospace font
WIDTH = 410  # a phone shows this much with text that can still be read
# Okabe and Ito's colours, which stay apart for colour-blind readers, with a lighter blue and a
# violet so that each shows on a dark page too.
_PALETTE = ("#2f8fdd", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#8e7cff", "#b5b51d", "#56b4e9")


class Box(NamedTuple):
    x: int
    y: int
    width: int
    colour: str | None
    height: int = CELL - 2


class Text(NamedTuple):
    x: int
    y: int  # of its middle
    text: str
    anchor: Literal["start", "middle", "end"] = "middle"
    faint: bool = False


class Link(NamedTuple):
    """A curve that leaves and arrives along one axis."""

    x: int
    y: int
    dx: int
    dy: int
    colour: str | None
    downward: bool = False


class Cell(NamedTuple):
    text: str
    colour: str | None = None


@dataclass
class Figure:
    width: int = 0
    height: int = 0
    boxes: list[Box] = field(default_factory=list)
    texts: list[Text] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)

    def place(self, other: "Figure", x: int, y: int) -> None:
        self.boxes += [box._replace(x=box.x + x, y=box.y + y) for box in other.boxes]
        self.texts += [text._replace(x=text.x + x, y=text.y + y) for text in other.texts]
        self.links += [link._replace(x=link.x + x, y=link.y + y) for link in other.links]
        self.width = max(self.width, x + other.width)
        self.height = max(self.height, y + other.height)


class Drawing(NamedTuple):
    figure: Figure
    caption: str  # plain text


def colour(number: int) -> str:
    return _PALETTE[number % len(_PALETTE)]


def text_width(text: str) -> int:
    return CHARACTER * sum(1 + (unicodedata.east_asian_width(x) in "WF") for x in text)


def cell_width(cells: Iterable[Cell]) -> int:
    return max([CELL + 4, *(text_width(cell.text) + 12 for cell in cells)])


def label(text: str, faint: bool = False) -> Figure:
    width = text_width(text)
    return Figure(width, CELL, texts=[Text(width // 2, CELL // 2, text, faint=faint)])


def lines(texts: Sequence[str]) -> Figure:
    """Centred, and closer together than labels."""
    width = max(map(text_width, texts), default=0)
    rows = [Text(width // 2, i * LINE + LINE // 2, text) for i, text in enumerate(texts)]
    return Figure(width, LINE * len(texts), texts=rows)


def grid(rows: Sequence[Sequence[Cell]], width: int | None = None, pitch: int = CELL) -> Figure:
    width = width or cell_width(cell for row in rows for cell in row)
    figure = Figure(width * max(map(len, rows), default=0), pitch * len(rows))
    for i, row in enumerate(rows):
        for j, cell in enumerate(row):
            x, y = j * width, i * pitch
            figure.boxes.append(Box(x + 1, y + 1, width - 2, cell.colour))
            if cell.text:
                figure.texts.append(Text(x + width // 2, y + CELL // 2, cell.text))
    return figure


def beside(figures: Sequence[Figure], gap: int = 0) -> Figure:
    """From left to right, with their middles in line."""
    whole, height, x = Figure(), max(figure.height for figure in figures), 0
    for figure in figures:
        whole.place(figure, x, (height - figure.height) // 2)
        x += figure.width + gap
    return whole


def above(figures: Sequence[Figure], gap: int = 0) -> Figure:
    """From top to bottom, with their middles in line."""
    whole, width, y = Figure(), max(figure.width for figure in figures), 0
    for figure in figures:
        whole.place(figure, (width - figure.width) // 2, y)
        y += figure.height + gap
    return whole
