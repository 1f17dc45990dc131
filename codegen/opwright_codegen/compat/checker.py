"""Applies the rules of either version of an op to a call with unknown arguments."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np

from opwright_codegen.compat.arithmetic import ONE, ZERO, Linear
from opwright_codegen.compat.axes import require_axes, several
from opwright_codegen.compat.calls import SymbolicCall
from opwright_codegen.compat.cases import RefusedError, Sizes, UnknownSizes, length, require
from opwright_codegen.compat.evaluation import Evaluator, constant
from opwright_codegen.model import Argument, Attr, Op
from opwright_runtime.language.meanings import Finite, Range
from opwright_runtime.language.rules import declared_rank
from opwright_runtime.language.syntax import Node, parse, parse_shape
from opwright_runtime.language.value_rules import ValueRule

_LARGEST_FLOAT = Linear(int(sys.float_info.max))


@lru_cache(2)  # an op's two versions are applied to one call after another
def _by_name(op: Op) -> Mapping[str, Argument | Attr]:
    return {x.name: x for x in op.arguments}


def _flat(value: Any) -> list[Linear]:
    if isinstance(value, tuple):
        return [element for item in value for element in _flat(item)]
    return [value] if isinstance(value, Linear) else []


class Checker(Evaluator):
    """Applies an op's rules to a call. Its methods raise `RefusedError` where one is broken."""

    def __init__(
        self, call: SymbolicCall, op: Op, sources: Mapping[Argument | Attr, Argument | Attr]
    ) -> None:
        """`sources` gives the old op's argument for each of this op's that old callers know."""
        super().__init__(call.case)
        self._call, self._op, self._sources = call, op, sources
        self._arguments = _by_name(op)
        self._bound: dict[tuple[str, int | None], Any] = {}
        self._item: int | None = None

    def _source(self, argument: Argument | Attr) -> Any:
        source = self._sources.get(argument)
        return source if source and self._call.is_given(source) else None

    def _key(self, name: str) -> tuple[str, int | None]:
        return name, self._item if name[0] == "_" else None

    def _default(self, argument: Argument | Attr) -> Any:
        """The value of an argument that old callers leave out, or None if they may pass null."""
        is_nullable = all(
            getattr(x, "nullable", 0) for x in (argument, self._sources.get(argument))
        )
        return None if is_nullable else argument.default

    def is_given(self, name: str) -> bool:
        argument = self._arguments[name]
        return self._source(argument) is not None or self._default(argument) is not None

    def is_list(self, name: str) -> bool | None:
        attr = self._arguments.get(name)
        if not isinstance(attr, Attr) or attr.single != "kept":
            return None if self.value(name) is None else True
        if source := self._source(attr):
            return self._call.is_list(source)
        return None if self._default(attr) is None else isinstance(attr.default, tuple)

    def shape(self, name: str) -> Sizes | None:
        return next(iter(self.shapes(name)), None)

    def shapes(self, name: str) -> list[Sizes]:
        return list(self._item_shapes(self._arguments[name]).values())

    def size(self, name: str) -> Any:
        """A list has one for each item, of which only the first few are looked at."""
        argument = self._arguments[name]
        if not (argument.is_list and (source := self._source(argument))):
            return super().size(name)
        each = tuple(self._apply("prod", shape) for shape in self.shapes(name))
        rest = self._call.count(source) - len(each)
        make = partial(self.case.run, rest)
        return (*each, self.case.apply(f"other sizes of {source.name}", make=make))

    def _item_shapes(self, argument: Argument | Attr) -> dict[int | None, Sizes]:
        if source := self._source(argument):
            return {item: self._call.shape(source, item) for item in self._call.items(source)}
        if argument.default is None:
            return {}
        return {None: constant(self.case, np.shape(argument.default))}

    def value(self, name: str) -> Any:
        argument = self._arguments.get(name)
        if self._key(name) in self._bound or argument is None:
            return self._bound.get(self._key(name))
        source = self._source(argument)
        if source is None or isinstance(argument, Attr):
            default = None if source else constant(self.case, self._default(argument))
            value = self._call.value(source, None) if source else default
            return several(value) if argument.is_list and value is not None else value
        item = self._item if argument.is_list else None
        rank = declared_rank(argument) or 0
        require(self.case.equal(length(self._call.shape(source, item)), ONE * rank))
        return self._call.value(source, item) if item in self._call.items(source) else None

    def match_length(self, argument: Argument) -> None:
        if not (argument.is_list and (source := self._source(argument))):
            return
        count = self._call.count(source)
        if argument.length == "_":
            pass  # The kernel chooses it, and nothing is tied to it.
        elif argument.length and argument.length.isidentifier():
            self._unify(argument.length, count)
        elif argument.length and (expected := self.evaluate(parse(argument.length))):
            require(self.case.equal(expected, count))
        if argument.form == "mixed" and (variable := self._op.variable(argument)):
            known = self.value(variable.name)
            require(known is None or self.case.equal(length(known), count))
            self._bound[variable.name, None] = (self.case.run(count),)

    def match_shape(self, argument: Argument) -> list[tuple[int | None, Node, Any]]:
        """Gives the expressions in the rule, which may use sizes that later arguments bind."""
        postponed: list[tuple[int | None, Node, Any]] = []
        source = self._source(argument)
        if not argument.shape or (source is None and argument.default is None):
            return postponed
        rule, items = parse_shape(argument.shape), self._item_shapes(argument)
        for self._item, shape in items.items():
            for node, actual in self._parts(rule, shape):
                if node.kind != "name":
                    postponed.append((self._item, node, actual))
                elif node.value != "_":
                    self._unify(node.value, actual)
        self._item = None
        for name in rule.names():
            each = tuple(self._bound.get((name, item)) for item in items)
            if argument.is_list and name[0] == "_" and all(isinstance(x, Linear) for x in each):
                rest = self._call.count(source) - len(each)
                others = self.case.apply("others", each, rest, make=partial(self.case.run, rest))
                self._bound[name, None] = (*each, others)
        return postponed

    def match_expressions(self, postponed: list[tuple[int | None, Node, Any]]) -> None:
        for self._item, node, actual in postponed:
            expected = self.evaluate(node)
            require(expected is None or self.case.equal(expected, actual))
        self._item = None

    def _unify(self, name: str, actual: Any) -> None:
        known = self.value(name)
        if known is None:
            self._bound[self._key(name)] = actual
        else:
            require(self.case.equal(actual, known))

    def _branch(self, rule: Node) -> tuple[Node, ...] | None:
        """The items of the shape that a rule chooses."""
        while rule.kind == "if":
            condition = self.evaluate(rule.children[1])
            if condition is None:
                return None
            rule = rule.children[0 if condition else 2]
        return rule.children

    def _parts(self, rule: Node, shape: Sizes) -> Iterator[tuple[Node, Any]]:
        case, items = self.case, self._branch(rule)
        if items is None:
            return
        placed = next((i for i, item in enumerate(items) if item.kind == "at"), None)
        if placed is None:
            yield from self._cut(items, shape)
        elif (axis := self.evaluate(items[placed].children[1])) is not None:
            if (position := case.position(axis, length(shape))) is None:
                raise RefusedError
            before, rest = case.split(shape, position)
            size, after = case.split(rest, ONE)
            yield from self._cut(items[:placed], before)
            yield items[placed].children[0], case.only(size)
            yield from self._cut(items[placed + 1 :], after)

    def _cut(self, items: Sequence[Node], sizes: Sizes) -> Iterator[tuple[Node, Any]]:
        case = self.case
        known = [self.evaluate(x) if x.kind == "splat" else (ONE,) for x in items]
        spare = length(sizes) - length(sum(filter(None, known), ()))
        require(case.at_most(ZERO, spare) if None in known else case.equal(spare, ZERO))
        if known.count(None) > 1:
            return
        for item, value in zip(items, known, strict=True):
            head, sizes = case.split(sizes, spare if value is None else length(value))
            yield (item.children[0], head) if item.kind == "splat" else (item, case.only(head))

    def check_output(self, output: Argument) -> None:
        """A call is refused if a size of an output would be negative, or has no value."""
        if self.is_present(output) is False:
            return
        count = self.evaluate(parse(output.length)) if output.length else ONE
        require(count is None or self.case.at_most(ZERO, count))
        if output.shape and count and not self.case.equal(count, ZERO):
            self._item = 0 if output.is_list else None
            for item in self._branch(parse_shape(output.shape)) or ():
                size = self.evaluate(item.children[0] if item.kind == "at" else item)
                if size is not None:
                    self._require_nonnegative(several(size))
            self._item = None

    def _require_nonnegative(self, sizes: Sizes) -> None:
        for size in self.case.expand(sizes):
            if isinstance(size, UnknownSizes):
                require(size.nonnegative or self.case.holds("nonnegative", (size,)))
            else:
                require(self.case.at_most(ZERO, size))

    def is_present(self, output: Argument) -> bool | None:
        """None if that is for the kernel to say."""
        if output.present_if:
            return bool(self.evaluate(parse(output.present_if)))
        return None if output.optional else True

    def check_values(self, argument: Argument | Attr, rule: ValueRule) -> None:
        if isinstance(argument, Attr) and rule.meaning.of_axes:
            axes, rank = self.value(argument.name), self.evaluate(rule.arguments[0])
            if None not in (axes, rank) and (not rule.guard or self.evaluate(rule.guard)):
                require_axes(self.case, several(axes), rank, distinct=rule.meaning.distinct)
        elif source := self._source(argument):
            items = self._call.items(source) if isinstance(source, Argument) else [None]
            for self._item in items:
                self._check_element(source, self._call.element(source, self._item), rule)
            self._item = None
        else:
            for element in _flat(self.value(argument.name)):  # a default, or the length of a list
                self._check_element(argument, element, rule)

    def _check_element(self, source: Argument | Attr, element: Linear, rule: ValueRule) -> None:
        bounds = [self.evaluate(node) for node in rule.arguments]
        if None in bounds or (rule.guard and not self.evaluate(rule.guard)):
            return
        meaning = rule.meaning

        def holds(predicate: str, *arguments: Any) -> bool:
            return self.case.holds(f"{source.name}[{self._item}] {predicate}", *arguments)

        for name, end in meaning.interval(tuple(bounds))._asdict().items():
            end = ZERO if isinstance(end, int) else end
            if isinstance(end, Linear):
                pair = (end, element) if name in ("at_least", "below") else (element, end)
                require(self.case.at_most(*pair) == name.startswith("at_"))
            elif end is not None:
                require(holds(name, end))
        if meaning.least_step is not None:
            require(holds("sorted"))
        if isinstance(meaning, Finite):
            # As a range, it follows from any two ends.
            ends = (-_LARGEST_FLOAT, element), (element, _LARGEST_FLOAT)
            require(element.is_integer or all(self.case.at_most(*pair) for pair in ends))
        elif not isinstance(meaning, Range):
            require(holds(rule.name, *bounds))
