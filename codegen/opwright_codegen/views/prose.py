"""Says in Markdown what a spec declares, for the docs of every target."""

import functools
import json
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence

from opwright_codegen.model import Argument, Attr, Op
from opwright_runtime.language import dtypes
from opwright_runtime.language.functions import in_words
from opwright_runtime.language.signature import Requirement
from opwright_runtime.language.syntax import Node, parse
from opwright_runtime.language.value_rules import ValueRule, parse_value_rule

_LONGEST_DEFAULT = 200
_DTYPE_SENTENCES = {
    "real_of": "{}, or that of its parts if it is complex",
    "complex_of": "the complex dtype that holds {}",
    "float_of": "{}, but float64 for integers and bools",
    "sum_of": "{}, but 64 bits wide for integers and bools",
    "common_of": "what {} and {} promote to",
}
_describe_dtypes = functools.cache(dtypes.describe)
_AXES_OF_INPUTS = re.compile(r"ax[ie]s\((?:rank\((\w+)\)|len\(common_shape\(([\w, ]+)\)\))\)")
# Lines that start as a sentence may, and none of which is a table's row or ends in a hard break.
_RUNNING_TEXT = re.compile(r"(?:(?:[^\W\d]|`(?!`))[^\n|\t]*[^\s\\|](?:\n|\Z))+")
FENCED = r"^[ \t>]*(?P<fence>`{3,}(?![^\n]*`)|~{3,}).*?(?:^[ \t>]*(?P=fence)|\Z)"
_HEADING = re.compile(
    rf"{FENCED}|^(?P<level>#{{1,6}}) +(?P<title>[^\n]+)", re.DOTALL | re.MULTILINE
)
_TYPE_LINE = re.compile(r"\*(?=[^\s*])((?:\\.|`[^`\n]*`|[^*\n\\`])+)\*(?:\n\n|\Z)")
_NAME_IN_CODE = re.compile(r"`(\w+(?:\.\w+)*(?:\(\))?)(?=`)")
_MENTION = re.compile(
    FENCED
    + r"""
    | \\. | \[[^\[\]]*\] | \$`[^`]*`\$
    | (?<![!\]])`(?P<name>\w+(?:\.\w+)*(?:\(\))?)`(?!`)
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

    # Few texts mention an op, and this test is much quicker than reading the Markdown.
    names = _NAME_IN_CODE.findall(markdown)
    return _MENTION.sub(replaced, markdown) if any(map(mention, names)) else markdown


def is_argument(op: Op, name: str) -> bool:
    arguments: list[Argument | Attr] = [*op.inputs, *op.attrs, *op.outputs]
    return any(x.name == name for x in arguments)


def split_sections(markdown: str) -> tuple[str, list[tuple[str, str]]]:
    """The text before the first heading, and the title and text of each outermost heading."""
    headings = [x for x in _HEADING.finditer(markdown) if x["level"]] if "#" in markdown else []
    outermost = [x for x in headings if x["level"] == min(y["level"] for y in headings)]
    ends = [*(x.start() for x in outermost), len(markdown)]
    sections = [
        (heading["title"].strip(), markdown[heading.end() : end].strip("\n"))
        for heading, end in zip(outermost, ends[1:], strict=True)
    ]
    return markdown[: ends[0]].rstrip("\n"), sections


def has_examples(sections: Sequence[tuple[str, str]]) -> bool:
    return any(title.lower() in ("example", "examples") for title, _ in sections)


def split_type_line(doc: str) -> tuple[str, str]:
    """A first paragraph that is all in italics gives an argument's type in its author's words."""
    match = _TYPE_LINE.match(doc)
    return (match[1], doc[match.end() :]) if match else ("", doc)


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
    text = _describe_dtypes(op.dtypes(argument))
    if op.is_promoted(argument) and argument in op.inputs:
        text = f"promoted to {text}" if not argument.is_list else f"tensors, promoted to {text}"
    elif argument in op.outputs and op.is_derived(argument) and len(op.dtypes(argument)) > 1:
        text = describe_dtype_rule(op, parse(argument.type or ""))
    if argument.opaque:
        text = f"{argument.opaque} of {text}" if argument.type else argument.opaque
    if argument.form == "mixed":
        return f"a list, each item of {text}"
    return f"a list of {text}" if argument.is_list else text


def describe_dtype_rule(op: Op, rule: Node) -> str:
    """``the dtype of `x`, or of its parts if it is complex``."""
    if rule.kind == "if":
        then, condition, otherwise = rule.children
        first, second = (describe_dtype_rule(op, x) for x in (then, otherwise))
        second = second if otherwise.kind == "if" else f"otherwise {second}"
        return f"if {describe_condition(condition)}, {first}; {second}"
    if rule.kind == "name":
        return _describe_variable(op, rule.value)
    parts = [describe_dtype_rule(op, x) for x in rule.children]
    if rule.kind == "group":
        return f"({parts[0]})"
    is_simple = all(x.kind == "name" for x in rule.children)
    return _DTYPE_SENTENCES[rule.value].format(*(x if is_simple else f"({x})" for x in parts))


def describe_condition(condition: Node) -> str:
    asks_given = condition.kind == "call" and condition.value == "given"
    return f"`{condition.children[0].text}` is given" if asks_given else f"`{condition.text}`"


def _describe_variable(op: Op, name: str) -> str:
    users = [f"`{x.name}`" for x in op.inputs if x.type == name]
    if name not in op.variables:
        return name
    if not users:
        return f"`{name}`"
    if op.variables[name].promote:
        return f"the promoted dtype of {in_words(users)}"
    return f"the dtype of {users[0]}"


def describe_presence(argument: Argument) -> list[str]:
    """An input's default, and when an output is there and how long it is."""
    facts = []
    if argument.default is not None:
        default = json.dumps(argument.default, ensure_ascii=False, default=str)
        is_shown = len(default) <= _LONGEST_DEFAULT and "`" not in default
        facts.append(f"`{default}` by default" if is_shown else "has a default")
    if argument.present_if:
        facts.append(f"present only if `{argument.present_if}`")
    if argument.length and not argument.length.isidentifier():
        facts.append(f"`{argument.length}` items")
    return facts


def describe_forms(attr: Attr, nothing: str) -> list[str]:
    """What an attr takes that its type in a language does not show. `nothing` spells absence."""
    facts = ["one value or a list"] if attr.single else []
    if attr.type == "value":
        facts.append("a number, a bool, a string or nested lists of them")
    if attr.nullable:
        facts.append(f"{nothing} makes it absent")
    return facts


def describe_rule(text: str) -> str:
    """`sorted`, ``at least 0 and below `rows` ``, or a condition as code."""
    rule = parse_value_rule(text)
    if not isinstance(rule, ValueRule):
        return f"`{text}`"
    sentence = rule.meaning.sentence.format(*(bound.text for bound in rule.arguments))
    if names := axes_of(text):
        whose = in_words([f"`{name}`" for name in names])
        if len(names) > 1:
            whose += ", once broadcast"
        return f"an axis of {whose}" if rule.name == "axis" else f"distinct axes of {whose}"
    return f"{sentence} if `{rule.guard.text}`" if rule.guard else sentence


def axes_of(rule: str) -> list[str]:
    """The inputs in a value rule that is what the type `axis(x)` or `axes(a, b)` stands for."""
    match = _AXES_OF_INPUTS.fullmatch(rule)
    return (match[1] or match[2]).split(", ") if match else []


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
