"""Checks that an expression uses known names, and each in a way that fits its kind."""

from collections.abc import Iterable, Mapping, Sequence

from opwright_codegen.console.diagnostics import suggestion
from opwright_codegen.model import Argument, Attr
from opwright_codegen.reader.spellings import is_flag
from opwright_runtime.language.functions import FUNCTIONS, OF_NAMES, Function, Kind
from opwright_runtime.language.syntax import Node, is_omitted

NOUNS: dict[Kind, str] = {
    "int": "an integer",
    "float": "a float",
    "bool": "a condition",
    "string": "a string",
    "sizes": "several sizes",
    "list": "a list, of which rules read only len(...)",
    "dtype": "one dtype",
    "choices": "a set of dtypes",
}
_LITERALS: dict[type, Kind] = {int: "int", float: "float", bool: "bool", str: "string"}
_ATTR_KINDS: dict[tuple[str, bool], Kind] = {
    ("int", False): "int",
    ("float", False): "float",
    ("bool", False): "bool",
    ("string", False): "string",
    ("shape", False): "sizes",
    ("int", True): "sizes",
}


class RuleMistakeError(Exception):
    pass


def attr_kinds(attrs: Iterable[Attr]) -> dict[str, Kind]:
    """The attrs that rules can read."""
    return {
        x.name: _ATTR_KINDS.get((x.type, x.is_list), "list")
        for x in attrs
        if x.is_list or (x.type, False) in _ATTR_KINDS
    }


class Expressions:
    def __init__(
        self,
        inputs: Sequence[Argument],
        attrs: Sequence[Attr],
        kinds: Mapping[str, Kind],
        functions: Mapping[str, Function] | None = None,
        strict: bool = False,
    ) -> None:
        """`strict` refuses `==` with a string that is none of the attr's choices, as `in` does."""
        self._inputs, self._attrs, self._kinds, self._strict = inputs, attrs, kinds, strict
        self._functions = {**FUNCTIONS, **(functions or {})}

    def expect(self, node: Node, *wanted: Kind) -> Kind:
        kind = self.kind(node)
        if kind not in wanted:
            hint = "; write one size as (n,)" if node.kind == "group" and "sizes" in wanted else ""
            hint = "; put * before it" if (kind, wanted) == ("sizes", ("int",)) else hint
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
                return self._membership(node) if "in" in node.value else self._comparison(node)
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
        return self._arithmetic(children)

    def _arithmetic(self, nodes: Sequence[Node]) -> Kind:
        kinds = [self.expect(node, "int", "float", "sizes") for node in nodes]
        if "sizes" in kinds and "float" in kinds:
            raise RuleMistakeError(f"'{nodes[kinds.index('float')].text}' is a float among sizes")
        return "sizes" if "sizes" in kinds else "float" if "float" in kinds else "int"

    def _name(self, name: str) -> Kind:
        if name in self._kinds:
            return self._kinds[name]
        if any(x.name == name for x in self._inputs):
            raise RuleMistakeError(
                f"a rule can read the input '{name}' only if its shape says that it is a scalar "
                f"or a vector of integers; for its shape, write shape({name})"
            )
        if any(x.name == name for x in self._attrs):
            raise RuleMistakeError(f"a rule cannot read an attr of the type that '{name}' has")
        hint = f"; write {name.lower()}" if is_flag(name) else suggestion(name, self._kinds)
        raise RuleMistakeError(f"nothing binds '{name}'{hint}")

    def _comparison(self, node: Node) -> Kind:
        first, *others = node.children
        kind = self.kind(first)
        is_numeric = kind in ("int", "float", "list") or set(node.value) - {"==", "!="}
        wanted: tuple[Kind, ...] = ("int", "float") if is_numeric else (kind,)
        for child in node.children if is_numeric else others:
            self.expect(child, *wanted)
        if self._strict:
            self._require_choices(first, others)
        return "bool"

    def _membership(self, node: Node) -> Kind:
        if len(node.value) > 1:
            raise RuleMistakeError(f"'{node.text}' chains 'in' with another comparison")
        item, among = node.children
        kind = self.expect(item, "int", "string", "dtype")
        if among.kind == "tuple" and kind != "int":
            for child in among.children:
                self.expect(child, kind)
            self._require_choices(item, among.children)
        elif kind == "string":
            raise RuleMistakeError(f"'{among.text}' is not several strings, as in ('a', 'b')")
        else:
            self.expect(among, "sizes" if kind == "int" else "choices")
        return "bool"

    def _require_choices(self, name: Node, compared: Sequence[Node]) -> None:
        for attr in self._attrs:
            if attr.name == name.text and attr.type == "string" and attr.one_of:
                for x in compared:
                    if x.kind == "literal" and x.value not in attr.one_of:
                        hint = suggestion(x.value, attr.one_of)
                        raise RuleMistakeError(f"{x.text} is not a choice of '{attr.name}'{hint}")

    def _call(self, node: Node) -> Kind:
        name, arguments = node.value, node.children
        known = [*self._functions, *OF_NAMES, "is_list"]
        if name not in known:
            raise RuleMistakeError(f"there is no function '{name}'{suggestion(name, known)}")
        if name not in self._functions:
            return self._of_names(name, arguments)
        if (name in ("min", "max") and len(arguments) > 1) or (name, len(arguments)) == ("abs", 1):
            return self._arithmetic(arguments)
        function = self._functions[name]
        parameters = function.parameters * (max(len(arguments), 1) if name == "broadcast" else 1)
        most, least = len(parameters), len(parameters) - function.optional
        if not least <= len(arguments) <= most:
            counts = " or ".join(map(str, dict.fromkeys([least, most])))
            wanted = "one argument" if most == 1 else f"{counts} arguments"
            raise RuleMistakeError(f"{name}(...) takes {wanted}")
        for argument, parameter in zip(arguments, parameters, strict=False):
            if parameter == "axes":
                self.expect(argument, "int", "sizes")
            else:
                self.expect(argument, parameter, "list" if name == "len" else parameter)
        return function.result

    def _of_names(self, function: str, arguments: Sequence[Node]) -> Kind:
        if len(arguments) != 1 and not (function == "common_shape" and arguments):
            raise RuleMistakeError(f"{function}(...) takes one argument")
        kind: Kind = "sizes" if function in ("shape", "common_shape") else "int"
        if function == "given":
            names = [x.name for x in self._inputs if x.optional and x.default is None]
            names += [x.name for x in self._attrs if x.may_be_absent]
            kind, noun = "bool", "an optional input or attr"
        elif function == "is_list":
            names = [x.name for x in self._attrs if x.single == "kept"]
            kind, noun = "bool", "an attr of type one_or_list(...)"
        elif function in ("common_shape", "size"):
            names, noun = [x.name for x in self._inputs], "an input"
            if any(x.is_list and x.name == arguments[0].text for x in self._inputs):
                kind = "sizes"
        else:
            names, noun = [x.name for x in self._inputs if not x.is_list], "a single input"
        for argument in arguments:
            if argument.text not in names:
                hint = suggestion(argument.text, names)
                raise RuleMistakeError(f"{function}(...) takes the name of {noun}{hint}")
        return kind
