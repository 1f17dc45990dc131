"""What people type out of habit from Python, NumPy, shells and word processors."""

import re
from collections.abc import Collection

from opwright_codegen.reader.nodes import Node, Scalar

FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
ANY_SIZE = ("none", "null", "nil", "any", "unknown", "-1", "?", "~")
CURLY_QUOTES = 'YAML knows only straight quotes, so these would be part of the value; write "..."'
_OPENING, _CLOSING = "\u201c\u2018\u201e\u201a\u00ab", "\u201d\u2019\u00bb"
_CURLY = re.compile(f"[{_OPENING}].+|[{_CLOSING}].*[{_OPENING}{_CLOSING}]", re.DOTALL)


def is_nothing(node: Node | None) -> bool:
    """Whether it is YAML's null or Python's."""
    return isinstance(node, Scalar) and (node.is_null or (node.text == "None" and not node.quoted))


def is_flag(name: str) -> bool:
    """Whether a name in a rule is `true` or `false` in another language's letter case."""
    return name.lower() in ("true", "false")


def in_curly_quotes(node: Node) -> bool:
    return isinstance(node, Scalar) and not node.quoted and bool(_CURLY.fullmatch(node.text))


def needs_quotes(text: str) -> bool:
    """Whether a string that YAML lets stand bare would be taken for a slip."""
    return text == "None" or bool(_CURLY.fullmatch(text))


def loose_items(text: str) -> list[str]:
    """The items that a text would have, if it was meant as a list."""
    return re.findall(r"[^\s,;|()\uff0c\u3001]+", text)


def with_wildcards(shape: str, declared: Collection[str]) -> str:
    """A shape rule with `_` for each size that says 'any', such as None or -1."""
    parts = re.split(r"([(),])", shape)
    depth, in_shape = 0, False
    for i in range(1, len(parts), 2):
        before = parts[i - 1].strip()
        if parts[i] == "(":
            if depth == 0:  # otherwise a call's or a condition's parenthesis
                in_shape = (i == 1 and not before) or before.split()[-1:] == ["else"]
            depth += 1
            continue
        is_size = depth == 1 and in_shape and parts[i - 2] != ")"
        size = before.removeprefix("*").strip()
        if is_size and size.lower() in ANY_SIZE and size not in declared:
            parts[i - 1] = parts[i - 1].replace(size, "_")
        depth -= parts[i] == ")"
    return "".join(parts)
