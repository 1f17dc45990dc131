"""Prints what is worked out of the outputs before the kernel runs, and what is checked after."""

from collections.abc import Callable, Sequence
from functools import partial

from opwright_codegen.model import Argument, Op
from opwright_codegen.targets.python.checks.code import (
    Code,
    Decline,
    ForEach,
    If,
    Statement,
    all_of,
    called,
    chained,
    compared,
    is_not_none,
    negated,
    source,
)
from opwright_codegen.targets.python.checks.expressions import ExpressionPrinter, measure, size_of
from opwright_codegen.targets.python.checks.patterns import PatternPrinter
from opwright_codegen.targets.python.checks.variables import NotPrintableError, Point, Variables
from opwright_codegen.targets.python.text import string
from opwright_runtime.language.syntax import Node, parse, parse_shape

_ZERO = Code("0")


class OutputChecks:
    def __init__(
        self, op: Op, variables: Variables, expressions: ExpressionPrinter, patterns: PatternPrinter
    ) -> None:
        self._variables, self._expressions, self._patterns = variables, expressions, patterns
        self._outputs = op.tight_outputs
        self._filled = op.filled_outputs
        self.names = {x: variables.new(x.name) for x in self._outputs}
        self.presence: dict[Argument, str] = {}  # the variable for each `present_if`
        self._shapes: dict[Argument, str] = {}  # the variable for each shape that is known early

    def before(self, point: Point) -> list[Statement]:
        statements: list[Statement] = []
        for output in self._outputs:
            if not output.present_if:
                statements += self._expect(output, point)
                continue
            condition = parse(output.present_if)
            guards, inside = self._expressions.guards([condition], point)
            is_there = all_of([*guards, self._expressions.value(condition, inside)])
            variable = self.presence[output] = self._variables.new(f"has_{output.name}")
            inside = self._expressions.after(condition, True, inside)
            statements += [
                f"{variable} = {is_there}",
                If(Code(variable), self._expect(output, inside)),
            ]
        return statements

    def _expect(self, output: Argument, point: Point) -> list[Statement]:
        rule = parse_shape(output.shape) if output.shape else None
        if output.is_list:
            return self._expect_list(output, rule, point)
        if rule is None or not (rule.children or output in self._filled):
            return []
        if not self._expressions.is_certain(rule, point):
            return self._by_branch(rule, point, partial(self._expect_parts, output))
        variable = self._shapes[output] = self._variables.new(f"{output.name}_shape")
        statements: list[Statement] = [f"{variable} = {self._expressions.value(rule, point)}"]
        if any(x.kind == "splat" for x in self._doubtful(rule)):
            statements.append(Decline(_has_negative(Code(variable))))
        elif self._doubtful(rule):
            statements += self._by_branch(rule, point, self._negative_sizes)
        return statements + _too_large(output, Code(variable))

    def _by_branch(
        self, rule: Node, point: Point, check: Callable[[Node, Point], list[Statement]]
    ) -> list[Statement]:
        """Check whichever shape a rule's conditions choose."""
        expressions = self._expressions
        if rule.kind != "if":
            return check(rule, point)
        then, condition, otherwise = rule.children
        if not expressions.can_read(condition):
            return []
        guards, point = expressions.guards([condition], point)
        if_true = self._by_branch(then, expressions.after(condition, True, point), check)
        if_false = self._by_branch(otherwise, expressions.after(condition, False, point), check)
        test = expressions.value(condition, point)
        if if_true == if_false and expressions.may_fail(condition, point):
            return _guarded(guards, [f"bool({test})  # This fails for some arguments.", *if_true])
        return _guarded(guards, [If(test, if_true, if_false)])

    def _expect_parts(self, output: Argument, rule: Node, point: Point) -> list[Statement]:
        """For a shape that the kernel, or an absent argument, may leave partly open."""
        statements = self._invalid_sizes(rule, point)
        if self._expressions.can_read(rule):
            guards = []
            for item in rule.children:
                more, point = self._expressions.guards([size_of(item)], point)
                guards += more
            shape = self._expressions.value(rule, point)
            statements += _guarded(guards, _too_large(output, shape))
        return statements

    def _doubtful(self, rule: Node) -> list[Node]:
        """The items that may be negative, in any branch."""
        if rule.kind == "if":
            return [item for branch in rule.children[::2] for item in self._doubtful(branch)]
        return [item for item in rule.children if self._expressions.may_be_negative(item)]

    def _negative_sizes(self, rule: Node, point: Point) -> list[Statement]:
        return self._check_signs(self._doubtful(rule), point)

    def _invalid_sizes(self, rule: Node, point: Point) -> list[Statement]:
        """Also works out each size that could fail, so that it fails before the kernel runs."""
        expressions = self._expressions
        items = [
            item
            for item in rule.children
            if expressions.can_read(item)
            and (expressions.may_be_negative(item) or expressions.may_fail(item, point))
        ]
        statements = self._check_signs(items, point)
        for item in rule.children:
            if not expressions.can_read(item):
                statements += self._try_known_parts(item, point)
        return statements

    def _try_known_parts(self, node: Node, point: Point) -> list[Statement]:
        """For a size that waits for the kernel, work out each part that could already fail."""
        expressions = self._expressions
        if not expressions.can_read(node):
            parts = () if node.kind in ("if", "and", "or") else node.children
            return [x for part in parts for x in self._try_known_parts(part, point)]
        if not expressions.may_fail(node, point):
            return []
        guards, point = expressions.guards([node], point)
        value = expressions.value(node, point)
        return _guarded(guards, [f"_ = {value}  # This fails for some arguments."])

    def _check_signs(self, items: Sequence[Node], point: Point) -> list[Statement]:
        statements: list[Statement] = []
        for item in items:
            if self._expressions.can_read(item):
                guards, inside = self._expressions.guards([size_of(item)], point)
                size = self._expressions.value(size_of(item), inside)
                is_negative = (
                    _has_negative(size) if item.kind == "splat" else compared(size, "<", _ZERO)
                )
                statements.append(Decline(all_of([*guards, is_negative])))
        return statements

    def _length(self, output: Argument, point: Point) -> tuple[list[Code], Code] | None:
        """How many items a list must have, with the guards under which that is known."""
        rule = parse(output.length or output.type or "")
        if not self._expressions.can_read(rule):
            return None
        guards, point = self._expressions.guards([rule], point)
        value = self._expressions.value(rule, point)
        return guards, value if output.length else called("len", value)

    def _expect_list(self, output: Argument, rule: Node | None, point: Point) -> list[Statement]:
        if (found := self._length(output, point)) is None:
            return []
        guards, length = found
        is_allowed = chained([_ZERO, length, Code("MAX_LIST_LENGTH")], ["<=", "<="])
        statements: list[Statement] = [Decline(negated(is_allowed))]
        if rule:
            checks = self._by_branch(rule, point._replace(item="i"), self._invalid_sizes)
            differs_by_item = "[i]" in source(checks, depth=0)
            statements += [ForEach(f"range({length})", checks)] if differs_by_item else checks
        return _guarded(guards, statements)

    def allocation(self, filled: Sequence[Argument]) -> str:
        """The shapes of the outputs that a kernel fills, by name."""
        if any(x not in self._shapes for x in filled):
            raise NotPrintableError
        return "{" + ", ".join(f"{string(x.name)}: {self._shapes[x]}" for x in filled) + "}"

    def after(self, point: Point) -> list[Statement]:
        statements: list[Statement] = []
        for output, variable in self.names.items():
            guards = [is_not_none(variable)] if output.optional else []
            inside = point
            if output.present_if:
                inside = self._expressions.after(parse(output.present_if), True, point)
            more, point = self._patterns.when(
                guards,
                inside,
                point,
                lambda start, x=output: self._match(x, start),  # type: ignore[misc]
            )
            statements += more
        return self._patterns.finished(statements, point)

    def _match(self, output: Argument, point: Point) -> tuple[list[Statement], Point]:
        variable = self.names[output]
        if output in self._shapes:
            shape = measure("shape", output, variable)
            return [Decline(compared(shape, "!=", Code(self._shapes[output])))], point
        statements: list[Statement] = []
        if output.is_list and output.length and output.length.isidentifier():
            if output.length != "_":
                count = called("len", variable)
                statements, point = self._patterns.unify(output.length, "int", count, point)
        elif output.is_list and (found := self._length(output, point)):
            guards, length = found
            differs = compared(called("len", variable), "!=", length)
            statements.append(Decline(all_of([*guards, differs])))
        if not output.shape:
            return statements, point
        more, point = self._patterns.match(output, variable, parse_shape(output.shape), point)
        return statements + more, point


def _guarded(guards: Sequence[Code], body: list[Statement]) -> list[Statement]:
    return [If(all_of(guards), body)] if guards else body


def _has_negative(sizes: Code) -> Code:
    return compared(called("min", sizes, "default=0"), "<", _ZERO)


def _too_large(output: Argument, shape: Code) -> list[Statement]:
    if output.opaque or output.view:
        return []
    return [Decline(compared(called("prod", shape), ">", Code("specialization.room")))]
