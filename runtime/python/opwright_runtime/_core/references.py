"""Follows `package.module:name` and `package.module` references, as late as possible."""

import functools
import importlib
import sys
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from opwright_runtime._core.loading import uninterrupted

# What each `module:name` stood for, before a generated function took its place there.
ORIGINALS: dict[str, Any] = {}


def resolve(reference: str) -> Any:
    module, _, path = reference.partition(":")
    with nullcontext() if module in sys.modules else uninterrupted():
        names = path.split(".") if path else []
        return functools.reduce(getattr, names, importlib.import_module(module))


def lazy_attributes(module: str, /, **references: str) -> Callable[[str], Any]:
    """Make a `__getattr__` for `module` that imports each name when it is first asked for."""

    def lookup(name: str) -> Any:
        if name not in references:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        return resolve(references[name])

    return lookup
