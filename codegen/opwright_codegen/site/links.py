"""Points the links of a page, which are written for the repository, at their place in the site."""

import mimetypes
import posixpath
import re
from collections.abc import Collection, Mapping
from urllib.parse import quote, unquote

from opwright_codegen.diagnostics import Diagnostics, Location, suggestion
from opwright_codegen.site.sources import Source, Sources

_ELSEWHERE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")


class BrokenLinkError(Exception):
    """In a spec's text, what looks like a link to nowhere is text, as in `x[i](j)`."""


def is_elsewhere(href: str) -> bool:
    return bool(_ELSEWHERE.match(href))


def relative(path: str, page: Source) -> str:
    return quote(posixpath.relpath(path, posixpath.dirname(page.path) or "."))


class Linker:
    def __init__(self, sources: Sources, source_url: str | None, diagnostics: Diagnostics) -> None:
        self._sources, self._source_url, self._diagnostics = sources, source_url, diagnostics
        self._fragments: list[tuple[Location, Source, str]] = []

    def link(self, href: str, page: Source, line: int) -> str | None:
        """None for a file of the repository that has no address."""
        if is_elsewhere(href):
            return href
        origin, fragment = _split(href, page)
        found = self._sources.by_origin
        candidates = (origin, f"{origin}/index.md", f"{origin}/README.md")
        target = next((found[x] for x in candidates if x in found), None)
        suffix = fragment and f"#{fragment}"
        if target:
            if fragment and target.is_page:
                self._fragments.append((Location(page.origin, line), target, unquote(fragment)))
            return relative(target.path, page) + suffix
        if reason := self._sources.withheld.get(origin):
            self._withheld(href, reason, page, line)
        elif self._exists(origin, href, page, line) and self._source_url:
            return self._source_url + quote(origin) + suffix
        return None

    def image(self, href: str, page: Source, line: int) -> Source | None:
        origin, _ = _split(href, page)
        found = self._sources.by_origin
        if origin not in found and self._exists(origin, href, page, line):
            kind = mimetypes.guess_type(origin)[0] or ""
            if origin.startswith("../") or not kind.startswith("image/"):
                message = f"'{unquote(href)}' is not an image in the project's folder"
                self._diagnostics.error(Location(page.origin, line), message)
            elif reason := self._sources.privacy.reason(origin):
                self._withheld(href, reason, page, line)
            else:
                data = (self._sources.project.root / origin).read_bytes()
                found[origin] = Source(origin, f"assets/project/{origin}", data, generated=False)
        return found.get(origin)

    def check_anchors(self, anchors: Mapping[str, Collection[str]]) -> None:
        for location, target, fragment in self._fragments:
            if fragment not in anchors[target.path]:
                hint = suggestion(fragment, sorted(anchors[target.path]))
                self._diagnostics.error(location, f"{target.origin} has no '#{fragment}'{hint}")

    def _withheld(self, href: str, reason: str, page: Source, line: int) -> None:
        message = f"'{unquote(href)}' is not published, since {reason}"
        self._diagnostics.error(Location(page.origin, line), message)

    def _exists(self, origin: str, href: str, page: Source, line: int) -> bool:
        """Of a file outside the site. A spec's text reaches no such file."""
        if page.generated:
            raise BrokenLinkError
        exists = (self._sources.project.root / origin).exists()
        if not exists:
            self._diagnostics.error(Location(page.origin, line), f"there is no '{unquote(href)}'")
        return exists


def _split(href: str, page: Source) -> tuple[str, str]:
    """The file that a link names, from the project's folder, and its fragment."""
    address, _, fragment = href.partition("#")
    path = unquote(address.partition("?")[0])
    if not path:
        return page.origin, fragment
    folder = "" if path.startswith("/") else posixpath.dirname(page.origin)
    return posixpath.normpath(posixpath.join(folder, path.lstrip("/"))), fragment
