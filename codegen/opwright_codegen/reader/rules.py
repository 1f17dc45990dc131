"""Checks an op's shape rules, value rules and conditions before anything relies on them."""

import re
from collections import ChainMap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from opwright_codegen.console.diagnostics import nearest, suggestion
from opwright_codegen.model import Argument, Attr, Op, ShapeValue
from opwright_codegen.reader import nodes
from opwright_codegen.reader.arguments import ArgumentReader
from opwright_codegen.reader.expressions import NOUNS, Expressions, RuleMistakeError, attr_kinds
from opwright_codegen.reader.fields import Reader
from opwright_codegen.reader.rule_lists import words_in
from opwright_codegen.reader.spellings import is_flag
from opwright_runtime.language import dtypes
from opwright_runtime.language.functions import Kind, RuleError
from opwright_runtime.language.meanings import MEANINGS
from opwright_runtime.language.rules import declared_rank, matching_order
from opwright_runtime.language.scope import Scope
from opwright_runtime.language.syntax import Node, RuleSyntaxError, parse, parse_shape
from opwright_runtime.language.value_rules import ValueRule, parse_value_rule

_SUBJECT_NOUNS = {
    dtypes.INTEGER: "integers",
    dtypes.REAL: "real numbers",
    dtypes.NUMERIC: "numbers",
}


def check_rules(
    reader: Reader, op: Op, arguments: ArgumentReader, conditions: Sequence[nodes.Scalar]
) -> None:
    doubtful, broken = set(arguments.doubtful_names), set()
    for argument, node in arguments.shape_nodes.items():
        try:
            parse_shape(argument.shape or "")
        except RuleSyntaxError as error:
            _report_syntax(reader, node, error)
            broken.add(argument)
            doubtful.update([argument.name], words_in(argument.shape or ""))
    if broken:
        op = replace(
            op,
            inputs=tuple(replace(x, shape=None) if x in broken else x for x in op.inputs),
            outputs=tuple(replace(x, shape=None) if x in broken else x for x in op.outputs),
        )

    for x in op.inputs:
        if x.or_scalar and x.name not in doubtful and declared_rank(x) != 1:
            reader.diagnostics.error(x.location, "'or_scalar' is for a vector, as in shape: (_)")
    checker = _Checker(reader, op, doubtful)
    checker.bind_values()
    inputs = {x.name: x for x in op.inputs}
    for name, rule in matching_order(op.inputs):
        checker.shape(inputs[name], rule, arguments.shape_nodes[inputs[name]])
    checker.check_postponed()
    for owner, node in arguments.value_nodes:
        with checker.at(node):
            checker.value_rule(owner, node.text)
    for node in conditions:
        with checker.at(node):
            checker.condition(parse(node.text))
    for output in op.filled_outputs:
        if output.shape:
            with checker.at(arguments.shape_nodes[output]):
                checker.require_known_early(output, parse_shape(output.shape))
    for output, node in arguments.length_nodes.items():
        with checker.at(node):
            checker.length(output, parse(output.length or ""))
    for output in op.outputs:
        if output.shape:
            checker.shape(output, parse_shape(output.shape), arguments.shape_nodes[output])
    checker.check_postponed()


def _report_syntax(reader: Reader, node: nodes.Node, error: RuleSyntaxError) -> None:
    reader.error(node, f"this rule does not parse: {error}")


def _usage(name: str) -> RuleMistakeError:
    bounds = ("", "(n)", "(low, high)")[MEANINGS[name].arity]
    return RuleMistakeError(f"write this rule as {name}{bounds}")


class _Checker:
    def __init__(self, reader: Reader, op: Op, doubtful: set[str]) -> None:
        """An earlier mistake leaves `doubtful` names unknown, so no rule is blamed for one."""
        self._reader, self._op, self._doubtful = reader, op, doubtful
        self._kinds: dict[str, Kind] = {}
        self._item_kinds: dict[str, Kind] = {}  # what names mean for one item of a list
        self._whole = Expressions(op.inputs, op.attrs, self._kinds)
        self._by_item = Expressions(op.inputs, op.attrs, ChainMap(self._item_kinds, self._kinds))
        self._postponed: list[tuple[nodes.Node, Expressions, Node]] = []
        self._arguments = {x.name for x in op.inputs} | {x.name for x in op.attrs}

    @contextmanager
    def at(self, node: nodes.Node) -> Iterator[None]:
        try:
            yield
        except RuleSyntaxError as error:
            _report_syntax(self._reader, node, error)
        except (RuleMistakeError, RuleError) as error:
            # A message quotes first the part of the rule that it blames.
            quoted = re.search(r"'(.+?)'", str(error))
            blamed = quoted[1] if quoted else self._reader.text(node) or ""
            if self._doubtful.isdisjoint(words_in(blamed)):
                self._reader.error(node, str(error))

    def bind_values(self) -> None:
        self._kinds.update(attr_kinds(self._op.attrs))
        for x in self._op.inputs:
            allowed, rank = set(self._op.dtypes(x)), None if x.opaque else declared_rank(x)
            kinds = self._item_kinds if x.is_list else self._kinds
            if rank in (0, 1) and allowed.issubset(dtypes.INTEGER):
                kinds[x.name] = "sizes" if rank else "int"
            elif rank == 0 and (allowed == {"bool"} or allowed.issubset(dtypes.REAL)):
                kinds[x.name] = "bool" if "bool" in allowed else "float"

    def _expressions(self, owner: Argument | Attr) -> Expressions:
        return self._by_item if isinstance(owner, Argument) and owner.is_list else self._whole

    def shape(self, owner: Argument, rule: Node, node: nodes.Node) -> None:
        with self.at(node):
            self._pattern(owner, rule, node, set(self._kinds) | set(self._item_kinds))

    def _pattern(self, owner: Argument, rule: Node, node: nodes.Node, known: set[str]) -> None:
        expressions = self._expressions(owner)
        if rule.kind == "if":
            self._pattern(owner, rule.children[0], node, known)
            self._pattern(owner, rule.children[2], node, known)
            expressions.expect(rule.children[1], "bool")
            return
        free_splats = [0]
        for item in rule.children:
            size = item.children[0] if item.kind in ("splat", "at") else item
            kind: Kind = "sizes" if item.kind == "splat" else "int"
            if size.kind == "name":
                self._bind(owner, size.value, kind, known)
                free_splats[-1] += kind == "sizes" and size.value not in known
            elif kind == "sizes":
                expressions.expect(size, kind)
            else:
                self._postponed.append((node, expressions, size))
            if item.kind == "at":
                expressions.expect(item.children[1], "int")
                free_splats.append(0)
        if len(free_splats) > 2:
            raise RuleMistakeError("a shape may have only one '@'")
        if max(free_splats) > 1:
            raise RuleMistakeError("nothing says where one splat ends and the next begins")

    def _bind(self, owner: Argument, name: str, kind: Kind, known: set[str]) -> None:
        if name == "_":
            return
        by_item = name[0] == "_"
        if by_item and not owner.is_list and name not in self._kinds:
            raise RuleMistakeError(f"'{name}' starts with '_', so only a list can bind it")
        if name in self._arguments or name in self._kinds or name in self._item_kinds:
            found = self._expressions(owner).kind(parse(name))
            if found != kind:
                hint = f"; write *{name}" if found == "sizes" else ""
                raise RuleMistakeError(f"'{name}' is {NOUNS[found]}, not {NOUNS[kind]}{hint}")
            return
        if is_flag(name):
            raise RuleMistakeError(f"'{name}' is not a size; write a number, or _ for any size")
        if owner in self._op.outputs and len(name) > 3 and (near := nearest(name, known, 0.88)):
            raise RuleMistakeError(
                f"nothing binds '{name}'; did you mean '{near}'? "
                "If this size depends on the data, give it a less similar name"
            )
        (self._item_kinds if by_item else self._kinds)[name] = kind
        if by_item and kind == "int":
            self._kinds[name] = "sizes"

    def check_postponed(self) -> None:
        for node, expressions, size in self._postponed:
            with self.at(node):
                expressions.expect(size, "int")
                is_fixed = all(part.kind not in ("name", "call") for part in size.walk())
                if is_fixed and Scope({}, {}).evaluate(size) < 0:
                    raise RuleMistakeError(f"no size is '{size.text}'; write _ for any size")
        self._postponed.clear()

    def length(self, output: Argument, rule: Node) -> None:
        """A new name stands for a length that depends on the data."""
        if rule.kind == "name" and (rule.value == "_" or rule.value[0] != "_"):
            self._bind(output, rule.value, "int", set(self._kinds))
        else:
            self._whole.expect(rule, "int")

    def require_known_early(self, output: Argument, rule: Node) -> None:
        """Before any output has bound a name."""
        for name in rule.names():
            if name not in self._kinds and name not in self._arguments:
                raise RuleMistakeError(
                    f"nothing gives '{name}' before the kernel runs, "
                    f"so there is no array for it to fill as {output.name}"
                )

    def condition(self, rule: Node) -> None:
        self._whole.expect(rule, "bool")
        defaults = {
            x.name: x.default.dims if isinstance(x.default, ShapeValue) else x.default
            for x in self._op.parameters
            if x.default is not None
        }
        uses_given = any(part.value == "given" for part in rule.walk())
        if not uses_given and Scope({}, self._op.rule_values(defaults)).evaluate(rule) is False:
            raise RuleMistakeError(f"'{rule.text}' does not hold for the defaults")

    def value_rule(self, owner: Argument | Attr, text: str) -> None:
        rule = parse_value_rule(text)
        if isinstance(rule, Node):
            unknown = rule.kind == "call" or (rule.kind == "name" and rule.value not in self._kinds)
            if unknown and rule.value in MEANINGS:
                raise _usage(rule.value)
            if unknown and rule.value != "given":
                hint = suggestion(rule.value, MEANINGS)
                raise RuleMistakeError(f"there is no value rule '{rule.value}'{hint}")
            self.condition(rule)
            return
        self._check_subject(owner, rule)
        expressions, meaning = self._expressions(owner), rule.meaning
        if len(rule.arguments) != meaning.arity:
            raise _usage(rule.name)
        for bound in rule.arguments:
            other: Kind = "float" if "float64" in meaning.subjects else "int"
            if meaning.by_column:
                other = "sizes"
            expressions.expect(bound, "int", other)
        if rule.guard:
            expressions.expect(rule.guard, "bool")

    def _check_subject(self, owner: Argument | Attr, rule: ValueRule) -> None:
        subjects = rule.meaning.subjects
        if isinstance(owner, Attr):
            fits = {"int": "int64", "float": "float64"}.get(owner.type) in subjects
        else:
            fits = not owner.opaque and set(subjects).issuperset(self._op.dtypes(owner))
        if not fits and owner.location not in self._reader.doubtful:
            noun = _SUBJECT_NOUNS.get(subjects) or dtypes.describe(subjects)
            raise RuleMistakeError(
                f"'{rule.name}' is for {noun}, and '{owner.name}' may hold others"
            )
