"""Chooses and loads an op's kernel."""

import functools
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from opwright_runtime._core.errors import KernelError
from opwright_runtime._core.invocation import as_written, load
from opwright_runtime.language import dtypes
from opwright_runtime.language.kernel_calls import filled_outputs, split_call, usual_arguments
from opwright_runtime.language.signature import Argument, Attr, Signature
from opwright_runtime.language.value_tests import ValueChecks

# What each setting tries, in order. A loop by nature may have only a compiled kernel.
_PREFERENCES = {"numba": ("numba", "numpy"), "numpy": ("numpy", "numba")}


@dataclass(frozen=True)
class Kernel:
    backend: str
    function: str  # `module:name`, with its arguments in parentheses if they are not the usual
    when: Mapping[str, Sequence[str]] = field(default_factory=dict)
    primitives: str | None = None  # the object that the function takes before the inputs
    checks: str | None = None  # a `ValueChecks`

    def serves(self, variables: Mapping[str, Any]) -> bool:
        for name, allowed in self.when.items():
            bound = variables.get(name, ())
            if not set(dtypes.expand(allowed)).issuperset(
                [bound] if isinstance(bound, str) else bound
            ):
                return False
        return True

    def load(
        self,
        signature: Signature[Argument, Attr],
        call_as_written: Callable[..., Any] | None = None,
    ) -> Callable[..., Any]:
        """Give a function that takes the inputs, any outputs to fill, and the attrs by keyword."""
        reference, arguments = split_call(self.function)
        function: Callable[..., Any] = load(signature.name, "kernel", reference)
        if self.primitives is not None:
            primitives = load(signature.name, "primitives", self.primitives)
            function = functools.partial(function, primitives)
        if call_as_written:
            return functools.partial(call_as_written, function)
        if arguments is None and any(x.kernel_default for x in signature.attrs):
            arguments = usual_arguments(signature)
        return function if arguments is None else as_written(function, arguments, signature)

    def filled_outputs(self, signature: Signature[Argument, Attr]) -> list[Argument]:
        return filled_outputs(split_call(self.function)[1], signature)

    def checked_inputs(self, op: str) -> Sequence[str]:
        """The inputs whose value rules the function says that it tests as it goes."""
        return getattr(load(op, "kernel", split_call(self.function)[0]), "checks_values_of", ())

    def load_checks(self, op: str) -> ValueChecks:
        checks = load(op, "checks", self.checks) if self.checks else ValueChecks()
        if not isinstance(checks, ValueChecks):
            raise KernelError(f"{op}: {self.checks} must be an instance of ValueChecks")
        return checks


@dataclass(frozen=True)
class Backend:
    """What a project's file says of one backend."""

    name: str
    primitives: str
    checks: str | None = None


def on_backends(function: str, *backends: Backend) -> list[Kernel]:
    """The kernels that one function makes with the primitives of each backend."""
    return [Kernel(x.name, function, primitives=x.primitives, checks=x.checks) for x in backends]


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
