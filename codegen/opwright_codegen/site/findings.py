"""Reports what is wrong with a page at the line that its author wrote."""

import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from opwright_codegen.console.diagnostics import Diagnostics, Location
from opwright_codegen.site.sources import Source, Sources

Finder = Callable[[str, str], Iterator[int]]  # gives places in a text, given it and its file


@dataclass(frozen=True)
class Place:
    page: Source
    line: int


def occurrences(excerpt: str) -> Finder:
    """YAML may have folded the lines of a text, so this looks for its longest word."""
    word = max(excerpt.split(), key=len, default="")
    return lambda text, _: (match.start() for match in re.finditer(re.escape(word), text))


class Findings:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._diagnostics = Diagnostics()
        self._warnings = dict.fromkeys(sources.warnings)
        self._said_of_ops: set[str] = set()

    def error(self, place: Place, message: str, finder: Finder) -> None:
        if location := self._locate(place, message, finder):
            self._diagnostics.error(location, message)

    def warn(self, place: Place, message: str, finder: Finder) -> None:
        if location := self._locate(place, message, finder):
            self._warnings[f"{location}: warning: {message}"] = None

    def error_at(self, location: Location, message: str) -> None:
        self._diagnostics.error(location, message)

    def warn_of(self, origin: str, message: str) -> None:
        self._warnings[f"{origin}: warning: {message}"] = None

    def report(self) -> None:
        for warning in self._warnings:
            print(warning, file=sys.stderr)
        self._diagnostics.raise_if_any()

    def _locate(self, place: Place, message: str, finder: Finder) -> Location | None:
        """None for a mistake in a summary on the index, which the op's own page has shown."""
        start = place.page.spec
        if start is None:
            return Location(place.page.origin, place.line)
        text = (self._sources.project.root / start.file).read_text("utf-8-sig")
        found = [
            Location(start.file, text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at))
            for at in finder(text, start.file)
        ]
        if place.page.op:
            self._said_of_ops.add(message)
        elif not found and message in self._said_of_ops:
            return None
        # An op's text follows its name, unless an alias brings it from above.
        below = (x for x in found if x.line >= start.line)
        return next(below, found[-1] if found else start)
