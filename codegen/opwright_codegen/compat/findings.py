"""The named rules, and what breaking one gives."""

from dataclasses import dataclass
from enum import Flag, auto
from typing import NamedTuple, Protocol

from opwright_codegen.console.diagnostics import Location
from opwright_codegen.languages.plugin import Severity
from opwright_codegen.languages.registry import LANGUAGES

# The names are public: scripts match on them.
_BREAKING = """
    target-removed package-renamed opaque-type-changed op-removed op-renamed group-changed
    name-removed argument-removed argument-renamed argument-reordered argument-required
    argument-moved type-changed dtype-removed dtypes-tied choice-removed default-changed
    default-removed rule-tightened output-added output-removed output-renamed output-reordered
    output-type-changed output-shape-changed gradient-removed combine-removed habit-changed
    fallback-removed
"""
_WARNINGS = """
    bindings-outdated name-reassigned plain-dtype-changed output-shape-loosened op-deprecated
    kernel-removed runtime-changed coverage-narrowed fallback-added
"""
RULES: dict[str, Severity] = dict.fromkeys(_BREAKING.split(), "breaking")
RULES |= dict.fromkeys(_WARNINGS.split(), "warning")
RULES |= {rule: x for plugin in LANGUAGES.values() for rule, x in plugin.diff_rules.items()}


class Trait(Flag):
    """What lets a language's callers notice a change that others do not."""

    IN_PROCESS = auto()  # they hand their own arrays and plain values to the runtime
    THROUGH_WORKER = auto()  # their bindings are built into them, and send copies of tensors
    UNPACKS_OUTPUTS = auto()  # they may take an op's outputs as a tuple of a known length
    EXACT_LISTS = auto()  # a list of ints is not taken for a list of floats


class Located(Protocol):
    @property
    def location(self) -> Location: ...


class Change(NamedTuple):
    """A finding, before it is known which op's names it reaches, and so which languages."""

    rule: str
    place: Located  # in the new version, unless it is gone
    message: str
    only: Trait | None = None  # what a language needs in order to tell, if not all can
    is_gone: bool = False
    # The spec covers fewer kinds of value. That breaks no caller whose function falls back.
    narrows: bool = False

    def reaches(self, traits: Trait) -> bool:
        return self.only is None or self.only in traits


@dataclass(frozen=True)
class Finding:
    location: Location
    in_old: bool  # the location is in the old version
    rule: str
    op: str | None
    message: str
    languages: tuple[str, ...]
    accepted: str | None = None  # the reason, if the project accepts it

    @property
    def severity(self) -> Severity:
        return RULES[self.rule]

    @property
    def fails(self) -> bool:
        return self.severity == "breaking" and self.accepted is None
