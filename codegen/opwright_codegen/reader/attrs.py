"""Reads one attr or type variable."""

import re
from dataclasses import replace
from typing import Literal, NamedTuple, cast

from opwright_codegen import model
from opwright_codegen.console.diagnostics import suggestion
from opwright_codegen.reader import keys
from opwright_codegen.reader.fields import Reader
from opwright_codegen.reader.namings import read_namings
from opwright_codegen.reader.nodes import Node, Scalar
from opwright_codegen.reader.rule_lists import Rule, advice_of, read_rules
from opwright_codegen.reader.values import means_no_value, read_attr_value, read_choices
from opwright_runtime.language.signature import AttrType

WRAPPED = re.compile(r"(\w+)\s*\(\s*(.*?)\s*\)", re.DOTALL)
_HAS_CHOICES = ("int", "float", "string", "dtype")
_HINTS = {"str": "string", "type": "dtype", "double": "float", "func": "function", "any": "value"}


class Declared(NamedTuple):
    kind: AttrType
    is_list: bool = False
    single: Literal["kept", "listed"] | None = None
    rule: str | None = None  # the value rule that the type stands for


def read_attr(
    reader: Reader, key: Scalar, fields: dict[str, Node], declared: Declared, section: keys.Section
) -> tuple[model.Attr, list[Rule]]:
    """The attr, and its value rules with their places."""
    kind = declared.kind
    choices: tuple[object, ...] = ()
    if kind == "dtype":
        choices = reader.dtype_set(fields.get("one_of"))
    elif "one_of" in fields and kind not in _HAS_CHOICES:
        reader.error(fields["one_of"], f"an attr of type {kind} cannot have 'one_of'")
    elif "one_of" in fields:
        choices = read_choices(reader, kind, fields["one_of"])
    rules = read_rules(reader, fields.get("values"))
    if declared.rule:
        rules.insert(0, Rule(Scalar(fields["type"].location, declared.rule)))
    attr = model.Attr(
        key.text,
        kind,
        is_list=declared.is_list,
        single=declared.single,
        nullable=bool(reader.flag(fields.get("nullable"))),
        optional=bool(reader.flag(fields.get("optional"))),
        loose=bool(reader.flag(fields.get("loose"))),
        one_of=choices,
        values=tuple(rule.text for rule in rules),
        advice=advice_of(rules),
        doc=reader.doc(fields.get("doc")),
        location=key.location,
        namings=read_namings(reader, fields, section),
    )
    if attr.nullable and ("default" not in fields or kind in ("dtype", "shape")):
        message = "'nullable' is for an attr that has a default, and is no dtype or shape"
        reader.error(fields["nullable"], f"{message}; try 'optional: true'")
    if default := fields.get("default"):
        if attr.optional:
            message = "'optional' is for an attr with no default; keep one of them"
            reader.error(default, f"{message}, or write 'nullable: true'")
        elif means_no_value(attr, default) or (isinstance(default, Scalar) and default.is_null):
            reader.error(default, "for no default write 'optional: true'; quote a string")
        else:
            attr = replace(attr, default=read_attr_value(reader, attr, default))
    if reader.flag(fields.get("kernel_default")):
        if not attr.loose or not attr.required:
            message = "'kernel_default' is for a loose attr, in place of 'default' or 'optional'"
            reader.error(fields["kernel_default"], message)
        attr = replace(attr, optional=True, kernel_default=True)
    return attr, rules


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
