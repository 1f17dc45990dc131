"""Acts as soon as someone else has imported a module, and gives modules second names."""

import importlib.util
import sys
import threading
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from opwright_runtime._core.warning_frames import skipped_by_warnings


def when_imported(name: str, action: Callable[[], None]) -> None:
    """Each copy of the runtime has one action for a module: its latest."""
    if sys.modules.get(name) is not None:
        action()
        return
    # All copies share one watcher. Several would ask each other for a module that is missing,
    # in every order.
    watcher: Any = next((x for x in sys.meta_path if hasattr(x, "opwright_actions")), None)
    if watcher is None:
        watcher = _Watcher()
        sys.meta_path.insert(0, watcher)
    watcher.opwright_actions.setdefault(name, {})[__name__] = action


class _Watcher:
    """Lets the other finders find the module, and wraps the loader that they choose."""

    def __init__(self) -> None:
        # By the module and then the runtime. Runtimes of other versions write to this too.
        self.opwright_actions: dict[str, dict[str, Callable[[], None]]] = {}
        self._asking: set[tuple[str, int]] = set()  # the threads that are among the other finders

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        actions = self.opwright_actions.get(name)
        if not actions or (asker := (name, threading.get_ident())) in self._asking:
            return None
        self._asking.add(asker)
        try:
            spec = None if name in sys.modules else importlib.util.find_spec(name)
        finally:
            self._asking.remove(asker)
        if spec is not None and spec.loader is not None:
            spec.loader = _Loader(spec.loader, actions)  # type: ignore[assignment]
        return spec


class _Loader:
    def __init__(self, loader: Any, actions: dict[str, Callable[[], None]]) -> None:
        self._loader, self._actions = loader, actions

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    @skipped_by_warnings
    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        for action in list(self._actions.values()):
            action()


def borrow_submodules(package: str, source: str) -> None:
    """Make `package.x` the very module `source.x`, unless the package has an `x` of its own."""
    sys.meta_path.insert(0, _Borrower(package, source))


class _Borrower:
    def __init__(self, package: str, source: str) -> None:
        self._package, self._source = package, source

    def _original(self, name: str) -> str:
        return self._source + name.removeprefix(self._package)

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if not name.startswith(f"{self._package}.") or self._package not in sys.modules:
            return None
        child = name.removeprefix(f"{self._package}.").partition(".")[0]
        if PathFinder.find_spec(child, sys.modules[self._package].__path__):
            return None
        found = importlib.util.find_spec(self._original(name))
        return found and ModuleSpec(name, self)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Python makes an empty one, which `exec_module` replaces."""

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(self._original(module.__name__))
