"""Prints the expressions of rules as Python.

To the interpreter, an absent argument makes an expression unknown, and a condition that is unknown
is not broken. Here such a rule gets a guard, as in `if k is not None and k < 1`. Where a guard
would not mean quite the same, `present(k)` leaves a call without `k` to the interpreter.
"""

from collections import ChainMap
from collections.abc import Sequence
from itertools import pairwise

from opwright_codegen.model import Argument, Op
from opwright_codegen.reader.expressions import Expressions
from opwright_codegen.targets.python.checks.code import (
    Binding,
    Code,
    all_of,
    any_of,
    called,
    chained,
    compared,
    either,
    is_not_none,
    negated,
    tupled,
)
from opwright_codegen.targets.python.checks.variables import (
    NotPrintableError,
    Point,
    Variables,
    given,
)
from opwright_codegen.targets.python.text import literal
from opwright_runtime.language.functions import FUNCTIONS, OF_NAMES, SHAPE_FUNCTIONS, Kind
from opwright_runtime.language.syntax import Node, is_omitted, parse_shape

_OPERATORS = {"+": "add", "-": "sub", "*": "mul", "//": "floordiv", "%": "mod", "negate": "neg"}
_NEVER_FAILING = ("len", "sum", "prod", "abs", "given", "is_list", *SHAPE_FUNCTIONS)
# These give no negative size unless their first argument has one.
_KEEPING_SIGNS = ("reduced", "picked", "moved", "with_rank", "sum", "prod")


class ExpressionPrinter:
    def __init__(self, op: Op, variables: Variables) -> None:
        self._op, self._variables = op, variables

    def kind(self, node: Node, point: Point) -> Kind:
        kinds = self._variables.kinds
        wholes: dict[str, Kind] = {name: "sizes" for name in kinds if self.is_by_item(name)}
        seen = kinds if point.item else ChainMap(wholes, kinds)
        return Expressions(self._op.inputs, self._op.attrs, seen).kind(node)

    def is_by_item(self, name: str) -> bool:
        argument = self._variables.arguments.get(name)
        return name[0] == "_" or (isinstance(argument, Argument) and argument.is_list)

    def can_read(self, node: Node) -> bool:
        """Whether every name in it has a variable by now."""
        if node.kind == "name":
            return node.value in self._variables.values
        return _takes_names(node) or all(map(self.can_read, node.children))

    def is_certain(self, node: Node, point: Point) -> bool:
        """Whether it has a value at this point, whichever arguments are absent."""
        return self.can_read(node) and "present(" not in self.value(node, point).text

    def after(self, condition: Node, holds: bool, point: Point) -> Point:
        """The point at which a condition is known to be true, or to be false."""
        if condition.kind in ("group", "not"):
            return self.after(condition.children[0], holds == (condition.kind == "group"), point)
        point = self._variables.assuming(point, condition.text, holds)
        if condition.kind == ("and" if holds else "or"):
            for operand in condition.children:
                point = self.after(operand, holds, point)
        elif holds and condition.kind == "call" and condition.value == "given":
            point = self.once_given(condition.children[0].value, point)
        return point

    def once_given(self, name: str, point: Point) -> Point:
        return self._variables.assuming(point, given(name), True).knowing([name, given(name)])

    def value(self, node: Node, point: Point) -> Code:
        children = node.children
        match node.kind:
            case "literal":
                if is_omitted(node):
                    raise NotPrintableError
                return Code(literal(node.value))
            case "name":
                return self.name(node.value, point)
            case "group":
                return self.value(children[0], point)
            case "not":
                return negated(self.value(children[0], point))
            case "and" | "or":
                is_and = node.kind == "and"
                second = self.value(children[1], self.after(children[0], is_and, point))
                return (all_of if is_and else any_of)([self.value(children[0], point), second])
            case "if":
                then, condition, otherwise = children
                return either(
                    self.value(then, self.after(condition, True, point)),
                    self.value(condition, point),
                    self.value(otherwise, self.after(condition, False, point)),
                )
            case "compare":
                return self._comparison(node, point)
            case "tuple":
                return self.sizes(children, point)
            case "item" | "slice":
                ends = ["" if is_omitted(x) else self.value(x, point).text for x in children[1:]]
                whole = self.value(children[0], point).within(Binding.ATOM)
                return Code(f"{whole}[{':'.join(ends)}]")
            case "call":
                return self._call(node, point)
        return self._arithmetic(node, point)

    def name(self, name: str, point: Point) -> Code:
        if name not in self._variables.values:
            raise NotPrintableError
        text = self._needing(name, point)
        return Code(f"{text}[{point.item}]" if point.item and self.is_by_item(name) else text)

    def _needing(self, fact: str, point: Point) -> str:
        variable = self._variables.holder(fact)
        if fact in point.known:
            return variable
        if fact in self._variables.partly_bound:
            raise NotPrintableError
        return f"present({variable})"

    def sizes(self, items: Sequence[Node], point: Point) -> Code:
        if len(items) == 1 and items[0].kind == "splat":
            return self.value(items[0].children[0], point)
        texts = []
        for item in items:
            size = self.value(size_of(item), point)
            texts.append(f"*{size.within(Binding.ATOM)}" if item.kind == "splat" else size.text)
        return tupled(texts)

    def _comparison(self, node: Node, point: Point) -> Code:
        operands = [self.value(child, point) for child in node.children]
        if len(operands) == 2:
            has_floats = "float" in {
                self.kind(x, point) for x in node.children if x.kind != "tuple"
            }
            return compared(operands[0], node.value[0], operands[1], has_floats)
        if not any(self.may_fail(child, point) for child in node.children[2:]):
            return chained(operands, node.value)
        # Python would stop at the first pair that is out of order, but a later operand must fail.
        pairs = zip(pairwise(operands), node.value, strict=True)
        each = [f"({compared(left, symbol, right)})" for (left, right), symbol in pairs]
        return Code(" & ".join(each), Binding.COMPARISON)

    def _arithmetic(self, node: Node, point: Point) -> Code:
        operands = [self.value(child, point) for child in node.children]
        if self.kind(node, point) == "sizes":
            return called("size_by_size", f"operator.{_OPERATORS[node.kind]}", *operands)
        if node.kind == "negate":
            return -operands[0]
        binding = Binding.SUM if node.kind in "+-" else Binding.PRODUCT
        left, right = operands[0].within(binding), operands[1].within(binding + 1)
        return Code(f"{left} {node.kind} {right}", binding)

    def _call(self, node: Node, point: Point) -> Code:
        function, children = node.value, node.children
        if function == "given":
            return is_not_none(self._variables.of(children[0].value))
        if function == "is_list":
            attr = self._needing(given(children[0].value), point)
            return compared(called("type", attr), "is", Code("tuple"))
        if function == "common_shape":
            return called("broadcast", *(self._shapes_of(x.value, point) for x in children))
        if function in SHAPE_FUNCTIONS:
            return self._of_shape(function, children[0].value, point)
        arguments = [self._argument(function, i, child, point) for i, child in enumerate(children)]
        is_size_by_size = function in ("abs", "min", "max") and self.kind(node, point) == "sizes"
        if is_size_by_size:
            return called("size_by_size", function, *arguments)
        return called(function, *arguments)

    def _argument(self, function: str, place: int, node: Node, point: Point) -> Code:
        record = FUNCTIONS[function]
        argument = self._variables.arguments.get(node.value) if node.kind == "name" else None
        if argument and place in record.may_be_absent:
            point = point.knowing([argument.name, given(argument.name)])
        takes_axes = place == 1 and record.parameters[1:2] == ("axes",)
        if takes_axes and argument and self.is_one_or_several(argument.name):
            return Code(self._needing(given(argument.name), point))
        return self.value(node, point)

    def is_one_or_several(self, name: str) -> bool:
        """Whether it is an attr that holds one item or a tuple, and that no shape can bind."""
        is_kept = getattr(self._variables.arguments.get(name), "single", None) == "kept"
        return is_kept and name not in names_in_shapes(self._op)

    def _of_shape(self, function: str, name: str, point: Point) -> Code:
        argument, variable = self._variables.arguments[name], self._needing(given(name), point)
        assert isinstance(argument, Argument)
        if not argument.is_list:
            return measure(function, argument, variable)
        return Code(f"tuple([{measure(function, argument, 'item')} for item in {variable}])")

    def _shapes_of(self, name: str, point: Point) -> Code:
        """What an input adds to the arguments of `broadcast`. An absent one adds nothing."""
        argument, variable = self._variables.arguments[name], self._variables.of(name)
        assert isinstance(argument, Argument)
        is_there = given(name) in point.known
        if argument.is_list:
            items = variable if is_there else f"{variable} or ()"
            return Code(f"*[{measure('shape', argument, 'item')} for item in {items}]")
        shape = measure("shape", argument, variable)
        return shape if is_there else either(shape, is_not_none(variable), Code("()"))

    def broken(self, condition: Node, point: Point) -> Code:
        """Holds where the interpreter would find the condition false."""
        children = condition.children
        if condition.kind == "group":
            return self.broken(children[0], point)
        if condition.kind == "and":
            first, second = children
            is_true = self.is_certain(first, point)  # Otherwise it may only be unknown.
            later = self.after(first, True, point) if is_true else point
            return any_of([self.broken(first, point), self.broken(second, later)])
        if condition.kind == "or":
            first, second = children
            later = self.after(first, False, point)
            if self.is_certain(first, point) or self.may_fail(second, point):
                return all_of([negated(self.value(first, point)), self.broken(second, later)])
            return all_of([self.broken(first, point), self.broken(second, later)])
        if condition.kind == "if":
            then, test, otherwise = children
            guards, point = self.guards([test], point)
            if_true = self.broken(then, self.after(test, True, point))
            if is_omitted(otherwise):
                return all_of([*guards, self.value(test, point), if_true])
            if_false = self.broken(otherwise, self.after(test, False, point))
            return all_of([*guards, either(if_true, self.value(test, point), if_false)])
        guards, point = self.guards([condition], point)
        if condition.kind == "compare" and len(children) > 2:
            is_exact = self.is_certain(condition, point)
            if not is_exact or any(self.may_fail(child, point) for child in children):
                return all_of([*guards, any_of(self.broken(x, point) for x in _pairs(condition))])
        return all_of([*guards, negated(self.value(condition, point))])

    def guards(self, nodes: Sequence[Node], point: Point) -> tuple[list[Code], Point]:
        """The tests without which one of these is unknown, and the point at which they hold."""
        parts = [part for node in nodes for part in node.walk() if part.kind == "name"]
        names = dict.fromkeys(fact for x in parts for fact in (x.value, given(x.value)))
        facts = [
            fact
            for fact in names
            if fact not in point.known and self._any_unknown(nodes, fact, point)
        ]
        guards = []
        for fact in facts:
            if fact not in point.known:
                guards.append(self._guard(fact))
                point = self._once(fact, point)
        return guards, point

    def _guard(self, fact: str) -> Code:
        if fact in self._variables.partly_bound:
            raise NotPrintableError
        is_attr = self.is_one_or_several(fact)
        return is_not_none(self._variables.of(fact) if is_attr else self._variables.holder(fact))

    def _once(self, fact: str, point: Point) -> Point:
        name = fact.removeprefix("given(").removesuffix(")")
        is_argument = name in self._variables.arguments and name not in names_in_shapes(self._op)
        if is_argument or name != fact:
            return self.once_given(name, point)
        return self._variables.assuming(point, f"{name} is not None", True).knowing([name])

    def _any_unknown(self, nodes: Sequence[Node], fact: str, point: Point) -> bool:
        """Whether, without this fact, one of them is unknown and none of them can fail."""
        unknown = [self._is_unknown(node, fact, point) for node in nodes]
        others = [node for node, is_unknown in zip(nodes, unknown, strict=True) if not is_unknown]
        return any(unknown) and not any(self.may_fail(node, point) for node in others)

    def _is_unknown(self, node: Node, fact: str, point: Point) -> bool:
        children = node.children
        match node.kind:
            case "name":
                return bool(node.value == fact)
            case "call" if node.value in SHAPE_FUNCTIONS:
                return given(children[0].value) == fact
            case "call" if node.value in OF_NAMES:
                return False
            case "call" if node.value in FUNCTIONS:
                optional = FUNCTIONS[node.value].may_be_absent
                children = tuple(
                    x for i, x in enumerate(children) if not (i in optional and x.kind == "name")
                )
            case "if":
                children = children[1:2]
            case "and" | "or":
                return all(self._is_unknown(child, fact, point) for child in children)
            case "compare" if len(children) > 2:
                return all(self._is_unknown(pair, fact, point) for pair in _pairs(node))
            case "compare" if node.value == ("in",) and children[1].kind != "tuple":
                # Nothing is among no sizes, not even what is unknown.
                return self._any_unknown(children[1:], fact, point) and not self.may_fail(
                    children[0], point
                )
            case "tuple":
                if not any(
                    x.kind == "splat" and self._is_unknown(x, fact, point) for x in children
                ):
                    return False
        return self._any_unknown(children, fact, point)

    def may_fail(self, node: Node, point: Point) -> bool:
        """Whether the interpreter could refuse a call as it works this out."""
        if node.kind == "call":
            is_of_numbers = node.value in ("min", "max") and len(node.children) > 1
            is_safe = node.value in _NEVER_FAILING or (
                is_of_numbers and self.kind(node, point) != "sizes"
            )
        elif node.kind in ("//", "%"):
            is_safe = node.children[1].kind == "literal" and node.children[1].value != 0
        elif node.kind in _OPERATORS:
            is_safe = self.kind(node, point) != "sizes"
        else:
            is_safe = node.kind != "item"
        if not is_safe or _takes_names(node):
            return not is_safe
        return any(self.may_fail(child, point) for child in node.children)

    def may_be_negative(self, node: Node) -> bool:
        children = node.children
        match node.kind:
            case "name":
                return node.value in self._variables.arguments
            case "call" if node.value in (*OF_NAMES, "len", "abs"):
                return False
            case "call" if node.value in _KEEPING_SIGNS:
                children = children[:1]
            case "call" if node.value == "max" and len(children) > 1:
                return all(map(self.may_be_negative, children))
            case "call" if node.value in ("inserted", "replaced"):
                children = children[::2]
            case "if":
                children = children[::2]
            case "item" | "slice" | "at":
                children = children[:1]
            case "-" | "negate":
                return True
        return any(map(self.may_be_negative, children))


def measure(function: str, argument: Argument, variable: str) -> Code:
    """The `shape`, `rank` or `size` of one array or opaque value."""
    if argument.opaque:
        return called(
            {"shape": "tuple", "rank": "len", "size": "prod"}[function], f"{variable}.shape"
        )
    return Code(f"{variable}.{'ndim' if function == 'rank' else function}")


def size_of(item: Node) -> Node:
    """An item of a shape, without its `*` or its `@`."""
    return item.children[0] if item.kind in ("splat", "at") else item


def names_in_shapes(op: Op) -> set[str]:
    """The names that stand alone in a shape, which binds them if they have no value."""
    shapes = [parse_shape(x.shape) for x in (*op.inputs, *op.outputs) if x.shape]
    names = set()
    while shapes:
        shape = shapes.pop()
        if shape.kind == "if":
            shapes += shape.children[::2]
        else:
            names |= {x.value for x in map(size_of, shape.children) if x.kind == "name"}
    return names


def _takes_names(node: Node) -> bool:
    return node.kind == "call" and node.value in OF_NAMES


def _pairs(chain: Node) -> list[Node]:
    pairs = zip(pairwise(chain.children), chain.value, strict=True)
    return [Node("compare", f"{a.text} {x} {b.text}", (a, b), (x,)) for (a, b), x in pairs]
