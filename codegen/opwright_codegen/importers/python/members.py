"""What a module offers its users, and the parameters that each of its functions takes."""

import ast
import inspect
import typing
from collections.abc import Callable, Sequence
from contextlib import suppress
from inspect import Parameter
from types import ModuleType
from typing import Any

import numpy as np

_FURTHER = Parameter("kwargs", Parameter.VAR_KEYWORD)
ANY_ARGUMENTS = [Parameter("args", Parameter.VAR_POSITIONAL), _FURTHER]


def public_names(module: ModuleType) -> list[str]:
    """Its `__all__`, or else what it defines, as opposed to what it imports for its own use."""
    if (listed := getattr(module, "__all__", None)) is not None:
        return list(dict.fromkeys(map(str, listed)))
    package = module.__name__.partition(".")[0]
    assigned, borrowed = _bindings(module, package)

    def is_own(name: str, value: Any) -> bool:
        if isinstance(value, ModuleType):
            return value.__name__ == f"{module.__name__}.{name}"
        home = getattr(value, "__module__", None) if callable(value) else None
        is_native = isinstance(home, str) and home.lstrip("_").partition(".")[0] == package
        return name in assigned or is_native or not (home or name in borrowed)

    return [name for name, value in vars(module).items() if name[0] != "_" and is_own(name, value)]


def _bindings(module: ModuleType, package: str) -> tuple[set[str], set[str]]:
    """The names that its source defines, and those that it imports from other packages."""
    assigned: set[str] = set()
    borrowed: set[str] = set()
    nodes: list[ast.AST] = []
    with suppress(OSError, TypeError, SyntaxError):
        nodes.append(ast.parse(inspect.getsource(module)))
    for node in nodes:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            assigned.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            assigned.add(node.id)
        elif isinstance(node, ast.ImportFrom):
            is_own = node.level or (node.module or "").partition(".")[0] == package
            names = [alias.asname or alias.name for alias in node.names]
            if not is_own and names == ["*"]:
                with suppress(ImportError):
                    names = dir(__import__(node.module or "", fromlist=["*"]))
            # A package's `__init__` imports its own names in order to offer them.
            (assigned if is_own and hasattr(module, "__path__") else borrowed).update(names)
        else:
            nodes += ast.iter_child_nodes(node)
    return assigned, borrowed


def is_function(value: object) -> bool:
    """Also a ufunc or a decorator's result, but no class, and no object with methods to offer."""
    if not callable(value) or isinstance(value, type) or typing.get_origin(value):
        return False
    wraps = any(hasattr(value, name) for name in ("__wrapped__", "func", "pyfunc"))
    if inspect.isroutine(value) or isinstance(value, np.ufunc) or wraps:
        return True
    return type(value).__module__ != "typing" and (
        hasattr(value, "__name__") or all(name[0] == "_" for name in dir(type(value)))
    )


def parameters_of(
    function: Callable[..., Any], documented: Sequence[str]
) -> list[Parameter] | None:
    """None if there is no signature to read. `documented` has the names in its docstring."""
    if isinstance(function, np.ufunc):
        return _of_ufunc(function, documented)
    try:
        inner = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return None
    outer = _of_wrapper(function)
    if outer is None:
        return inner
    if not any(x.kind is x.VAR_POSITIONAL for x in outer):
        has_further = any(x.kind is x.VAR_KEYWORD for x in outer)
        if not has_further:
            return outer
    # A decorator may add keywords of its own.
    names = {x.name for x in inner}
    added = [x for x in outer if x.kind is x.KEYWORD_ONLY and x.name not in names]
    if not any(x.kind is x.VAR_KEYWORD for x in outer):
        inner = [
            x.replace(kind=x.POSITIONAL_ONLY) if x.kind is x.POSITIONAL_OR_KEYWORD else x
            for x in inner
            if x.kind not in (x.KEYWORD_ONLY, x.VAR_KEYWORD)
        ]
    return sorted([*inner, *added], key=lambda x: x.kind)


def _of_wrapper(function: Callable[..., Any]) -> list[Parameter] | None:
    """What a decorator's own function takes, whatever it shows."""
    if not (inspect.isfunction(function) and hasattr(function, "__wrapped__")):
        return None
    return list(inspect.signature(function, follow_wrapped=False).parameters.values())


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
