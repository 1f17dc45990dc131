"""Says in Markdown what a spec declares, for the docs of every target."""

from opwright_codegen.model import Argument, Attr, Op
from opwright_runtime._language import dtypes
from opwright_runtime._language.value_rules import MEANINGS, ValueRule, parse_value_rule


def describe_type(op: Op, argument: Argument) -> str:
    """`float32 or float64`, `a list of int64`, `a CSRMatrix of any real dtype`."""
    text = dtypes.describe(op.dtypes(argument))
    if argument.opaque:
        text = f"{argument.opaque} of {text}" if argument.type else argument.opaque
    if argument.form == "mixed":
        return f"a list, each item of {text}"
    return f"a list of {text}" if argument.is_list else text


def describe_rule(text: str) -> str:
    """`sorted`, ``at least 0 and below `rows` ``, or a condition as code."""
    rule = parse_value_rule(text)
    if not isinstance(rule, ValueRule):
        return f"`{text}`"
    sentence = MEANINGS[rule.name].sentence.format(*(bound.text for bound in rule.arguments))
    return f"{sentence} if `{rule.guard.text}`" if rule.guard else sentence


def describe_values(argument: Argument | Attr) -> str:
    return "; ".join(map(describe_rule, argument.values))
