"""Chooses and loads an op's kernel."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from opwright_runtime._core import value_checks
from opwright_runtime._core.devices import Array
from opwright_runtime._core.errors import KernelError
from opwright_runtime._core.references import resolve
from opwright_runtime._language import dtypes
from opwright_runtime._language.rules import ValueCheck

# What each setting tries, in order. A loop by nature may have only a compiled kernel.
_PREFERENCES = {"numba": ("numba", "numpy"), "numpy": ("numpy", "numba")}


@dataclass(frozen=True)
class Kernel:
    backend: str
    function: str
    when: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def serves(self, variables: Mapping[str, Any]) -> bool:
        for name, allowed in self.when.items():
            bound = variables.get(name, ())
            if not set(dtypes.expand(allowed)).issuperset(
                [bound] if isinstance(bound, str) else bound
            ):
                return False
        return True

    def load(self, op: str) -> Callable[..., Any]:
        try:
            return cast(Callable[..., Any], resolve(self.function))
        except (ImportError, AttributeError) as error:
            raise KernelError(f"{op}: cannot load the kernel {self.function}: {error}") from error

    def predicates(self) -> value_checks.Predicates:
        if self.backend == "numba":
            from opwright_kernels.primitives.numba import checks

            return checks
        return value_checks


def hold_on_device(checks: Sequence[tuple[ValueCheck, Array]]) -> bool:
    from opwright_kernels.primitives.cupy.checks import hold

    return hold(checks)


def choose_kernel(
    op: str,
    kernels: Sequence[Kernel],
    variables: Mapping[str, Any],
    forced: str | None,
    on_device: bool = False,
) -> Kernel:
    setting = forced or os.environ.get("OPWRIGHT_BACKEND", "").strip().lower() or "numba"
    if setting not in _PREFERENCES:
        raise KernelError(f"OPWRIGHT_BACKEND is {setting!r}, but must be 'numpy' or 'numba'")
    for backend in ("cupy",) if on_device else _PREFERENCES[setting]:
        for kernel in kernels:
            if kernel.backend == backend and kernel.serves(variables):
                return kernel
    if not kernels:
        raise NotImplementedError(f"{op} has no kernel: name one under 'kernel' in its spec")
    bound = ", ".join(f"{name} = {dtype}" for name, dtype in variables.items())
    for_dtypes = f" for {bound}" if bound else ""
    if on_device:
        raise TypeError(f"there is no GPU kernel{for_dtypes}; move the inputs to the host")
    raise NotImplementedError(f"{op} has no CPU kernel{for_dtypes}")
