"""The tables of an op's page."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from opwright_codegen import prose
from opwright_codegen.model import Argument, Attr, Op, ShapeValue, Tensor
from opwright_codegen.targets.docs.text import cell, code
from opwright_runtime._language import dtypes

_LOOSE = "in Python, anything, unchecked"


def table(rows: Iterable[Mapping[str, str]]) -> str:
    """Rows of Markdown cells by heading. A column with nothing in it is left out."""
    rows = list(rows)
    if not rows:
        return ""
    headings = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    lines = [headings, ["---"] * len(headings), *([row[x] for x in headings] for row in rows)]
    return "\n".join(
        "| " + " | ".join(text.replace("|", r"\|") for text in line) + " |" for line in lines
    )


def arguments_table(op: Op, arguments: Sequence[Argument], linked: Callable[[str], str]) -> str:
    return table(
        {
            "Name": code(x.name),
            "Type": _argument_type(op, x),
            "Shape": code(x.shape) if x.shape else "",
            "Rules": cell(prose.describe_values(x)),
            "Description": cell(linked(x.doc)),
        }
        for x in arguments
    )


def attrs_table(op: Op, linked: Callable[[str], str]) -> str:
    return table(
        {
            "Name": code(x.name),
            "Type": _attr_type(x),
            "Default": _default(x),
            "Rules": "; ".join(filter(None, [_choices(x), cell(prose.describe_values(x))])),
            "Description": cell(linked(x.doc)),
        }
        for x in op.given_attrs
    )


def types_table(op: Op, linked: Callable[[str], str]) -> str:
    """The type variables that the inputs settle. The caller chooses the others, as attrs."""
    return table(
        {
            "Name": code(x.name),
            "Dtypes": ", ".join(x.dtypes),
            "Taken from": ", ".join(code(y.name) for y in op.inputs if y.type == x.name),
            "Promotion": _promotion(x),
            "Default": "" if x.default is None else _default(x),
            "Description": cell(linked(x.doc)),
        }
        for x in op.variables.values()
        if op.role(x) != "given"
    )


def _argument_type(op: Op, argument: Argument) -> str:
    variable = op.variable(argument)
    text = prose.describe_type(op, argument)
    is_named = argument.length and argument.length.isidentifier()
    is_conditional = argument.default is not None or argument.present_if
    notes = [
        f"{code(variable.name)}: {text}" if variable else text,
        f"length {code(argument.length or '')}" if is_named else "",
        *prose.describe_presence(argument),
        "optional" * (argument.optional and not is_conditional),
        "written in place" * argument.reference,
        "a scalar stands for a vector of one" * argument.or_scalar,
        "a Python scalar has no dtype of its own" * argument.weak,
        "may share memory with an input" * argument.view,
        _LOOSE * argument.loose,
    ]
    return cell("; ".join(filter(None, notes)))


def _attr_type(attr: Attr) -> str:
    text = f"a list of {attr.type}" if attr.is_list else attr.type
    if attr.single:
        text = f"one {attr.type}, or a list"
    elif attr.type == "value":
        text = "a number, a bool, a string or nested lists of them"
    if rule := _axes_rule(attr):
        written = f"{rule.partition('(')[0]}({', '.join(prose.axes_of(rule))})"
        text = f"{code(written)}: {text}"
    notes = [text, "may be made absent" * attr.nullable, _LOOSE * attr.loose]
    return "; ".join(filter(None, notes))


def _axes_rule(attr: Attr) -> str | None:
    """The value rule that the attr's type stands for, if that is `axis(x)` or `axes(x)`."""
    word = "axes" if attr.single == "listed" else None if attr.is_list else "axis"
    return next((x for x in attr.values if x.startswith(f"{word}(") and prose.axes_of(x)), None)


def _promotion(variable: Attr) -> str:
    if not variable.promote:
        return ""
    text = "Inputs are cast to the narrowest of these that holds them all"
    if isinstance(variable.promote, str):
        text += f", and integers and bools to {variable.promote}"
    return f"{text}. A Python scalar gives way to an array."


def _default(attr: Attr) -> str:
    if attr.default is None:
        return "optional" if attr.optional else "required"
    return code(_literal(attr.default, quoted=attr.type in ("string", "value")))


def _choices(attr: Attr) -> str:
    if attr.type == "dtype":
        return dtypes.describe(attr.dtypes)
    choices = ", ".join(code(_literal(choice, quoted=True)) for choice in attr.one_of)
    return choices and f"one of {choices}"


def _literal(value: Any, quoted: bool) -> str:
    if isinstance(value, Tensor):
        return f"{value.dtype}({_literal(value.nested(), quoted=True)})"
    if isinstance(value, ShapeValue):
        return "unknown" if value.dims is None else _literal(value.dims, quoted)
    if isinstance(value, list | tuple):
        return f"[{', '.join(_literal(item, quoted) for item in value)}]"
    if isinstance(value, str):
        return '"' + repr(value)[1:-1].replace('"', r"\"") + '"' if quoted else value
    return str(value).lower()
