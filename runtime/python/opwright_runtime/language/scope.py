"""Evaluates the expressions of rules.

None stands for what is not known: an absent argument, or a size in a graph that has yet to run.
It spreads through every operation, and a condition that is None is not broken.
"""

import copy
import operator
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from opwright_runtime.language.functions import (
    FUNCTIONS,
    SHAPE_FUNCTIONS,
    Function,
    RuleError,
    Shape,
    broadcast,
    in_words,
    size_by_size,
)
from opwright_runtime.language.syntax import Node, is_omitted

_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": operator.floordiv,
    "%": operator.mod,
    "negate": operator.neg,
}
_OPERATIONS: dict[str, Callable[..., Any]] = {
    **{symbol: partial(size_by_size, function) for symbol, function in _ARITHMETIC.items()},
    "not": operator.not_,
    "item": operator.getitem,
    "group": lambda value: value,
}
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Single(tuple[Any, ...]):
    """How rules see one item that was given for an attr that also takes a list."""


def equal(left: Any, right: Any) -> bool | None:
    if left is None or right is None:
        return None
    if isinstance(left, tuple):
        return len(left) == len(right) and _all(list(map(equal, left, right)))
    return bool(left == right)


def _all(verdicts: Sequence[bool | None]) -> bool | None:
    return False if False in verdicts else None if None in verdicts else True


def _compare(symbol: str, left: Any, right: Any) -> bool | None:
    if symbol in _ORDERINGS:
        return None if left is None or right is None else bool(_ORDERINGS[symbol](left, right))
    if symbol == "in":
        unlike = None if right is None else _all([_compare("!=", left, x) for x in right])
        return None if unlike is None else not unlike
    same = equal(left, right)
    return None if same is None else same == (symbol == "==")


class Scope:
    """The names that rules can read during one call."""

    def __init__(
        self,
        shapes: Mapping[str, Any],
        values: Mapping[str, Any],
        functions: Mapping[str, Function] | None = None,
    ) -> None:
        """Both hold only the arguments that are given. A list input has a list in each."""
        self.shapes = shapes
        self._functions = {**FUNCTIONS, **functions} if functions else FUNCTIONS
        self._given = {*shapes, *values}
        self._lists = {name for name, shape in shapes.items() if isinstance(shape, list)}
        self.values = dict(values)
        for name in self._lists.intersection(values):
            self.values.update((f"{name}[{i}]", item) for i, item in enumerate(values[name]))
        self.origins: dict[str, str] = {}  # the input that bound each size
        self.item: int | None = None  # the place in a list that a rule is looking at

    def copy(self) -> "Scope":
        """One that may bind more sizes."""
        scope = copy.copy(self)
        scope.values, scope.origins = dict(self.values), dict(self.origins)
        return scope

    def key(self, name: str) -> str:
        by_item = self.item is not None and (name[0] == "_" or name in self._lists)
        return f"{name}[{self.item}]" if by_item else name

    def evaluate(self, node: Node) -> Any:
        kind, children = node.kind, node.children
        if kind == "name":
            return self.values.get(self.key(node.value))
        if kind == "literal":
            return node.value
        if kind == "if":
            condition = self.evaluate(children[1])
            return None if condition is None else self.evaluate(children[0 if condition else 2])
        if kind in ("and", "or"):
            return self._connect(children, decisive=kind == "or")
        if kind == "tuple":
            return self._sizes(children)
        if kind == "call" and node.value == "given":
            return children[0].value in self._given
        if kind == "call" and node.value == "is_list":
            value = self.evaluate(children[0])
            return None if value is None else not isinstance(value, Single)
        if kind == "call" and node.value == "common_shape":
            return self._common_shape([x.value for x in children if x.value in self.shapes])
        if kind == "call" and node.value in SHAPE_FUNCTIONS:
            shape, read = self.shapes.get(children[0].value), SHAPE_FUNCTIONS[node.value]
            if isinstance(shape, list):
                return tuple(None if item is None else read(item) for item in shape)
            return None if shape is None else read(shape)
        return self._apply(node, [self.evaluate(child) for child in children])

    def _common_shape(self, names: Sequence[str]) -> Shape | None:
        each = [self.shapes[name] if name in self._lists else [self.shapes[name]] for name in names]
        shapes = [shape for items in each for shape in items]
        try:
            return None if None in shapes else broadcast(*shapes)
        except RuleError as error:
            raise RuleError(f"{error}; they are those of {in_words(names)}") from None

    def _connect(self, operands: Sequence[Node], decisive: bool) -> bool | None:
        verdict: bool | None = not decisive
        for operand in operands:
            value = self.evaluate(operand)
            if value is None:
                verdict = None
            elif bool(value) == decisive:
                return decisive
        return verdict

    def _sizes(self, items: Sequence[Node]) -> Shape | None:
        sizes: list[Any] = []
        for item in items:
            value = self.evaluate(item.children[0] if item.kind in ("splat", "at") else item)
            if item.kind == "splat" and value is None:
                return None
            sizes += value if item.kind == "splat" else [value]
        return tuple(sizes)

    def _apply(self, node: Node, operands: list[Any]) -> Any:
        if node.kind == "compare":
            return _all(list(map(_compare, node.value, operands, operands[1:])))
        called = self._functions.get(node.value) if node.kind == "call" else None
        for i, (child, operand) in enumerate(zip(node.children, operands, strict=True)):
            if operand is None and not is_omitted(child):
                is_absent = child.kind == "name" and child.value not in self._given
                if not (is_absent and called and i in called.may_be_absent):
                    return None
        if node.kind == "slice":
            return operands[0][operands[1] : operands[2]]
        function = called.apply if called else _OPERATIONS[node.kind]
        try:
            return function(*operands)
        except RuleError as error:
            raise type(error)(f"{error} in {node.text}") from None
        except (ArithmeticError, IndexError, ValueError) as error:
            raise RuleError(f"{node.text} has no value ({error}){self.explain(node)}") from None

    def explain(self, node: Node, besides: str = "") -> str:
        """Say `, where n = 2 (from data)`, leaving out the sizes that the input `besides` bound."""
        facts = {}
        for part in node.walk():
            if part.kind == "name" and (value := self.evaluate(part)) is not None:
                if isinstance(value, tuple) and not all(type(size) is int for size in value):
                    facts[f"len({part.text})"] = str(len(value))
                    continue
                origin = self.origins.get(self.key(part.value))
                if origin != besides:
                    facts[part.text] = repr(value) + (f" (from {origin})" if origin else "")
            elif part.kind == "call" and part.value in SHAPE_FUNCTIONS:
                facts[part.text] = repr(self.evaluate(part))
        listed = ", ".join(f"{name} = {value}" for name, value in facts.items())
        return f", where {listed}" if listed else ""
