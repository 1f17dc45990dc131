"""Writes the reStructuredText of a docstring as Markdown."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from urllib.parse import quote

from docutils import nodes

from opwright_codegen.importers.python import rest
from opwright_codegen.importers.python.sections import Section

_ROLE = re.compile(r":(?:\w+:)*(?P<role>[\w-]+):`(?P<text>.*)`", re.DOTALL)
_LABELLED = re.compile(r"(?P<label>.+?)\s*(?<!\\)<(?P<target>[^<>]+)>")
_PROSE_ROLES = ("ref", "doc", "term", "dfn", "abbr", "guilabel", "numref", "eq", "cite")
_ADDRESSES = {"doi": "https://doi.org/", "arxiv": "https://arxiv.org/abs/"}
_DOI = r"(?i:doi:?[ ]?)(?P<doi>10\.\d{4,9}/[^\s<>]*[^\s<>.,;)\]])"
# What Markdown would not show as it is. Between dollars, the author means a formula.
_SPECIAL = re.compile(
    rf"""
    (?P<formula>(?<![\w$])\$\$?(?=\S)[^$`]+(?<=\S)\$\$?(?![\w$])) | {_DOI}
    | (?<!\s)\* | \*(?!\s) | (?<![^\W_])_ | ` | ~(?=~) | &(?=\#?\w+;) | \\(?![^\W_])
    | (?<=\])\((?=.)
    """,
    re.VERBOSE,
)
_BULLET = re.compile(r"(?:[-+*]|\d{1,9}(?=[.)])[.)])(?: |$)")
_OTHER_BLOCK = re.compile(r"#{1,6}(?: |$)|>|[-=]+$")
_LEADS = {
    "versionadded": "Added in version",
    "versionchanged": "Changed in version",
    "versionremoved": "Removed in version",
    "deprecated": "Deprecated since version",
    "seealso": "See also",
}
_PLAIN_DIRECTIVES = ("plot", "only", "container", "compound", "try_examples", "hlist")
_SETTINGS = ("currentmodule", "module", "index", "highlight", "contents", "tabularcolumns", "role")
_DOCTEST = "```pycon"
_LONGEST_TERM = 60
_WIDEST_ALIGNED_TABLE = 100


def markdown(text: str) -> str:
    return Converter([Section("", text)]).markdown(text)


def fenced(code: str, language: str) -> str:
    fence = "`" * max([2, *map(len, re.findall("`+", code))]) + "`"
    return "\n".join([fence + language, code.strip("\n"), fence])


def is_paragraph(block: str) -> bool:
    return not (block.startswith(("```", "$$", "|", "> ", "#")) or _BULLET.match(block))


def list_item(head: str, text: str, marker: str = "-") -> str:
    if head and text:
        head = f"{head}:" if not head.rstrip("*").endswith(":") else head
        head += " " if is_paragraph(text) else "\n\n"
    return marker + textwrap.indent(head + text, " " * (len(marker) + 1))[len(marker) :]


class Converter:
    """For the parts of one docstring, each of which may refer to what another defines."""

    def __init__(self, sections: Sequence[Section]) -> None:
        self._addresses: dict[str, str] = {}  # of named links
        self._citations: dict[str, str] = {}  # the anchor of the section that has each
        for title, body in sections:
            if title.replace(" ", "").isalpha():
                labels = re.findall(r"(?m)^ *\.\. \[#?([\w.-]+)\]", body)
                self._citations |= dict.fromkeys(labels, title.lower().replace(" ", "-"))
            if ".. _" in body:
                for target in rest.parse(body).findall(nodes.target):
                    self._addresses |= dict.fromkeys(target["names"], target.get("refuri", ""))

    def markdown(self, text: str) -> str:
        return "\n\n".join(self.blocks(text))

    def blocks(self, text: str) -> list[str]:
        return self._blocks(rest.parse(text).children) if text.strip() else []

    def inline(self, text: str) -> str:
        """One line, whatever it starts with."""
        if not text.strip():
            return ""
        paragraph = rest.parse("\\ " + " ".join(text.split()).removesuffix("::")).children[0]
        return self._spans(paragraph.children)

    def emphasized(self, text: str) -> str:
        line = self.inline(text).strip()
        return line and f"*{line}*"

    def _blocks(self, children: Iterable[nodes.Node]) -> list[str]:
        """Neighbouring items make one list, and neighbouring doctests one block of code."""
        blocks = [""]
        for block in filter(None, (x for child in children for x in self._block(child))):
            if blocks[-1].startswith("- ") and block.startswith("- "):
                blocks[-1] += f"\n{block}"
            elif blocks[-1].startswith(_DOCTEST) and block.startswith(_DOCTEST):
                blocks[-1] = blocks[-1].removesuffix("```") + block.removeprefix(_DOCTEST)
            else:
                blocks.append(block)
        return blocks[1:]

    def _joined(self, children: Iterable[nodes.Node]) -> str:
        return "\n\n".join(self._blocks(children))

    def _block(self, node: nodes.Node) -> Iterator[str]:
        match node:
            case nodes.paragraph() | nodes.attribution():
                yield _as_paragraph(self._spans(node.children))
            case nodes.title() | nodes.rubric():
                is_heading = isinstance(node.parent, nodes.section)
                title = self._line(node)
                yield f"### {title}" if is_heading else f"**{title}**"
            case nodes.doctest_block() | nodes.literal_block():
                yield _code_block(node.astext())
            case nodes.bullet_list():
                yield from map(self._bullet, node.children)
            case nodes.enumerated_list():
                items = enumerate(node.children, node.get("start", 1))
                yield "\n".join(list_item("", self._joined(x.children), f"{i}.") for i, x in items)
            case nodes.definition_list_item() | nodes.field() | nodes.option_list_item():
                yield from self._definition(node)
            case nodes.footnote() | nodes.citation():
                body = self._joined(x for x in node.children if not isinstance(x, nodes.label))
                yield list_item("", f"[{_label(node)}] {body}")
            case nodes.block_quote():
                blocks = self._blocks(node.children)
                is_quotation = blocks and all(map(is_paragraph, blocks))
                yield from [_quoted("\n\n".join(blocks))] if is_quotation else blocks
            case nodes.line_block():
                yield "\\\n".join(filter(None, map(self._line, node.findall(nodes.line))))
            case nodes.tgroup():
                yield self._table(node)
            case rest.Directive():
                yield from self._directive(node)
            case nodes.system_message() if node["level"] >= 3:  # the parser has left this out
                yield from (_code_block(x.astext()) for x in node.findall(nodes.literal_block))
            case nodes.target() if node.get("anonymous") and node.get("refuri"):
                yield f"<{node['refuri']}>"
            case nodes.system_message() | nodes.comment() | nodes.target():
                pass
            case _:
                yield from self._blocks(node.children)

    def _bullet(self, item: nodes.Node) -> str:
        """An item that holds only a definition needs no second bullet."""
        text = self._joined(item.children)
        is_definition = [type(x) for x in item.children] == [nodes.definition_list]
        return text if is_definition and text.startswith("- ") else list_item("", text)

    def _definition(self, node: nodes.Element) -> Iterator[str]:
        *heads, body = node.children
        term, *kinds = (self._line(x) for x in heads if not isinstance(x, nodes.system_message))
        text = self._joined(body.children)
        is_sentence = len(term) > _LONGEST_TERM and not (kinds or term.startswith("`"))
        if is_sentence:  # whose next line is indented
            yield _as_paragraph(term) + ("\n" if is_paragraph(text) else "\n\n") + text
        else:
            term = term if term.startswith(("*", "`")) else f"**{term.rstrip(':')}**"
            yield list_item(term + "".join(f" (*{x}*)" for x in kinds), text)

    def _directive(self, node: rest.Directive) -> Iterator[str]:
        name, argument, verbatim = node["name"], node["argument"], node.get("verbatim")
        if name == "math":
            yield _formula(verbatim)
        elif verbatim is not None:
            is_python = name in ("plot", "testcode", "ipython")
            language = argument if "code" in name and re.fullmatch(r"[\w+-]+", argument) else ""
            yield verbatim and _code_block(verbatim, language or ("python" if is_python else ""))
        elif name in _PLAIN_DIRECTIVES:
            yield from self._blocks(node.children)
        elif name not in _SETTINGS:
            lead = _LEADS.get(name, name.capitalize().replace("-", " "))
            if lead.endswith("version"):
                version, _, argument = argument.partition(" ")
                lead = f"{lead} {version.rstrip('.')}".strip()
            elif name == "admonition":
                lead, argument = self.inline(argument) or lead, ""
            text = "\n".join(filter(None, [self.inline(argument), self._joined(node.children)]))
            gap = " " if is_paragraph(text) else "\n\n"
            yield _quoted(f"**{lead}:**{gap}{text}" if text else f"**{lead}.**")

    def _table(self, group: nodes.tgroup) -> str:
        """Markdown has no cell that spans others, so those that it covers are left empty."""
        rows = [row for part in group.children for row in part.children]
        cells: dict[tuple[int, int], str] = {}
        for i, row in enumerate(rows):
            for entry in row.children:
                assert isinstance(entry, nodes.entry)
                j = next(j for j in range(len(cells) + 1) if (i, j) not in cells)
                for down in range(entry.get("morerows", 0) + 1):
                    cells |= {(i + down, j + x): "" for x in range(entry.get("morecols", 0) + 1)}
                cells[i, j] = self._cell(entry).replace("|", r"\|")
        columns = range(group["cols"])
        lines = [[cells.get((i, j), "") for j in columns] for i in range(len(rows))]
        if not any(isinstance(x, nodes.thead) for x in group.children):
            lines.insert(0, ["" for _ in columns])
        widths = [max(3, *(len(line[j]) for line in lines)) for j in columns]
        if sum(widths) > _WIDEST_ALIGNED_TABLE:
            widths = [3 for _ in columns]
        lines.insert(1, ["-" * width for width in widths])
        return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)

    def _cell(self, entry: nodes.entry) -> str:
        text = self._joined(entry.children)
        text = re.sub(r"(?ms)^ *(```+)\w*\n(.*?)\n *\1$", lambda x: _code(x[2]), text)
        return " ".join(text.split())

    def _line(self, node: nodes.Node) -> str:
        return " ".join(self._spans(node.children).split())

    def _spans(self, children: Iterable[nodes.Node]) -> str:
        spans = ""
        for is_text, group in groupby(children, _is_text):
            run = list(group)
            spans += _escaped(_text(run)) if is_text else "".join(map(self._span, run))
        # A formula needs its backticks only where a dollar alone could be taken for a price.
        return re.sub(r"(?<![\w$])\$`([^`$]+)`\$(?![\w$])", r"$\1$", spans)

    def _span(self, node: nodes.Node) -> str:
        match node:
            case nodes.literal():
                return _code(node.astext())
            case nodes.title_reference():
                return _name(node.astext())
            case nodes.math():
                return f"$`{' '.join(node.astext().split())}`$"
            case nodes.emphasis():
                return f"*{self._spans(node.children)}*"
            case nodes.strong():
                return f"**{self._spans(node.children)}**"
            case nodes.superscript() | nodes.subscript():
                mark = "^" if isinstance(node, nodes.superscript) else "_"
                return f"$`{{}}{mark}{{\\text{{{node.astext()}}}}}`$"
            case nodes.reference():
                return self._link(node)
            case nodes.footnote_reference() | nodes.citation_reference():
                label = node.rawsource.strip("[]_").removeprefix("#") or "#"
                anchor = self._citations.get(label)
                return f"[[{label}]](#{anchor})" if anchor else f"[{label}]"
            case nodes.problematic():
                return _role(nodes.unescape(node.rawsource, restore_backslashes=True))
            case _:
                return self._spans(node.children)

    def _link(self, node: nodes.reference) -> str:
        label = self._line(node)
        address = node.get("refuri") or self._addresses.get(node.get("refname", ""), "")
        if not re.match("(https?|ftp|mailto):", address):
            # A word that ends in an underscore, as `lambda_` does, is taken for a reference.
            return label if node.rawsource.startswith("`") else _escaped(node.rawsource or label)
        return f"<{address}>" if node.astext() == address else _link(label, address)


def _is_text(node: nodes.Node) -> bool:
    """A mark that starts nothing, such as the star of `*args`, is text too."""
    if isinstance(node, nodes.problematic):
        return "`" not in node.rawsource
    return isinstance(node, nodes.Text | nodes.substitution_reference)


def _text(run: Iterable[nodes.Node]) -> str:
    """docutils has put a null for each backslash. One before a letter was no escape."""
    text = "".join(x.rawsource if isinstance(x, nodes.Element) else str(x) for x in run)
    return nodes.unescape(re.sub(r"\0(?=[^\W_])", r"\\", text))


def _role(source: str) -> str:
    """One of Sphinx's, which docutils does not know."""
    if not (match := _ROLE.fullmatch(source)):
        return _escaped(source)
    role, text = match["role"].lower(), " ".join(match["text"].split())
    labelled = _LABELLED.fullmatch(text)
    label, target = labelled.groups() if labelled else (text, text)
    if role in _ADDRESSES:
        prefix = "" if labelled else {"doi": "DOI:", "arxiv": "arXiv:"}[role]
        return _link(prefix + _escaped(label), _ADDRESSES[role] + target)
    return _escaped(label) if role in _PROSE_ROLES else _name(label)


def _name(text: str) -> str:
    labelled = re.fullmatch(r"(.+?)\s*<[\w.]+>", text, re.DOTALL)
    return _code(labelled[1] if labelled else re.sub(r"^[~!.]+(?=[\w.]+(\(\))?$)", "", text))


def _label(note: nodes.Element) -> str:
    written = (x.astext() for x in note.children if isinstance(x, nodes.label))
    return str(next(written, next(iter(note["names"]), "#")))


def _link(label: str, address: str) -> str:
    if label.count("[") != label.count("]"):
        label = re.sub(r"[\[\]]", r"\\\g<0>", label)
    return f"[{label}]({quote(address, safe='/:?#=&%+@,;~!')})"


def _escaped(text: str) -> str:
    def replaced(match: re.Match[str]) -> str:
        if match["doi"]:
            label = re.sub(r"[*_]", r"\\\g<0>", match[0])
            return _link(label, _ADDRESSES["doi"] + match["doi"])
        return match["formula"] or f"\\{match[0]}"

    return _SPECIAL.sub(replaced, text)


def _as_paragraph(text: str) -> str:
    """No line may start a block, unless the author has left out the blank line above a list."""
    lines: list[str] = []
    in_list = False
    for line in map(str.strip, text.split("\n")):
        bullet = _BULLET.match(line)
        in_list = in_list or bool(bullet and (not lines or lines[-1].endswith(":")))
        if bullet and not in_list:
            line = re.sub(r"\D", r"\\\g<0>", line, count=1)
        lines.append(f"\\{line}" if _OTHER_BLOCK.match(line) else line)
    # The label of a link's definition may take several lines.
    return re.sub(r"^(?=\[[^\]]*\]:)", r"\\", "\n".join(lines))


def _code(text: str) -> str:
    text = " ".join(text.split("\n"))
    ticks = "`" * max([0, *map(len, re.findall("`+", text))]) + "`"
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def _code_block(code: str, language: str = "") -> str:
    return fenced(code, "pycon" if code.lstrip().startswith(">>>") else language or "text")


def _formula(latex: str) -> str:
    """Sphinx gives each paragraph of it a row."""
    rows = re.sub(r"\n\s*\n", r" \\\\\n", re.sub(r"(?m)^:[\w-]+:.*\n?", "", latex).strip())
    outside = re.sub(r"(?s)\\begin\{.*\\end\{\w+\*?\}", "", rows)
    if "&" in outside or "\\\\" in outside:
        rows = f"\\begin{{aligned}}\n{rows}\n\\end{{aligned}}"
    return rows and f"$$\n{rows}\n$$"


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.split("\n"))
