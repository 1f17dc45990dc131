"""One package for each library whose arrays an op takes, named as the library is.

Each is loaded once its library has been imported, and has the members of `foreign.Adapter`.
Names that start with an underscore are what the adapters share.
"""

import importlib
import pkgutil
import sys
from contextlib import suppress
from functools import partial
from typing import Any

from opwright_runtime._core import foreign
from opwright_runtime._core.import_hooks import when_imported
from opwright_runtime._core.registry import load_ops

_packages: set[str] = set()


def enlist(package: str) -> None:
    """Make a generated package's ops known to each library, now or when it is imported."""
    _packages.add(package)
    for adapter in list(foreign.adapters):
        _introduce(adapter, package)


def _introduce(adapter: foreign.Adapter, package: str) -> None:
    # No import may fail for a use that the program may never make. An op's first call does all
    # this again, and raises what goes wrong.
    with suppress(Exception):
        for op in load_ops(package).values():
            with suppress(Exception):
                adapter.enlist(op)


def _load(adapter: str) -> None:
    if __name__ in sys.modules:  # Otherwise its package was unloaded, and may be out of reach.
        importlib.import_module(adapter)


def _register(name: str) -> None:
    adapter: Any = sys.modules[name]
    foreign.register(adapter)
    for package in list(_packages):
        _introduce(adapter, package)


for _found in pkgutil.iter_modules(__path__):
    if not _found.name.startswith("_"):
        # A tool that walks a package imports the adapter first, and that imports the library.
        _adapter = f"{__name__}.{_found.name}"
        when_imported(_adapter, partial(_register, _adapter))
        when_imported(_found.name, partial(_load, _adapter))
