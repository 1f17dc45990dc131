"""The lists of an op's parameters and outputs. A list can hold what a table's cell cannot."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from opwright_codegen.languages.target import ShownParameter
from opwright_codegen.model import Argument, Attr, Op
from opwright_codegen.targets.docs import tables, text
from opwright_codegen.targets.docs.paths import NOTATION
from opwright_codegen.targets.docs.text import code
from opwright_codegen.views import prose
from opwright_runtime.language import dtypes
from opwright_runtime.language.functions import in_words
from opwright_runtime.language.syntax import parse

_MOST_CASES_IN_A_LINE = 2


def argument_list(
    op: Op, parameters: Sequence[ShownParameter], linked: Callable[[str], str]
) -> str:
    """Neighbours of which the same is said, as of `x1, x2` in a docstring, share an item."""

    def said(parameter: ShownParameter) -> tuple[str, str]:
        if parameter.argument is None:
            return "optional", parameter.doc
        return _described(op, parameter.argument, linked)

    items = []
    for (facts, body), alike in groupby(parameters, said):
        names = ", ".join(f"**{code(x.name)}**" for x in alike)
        items.append(item(" · ".join(filter(None, [names, facts])), body))
    return "\n\n".join(items)


def item(head: str, body: str) -> str:
    return f"- {head}\n\n{textwrap.indent(body, '  ')}".rstrip()


def describe_unchecked(op: Op) -> str:
    """Said once on a page, since an imported op has nothing but loose arguments."""
    arguments: list[Argument | Attr] = [*op.arguments, *op.outputs]
    loose = [code(x.name) for x in arguments if x.loose]
    if not loose:
        return ""
    if len(loose) == len(arguments):
        return "in Python, every argument and result is passed on as it is"
    return f"in Python, {in_words(loose)} may be anything"


def _described(op: Op, argument: Argument | Attr, linked: Callable[[str], str]) -> tuple[str, str]:
    """The facts that follow its name, and the blocks below them."""
    doc, cases = linked(argument.doc), []
    written, rest = prose.split_type_line(doc)
    if written and argument.loose:  # the author's words say more than the spec's type does
        default = [] if "default" in written.lower() else _default(argument)
        facts, doc = [f"*{written}*", *default], rest
    elif isinstance(argument, Attr):
        facts = list(_attr_facts(op, argument))
    else:
        cases = _dtype_cases(op, argument)
        facts = list(_tensor_facts(op, argument, has_cases=bool(cases)))
    blocks = [text.block(doc.expandtabs(4), heading_level=4), tables.table(cases)]
    return text.inline(" · ".join(filter(None, facts))), "\n\n".join(filter(None, blocks))


def _default(argument: Argument | Attr) -> list[str]:
    if isinstance(argument, Argument):
        return prose.describe_presence(argument)
    return [] if argument.default is None else [f"{tables.default(argument)} by default"]


def _tensor_facts(op: Op, argument: Argument, has_cases: bool) -> Iterator[str]:
    variable = op.variable(argument)
    kind = "the dtype in the table" if has_cases else prose.describe_type(op, argument)
    kind = f"{code(variable.name)}: {kind}" if variable else kind
    if not (argument.is_list or argument.opaque or argument.loose):
        yield "tensor"
    if not argument.loose or argument.is_list:
        yield kind
    if argument.shape:
        yield f"[shape](../{NOTATION}) {code(argument.shape)}"
    if argument.length and argument.length.isidentifier():
        yield f"length {code(argument.length)}"
    if argument.values:
        yield f"values: {prose.describe_values(argument)}"
    yield from prose.describe_presence(argument)
    notes = {
        "optional": argument.optional and argument.default is None and not argument.present_if,
        "written in place": argument.reference,
        "a scalar stands for a vector of one": argument.or_scalar,
        "a Python scalar has no dtype of its own": argument.weak,
        "may share memory with an input": argument.view,
    }
    yield from (note for note, holds in notes.items() if holds)


def _dtype_cases(op: Op, argument: Argument) -> list[dict[str, str]]:
    """The rows of a table, for a dtype that depends on too many conditions for a sentence."""
    if argument.is_list or argument.opaque or not op.dtype_rule(argument):
        return []
    rule, cases = parse(argument.type or ""), []
    while rule.kind == "if":
        then, condition, rule = rule.children
        cases.append((prose.describe_condition(condition), then))
    cases.append(("Otherwise", rule))
    rows = [
        {"The first case that holds": case, "Dtype": prose.describe_dtype_rule(op, dtype)}
        for case, dtype in cases
    ]
    return rows if len(rows) > _MOST_CASES_IN_A_LINE else []


def _attr_facts(op: Op, attr: Attr) -> Iterator[str]:
    yield _attr_type(attr)
    if attr.type == "dtype":
        yield dtypes.describe(attr.dtypes)
    elif attr.one_of:
        yield "one of " + ", ".join(code(tables.literal(x, quoted=True)) for x in attr.one_of)
    yield prose.describe_values(attr)
    if op.role(attr) == "checked":
        yield "optional, since the inputs imply it"
    elif attr.default is None and attr.optional:
        yield "optional"
    yield from _default(attr)
    if attr.nullable:
        yield "may be made absent"


def _attr_type(attr: Attr) -> str:
    kind = f"a list of {attr.type}" if attr.is_list else attr.type
    if attr.single:
        kind = f"one {attr.type}, or a list"
    elif attr.type == "value":
        kind = "" if attr.loose else "a number, a bool, a string or nested lists of them"
    if rule := _axes_rule(attr):
        written = f"{rule.partition('(')[0]}({', '.join(prose.axes_of(rule))})"
        return f"{code(written)}: {kind}"
    return kind


def _axes_rule(attr: Attr) -> str | None:
    """The value rule that the attr's type stands for, if that is `axis(x)` or `axes(x)`."""
    word = "axes" if attr.single == "listed" else None if attr.is_list else "axis"
    return next((x for x in attr.values if x.startswith(f"{word}(") and prose.axes_of(x)), None)
