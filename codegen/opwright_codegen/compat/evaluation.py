"""Evaluates the expressions of rules as the runtime's `Scope` does, but on unknown values.

A value is a `Linear` (a number or a string), `Sizes`, a bool, or None for what is absent.
"""

import functools
import math
from abc import ABC, abstractmethod
from fractions import Fraction
from typing import Any

from opwright_codegen.compat.arithmetic import ONE, ZERO, Linear, total
from opwright_codegen.compat.axes import AxisFunctions, several
from opwright_codegen.compat.cases import (
    RefusedError,
    Sizes,
    SymbolicCase,
    UnknownSizes,
    length,
    require,
)
from opwright_codegen.model import ShapeValue
from opwright_runtime.language.functions import FUNCTIONS, SHAPE_FUNCTIONS
from opwright_runtime.language.syntax import Node, is_omitted

_SIZE_BY_SIZE = ("+", "-", "*", "//", "%", "negate", "abs", "min", "max")


def constant(case: SymbolicCase, value: Any) -> Any:
    """A literal, a default or a choice."""
    if isinstance(value, ShapeValue):
        value = value.dims
    if isinstance(value, tuple | list):
        return tuple(constant(case, item) for item in value)
    if isinstance(value, str):  # only ever compared for equality
        return ONE * int.from_bytes(b"'" + value.encode(errors="surrogatepass"))
    if isinstance(value, float) and not math.isfinite(value):
        return case.apply(repr(value), make=lambda: case.number(is_integer=False))
    if isinstance(value, float):
        return Linear(Fraction(value))
    return Linear(value) if type(value) is int else value


class Evaluator(ABC):
    def __init__(self, case: SymbolicCase) -> None:
        self.case = case

    @abstractmethod
    def value(self, name: str) -> Any: ...

    @abstractmethod
    def shape(self, name: str) -> Sizes | None: ...

    @abstractmethod
    def is_given(self, name: str) -> bool: ...

    @abstractmethod
    def shapes(self, name: str) -> list[Sizes]:
        """One shape for an input, one for each item of a list, and none for an absent input."""

    @abstractmethod
    def is_list(self, name: str) -> bool | None: ...

    def size(self, name: str) -> Any:
        shape = self.shape(name)
        return None if shape is None else self._apply("prod", shape)

    def evaluate(self, node: Node) -> Any:
        kind, children = node.kind, node.children
        if kind == "name":
            return self.value(node.value)
        if kind == "literal":
            return constant(self.case, node.value)
        if kind == "if":
            condition = self.evaluate(children[1])
            return None if condition is None else self.evaluate(children[0 if condition else 2])
        if kind in ("and", "or"):
            first, decisive = self.evaluate(children[0]), kind == "or"
            second = first if first is decisive else self.evaluate(children[1])
            return None if first is None and second is not decisive else second
        if kind == "call" and node.value == "given":
            return self.is_given(children[0].value)
        if kind == "call" and node.value == "is_list":
            return self.is_list(children[0].value)
        if kind == "call" and node.value == "common_shape":
            return self._broadcast(tuple(shape for x in children for shape in self.shapes(x.value)))
        if kind == "call" and node.value == "size":
            return self.size(children[0].value)
        if kind == "call" and node.value in SHAPE_FUNCTIONS:
            shape = self.shape(children[0].value)
            function = {"shape": "group", "rank": "len"}[node.value]
            return None if shape is None else self._apply(function, shape)
        operands = [self.evaluate(child) for child in children]
        if kind == "compare":
            pairs = zip(node.value, operands, operands[1:], strict=False)
            holds = all(None in pair or self.compare(*pair) for pair in pairs)
            return None if holds and None in operands else holds
        called = FUNCTIONS.get(node.value) if kind == "call" else None
        for i, (operand, child) in enumerate(zip(operands, children, strict=True)):
            may_be_absent = called and i in called.may_be_absent and child.kind == "name"
            if operand is None and not (is_omitted(child) or may_be_absent):
                return None
        return self._apply(node.value if kind == "call" else kind, *operands)

    def compare(self, symbol: str, left: Any, right: Any) -> bool:
        if symbol == "in":
            return any(
                self.case.holds("in", left, (x,))
                if isinstance(x, UnknownSizes)
                else self.compare("==", left, x)
                for x in several(right)
            )
        if symbol in ("==", "!="):
            same = left == right if isinstance(left, bool) else self.case.equal(left, right)
            return bool(same) == (symbol == "==")
        low, high = (left, right) if symbol in ("<=", ">") else (right, left)
        return self.case.at_most(low, high) == ("=" in symbol)

    def _apply(self, function: str, *operands: Any) -> Any:
        case = self.case
        is_reduction = function in ("min", "max") and len(operands) == 1
        has_sizes = any(isinstance(x, tuple) for x in operands)
        if function in _SIZE_BY_SIZE and has_sizes and not is_reduction:
            return self._size_by_size(function, operands)
        if function in FUNCTIONS and hasattr(AxisFunctions, function):
            return getattr(AxisFunctions(case), function)(*operands)
        match function, operands:
            case "group" | "splat", [value]:
                return value
            case "tuple", _:
                return sum((x if isinstance(x, tuple) else (x,) for x in operands), ())
            case "not", [value]:
                return not value
            case "negate", [value]:
                return -value
            case "abs", [value]:
                return value if case.at_most(ZERO, value) else -value
            case "+", [left, right]:
                return left + right
            case "-", [left, right]:
                return left - right
            case "*", [left, right]:
                return self._product(left, right)
            case "//", [left, right]:
                return self._quotient(left, right)
            case "%", [left, right]:
                return left - self._product(right, self._quotient(left, right))
            case "len", [sizes]:
                return length(sizes)
            case "item", [sizes, index]:
                position = case.position(index, length(sizes))
                if position is None:
                    raise RefusedError
                return case.only(case.split(case.split(sizes, position)[1], ONE)[0])
            case "slice", [sizes, start, stop]:
                return self._slice(sizes, start, stop)
            case "broadcast", _:
                return self._broadcast(operands)
            case "sum" | "prod" | "min" | "max", [first, *_]:
                return self._reduce(function, first if isinstance(first, tuple) else operands)
        # Of any other function we know only that equal arguments give equal results.
        require(case.holds(f"{function} has a value", *operands))
        if FUNCTIONS[function].result == "sizes":
            return (case.apply(function, *operands, make=lambda: case.run(nonnegative=False)),)
        make = case.choose if FUNCTIONS[function].result == "bool" else case.number
        return case.apply(function, *operands, make=make)

    def _size_by_size(self, function: str, operands: tuple[Any, ...]) -> Sizes:
        case, rest = self.case, list(operands)
        first, *others = (x for x in operands if isinstance(x, tuple))
        require(all(case.equal(length(first), length(x)) for x in others))
        result: list[Linear | UnknownSizes] = []
        for item in case.expand(first):
            count, heads = length((item,)), list(rest)
            for i, operand in enumerate(rest):
                if isinstance(operand, tuple):
                    heads[i], rest[i] = case.split(operand, count)
            if isinstance(item, Linear):
                numbers = (case.only(x) if isinstance(x, tuple) else x for x in heads)
                result.append(self._apply(function, *numbers))
            elif case.at_most(ONE, count):
                if function in ("//", "%"):
                    divisor = heads[1]
                    is_number = isinstance(divisor, Linear)
                    require(
                        not (
                            case.equal(divisor, ZERO) if is_number else case.holds("has 0", divisor)
                        )
                    )
                run = functools.partial(case.run, count, nonnegative=function == "abs")
                result.append(case.apply(f"each {function}", *heads, make=run))
        return tuple(result)

    def _result(self, *operands: Linear) -> Linear:
        """A new unknown, of the sign and the kind that a product of these would have."""
        case = self.case
        return case.number(
            is_integer=all(x.is_integer for x in operands),
            nonnegative=all(case.at_most(ZERO, x) for x in operands),
        )

    def _product(self, left: Linear, right: Linear) -> Linear:
        if not (left.terms and right.terms):
            return left * right.constant if left.terms else right * left.constant
        apply, make = self.case.apply, functools.partial(self._result, left, right)
        return apply("*", left, right, make=lambda: apply("*", right, left, make=make))

    def _quotient(self, left: Linear, right: Linear) -> Linear:
        case = self.case
        require(not case.equal(right, ZERO))
        if case.at_most(right, ZERO):
            left, right = -left, -right

        def make() -> Linear:
            quotient = case.number(nonnegative=case.at_most(ZERO, left))
            remainder = left - self._product(right, quotient)
            case.assume(ZERO, remainder, right - (remainder.is_integer and right.is_integer))
            return quotient

        return case.apply("//", left, right, make=make)

    def _slice(self, sizes: Sizes, start: Linear | None, stop: Linear | None) -> Sizes:
        case, count = self.case, length(sizes)

        def clamped(index: Linear) -> Linear:
            return case.position(index, count) or (count if case.at_most(ZERO, index) else ZERO)

        first, last = clamped(start) if start else ZERO, clamped(stop) if stop else count
        if not case.at_most(first, last):
            return ()
        return case.split(case.split(sizes, last)[0], first)[1]

    def _broadcast(self, shapes: tuple[Sizes, ...]) -> Sizes:
        case = self.case
        result: Sizes = ()
        for shape in map(case.expand, shapes):
            if not case.expand(result) or not shape or case.surely_equal(result, shape):
                result = shape or result
                continue

            def make(left: Sizes = result, right: Sizes = shape) -> Sizes | None:
                return case.apply(
                    "broadcast", right, left, make=lambda: (case.run(),) if case.choose() else None
                )

            joined = case.apply("broadcast", result, shape, make=make)
            if joined is None:
                raise RefusedError
            result = joined
        return result

    def _reduce(self, function: str, sizes: Sizes) -> Linear:
        """`sum`, `prod`, `min` or `max`."""
        case = self.case
        if function in ("min", "max"):
            require(case.at_most(ONE, length(sizes)))

        def of_run(item: Any) -> Linear:
            return case.apply(
                function, (item,), make=lambda: case.number(nonnegative=item.nonnegative)
            )

        parts = [x if isinstance(x, Linear) else of_run(x) for x in case.expand(sizes)]
        if function == "sum":
            return total(parts)
        if function == "prod":
            return functools.reduce(self._product, parts, ONE)
        symbol = "<=" if function == "min" else ">="
        return functools.reduce(
            lambda a, b: a if self.compare(symbol, a, b) else b, parts or [ZERO]
        )
