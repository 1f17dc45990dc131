"""Reads nodes by the type that their field has. A mistake is reported, and gives nothing."""

import math
import re
from collections.abc import Collection

from opwright_codegen.console.diagnostics import Diagnostics, Location, nearest, suggestion
from opwright_codegen.reader import keys
from opwright_codegen.reader.nodes import Mapping, Node, Scalar, Sequence, UnreadableError
from opwright_codegen.reader.spellings import CURLY_QUOTES, FLAGS, in_curly_quotes
from opwright_runtime.language import dtypes

MAX_NAME_LENGTH = 150
_SLIP = 0.8  # how like a key a word must be to be read as that key
_NAME = r"[A-Za-z][A-Za-z0-9_]*"
_PYTHON_PATH = r"[^\W\d]\w*(\.[^\W\d]\w*)*"
_INTEGER = re.compile(r"[-+]?([0-9][0-9_]{0,400}|0x[0-9a-fA-F]{1,400})")
_DTYPE_HINTS = {"double": "float64", "half": "float16", "int": "int64", "str": "string"}


def parse_integer(text: str) -> int | None:
    if not _INTEGER.fullmatch(text):
        return None
    return int(text.replace("_", ""), 16 if "x" in text else 10)


def parse_float(text: str) -> float | None:
    try:
        value = float(re.sub(r"\.(?=inf|nan)", "", text.lower()))
    except ValueError:
        return None
    return None if math.isinf(value) and "inf" not in text.lower() else value


def dtype_suggestion(word: str, candidates: Collection[str]) -> str:
    return suggestion(_DTYPE_HINTS.get(word, word), candidates)


class Reader:
    def __init__(self, diagnostics: Diagnostics) -> None:
        self.diagnostics = diagnostics
        # The arguments and attrs that have a mistake, so that what they are is only a guess.
        self.doubtful: set[Location] = set()

    def error(self, node: Node, message: str) -> None:
        self.diagnostics.error(node.location, message)

    def entries(self, node: Node | None) -> list[tuple[Scalar, Node]]:
        if isinstance(node, Mapping):
            return list(node.entries.values())
        if node and not (isinstance(node, Scalar) and node.is_null):
            self.error(node, f"expected a mapping of 'key: value' lines, but found {_noun(node)}")
        return []

    def items(self, node: Node | None) -> list[Node]:
        """A list's items. One item may stand alone."""
        if isinstance(node, Sequence):
            return node.items
        return [] if node is None or (isinstance(node, Scalar) and node.is_null) else [node]

    def words(self, node: Node | None) -> list[Node]:
        """A list of words, which may also be written `a, b` with no brackets."""
        if isinstance(node, Scalar) and not node.quoted and "," in node.text:
            words = [word.strip() for word in node.text.split(",")]
            if all(re.fullmatch(r"[-+.\w]+", word) for word in words):
                return [Scalar(node.location, word) for word in words]
        return self.items(node)

    def fields(
        self, node: Node, section: keys.Section, owner: Node | None = None
    ) -> dict[str, Node]:
        """A section's values by key. A missing key is reported at `owner`."""
        fields, excused = {}, set()
        reports = self.diagnostics.reports
        entries = self.entries(node)
        if self.diagnostics.reports > reports:
            return {}
        written = {key.text for key, _ in entries}
        for key, value in entries:
            name: str | None = key.text
            if name not in section.keys:
                excused.add(nearest(key.text, section.keys))
                hint = suggestion(key.text, section.keys)
                self.error(key, f"{section.noun} has no key '{key.text}'{hint}")
                # Reading on past a slip shows the mistakes below it, and causes none elsewhere.
                absent = (known for known in section.keys if known not in written)
                name = nearest(key.text, absent, _SLIP)
            if name and not (isinstance(value, Scalar) and not value.text and not value.quoted):
                fields[name] = value
        for name, definition in section.keys.items():
            if name == "summary" and isinstance(said := fields.get(name), Scalar) and said.is_null:
                del fields[name]  # elsewhere `null` may be a name
            if definition.required and name not in fields and name not in excused:
                self.error(owner or node, f"{section.noun} needs '{name}'")
        return fields

    def check_format(self, node: Node) -> None:
        """Refuse a file from the future before its unknown keys give a flood of errors."""
        if isinstance(node, Mapping) and "format" in node.entries:
            value = node.entries["format"][1]
            version = self.integer(value)
            if version is not None and version > keys.FORMAT:
                raise UnreadableError(
                    value.location,
                    f"this file has format {version}, but this opwright reads formats up to "
                    f"{keys.FORMAT}; upgrade opwright",
                )
            if version is not None and version < 1:
                self.error(value, "formats are numbered from 1")

    def text(self, node: Node | None) -> str | None:
        if node is None or isinstance(node, Scalar):
            return node.text if node else None
        self.error(node, f"expected text, but found {_noun(node)}; quote the value")
        return None

    def doc(self, node: Node | None) -> str:
        if isinstance(node, Scalar) and node.is_null:
            return ""
        return (self.text(node) or "").strip("\n").rstrip()

    def string(self, node: Node) -> str | None:
        """Text that is a value, so that every character of it counts."""
        if in_curly_quotes(node):
            self.error(node, CURLY_QUOTES)
            return None
        return self.text(node)

    def matching(self, node: Node | None, pattern: str, wanted: str) -> str | None:
        text = self.string(node) if node else None
        if node is None or text is None:
            return None
        if len(text) > 1000 or not re.fullmatch(pattern, text):
            self.error(node, f"'{text[:200]}' is not {wanted}")
            return None
        return text

    def name(self, node: Node | None, *, dotted: bool = False) -> str | None:
        pattern = rf"{_NAME}(\.{_NAME})*" if dotted else _NAME
        wanted = "a name: an ASCII letter, then letters, digits and underscores"
        if dotted:
            wanted += ", with dots between names"
        name = self.matching(node, pattern, wanted)
        if node and name and len(name) > MAX_NAME_LENGTH:
            self.error(node, f"a name may have at most {MAX_NAME_LENGTH} characters")
            return None
        return name

    def optional_name(self, node: Node | None, *, dotted: bool = False) -> str | None:
        if isinstance(node, Scalar) and node.is_null and node.text.islower():
            self.error(node, "for no name, leave the key out; for the word 'null', quote it")
            return None
        return self.name(node, dotted=dotted)

    def choice(self, node: Node | None, choices: Collection[str]) -> str | None:
        """One of a few words, in any letter case."""
        text = self.matching(node, f"(?i){'|'.join(choices)}", " or ".join(choices))
        return text and text.lower()

    def module(self, node: Node | None) -> str | None:
        return self.matching(node, _PYTHON_PATH, "the name of a Python module")

    def reference(self, node: Node | None) -> str | None:
        pattern = f"{_PYTHON_PATH}:{_PYTHON_PATH}"
        return self.matching(node, pattern, "of the form package.module:name")

    def flag(self, node: Node | None) -> bool | None:
        text = self.matching(node, f"(?i){'|'.join(FLAGS)}", "true or false")
        return None if text is None else FLAGS[text.casefold()]

    def integer(self, node: Node) -> int | None:
        text = self.matching(node, _INTEGER.pattern, "an int")
        value = None if text is None else parse_integer(text)
        if value is not None and value not in dtypes.integer_range("int64"):
            self.error(node, f"{value} does not fit in 64 bits")
            return None
        return value

    def number(self, node: Node) -> float | None:
        text = self.text(node)
        value = None if text is None else parse_float(text)
        if text is not None and value is None:
            self.error(node, f"'{text}' is not a float")
        return value

    def dtype(self, node: Node, known: Collection[str] = dtypes.ALL) -> str | None:
        text = self.text(node)
        if text is not None and text not in known:
            self.error(node, f"'{text}' is not a dtype{dtype_suggestion(text, known)}")
            return None
        return text

    def dtype_set(self, node: Node | None) -> tuple[str, ...]:
        """Dtypes and named sets, expanded. After a mistake it allows all, to cause no other."""
        names = [self.dtype(item, (*dtypes.ALL, *dtypes.SETS)) for item in self.words(node)]
        if isinstance(node, Sequence) and not names:
            self.error(node, "list at least one dtype")
        return dtypes.expand(name or "any" for name in names or ["any"])


def _noun(node: Node) -> str:
    if isinstance(node, Scalar):
        return f"'{node.text[:60]}'"
    return "a list" if isinstance(node, Sequence) else "a mapping"
