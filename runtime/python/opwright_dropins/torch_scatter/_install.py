"""Makes `import torch_scatter` give the drop-in."""

import importlib.util
import sys
import warnings
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from opwright_dropins.torch_scatter import _coo, _csr, _scatter, composite, utils

_NAME = "torch_scatter"
_VERSION = "2.1.2"  # the release whose signatures these are


def install() -> None:
    """Make `import torch_scatter` give these functions, for packages that you cannot edit.

    Call it before importing those packages. It warns if it hides a torch_scatter that is installed.

    Raises:
        ImportError: Another torch_scatter has been imported, so some modules may already hold it.
    """
    imported = sys.modules.get(_NAME)
    if getattr(imported, "scatter", None) is _scatter.scatter:
        return
    if imported is not None:
        raise ImportError(f"{imported!r} is already imported; call install() before that")
    if (hidden := importlib.util.find_spec(_NAME)) and hidden.origin:
        warnings.warn(f"opwright's torch_scatter now hides {hidden.origin}", stacklevel=2)

    softmaxes = _functions(composite, "scatter_softmax", "scatter_log_softmax")
    submodules = {
        "scatter": _functions(_scatter) | _functions(utils),
        "segment_coo": _functions(_coo),
        "segment_csr": _functions(_csr),
        "utils": _functions(utils),
        "composite": _functions(composite),
        "composite.softmax": softmaxes,
        "composite.logsumexp": _functions(composite, "scatter_logsumexp"),
        "composite.std": _functions(composite, "scatter_std"),
    }
    functions = _functions(_scatter) | _functions(_coo) | _functions(_csr) | _functions(composite)
    _add_module(_NAME, functions | {"__version__": _VERSION}, is_package=True)
    for name, members in submodules.items():
        _add_module(f"{_NAME}.{name}", members, is_package=name == "composite")


def _functions(module: ModuleType, *names: str) -> dict[str, Any]:
    """The public functions that a module defines, or those of them that are named."""
    return {
        name: value
        for name, value in vars(module).items()
        if getattr(value, "__module__", None) == module.__name__
        and (name in names if names else not name.startswith("_"))
    }


def _add_module(name: str, members: dict[str, Any], *, is_package: bool) -> None:
    module = importlib.util.module_from_spec(ModuleSpec(name, None, is_package=is_package))
    vars(module).update(members, __all__=sorted(members))
    sys.modules[name] = module
    parent, _, child = name.rpartition(".")
    if parent:  # As in the real package, the function `scatter` hides the module of that name.
        vars(sys.modules[parent]).setdefault(child, module)
