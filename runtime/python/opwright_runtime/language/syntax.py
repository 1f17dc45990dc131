"""Parses shape rules, value rules and conditions into trees."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

MAX_LENGTH = 1000
MAX_DEPTH = 32

# `in` is no keyword: anywhere but between two operands it is a name.
COMPARISONS = ("==", "!=", "<=", ">=", "<", ">", "in")
# Infix operators by how tightly they bind.
_POWER = {"if": 1, "or": 2, "and": 3, **dict.fromkeys(COMPARISONS, 5), "+": 6, "-": 6}
_POWER |= {"*": 7, "//": 7, "%": 7}
_NOT_POWER, _SIGN_POWER = 4, 8
_WORDS = {"true": True, "false": False}
_KEYWORDS = ("if", "else", "and", "or", "not")
_TOKEN = re.compile(
    r"""\s*(?:(?P<number>[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)|(?P<word>[A-Za-z_][A-Za-z0-9_]*)"""
    r"""|(?P<string>'[^']*'|"[^"]*")|(?P<symbol>//|[=!<>]=|\S))""",
)


class RuleSyntaxError(ValueError):
    pass


@dataclass(frozen=True)
class Node:
    """`kind` is `literal`, `name`, `call`, `compare`, `if`, `group`, `tuple`, `splat`, `at`,
    `item`, `slice`, `negate`, `not`, or an infix operator."""

    kind: str
    text: str
    children: tuple["Node", ...] = ()
    value: Any = None  # a literal's value, a name, a function's name, or a chain's operators
    depth: int = 1

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def names(self) -> list[str]:
        return list(dict.fromkeys(node.value for node in self.walk() if node.kind == "name"))


_OMITTED = Node("literal", "")  # a slice's missing end


class _Parser:
    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise RuleSyntaxError(f"a rule may have at most {MAX_LENGTH} characters")
        self._text = text
        self._tokens = list(_TOKEN.finditer(text))
        self._position = 0
        self._depth = 0

    def parse(self) -> Node:
        node = self._expression()
        if self._peek():
            raise self._unexpected("the end")
        return node

    def _peek(self) -> str:
        at_end = self._position == len(self._tokens)
        return "" if at_end else self._tokens[self._position][0].strip()

    def _take(self, token: str) -> bool:
        found = self._peek() == token
        self._position += found
        return found

    def _expect(self, token: str) -> None:
        if not self._take(token):
            raise self._unexpected(f"'{token}'")

    def _unexpected(self, wanted: str) -> RuleSyntaxError:
        found = f"'{self._peek()}'" if self._peek() else "the end"
        hints = {"/": "; divide with '//'", "=": "; compare with '=='", ".": "; '*_' is any sizes"}
        return RuleSyntaxError(f"expected {wanted} but found {found}{hints.get(self._peek(), '')}")

    def _limit(self, depth: int) -> int:
        if depth > MAX_DEPTH:
            raise RuleSyntaxError(f"a rule may nest at most {MAX_DEPTH} deep")
        return depth

    def _node(self, kind: str, start: int, *children: Node, value: Any = None) -> Node:
        text = self._text[self._tokens[start].start() : self._tokens[self._position - 1].end()]
        depth = self._limit(1 + max((child.depth for child in children), default=0))
        return Node(kind, text.strip(), children, value, depth)

    def _expression(self, floor: int = 0) -> Node:
        self._depth = self._limit(self._depth + 1)
        start = self._position
        left = self._prefix()
        while (power := _POWER.get(operator := self._peek(), 0)) > floor:
            if operator in COMPARISONS:
                left = self._chain(start, left, power)
            elif self._take("if"):
                condition = self._expression(power)
                otherwise = self._expression() if self._take("else") else _OMITTED
                left = self._node("if", start, left, condition, otherwise)
            else:
                self._position += 1
                left = self._node(operator, start, left, self._expression(power))
        self._depth -= 1
        return left

    def _chain(self, start: int, first: Node, power: int) -> Node:
        operands, operators = [first], []
        while (operator := self._peek()) in COMPARISONS:
            self._position += 1
            operators.append(operator)
            operands.append(self._expression(power))
        return self._node("compare", start, *operands, value=tuple(operators))

    def _prefix(self) -> Node:
        start = self._position
        if self._take("not"):
            return self._node("not", start, self._expression(_NOT_POWER))
        if self._take("-"):
            return self._node("negate", start, self._expression(_SIGN_POWER))
        node = self._atom()
        while self._take("["):
            first = _OMITTED if self._peek() == ":" else self._expression()
            ends = [first]
            if self._take(":"):
                ends.append(_OMITTED if self._peek() == "]" else self._expression())
            self._expect("]")
            node = self._node("item" if len(ends) == 1 else "slice", start, node, *ends)
        return node

    def _atom(self) -> Node:
        start, token = self._position, self._peek()
        if self._take("("):
            items, comma = self._items()
            plain = len(items) == 1 and not comma and items[0].kind not in ("splat", "at")
            return self._node("group" if plain else "tuple", start, *items)
        kind = self._tokens[start].lastgroup if token else "symbol"
        if kind == "symbol" or token in _KEYWORDS:
            raise self._unexpected("a name or a number")
        self._position += 1
        if kind == "number":
            value = int(token) if token.isdigit() else float(token)
            return self._node("literal", start, value=value)
        if kind == "string" or token in _WORDS:
            return self._node("literal", start, value=_WORDS.get(token, token[1:-1]))
        if self._take("("):
            return self._node("call", start, *self._items()[0], value=token)
        return self._node("name", start, value=token)

    def _items(self) -> tuple[list[Node], bool]:
        """Read up to and including a closing parenthesis; say whether there was a comma."""
        items, comma = [], False
        while not self._take(")"):
            start = self._position
            if self._take("*"):
                items.append(self._node("splat", start, self._expression()))
            else:
                item = self._expression()
                placed = self._take("@")
                items.append(self._node("at", start, item, self._expression()) if placed else item)
            if self._take(","):
                comma = True
            elif self._peek() != ")":
                raise self._unexpected("',' or ')'")
        return items, comma


@functools.lru_cache(maxsize=4096)
def parse(text: str) -> Node:
    return _Parser(text).parse()


@functools.lru_cache(maxsize=4096)
def parse_shape(text: str) -> Node:
    """Parse into a `tuple`, or an `if` that chooses between shapes. Here `(n)` is a vector."""
    return _as_shape(parse(text))


def _as_shape(node: Node) -> Node:
    if node.kind in ("group", "tuple"):
        return Node("tuple", node.text, node.children)
    if node.kind == "if" and not is_omitted(node.children[2]):
        then, condition, otherwise = node.children
        return Node("if", node.text, (_as_shape(then), condition, _as_shape(otherwise)))
    if node.kind in ("call", "slice"):
        return Node("tuple", node.text, (Node("splat", node.text, (node,)),))
    raise RuleSyntaxError("a shape goes in parentheses, as in (n, 3) or (*batch, n)")


def is_omitted(node: Node) -> bool:
    return node is _OMITTED
