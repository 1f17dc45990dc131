"""The parameters that a function really takes, and its annotations."""

import inspect
import typing
from collections.abc import Callable, Sequence
from contextlib import suppress
from inspect import Parameter
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from opwright_codegen.importers.python.call_lines import parameters_in
from opwright_codegen.importers.python.decorators import FURTHER_KEYWORDS, through
from opwright_codegen.importers.python.docstrings import Docstring
from opwright_codegen.importers.python.source_code import spelled_defaults
from opwright_runtime.tooling import signature_of

ANY_ARGUMENTS = [Parameter("args", Parameter.VAR_POSITIONAL), FURTHER_KEYWORDS]


class Computed(NamedTuple):
    """Stands for a default that the source does not spell. Only its class may be written down."""

    of: type


def parameters_of(function: Callable[..., Any], docstring: Docstring) -> list[Parameter] | None:
    """None if there is no signature to read."""
    if isinstance(function, np.ufunc):
        return _of_ufunc(function, list(docstring.parameters))
    # Several lines are several ways to call it, which one signature cannot hold.
    stated = parameters_in(docstring.signatures[0]) if len(docstring.signatures) == 1 else None
    real = _real_parameters(function)
    if real is None or (stated and [x.kind for x in real] == [x.kind for x in ANY_ARGUMENTS]):
        return stated
    if inspect.isbuiltin(function):  # Its signature is a text in the binary.
        return real
    spelled = spelled_defaults(function) | {(x.name, repr(x.default)) for x in stated or []}
    return [x if _is_spelled(x, spelled) else _with_computed_default(x) for x in real]


def _is_spelled(parameter: Parameter, spelled: set[tuple[str, str]]) -> bool:
    default = parameter.default
    return default is parameter.empty or (parameter.name, repr(default)) in spelled


def _with_computed_default(parameter: Parameter) -> Parameter:
    return parameter.replace(default=Computed(type(parameter.default)))


def _real_parameters(function: Callable[..., Any]) -> list[Parameter] | None:
    wrappers: list[FunctionType] = []

    def note(layer: Any) -> bool:
        if inspect.isfunction(layer):
            wrappers.append(layer)
        return False

    try:
        parameters = list(signature_of(function).parameters.values())
        inspect.unwrap(function, stop=note)
        for wrapper in reversed(wrappers):
            parameters = through(wrapper, parameters)
        inspect.Signature(parameters)
    except (TypeError, ValueError):
        return None
    return parameters


def _of_ufunc(ufunc: np.ufunc, documented: Sequence[str]) -> list[Parameter]:
    names = [name for name in documented if name.isidentifier() and name != "out"][: ufunc.nin]
    if len(names) < ufunc.nin:
        names = ["x"] if ufunc.nin == 1 else [f"x{i + 1}" for i in range(ufunc.nin)]
    inputs = [Parameter(name, Parameter.POSITIONAL_ONLY, annotation="array") for name in names]
    out = Parameter("out", Parameter.POSITIONAL_OR_KEYWORD, default=None)
    return [*inputs, out, FURTHER_KEYWORDS]


def annotation_of(function: Callable[..., Any], annotation: Any) -> Any:
    """With any names in it looked up, as far as they can be. None if there is none."""
    if isinstance(annotation, str):
        with suppress(Exception):
            annotation = eval(annotation, getattr(inspect.unwrap(function), "__globals__", {}))
    if annotation is Parameter.empty:
        return None
    while typing.get_origin(annotation) is typing.Annotated:
        annotation = typing.get_args(annotation)[0]
    return type(None) if annotation is None else annotation


def annotation_text(annotation: Any) -> str:
    text = annotation.__name__ if type(annotation) is type else str(annotation or "")
    return text.replace("NoneType", "None")
