"""What a module offers its users."""

import ast
import inspect
import typing
from contextlib import suppress
from types import ModuleType
from typing import Any

import numpy as np

# Python gives these to a module, or reads them for its own ends.
_MACHINERY = {
    *vars(ModuleType("")),
    *("__all__", "__annotations__", "__builtins__", "__cached__", "__file__", "__path__"),
    *("__conditional_annotations__", "__warningregistry__"),
}


def public_names(module: ModuleType) -> list[str]:
    """Its `__all__`, or else what it defines. Constants count in either case."""
    own = _own_names(module)
    listed = getattr(module, "__all__", None)
    data = [name for name, value in vars(module).items() if not callable(value)]
    constants = [x for x in data if (x.isupper() and x in own) or _is_metadata(x)]
    return list(dict.fromkeys([*(own if listed is None else map(str, listed)), *constants]))


def offered_names(module: ModuleType) -> list[str]:
    """The public names, less those that it imports from its package only for its own use.

    A module that defines nothing is there to offer what it imports.
    """
    names = public_names(module)
    if hasattr(module, "__all__") or hasattr(module, "__path__"):
        return names
    _, borrowed = _bindings(module, module.__name__.partition(".")[0])
    homes = {name: getattr(vars(module).get(name), "__module__", None) for name in names}
    if module.__name__ not in homes.values():
        return names
    has_star = "*" in borrowed
    return [x for x in names if homes[x] == module.__name__ or not (has_star or x in borrowed)]


def _is_metadata(name: str) -> bool:
    """As `__version__` and `__author__` are."""
    return name.startswith("__") and name.endswith("__") and name not in _MACHINERY


def _own_names(module: ModuleType) -> list[str]:
    """What it defines, as opposed to what it imports for its own use."""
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
