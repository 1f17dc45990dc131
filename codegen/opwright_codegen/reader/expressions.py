"""Checks that an expression uses known names, and each in a way that fits its kind."""

from collections.abc import Mapping
from typing import Literal, TypeAlias

from opwright_codegen.diagnostics import suggestion
from opwright_codegen.model import Op
from opwright_runtime._language.functions import FUNCTIONS, SHAPE_FUNCTIONS
from opwright_runtime._language.syntax import Node, is_omitted

Kind: TypeAlias = Literal["int", "float", "bool", "string", "sizes", "list"]
NOUNS: dict[Kind, str] = {
    "int": "an integer",
    "float": "a float",
    "bool": "a condition",
    "string": "a string",
    "sizes": "several sizes",
    "list": "a list, of which rules read only len(...)",
}
_LITERALS: dict[type, Kind] = {int: "int", float: "float", bool: "bool", str: "string"}


class RuleMistakeError(Exception):
    pass


class Expressions:
    def __init__(self, op: Op, kinds: Mapping[str, Kind]) -> None:
        self._op = op
        self._kinds = kinds

    def expect(self, node: Node, *wanted: Kind) -> Kind:
        kind = self.kind(node)
        if kind not in wanted:
            hint = "; write one size as (n,)" if node.kind == "group" and "sizes" in wanted else ""
            raise RuleMistakeError(f"'{node.text}' is {NOUNS[kind]}, not {NOUNS[wanted[0]]}{hint}")
        return kind

    def kind(self, node: Node) -> Kind:
        children = node.children
        match node.kind:
            case "literal":
                return _LITERALS[type(node.value)]
            case "name":
                return self._name(node.value)
            case "call":
                return self._call(node)
            case "group":
                return self.kind(children[0])
            case "compare":
                return self._comparison(node)
            case "and" | "or" | "not":
                for child in children:
                    self.expect(child, "bool")
                return "bool"
            case "if":
                self.expect(children[1], "bool")
                if is_omitted(children[2]):
                    return self.expect(children[0], "bool")
                return self.expect(children[2], self.kind(children[0]))
            case "tuple":
                for child in children:
                    is_splat = child.kind == "splat"
                    self.expect(
                        child.children[0] if is_splat else child, "sizes" if is_splat else "int"
                    )
                return "sizes"
            case "item" | "slice":
                self.expect(children[0], "sizes")
                for child in children[1:]:
                    if not is_omitted(child):
                        self.expect(child, "int")
                return "int" if node.kind == "item" else "sizes"
            case "splat" | "at":
                raise RuleMistakeError(f"'{node.text}' belongs directly in a shape")
        return self._numbers(children)

    def _numbers(self, nodes: tuple[Node, ...]) -> Kind:
        kinds = [self.expect(node, "int", "float") for node in nodes]
        return "float" if "float" in kinds else "int"

    def _name(self, name: str) -> Kind:
        if name in self._kinds:
            return self._kinds[name]
        if any(x.name == name for x in self._op.inputs):
            raise RuleMistakeError(
                f"a rule can read the input '{name}' only if its shape says that it is a scalar "
                "or a vector of integers"
            )
        if any(x.name == name for x in self._op.attrs):
            raise RuleMistakeError(f"a rule cannot read an attr of the type that '{name}' has")
        if name.lower() in ("none", "null"):
            raise RuleMistakeError(f"rules have no '{name}'; name the size, or ask given(...)")
        raise RuleMistakeError(f"nothing binds '{name}'{suggestion(name, self._kinds)}")

    def _comparison(self, node: Node) -> Kind:
        first = self.kind(node.children[0])
        if first in ("int", "float", "list") or set(node.value) - {"==", "!="}:
            self._numbers(node.children)
        else:
            for child in node.children[1:]:
                self.expect(child, first)
        return "bool"

    def _call(self, node: Node) -> Kind:
        name, arguments = node.value, node.children
        known = [*FUNCTIONS, *SHAPE_FUNCTIONS, "given"]
        if name not in known:
            raise RuleMistakeError(f"there is no function '{name}'{suggestion(name, known)}")
        if name in ("min", "max") and len(arguments) > 1:
            return self._numbers(arguments)
        if name == "broadcast" and arguments:
            for argument in arguments:
                self.expect(argument, "sizes")
            return "sizes"
        if len(arguments) != 1:
            raise RuleMistakeError(f"{name}(...) takes one argument")
        if name == "abs":
            return self._numbers(arguments)
        if name in FUNCTIONS:
            self.expect(arguments[0], "sizes", "list" if name == "len" else "sizes")
            return "int"
        if name == "given":
            names = [x.name for x in self._op.inputs if x.optional]
            names += [x.name for x in self._op.attrs if x.optional]
            noun = "an optional input or attr"
        else:
            names, noun = [x.name for x in self._op.inputs if not x.is_list], "a single input"
        if arguments[0].text not in names:
            hint = suggestion(arguments[0].text, names)
            raise RuleMistakeError(f"{name}(...) takes the name of {noun}{hint}")
        return "bool" if name == "given" else "sizes" if name == "shape" else "int"
