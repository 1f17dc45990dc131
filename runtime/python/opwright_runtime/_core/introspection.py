"""Looks at an author's functions without running any of their code."""

import inspect
import sys
from collections.abc import Callable
from typing import Any

# From Python 3.14 on, reading a signature evaluates its annotations unless they are asked for as
# text. A name that is imported under `TYPE_CHECKING` would then raise.
if sys.version_info >= (3, 14):
    from annotationlib import Format

    _AS_TEXT: dict[str, Any] = {"annotation_format": Format.STRING}
else:
    _AS_TEXT: dict[str, Any] = {}


def signature_of(function: Callable[..., Any], follow_wrapped: bool = True) -> inspect.Signature:
    """Like `inspect.signature`, but an annotation may come as its text."""
    return inspect.signature(function, follow_wrapped=follow_wrapped, **_AS_TEXT)


def has_signature(function: Callable[..., Any]) -> bool:
    """Whether it has one that says more than `(*args, **kwargs)`."""
    try:
        kinds = [x.kind for x in signature_of(function).parameters.values()]
    except (TypeError, ValueError):
        return False
    return kinds != [inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD]


def own_attributes(function: Callable[..., Any]) -> list[str]:
    """What it offers besides being called, such as `register`, `cache_clear` or `reduce`."""
    # Cython gives every function `func_name` and the like.
    return [name for name in dir(function) if not name.startswith(("_", "func_"))]


def is_plain(function: Callable[..., Any]) -> bool:
    """Whether a function that merely calls it can take its place."""
    tests = inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction
    return not (own_attributes(function) or any(test(function) for test in tests))
