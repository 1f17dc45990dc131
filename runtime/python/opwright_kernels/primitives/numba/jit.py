"""The decorators that compile kernels."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar, cast

import numba
from numba.core import registry, types
from numba.core.compiler_lock import global_compiler_lock

from opwright_kernels.primitives.numba.cache import DiskCache
from opwright_runtime import uninterrupted

_Function = TypeVar("_Function", bound=Callable[..., Any])

# No kernel allocates, so none needs to count references to its arrays.
_OPTIONS = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


class _Dispatcher(registry.CPUDispatcher):  # type: ignore[misc]
    """Lets read-only and writable arrays share one compiled form."""

    def typeof_pyval(self, value: object) -> Any:
        with uninterrupted():  # Numba imports more modules here.
            found = super().typeof_pyval(value)
        return found.copy(readonly=False) if isinstance(found, types.Array) else found

    def _compile_for_args(self, *args: object) -> Any:
        with uninterrupted(), global_compiler_lock:
            entry_point = super()._compile_for_args(*args)
            exact = tuple(map(super().typeof_pyval, args))
            if exact not in self.overloads and exact not in self._aliases:
                self._insert([each._code for each in exact], entry_point, False)
                self._aliases.add(exact)
            return entry_point


def cpu_family(context: Any) -> Literal["x86", "arm", "other"]:
    """Tell an intrinsic which kind of 64-bit CPU its code is for."""
    triple = context.codegen().magic_tuple()[0]
    if triple.startswith("x86_64"):
        return "x86"
    return "arm" if triple.startswith(("aarch64", "arm64")) else "other"


def _name_after_constants(function: Any) -> None:
    """Tell apart the closures of one function, in the cache and in the linker's symbols."""
    constants = [cell.cell_contents for cell in function.__closure__ or ()]
    for constant in constants:
        function.__qualname__ += f"_{getattr(constant, '__qualname__', constant)}"


def jit(function: _Function) -> _Function:
    """Compile a kernel on first use. It runs without the GIL, and is cached on disk.

    Division follows NumPy and raises nothing. Each dtype, rank and layout of the arguments is
    compiled apart, but being read-only makes no difference. A kernel may close over constants
    with a stable `str`, and over other compiled functions. It takes no default arguments.
    """
    _name_after_constants(function)
    if numba.config.DISABLE_JIT:
        return function
    dispatcher = _Dispatcher(function, targetoptions=_OPTIONS | {"nogil": True})
    dispatcher._aliases = set()
    dispatcher._cache = DiskCache(function)
    return cast(_Function, dispatcher)


def inline(function: _Function) -> _Function:
    """Compile a helper that only kernels call, as a part of each."""
    _name_after_constants(function)
    options = _OPTIONS | {"no_cpython_wrapper": True, "forceinline": True}
    return cast(_Function, numba.jit(**options)(function))
