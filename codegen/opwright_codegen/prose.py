"""Says in Markdown what a spec declares, for the docs of every target."""

import re
import textwrap
from collections.abc import Callable, Mapping

from opwright_codegen.model import Argument, Attr, Op
from opwright_runtime._language import dtypes
from opwright_runtime._language.signature import Requirement
from opwright_runtime._language.value_rules import ValueRule, parse_value_rule

# Lines that start as a sentence may, and none of which is a table's row or ends in a hard break.
_RUNNING_TEXT = re.compile(r"(?:(?:[^\W\d]|`(?!`))[^\n|\t]*[^\s\\|](?:\n|\Z))+")
_MENTION = re.compile(
    r"""
    ^[ \t>]*(?P<fence>`{3,}(?![^\n]*`)|~{3,}) .*? (?:^[ \t>]*(?P=fence)|\Z)
    | \\. | \[[^\[\]]*\] | \$`[^`]*`\$
    | (?<![!\]])`(?P<name>\w+)`(?!`)
    | (?P<ticks>`+)(?!`) (?:[^\n]|\n(?!\n))*? (?<!`)(?P=ticks)(?!`)
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)


def with_mentions(markdown: str, op: Op | None, mention: Callable[[str], str | None]) -> str:
    """Replace each name in a code span of `op`'s text for which `mention` gives Markdown.

    Code blocks and links stay as they are, and so do the names of the op's own arguments.
    """

    def replaced(match: re.Match[str]) -> str:
        new = match["name"] and mention(match["name"])
        return new if new and not (op and is_argument(op, match["name"])) else match[0]

    return _MENTION.sub(replaced, markdown) if "`" in markdown else markdown


def is_argument(op: Op, name: str) -> bool:
    arguments: list[Argument | Attr] = [*op.inputs, *op.attrs, *op.outputs]
    return any(x.name == name for x in arguments)


def refill(markdown: str, width: int) -> str:
    """Wrap again each plain paragraph that has too long a line, as a family's parameter leaves."""
    if "```" in markdown or "~~~" in markdown:
        return markdown

    def paragraph(text: str) -> str:
        if max(map(len, text.split("\n"))) <= width or not _RUNNING_TEXT.fullmatch(text):
            return text
        filled = textwrap.fill(text, width, break_long_words=False, break_on_hyphens=False)
        return filled if _RUNNING_TEXT.fullmatch(filled) else text

    return "\n\n".join(map(paragraph, markdown.split("\n\n")))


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
    sentence = rule.meaning.sentence.format(*(bound.text for bound in rule.arguments))
    return f"{sentence} if `{rule.guard.text}`" if rule.guard else sentence


def describe_values(argument: Argument | Attr) -> str:
    return "; ".join(map(describe_rule, argument.values))


def describe_requirement(
    need: Requirement, code: Callable[[str], str] = "`{}`".format, prose: Callable[[str], str] = str
) -> str:
    """The message is for a caller who broke the rule, and often makes no sense beside it."""
    message = prose(" ".join(need.message.split()))
    return f"{code(need.rule)}." + (message and f' Otherwise the call fails with "{message}"')


def describe_requirements(op: Op) -> list[str]:
    return list(map(describe_requirement, op.requires))


def describe_letters(letters: Mapping[str, str]) -> str:
    """Which type variables the generics of a signature are, where their names differ."""
    pairs = [
        f"`{letter}` stands for `{name}`" for name, letter in letters.items() if letter != name
    ]
    return f"Here {', and '.join(pairs)}." if pairs else ""
