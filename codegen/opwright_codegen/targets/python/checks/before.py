"""Prints what is checked of a call's arguments before its kernel runs."""

from opwright_codegen.model import Argument, Attr, Op
from opwright_codegen.reader.expressions import attr_kinds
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
    either,
    is_not_none,
    negated,
)
from opwright_codegen.targets.python.checks.expressions import ExpressionPrinter, names_in_shapes
from opwright_codegen.targets.python.checks.patterns import PatternPrinter, Step
from opwright_codegen.targets.python.checks.variables import Point, Variables, given
from opwright_codegen.targets.python.text import string
from opwright_runtime.language import dtypes
from opwright_runtime.language.functions import Kind
from opwright_runtime.language.meanings import Range, Sorted
from opwright_runtime.language.rules import Rules, declared_rank, matching_order
from opwright_runtime.language.syntax import Node, parse
from opwright_runtime.language.value_rules import ValueRule, parse_value_rule


def may_be_absent(op: Op, argument: Argument | Attr) -> bool:
    """Whether the kernel can get None for it. An unknown shape is None too."""
    if isinstance(argument, Argument):
        return argument.optional and argument.default is None
    is_shape = argument.type == "shape" and not argument.is_list
    return argument.may_be_absent or is_shape or op.role(argument) == "checked"


class ArgumentChecks:
    def __init__(
        self, op: Op, variables: Variables, expressions: ExpressionPrinter, patterns: PatternPrinter
    ) -> None:
        self._op, self._variables = op, variables
        self._expressions, self._patterns = expressions, patterns
        self._read_inputs = Rules(op).value_inputs
        self.own_variables: list[str] = []  # the arguments whose values are worked out for rules

    def statements(self) -> tuple[list[Statement], Point]:
        op = self._op
        certain = [x.name for x in op.arguments if not may_be_absent(op, x)]
        point = Point().knowing([*certain, *map(given, certain)])
        values = self._bind_arguments()
        matching: list[Statement] = []
        for argument, step in self._steps():
            guards = [] if argument.name in certain else [is_not_none(self._variables.of(argument))]
            inside = self._expressions.once_given(argument.name, point) if guards else point
            more, point = self._patterns.when(guards, inside, point, step)
            matching += more
        statements = [*values, *self._patterns.finished(matching, point)]
        conditions = [parse(x.rule) for x in op.requires]
        ruled: list[Argument | Attr] = [*op.inputs, *op.attrs]
        rules = {x: [parse_value_rule(text) for text in x.values] for x in ruled}
        conditions += [rule for each in rules.values() for rule in each if isinstance(rule, Node)]
        statements += [Decline(self._expressions.broken(x, point)) for x in conditions]
        # Passes over arrays come last, since they cost the most.
        for x in sorted(ruled, key=self._is_array):
            statements += self._values(x, [y for y in rules[x] if isinstance(y, ValueRule)], point)
        return statements, point

    def _is_array(self, argument: Argument | Attr) -> bool:
        return isinstance(argument, Argument) and argument.name not in self._read_inputs

    def _bind_arguments(self) -> list[Statement]:
        """Give rules the values of attrs, and those of the scalars and vectors that they read."""
        op, variables = self._op, self._variables
        kinds = attr_kinds(op.tight_parameters)
        bindable = names_in_shapes(op)
        statements: list[Statement] = []
        for x in op.arguments:
            variable, value = variables.of(x), None
            if isinstance(x, Argument) and x.name in self._read_inputs:
                kinds[x.name], value = self._input_value(x, variable)
            elif x.name not in kinds:
                continue
            elif isinstance(x, Attr) and x.single == "kept":
                value = called("several", variable)
            if value and may_be_absent(op, x):
                value = either(value, is_not_none(variable), Code("None"))
            elif not value and may_be_absent(op, x) and x.name in bindable:
                value = Code(variable)  # A shape may bind it, but the kernel still gets None.
            if value:
                variable = variables.new(f"{x.name}_value")
                self.own_variables.append(x.name)
                if x.name not in variables.unread:
                    annotation = ": Any" if may_be_absent(op, x) else ""
                    statements.append(f"{variable}{annotation} = {value}")
            variables.values[x.name], variables.kinds[x.name] = variable, kinds[x.name]
        return statements

    def _input_value(self, argument: Argument, variable: str) -> tuple[Kind, Code]:
        allowed, one = set(self._op.dtypes(argument)), "item" if argument.is_list else variable
        kind: Kind = "bool" if allowed == {"bool"} else "float"
        if allowed.issubset(dtypes.INTEGER):
            kind = "sizes" if declared_rank(argument) else "int"
        value = f"tuple({one}.tolist())" if kind == "sizes" else f"{one}.item()"
        return kind, Code(f"tuple([{value} for item in {variable}])" if argument.is_list else value)

    def _steps(self) -> list[tuple[Argument, Step]]:
        """The lengths of lists, and then the shapes."""
        op, patterns, of = self._op, self._patterns, self._variables.of

        def length(x: Argument) -> Step:
            return lambda point: patterns.unify(x.length or "", "int", called("len", of(x)), point)

        def mixed(x: Argument) -> Step:
            # Of a mixed list's dtypes, rules read only how many there are.
            count = Code(f"(None,) * len({of(x)})")
            return lambda point: patterns.unify(x.type or "", "list", count, point)

        def shape(x: Argument, rule: Node) -> Step:
            return lambda point: patterns.match(x, of(x), rule, point)

        inputs = {x.name: x for x in op.tight_inputs}
        steps = [(x, length(x)) for x in inputs.values() if x.length]
        steps += [(x, mixed(x)) for x in inputs.values() if x.form == "mixed" and op.variable(x)]
        ordered = matching_order(list(inputs.values()))
        return steps + [(inputs[name], shape(inputs[name], rule)) for name, rule in ordered]

    def _values(
        self, argument: Argument | Attr, rules: list[ValueRule], point: Point
    ) -> list[Statement]:
        if not rules:
            return []
        expressions, name = self._expressions, argument.name
        is_list = isinstance(argument, Argument) and argument.is_list
        point = point._replace(item="i" if is_list else None)
        if self._is_array(argument):
            guards = [] if given(name) in point.known else [is_not_none(self._variables.of(name))]
            point = expressions.once_given(name, point)
            bounds = [node for x in rules for node in (*x.arguments, x.guard) if node]
            if not any(expressions.may_fail(node, point) for node in bounds):
                left_to_kernel = Code("specialization.checked_by_kernel")
                guards.append(compared(Code(string(name)), "not in", left_to_kernel))
        else:
            guards, point = expressions.guards([parse(name)], point)
        checks: list[Statement] = []
        is_sorted = False
        for rule in rules:
            checks.append(Decline(self._broken(argument, rule, point, is_sorted)))
            is_vector = isinstance(argument, Argument) and declared_rank(argument) == 1
            is_sorted |= is_vector and isinstance(rule.meaning, Sorted) and not rule.guard
        if is_list:
            checks = [ForEach(self._variables.of(name), checks)]
        return [If(all_of(guards), checks)] if guards else checks

    def _broken(
        self, argument: Argument | Attr, rule: ValueRule, point: Point, is_sorted: bool
    ) -> Code:
        expressions = self._expressions
        conditions: list[Code] = []
        if rule.guard:
            conditions, point = expressions.guards([rule.guard], point)
            conditions.append(expressions.value(rule.guard, point))
            point = expressions.after(rule.guard, True, point)
        guards, point = expressions.guards(rule.arguments, point)
        bounds = [expressions.value(node, point) for node in rule.arguments]
        if self._is_array(argument):
            array = "item" if argument.is_list else self._variables.of(argument)
            # Of sorted values, only the first and the last can be out of range.
            hint = ["is_sorted=True"] if is_sorted and isinstance(rule.meaning, Range) else []
            holds = called(f"specialization.holds.{rule.name}", array, *bounds, *hint)
        else:
            holds = self._holds_for_numbers(argument.name, rule, bounds, point)
        return all_of([*conditions, *guards, negated(holds)])

    def _holds_for_numbers(
        self, name: str, rule: ValueRule, bounds: list[Code], point: Point
    ) -> Code:
        expressions, meaning = self._expressions, rule.meaning
        is_as_given = expressions.is_one_or_several(name)
        numbers = Code(self._variables.of(name)) if is_as_given else expressions.name(name, point)
        kinds = {expressions.kind(node, point) for node in (parse(name), *rule.arguments)}
        if not (isinstance(meaning, Range) and kinds <= {"int", "float"}):
            return called(f"VALUE_RULES[{string(rule.name)}].holds_for", numbers, *bounds)
        low, high = (
            x if x is None or isinstance(x, Code) else Code(str(x)) for x in meaning.ends(*bounds)
        )
        from_low = "<" if meaning.excludes_low else "<="
        to_high = "<" if meaning.excludes_high else "<="
        if low and high:
            return chained([low, numbers, high], [from_low, to_high])
        if high:
            return compared(numbers, to_high, high, may_be_nan="float" in kinds)
        assert low
        return compared(numbers, from_low.replace("<", ">"), low, may_be_nan="float" in kinds)
