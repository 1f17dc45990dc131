"""Turns one page of Markdown into HTML, with its links, pictures and formulas."""

import html
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePosixPath
from urllib.parse import quote, unquote, urljoin, urlsplit

import yaml
from markdown_it.token import Token

from opwright_codegen.languages.target import NOTICE
from opwright_codegen.site import markup, raw_html
from opwright_codegen.site.findings import Findings, Place, occurrences
from opwright_codegen.site.links import Linker, is_elsewhere, relative
from opwright_codegen.site.markup import anchor_of, plain, raw, text_of
from opwright_codegen.site.mathml import FormulaError, mathml
from opwright_codegen.site.sources import Source
from opwright_codegen.views.formulas import is_formula_block

_OUR_HTML = re.compile(r"<br>|<!--[^<>]*-->")  # all that the reference's templates write
_LONE_DOLLARS = (
    "this $$ starts or ends no formula; give each a line of its own, with no blank between"
)


@dataclass
class Section:
    level: int
    anchor: str
    title: str
    texts: list[str] = field(default_factory=list)


@dataclass
class Page:
    source: Source
    title: str
    html: str
    sections: list[Section]  # the first is what stands above any heading
    # The addresses of the links that lead a list item or a table row, by the heading above them.
    contents: dict[str, list[str]]

    @cached_property
    def anchors(self) -> set[str]:
        return raw_html.anchors(self.html)


class PageRenderer:
    def __init__(
        self,
        linker: Linker,
        findings: Findings,
        ops: Mapping[str, Source],
        classes: Mapping[str, str],
    ) -> None:
        """`classes` has the address of each qualified name."""
        self._linker, self._findings = linker, findings
        self._ops, self._classes = ops, classes

    def render(self, source: Source) -> Page:
        parser = markup.parser()
        tokens = parser.parse(source.text())
        if source.generated:
            tokens = [
                _defused(x) for x in tokens if not (x.type == "html_block" and NOTICE in x.content)
            ]
        markup.label_cells(tokens)
        if source.op:
            markup.mark_argument_lists(tokens)
        own_html = raw_html.Relinker(self._linker, self._findings)
        place = Place(source, 1)
        for i, token in enumerate(tokens):
            place = replace(place, line=token.map[0] + 1) if token.map else place
            if token.type == "html_block":
                token.content = raw_html.with_anchors(own_html.relinked(token.content, place))
            elif is_formula_block(token):
                tokens[i] = self._formula(token, place)
            elif token.children:
                in_heading = tokens[i - 1].type == "heading_open"
                token.children = list(self._inline(token.children, place, in_heading, own_html))
        contents = _contents(tokens, source.address)
        tokens = markup.with_tabs(tokens)
        sections = _sections(tokens)
        first = next((x.title for x in sections if x.level == 1 and x.title), "")
        title = _title_in_front_matter(tokens) or first or PurePosixPath(source.origin).stem
        body = parser.renderer.render(tokens, parser.options, {})
        heading = "" if "<h1" in body.lower() else f"<h1>{html.escape(title)}</h1>\n"
        if spec := source.op and self._linker.spec(source.op):
            heading = f'<a class="spec-link" href="{html.escape(spec)}">Spec</a>\n'
        return Page(source, title, heading + body, sections, contents)

    def _inline(
        self, tokens: Sequence[Token], place: Place, in_heading: bool, own_html: raw_html.Relinker
    ) -> Iterator[Token]:
        has_address = True
        for token in tokens:
            if token.type == "link_open":
                href = self._linker.link(str(token.attrs["href"]), place)
                has_address, own_html.in_link = href is not None, True
                token.attrs["href"] = href or ""
                yield token if has_address else plain("")
            elif token.type == "link_close":
                own_html.in_link = False
                yield token if has_address else plain("")
            elif token.type == "image":
                yield self._image(token, place, own_html.in_link)
            elif token.type == "formula":
                yield self._formula(token, place)
            elif token.type == "code_inline" and not (own_html.in_link or in_heading):
                yield from self._name(token, place.page)
            elif token.type == "html_inline" and not place.page.generated:
                yield raw(own_html.relinked(token.content, place))
            else:
                if token.type == "text" and re.search(r"(?<!\$)\$\$(?!\$)", token.content):
                    self._findings.warn(place, _LONE_DOLLARS, occurrences("$$"))
                yield _defused(token) if place.page.generated else token
            if breaks := token.content.count("\n") + token.type.endswith("break"):
                place = replace(place, line=place.line + breaks)

    def _image(self, token: Token, place: Place, in_link: bool) -> Token:
        written, caption = str(token.attrs["src"]), text_of(token)
        if written.startswith("data:"):
            return token
        if is_elsewhere(written):
            return raw(raw_html.stand_in(written, caption, in_link))
        image = self._linker.media(written, place)
        if image and image.generated and image.address.endswith(".svg"):
            # Only inside the page can a picture follow the theme that the reader chose.
            drawing = re.sub(r"(?s)<!--.*?-->|<style>.*?</style>", "", image.text())
            width = re.search(r' width="(\d+)"', drawing)
            return raw(
                f'<span class="picture" style="--width: {width[1] if width else 0}px">'
                f"<span>{drawing}</span><small>{html.escape(caption)}</small></span>"
            )
        token.attrs["src"] = relative(image.address, place.page.address) if image else ""
        if "#" in written:  # as in GitHub's `#gh-dark-mode-only`, which the theme knows too
            token.attrs["src"] = f"{token.attrs['src']}#{written.partition('#')[2]}"
        return token

    def _formula(self, token: Token, place: Place) -> Token:
        latex = token.content.strip()
        if token.type != "fence":  # GitHub takes off the escapes that Markdown needed
            latex = latex.replace("&lt;", "<").replace(r"\*", "*")
        try:
            return raw(mathml(latex, display=token.markup != "$"))
        except FormulaError as error:
            message = f"this formula is shown as code, since it cannot be drawn: {error}"
            self._findings.warn(place, message, occurrences(latex))
            return Token("code_block" if token.block else "code_inline", "code", 0, content=latex)

    def _name(self, token: Token, page: Source) -> list[Token]:
        """The reference has linked its ops already, and knows where a name is another's."""
        op = None if page.generated else self._ops.get(token.content)
        address = op.address if op else self._classes.get(token.content)
        if address is None:
            return [token]
        return [raw(f'<a href="{relative(address, page.address)}">'), token, raw("</a>")]


def _defused(token: Token) -> Token:
    """The docs target escapes an author's HTML. This holds where its parser and ours disagree."""
    is_html = token.type in ("html_inline", "html_block")
    is_ours = _OUR_HTML.fullmatch(token.content.strip())
    return plain(token.content) if is_html and not is_ours else token


def _sections(tokens: Sequence[Token]) -> list[Section]:
    sections = [Section(0, "", "")]
    for i, token in enumerate(tokens):
        if token.type == "heading_open":
            sections.append(Section(int(token.tag[1]), anchor_of(token), text_of(tokens[i + 1])))
        elif token.type == "inline" and tokens[i - 1].type not in ("heading_open", "th_open"):
            sections[-1].texts.append(text_of(token))
        elif token.type in ("fence", "code_block"):
            sections[-1].texts.append(token.content)
        elif token.type == "html_block":
            start = 0
            for heading in raw_html.headings(token.content):
                sections[-1].texts.append(raw_html.text_of(token.content[start : heading.start]))
                sections.append(Section(heading.level, heading.anchor, heading.title))
                start = heading.end
            sections[-1].texts.append(raw_html.text_of(token.content[start:]))
    return sections


def _title_in_front_matter(tokens: Sequence[Token]) -> str:
    if not tokens or tokens[0].type != "front_matter":
        return ""
    try:
        matter = yaml.load(tokens[0].content, yaml.BaseLoader)  # in which every scalar is text
    except yaml.YAMLError:
        return ""
    title = matter.get("title") if isinstance(matter, dict) else None
    return " ".join(title.split()) if isinstance(title, str) else ""


def _contents(tokens: Sequence[Token], start: str) -> dict[str, list[str]]:
    contents: dict[str, list[str]] = {}
    heading = ""
    for i, token in enumerate(tokens):
        if token.type == "heading_open" and token.tag == "h2":
            heading = text_of(tokens[i + 1])
        elif token.children and tokens[i - 2].type in ("tr_open", "list_item_open"):
            first = next((x for x in token.children if x.content or x.type == "link_open"), token)
            if first.type == "link_open":
                address = urlsplit(urljoin(f"/{quote(start)}", str(first.attrs["href"])))
                if not address.netloc:
                    contents.setdefault(heading, []).append(unquote(address.path[1:]))
    return contents
