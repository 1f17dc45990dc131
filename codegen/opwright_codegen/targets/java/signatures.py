"""The Java types in an op's class: its generics, its factories, its options and its fields."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

from opwright_codegen.model import Argument, Attr, Op
from opwright_codegen.targets.java.imports import Use, tensor_class
from opwright_codegen.targets.java.names import parameter_name
from opwright_codegen.targets.java.roles import (
    declared_type,
    is_float,
    is_open,
    options_of,
    parameters_of,
)
from opwright_codegen.targets.java.text import angled, call
from opwright_codegen.views.lowering import takes_literal
from opwright_runtime.language import dtypes

_LETTERS = "TUVWXYZABCDEFGHIJKLMNOPQRS"
_NUMBERS = frozenset(dtypes.REAL + dtypes.QUANTIZED)
# The runtime has a class for every dtype, but tensorflow/java's signatures name only these.
_NAMED_DTYPES = frozenset({"string", "bool", "uint8", "int32", "int64", *dtypes.FLOAT})
_BOXED = {
    "int": "Long",
    "float": "Float",
    "bool": "Boolean",
    "string": "String",
    "dtype": "DataType",
    "shape": "Shape",
    "tensor": "Tensor",
    "function": "ConcreteFunction",
    "value": "Object",
}
_FAMILIES = {"TFloating": dtypes.FLOAT, "TIntegral": dtypes.INTEGER, "TNumber": _NUMBERS}
# Each required attr that takes one item or a list doubles the factories. The rest take `Object`.
_MOST_OVERLOADED = 3
_PRIMITIVE = {"int": "long", "float": "float", "bool": "boolean"}


class Generics:
    """The letters that stand for an op's type variables."""

    def __init__(self, op: Op) -> None:
        self.op = op
        # No letter can stand for these, since no parameter's type says what they come to.
        self._derived = {x.type for x in (*op.inputs, *op.outputs) if op.is_derived(x)}
        on_inputs, on_outputs = self._variables(op.inputs), self._variables(op.outputs)
        unused = [name for name, attr in op.variables.items() if not attr.is_list]
        unused = [name for name in unused if name not in self._derived]
        uses = Counter(on_inputs)
        # A variable takes its letter even if it then turns into a wildcard.
        self.letters = {
            name: _LETTERS[i % len(_LETTERS)] + str(i // len(_LETTERS) or "")
            for i, name in enumerate(dict.fromkeys(on_inputs + on_outputs + unused))
            if uses[name] != 1 or name in on_outputs
        }
        self.of_class = self.on(op.outputs)
        self.of_inputs = self.on(op.inputs)

    def _variables(self, arguments: Iterable[Argument]) -> list[str]:
        plain = (declared_type(x) for x in arguments if not x.opaque and x.form != "mixed")
        variables = (name for name in plain if name is not None and name in self.op.variables)
        return [name for name in variables if name not in self._derived]

    def on(self, arguments: Iterable[Argument]) -> list[str]:
        """The variables with letters that these arguments use, in order."""
        return [x for x in dict.fromkeys(self._variables(arguments)) if x in self.letters]

    def is_wildcard(self, argument: Argument) -> bool:
        if argument.opaque or argument.form == "mixed":
            return True
        if is_open(self.op, argument):
            return len(self.op.dtypes(argument)) > 1
        return declared_type(argument) not in {*self.letters, *_NAMED_DTYPES}


class Parameter(NamedTuple):
    type: str
    name: str
    argument: Argument | Attr | None  # None for the options


@dataclass(frozen=True)
class Factory:
    """A `create` method. Its parameters leave out the scope."""

    variables: tuple[str, ...]
    generics: str
    returns: str
    parameters: tuple[Parameter, ...]
    defaults: Mapping[str, str]  # the dtypes that it fills in, by variable

    def declaration(self, modifiers: str, name: str, first: Iterable[str], tail: str = "") -> str:
        head = " ".join(filter(None, [modifiers, self.generics, self.returns, name]))
        return call(head, [*first, *(f"{x.type} {x.name}" for x in self.parameters)], tail, 2)


class Types:
    """An op's types as one file spells them."""

    def __init__(self, generics: Generics, use: Use) -> None:
        self._generics, self._op, self._use = generics, generics.op, use
        self._letters = generics.letters

    def declared(self, variables: Iterable[str]) -> str:
        """`<T extends TNumber, U extends TType>`."""
        bounds = ((x, self._bound(self._op.variables[x].dtypes)) for x in variables)
        return angled([f"{self._letters[x]} extends {bound}" for x, bound in bounds])

    def item(self, argument: Argument) -> str:
        """An input that is no list, or one item of a list."""
        return f"{self._use('Operand')}<{self._element(argument)}>"

    def operand(self, argument: Argument) -> str:
        operand = self.item(argument)
        if argument.is_list and self._op.is_promoted(argument):
            operand = f"? extends {operand}"
        return f"{self._use('Iterable')}<{operand}>" if argument.is_list else operand

    def output(self, argument: Argument) -> str:
        element = self._element(argument)
        if self._is_derived(argument):
            element = self._closest(argument)
            if self._generics.is_wildcard(argument):
                element = f"? extends {element}"
        output = f"{self._use('Output')}<{element}>"
        return f"{self._use('List')}<{output}>" if argument.is_list else output

    def sole_element(self) -> str:
        """The dtype of a class that is itself an operand, or a list of them."""
        (output,) = self._op.outputs
        if self._is_derived(output):
            return self._closest(output)
        return self._use("TType") if self._generics.is_wildcard(output) else self._element(output)

    def _is_derived(self, output: Argument) -> bool:
        return is_open(self._op, output) and not output.opaque and output.form != "mixed"

    def _closest(self, output: Argument) -> str:
        """The narrowest class or interface that has every dtype of a derived output."""
        possible = self._op.dtypes(output)
        if len(possible) == 1:
            return self._use(tensor_class(possible[0]))
        families = (name for name, members in _FAMILIES.items() if set(possible) <= set(members))
        return self._use(next(families, "TType"))

    def interface(self) -> str | None:
        if len(self._op.outputs) != 1:
            return None
        operand = f"{self._use('Operand')}<{self.sole_element()}>"
        return f"{self._use('Iterable')}<{operand}>" if self._op.outputs[0].is_list else operand

    def setters(self, option: Argument | Attr) -> list[str]:
        """The parameter of each overload. `Options` has no generics, so letters are wildcards."""
        use = self._use
        if isinstance(option, Argument):
            element = self._element(option)
            if self._generics.on([option]):
                element = self._wildcard(self._op.dtypes(option))
            operand = f"{use('Operand')}<{element}>"
            return [f"{use('Iterable')}<? extends {operand}>" if option.is_list else operand]
        item = self._item(option, self._wildcard(option.dtypes) if option.type == "dtype" else "")
        wide = [self._wide(option)] if option.type == "float" else []
        if not option.is_list:
            return [item, *wide]
        wide += [f"{use('Number')}..."] if wide else []
        if option.single:
            wide = [item, *wide, use("Number")] if wide else [item]
        # An array of any other generic type would be unchecked.
        return [f"{use('List')}<{item}>", f"{self._item(option, '?')}...", *wide]

    def _wide(self, attr: Attr) -> str:
        """What a float attr takes besides a `Float`, in an overload that erasure keeps apart."""
        number = self._use("Number")
        return f"{self._use('Iterable')}<? extends {number}>" if attr.is_list else number

    def field(self, attr: Attr) -> str:
        is_primitive = attr.type in _PRIMITIVE and (attr.is_list or not attr.may_be_absent)
        item = _PRIMITIVE[attr.type] if is_primitive else self._use(_BOXED[attr.type])
        return f"{item}[]" if attr.is_list else item

    def factories(self, owner: str, options: str) -> list[Factory]:
        """The full one, and one without the dtypes that have defaults, if there are any.

        Each is then repeated for any `Number` in place of floats, for a number in place of an input
        that promotes, and for one item in place of a list that it may stand for.
        """
        required = parameters_of(self._op)
        defaults = {
            x.name: x.default
            for x in required
            if isinstance(x, Attr) and x.type == "dtype" and x.default and not x.is_list
        }
        factories = [self._factory(owner, options, required, {})]
        if defaults:
            rest = [x for x in required if x.name not in defaults]
            factories.append(self._factory(owner, options, rest, defaults))
        if any(map(is_float, required)):
            factories += [self._widened(x) for x in factories]
        factories += [overload for x in factories for overload in self._with_numbers(x)]
        overloads = (overload for x in factories for overload in self._with_single_items(x))
        return list({x.parameters: x for x in overloads}.values())

    def _with_numbers(self, factory: Factory) -> list[Factory]:
        """An overload for each input that may be a plain number, as in `multiply(x, 2)`."""
        return [
            replace(
                factory,
                parameters=tuple(
                    x._replace(type=self._use("Number")) if x is chosen else x
                    for x in factory.parameters
                ),
            )
            for chosen in factory.parameters
            if isinstance(chosen.argument, Argument)
            and takes_literal(self._op, chosen.argument)
            and not self._generics.on([chosen.argument])
        ]

    def _with_single_items(self, factory: Factory) -> list[Factory]:
        singles = [x for x in factory.parameters if getattr(x.argument, "single", None)]

        def choices(x: Parameter) -> list[Parameter]:
            if x not in singles:
                return [x]
            if x in singles[_MOST_OVERLOADED:]:
                return [x._replace(type=self._use("Object"))]
            item = x.type.partition("<")[2].removeprefix("? extends ").removesuffix(">")
            return [x, x._replace(type=item)]

        return [replace(factory, parameters=x) for x in product(*map(choices, factory.parameters))]

    def _widened(self, factory: Factory) -> Factory:
        parameters = (
            x._replace(type=self._wide(x.argument)) if is_float(x.argument) else x
            for x in factory.parameters
        )
        return replace(factory, parameters=tuple(parameters))

    def _factory(
        self, owner: str, options: str, arguments: list[Argument | Attr], defaults: dict[str, str]
    ) -> Factory:
        generics = self._generics
        used = generics.on(x for x in arguments if isinstance(x, Argument))
        used += [x.name for x in arguments if isinstance(x, Attr) and x.name in self._letters]
        ordered = used + generics.of_class if defaults else generics.of_class + used
        variables = tuple(x for x in dict.fromkeys(ordered) if x not in defaults)
        results = [
            self._use(tensor_class(defaults[x])) if x in defaults else self._letters[x]
            for x in generics.of_class
        ]
        parameters = [Parameter(self._parameter(x), parameter_name(x), x) for x in arguments]
        if options_of(self._op):
            parameters.append(Parameter(f"{options}...", "options", None))
        return Factory(
            variables, self.declared(variables), owner + angled(results), (*parameters,), defaults
        )

    def _parameter(self, argument: Argument | Attr) -> str:
        if isinstance(argument, Argument):
            return self.operand(argument)
        if not argument.is_list:
            return self._item(argument, self._letters.get(argument.name, ""))
        wildcard = self._wildcard(argument.dtypes) if argument.type == "dtype" else ""
        return f"{self._use('List')}<{self._item(argument, wildcard)}>"

    def _item(self, attr: Attr, element: str) -> str:
        if attr.type == "dtype":
            return f"{self._use('Class')}<{element}>"
        return self._use(_BOXED[attr.type])

    def _element(self, argument: Argument) -> str:
        name = declared_type(argument) or ""
        if argument.form == "mixed":
            return "?"
        if self._op.is_promoted(argument):  # bools are promoted too, and they are no TNumber
            return f"? extends {self._use('TType')}"
        if argument.opaque or name in dtypes.ALL:
            named = not argument.opaque and name in _NAMED_DTYPES
            return self._use(tensor_class(name)) if named else f"? extends {self._use('TType')}"
        return self._letters.get(name) or self._wildcard(self._op.dtypes(argument))

    def _wildcard(self, allowed: Iterable[str]) -> str:
        return f"? extends {self._bound(allowed)}"

    def _bound(self, allowed: Iterable[str]) -> str:
        return self._use("TNumber" if _NUMBERS.issuperset(allowed) else "TType")
