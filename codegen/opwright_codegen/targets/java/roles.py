"""Where each input and attr appears in an op's class."""

import functools
from typing import TypeGuard

from opwright_codegen.model import Argument, Attr, Op

_CONVERTED = ("float", "value")


def is_option(argument: Argument | Attr) -> bool:
    """A dtype with a default is no option, since it decides the class's generics."""
    if isinstance(argument, Argument) or argument.type == "dtype":
        return argument.optional
    return not argument.required


def is_float(argument: Argument | Attr | None) -> TypeGuard[Attr]:
    return isinstance(argument, Attr) and argument.type == "float"


def conversion(attr: Argument | Attr) -> str:
    """The word in the name of the runtime's method that takes a caller's value for it."""
    return attr.type.capitalize() if isinstance(attr, Attr) and attr.type in _CONVERTED else ""


def declared_type(argument: Argument) -> str | None:
    """What the signature says. For an output with a dtype rule, the spec may name a variable."""
    setting = argument.naming("java").options.get("type")
    return str(setting.value) if setting else argument.type


def is_open(op: Op, argument: Argument) -> bool:
    """Whether its dtype is derived, and no letter stands for it."""
    return op.is_derived(argument) and declared_type(argument) == argument.type


def options_of(op: Op) -> list[Argument | Attr]:
    attrs = [x for x in op.attrs if x.type != "dtype" or op.role(x) != "implied"]
    arguments: list[Argument | Attr] = [*op.inputs, *attrs]
    return list(filter(is_option, arguments))


def parameters_of(op: Op) -> list[Argument | Attr]:
    """What `create` takes between the scope and the options."""
    return [x for x in op.arguments if not is_option(x)]


def is_field(op: Op, attr: Attr) -> bool:
    """Whether `Inputs` has it."""
    return attr.type != "function" and attr.name not in _lengths(op)


@functools.lru_cache(1)  # it is asked for each attr in turn
def _lengths(op: Op) -> set[str | None]:
    return {x.length for x in (*op.inputs, *op.outputs)}


def is_shown(op: Op, attr: Attr) -> bool:
    return op.role(attr) != "implied" or is_option(attr) or is_field(op, attr)
