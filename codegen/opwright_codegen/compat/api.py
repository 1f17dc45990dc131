"""How a language lets a caller reach an op and pass its arguments."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

from opwright_codegen.compat.findings import Change, Trait
from opwright_codegen.compat.pairing import Pair
from opwright_codegen.model import Argument, Attr, Op


class Passing(NamedTuple):
    name: str | None  # None if no caller writes it
    by_position: bool
    may_omit: bool
    by_keyword: bool = False  # If so, also going by position breaks no caller.


@dataclass(frozen=True)
class Endpoint:
    """One function, class or method that callers name."""

    op: Op
    arguments: Mapping[Argument | Attr, Passing]  # those by position are in their order
    outputs: Mapping[Argument, str | None]
    falls_back: bool = False  # calls that the spec does not cover go to the original function


class Api:
    """One version of a project in one language."""

    traits: Trait
    endpoints: dict[str, Endpoint]  # by their names below the package

    def project_changes(self, old: Self) -> Iterable[Change]:
        """The changes that belong to no op."""
        return ()

    def changes(self, pair: Pair) -> Iterable[Change]:
        """The changes to an op that only this language shows."""
        return ()

    def warnings(self, pair: Pair) -> Iterable[Change]:
        """Further changes, which are reported only if none of the op's calls break."""
        return ()
