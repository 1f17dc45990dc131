"""The order and the kinds of a function's parameters."""

import keyword
from collections.abc import Sequence
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from opwright_codegen.console.diagnostics import Diagnostics, suggestion
from opwright_codegen.model import Argument, Attr, Op
from opwright_codegen.views.naming import escape
from opwright_runtime.language.kernel_calls import holds_keywords
from opwright_runtime.language.signature import ArgumentKind

KEYWORDS = frozenset(keyword.kwlist)
OUT = "out"


class Kind(Enum):
    POSITION = "by position only"
    EITHER = "by position or keyword"
    SPREAD = "as *items"
    KEYWORD = "by keyword only"
    FURTHER = "as **keywords"

    @cached_property
    def stars(self) -> str:
        return {Kind.SPREAD: "*", Kind.FURTHER: "**"}.get(self, "")


class Parameter(NamedTuple):
    name: str
    kind: Kind
    argument: Argument | Attr | None  # None for `out`, which the generator supplies


def argument_name(argument: Argument | Attr) -> str:
    return escape(argument.naming("python").name or argument.name, KEYWORDS)


def result_field(output: Argument, annotation: str) -> str:
    """A line of a named tuple's class. One called `count` or `index` replaces a method."""
    name = argument_name(output)
    comment = "  # type: ignore[assignment]" if hasattr(tuple, name) else ""
    return f"{name}: {annotation}{comment}"


def raw_argument_name(argument: Argument | Attr) -> str:
    return escape(argument.name, KEYWORDS | {"name"})


def is_required(op: Op, argument: Argument | Attr | None) -> bool:
    if isinstance(argument, Attr):
        return argument.required and op.role(argument) == "given"
    return argument is not None and not argument.optional


def _required_first(op: Op) -> list[Argument | Attr]:
    return sorted(op.arguments, key=lambda x: not is_required(op, x))


def raw_parameters(op: Op) -> list[Parameter]:
    return [Parameter(raw_argument_name(x), Kind.KEYWORD, x) for x in _required_first(op)]


def parameters_of(op: Op, diagnostics: Diagnostics) -> list[Parameter]:
    """As the spec's `signature` has them, or else the required ones and then keywords."""
    if written := op.naming("python").options.get("signature"):
        try:
            return _parse(op, written.value)
        except ValueError as error:
            diagnostics.error(written.location, str(error))
    return [
        Parameter(argument_name(x), Kind.EITHER if is_required(op, x) else Kind.KEYWORD, x)
        for x in _required_first(op)
    ]


def _parse(op: Op, text: str) -> list[Parameter]:
    text = text.strip()
    if not (text.startswith("(") and text.endswith(")")):
        raise ValueError('a signature goes in parentheses, as in "(x, /, *, axis)"')
    if "=" in text or ":" in text:
        raise ValueError("a signature gives only order and kinds; types and defaults go below")
    known: dict[str, Argument | Attr | None] = {OUT: None}
    known |= {argument_name(x): x for x in _required_first(op)}
    parameters: list[Parameter] = []
    kind = Kind.EITHER
    for word in filter(None, ("".join(item.split()) for item in text[1:-1].split(","))):
        name = escape(word.removeprefix("*").removeprefix("*"), KEYWORDS)
        if parameters and parameters[-1].kind is Kind.FURTHER:
            raise ValueError(f"**{parameters[-1].name} must come last")
        if word.startswith("**"):
            if not holds_keywords(known.get(name)):
                raise ValueError(f"only a loose, optional attr of type value can be written {word}")
            parameters.append(Parameter(name, Kind.FURTHER, known[name]))
            continue
        if word == "/":
            if {x.kind for x in parameters} != {Kind.EITHER} or kind is Kind.KEYWORD:
                raise ValueError("'/' comes once, after a parameter and before any '*'")
            parameters = [x._replace(kind=Kind.POSITION) for x in parameters]
            continue
        if word[0] == "*" and kind is Kind.KEYWORD:
            raise ValueError("a signature has only one '*'")
        if name and name not in known:
            raise ValueError(f"the op has no parameter '{name}'{suggestion(name, known)}")
        if name:
            parameters.append(Parameter(name, Kind.SPREAD if word[0] == "*" else kind, known[name]))
        kind = Kind.KEYWORD if word[0] == "*" else kind
    _check(op, parameters, [name for name, argument in known.items() if argument])
    return parameters


def _check(op: Op, parameters: Sequence[Parameter], needed: Sequence[str]) -> None:
    seen: set[str] = set()
    optional = None
    for name, kind, argument in parameters:
        if name in seen:
            raise ValueError(f"'{name}' comes twice in this signature")
        seen.add(name)
        if kind is Kind.SPREAD and not (
            argument and argument.is_list and is_required(op, argument)
        ):
            raise ValueError(f"only a list that is required can be written *{name}")
        if kind in (Kind.POSITION, Kind.EITHER):
            if optional and is_required(op, argument):
                raise ValueError(
                    f"'{name}' is required, but comes after '{optional}', which is not; "
                    "move it, or put '*' before it"
                )
            optional = optional or (None if is_required(op, argument) else name)
        are_tensors = all(x.kind is ArgumentKind.TENSOR and not x.is_list for x in op.outputs)
        if argument is None and not (op.outputs and are_tensors):
            raise ValueError(f"'{OUT}' is for an op whose outputs are single tensors")
    if missing := [name for name in needed if name not in seen]:
        raise ValueError(f"this signature lacks {', '.join(missing)}")


def with_markers(parameters: Sequence[Parameter], texts: Sequence[str]) -> list[str]:
    """Put `/` and `*` among the texts of the parameters."""
    items: list[str] = []
    kinds = [None, *(x.kind for x in parameters), None]
    for text, before, x, after in zip(texts, kinds, parameters, kinds[2:], strict=False):
        kind = x.kind
        if kind is Kind.KEYWORD and before not in (Kind.KEYWORD, Kind.SPREAD):
            items.append("*")
        items.append(kind.stars + text)
        if kind is Kind.POSITION and after is not Kind.POSITION:
            items.append("/")
    return items
