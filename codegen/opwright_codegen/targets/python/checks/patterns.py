"""Prints the statements that match an array against its shape rule, and bind the rule's sizes."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

from opwright_codegen.model import Argument
from opwright_codegen.targets.python.checks.code import (
    Binding,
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
    loop_header,
    negated,
    unpacked,
)
from opwright_codegen.targets.python.checks.expressions import ExpressionPrinter, measure, size_of
from opwright_codegen.targets.python.checks.variables import NotPrintableError, Point, Variables
from opwright_runtime.language.functions import Kind
from opwright_runtime.language.syntax import Node

# Prints something from a point on, and gives the point after it.
Step: TypeAlias = Callable[[Point], tuple[list[Statement], Point]]
_Wrapper: TypeAlias = Callable[[list[Statement]], list[Statement]]


class _Run(NamedTuple):
    """Items of a shape rule, and the sizes that they stand for."""

    items: Sequence[Node]
    sizes: Code
    length: Code


class _Layout(NamedTuple):
    """A shape rule laid over one array."""

    conditions: list[Code]  # what declines the array for its rank
    places: list[tuple[Node, Code]]  # each item, with the size or sizes that it stands for
    assignments: Sequence[str] = ()  # of the variables that these use


class PatternPrinter:
    def __init__(self, variables: Variables, expressions: ExpressionPrinter) -> None:
        self._variables, self._expressions = variables, expressions
        self._wrappers: list[_Wrapper] = []  # the blocks around what is being printed
        # An expression such as `n + 1` may use a size that a later argument binds.
        self._postponed: list[tuple[list[_Wrapper], Node, Code, Point]] = []
        self._may_stay_unbound: dict[str, None] = {}
        self._tails: dict[str, str] = {}  # by array: the variable for its sizes after an `@`

    def finished(self, statements: list[Statement], point: Point) -> list[Statement]:
        """Complete the statements that match all the inputs, or all the outputs."""
        for wrappers, size, actual, earlier in self._postponed:
            guards, at = self._expressions.guards([size], earlier.knowing(point.known))
            differs = compared(actual, "!=", self._expressions.value(size, at))
            check: list[Statement] = [Decline(all_of([*guards, differs]))]
            for wrap in reversed(wrappers):
                check = wrap(check)
            statements = statements + check
        declarations = [f"{variable}: Any = None" for variable in self._may_stay_unbound]
        self._postponed, self._may_stay_unbound = [], {}
        return [*declarations, *statements]

    def branch(
        self,
        condition: Code,
        points: tuple[Point, Point],
        then: Step,
        otherwise: Step | None = None,
    ) -> tuple[If, frozenset[str]]:
        """An `if`, and what is known after it. `points` are where its two branches start."""
        values, before = self._variables.values, dict(self._variables.values)
        bodies, ends, bound = [], [], []
        tests = condition, negated(condition)
        for test, start, step in zip(tests, points, (then, otherwise), strict=True):
            values.clear()
            values.update(before)
            self._wrappers.append(partial(_under, test))
            body, end = step(start) if step else ([], start)
            self._wrappers.pop()
            self._variables.remember(end._replace(path=start.path))
            bodies.append(body)
            ends.append(end.known)
            bound.append(dict(values))
        values.update(bound[0])
        for name, variable in values.items():
            if name not in bound[0] or name not in bound[1]:
                self._may_stay_unbound[variable] = None
        return If(condition, *bodies), ends[0] & ends[1]

    def when(
        self, guards: Sequence[Code], inside: Point, point: Point, step: Step
    ) -> tuple[list[Statement], Point]:
        """A step that is taken only if the guards hold, which they do at `inside`."""
        if not guards:
            return step(point)
        statement, known = self.branch(all_of(guards), (inside, point), step)
        return [statement], point.knowing(known)

    def match(
        self, argument: Argument, variable: str, rule: Node, point: Point
    ) -> tuple[list[Statement], Point]:
        """`variable` holds the argument, which is not absent."""
        expressions = self._expressions
        if rule.kind == "if":
            deciding = [rule.children[1]]
        else:
            deciding = [item.children[1] for item in rule.children if item.kind == "at"]
        names = [name for node in deciding for name in node.names()]
        if rule.kind == "if" and argument.is_list:
            if any(map(expressions.is_by_item, names)):
                raise NotPrintableError
            then, otherwise = ({*x.names()} for x in rule.children[::2])
            self._variables.partly_bound.update(filter(expressions.is_by_item, then ^ otherwise))

        def decided(point: Point) -> tuple[list[Statement], Point]:
            if rule.kind != "if":
                match = self._match_list if argument.is_list else self._match_one
                return match(argument, variable, rule, point)
            then, condition, otherwise = rule.children
            statement, known = self.branch(
                expressions.value(condition, point),
                (
                    expressions.after(condition, True, point),
                    expressions.after(condition, False, point),
                ),
                lambda start: self.match(argument, variable, then, start),
                lambda start: self.match(argument, variable, otherwise, start),
            )
            return [statement], point.knowing(known)

        return self.when(*expressions.guards(deciding, point), point, decided)

    def unify(
        self, name: str, kind: Kind, actual: Code, point: Point
    ) -> tuple[list[Statement], Point]:
        """Bind a name to a value, or compare the two if it has one."""
        if name == "_" or name in self._variables.unread:
            return [], point
        after = point.knowing([name])
        if name not in self._variables.values:
            return [f"{self._variables.bind(name, kind)} = {actual}"], after
        differs = Decline(compared(actual, "!=", self._expressions.name(name, after)))
        if name in point.known:
            return [differs], point
        variable = self._variables.holder(name)
        return [If(negated(is_not_none(variable)), [f"{variable} = {actual}"], [differs])], after

    def _match_one(
        self, argument: Argument, variable: str, rule: Node, point: Point
    ) -> tuple[list[Statement], Point]:
        items, shape = rule.children, measure("shape", argument, variable)
        if all(item.kind != "at" and self._is_settled(size_of(item), point) for item in items):
            return [Decline(compared(shape, "!=", self._expressions.sizes(items, point)))], point
        names = [item.value for item in items if item.kind == "name" and self._is_new(item.value)]
        wanted = [name for name in names if name != "_" and name not in self._variables.unread]
        if len(names) == len(items) and wanted and len(set(wanted)) == len(wanted):
            targets = [self._variables.bind(x, "int") if x in wanted else "_" for x in names]
            return [f"{unpacked(targets)} = {shape}"], point.knowing(wanted)
        layout = self._layout(argument, variable, rule, point)
        if self._can_compare_whole(items, point):
            return self._bind_and_compare(layout, shape, point)
        statements: list[Statement] = [*layout.assignments, *map(Decline, layout.conditions)]
        for item, actual in layout.places:
            more, point = self._match_item(item, actual, point)
            statements += more
        return statements, point

    def _can_compare_whole(self, items: Sequence[Node], point: Point) -> bool:
        """Whether there is something to compare, and binding the names settles every size."""
        sizes = [size_of(item) for item in items]
        names = [size.value for size in sizes if size.kind == "name"]
        if "_" in names or any(x.kind == "at" for x in items) or len(items) == 1:
            return False
        expressions = [size for size in sizes if size.kind != "name"]
        has_comparison = bool(expressions) or not all(map(self._is_new, names))
        return has_comparison and all(self._is_settled(size, point) for size in expressions)

    def _bind_and_compare(
        self, layout: _Layout, shape: Code, point: Point
    ) -> tuple[list[Statement], Point]:
        statements: list[Statement] = []
        for item, actual in layout.places:
            name = size_of(item).value
            if size_of(item).kind != "name" or name in point.known:
                continue
            if self._is_new(name):
                statements.append(f"{self._variables.bind(name, _kind(item))} = {actual}")
            else:
                variable = self._variables.holder(name)
                statements.append(If(negated(is_not_none(variable)), [f"{variable} = {actual}"]))
            point = point.knowing([name])
        whole = self._expressions.sizes([item for item, _ in layout.places], point)
        return [*statements, Decline(compared(shape, "!=", whole))], point

    def _match_item(self, item: Node, actual: Code, point: Point) -> tuple[list[Statement], Point]:
        size = size_of(item)
        if size.kind == "name":
            return self.unify(size.value, _kind(item), actual, point)
        if self._expressions.is_certain(size, point):
            return [Decline(compared(actual, "!=", self._expressions.value(size, point)))], point
        self._postponed.append((list(self._wrappers), size, actual, point))
        return [], point

    def _match_list(
        self, argument: Argument, variable: str, rule: Node, point: Point
    ) -> tuple[list[Statement], Point]:
        """Bind the shared sizes from the first item and the others from all, then check each."""
        first = self._layout(argument, f"{variable}[0]", rule, point._replace(item="0"))
        each = self._layout(argument, "item", rule, point._replace(item="i"))
        statements: list[Statement] = []
        to_check = []
        for (item, in_first), (_, in_each) in zip(first.places, each.places, strict=True):
            name = size_of(item).value if size_of(item).kind == "name" else "_"
            kind = _kind(item)
            if name != "_" and self._expressions.is_by_item(name):
                loop = loop_header(variable, in_each.text)
                more, point = self.unify(name, kind, Code(f"tuple([{in_each} {loop}])"), point)
                statements += more
                continue
            if name != "_" and name not in point.known:
                more, point = self.unify(name, kind, in_first, point)
                statements += more
            to_check.append((item, in_each))
        body: list[Statement] = list(map(Decline, each.conditions))
        self._wrappers.append(lambda checks: [ForEach(variable, checks)])
        for item, actual in to_check:
            body += self._match_item(item, actual, point._replace(item="i"))[0]
        self._wrappers.pop()
        return [*statements, ForEach(variable, body)], point

    def _is_new(self, name: str) -> bool:
        return name not in self._variables.values

    def _is_settled(self, size: Node, point: Point) -> bool:
        return self._expressions.is_certain(size, point)

    def _layout(self, argument: Argument, variable: str, rule: Node, point: Point) -> _Layout:
        items = rule.children
        shape, rank = measure("shape", argument, variable), measure("rank", argument, variable)
        placed = next((i for i, item in enumerate(items) if item.kind == "at"), None)
        if placed is None:
            return self._lay_run(_Run(items, shape, rank), point)
        axis = self._expressions.value(items[placed].children[1], point)
        is_missing = negated(chained([-rank, axis, rank], ["<=", "<"]))
        before, after = Code(f"{shape}[:{axis}]"), Code(f"{shape}[{axis}:][1:]")
        assignments = []
        if not argument.is_list and len(items) - placed > 2:
            if variable not in self._tails:
                self._tails[variable] = self._variables.new(f"{variable}_tail")
            assignments, after = [f"{self._tails[variable]} = {after}"], Code(self._tails[variable])
        left = self._lay_run(_Run(items[:placed], before, called("len", before)), point)
        right = self._lay_run(_Run(items[placed + 1 :], after, called("len", after)), point)
        return _Layout(
            [is_missing, *left.conditions, *right.conditions],
            [*left.places, (items[placed], Code(f"{shape}[{axis}]")), *right.places],
            assignments,
        )

    def _lay_run(self, run: _Run, point: Point) -> _Layout:
        """One splat may be free, and then takes the sizes that the other items leave."""
        items = run.items
        if [item.kind for item in items] == ["splat"]:
            return _Layout([], [(items[0], run.sizes)])
        open_splats = [
            i
            for i, item in enumerate(items)
            if item.kind == "splat" and not self._is_settled(size_of(item), point)
        ]
        unbound = [i for i in open_splats if not self._expressions.can_read(size_of(items[i]))]
        if len(unbound) > 1:
            raise NotPrintableError
        free = next(iter(unbound or open_splats), None)

        def width(some: Sequence[Node]) -> Code:
            splats = [size_of(item) for item in some if item.kind == "splat"]
            terms = [f"len({self._expressions.value(size, point)})" for size in splats]
            if len(some) > len(splats) or not terms:
                terms.append(str(len(some) - len(splats)))
            return Code(" + ".join(terms), Binding.SUM if terms[1:] else Binding.ATOM)

        def edge(i: int) -> str:
            """Where item `i` starts, as an index. Empty for the end of the sizes."""
            if free is None or i <= free:
                return "" if i == len(items) else width(items[:i]).text
            rest = width(items[i:])
            if rest.text.isdigit():
                return "" if rest.text == "0" else f"-{rest}"
            return f"{run.length} - {rest.within(Binding.PRODUCT)}"

        places = []
        for i, item in enumerate(items):
            start = edge(i)
            index = (
                f"{'' if start == '0' else start}:{edge(i + 1)}" if item.kind == "splat" else start
            )
            places.append((item, run.sizes if index == ":" else Code(f"{run.sizes}[{index}]")))
        least = width([item for i, item in enumerate(items) if i != free])
        if free is None:
            return _Layout([compared(run.length, "!=", least)], places)
        return _Layout([] if least.text == "0" else [compared(run.length, "<", least)], places)


def _kind(item: Node) -> Kind:
    return "sizes" if item.kind == "splat" else "int"


def _under(condition: Code, body: list[Statement]) -> list[Statement]:
    return [If(condition, body)]
