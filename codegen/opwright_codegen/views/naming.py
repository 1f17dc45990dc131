"""Spellings of a name, and collisions between names."""

import functools
import itertools
import re
from collections.abc import Container, Iterator

from opwright_codegen.console.diagnostics import Diagnostics, Location

_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z])|(?<=\d)(?=V\d)")


@functools.cache
def snake_case(name: str) -> str:
    """`DenseToCSRMatrixV2` gives `dense_to_csr_matrix_v2`, and `Conv2D` gives `conv2d`."""
    return _WORD_START.sub("_", name).lower()


@functools.cache
def camel_case(name: str) -> str:
    """`row_ids` gives `rowIds`. The first letter stays as it is."""
    return re.sub(r"_+([^_])", lambda match: match[1].upper(), name)


def pascal_case(name: str) -> str:
    return name[:1].upper() + camel_case(name)[1:]


def escape(name: str, reserved: Container[str]) -> str:
    while name in reserved:
        name += "_"
    return name


def numbered(name: str) -> Iterator[str]:
    """`x`, `x2`, `x3` and so on, from which to take the first that is free."""
    yield name
    yield from (f"{name}{number}" for number in itertools.count(2))


class Namespace:
    """One scope of one target, in which two of the author's names may not become equal."""

    def __init__(self, diagnostics: Diagnostics, where: str, *, ignore_case: bool = False) -> None:
        """`where` names the scope, as in `Java`. Scopes of file names ignore case."""
        self._diagnostics = diagnostics
        self._where = where
        self._ignore_case = ignore_case
        self._owners: dict[str, tuple[Location, str, str]] = {}

    def claim(self, spelling: str, name: str, location: Location) -> str:
        """Record that the author's `name` is written `spelling` here, and return that."""
        claim = (location, name, spelling)
        owner = self._owners.setdefault(spelling.lower() if self._ignore_case else spelling, claim)
        if owner != claim:
            first, second = sorted([owner, claim])
            outcome = (
                f"both become '{spelling}' in {self._where}"
                if first[2] == second[2]
                else f"become '{second[2]}' and '{first[2]}' in {self._where}, "
                "which collide on a file system that ignores case"
            )
            self._diagnostics.collision(
                second[0], first[0], f"'{second[1]}' and '{first[1]}' (at {first[0]}) {outcome}"
            )
        return spelling
