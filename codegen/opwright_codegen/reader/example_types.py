"""Which dtype each tensor of an example has: the one that it would have in Python."""

from collections.abc import Collection, Mapping
from typing import Any

from opwright_codegen import model
from opwright_codegen.reader.values import Literal
from opwright_runtime.language.unify import Found, Typing, unify


def attr_values(op: model.Op, attrs: Mapping[str, Any], nulls: Collection[str]) -> dict[str, Any]:
    """The attrs that have a value in a call, as rules see them."""
    values = {x: attrs.get(x.name, x.default) for x in op.parameters if x.name not in nulls}
    return {
        x.name: value.dims if isinstance(value, model.ShapeValue) else x.as_rules_see(value)
        for x, value in values.items()
        if value is not None
    }


def found_plain(op: model.Op, x: model.Argument, literal: Literal) -> Found:
    return Found(literal.content(op.dtypes(x)), plain=True, scalar=not literal.shape)


def found_default(default: Any) -> Found:
    first = default
    while isinstance(first, list) and first:
        first = first[0]
    kind = type(first).__name__
    content = {"list": "empty", "str": "string"}.get(kind, kind)
    return Found(content, plain=True, scalar=not isinstance(default, list))


def keeps_its_dtype(
    op: model.Op, x: model.Argument, chosen: Collection[str], literal: Literal
) -> bool:
    """Whether it is left for the call to promote. A weak scalar has no dtype of its own."""
    variable = op.variable(x)
    is_array = literal.dtype or (literal.shape and x.type not in chosen)
    return bool(variable and variable.promote and is_array)


def natural_typing(
    op: model.Op, found: Mapping[str, Any], chosen: Mapping[str, Any], operands: Mapping[str, Any]
) -> Typing | None:
    """The dtypes that the call would have if every tensor in it were written as a plain list."""
    plain = dict(found)
    for x in op.inputs:
        if x.name in operands and x.name in found:
            old = found[x.name] if x.is_list else [found[x.name]]
            new = [
                found_plain(op, x, operand)
                if isinstance(operand, Literal) and not keeps_its_dtype(op, x, chosen, operand)
                else was
                for operand, was in zip(operands[x.name], old, strict=True)
            ]
            plain[x.name] = new if x.is_list else new[0]
    given = {x.name for x in op.given_attrs}
    try:
        return unify(op, plain, {k: v for k, v in chosen.items() if k in given})
    except TypeError:
        return None
