"""Keeps our frames from changing the line that a warning with a `stacklevel` blames."""

from collections.abc import Callable
from typing import Any, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Python skips the frames of any file whose name has "importlib" and "_bootstrap" in it.
SKIPPED_FILE = "<opwright: warnings skip this frame, as they do importlib._bootstrap>"


def skipped_by_warnings(function: _Function) -> _Function:
    function.__code__ = function.__code__.replace(co_filename=SKIPPED_FILE)
    return function
