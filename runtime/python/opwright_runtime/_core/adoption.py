"""Lets generated functions take the place of a library's own, so that its users notice nothing."""

import functools
import importlib
import sys
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from types import ModuleType
from typing import Any, cast

from opwright_runtime._core.import_hooks import borrow_submodules, when_imported
from opwright_runtime._core.introspection import has_signature, is_plain, own_attributes
from opwright_runtime._core.originals import only_forwards
from opwright_runtime._core.references import ORIGINALS, resolve
from opwright_runtime._core.warning_frames import skipped_by_warnings

_TABLES = (dict, defaultdict, OrderedDict)
_replaced: dict[Callable[..., Any], Any] = {}  # the original of each generated function


def serve(
    name: str,
    functions: Mapping[str, str],
    kernels: Mapping[str, str] | None = None,
    added: Collection[str] = (),
) -> None:
    """Put generated functions into the author's module `name`, now or once it is imported.

    Each is a `module:name`. Unless it is `added`, its kernel is the function that it replaces.
    `kernels` has the reference of each kernel that its spec names by another place than this.
    """
    when_imported(name, functools.partial(_serve, name, functions, kernels or {}, added))


def _serve(
    name: str, functions: Mapping[str, str], kernels: Mapping[str, str], added: Collection[str]
) -> None:
    members = vars(sys.modules[name])
    find_lazily = members.get("__getattr__")

    def replace(public: str, original: Any) -> Any:
        function = resolve(functions[public])
        if original is function:  # It comes from a module that was served before.
            original = _replaced.get(function)
        if callable(original):
            ORIGINALS[f"{name}:{public}"] = _replaced[function] = original
            if public in kernels:  # That place may be in a module that is still being imported.
                ORIGINALS.setdefault(kernels[public], original)
            if public not in added and _is_better_kept(original, function):
                return original
            function.__doc__ = original.__doc__ or function.__doc__
            _resemble(function, original)
        elif public not in added:  # such as None, for want of an optional library
            return original
        # One that came from another module does not claim this one, since doctest would then run
        # its examples among the wrong globals.
        if function.__name__ == public and (original is None or _is_defined_in(name, original)):
            function.__module__ = name
        members[public] = function
        return function

    @skipped_by_warnings
    def find(public: str) -> Any:
        original = cast(Callable[[str], Any], find_lazily)(public)
        if public not in functions:
            return original
        function = replace(public, original)
        _tell_package(name, [(original, function)])
        return function

    present = {x: members.get(x) for x in functions if x in members or x in added}
    _tell_package(name, [(original, replace(x, original)) for x, original in present.items()])
    if isinstance(listed := members.get("__all__"), list):
        listed += [public for public in added if public not in listed]
    if find_lazily:
        members["__getattr__"] = find


def _is_defined_in(module: str, function: Any) -> bool:
    return getattr(function, "__module__", None) == module


def _tell_package(served: str, pairs: Sequence[tuple[Any, Any]]) -> None:
    """Update the package's loaded modules. Each pair is an original, and what replaces it."""
    pairs = [(old, new) for old, new in pairs if callable(old) and old is not new]
    successors = {id(old): new for old, new in pairs}
    # An original that has lost its own name cannot be pickled, so no module may keep it.
    displaced = {id(old) for old, _ in pairs if _is_defined_in(served, old)}
    for members in _namespaces(served.partition(".")[0]) if pairs else ():
        for key, value in list(members.items()):
            if id(value) in displaced:
                members[key] = successors[id(value)]
            elif type(value) in _TABLES and callable(next(iter(value), None)):
                # A table of functions must know the one that users now pass.
                known = [x for x in value if id(x) in successors]
                value.update({successors[id(x)]: value[x] for x in known})


def _namespaces(package: str) -> list[dict[str, Any]]:
    """A module of another class may be a lazy one, which would load if it were looked at."""
    modules = [x for name, x in list(sys.modules.items()) if name.partition(".")[0] == package]
    return [vars(x) for x in modules if type(x) is ModuleType]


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
    if has_signature(original) and only_forwards(function, original):
        # `help` and Sphinx then show the author's own annotations, defaults and source.
        annotations = [x for x in functools.WRAPPER_ASSIGNMENTS if x.startswith("__annotat")]
        functools.update_wrapper(function, original, annotations)
        # It is no further decorator: some libraries count those to choose a `stacklevel`.
        function.__wrapped__ = getattr(original, "__wrapped__", original)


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
