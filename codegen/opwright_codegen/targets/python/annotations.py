"""The type annotations and defaults of one op, as one module must write them."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from opwright_codegen.model import Argument, Attr, Op, Project, plain_value
from opwright_codegen.targets.python.dtype_cases import has_own_dtype
from opwright_codegen.targets.python.habits import gives_plain_tuple, omits_absent, output_helpers
from opwright_codegen.targets.python.imports import Imports
from opwright_codegen.targets.python.parameters import Parameter, is_required
from opwright_codegen.targets.python.text import literal
from opwright_codegen.views.prose import describe_letters
from opwright_runtime.language import dtypes
from opwright_runtime.language.rules import declared_rank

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


@functools.lru_cache(maxsize=4)  # An op is asked about many times in a row.
def _letters(op: Op, derived: bool = False) -> dict[str | None, str]:
    """Only a variable that ties an output to an argument is worth a letter.

    A named tuple has one for each `derived` dtype too, which overloads can fill in.
    """
    carried = dict.fromkeys(
        x.type
        for x in op.outputs
        if not x.opaque
        and x.form != "mixed"
        and len(op.dtypes(x)) > 1
        and (derived if has_own_dtype(op, x) else op.variable(x))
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
        """Those of the op's named tuple."""
        return [self._imports[letter] for letter in _letters(self._op, derived=True).values()]

    def field(self, output: Argument) -> str:
        """An output in the op's named tuple."""
        letter = _letters(self._op, derived=True).get(output.type)
        return self.output(output, scalar=letter and self._imports[letter])

    def _generic(self, name: str, variable: str | None) -> str:
        letter = self._letters.get(variable)
        return f"{self._imports[name]}[{self._imports[letter]}]" if letter else self._imports[name]

    def parameter(self, parameter: Parameter, narrowed: tuple[str, bool] | None = None) -> str:
        """The annotation, and the default if there is one.

        An overload gives the annotation of one item, and whether it may be left out.
        """
        argument = parameter.argument
        if argument is None:
            array = f"{self._imports['NDArray']}[{self._imports['Any']}]"
            several = f"{self._imports['tuple']}[{array} | None, ...]"
            return f"{array if len(self._op.outputs) == 1 else several} | None = None"
        if narrowed:
            text, may_omit = narrowed
        else:
            text = self._attr(argument) if isinstance(argument, Attr) else self._input(argument)
            may_omit = True
        if parameter.kind.stars:
            return text
        if isinstance(argument, Attr) and argument.kernel_default:
            return f"{self._imports['Any']} = ..."
        if argument.is_list:
            one = f"{text} | " if isinstance(argument, Attr) and argument.single else ""
            text = f"{one}{self._imports['Sequence']}[{text}]"
        if is_required(self._op, argument) or not may_omit:
            return text
        if narrowed and isinstance(argument, Attr):
            return f"{text} = ..."
        default = shown_default(self._op, argument)
        if default is None or (isinstance(argument, Attr) and argument.nullable):
            text += " | None"
        return f"{text} = {literal(default, self._imports['float'])}"

    def _input(self, argument: Argument) -> str:
        if argument.opaque:
            return self._imports.opaque(argument.opaque)
        if argument.loose:
            return self._imports["Any"]
        return self._generic("TensorLike", argument.type)

    def _attr(self, attr: Attr) -> str:
        if attr.type == "dtype":
            return self._generic("DTypeOf", attr.name)
        if attr.one_of and attr.type == "string":
            return f"{self._imports['Literal']}{literal(list(attr.one_of))}"
        return self._imports[_ATTR_TYPES[attr.type]]

    def output(
        self,
        output: Argument,
        *,
        scalar: str | None = None,
        array: str | None = None,
        has_axes: bool = False,
    ) -> str:
        """`scalar` is the type of its items, and `array` that of another library's tensor."""
        imports, op = self._imports, self._op
        helpers = output_helpers(self._project, op, output)
        if output.opaque:
            text = imports.opaque(output.opaque)
        elif array:
            text = array
        else:
            scalar = scalar or self.scalar(op.dtypes(output))
            text = f"{imports['NDArray']}[{scalar}]"
            if "builtin_scalar" in helpers:
                contents = dict.fromkeys(map(_builtin_of, op.dtypes(output)))
                scalar = " | ".join(imports[name] for name in contents)
            elif op.dtypes(output) == ("string",):
                scalar = imports["bytes"]
            if {"builtin_scalar", "numpy_scalar"}.intersection(helpers) and not has_axes:
                text = scalar if declared_rank(output) == 0 else f"{text} | {scalar}"
        if output.is_list:
            is_tuple = "as_tuple" in helpers
            text = f"{imports['tuple']}[{text}, ...]" if is_tuple else f"{imports['list']}[{text}]"
        may_be_none = output.optional and not omits_absent(self._project, op)
        return f"{text} | None" if may_be_none else text

    def scalar(self, allowed: Sequence[str]) -> str:
        if len(allowed) != 1 or allowed[0] == "bfloat16":
            return self._imports["Any"]
        return f"{self._imports['np']}.{_SCALAR_TYPES.get(allowed[0], allowed[0])}"

    def erased(self, result_class: str | None) -> str:
        """What the op gives for any dtypes, with a place for every output."""
        scalars = dict.fromkeys(self._op.outputs)
        return (
            self._named(result_class, scalars) if result_class else self.returns_of(None, scalars)
        )

    def returns(self, result_class: str | None) -> str:
        """What the function gives."""
        letters = {x: self._letters.get(x.type) for x in self._op.outputs}
        whole = self.returns_of(
            result_class, {x: v and self._imports[v] for x, v in letters.items()}
        )
        omits = omits_absent(self._project, self._op)
        return f"{whole} | {self._imports['Any']}" if omits else whole

    def returns_of(
        self,
        result_class: str | None,
        scalars: Mapping[Argument, str | None],
        has_axes: bool = False,
    ) -> str:
        """The same, given the outputs that are there, each with the type of its items."""
        if self._op.has_loose_result:
            return self._imports["Any"]
        is_short = len(scalars) < len(self._op.outputs) and omits_absent(self._project, self._op)
        if result_class is None or is_short or gives_plain_tuple(self._project, self._op):
            each = [self.output(x, scalar=text, has_axes=has_axes) for x, text in scalars.items()]
            several = len(each) > 1 and f"{self._imports['tuple']}[{', '.join(each)}]"
            return several or next(iter(each), "None")
        return self._named(result_class, scalars)

    def _named(self, result_class: str, scalars: Mapping[Argument, str | None]) -> str:
        by_type = {x.type: text for x, text in scalars.items()}
        generics = [
            by_type.get(x) or self._imports["Any"] for x in _letters(self._op, derived=True)
        ]
        return f"{result_class}[{', '.join(generics)}]" if generics else result_class


def shown_default(op: Op, argument: Argument | Attr) -> Any:
    """The default in a signature. None stands in for one that a caller could change in place."""
    if isinstance(argument, Attr) and argument.kernel_default:
        return ...
    is_checked = isinstance(argument, Attr) and op.role(argument) == "checked"
    default = plain_value(argument.default)
    is_mutable = isinstance(default, list) or (
        argument.type == "tensor" and isinstance(argument, Attr)
    )
    is_nullable = isinstance(argument, Attr) and argument.nullable
    return None if is_checked or (is_mutable and not (is_nullable or argument.loose)) else default


def _builtin_of(dtype: str) -> str:
    kinds = (kind for kind in ("bool", "int", "float", "complex") if kind in dtype)
    return next(kinds, "bytes")
