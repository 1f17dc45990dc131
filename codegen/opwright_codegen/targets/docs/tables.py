"""The tables of an op's page."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from opwright_codegen.model import Argument, Attr, Op, ShapeValue, Tensor
from opwright_codegen.prose import describe_type, describe_values
from opwright_codegen.targets.docs.text import cell, code
from opwright_runtime._language import dtypes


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
            "Rules": cell(describe_values(x)),
            "Description": cell(linked(x.doc)),
        }
        for x in arguments
    )


def attrs_table(op: Op, linked: Callable[[str], str]) -> str:
    return table(
        {
            "Name": code(x.name),
            "Type": f"a list of {x.type}" if x.is_list else x.type,
            "Default": _default(x),
            "Rules": "; ".join(filter(None, [_choices(x), cell(describe_values(x))])),
            "Description": cell(linked(x.doc)),
        }
        for x in op.attrs
        if op.role(x) == "given"
    )


def types_table(op: Op, linked: Callable[[str], str]) -> str:
    """The type variables that the inputs settle. The caller chooses the others, as attrs."""
    return table(
        {
            "Name": code(x.name),
            "Dtypes": ", ".join(x.dtypes),
            "Taken from": ", ".join(code(y.name) for y in op.inputs if y.type == x.name),
            "Default": "" if x.default is None else _default(x),
            "Description": cell(linked(x.doc)),
        }
        for x in op.variables.values()
        if op.role(x) != "given"
    )


def _argument_type(op: Op, argument: Argument) -> str:
    variable = op.variable(argument)
    text = describe_type(op, argument)
    notes = [
        f"{code(variable.name)}: {text}" if variable else text,
        f"length {code(argument.length)}" if argument.length else "",
        "optional" * argument.optional,
        "written in place" * argument.reference,
    ]
    return "; ".join(filter(None, notes))


def _default(attr: Attr) -> str:
    if attr.default is None:
        return "optional" if attr.optional else "required"
    return code(_literal(attr.default, quoted=attr.type == "string"))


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
