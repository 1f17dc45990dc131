"""Reads protobuf's text format, with TensorFlow's `<<END` blocks, against a small schema."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn, TypeAlias

from opwright_codegen.console.diagnostics import UserError, nearest, suggestion

MAX_BYTES = 64 * 2**20
MAX_DEPTH = 64
MAX_WORD_LENGTH = 200

# A field holds a `str`, `bytes`, `int`, `float` or `bool`, an `Enum`, a message of some `Schema`,
# or anything at all (None). A list of one of these is a repeated field.
Schema: TypeAlias = Mapping[str, Any]

_TOKEN = re.compile(
    r"""(?:\s++|\#[^\n]*+)*+
    (?: (?P<word>[-+.\w]++)
      | (?P<string>"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+')
      | <<(?P<block>\w++)[^\S\n]*+\n
      | (?P<mark>.)
      | (?P<end>\Z) )""",
    re.VERBOSE | re.ASCII,
)
_ESCAPE = re.compile(
    rb"\\(?:([0-7]{1,3})|x([0-9a-f]{1,2})|(?-i:u)([0-9a-f]{4})|U([0-9a-f]{8})|(.))", re.IGNORECASE
)
_ESCAPED = dict(zip(b"abfnrtv\\'\"?", b"\a\b\f\n\r\t\v\\'\"?", strict=True))
_CLOSING = {"{": "}", "<": ">"}
_BOOLS = dict.fromkeys(["true", "True", "t", "1"], True)
_BOOLS |= dict.fromkeys(["false", "False", "f", "0"], False)
_NOUNS = {str: "a string", bytes: "a string", int: "an int", float: "a float", bool: "a bool"}


@dataclass(frozen=True)
class Enum:
    names: tuple[str, ...]  # in the order of their numbers
    open_prefix: str | None = None  # that of the names that later versions may add


class Message(dict[str, Any]):
    """The fields that are present. A repeated one is a list, and an unknown one is `?name`."""

    __slots__ = ("place",)
    place: str  # `file:line`

    def fail(self, problem: str) -> NoReturn:
        raise UserError(f"{self.place}: error: {problem}")

    def need(self, name: str) -> Any:
        if not self.get(name):
            self.fail(f"this entry needs '{name}'")
        return self[name]


def read_file(path: Path, schema: Schema, on_unknown: Callable[[str, str], None]) -> Message:
    """`on_unknown` gets the name and place of each field that the schema lacks."""
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise UserError(f"{path}:1: error: a file may have at most {MAX_BYTES >> 20} MiB")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}:{line}: error: this is not text format in UTF-8") from None
    return parse(text, str(path), schema, on_unknown)


def parse(text: str, file: str, schema: Schema, on_unknown: Callable[[str, str], None]) -> Message:
    return _Parser(text.replace("\r\n", "\n"), file, on_unknown).message(schema, "", 0)


class _Parser:
    """Looks at one token at a time. A mark's kind is its own text, and the end's is empty."""

    def __init__(self, text: str, file: str, on_unknown: Callable[[str, str], None]) -> None:
        self._text, self._file, self._on_unknown = text, file, on_unknown
        self._kind = self._token = ""
        self._start = self._end = 0
        self._line, self._counted = 1, 0
        self._advance()

    def _place(self) -> str:
        self._line += self._text.count("\n", self._counted, self._start)
        self._counted = self._start
        return f"{self._file}:{self._line}"

    def _fail(self, problem: str) -> NoReturn:
        raise UserError(f"{self._place()}: error: {problem}")

    def _expected(self, wanted: str) -> NoReturn:
        if self._kind in ("'", '"'):
            self._fail("this string does not end on its line")
        found = f"{self._token[:40]!r}" if self._kind else "the end of the file"
        self._fail(f"expected {wanted}, but found {found}")

    def _advance(self) -> None:
        match = _TOKEN.match(self._text, self._end)
        assert match and match.lastgroup  # its last two alternatives match anything
        kind = match.lastgroup
        self._token, self._start, self._end = match[kind], match.start(kind), match.end()
        self._kind = self._token if kind in ("mark", "end") else kind
        if kind == "end":
            self._start = max(self._counted, self._start - self._text.endswith("\n"))
        elif kind != "string" and len(self._token) > MAX_WORD_LENGTH:
            self._fail(f"a name or a number may have at most {MAX_WORD_LENGTH} characters")
        elif kind == "block":
            last = re.compile(rf"\n{self._token}\b").search(self._text, self._end - 1)
            if last is None:
                self._fail(f"no line closes this <<{self._token} block")
            self._token, self._end = self._text[self._end : last.start()], last.end()

    def _accept(self, kind: str) -> bool:
        found = self._kind == kind
        if found:
            self._advance()
        return found

    def message(self, schema: Schema | None, closing: str, depth: int) -> Message:
        message = Message()
        message.place = self._place()
        if depth > MAX_DEPTH:
            self._fail(f"messages may nest at most {MAX_DEPTH} deep")
        if closing:
            self._advance()
        while not self._accept(closing):
            if not self._kind:
                message.fail(f"the file ends before the '{closing}' that closes this")
            self._field(message, schema, depth)
            if self._kind in (",", ";"):
                self._advance()
        return message

    def _field(self, message: Message, schema: Schema | None, depth: int) -> None:
        name = self._token
        if self._kind != "word" or not name.isidentifier():
            self._expected("the name of a field")
        if schema is not None and name not in schema:
            # A later version may add fields, but one that is nearly a known one is damage.
            if near := nearest(name, schema, 0.85):
                self._fail(f"there is no field '{name}' here; did you mean '{near}'?")
            self._on_unknown(name, self._place())
        kind = schema and schema.get(name)
        repeated = isinstance(kind, list)
        if name in message and not repeated and kind is not None:
            self._fail(f"'{name}' is given twice")
        self._advance()
        if not self._accept(":") and self._kind not in ("{", "<", "["):
            self._expected(f"':' or '{{' after '{name}'")
        if isinstance(kind, list):
            message.setdefault(name, []).extend(self._values(kind[0], depth))
        elif kind is not None:
            message[name] = self._value(kind, depth)
        else:
            self._values(None, depth)
            # An unknown field must not pass for one of its name that is merged in later.
            message[name if schema and name in schema else f"?{name}"] = None

    def _values(self, kind: Any, depth: int) -> list[Any]:
        if not self._accept("["):
            return [self._value(kind, depth)]
        values: list[Any] = []
        while not self._accept("]"):
            if values and not self._accept(","):
                self._expected("',' or ']'")
            values.append(self._value(kind, depth))
        return values

    def _value(self, kind: Any, depth: int) -> Any:
        is_message = isinstance(kind, dict)
        if self._kind in _CLOSING and (is_message or kind is None):
            return self.message(kind, _CLOSING[self._kind], depth + 1)
        if self._kind in ("string", "block") and kind in (str, bytes, None):
            return self._string(kind)
        value = self._word(kind) if self._kind == "word" and not is_message else None
        if value is None:
            self._expected("'{'" if is_message else _NOUNS.get(kind, "a value"))
        self._advance()
        return value

    def _word(self, kind: Any) -> Any:
        word = self._token
        if isinstance(kind, Enum):
            if word.isdigit() and int(word) < len(kind.names):
                return kind.names[int(word)]
            if word not in kind.names and not word.startswith(kind.open_prefix or " "):
                self._fail(f"'{word}' is not a value of this field{suggestion(word, kind.names)}")
            return word
        try:
            if kind is int:
                number = int(word, 8 if re.fullmatch(r"-?0\d+", word) else 0)
                return number if -(2**63) <= number < 2**64 else None
            if kind is float:
                return float(re.sub(r"(?<=[\d.])[fF]$", "", word))
        except ValueError:
            return None
        return _BOOLS.get(word) if kind is bool else word if kind is None else None

    def _string(self, kind: Any) -> str | bytes:
        place, parts = self._place(), []
        try:
            while self._kind in ("string", "block"):
                part = self._token.encode()
                parts.append(part if self._kind == "block" else _ESCAPE.sub(_unescape, part[1:-1]))
                self._advance()
            return b"".join(parts).decode() if kind is str else b"".join(parts)
        except UnicodeError:
            raise UserError(f"{place}: error: this string is not UTF-8") from None
        except (KeyError, ValueError, OverflowError):
            self._fail("this string has an invalid escape")


def _unescape(match: re.Match[bytes]) -> bytes:
    octal, hexadecimal, short, long, other = match.groups()
    if short or long:
        return chr(int(short or long, 16)).encode()
    return bytes(
        [_ESCAPED[other[0]] if other else int(octal, 8) if octal else int(hexadecimal, 16)]
    )
