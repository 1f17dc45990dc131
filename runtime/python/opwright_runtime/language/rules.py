"""All the rules of one op, parsed and put in the order in which they run."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from opwright_runtime.language.functions import OF_NAMES, RuleError, is_complete
from opwright_runtime.language.matching import match_shapes
from opwright_runtime.language.scope import Scope
from opwright_runtime.language.signature import Argument, Attr, Signature
from opwright_runtime.language.syntax import Node, parse, parse_shape
from opwright_runtime.language.value_rules import ValueCheck, ValueRule, parse_value_rule

MAX_LIST_LENGTH = 1_000_000


def matching_order(inputs: Sequence[Argument]) -> list[tuple[str, Node]]:
    """Shapes with fewer splats go first, since they bind the splats of the others."""
    rules = [(x, parse_shape(x.shape)) for x in inputs if x.shape]
    rules.sort(key=lambda pair: (pair[0].optional, _splat_count(pair[1]) > 1))
    return [(x.name, rule) for x, rule in rules]


def _splat_count(rule: Node) -> int:
    if rule.kind == "if":
        return max(_splat_count(rule.children[0]), _splat_count(rule.children[2]))
    kinds = [item.kind for item in rule.children]
    return kinds.count("splat") - kinds.count("at")


def _names_read(node: Node) -> Iterator[str]:
    if node.kind == "name":
        yield node.value
    elif not (node.kind == "call" and node.value in OF_NAMES):
        for child in node.children:
            yield from _names_read(child)


class Rules:
    def __init__(self, signature: Signature[Argument, Attr]) -> None:
        self._signature = signature
        self._input_shapes = matching_order(signature.inputs)
        self._output_shapes = {x.name: parse_shape(x.shape) for x in signature.outputs if x.shape}
        lists = [x for x in signature.outputs if x.is_list]
        self._lengths = {x.name: parse(x.length or x.type or "") for x in lists}
        self._presence = {x.name: parse(x.present_if) for x in signature.outputs if x.present_if}
        self._conditions = [(parse(need.rule), need.message) for need in signature.requires]
        self._value_rules: list[tuple[str, ValueRule, str]] = []
        arguments: list[Argument | Attr] = [*signature.inputs, *signature.attrs]
        for argument in arguments:
            for text in argument.values:
                rule, advice = parse_value_rule(text), (argument.advice or {}).get(text, "")
                if isinstance(rule, ValueRule):
                    self._value_rules.append((argument.name, rule, advice))
                else:
                    self._conditions.append((rule, advice))

        nodes = [rule for _, rule in self._input_shapes] + list(self._output_shapes.values())
        nodes += [*self._lengths.values(), *self._presence.values()]
        nodes += [condition for condition, _ in self._conditions]
        for _, rule, _ in self._value_rules:
            nodes += filter(None, [*rule.arguments, rule.guard])
        read = {name for node in nodes for name in _names_read(node)}
        # The arguments whose values, and not only shapes, the rules need.
        self.value_inputs = tuple(x.name for x in signature.inputs if x.name in read)
        self.value_attrs = tuple(
            x.name
            for x in signature.tight_parameters
            if x.name in read or x.values or x.may_be_absent
        )

    def solve(self, shapes: Mapping[str, Any], values: Mapping[str, Any]) -> Scope:
        """Check the shapes and the conditions, and return the sizes that they bind."""
        lengths: dict[str, tuple[str, int]] = {}
        for x in self._signature.inputs:
            if x.length and shapes.get(x.name) is not None:
                length = len(shapes[x.name])
                other, known = lengths.setdefault(x.length, (x.name, length))
                if known != length:
                    raise RuleError(f"{x.name} has {length} items, but {other} has {known}")
        values = self._signature.rule_values(values)
        scope = Scope(shapes, {**values, **{name: n for name, (_, n) in lengths.items()}})
        scope.origins.update((name, f"the length of {x}") for name, (x, _) in lengths.items())
        for x in self._signature.inputs:
            if (
                x.form == "mixed"
                and x.type in self._signature.variables
                and shapes.get(x.name) is not None
            ):
                scope.values[x.type or ""] = (None,) * len(shapes[x.name])
        given = [(name, rule, shapes[name]) for name, rule in self._input_shapes if name in shapes]
        match_shapes(scope, given)
        for condition, advice in self._conditions:
            if scope.evaluate(condition) is False:
                message = f"{condition.text} does not hold{scope.explain(condition)}"
                raise RuleError(f"{message}. {advice}" if advice else message)
        return scope

    def value_checks(self, scope: Scope) -> Iterator[ValueCheck]:
        for name, rule, advice in self._value_rules:
            if name not in scope.shapes and scope.values.get(name) is None:
                continue
            shape = scope.shapes.get(name)
            for scope.item in range(len(shape)) if isinstance(shape, list) else [None]:
                if rule.guard and not scope.evaluate(rule.guard):
                    continue
                bounds = [scope.evaluate(node) for node in rule.arguments]
                if is_complete(bounds):
                    reason = "".join(scope.explain(node) for node in rule.arguments)
                    if rule.guard:
                        reason += f", because of {rule.guard.text}"
                    if advice:
                        reason += f" ({advice.removesuffix('.')})"
                    yield ValueCheck(name, scope.item, rule.name, tuple(bounds), reason)
            scope.item = None

    def presence(self, scope: Scope) -> list[bool | None]:
        """Whether each output is there; None where that is for the kernel to say."""
        return [
            bool(scope.evaluate(self._presence[x.name]))
            if x.present_if
            else (not x.optional or None)
            for x in self._signature.outputs
        ]

    def output_shapes(self, scope: Scope) -> list[Any]:
        """One shape per output, or a list of them; None where the rules do not say."""
        shapes: list[Any] = []
        for output, present in zip(self._signature.outputs, self.presence(scope), strict=True):
            if present is False:
                shapes.append(None)
                continue
            if not output.is_list:
                shapes.append(self._output_shape(scope, output))
                continue
            length = scope.evaluate(self._lengths[output.name])
            length = len(length) if isinstance(length, tuple) else length
            if length is not None and not 0 <= length <= MAX_LIST_LENGTH:
                raise RuleError(
                    f"{output.length} is {length}, but a list has 0 to {MAX_LIST_LENGTH} items"
                )
            each = [self._output_shape(scope, output) for scope.item in range(length or 0)]
            scope.item = None
            shapes.append(None if length is None else each)
        return shapes

    def _output_shape(self, scope: Scope, output: Argument) -> Any:
        rule = self._output_shapes.get(output.name)
        shape = scope.evaluate(rule) if rule else None
        if rule and shape and any(size is not None and size < 0 for size in shape):
            raise RuleError(
                f"{output.name} would have a negative size: its shape is {rule.text}"
                + scope.explain(rule)
            )
        return shape

    def match_outputs(self, scope: Scope, shapes: Mapping[str, Any]) -> None:
        for name, length in self._lengths.items():
            if name in shapes and length.kind == "name" and length.value != "_":
                if scope.values.get(length.value) is None:  # The length depends on the data.
                    scope.values[length.value] = len(shapes[name])
                    scope.origins[length.value] = f"the length of {name}"
                wanted = scope.values[length.value]
                if isinstance(wanted, int) and wanted != len(shapes[name]):
                    raise RuleError(f"{name} has {len(shapes[name])} items, but must have {wanted}")
        rules = self._output_shapes.items()
        match_shapes(scope, [(name, rule, shapes[name]) for name, rule in rules if name in shapes])


def declared_rank(argument: Argument) -> int | None:
    """The rank that an argument's shape rule fixes, if it does."""
    rule = parse_shape(argument.shape) if argument.shape else None
    if rule is None or rule.kind == "if" or any(item.kind == "splat" for item in rule.children):
        return None
    return len(rule.children)
