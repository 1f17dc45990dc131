"""All that a docstring says, in numpydoc's style, Google's or Sphinx's, as Markdown."""

import inspect
import re
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from opwright_codegen.importers.draft import tidy
from opwright_codegen.importers.python import sections
from opwright_codegen.importers.python.markup import Converter, fenced, is_paragraph, list_item
from opwright_codegen.importers.python.sections import Item, Section

# A call, which may go on over indented lines. A summary may follow it on its line.
_CALL = re.compile(
    r"""
    (?:(?:Call\ signature|Signature|Usage):{1,2}\s*)? `{0,2}
    (?P<line>
        (?:[\w,\ ()\[\]]+\ =\ )? (?:\w+\.)* (?P<name>\w+) \ ?
        \( (?P<arguments> (?:.*[,(\[\\]\n)*? .*? ) \)
        (?:\s*-+>\ .*?)?
    )
    `{0,2} [.:]? (?: \n(?:--\n)?\s* | \Z | (?P<dash>(?:\ --?|:)\ +) )
    """,
    re.VERBOSE,
)
_ONLY_NAMES = re.compile(r"[\w\s,*/.\[\]]*(?:[=:].*)?", re.DOTALL)
_NAME = r"`{0,2}(?:(?:\\?\*){0,2}\w+|\.\.\.)`{0,2}"
_NAMES = rf"\(?(?P<names>{_NAME}(?:(?:, *| and ){_NAME})*)?\)?"
_NUMPYDOC_HEAD = re.compile(rf"{_NAMES}(?: *:(?!\w+:`) *(?P<type>.*))?")
_GOOGLE_HEAD = re.compile(rf"{_NAMES} *(?:\((?P<type>.*?)\))? *:(?: +(?P<text>.*))?")
_GOOGLE_RESULT = re.compile(r"(?P<type>[\w.]+(?:\[.*?\])?(?: (?:\||or|of) [\w.\[\]]+)*):\s+")
_RELATED_NAME = r"(?::[\w:]+:)?`[^`]+`|~?[\w.]+(?:\(\))?"
_RELATED = re.compile(
    rf"(?P<names>(?:{_RELATED_NAME})(?:,\s*(?:{_RELATED_NAME}))*)[,.]?(?:\s*:(?:\s+(?P<text>.*))?)?"
)


class Entry(NamedTuple):
    names: list[str]  # several, as in `b, a : ndarray`, or none
    type: str  # as it is written
    text: str  # Markdown
    type_line: str  # the type as Markdown, in italics

    @property
    def doc(self) -> str:
        return "\n\n".join(filter(None, [self.type_line, self.text]))


@dataclass
class Docstring:
    source: str = ""
    style: str | None = None
    signatures: list[str] = field(default_factory=list)  # the calls that it opens with
    parameters: dict[str, Entry] = field(default_factory=dict)
    returns: list[Entry] = field(default_factory=list)
    summary: str = ""  # its first paragraph
    blocks: list[str] = field(default_factory=list)  # the rest of its text, with its headings
    # Every entry of its parameters and results, by the title under which it may be left over.
    entries: dict[str, list[Entry]] = field(default_factory=dict)

    def prose(self, docs: Collection[str], default_summary: str) -> str:
        """All that it says beyond the `docs` that arguments have taken from it."""
        left_over = []
        for title, entries in self.entries.items():
            missing = [x for x in entries if not any(x.doc in doc for doc in docs)]
            if missing:
                left_over += [f"## {title}", _listed(missing)]
        lead = next((i for i, x in enumerate(self.blocks) if x.startswith("## ")), len(self.blocks))
        parts = [*self.blocks[:lead], *left_over, *self.blocks[lead:]]
        return tidy("\n\n".join([self.summary or default_summary, *parts]))


def docstring_of(function: object) -> str:
    source = getattr(function, "__doc__", None)
    library = type(function).__module__.partition(".")[0]
    is_generic = library in ("numba", "numpy", *sys.stdlib_module_names)
    if is_generic and source == type(function).__doc__:  # it describes `functools.partial`, say
        source = getattr(getattr(function, "func", None), "__doc__", None)
    return inspect.cleandoc(re.sub(r"\r\n?", "\n", source)) if isinstance(source, str) else ""


def read_docstring(function: Callable[..., Any], source: str | None = None) -> Docstring:
    """`source` stands in for the function's own docstring."""
    source = docstring_of(function) if source is None else source
    signatures, body = _without_signatures(tidy(source), function)
    style, parts = sections.split(body)
    docstring = Docstring(source, style, signatures)
    if len(signatures) > 1 or any("->" in x for x in signatures):  # they say more than ours will
        docstring.blocks.append(fenced("\n".join(signatures), "python"))
    converter = Converter(parts)
    for section in parts:
        _take(section, docstring, converter)
    return docstring


def _without_signatures(text: str, function: Callable[..., Any]) -> tuple[list[str], str]:
    """A line such as `log(1 + x)` is a summary, unless it names the function."""
    signatures: list[str] = []
    while call := _CALL.match(text):
        rest = text[call.end() :]
        arguments = call["arguments"]
        is_own = call["name"] == getattr(function, "__name__", None)
        is_alike = _ONLY_NAMES.fullmatch(arguments) and f"{call['name']}(" in call["line"]
        is_whole = arguments.count("(") == arguments.count(")") and not re.match(
            r"[^(]*\)", arguments
        )
        if not (is_whole and (is_own or (is_alike and not call["dash"] and not signatures))):
            break
        signatures.append(" ".join(call["line"].replace("\\\n", "").split()))
        indent = text[text.rfind("\n", 0, call.end()) + 1 : call.end()]
        # Its first line may have hidden from `cleandoc` how deep the others are.
        text = inspect.cleandoc(f"\n{indent}{rest}") if indent.isspace() else rest
    return signatures, text


def _take(section: Section, docstring: Docstring, converter: Converter) -> None:
    title, is_google = section.title.lower(), docstring.style == "google"
    if title in (*sections.PARAMETERS, *sections.OTHER_PARAMETERS):
        entries = _entries(section.body, is_google, converter)
        docstring.parameters |= {name.strip("*"): x for x in entries for name in x.names}
        docstring.entries.setdefault("Other Parameters", []).extend(entries)
    elif title in sections.RETURNS:
        entries = _results(section.body, is_google, converter)
        # numpydoc has no place for a remark between entries, but authors write them.
        named = [x for x in entries if x.names]
        docstring.returns += named or [x for x in entries if x.type] or entries[:1]
        docstring.entries.setdefault("Other Results", []).extend(entries)
    elif title in sections.LISTS:
        entries = _entries(section.body, is_google, converter, bare="name")
        docstring.blocks += [f"## {section.title}", _listed(entries)] if entries else []
    elif title == "see also":
        related = "\n".join(_related(section.body, converter))
        docstring.blocks += [f"## {section.title}", related] if related else []
    else:
        _take_text(section, docstring, converter)


def _take_text(section: Section, docstring: Docstring, converter: Converter) -> None:
    title, blocks = converter.inline(section.title), converter.blocks(section.body)
    is_first = not (docstring.summary or docstring.entries or "## " in "".join(docstring.blocks))
    if is_first and title and not sections.is_usual(section.title):
        docstring.summary = title
    elif title:
        docstring.blocks.append(f"## {title}")
    elif is_first and (summary := next(filter(is_paragraph, blocks), None)):
        docstring.summary = summary
        blocks.remove(summary)
    docstring.blocks += blocks


def _entries(body: str, is_google: bool, converter: Converter, bare: str = "") -> list[Entry]:
    """`bare` says what a head without a colon is, if it is no plain name: `name` or `type`."""
    entries: list[Entry] = []
    remark: list[str] = []

    def end_remark() -> None:
        if text := converter.markdown("\n".join(remark)):
            entries.append(Entry([], "", text, ""))
        remark.clear()

    found = sections.items(body)
    for item in found:
        is_alone = len(found) == 1 and not item.head.endswith(".")
        entry = None if remark and not item.body else _entry(item, is_google, converter, bare)
        if entry is None and bare and (item.body or is_alone) and item.head[:1] not in ".*->":
            is_name = bare == "name"
            names, kind = ([item.head], "") if is_name else ([], item.head)
            entry = _converted(names, kind, item.body, converter)
        if entry:
            end_remark()
            entries.append(entry)
        else:
            remark.append(item.source)
    end_remark()
    return entries


def _entry(item: Item, is_google: bool, converter: Converter, bare: str) -> Entry | None:
    head = (_GOOGLE_HEAD if is_google else _NUMPYDOC_HEAD).fullmatch(item.head)
    if head is None or (bare == "type" and ":" not in item.head and not item.is_tuple):
        return None
    names = re.split(", *| and ", re.sub(r"[\\`]", "", head["names"])) if head["names"] else []
    text = "\n".join(filter(None, [head.groupdict().get("text"), item.body]))
    entry = _converted(names, head["type"] or "", text, converter)
    if item.head.startswith("("):  # the type is that of all the names together
        return entry._replace(type_line=converter.emphasized(item.head))
    return entry


def _converted(names: list[str], kind: str, text: str, converter: Converter) -> Entry:
    return Entry(names, kind, tidy(converter.markdown(text)), converter.emphasized(kind))


def _results(body: str, is_google: bool, converter: Converter) -> list[Entry]:
    if not is_google:
        return _entries(body, is_google, converter, bare="type")
    typed = _GOOGLE_RESULT.match(body)
    text = inspect.cleandoc(body[typed.end() :]) if typed else body
    return [_converted([], typed["type"] if typed else "", text, converter)]


def _listed(entries: Sequence[Entry]) -> str:
    def item(entry: Entry) -> str:
        names = ", ".join(f"`{_unmarked(name)}`" for name in entry.names)
        kind = f"({entry.type_line})" if names and entry.type_line else entry.type_line
        return list_item(f"{names} {kind}".strip(), entry.text)

    return "\n".join(map(item, entries))


def _unmarked(name: str) -> str:
    return re.sub(r":[\w:]+:(?=`)|[`~]", "", name)


def _related(body: str, converter: Converter) -> Iterator[str]:
    """numpydoc takes bare names here for references."""
    for item in sections.items(re.sub(r"(?m)^ +\.\.$", "", body)):
        line = " ".join(item.source.split())
        match = _RELATED.fullmatch(line)
        if (
            item.body and not match
        ):  # numpydoc itself writes the text below the names, with no colon
            match = _RELATED.fullmatch(" ".join([item.head, ":", *item.body.split()]))
        if match:
            names = re.findall(_RELATED_NAME, match["names"])
            head = ", ".join(
                converter.inline(x if "`" in x else f"`{x.rstrip('.')}`") for x in names
            )
            yield list_item(head, converter.inline(match["text"] or ""))
        else:
            yield list_item("", converter.inline(re.sub(r"^[-*] ", "", line)))
