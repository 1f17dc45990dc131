"""GitHub's Markdown, rendered as the HTML that Zensical's theme styles."""

import functools
import html
import re
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import pygments
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.anchors import anchors_plugin
from mdit_py_plugins.gfm import gfm_plugin
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from opwright_codegen.views.formulas import formulas

_TABS_OPEN, _TABS_CLOSE = "<!-- tabs -->", "<!-- /tabs -->"
_ADMONITIONS = {"IMPORTANT": "info", "CAUTION": "danger"}
_PHONE_WIDTH, _CELL_MARGINS = 56, 6  # in characters
_FORMATTER: "HtmlFormatter[str]" = HtmlFormatter(nowrap=True)


@functools.cache
def parser() -> MarkdownIt:
    markdown = MarkdownIt("commonmark").use(gfm_plugin, front_matter=True).use(formulas)
    markdown.options["strikethrough_single_tilde"] = False  # `~5` means about five
    markdown.use(anchors_plugin, max_level=6)
    for kind in ("fence", "code_block"):
        markdown.add_render_rule(kind, _code)
    markdown.add_render_rule("heading_close", _heading_close)
    markdown.add_render_rule("alert_open", _alert)
    markdown.add_render_rule("alert_title_open", lambda *_: '<p class="admonition-title">')
    return markdown


def raw(markup: str) -> Token:
    return Token("html_inline", "", 0, content=markup)


def plain(text: str) -> Token:
    return Token("text", "", 0, content=text)


def text_of(inline: Token) -> str:
    kept = (x for x in inline.children or [] if x.type != "html_inline")
    return "".join(" " if x.type.endswith("break") else x.content for x in kept)


def anchor_of(heading: Token) -> str:
    """Empty for a heading without a word in it."""
    return str(heading.attrs.get("id", ""))


def _code(renderer: Any, tokens: Sequence[Token], i: int, *_: Any) -> str:
    language, _space, rest = tokens[i].info.strip().partition(" ")
    title = re.search(r'title="([^"]*)"', rest)
    caption = f'<span class="filename">{html.escape(title[1])}</span>' if title else ""
    body = pygments.highlight(tokens[i].content, _lexer(language), _FORMATTER)
    return f'<div class="highlight">{caption}<pre><code>{body}</code></pre></div>\n'


@functools.cache
def _lexer(language: str) -> Lexer:
    try:
        return get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return _lexer("text")


def _heading_close(renderer: Any, tokens: Sequence[Token], i: int, *_: Any) -> str:
    anchor = html.escape(anchor_of(tokens[i - 2]))
    link = f'<a class="headerlink" href="#{anchor}" title="Permanent link">&para;</a>'
    return f"{anchor and link}</{tokens[i].tag}>\n"


def _alert(renderer: Any, tokens: Sequence[Token], i: int, *_: Any) -> str:
    kind = tokens[i].info
    return f'<div class="admonition {_ADMONITIONS.get(kind, kind.lower())}">\n'


def label_cells(tokens: Sequence[Token]) -> None:
    """Give the cells of a wide table their columns' headings, for a phone to show it as lists."""
    rows: list[list[tuple[Token, str]]] = []
    for i, token in enumerate(tokens):
        if token.type == "tr_open":
            rows.append([])
        elif token.type in ("th_open", "td_open"):
            rows[-1].append((token, text_of(tokens[i + 1])))
        elif token.type == "table_close":
            columns, rows = list(zip(*rows, strict=True)), []
            widths = (max(len(text) for _, text in column) + _CELL_MARGINS for column in columns)
            if sum(widths) > _PHONE_WIDTH:
                for (_, heading), *cells in columns:
                    for cell, _ in cells:
                        cell.attrs["data-label"] = heading


def mark_argument_lists(tokens: Sequence[Token]) -> None:
    """Those of an op's page, which are shown as terms and their definitions."""
    for i, token in enumerate(tokens[:-3]):
        if token.type == "heading_open" and anchor_of(token) in ("parameters", "outputs"):
            tokens[i + 3].attrs["class"] = "arguments"  # a heading is three tokens


def with_tabs(tokens: list[Token]) -> list[Token]:
    """Between the two comments, each heading of the first one's level starts a tab."""
    markers = [
        (i, x.content.strip())
        for i, x in enumerate(tokens)
        if x.type == "html_block" and not x.level
    ]
    result: list[Token] = []
    start, done, numbers = None, 0, count(1)
    for i, marker in markers:
        if marker == _TABS_OPEN and tokens[i + 1 :] and tokens[i + 1].type == "heading_open":
            start = i
        elif marker == _TABS_CLOSE and start is not None:
            result += [*tokens[done:start], *_tab_set(tokens[start + 1 : i], next(numbers))]
            start, done = None, i + 1
    return result + tokens[done:]


def _tab_set(tokens: Sequence[Token], number: int) -> Iterator[Token]:
    starts = [
        i
        for i, x in enumerate(tokens)
        if x.type == "heading_open" and x.tag == tokens[0].tag and not x.level
    ]
    name, inputs, labels = f"__tabbed_{number}", "", ""
    for start in starts:
        anchor = html.escape(anchor_of(tokens[start]) or f"{name}_{start}")
        checked = " checked" if start == 0 else ""
        inputs += f'<input id="{anchor}" name="{name}" type="radio"{checked}>'
        labels += f'<label for="{anchor}">{html.escape(text_of(tokens[start + 1]))}</label>'
    yield raw(
        f'<div class="tabbed-set tabbed-alternate" data-tabs="{number}:{len(starts)}">{inputs}'
        f'<div class="tabbed-labels">{labels}</div>'
        '<div class="tabbed-content">\n'
    )
    for start, stop in zip(starts, [*starts[1:], len(tokens)], strict=True):
        yield raw('<div class="tabbed-block">\n')
        yield from tokens[start + 3 : stop]  # a heading is three tokens
        yield raw("</div>\n")
    yield raw("</div></div>\n")
