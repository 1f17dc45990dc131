"""The parameters that a function really takes, and its annotations."""

import ast
import inspect
import textwrap
import typing
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from inspect import Parameter
from types import FunctionType
from typing import Any

import numpy as np

from opwright_runtime._core.introspection import signature_of

_FURTHER = Parameter("kwargs", Parameter.VAR_KEYWORD)
ANY_ARGUMENTS = [Parameter("args", Parameter.VAR_POSITIONAL), _FURTHER]


def parameters_of(
    function: Callable[..., Any], documented: Sequence[str]
) -> list[Parameter] | None:
    """None if there is no signature to read. `documented` has the names in its docstring."""
    if isinstance(function, np.ufunc):
        return _of_ufunc(function, documented)
    wrappers: list[FunctionType] = []

    def note(layer: Any) -> bool:
        wrappers.extend([layer] * inspect.isfunction(layer))
        return False

    try:
        parameters = list(signature_of(function).parameters.values())
        inspect.unwrap(function, stop=note)
    except (TypeError, ValueError):
        return None
    for wrapper in reversed(wrappers):
        parameters = _through(wrapper, parameters)
    return parameters


def _through(wrapper: FunctionType, shown: list[Parameter]) -> list[Parameter]:
    """A decorator shows the signature of what it wraps, but may take more, or less."""
    bare = FunctionType(wrapper.__code__, {}, None, wrapper.__defaults__, wrapper.__closure__)
    bare.__kwdefaults__ = wrapper.__kwdefaults__
    own = list(signature_of(bare).parameters.values())
    kinds = {x.kind: x.name for x in own}
    by_name = {x.name: x for x in shown}
    further = kinds.get(Parameter.VAR_KEYWORD)
    if Parameter.VAR_POSITIONAL not in kinds and not further:
        return [x.replace(annotation=by_name.get(x.name, x).annotation) for x in own]
    added = [x for x in own if x.kind is x.KEYWORD_ONLY]
    if further:
        keys = _keys_read(wrapper, further)
        added += [Parameter(key, Parameter.KEYWORD_ONLY, default=...) for key in keys]
    else:
        shown = [
            x.replace(kind=x.POSITIONAL_ONLY) if x.kind is x.POSITIONAL_OR_KEYWORD else x
            for x in shown
            if x.kind not in (x.KEYWORD_ONLY, x.VAR_KEYWORD)
        ]
    every = {x.name: x for x in added if x.name not in {y.name for y in shown}}
    return sorted([*shown, *every.values()], key=lambda x: x.kind)


def _keys_read(wrapper: FunctionType, further: str) -> Iterator[str]:
    """The keywords that it looks for by name, as one does that keeps an old name working."""
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(wrapper.__code__)))
        known = inspect.getclosurevars(wrapper).nonlocals
    except (OSError, SyntaxError, ValueError):
        return
    for node in ast.walk(tree):
        match node:
            case (
                ast.Compare(left=key, ops=[ast.In()], comparators=[ast.Name(id=name)])
                | ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr="pop"), args=[key, *_])
            ) if name == further:
                word = known.get(key.id) if isinstance(key, ast.Name) else getattr(key, "value", 0)
                if isinstance(word, str) and word.isidentifier():
                    yield word


def _of_ufunc(ufunc: np.ufunc, documented: Sequence[str]) -> list[Parameter]:
    names = [name for name in documented if name.isidentifier() and name != "out"][: ufunc.nin]
    if len(names) < ufunc.nin:
        names = ["x"] if ufunc.nin == 1 else [f"x{i + 1}" for i in range(ufunc.nin)]
    inputs = [Parameter(name, Parameter.POSITIONAL_ONLY, annotation="array") for name in names]
    return [*inputs, Parameter("out", Parameter.POSITIONAL_OR_KEYWORD, default=None), _FURTHER]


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
