"""Turns one page of Markdown into HTML, with its links, pictures and tabs."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import PurePosixPath
from urllib.parse import unquote

from markdown_it.token import Token

from opwright_codegen.site import markup
from opwright_codegen.site.links import BrokenLinkError, Linker, is_elsewhere, relative
from opwright_codegen.site.sources import Source, Sources
from opwright_codegen.target import NOTICE

_TABS_OPEN, _TABS_CLOSE = "<!-- tabs -->", "<!-- /tabs -->"
_OUR_HTML = re.compile(r"<br>|<!--[^<>]*-->")  # all that the reference's templates write
_ADDRESS = re.compile(
    r'(?s)<!--.*?-->|(?P<tag><(?P<name>a|img)\b[^<>]*?)\s(?P<key>href|src)="(?P<address>[^"]*)"'
)


@dataclass
class Page:
    source: Source
    title: str
    html: str = ""
    anchors: set[str] = field(default_factory=set)
    # The links that lead a list item or a table row, by the heading above them.
    contents: dict[str, list[str]] = field(default_factory=dict)


class PageRenderer:
    def __init__(self, sources: Sources, linker: Linker) -> None:
        self._sources, self._linker = sources, linker
        self._markdown = markup.parser()

    def render(self, source: Source) -> Page:
        env = {"generated": source.generated}
        tokens = self._markdown.parse(source.text(), env)
        if source.generated:
            tokens = [
                _defused(x) for x in tokens if not (x.type == "html_block" and NOTICE in x.content)
            ]
        _label_cells(tokens)
        titles = (_text(tokens[i + 1]) for i, x in enumerate(tokens) if x.tag == "h1")
        page = Page(source, next(titles, PurePosixPath(source.origin).stem))
        line = 1
        for i, token in enumerate(tokens):
            line = token.map[0] + 1 if token.map else line
            if token.type == "html_block":
                token.content = self._html(token.content, source, line)
            elif token.children:
                in_heading = tokens[i - 1].type == "heading_open"
                token.children = list(self._inline(token.children, source, line, in_heading))
        page.contents = _contents(tokens)
        page.html = self._markdown.renderer.render(_with_tabs(tokens), self._markdown.options, env)
        page.anchors = set(re.findall(r'<\w+[^<>]* (?:id|name)="([^"]*)"', page.html))
        return page

    def _inline(
        self, tokens: Sequence[Token], page: Source, line: int, in_heading: bool
    ) -> Iterator[Token]:
        closing: Token | None = None  # what ends the link that is open
        for token in tokens:
            if token.type == "link_open":
                opening, closing = self._link(token, page, line)
                yield opening
            elif token.type == "link_close" and closing:
                yield closing
                closing = None
            elif token.type == "image":
                yield self._image(token, page, line, in_link=closing is not None)
            elif token.type == "code_inline" and not (closing or in_heading):
                yield from self._name(token, page)
            elif token.type == "html_inline" and not page.generated:
                yield _raw(self._html(token.content, page, line))
            else:
                line += token.type in ("softbreak", "hardbreak")
                yield _defused(token) if page.generated else token

    def _html(self, text: str, page: Source, line: int) -> str:
        """The manual's own HTML, as in `<img src="logo.png" width="80">`, links like Markdown."""

        def relinked(match: re.Match[str]) -> str:
            written = html.unescape(match["address"] or "")
            if not written or is_elsewhere(written):
                return match[0]
            if match["name"] == "img":
                image = self._linker.image(written, page, line)
                address = image and relative(image.path, page)
            else:
                address = self._linker.link(written, page, line)
            tag = match["tag"]
            return f'{tag} {match["key"]}="{html.escape(address)}"' if address else tag

        return _ADDRESS.sub(relinked, text)

    def _link(self, token: Token, page: Source, line: int) -> tuple[Token, Token]:
        written = str(token.attrs["href"])
        try:
            href = self._linker.link(written, page, line)
        except BrokenLinkError:
            return _plain("["), _plain(f"]({unquote(written)})")
        if href is None:
            return _plain(""), _plain("")
        token.attrs["href"] = href
        return token, _raw("</a>")

    def _image(self, token: Token, page: Source, line: int, in_link: bool) -> Token:
        written, caption = str(token.attrs["src"]), _text(token)
        if written.startswith("data:"):
            return token
        if is_elsewhere(written):  # the site loads nothing from other hosts
            text = html.escape(caption or written)
            return _raw(text if in_link else f'<a href="{html.escape(written)}">{text}</a>')
        try:
            image = self._linker.image(written, page, line)
        except BrokenLinkError:
            return _plain(f"![{caption}]({unquote(written)})")
        if image and image.generated and image.path.endswith(".svg"):
            # Only inside the page can a picture follow the theme that the reader chose.
            drawing = re.sub(r"(?s)<!--.*?-->|<style>.*?</style>", "", image.text())
            return _raw(
                f'<span class="picture" data-search-exclude>{drawing}'
                f"<small>{html.escape(caption)}</small></span>"
            )
        token.attrs["src"] = relative(image.path, page) if image else ""
        return token

    def _name(self, token: Token, page: Source) -> list[Token]:
        """Link the name of an op to its page, and that of a Java class to its Javadoc."""
        op = self._sources.ops.get(token.content)
        path = op.path if op else self._sources.classes.get(token.content)
        if path is None or op is page:
            return [token]
        return [_raw(f'<a href="{relative(path, page)}">'), token, _raw("</a>")]


def _raw(markup: str) -> Token:
    return Token("html_inline", "", 0, content=markup)


def _plain(text: str) -> Token:
    return Token("text", "", 0, content=text)


def _text(token: Token) -> str:
    return "".join(x.content for x in token.children or [] if x.type != "html_inline")


def _defused(token: Token) -> Token:
    """The docs target escapes an author's HTML. This holds where its parser and ours disagree."""
    is_html = token.type in ("html_inline", "html_block")
    return (
        _plain(token.content)
        if is_html and not _OUR_HTML.fullmatch(token.content.strip())
        else token
    )


def _label_cells(tokens: Sequence[Token]) -> None:
    """Give each cell its column's heading, so that a phone can show a row as a short list."""
    headings: list[str] = []
    column = 0
    for i, token in enumerate(tokens):
        if token.type == "table_open":
            headings = []
        elif token.type == "th_open":
            headings.append(_text(tokens[i + 1]))
        elif token.type == "tr_open":
            column = 0
        elif token.type == "td_open":
            token.attrs["data-label"] = headings[column]
            column += 1


def _contents(tokens: Sequence[Token]) -> dict[str, list[str]]:
    contents: dict[str, list[str]] = {}
    heading = ""
    for i, token in enumerate(tokens):
        if token.type == "heading_open" and token.tag == "h2":
            heading = _text(tokens[i + 1])
        elif token.children and tokens[i - 2].type in ("tr_open", "list_item_open"):
            first = token.children[0]
            if first.type == "link_open":
                contents.setdefault(heading, []).append(unquote(str(first.attrs["href"])))
    return contents


def _with_tabs(tokens: list[Token]) -> list[Token]:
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
        anchor = html.escape(str(tokens[start].attrs["id"]))
        inputs += f'<input id="{anchor}" name="{name}" type="radio"{" checked" * (start == 0)}>'
        labels += f'<label for="{anchor}">{html.escape(_text(tokens[start + 1]))}</label>'
    yield _raw(
        f'<div class="tabbed-set tabbed-alternate" data-tabs="{number}:{len(starts)}">{inputs}'
        f'<div class="tabbed-labels" data-search-exclude>{labels}</div>'
        '<div class="tabbed-content">\n'
    )
    for start, stop in zip(starts, [*starts[1:], len(tokens)], strict=True):
        yield _raw('<div class="tabbed-block">\n')
        yield from tokens[start + 3 : stop]  # a heading is three tokens
        yield _raw("</div>\n")
    yield _raw("</div></div>\n")
