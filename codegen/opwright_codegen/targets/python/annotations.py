"""The type annotations and defaults of one op, as one module must write them."""

from typing import Any

from opwright_codegen.model import Argument, Attr, Op, ShapeValue, Tensor
from opwright_codegen.prose import describe_letters
from opwright_codegen.targets.python.imports import Imports
from opwright_codegen.targets.python.text import literal
from opwright_runtime._language import dtypes

_LETTERS = ("T", "U", "V")
_SCALAR_TYPES = {"bool": "bool_", "string": "object_", **dict.fromkeys(dtypes.QUANTIZED, "void")}
_ATTR_TYPES = {"int": "int", "float": "float", "bool": "bool", "string": "str"}
_ATTR_TYPES |= {"shape": "ShapeLike", "tensor": "TensorLike", "function": "FunctionLike"}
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
        if not x.opaque and x.form != "mixed" and op.variable(x) and len(op.dtypes(x)) > 1
    )
    return dict(zip(carried, _LETTERS, strict=False))


def legend(op: Op, signature: str) -> str:
    """What the letters and the aliases in a signature mean."""
    letters = {name: x for name, x in _letters(op).items() if name}
    aliases = [f"`{x}` is {meaning}." for x, meaning in _ALIASES.items() if x in signature]
    return " ".join(filter(None, [describe_letters(letters), *aliases]))


class Annotations:
    def __init__(self, op: Op, imports: Imports) -> None:
        self._op, self._imports = op, imports
        self._letters = _letters(op)

    def generics(self) -> list[str]:
        return [self._imports[letter] for letter in self._letters.values()]

    def _generic(self, name: str, variable: str | None) -> str:
        letter = self._letters.get(variable)
        return f"{self._imports[name]}[{self._imports[letter]}]" if letter else self._imports[name]

    def parameter(self, argument: Argument | Attr) -> str:
        """The annotation, and the default if there is one."""
        text = self._attr(argument) if isinstance(argument, Attr) else self._input(argument)
        if argument.is_list:
            text = f"{self._imports['Sequence']}[{text}]"
        if isinstance(argument, Argument):
            return f"{text} | None = None" if argument.optional else text
        if is_required(self._op, argument):
            return text
        if (
            argument.default is None
            or argument.type == "tensor"
            or self._op.role(argument) == "checked"
        ):
            return f"{text} | None = None"
        return f"{text} = {literal(plain_value(argument.default), self._imports['float'])}"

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
        imports, allowed = self._imports, self._op.dtypes(output)
        if output.opaque:
            text = imports.opaque(output.opaque)
        elif len(allowed) == 1 and allowed != ("bfloat16",):
            text = (
                f"{imports['NDArray']}[{imports['np']}.{_SCALAR_TYPES.get(allowed[0], allowed[0])}]"
            )
        else:
            letter = None if erased else self._letters.get(output.type)
            text = f"{imports['NDArray']}[{imports[letter or 'Any']}]"
        text = f"{imports['list']}[{text}]" if output.is_list else text
        return f"{text} | None" if output.optional else text

    def returns(self, result_class: str | None, *, erased: bool = False) -> str:
        if result_class is None:
            return self.output(self._op.outputs[0], erased=erased) if self._op.outputs else "None"
        generics = [self._imports["Any"] for _ in self._letters] if erased else self.generics()
        return f"{result_class}[{', '.join(generics)}]" if generics else result_class


def is_required(op: Op, argument: Argument | Attr) -> bool:
    if isinstance(argument, Argument):
        return not argument.optional
    return argument.required and op.role(argument) == "given"
