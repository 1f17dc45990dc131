"""Notices when this process imports or compiles, which is no part of a call's own time."""

import importlib
import sys
from collections.abc import Callable
from typing import Any

_NUMBA_EVENTS = "numba.core.event"
_NUMBA_AT_WORK = "numba:compiler_lock"  # held to compile, and to load from the disk cache


def observe(begin: Callable[[], None], end: Callable[[], None]) -> None:
    """From now on, call these around each such piece of work. They nest, in any thread."""
    # Python has no hook for the end of an import. Every import of a new module passes here.
    machinery: Any = importlib.import_module("importlib._bootstrap")
    find_and_load = machinery._find_and_load

    def observed(name: str, *arguments: Any, **keywords: Any) -> Any:
        if name in sys.modules:
            return find_and_load(name, *arguments, **keywords)
        begin()
        try:
            module = find_and_load(name, *arguments, **keywords)
            if name == _NUMBA_EVENTS:
                _observe_numba(module, begin, end)
            return module
        finally:
            end()

    machinery._find_and_load = observed
    if _NUMBA_EVENTS in sys.modules:
        _observe_numba(sys.modules[_NUMBA_EVENTS], begin, end)


def _observe_numba(events: Any, begin: Callable[[], None], end: Callable[[], None]) -> None:
    methods = {"on_start": lambda *_: begin(), "on_end": lambda *_: end()}
    events.register(_NUMBA_AT_WORK, type("Observer", (events.Listener,), methods)())
