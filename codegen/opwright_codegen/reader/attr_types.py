"""Reads the `type` of an attr."""

import re
from typing import Literal, NamedTuple, cast

from opwright_codegen.diagnostics import suggestion
from opwright_codegen.reader import keys
from opwright_codegen.reader.fields import Reader
from opwright_codegen.reader.nodes import Node
from opwright_runtime._language.signature import AttrType

WRAPPED = re.compile(r"(\w+)\s*\(\s*(.*?)\s*\)", re.DOTALL)
_HINTS = {"str": "string", "type": "dtype", "double": "float", "func": "function", "any": "value"}


class Declared(NamedTuple):
    kind: AttrType
    is_list: bool = False
    single: Literal["kept", "listed"] | None = None
    rule: str | None = None  # the value rule that the type stands for


def read_attr_type(reader: Reader, node: Node | None) -> Declared | None:
    text = reader.text(node)
    if node is None or text is None:
        return None
    wrapped = WRAPPED.fullmatch(text)
    wrapper, inner = wrapped.groups() if wrapped else (None, text)
    if (wrapper or inner) in ("axis", "axes"):
        return _axes(reader, node, wrapper or inner, inner if wrapper else "")
    if wrapper not in (None, "list", "one_or_list"):
        hint = suggestion(wrapper or "", ["list", "one_or_list", "axis", "axes"])
        reader.error(node, f"'{text}' is not a type of attr{hint}")
    elif inner not in keys.ATTR_TYPES:
        hint = suggestion(_HINTS.get(inner, inner), keys.ATTR_TYPES)
        reader.error(node, f"'{inner}' is not a type of attr{hint}")
    elif wrapper == "one_or_list" and inner not in keys.SCALAR_TYPES:
        reader.error(node, f"one_or_list(...) takes one of {', '.join(keys.SCALAR_TYPES)}")
    elif wrapper and inner == "value":
        reader.error(node, "a value may itself be a list; write 'value'")
    else:
        single: Literal["kept"] | None = "kept" if wrapper == "one_or_list" else None
        return Declared(cast(AttrType, inner), wrapper is not None, single)
    return None


def _axes(reader: Reader, node: Node, word: str, inputs: str) -> Declared | None:
    names = [name.strip() for name in inputs.split(",")]
    if not all(name.isidentifier() for name in names):
        message = f"name the input whose axes these are, as in {word}(x)"
        reader.error(node, f"{message}; for another bound, give an int the rule {word}(n)")
        return None
    rank = f"rank({names[0]})" if len(names) == 1 else f"len(common_shape({', '.join(names)}))"
    rule = f"{word}({rank})"
    return Declared("int", rule=rule) if word == "axis" else Declared("int", True, "listed", rule)
