"""Java source text: keywords, strings and line breaks."""

import re
from collections.abc import Sequence

WIDTH = 100

KEYWORDS = frozenset(
    """
    abstract assert boolean break byte case catch char class const continue default do double else
    enum extends false final finally float for goto if implements import instanceof int interface
    long native new null package private protected public return short static strictfp super switch
    synchronized this throw throws transient true try void volatile while
    """.split()  # noqa: SIM905
)

_ESCAPES = {'"': r"\"", "\\": r"\\", "\n": r"\n", "\r": r"\r", "\t": r"\t"}
_UNPRINTABLE = re.compile(r"[^\n -~]")
# A class file holds 65,535 bytes of one literal, and a character takes up to six.
_LONGEST_LITERAL = 10_000


def ascii_only(text: str) -> str:
    """Escape what would depend on the encoding that javac assumes."""
    return _UNPRINTABLE.sub(_unicode_escape, text)


def _unicode_escape(match: re.Match[str]) -> str:
    digits = match[0].encode("utf-16-be", "surrogatepass").hex(" ", 2)
    return "".join(f"\\u{unit}" for unit in digits.split())


def string(value: str) -> str:
    if len(value) > _LONGEST_LITERAL:
        starts = range(0, len(value), _LONGEST_LITERAL)
        return _joined([string(value[i : i + _LONGEST_LITERAL]) for i in starts])
    return '"' + ascii_only(re.sub(r'["\\\n\r\t]', lambda match: _ESCAPES[match[0]], value)) + '"'


def _joined(parts: Sequence[str]) -> str:
    """javac would fold `+` into one literal. Halves keep the expression shallow."""
    half = len(parts) // 2
    return f"{_joined(parts[:half])}.concat({_joined(parts[half:])})" if half else parts[0]


def lower_first(name: str) -> str:
    return name[:1].lower() + name[1:]


def angled(items: Sequence[str]) -> str:
    return f"<{', '.join(items)}>" if items else ""


def call(head: str, items: Sequence[str], tail: str, indent: int) -> str:
    """`head(items)tail` on one line if it fits, or the items on the next, or each on its own."""
    joined = ", ".join(items)
    if "\n" not in joined:
        if indent + len(head) + len(joined) + len(tail) + 2 <= WIDTH or not items:
            return f"{head}({joined}){tail}"
        if indent + 4 + len(joined) + len(tail) + 1 <= WIDTH:
            return f"{head}(\n    {joined}){tail}"
    return f"{head}(\n" + indented(",\n".join(items), 4) + f"){tail}"


def indented(text: str, spaces: int) -> str:
    return " " * spaces + text.replace("\n", "\n" + " " * spaces)
