"""Reads YAML into nodes that know their place. Scalars stay text until a field gives a type."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import yaml

from opwright_codegen.console.diagnostics import Diagnostics, Location

MAX_BYTES = 16 * 2**20
MAX_DEPTH = 64
MAX_EXPANSION = 250_000
CHARACTERS_PER_VALUE = 80
_TOO_DEEP = f"YAML may nest at most {MAX_DEPTH} deep"


@dataclass(slots=True, eq=False)
class Scalar:
    location: Location
    text: str
    quoted: bool = False

    @property
    def is_null(self) -> bool:
        return not self.quoted and self.text in ("", "~", "null", "Null", "NULL")


@dataclass(slots=True, eq=False)
class Sequence:
    location: Location
    items: list["Node"] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Mapping:
    location: Location
    entries: dict[str, tuple[Scalar, "Node"]] = field(default_factory=dict)


Node: TypeAlias = Scalar | Sequence | Mapping


class UnreadableError(Exception):
    """Nothing more can be learnt from this file."""

    def __init__(self, location: Location, message: str) -> None:
        self.location, self.message = location, message


class Budget:
    """Bounds what aliases and families add to one file."""

    def __init__(self) -> None:
        self._left = MAX_EXPANSION

    def spend(self, values: int, location: Location) -> None:
        self._left -= values
        if self._left < 0:
            message = f"aliases and families may add at most {MAX_EXPANSION:,} values to a file"
            raise UnreadableError(location, message)


def measure(node: Node) -> tuple[int, int]:
    """How many values a node holds, with aliases expanded, and how deep it nests."""
    if isinstance(node, Scalar):
        return 1 + len(node.text) // CHARACTERS_PER_VALUE, 0
    if isinstance(node, Sequence):
        sizes = [measure(item) for item in node.items]
    else:
        sizes = [measure(part) for pair in node.entries.values() for part in pair]
    return 1 + sum(size for size, _ in sizes), 1 + max((depth for _, depth in sizes), default=0)


def read_file(path: Path, name: str, diagnostics: Diagnostics, budget: Budget) -> list[Node]:
    """Give the file's documents. Raises `UnreadableError`."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise UnreadableError(Location(name), f"a file may have at most {MAX_BYTES >> 20} MiB")
        text = data.decode("utf-8-sig")
        events = yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        return _Composer(name, text, events, diagnostics, budget).documents()
    except OSError as error:
        raise UnreadableError(Location(name), f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        place = _place(name, error.object[: error.start])
        raise UnreadableError(place, "this is not UTF-8 text; save the file as UTF-8") from None
    except yaml.reader.ReaderError as error:
        place = _place(name, text.encode()[: error.position])
        message = f"YAML does not allow the character U+{error.character:04X}; is this UTF-8 text?"
        raise UnreadableError(place, message) from None
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(name, text, error) from None


def _place(name: str, before: bytes) -> Location:
    return Location(name, before.count(b"\n") + 1, len(before) - before.rfind(b"\n"))


def _syntax_error(name: str, text: str, error: yaml.MarkedYAMLError) -> UnreadableError:
    mark, context = error.problem_mark, error.context_mark
    place = Location(name, mark.line + 1, mark.column + 1) if mark else Location(name)
    if "nesting depth" in str(error.problem):  # libyaml reads ahead, and meets its own limit first
        return UnreadableError(place, _TOO_DEEP)
    *before, line = text.split("\n")[max(place.line - 2, 0) : place.line] or [""]
    message = f"invalid YAML: {error.problem}"
    if context and context.line + 1 != place.line:
        message += f" ({error.context} from line {context.line + 1})"
    if re.match(r" *\t", line):
        message += "; indent with spaces, not tabs"
    elif "\N{NO-BREAK SPACE}" in "".join([*before, line]):
        message += (
            "; this line or the one before has a no-break space, where YAML needs a plain one"
        )
    elif line.startswith("```"):
        message += "; remove the Markdown fence"
    elif re.search(r"(: |- ).*[:*`@%'\"\[{&!]", line):
        message += "; if a value has punctuation in it, quote the value"
    return UnreadableError(place, message)


class _Composer:
    """Builds nodes from events: PyYAML's own composer overflows the C stack on deep input."""

    def __init__(
        self, name: str, text: str, events: Iterator[Any], diagnostics: Diagnostics, budget: Budget
    ) -> None:
        self._name = name
        self._text = text
        self._events = events
        self._diagnostics = diagnostics
        self._budget = budget
        self._anchors: dict[str, Node] = {}

    def documents(self) -> list[Node]:
        return [self._node(event, 0) for event in self._events if isinstance(event, yaml.NodeEvent)]

    def _node(self, event: Any, depth: int) -> Node:
        mark = event.start_mark
        location = Location(self._name, mark.line + 1, mark.column + 1)
        node: Node
        if type(event) is yaml.ScalarEvent:
            node = Scalar(location, event.value, bool(event.style) or event.tag is not None)
        elif type(event) is yaml.AliasEvent:
            return self._alias(event.anchor or "", location, depth)
        elif depth == MAX_DEPTH:
            raise UnreadableError(location, _TOO_DEEP)
        elif type(event) is yaml.SequenceStartEvent:
            node = self._sequence(location, depth + 1)
        else:
            node = self._mapping(location, depth + 1, event.flow_style)
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            self._diagnostics.error(location, "a YAML tag has no meaning here; quote the value")
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _alias(self, anchor: str, location: Location, depth: int) -> Node:
        if anchor not in self._anchors:
            raise UnreadableError(
                location,
                f"YAML reads '*{anchor}' as an alias, and there is no such anchor before it; "
                "quote the value",
            )
        size, height = measure(self._anchors[anchor])
        self._budget.spend(size, location)
        if depth + height > MAX_DEPTH:
            raise UnreadableError(location, _TOO_DEEP)
        return self._anchors[anchor]

    def _sequence(self, location: Location, depth: int) -> Sequence:
        node = Sequence(location)
        while type(event := next(self._events)) is not yaml.SequenceEndEvent:
            node.items.append(self._node(event, depth))
        return node

    def _mapping(self, location: Location, depth: int, flow: bool) -> Mapping:
        node = Mapping(location)
        merged: list[Node] = []
        previous: Node | None = None
        while type(event := next(self._events)) is not yaml.MappingEndEvent:
            key, value = self._node(event, depth), self._node(next(self._events), depth)
            if not isinstance(key, Scalar):
                message = "a key must be a plain name; if this is text in braces, quote the value"
                raise UnreadableError(key.location, message)
            if flow and isinstance(previous, Scalar) and _is_bare_key(event, value):
                self._rejoin(previous, key)
                continue
            if key.text == "default" and isinstance(value, Scalar) and value.is_null:
                self._refuse_comment_as_value(event)
            if key.text == "<<" and not key.quoted:
                merged += value.items if isinstance(value, Sequence) else [value]
            elif key.text in node.entries:
                line = node.entries[key.text][0].location.line
                self._diagnostics.error(
                    key.location, f"'{key.text}' is already given on line {line}"
                )
            else:
                node.entries[key.text] = key, value
            previous = value
        for other in merged:
            if isinstance(other, Mapping):
                node.entries = other.entries | node.entries
            else:
                self._diagnostics.error(other.location, "'<<' merges a mapping, or a list of them")
        return node

    def _refuse_comment_as_value(self, key: Any) -> None:
        """As in `default: #fff`."""
        end = key.end_mark
        if re.match(r" *: +#\S", self._text[end.index : end.index + 80]):
            place = Location(self._name, end.line + 1, end.column + 3)
            self._diagnostics.error(place, "YAML reads '#' as a comment; quote the value")

    def _rejoin(self, value: Scalar, rest: Scalar) -> None:
        """Report a value that a comma split, and mend it so that it causes no further error."""
        message = "inside {...} YAML ends a value at a comma; quote the value"
        self._diagnostics.error(value.location, message)
        self._budget.spend(len(value.text) // CHARACTERS_PER_VALUE, rest.location)
        value.text += f", {rest.text}"


def _is_bare_key(key: Any, value: Node) -> bool:
    """Whether a key has neither a value nor a colon, like the `d)` of `{shape: (n, d)}`."""
    if not isinstance(value, Scalar) or value.text or value.quoted:
        return False
    after_colon = key.end_mark.line + 1, key.end_mark.column + 2
    return value.location[1:] != after_colon or not key.value.isidentifier()
