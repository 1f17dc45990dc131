"""The named rules, and what breaking one gives."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol, TypeAlias

from opwright_codegen.diagnostics import Location

Severity: TypeAlias = Literal["breaking", "warning"]

# The names are public: scripts match on them.
_BREAKING = """
    target-removed package-renamed opaque-type-changed op-removed op-renamed group-changed
    name-removed argument-removed argument-renamed argument-reordered argument-required
    argument-moved type-changed dtype-removed dtypes-tied choice-removed default-changed
    default-removed rule-tightened output-added output-removed output-renamed output-reordered
    output-type-changed output-shape-changed java-generics-changed gradient-removed combine-removed
"""
_WARNINGS = """
    java-rebuild java-types-changed bindings-outdated name-reassigned plain-dtype-changed
    output-shape-loosened op-deprecated kernel-removed
"""
RULES: dict[str, Severity] = dict.fromkeys(_BREAKING.split(), "breaking")
RULES |= dict.fromkeys(_WARNINGS.split(), "warning")


class Located(Protocol):
    @property
    def location(self) -> Location: ...


class Change(NamedTuple):
    """A finding, before it is known which op's names it reaches, and so which languages."""

    rule: str
    place: Located  # in the new version, unless it is gone
    message: str
    only: tuple[str, ...] | None = None  # the languages that can tell, if not all
    is_gone: bool = False


@dataclass(frozen=True)
class Finding:
    location: Location
    in_old: bool  # the location is in the old version
    rule: str
    op: str | None
    message: str
    languages: tuple[str, ...]

    @property
    def severity(self) -> Severity:
        return RULES[self.rule]
