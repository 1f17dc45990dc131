"""Lets generated functions take the place of a library's own, so that its users notice nothing."""

import functools
import importlib
import inspect
import sys
from collections.abc import Callable, Collection, Mapping
from types import ModuleType
from typing import Any, cast

from opwright_runtime._core.import_hooks import borrow_submodules, when_imported
from opwright_runtime._core.introspection import is_plain, own_attributes
from opwright_runtime._core.originals import only_forwards
from opwright_runtime._core.references import ORIGINALS, resolve

_replaced: dict[Callable[..., Any], Any] = {}  # the original of each generated function


def serve(name: str, functions: Mapping[str, str], added: Collection[str] = ()) -> None:
    """Put generated functions into the author's module `name`, now or once it is imported.

    Each is a `module:name`. Its kernel is the function that it replaces, unless it is `added`.
    """
    when_imported(name, functools.partial(_serve, name, functions, added))


def _serve(name: str, functions: Mapping[str, str], added: Collection[str]) -> None:
    members = vars(sys.modules[name])
    find_lazily = members.get("__getattr__")

    def replace(public: str, original: Any) -> Any:
        function = resolve(functions[public])
        if original is function:  # It comes from a module that was served before.
            original = _replaced.get(function)
        if callable(original):
            ORIGINALS[f"{name}:{public}"] = _replaced[function] = original
            if public not in added and _is_better_kept(original, function):
                return original
            function.__doc__ = original.__doc__ or function.__doc__
            _resemble(function, original)
        elif public not in added:  # such as None, for want of an optional library
            return original
        # One that came from another module does not claim this one, since doctest would then run
        # its examples among the wrong globals.
        if function.__name__ == public and getattr(original, "__module__", name) == name:
            function.__module__ = name
        members[public] = function
        return function

    def find(public: str) -> Any:
        found = cast(Callable[[str], Any], find_lazily)(public)
        return replace(public, found) if public in functions else found

    for public in functions:
        if public in members or public in added:
            replace(public, members.get(public))
    if isinstance(listed := members.get("__all__"), list):
        listed += [public for public in added if public not in listed]
    if find_lazily:
        members["__getattr__"] = find


def take_over(name: str, source: str, functions: Collection[str]) -> None:
    """Let the generated package `name` stand for the module `source`, which has these kernels."""
    package, originals = sys.modules[name], importlib.import_module(source)
    for public in functions:
        function, original = getattr(package, public), getattr(originals, public, None)
        if not callable(original):
            continue
        if _is_better_kept(original, function):
            setattr(package, public, original)
        else:
            _resemble(function, original)
    if hasattr(originals, "__path__"):
        borrow_submodules(name, source)


def _is_better_kept(original: Any, function: Any) -> bool:
    """A ufunc or a coroutine function, say, is worth more than a function that checks nothing."""
    return not is_plain(original) and only_forwards(function, original)


def _resemble(function: Any, original: Any) -> None:
    """Give a generated function what its users know of the original."""
    for attribute in own_attributes(original):
        if hasattr(original, attribute):
            setattr(function, attribute, getattr(original, attribute))
    if inspect.isfunction(original) and only_forwards(function, original):
        # `help` and Sphinx then show the author's own annotations, defaults and source.
        annotations = [x for x in functools.WRAPPER_ASSIGNMENTS if x.startswith("__annotat")]
        functools.update_wrapper(function, original, annotations)


def keep_current(name: str, exports: Mapping[str, str]) -> None:
    """Make the variables that the module `name` exports follow their sources, both ways."""
    module = sys.modules[name]
    variables = {
        public: _variable(public, reference)
        for public, reference in exports.items()
        if not (callable(value := getattr(module, public)) or isinstance(value, ModuleType))
    }
    if variables:
        # cloudpickle sends a module by its name, but would not know this class for one.
        by_name = {"__reduce__": lambda _: (importlib.import_module, (name,))}
        module.__class__ = type("module", (ModuleType,), {**variables, **by_name})


def _variable(public: str, reference: str) -> property:
    source, _, name = reference.partition(":")
    owner = sys.modules[source]

    def assign(module: ModuleType, value: Any) -> None:
        vars(module)[public] = value
        setattr(owner, name, value)

    return property(lambda _: getattr(owner, name), assign)
