"""How a kernel is called: in the usual way, or as in `numpy:tile(x, reps=repetitions)`."""

import keyword
import re
from collections.abc import Collection
from typing import Any, NamedTuple

from opwright_runtime.language.signature import Argument, ArgumentT, Attr, Signature
from opwright_runtime.language.syntax import RuleSyntaxError

_VALUE = r"""'[^']*'|"[^"]*"|[-+.\w]+"""
_ITEM = re.compile(
    rf"\s*(?:(?P<keyword>\w+)\s*=\s*|(?P<spread>\*\*?))?(?P<text>{_VALUE})"
    rf"(?:\s+if\s+given\((?P=text)\)\s+else\s+(?P<otherwise>{_VALUE}))?\s*(?:,|\Z)"
)
_WORDS = {"true": True, "false": False, "none": None, "null": None}


class Passed(NamedTuple):
    """One argument of the call: the op's argument `name`, or else a constant."""

    keyword: str | None
    spread: str  # `*` or `**`, if one stands before it
    name: str | None
    constant: Any = None
    has_fallback: bool = False  # the constant goes in place of an absent argument

    @property
    def is_named(self) -> bool:
        return bool(self.keyword) or self.spread == "**"


def as_keyword(name: str) -> str:
    """How a kernel or a gradient spells an argument's name."""
    return f"{name}_" if keyword.iskeyword(name) else name


def kernel_keywords(signature: Signature[Argument, Attr]) -> list[tuple[str, int]]:
    """The keywords that a kernel takes, each with its place among the parameters."""
    return [
        (as_keyword(x.name), i)
        for i, x in enumerate(signature.parameters)
        if signature.role(x) == "given"
    ]


def usual_arguments(signature: Signature[Argument, Attr]) -> str:
    """The call that a kernel gets if its spec writes none."""
    attrs = [f"{key}={signature.parameters[i].name}" for key, i in kernel_keywords(signature)]
    return ", ".join([*(x.name for x in signature.inputs), *attrs])


def holds_keywords(argument: Argument | Attr | None) -> bool:
    """Whether it can be written `**name`."""
    is_free = isinstance(argument, Attr) and argument.type == "value" and argument.loose
    return bool(argument and is_free and argument.optional)


def split_call(kernel: str) -> tuple[str, str | None]:
    """Give the function's reference, and what stands in the parentheses if there are any."""
    function, opened, rest = kernel.partition("(")
    if opened and not rest.rstrip().endswith(")"):
        raise RuleSyntaxError("expected ')' but found the end")
    return function.strip(), rest.rstrip()[:-1].strip() if opened else None


def filled_outputs(arguments: str | None, signature: Signature[ArgumentT, Attr]) -> list[ArgumentT]:
    """The outputs that a call names. An input or attr of the same name comes first."""
    taken = {x.name for x in signature.inputs} | {x.name for x in signature.attrs}
    outputs = [x for x in signature.outputs if x.name not in taken]
    named = {x.name for x in parse_arguments(arguments or "", [x.name for x in outputs])}
    return [x for x in outputs if x.name in named]


def parse_arguments(text: str, names: Collection[str]) -> list[Passed]:
    """A word that is neither among `names` nor a constant is given as a name all the same."""
    passed: list[Passed] = []
    position = 0
    while position < len(text):
        if not (item := _ITEM.match(text, position)):
            raise RuleSyntaxError(f"expected a name or a constant, but found '{text[position:]}'")
        spread = item["spread"] or ""
        if passed and passed[-1].is_named and not (item["keyword"] or spread == "**"):
            raise RuleSyntaxError(f"'{item['text']}' goes by position, after a keyword")
        name, constant = _read(item["text"], names)
        if otherwise := item["otherwise"]:
            other_name, constant = _read(otherwise, names)
            if other_name:
                raise RuleSyntaxError(f"'{otherwise}' follows 'else', so it must be a constant")
        passed.append(Passed(item["keyword"], spread, name, constant, bool(otherwise)))
        position = item.end()
    return passed


def _read(text: str, names: Collection[str]) -> tuple[str | None, Any]:
    if text in names or (text.isidentifier() and text.lower() not in _WORDS):
        return text, None
    if text[0] in "'\"" or text.isidentifier():
        return None, _WORDS.get(text.lower(), text[1:-1])
    try:
        return None, int(text) if text.lstrip("+-").isdigit() else float(text)
    except ValueError:
        raise RuleSyntaxError(f"'{text}' is neither a name nor a constant") from None
