"""The type annotations and defaults of one op, as one module must write them."""

from collections.abc import Sequence
from typing import Any

from opwright_codegen.model import Argument, Attr, Op, Project, ShapeValue, Tensor
from opwright_codegen.prose import describe_letters
from opwright_codegen.targets.python.habits import omits_absent, output_helpers
from opwright_codegen.targets.python.imports import Imports
from opwright_codegen.targets.python.parameters import Kind, Parameter, is_required
from opwright_codegen.targets.python.text import literal
from opwright_runtime._language import dtypes
from opwright_runtime._language.rules import declared_rank

_LETTERS = ("T", "U", "V")
_SCALAR_TYPES = {"bool": "bool_", "string": "object_", **dict.fromkeys(dtypes.QUANTIZED, "void")}
_ATTR_TYPES = {"int": "int", "float": "float", "bool": "bool", "string": "str"}
_ATTR_TYPES |= {"shape": "ShapeLike", "tensor": "TensorLike", "function": "FunctionLike"}
_ATTR_TYPES["value"] = "Any"
_ALIASES = {
    "TensorLike": "an array, a nested list or a scalar",
    "DTypeOf": "a NumPy dtype, its scalar type or its name",
    "ShapeLike": 'a sequence of sizes, with `None` for an unknown one, or `"unknown"`',
    "FunctionLike": 'a function, or its `"module:name"`',
}


def plain_value(value: Any) -> Any:
    """An attr's value from the model, as Python's own types."""
    if isinstance(value, ShapeValue):
        return "unknown" if value.dims is None else value.dims
    if isinstance(value, Tensor):
        return value.nested()
    return tuple(map(plain_value, value)) if isinstance(value, tuple) else value


def _letters(op: Op) -> dict[str | None, str]:
    """Only a variable that ties an output to an argument is worth a letter."""
    carried = dict.fromkeys(
        x.type
        for x in op.outputs
        if not x.opaque
        and x.form != "mixed"
        and (variable := op.variable(x))
        and len(variable.dtypes) > 1
        and not variable.promote
    )
    return dict(zip(carried, _LETTERS, strict=False))


def legend(op: Op, signature: str) -> str:
    """What the letters and the aliases in a signature mean."""
    letters = {name: x for name, x in _letters(op).items() if name}
    aliases = [f"`{x}` is {meaning}." for x, meaning in _ALIASES.items() if x in signature]
    return " ".join(filter(None, [describe_letters(letters), *aliases]))


class Annotations:
    def __init__(self, project: Project, op: Op, imports: Imports) -> None:
        self._project, self._op, self._imports = project, op, imports
        self._letters = _letters(op)

    def generics(self) -> list[str]:
        return [self._imports[letter] for letter in self._letters.values()]

    def _generic(self, name: str, variable: str | None) -> str:
        letter = self._letters.get(variable)
        return f"{self._imports[name]}[{self._imports[letter]}]" if letter else self._imports[name]

    def parameter(self, parameter: Parameter) -> str:
        """The annotation, and the default if there is one."""
        argument = parameter.argument
        if argument is None:
            array = f"{self._imports['NDArray']}[{self._imports['Any']}]"
            several = f"{self._imports['tuple']}[{array} | None, ...]"
            return f"{array if len(self._op.outputs) == 1 else several} | None = None"
        text = self._attr(argument) if isinstance(argument, Attr) else self._input(argument)
        if parameter.kind is Kind.SPREAD:
            return text
        if argument.is_list:
            one = f"{text} | " if isinstance(argument, Attr) and argument.single else ""
            text = f"{one}{self._imports['Sequence']}[{text}]"
        if is_required(self._op, argument):
            return text
        default = shown_default(self._op, argument)
        if default is None or (isinstance(argument, Attr) and argument.nullable):
            text += " | None"
        return f"{text} = {literal(default, self._imports['float'])}"

    def _input(self, argument: Argument) -> str:
        if argument.opaque:
            return self._imports.opaque(argument.opaque)
        return self._generic("TensorLike", argument.type)

    def _attr(self, attr: Attr) -> str:
        if attr.type == "dtype":
            return self._generic("DTypeOf", attr.name)
        if attr.one_of and attr.type == "string":
            return f"{self._imports['Literal']}{literal(list(attr.one_of))}"
        return self._imports[_ATTR_TYPES[attr.type]]

    def output(self, output: Argument, *, erased: bool = False) -> str:
        imports, op = self._imports, self._op
        helpers = output_helpers(self._project, op, output)
        if output.opaque:
            text = imports.opaque(output.opaque)
        else:
            letter = None if erased else self._letters.get(output.type)
            scalar = imports[letter] if letter else self._scalar(op.dtypes(output))
            text = f"{imports['NDArray']}[{scalar}]"
            if "builtin_scalar" in helpers:
                contents = dict.fromkeys(map(_builtin_of, op.dtypes(output)))
                scalar = " | ".join(imports[name] for name in contents)
            if {"builtin_scalar", "numpy_scalar"}.intersection(helpers):
                text = scalar if declared_rank(output) == 0 else f"{text} | {scalar}"
        if output.is_list:
            is_tuple = "as_tuple" in helpers
            text = f"{imports['tuple']}[{text}, ...]" if is_tuple else f"{imports['list']}[{text}]"
        return f"{text} | None" if output.optional else text

    def _scalar(self, allowed: Sequence[str]) -> str:
        if len(allowed) > 1 or allowed == ("bfloat16",):
            return self._imports["Any"]
        return f"{self._imports['np']}.{_SCALAR_TYPES.get(allowed[0], allowed[0])}"

    def result(self, result_class: str | None, *, erased: bool = False) -> str:
        """What the op gives, with a place for every output."""
        if result_class is None:
            return self.output(self._op.outputs[0], erased=erased) if self._op.outputs else "None"
        generics = [self._imports["Any"] for _ in self._letters] if erased else self.generics()
        return f"{result_class}[{', '.join(generics)}]" if generics else result_class

    def returns(self, result_class: str | None) -> str:
        """What the function gives."""
        whole = self.result(result_class)
        return (
            f"{whole} | {self._imports['Any']}" if omits_absent(self._project, self._op) else whole
        )


def shown_default(op: Op, argument: Argument | Attr) -> Any:
    """The default in a signature. None stands in for one that a caller could change in place."""
    is_checked = isinstance(argument, Attr) and op.role(argument) == "checked"
    default = plain_value(argument.default)
    is_mutable = isinstance(default, list) or (
        argument.type == "tensor" and isinstance(argument, Attr)
    )
    is_nullable = isinstance(argument, Attr) and argument.nullable
    return None if is_checked or (is_mutable and not is_nullable) else default


def _builtin_of(dtype: str) -> str:
    kinds = (kind for kind in ("bool", "int", "float", "complex") if kind in dtype)
    return next(kinds, "bytes")
