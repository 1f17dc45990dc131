"""Finds the public modules of a package, and imports them."""

import ast
import importlib
import importlib.util
import pkgutil
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import ModuleType

_NO_API = re.compile(
    r"tests?|test_.*|.*_tests?|testing|conftest|setup|bench(marks?)?|examples?|demos?|scripts"
    r"|vendor(ed)?|extern(als?)?|third_?party|src",
    re.IGNORECASE,
)


def public_modules(module: ModuleType, skip: Callable[[str, str], None]) -> list[ModuleType]:
    """It and those below it: the packages first, each from the top down.

    `skip` is told the name of each that is passed over, and why.
    """
    found = {module.__name__: module}
    pending = [module]
    for package in pending:
        for name in _public_children(package):
            if (child := _import(name, skip)) and child.__name__ == name:
                found[name] = child
                pending.append(child)
    return sorted(found.values(), key=lambda x: not hasattr(x, "__path__"))


def is_for_maintainers(name: str, function: object) -> bool:
    """As `test()` and `bench()` are, which many packages offer."""
    home = str(getattr(function, "__module__", "")).split(".")[1:]
    return name == "test" or any(re.fullmatch("tests?|bench(marks?)?", x) for x in home)


def _public_children(package: ModuleType) -> Iterator[str]:
    for name in vars(package).get("__all__", ()):  # A lazy package loads these only now.
        with suppress(Exception):
            getattr(package, name)
    for child in pkgutil.iter_modules(vars(package).get("__path__", [])):
        # A function often hides the module of its own name.
        is_hidden = not isinstance(vars(package).get(child.name, package), ModuleType)
        is_public = child.name[0] != "_" and not _NO_API.fullmatch(child.name)
        if child.name.isidentifier() and is_public and not is_hidden:
            yield f"{package.__name__}.{child.name}"


def _import(name: str, skip: Callable[[str, str], None]) -> ModuleType | None:
    try:
        if name not in sys.modules and _looks_like_a_script(name):
            skip(name, "a module that may be a script; to import it, name it in a later run")
            return None
        return importlib.import_module(name)
    except (Exception, SystemExit) as error:
        skip(name, f"a module whose import raises {type(error).__name__}")
        return None


def _looks_like_a_script(name: str) -> bool:
    """Whether it does more at its top level than import and define."""
    spec = importlib.util.find_spec(name)
    if not spec or spec.submodule_search_locations or not str(spec.origin).endswith(".py"):
        return False
    with suppress(SyntaxError, ValueError):
        for statement in ast.parse(Path(str(spec.origin)).read_bytes()).body:
            is_call = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call)
            if is_call or isinstance(statement, ast.For | ast.While | ast.With):
                return True
    return False
