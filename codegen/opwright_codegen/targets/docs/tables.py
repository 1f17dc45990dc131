"""The tables of the reference."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from opwright_codegen.model import Attr, Op, ShapeValue, Tensor
from opwright_codegen.targets.docs.text import cell, code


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


def types_table(op: Op, linked: Callable[[str], str]) -> str:
    """The type variables that the inputs settle. The caller chooses the others, as attrs."""
    return table(
        {
            "Name": code(x.name),
            "Dtypes": ", ".join(x.dtypes),
            "Taken from": ", ".join(code(y.name) for y in op.inputs if y.type == x.name),
            "Promotion": _promotion(x),
            "Default": "" if x.default is None else default(x),
            "Description": cell(linked(x.doc)),
        }
        for x in op.variables.values()
        if op.role(x) != "given"
    )


def _promotion(variable: Attr) -> str:
    if not variable.promote:
        return ""
    text = "Inputs are cast to the narrowest of these that holds them all"
    if isinstance(variable.promote, str):
        text += f", and integers and bools to {variable.promote}"
    return f"{text}. A Python scalar gives way to an array."


def default(attr: Attr) -> str:
    return code(literal(attr.default, quoted=attr.type in ("string", "value")))


def literal(value: Any, quoted: bool) -> str:
    if isinstance(value, Tensor):
        return f"{value.dtype}({literal(value.nested(), quoted=True)})"
    if isinstance(value, ShapeValue):
        return "unknown" if value.dims is None else literal(value.dims, quoted)
    if isinstance(value, list | tuple):
        return f"[{', '.join(literal(item, quoted) for item in value)}]"
    if isinstance(value, str):
        return '"' + repr(value)[1:-1].replace('"', r"\"") + '"' if quoted else value
    return str(value).lower()
