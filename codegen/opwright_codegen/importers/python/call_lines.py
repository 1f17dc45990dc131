"""Reads the signature that a compiled function states on the first line of its docstring."""

import ast
import inspect
import re
from inspect import Parameter
from typing import Any

from opwright_codegen.importers.python.expressions import USUAL_NAMES, UnknownError, evaluate

_PIECE = re.compile(r"""'[^']*'|"[^"]*"|.""")
_OPTIONAL_FROM = re.compile(r"\[\s*,|(?:^|,)\s*\[")  # as in `(x[, base])`
# Cython writes a type before the name, and pybind11 after it.
_PARAMETER = re.compile(
    r"""(?P<c_type>[\w.\s]+?(?:\[.*?\])?\s+)?(?P<stars>\*{0,2})(?P<name>[^\W\d]\w*)
    (?:\s*:(?P<type>(?:[^=\[]|\[.*\])+))?(?:\s*=\s*(?P<default>.+))?""",
    re.VERBOSE,
)
_STARRED = {"*": Parameter.VAR_POSITIONAL, "**": Parameter.VAR_KEYWORD}


def parameters_in(line: str) -> list[Parameter] | None:
    """Those of a line such as `smooth(x, window, axis=-1)`. None if it is not a signature."""
    text = re.split(r"\)\s*-+>", line.partition("(")[2] + " ->")[0]
    required, optional = _split(text), []
    if (opening := _OPTIONAL_FROM.search(text)) and text.rstrip().endswith("]"):
        required = _split(text[: opening.start()])
        optional = _split(re.sub(r"[\[\]]", "", text[opening.start() :]))
    parameters: list[Parameter] = []
    kind: Any = Parameter.POSITIONAL_OR_KEYWORD
    for place, item in enumerate([*required, *optional]):
        if item == "/":
            parameters = [x.replace(kind=x.POSITIONAL_ONLY) for x in parameters]
        elif item == "*":
            kind = Parameter.KEYWORD_ONLY
        elif found := _PARAMETER.fullmatch(item):
            default = _default(found["default"], is_optional=place >= len(required))
            annotation = (found["type"] or found["c_type"] or "").strip() or Parameter.empty
            try:
                own_kind = _STARRED.get(found["stars"], kind)
                parameter = Parameter(found["name"], own_kind, default=default)
            except ValueError:
                return None
            parameters.append(parameter.replace(annotation=annotation))
            kind = Parameter.KEYWORD_ONLY if found["stars"] else kind
        else:
            return None
    if optional and "=" not in text:  # Such a function seldom takes keywords.
        parameters = [
            x.replace(kind=x.POSITIONAL_ONLY) if x.kind is x.POSITIONAL_OR_KEYWORD else x
            for x in parameters
        ]
    try:
        inspect.Signature(parameters)
    except ValueError:
        return None
    return parameters


def _split(text: str) -> list[str]:
    """At the commas that no bracket or quote encloses."""
    items, depth = [""], 0
    for piece in _PIECE.findall(text):
        if piece in "([{":
            depth += 1
        elif piece in ")]}":
            depth -= 1
        if piece == "," and depth == 0:
            items.append("")
        else:
            items[-1] += piece
    return [item.strip() for item in items if item.strip()]


def _default(text: str | None, is_optional: bool) -> Any:
    """`...` stands for one that the line does not give."""
    if text is None:
        return ... if is_optional else Parameter.empty
    try:
        return evaluate(ast.parse(text, mode="eval").body, USUAL_NAMES)
    except (SyntaxError, ValueError, UnknownError):
        return ...
