"""Cuts a docstring into its sections and their entries. Every line ends up in one of them."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

PARAMETERS = ("parameters", "args", "arguments", "params")
OTHER_PARAMETERS = ("other parameters", "keyword args", "keyword arguments", "keywords", "kwargs")
RETURNS = ("returns", "return")
# Their entries describe no argument and no result.
LISTS = ("raises", "warns", "yields", "yield", "receives", "attributes", "methods")
_KNOWN = (*PARAMETERS, *OTHER_PARAMETERS, *RETURNS, *LISTS, "examples", "example", "see also")

_UNDERLINE = re.compile(r"-{3,}|={3,}")
_TITLE = re.compile(r"\w.{0,70}")
_GOOGLE_TITLE = re.compile(r"([A-Z]\w*(?: \w+){0,2}):(?: +(.+))?")
_FIELD = re.compile(
    r":(?P<kind>param|parameter|arg|argument|key|keyword|type|returns?|rtype|raises?)"
    r"(?: +(?P<subject>(?:[^:`]|(?::\w+)*:`[^`]*`)+))?:(?: +(?P<text>.*))?"
)


class Section(NamedTuple):
    title: str  # empty for running text
    body: str


class Item(NamedTuple):
    """A line that is not indented, and what is indented below it."""

    head: str
    body: str
    source: str  # both, with the blank lines after them

    @property
    def is_tuple(self) -> bool:
        return bool(re.fullmatch(r"\(\w+(, *\w+)+\)", self.head))


def split(text: str) -> tuple[str, list[Section]]:
    """The style, which is `numpy` or `google`, and the sections.

    Sphinx's fields are given as the sections of numpydoc's that they stand for.
    """
    lines, fields = _without_fields(text.split("\n"))
    sections = list(_underlined(lines))
    if fields or any(x.title.lower() in _KNOWN for x in sections):
        return "numpy", sections + fields
    return "google", [
        part for x in sections for part in _indented(x.title, x.body.split("\n")) if any(part)
    ]


def items(body: str) -> list[Item]:
    found = []
    for source in re.split(r"\n(?=\S)", body):
        head, *rest = re.split(r"(?<!\\)\n", source, maxsplit=1)  # a backslash continues it
        if head.strip():
            head = " ".join(head.replace("\\\n", " ").split())
            found.append(Item(head, _dedented("".join(rest)), source))
    return found


def is_usual(title: str) -> bool:
    return title.lower() in (*_KNOWN, "notes", "note", "warnings", "warning", "references")


def _dedented(text: str) -> str:
    return textwrap.dedent(text).strip("\n")


def _outside_fences(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    is_fenced = False
    for i, line in enumerate(lines):
        if line.lstrip().startswith("```") and line.count("```") == 1:
            is_fenced = not is_fenced
        elif not is_fenced:
            yield i, line


def _end_of_indented(lines: Sequence[str], start: int) -> int:
    return next((i for i in range(start, len(lines)) if lines[i][:1].strip()), len(lines))


def _underlined(lines: Sequence[str]) -> Iterator[Section]:
    title, start = "", 0
    for i, line in _outside_fences(lines[:-1]):
        above = lines[i - 1] if i > start else ""
        has_overline = bool(_UNDERLINE.fullmatch(above))
        is_apart = not above or has_overline or line.lower() in _KNOWN
        if is_apart and _TITLE.fullmatch(line) and _UNDERLINE.fullmatch(lines[i + 1]):
            yield Section(title, _dedented("\n".join(lines[start : i - has_overline])))
            title, start = line.rstrip(":"), i + 2
    yield Section(title, _dedented("\n".join(lines[start:])))


def _indented(title: str, lines: Sequence[str]) -> Iterator[Section]:
    """Google's sections. `title` is that of the text before the first."""
    start = 0
    for i, line in _outside_fences(lines):
        if i < start or not (match := _GOOGLE_TITLE.fullmatch(line)):
            continue
        is_known = match[1].lower() in _KNOWN
        end = _end_of_indented(lines, i + 1)
        if is_known and end == i + 1 and not match[2]:  # the author did not indent it
            end = next((j for j in range(end, len(lines)) if not lines[j]), len(lines))
        body = "\n".join(filter(None, [match[2], _dedented("\n".join(lines[i + 1 : end]))]))
        if body and (is_known or (not match[2] and lines[i + 1])):
            yield Section(title, _dedented("\n".join(lines[start:i])))
            yield Section(match[1], body)
            title, start = "", end
    yield Section(title, _dedented("\n".join(lines[start:])))


def _without_fields(lines: Sequence[str]) -> tuple[list[str], list[Section]]:
    rest = list(lines)
    types: dict[str, str] = {}  # by name; the result's name is empty
    texts: dict[str, str] = {}
    raises = []
    for i, line in _outside_fences(lines):
        if not (field := _FIELD.fullmatch(line)):
            continue
        end = _end_of_indented(lines, i + 1)
        below = textwrap.dedent("\n".join(lines[i + 1 : end]))
        text = f"{field['text'] or ''}\n{below}".strip()
        rest[i:end] = [""] * (end - i)
        kind, _, name = (field["subject"] or "").strip().rpartition(" ")
        if field["kind"].startswith("raise"):
            raises.append(_item_text(field["subject"] or "Exception", text))
        elif field["kind"] in ("type", "rtype"):
            types[name] = " ".join(text.split())
        else:
            texts[name] = f"{texts.get(name, '')}\n\n{text}".strip()
            types.setdefault(name, kind)
    described = [_item_text(f"{x} : {kind}", texts.get(x, "")) for x, kind in types.items() if x]
    result = _item_text(f": {types['']}", texts.get("", "")) if "" in types else ""
    bodies = {"Parameters": "\n".join(described), "Returns": result, "Raises": "\n".join(raises)}
    return rest, [Section(title, body) for title, body in bodies.items() if body]


def _item_text(head: str, text: str) -> str:
    return f"{head}\n{textwrap.indent(text, '    ')}"
