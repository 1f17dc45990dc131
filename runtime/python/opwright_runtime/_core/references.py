"""Follows `package.module:name` references, as late as possible."""

import functools
import importlib
from collections.abc import Callable
from typing import Any


def resolve(reference: str) -> Any:
    module, _, path = reference.partition(":")
    return functools.reduce(getattr, path.split("."), importlib.import_module(module))


def lazy_attributes(module: str, /, **references: str) -> Callable[[str], Any]:
    """Make a `__getattr__` for `module` that imports each name when it is first asked for."""

    def lookup(name: str) -> Any:
        if name not in references:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        return resolve(references[name])

    return lookup
