"""Mistakes in a user's files, with their places."""

import difflib
from collections.abc import Iterable
from typing import NamedTuple

from opwright_codegen.console.terminal import counted


class Location(NamedTuple):
    file: str  # relative to the project's folder, with forward slashes
    line: int = 1
    column: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class UserError(Exception):
    """Ends a command with this message, no traceback, and exit status 1."""


class Diagnostics:
    """Collects errors, so that one run reports them all."""

    def __init__(self) -> None:
        self._errors: dict[tuple[Location, str], None] = {}
        self._collisions: set[tuple[Location, Location]] = set()
        self.reports = 0  # counts repeats too: a family makes one mistake once per member

    def error(self, location: Location, message: str) -> None:
        self._errors[location, message] = None
        self.reports += 1

    def collision(self, location: Location, other: Location, message: str) -> None:
        """Report two names once, however many targets they collide in."""
        self.reports += 1
        if (location, other) not in self._collisions:
            self._collisions.add((location, other))
            self.error(location, message)

    def raise_if_any(self) -> None:
        if self._errors:
            found = sorted(self._errors, key=lambda error: error[0])
            lines = [f"{location}: error: {message}" for location, message in found]
            raise UserError("\n".join([*lines, counted(len(lines), "error")]))


def nearest(word: str, candidates: Iterable[str], cutoff: float = 0.6) -> str | None:
    by_lowercase = {candidate.lower(): candidate for candidate in candidates}
    near = difflib.get_close_matches(word[:100].lower(), by_lowercase, 1, cutoff)
    return by_lowercase[near[0]] if near else None


def suggestion(word: str, candidates: Iterable[str]) -> str:
    """The end of a message: the nearest candidate, or else all of them if they are few."""
    names = list(candidates)
    if near := nearest(word, names):
        return f"; did you mean '{near}'?"
    return f"; expected one of: {', '.join(names)}" if 0 < len(names) <= 24 else ""
