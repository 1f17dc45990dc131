"""One line of text that says what Java and C++ bindings assume of an op.

Published bindings hold these lines, so the format is fixed for good:

    Name(input, list[], optional?; attr:int, defaulted:float[]?) -> output, list[]

Bindings from opwright 0.3 on add what they promise their callers about results:

    ... | types: input=T | results: output=T | defaults: optional=8d2c01f7, attr=none

An attr's default is not among these, because bindings send their own with each call.
"""

import json
import re
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

from opwright_runtime.language import dtypes
from opwright_runtime.language.signature import Argument, Attr, Signature

_LINE = re.compile(r"(\w+)\(([^;]*);([^;]*)\) ->([^|]*)(.*)")
_WORD = re.compile(r"[^\s,]+")


def describe(op: Signature[Any, Any]) -> str:
    """The names and kinds of the arguments."""
    inputs = ", ".join(map(_argument, op.inputs))
    attrs = ", ".join(map(_attr, op.parameters))
    outputs = ", ".join(map(_argument, op.outputs))
    return f"{op.name}({inputs};{' ' if attrs else ''}{attrs}) -> {outputs}".rstrip()


def describe_with_promises(op: Signature[Any, Any]) -> str:
    """The same, with the outputs' dtypes and the defaults that the package supplies."""
    outputs = {x.name: kind for x in op.outputs if (kind := _promised_type(op, x))}
    inputs = [(x.name, _promised_type(op, x)) for x in op.inputs]
    left_out = [x for x in op.inputs if x.optional]
    left_out += [x for x in op.parameters if x.optional and x.default is None]
    sections = {
        "types": [f"{name}={kind}" for name, kind in inputs if kind in outputs.values()],
        "results": [f"{name}={kind}" for name, kind in outputs.items()],
        "defaults": [f"{x.name}={_fingerprint(x.default)}" for x in left_out],
    }
    promises = [f"{title}: {', '.join(words)}" for title, words in sections.items() if words]
    return " | ".join([describe(op), *promises])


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
    yield from broken_promises(line, installed)


def broken_promises(line: str, installed: Signature[Any, Any]) -> Iterator[str]:
    """Those of the `differences` that are about defaults and the dtypes of results."""
    defaults = _section(line, "defaults")
    for x in (*installed.inputs, *installed.parameters):
        if x.name in defaults and defaults[x.name] != _fingerprint(x.default):
            yield f"has another default for {x.name}"
    given = _parts(line)[1]
    results, attrs = _section(line, "results"), {word.partition(":")[0] for word in given}
    for x in installed.outputs:
        if x.name in results:
            equivalents = _equivalent_types(installed, x, _section(line, "types"), attrs)
            if results[x.name] not in equivalents:
                yield f"gives {x.name} another dtype"


def _parts(line: str) -> list[list[str]]:
    match = _LINE.fullmatch(line)
    if not match:
        raise ValueError(f"{line[:200]!r} does not describe an op")
    return [_WORD.findall(part) for part in match.groups()[1:4]]


def _section(line: str, title: str) -> dict[str, str]:
    words = _WORD.findall(line.partition(f"| {title}:")[2].partition("|")[0])
    return {name: value for name, _, value in (word.partition("=") for word in words)}


def _argument(argument: Argument) -> str:
    opaque = f":{argument.opaque}" if argument.opaque else ""
    return argument.name + opaque + _marks(argument.is_list, argument.optional)


def _attr(attr: Attr) -> str:
    return f"{attr.name}:{attr.type}" + _marks(attr.is_list, not attr.required)


def _marks(is_list: bool, is_optional: bool) -> str:
    return ("[]" if is_list else "") + ("?" if is_optional else "")


def _fingerprint(value: Any) -> str:
    """A short word that stands for a value of any size."""
    if value is None:
        return "none"
    text = json.dumps(value, default=ascii)
    return f"{zlib.crc32(text.encode()):08x}"


def _promised_type(op: Signature[Any, Any], argument: Argument) -> str | None:
    """A dtype, a type variable or a rule's fingerprint. None if the spec leaves it open."""
    if argument.opaque or argument.type is None:
        return None
    if argument.type in dtypes.ALL or op.variable(argument):
        return argument.type
    return _fingerprint("".join(argument.type.split())) if op.dtype_rule(argument) else None


def _equivalent_types(
    op: Signature[Any, Any], output: Argument, input_types: Mapping[str, str], attrs: set[str]
) -> set[str | None]:
    """The promises about an output that the installed op keeps.

    A variable may have been renamed, or may have taken the place of a fixed dtype. The bindings'
    `input_types` and `attrs` say what it comes to in their calls.
    """
    variable = op.variable(output)
    if variable is None:
        return {_promised_type(op, output)}
    if op.role(variable) == "implied":
        return {input_types.get(x.name) for x in op.inputs if x.type == variable.name}
    if variable.name in attrs or variable.is_list:
        return {variable.name}
    return {variable.default}
