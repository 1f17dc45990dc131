"""Points the links of a page, which are written for the repository, at their place in the site."""

import mimetypes
import os
import posixpath
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from opwright_codegen.console.diagnostics import suggestion
from opwright_codegen.model import Op
from opwright_codegen.site.findings import Findings, Place
from opwright_codegen.site.sources import FOLDER_PAGES, Source, Sources
from opwright_codegen.targets.docs.links import ELSEWHERE

_DESTINATION = re.compile(r"\][(:]\s*(?:<([^>\n]*)|((?:[^\s()\"']|\([^\s()]*\))+))")
# Browsers know these without an element of that name.
_BUILT_IN_FRAGMENT = re.compile(r"(?i)top|:~:.*")
_KINDS = {
    "image": ("an image", ("image/",)),
    "media": ("an image, a video or a sound", ("image/", "video/", "audio/")),
    "stylesheet": ("a stylesheet", ("text/css",)),
}
# Stored specs link to these, which were headings of an op's page.
_PARAMETER_FRAGMENTS = ("inputs", "attrs")


class _Target(NamedTuple):
    origin: str  # from the project's folder
    fragment: str


def is_elsewhere(href: str) -> bool:
    return bool(ELSEWHERE.match(href))


def relative(address: str, start: str) -> str:
    """The way to an address from that of a page."""
    way = posixpath.relpath(f"/{address}", f"/{start}")
    is_folder = address == "" or address.endswith("/")
    return f"{quote(way)}/" if is_folder else quote(way)


class Linker:
    def __init__(
        self, sources: Sources, source_url: str | None, findings: Findings, looked_at: set[Path]
    ) -> None:
        self._sources, self._source_url = sources, source_url
        self._findings, self._looked_at = findings, looked_at
        self._fragments: list[tuple[Place, _Target, Source]] = []

    def link(self, href: str, place: Place) -> str | None:
        """None for a file of the repository that has no address."""
        if is_elsewhere(href):
            return href
        target, found = _resolve(href, place.page.origin), self._sources.by_origin
        candidates = [target.origin, *(f"{target.origin}/{name}" for name in FOLDER_PAGES)]
        source = next((found[x] for x in candidates if x in found), None)
        if source and source.op and target.fragment in _PARAMETER_FRAGMENTS:
            target = target._replace(fragment="parameters")
        suffix = target.fragment and f"#{target.fragment}"
        if source:
            if target.fragment and source.is_page:
                self._fragments.append((place, target, source))
            if source is place.page and suffix:
                return suffix
            return relative(source.address, place.page.address) + suffix
        if reason := self._sources.withheld.get(target.origin):
            self._error(place, target, f"'{target.origin}' is not published, since {reason}")
        elif self._exists(target, place) and self._source_url:
            return self._source_url + quote(target.origin) + suffix
        return None

    def spec(self, op: Op) -> str | None:
        """The address of the line where the op is defined."""
        file, line = op.location.file, op.location.line
        return self._source_url and f"{self._source_url}{quote(file)}#L{line}"

    def media(self, href: str, place: Place, kind: str = "image") -> Source | None:
        """A file that a page shows."""
        target = _resolve(href, place.page.origin)
        known = self._sources.by_origin.get(target.origin)
        return known or self.asset(target.origin, kind, lambda x: self._error(place, target, x))

    def asset(self, origin: str, kind: str, error: Callable[[str], None]) -> Source | None:
        """A file of one of the `_KINDS`. One from outside the manual joins the site."""
        found, path = self._sources.by_origin, self._sources.project.root / origin
        noun, types = _KINDS[kind]
        is_of_kind = (mimetypes.guess_type(origin)[0] or "").startswith(types)
        if origin in found and is_of_kind:
            return found[origin]
        self._looked_at.add(path)
        if not os.path.exists(path):
            error(f"there is no '{origin}'")
        elif origin.startswith("../") or not (is_of_kind and path.is_file()):
            error(f"'{origin}' is not {noun} in the project's folder")
        elif reason := self._sources.privacy.reason(origin):
            error(f"'{origin}' is not published, since {reason}")
        else:
            found[origin] = Source(origin, f"assets/project/{origin}", path.read_bytes())
            return found[origin]
        return None

    def check_anchors(self, anchors_of: Callable[[Source], Collection[str]]) -> None:
        for place, target, source in self._fragments:
            fragment, anchors = unquote(target.fragment), anchors_of(source)
            if fragment not in anchors and not _BUILT_IN_FRAGMENT.fullmatch(fragment):
                name = f"the page of {source.op.name}" if source.op else source.origin
                hint = suggestion(fragment, sorted(anchors))
                self._error(place, target, f"{name} has no '#{fragment}'{hint}")

    def _exists(self, target: _Target, place: Place) -> bool:
        path = self._sources.project.root / target.origin
        self._looked_at.add(path)
        if not (exists := os.path.exists(path)):
            self._error(place, target, f"there is no '{target.origin}'")
        return exists

    def _error(self, place: Place, target: _Target, message: str) -> None:
        def links_to_it(text: str, file: str) -> Iterator[int]:
            for match in _DESTINATION.finditer(text):
                meanings = (
                    _resolve(match[1] or match[2] or "", x) for x in (file, place.page.origin)
                )
                if target._replace(fragment=unquote(target.fragment)) in meanings:
                    yield match.start(1) if match[1] is not None else match.start(2)

        self._findings.error(place, message, links_to_it)


def _resolve(href: str, file: str) -> _Target:
    address, _, fragment = href.partition("#")
    path = unquote(address.partition("?")[0]).replace("\0", "")
    if not path:
        return _Target(file, fragment)
    folder = "" if path.startswith("/") else posixpath.dirname(file)
    return _Target(posixpath.normpath(posixpath.join(folder, path.lstrip("/"))), fragment)
