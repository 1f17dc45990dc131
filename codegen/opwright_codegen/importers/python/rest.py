"""Parses reStructuredText with docutils, which is taught enough of Sphinx's to lose no text."""

import functools
import re
import sys
import textwrap
from collections.abc import Iterator
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers import rst
from docutils.parsers.rst import directives

# docutils' own are used for these. Any other could read a file, or would refuse Sphinx's options.
_STANDARD = ("list-table", "table", "rubric", "topic", "epigraph", "line-block")
_CODE = ("code", "code-block", "sourcecode", "doctest", "testcode", "testoutput", "ipython", "raw")
_VERBATIM = (*_CODE, "math", "csv-table", "autosummary", "graphviz", "parsed-literal")
_DIRECTIVE = re.compile(r"\.\. +(?:\|[^|]+\| +)?([\w:+.-]+?) ?::")
_MISTYPED = re.compile(r"(?m)^( *(?:[-*+] +)?\.\. +[a-z]+)(?:::(?=\S)|:(?: |$))")
_OPTION = re.compile(r":[\w-]+:(?: .*)?")
_TABLE_BORDER = re.compile(r" *(?P<first_column>=+)(?: +=+)+")
_FENCE = re.compile(r"(?m)^( *)```+ *([\w+-]*).*\n((?:.*\n)*?) *```+ *$")


class Directive(nodes.Element):
    """It has a `name` and an `argument`, and children or else `verbatim` text."""


class _AnyDirective(rst.Directive):
    has_content = True

    def run(self) -> list[nodes.Node]:
        name, content = self.name.lower(), self.content
        opening, _, below = self.block_text.partition("\n")
        first = opening.partition("::")[2].strip()
        is_prose = name in ("note", "warning", "seealso", "tip", "hint", "important", "caution")
        argument = "" if is_prose or name == "math" else first
        content = content[1:] if argument else content
        has_options = below.lstrip(" ").startswith(":")  # none follows a blank line
        while has_options and content and _OPTION.fullmatch(content[0]):
            content = content[1:]
        node = Directive(name=name, argument=argument)
        text = "\n".join(content).strip("\n")
        if name in _VERBATIM or (name == "plot" and ">>>" not in text):
            node["verbatim"] = text
        else:
            self.state.nested_parse(content, self.content_offset, node)
        return [node]


def parse(text: str) -> nodes.document:
    """What docutils cannot read stays in the tree, as a `problematic` or a `system_message`."""
    text = _FENCE.sub(_as_directive, textwrap.dedent(text).replace("\0", ""))
    text = _MISTYPED.sub(r"\1:: ", text)  # docutils would take it for a comment
    for name in _DIRECTIVE.findall(text):
        if name.lower() not in _STANDARD:
            directives.register_directive(name.lower(), _AnyDirective)
    document = utils.new_document("<docstring>", _settings())
    rst.Parser().parse("\n".join(_mended(text.split("\n"))), document)
    return document


@functools.cache
def _settings() -> Any:
    settings = frontend.get_default_settings(rst.Parser)
    settings.report_level = settings.halt_level = utils.Reporter.SEVERE_LEVEL + 1
    settings.file_insertion_enabled = settings.raw_enabled = False
    settings.line_length_limit = sys.maxsize
    return settings


def _as_directive(fence: re.Match[str]) -> str:
    """Many docstrings in Google's style are Markdown."""
    indent, language, code = fence.groups()
    body = textwrap.indent(textwrap.dedent(code), f"{indent}   ")
    return f"\n{indent}.. code:: {language}\n\n{body}"


def _mended(lines: list[str]) -> Iterator[str]:
    """Add what authors leave out: a blank line above a doctest or a directive, and empty cells."""
    in_doctest, above = False, ""
    for line in lines:
        starts_doctest = line.lstrip().startswith(">>> ")
        if above and not in_doctest and (starts_doctest or _DIRECTIVE.match(line.lstrip())):
            yield ""
        in_doctest = bool(line.strip()) and (in_doctest or starts_doctest)
        yield line if in_doctest else _with_first_cell(line, above)
        above = line.rstrip()


def _with_first_cell(line: str, above: str) -> str:
    """docutils drops a table's first row if it begins with a blank, as a corner often is."""
    if border := _TABLE_BORDER.fullmatch(above):
        start, end = border.span("first_column")
        if line.strip() and not line[:end].strip():
            return f"{line[:start]}\\{line[start + 1 :]}"
    return line
