"""Python source text: literals, docstrings and line breaks."""

import functools
import math
import re
import textwrap
from collections.abc import Sequence
from typing import Any

WIDTH = 100
INDENT = "    "

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f\x85\u2028\u2029]")
_LINE_START = re.compile(r"\n(?=[^\n])")


def literal(value: Any, float_name: str = "float") -> str:
    """A number, string, list, tuple or dict, as a person would write it."""
    if isinstance(value, str):
        return string(value)
    if isinstance(value, dict):
        pairs = (f"{literal(key)}: {literal(item, float_name)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list | tuple):
        items = ", ".join(literal(item, float_name) for item in value)
        if isinstance(value, list):
            return f"[{items}]"
        return f"({items},)" if len(value) == 1 else f"({items})"
    if isinstance(value, float) and not math.isfinite(value):
        return f'{float_name}("{value}")'
    if isinstance(value, complex):
        if not math.isfinite(abs(value.real) + abs(value.imag)):
            return f'complex("{value}")'
        return repr(value).strip("()")
    return "..." if value is ... else repr(value)


def string(value: str) -> str:
    text = repr(value)
    return text if '"' in value else f'"{text[1:-1]}"'


def bracketed(head: str, items: Sequence[str], tail: str, indent: int = 0) -> str:
    """Join items on one line if they fit, and otherwise give each its own."""
    line = f"{head}{', '.join(items)}{tail}"
    if indent + len(line) <= WIDTH and "\n" not in line:
        return line
    inner = "".join([f"\n{item}," for item in items]).replace("\n", f"\n{INDENT}")
    return f"{head}{inner}\n{tail}"


@functools.lru_cache(maxsize=4096)
def hanging(text: str, width: int, indent: str = INDENT) -> str:
    """Wrap an entry of a docstring's section. Text with a layout of its own keeps it."""
    if "\n" not in text and len(text) > width:
        lines = textwrap.wrap(
            text, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
        )
        return "\n".join(lines)
    return indented(text, bool(indent))


def indented(text: str, levels: int = 1) -> str:
    """Indent every line but the first."""
    return _LINE_START.sub("\n" + INDENT * levels, text) if "\n" in text else text


def docstring(text: str) -> str:
    """Quote text so that the docstring reads exactly as it does."""
    text = text.replace("\\", "\\\\").replace('"""', r"\"\"\"")
    text = _CONTROL.sub(lambda m: repr(m[0])[1:-1], text)
    if "\n" in text:
        return f'"""{text}\n"""'
    return f'"""{text} """' if text.endswith('"') else f'"""{text}"""'
