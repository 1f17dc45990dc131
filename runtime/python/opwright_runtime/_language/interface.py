"""One line of text that says what Java and C++ bindings assume of an op.

Published bindings hold these lines, so the format is fixed for good:

    Name(input, list[], optional?; attr:int, defaulted:float[]?) -> output, list[]
"""

import re
from collections.abc import Iterator
from typing import Any

from opwright_runtime._language.signature import Argument, Attr, Signature

_LINE = re.compile(r"(\w+)\(([^;]*);([^;]*)\) ->(.*)")
_WORD = re.compile(r"[^\s,]+")


def describe(op: Signature[Any, Any]) -> str:
    inputs = ", ".join(map(_argument, op.inputs))
    attrs = ", ".join(map(_attr, op.parameters))
    outputs = ", ".join(map(_argument, op.outputs))
    return f"{op.name}({inputs};{' ' if attrs else ''}{attrs}) -> {outputs}".rstrip()


def op_name(line: str) -> str:
    return line.partition("(")[0]


def differences(line: str, installed: Signature[Any, Any]) -> Iterator[str]:
    """Say why bindings that were generated for `line` cannot call the installed op."""
    ours, theirs = _parts(describe(installed)), _parts(line)
    for noun, have, want in zip(("input", "attr"), ours, theirs, strict=False):
        for word in want:
            if word not in have and f"{word}?" not in have:
                required = word.removesuffix("?") in have
                yield f"{'requires' if required else 'lacks'} the {noun} {word.removesuffix('?')}"
        for word in have:
            if not word.endswith("?") and word not in want and f"{word}?" not in want:
                yield f"requires the {noun} {word}"
    if ours[2] != theirs[2]:
        yield f"returns ({', '.join(ours[2])}), not ({', '.join(theirs[2])})"


def _parts(line: str) -> list[list[str]]:
    match = _LINE.fullmatch(line)
    if not match:
        raise ValueError(f"{line[:200]!r} does not describe an op")
    return [_WORD.findall(part) for part in match.groups()[1:]]


def _argument(argument: Argument) -> str:
    opaque = f":{argument.opaque}" if argument.opaque else ""
    return argument.name + opaque + "[]" * argument.is_list + "?" * argument.optional


def _attr(attr: Attr) -> str:
    return f"{attr.name}:{attr.type}" + "[]" * attr.is_list + "?" * (not attr.required)
