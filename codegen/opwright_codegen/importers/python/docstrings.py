"""What a docstring says, in numpydoc's style, Google's or Sphinx's. Griffe parses them."""

import inspect
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import griffe

from opwright_codegen.importers.draft import tidy
from opwright_codegen.importers.python.markup import markdown

# The line that stands for a signature in a C function's docstring.
_SIGNATURE = re.compile(r"\A(?:\s*(?:\w+(?:, ?\w+)* = )?[\w.]+\(.*\)(?: -> .*)?(?:\n|\Z))+")
_NAMES = re.compile(r"\(?(\w+(?:, *\w+)*)\)? *: *(.*)")
_KEPT = ("note", "notes", "warning", "warnings", "references", "see also")


class Entry(NamedTuple):
    names: list[str]  # several, as in `b, a : ndarray`, or none
    type: str
    doc: str


@dataclass
class Docstring:
    source: str = ""
    style: str | None = None
    text: str = ""  # Markdown, as are the entries' docs
    parameters: dict[str, Entry] = field(default_factory=dict)
    returns: list[Entry] = field(default_factory=list)


def read_docstring(function: Callable[..., Any]) -> Docstring:
    source = getattr(function, "__doc__", None)
    if source == type(function).__doc__:  # it describes `functools.partial`, say
        source = getattr(getattr(function, "func", None), "__doc__", None)
    if not isinstance(source, str):
        return Docstring()
    source = inspect.cleandoc(source)
    body = source if inspect.isfunction(function) else _SIGNATURE.sub("", source)
    # Griffe takes the first line for a summary, and may be given a section there.
    parsed = griffe.Docstring(f"\0\n\n{inspect.cleandoc(body)}")
    style = _style(parsed)
    docstring = Docstring(source, style)
    options = {"returns_multiple_items": False, "returns_named_value": False}
    try:
        sections = griffe.parse(
            parsed, style, warnings=False, **options if style == "google" else {}
        )
    except IndexError:  # at some sections that are empty; the text is then kept whole
        sections = [griffe.DocstringSectionText(parsed.value)]
    texts = [text for section in sections for text in _take(section, docstring)]
    docstring.text = tidy("\n\n".join(filter(None, texts)))
    return docstring


def _style(parsed: griffe.Docstring) -> Any:
    style, _ = griffe.infer_docstring_style(parsed, default="numpy")
    return getattr(style, "value", style)


def _take(section: griffe.DocstringSection, docstring: Docstring) -> Iterator[str]:
    """Enter its entries in `docstring`, and give its running text."""
    kind = section.kind.value
    if kind == "text":
        yield markdown(section.value.replace("\0", ""))
    elif kind in ("parameters", "other parameters"):
        for item in section.value:
            names = [name.strip("\\* ") for name in item.name.split(",")]
            docstring.parameters |= dict.fromkeys(names, _entry(names, item))
    elif kind == "returns":
        entries = [_returned(item) for item in section.value]
        # numpydoc has no place for a remark between entries, but authors write them.
        is_remark = any(x.names for x in entries)
        docstring.returns += [x for x in entries if x.names or not is_remark]
    elif kind == "raises":
        each = (
            f"- `{x.annotation}`: {' '.join(markdown(x.description).split())}"
            for x in section.value
        )
        yield "\n".join(["**Raises**", "", *each])
    elif kind == "admonition" and (section.title or "").lower() in _KEPT:
        text = section.value.description
        if (section.title or "").lower() == "see also":
            text = re.sub(r"(?m)^(?=[^\s*-])", "- ", re.sub(r"\n +(?:\.\.$)?", " ", text.strip()))
        yield f"**{section.title}**\n\n{markdown(text)}"


def _entry(names: list[str], item: Any) -> Entry:
    return Entry(names, str(item.annotation or ""), tidy(markdown(item.description)))


def _returned(item: Any) -> Entry:
    entry = _entry([item.name] if item.name else [], item)
    if not item.name and (several := _NAMES.fullmatch(entry.type)):
        return Entry(re.split(", *", several[1]), several[2], entry.doc)
    return entry
