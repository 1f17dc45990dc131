"""Python expressions and statements, with the brackets and line breaks that a person would use."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import TypeAlias

from opwright_codegen.targets.python.text import INDENT, WIDTH


class Binding(IntEnum):
    """How tightly an expression holds together."""

    IF = 1
    OR = 2
    AND = 3
    NOT = 4
    COMPARISON = 5
    SUM = 6
    PRODUCT = 7
    SIGN = 8
    ATOM = 9


@dataclass(frozen=True)
class Code:
    text: str
    binding: Binding = Binding.ATOM
    opposite: "Code | None" = None  # a plainer way to say `not ...`
    operands: tuple["Code", ...] = ()  # of an `and` or an `or`

    def __str__(self) -> str:
        return self.text

    def __neg__(self) -> "Code":
        return Code(f"-{self.within(Binding.ATOM)}", Binding.SIGN)

    def within(self, binding: int) -> str:
        """The text, for a place that needs at least this binding."""
        return self.text if self.binding >= binding else f"({self.text})"


_OPPOSITES = {"==": "!=", "<": ">=", ">": "<=", "in": "not in", "is": "is not"}
_OPPOSITES |= {opposite: symbol for symbol, opposite in _OPPOSITES.items()}
_MIRRORED = {"==": "==", "!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}
_CONSTANT = re.compile(r"""-?[0-9][-+.0-9e]*|"[^"]*"|'[^']*'""")


def compared(left: Code, symbol: str, right: Code, may_be_nan: bool = False) -> Code:
    if symbol in _MIRRORED and _CONSTANT.fullmatch(left.text):
        left, symbol, right = right, _MIRRORED[symbol], left

    def with_symbol(symbol: str) -> Code:
        return chained([left, right], [symbol])

    is_ordering = symbol[0] in "<>"
    opposite = None if may_be_nan and is_ordering else with_symbol(_OPPOSITES[symbol])
    return replace(with_symbol(symbol), opposite=opposite)


def chained(operands: Sequence[Code], symbols: Sequence[str]) -> Code:
    first, *others = (x.within(Binding.SUM) for x in operands)
    rest = "".join(f" {symbol} {text}" for symbol, text in zip(symbols, others, strict=True))
    return Code(first + rest, Binding.COMPARISON)


def is_not_none(name: str) -> Code:
    return compared(Code(name), "is not", Code("None"))


def negated(code: Code) -> Code:
    opposite = code.opposite or Code(f"not {code.within(Binding.NOT)}", Binding.NOT)
    return replace(opposite, opposite=replace(code, opposite=None))


def all_of(conditions: Iterable[Code]) -> Code:
    return _connected("and", Binding.AND, conditions)


def any_of(conditions: Iterable[Code]) -> Code:
    return _connected("or", Binding.OR, conditions)


def _connected(word: str, binding: Binding, conditions: Iterable[Code]) -> Code:
    nested = (x.operands if x.binding == binding else (x,) for x in conditions)
    operands = tuple({x.text: x for each in nested for x in each}.values())
    if len(operands) == 1:
        return operands[0]
    return Code(f" {word} ".join(x.within(Binding.NOT) for x in operands), binding, None, operands)


def either(then: Code, condition: Code, otherwise: Code) -> Code:
    parts = then.within(Binding.OR), condition.within(Binding.OR), otherwise
    return Code("{} if {} else {}".format(*parts), Binding.IF)


def called(function: str, *arguments: object) -> Code:
    return Code(f"{function}({', '.join(map(str, arguments))})")


def tupled(items: Sequence[object]) -> Code:
    return Code(f"({items[0]},)" if len(items) == 1 else f"({', '.join(map(str, items))})")


def unpacked(names: Sequence[str]) -> str:
    """The left side of an assignment."""
    return tupled(names).text if len(names) == 1 else ", ".join(names)


@dataclass(frozen=True)
class Decline:
    """Leaves the call to the interpreter if the condition holds."""

    condition: Code


@dataclass(frozen=True)
class If:
    condition: Code
    body: Sequence["Statement"]
    otherwise: Sequence["Statement"] = ()


@dataclass(frozen=True)
class ForEach:
    """A loop in which `item` is an item of a list, and `i` its place."""

    items: str
    body: Sequence["Statement"]


Statement: TypeAlias = str | Decline | If | ForEach


def loop_header(items: str, body: str) -> str:
    """Names only the variables that the body uses."""
    if items.startswith("range("):
        return f"for i in {items}"
    uses_item = re.search(r"(?<![.\w])item\b", body)
    if "[i]" not in body:
        return f"for item in {items}"
    return f"for i, item in enumerate({items})" if uses_item else f"for i in range(len({items}))"


def source(statements: Sequence[Statement], depth: int) -> str:
    """`depth` is how far the template indents it, which decides where lines break."""
    return "\n".join(_lines(_tidied(statements), WIDTH - depth * len(INDENT)))


def _tidied(statements: Sequence[Statement]) -> list[Statement]:
    """Drops empty blocks and repeated checks, and joins an `if` with a lone one inside it."""
    tidy: list[Statement] = []
    for statement in statements:
        if isinstance(statement, ForEach):
            if body := _tidied(statement.body):
                tidy.append(ForEach(statement.items, body))
        elif isinstance(statement, If):
            tidy += _tidied_if(statement)
        elif isinstance(statement, str) or not _has_check(tidy, statement):
            tidy.append(statement)
    return tidy


def _has_check(statements: Sequence[Statement], check: Decline) -> bool:
    made = (x.condition.text for x in statements if isinstance(x, Decline))
    return check.condition.text in made


def _tidied_if(statement: If) -> Sequence[Statement]:
    condition = statement.condition
    body, otherwise = _tidied(statement.body), _tidied(statement.otherwise)
    if body == otherwise:
        return body
    if not body:
        condition, body, otherwise = negated(condition), otherwise, []
    match body, otherwise:
        case [Decline(inner)], []:
            return [Decline(all_of([condition, inner]))]
        case [If(inner, inner_body, [] | ())], []:
            return [If(all_of([condition, inner]), inner_body)]
    return [If(condition, body, otherwise)]


def _lines(statements: Sequence[Statement], width: int) -> Iterator[str]:
    def indented(body: Sequence[Statement]) -> list[str]:
        return [INDENT + line for line in _lines(body, width - len(INDENT))]

    for statement in statements:
        match statement:
            case str():
                yield from statement.split("\n")
            case Decline(condition):
                yield from [*header("if", condition, width), f"{INDENT}raise Declined"]
            case ForEach(items, body):
                lines = indented(body)
                yield from [f"{loop_header(items, ' '.join(lines))}:", *lines]
            case If(condition, body, otherwise):
                yield from [*header("if", condition, width), *indented(body)]
                if len(otherwise) == 1 and isinstance(otherwise[0], If | Decline):
                    first, *rest = _lines(otherwise, width)
                    yield from [f"el{first}", *rest]
                elif otherwise:
                    yield from ["else:", *indented(otherwise)]


def header(keyword: str, condition: Code, width: int) -> list[str]:
    """The start of a block. A long condition gets a line for each operand."""
    line = f"{keyword} {condition}:"
    if len(line) <= width or not condition.operands:
        return [line]
    word = "and" if condition.binding == Binding.AND else "or"
    first, *others = (x.within(Binding.NOT) for x in condition.operands)
    return [f"{keyword} (", INDENT + first, *(f"{INDENT}{word} {x}" for x in others), "):"]
