"""Acts as soon as someone else has imported a library."""

import importlib.util
import sys
import threading
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def when_imported(name: str, action: Callable[[], None]) -> None:
    if sys.modules.get(name) is None:
        sys.meta_path.insert(0, _Watcher(name, action))
    else:
        action()


class _Watcher:
    """Lets the other finders find the library, and wraps the loader that they choose."""

    def __init__(self, name: str, action: Callable[[], None]) -> None:
        self._name, self._action = name, action
        self._asking: set[int] = set()  # the threads that are among the other finders

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name != self._name or (thread := threading.get_ident()) in self._asking:
            return None
        self._asking.add(thread)
        try:
            spec = None if name in sys.modules else importlib.util.find_spec(name)
        finally:
            self._asking.remove(thread)
        if spec is not None and spec.loader is not None:
            spec.loader = _Loader(spec.loader, self._action)  # type: ignore[assignment]
        return spec


class _Loader:
    def __init__(self, loader: Any, action: Callable[[], None]) -> None:
        self._loader, self._action = loader, action

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._action()
