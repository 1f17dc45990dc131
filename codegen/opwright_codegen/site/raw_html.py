"""The manual's own HTML, whose links and images are treated like those of its Markdown."""

import html
import re
from dataclasses import dataclass, replace
from html.parser import HTMLParser
from typing import NamedTuple

from mdit_py_plugins.anchors.index import slugify

from opwright_codegen.site.findings import Findings, Place, occurrences
from opwright_codegen.site.links import Linker, is_elsewhere, relative

_LINKS = ("a", "area")
_FETCHED = ("src", "srcset", "poster", "data", "background", "href", "xlink:href")
_STYLE_FROM_ELSEWHERE = re.compile(
    r"""url\(\s*(?:&quot;|["'])?(?:https?:)?//[^)]*\)|(?<=@import )["'](?:https?:)?//[^"']*["']""",
    re.IGNORECASE,
)
_HEADING = re.compile(
    r"<!--.*?-->|<h(?P<level>[1-6])(?P<attrs>(?:\s[^<>]*)?)>(?P<inner>.*?)</h(?P=level)\s*>",
    re.IGNORECASE | re.DOTALL,
)


class Heading(NamedTuple):
    level: int
    anchor: str
    title: str
    start: int
    end: int


@dataclass
class _Tag:
    name: str
    attrs: dict[str, str | None]
    line: int  # from 0
    column: int
    text: str  # empty for an end tag


class _Tags(HTMLParser):
    def __init__(self, markup: str) -> None:
        super().__init__()
        self.found: list[_Tag] = []
        self.feed(markup)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        line, column = self.getpos()
        text = self.get_starttag_text() or ""
        self.found.append(_Tag(tag, dict(reversed(attrs)), line - 1, column, text))

    def handle_endtag(self, tag: str) -> None:
        self.found.append(_Tag(tag, {}, 0, 0, ""))


def anchors(markup: str) -> set[str]:
    tags = _Tags(markup).found
    names = [x.attrs.get("id") for x in tags] + [x.attrs.get("name") for x in tags if x.name == "a"]
    return set(filter(None, names))


def text_of(markup: str) -> str:
    return " ".join(html.unescape(re.sub(r"(?s)<!--.*?-->|<[^<>]*>", " ", markup)).split())


def headings(markup: str) -> list[Heading]:
    """Each has the anchor that it names, or else the one that GitHub would give it."""
    found = []
    for match in (x for x in _HEADING.finditer(markup) if x["level"]):
        own, *inner = _Tags(match[0]).found
        title = text_of(match["inner"]) or " ".join(x.attrs.get("alt") or "" for x in inner).strip()
        anchor = own.attrs.get("id") or slugify(title)
        found.append(Heading(int(match["level"]), anchor, title, match.start(), match.end()))
    return found


def with_anchors(markup: str) -> str:
    for heading in reversed(headings(markup)):
        if heading.anchor and heading.anchor not in anchors(markup[heading.start : heading.end]):
            place = heading.start + len("<h1")
            markup = f'{markup[:place]} id="{html.escape(heading.anchor)}"{markup[place:]}'
    return markup


def stand_in(address: str, caption: str, in_link: bool) -> str:
    """For an image on another host, from which the site loads nothing."""
    text = html.escape(caption or address)
    return text if in_link else f'<a href="{html.escape(address)}">{text}</a>'


class Relinker:
    """For one page, whose HTML comes a piece at a time."""

    def __init__(self, linker: Linker, findings: Findings) -> None:
        self._linker, self._findings = linker, findings
        self.in_link = False

    def relinked(self, markup: str, place: Place) -> str:
        line_starts = [0, *(match.end() for match in re.finditer("\n", markup))]
        pieces, done = [], 0
        for tag in _Tags(markup).found:
            if tag.name == "a":
                self.in_link = "href" in tag.attrs
            if tag.attrs.keys() & _FETCHED:
                start = line_starts[tag.line] + tag.column
                pieces += [
                    markup[done:start],
                    self._tag(tag, replace(place, line=place.line + tag.line)),
                ]
                done = start + len(tag.text)

        def unstyled(match: re.Match[str]) -> str:
            self._left_out(match[0], place)
            return "none"

        return _STYLE_FROM_ELSEWHERE.sub(unstyled, "".join(pieces) + markup[done:])

    def _tag(self, tag: _Tag, place: Place) -> str:
        source = (tag.attrs.get("src") or "").strip()
        if tag.name == "img" and _is_remote(source):
            return stand_in(source, tag.attrs.get("alt") or "", self.in_link)
        written = ""
        for key, value in reversed(tag.attrs.items()):
            if key in _FETCHED and value:
                value = self._attribute(tag.name, key, value.strip(), place)
                if value is None:
                    continue
            written += f" {key}" if value is None else f' {key}="{html.escape(value)}"'
        is_shown = tag.name in ("iframe", "video", "audio", "embed") and _is_remote(source)
        end = " />" if tag.text.endswith("/>") else ">"
        if not is_shown:
            return f"<{tag.name}{written}{end}"
        link = stand_in(source, tag.attrs.get("title") or "", self.in_link)
        return f"{link}<{tag.name}{written} hidden{end}"

    def _attribute(self, tag: str, key: str, value: str, place: Place) -> str | None:
        if tag in _LINKS:
            return self._linker.link(value, place)
        if key != "srcset" or value.startswith("data:"):
            return self._fetched(value, place)
        choices = [choice.split() for choice in value.split(",") if choice.strip()]
        kept = [" ".join([x, *size]) for url, *size in choices if (x := self._fetched(url, place))]
        return ", ".join(kept) or None

    def _fetched(self, address: str, place: Place) -> str | None:
        if address.startswith(("data:", "#")):
            return address
        if _is_remote(address):
            self._left_out(address, place)
            return None
        found = self._linker.media(address, place, "media")
        _, mark, fragment = address.partition("#")
        return relative(found.address, place.page.address) + mark + fragment if found else None

    def _left_out(self, address: str, place: Place) -> None:
        message = f"{address} is not loaded, since the site loads nothing from other hosts"
        self._findings.warn(place, message, occurrences(address))


def _is_remote(address: str) -> bool:
    return is_elsewhere(address) and not address.startswith("data:")
