"""One op for one combination of dtypes: its conversions, its tests of values and its kernel."""

import copy
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from opwright_runtime._core import placement
from opwright_runtime._core.arrays import dtype_name, numpy_dtype
from opwright_runtime._core.backends import Kernel, choose_kernel
from opwright_runtime._core.buffers import fillable, filling, with_needed_memory
from opwright_runtime._core.devices import is_device_array
from opwright_runtime._core.errors import InvalidArgumentError, KernelError
from opwright_runtime._core.inputs import (
    converter,
    describe,
    frozen,
    frozen_in_place,
    frozen_on_host,
    is_weak,
    unguarded,
)
from opwright_runtime._core.invocation import ignoring_own_arguments, with_python_scalars
from opwright_runtime._core.loading import uninterrupted
from opwright_runtime._core.memory import require_room, usable_memory
from opwright_runtime._core.outputs import certain_dtype
from opwright_runtime._core.results import Results
from opwright_runtime._core.value_checks import Test, hold_on_device
from opwright_runtime.language.caching import cached_property
from opwright_runtime.language.meanings import MEANINGS, Meaning
from opwright_runtime.language.rules import Rules
from opwright_runtime.language.signature import Argument, Attr, Signature
from opwright_runtime.language.unify import unify
from opwright_runtime.language.value_tests import ValueChecks


class Definition(NamedTuple):
    """What all the specializations of an op share."""

    signature: Signature[Argument, Attr]
    rules: Rules
    kernels: Sequence[Kernel]
    backend: str | None  # preferred, whatever the environment says
    opaque_classes: Mapping[str, type]
    shape_function: str | None
    result: Callable[..., Any] | None  # gathers several outputs
    wraps_errors: bool
    call_as_written: Callable[..., Any] | None = None


class Specialization:
    """The generated checks use `holds`, `checked_by_kernel`, `room`, `kernel` and the results."""

    on_device = False

    def __init__(self, definition: Definition, keys: Sequence[Any]) -> None:
        """`keys` has each input's key, then the value of each of the `typing_attrs`."""
        self._definition = definition
        self._signature = signature = definition.signature
        present = [(i, x) for i, x in enumerate(signature.inputs) if keys[i] is not None]
        chosen = {
            x.name: _by_dtype_names(x, value)
            for x, value in zip(signature.typing_attrs, keys[len(signature.inputs) :], strict=True)
            if value is not None
        }
        self.typing = unify(signature, {x.name: describe(keys[i]) for i, x in present}, chosen)
        self._python_scalars = [i for i, x in present if is_weak(x, keys[i])]
        self.converters = {
            i: converter(x, keys[i], self.typing.inputs[x.name], x.name, self.guard(x))
            for i, x in present
            if not x.opaque
        }
        # Takes the inputs by position, and the attrs by keyword.
        self.kernel: Callable[..., Any] = self._call_for_the_first_time

        results = Results(signature, self.typing, definition.opaque_classes, self.on_device)
        self.finish_all = results.finish_all
        # These two are for an op with one output. An array of this dtype needs no finishing.
        self.finish = results.finish_one
        self.dtype = results.certain_dtype

    def guard(self, argument: Argument) -> Callable[[Any], Any]:
        """What keeps the kernel from changing this input."""
        if any(x.view for x in self._signature.outputs):
            return unguarded
        return np.ndarray.view if "writable" in argument.needs else frozen

    def for_one_call(self) -> "Specialization":
        return self

    @cached_property
    def holds(self) -> Any:
        """Has each value rule's test under the rule's name. It takes an array and the bounds."""
        tests = {name: partial(x.holds, self._backend_tests) for name, x in MEANINGS.items()}
        return SimpleNamespace(**tests)

    @cached_property
    def checked_by_kernel(self) -> Collection[str]:
        """The inputs whose value rules the kernel tests as it goes."""
        if self.on_device or not self._definition.kernels:
            return ()
        return self._chosen_kernel.checked_inputs(self._signature.name)

    @cached_property
    def room(self) -> int:
        """An output with no more values than this fits in memory."""
        return usable_memory() // max(map(self._itemsize, self._signature.outputs), default=1)

    def allocate(self, shapes: Mapping[str, Any], inputs: list[Any], out: Any) -> list[Any]:
        """Zeros for each output that the kernel fills. The caller's `out` is used where it fits."""
        wanted = {}
        for place, name, dtype in self._filled:
            shape = shapes[name]
            if dtype is None or shape is None or None in shape:
                raise KernelError(
                    f"{self._signature.name}: the kernel fills {name}, "
                    "but for these arguments the rules do not give its shape and dtype"
                )
            wanted[place] = shape, dtype
        own = {}
        if out is not None and self._may_fill_out:
            own = fillable(out, wanted, len(self._signature.outputs), inputs)
            for array in own.values():
                array.fill(0)
        return [own[place] if place in own else self._zeros(*wanted[place]) for place in wanted]

    @cached_property
    def _may_fill_out(self) -> bool:
        # `out` could be the very array that such an attr holds.
        attrs = self._signature.parameters
        may_hold_array = any(x.loose or x.type in ("tensor", "function") for x in attrs)
        # A kernel that tests values as it goes may refuse the call, and `out` must then be intact.
        return not (may_hold_array or self.checked_by_kernel)

    def _zeros(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
        return np.zeros(shape, dtype)

    @cached_property
    def _filled(self) -> list[tuple[int, str, Any]]:
        """The place, name and dtype of each output that the kernel fills."""
        signature = self._signature
        filled = self._chosen_kernel.filled_outputs(signature) if self._definition.kernels else []
        return [
            (place, x.name, certain_dtype(self.typing.outputs.get(x.name)))
            for place, x in enumerate(signature.outputs)
            if x in filled
        ]

    def require_room(self, output: Argument, shape: tuple[int, ...]) -> None:
        require_room(output.name, shape, self._itemsize(output))

    def _itemsize(self, output: Argument) -> int:
        bound = self.typing.outputs.get(output.name)
        candidates = [bound] if isinstance(bound, str) else self._signature.dtypes(output)
        return numpy_dtype(candidates[0]).itemsize if len(candidates) == 1 else 1

    @cached_property
    def _chosen_kernel(self) -> Kernel:
        name, definition = self._signature.name, self._definition
        return choose_kernel(
            name, definition.kernels, self.typing.variables, definition.backend, self.on_device
        )

    @cached_property
    def _backend_tests(self) -> ValueChecks:
        if not self._definition.kernels:
            return ValueChecks()
        return self._chosen_kernel.load_checks(self._signature.name)

    def _load_kernel(self) -> Callable[..., Any]:
        signature = self._signature
        kernel = self._chosen_kernel.load(signature, self._definition.call_as_written)
        if not signature.outputs and any(x.reference for x in signature.inputs):
            kernel = ignoring_own_arguments(kernel)
        if places := [place for place, _, _ in self._filled]:
            kernel = filling(kernel, len(signature.inputs), places, len(signature.outputs))
        kernel = with_needed_memory(kernel, signature.inputs)
        return with_python_scalars(kernel, self._python_scalars) if self._python_scalars else kernel

    def _call_for_the_first_time(self, /, *inputs: Any, **attrs: Any) -> Any:
        """Numba imports and compiles in this call. Later ones go straight to the kernel."""
        chosen, name = self._chosen_kernel, self._signature.name
        kernel = self._load_kernel()
        with uninterrupted() if chosen.backend == "numba" else nullcontext():
            try:
                result = kernel(*inputs, **attrs)
            except TypeError as error:
                is_from_inside = error.__traceback__ and error.__traceback__.tb_next
                if is_from_inside or not self._definition.wraps_errors:
                    raise
                raise KernelError(f"{name}: the kernel does not fit the op: {error}") from None
        self.kernel = kernel
        return result


class DeviceSpecialization(Specialization):
    """Waiting for a GPU is slow, so a call's value tests are put off and made all together."""

    on_device = True

    def guard(self, argument: Argument) -> Callable[[Any], Any]:
        is_read_by_rules = argument.name in self._definition.rules.value_inputs
        return frozen_on_host if is_read_by_rules else frozen_in_place

    def for_one_call(self) -> Specialization:
        if self._definition.kernels:
            _ = self._chosen_kernel  # If there is none, say so before any work.
        tests: list[Test] = []
        call = copy.copy(self)
        call.holds = SimpleNamespace(
            **{name: partial(_put_off, tests, meaning) for name, meaning in MEANINGS.items()}
        )
        call.kernel = partial(self._test_and_launch, tests)
        return call

    def _zeros(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
        return sys.modules["cupy"].zeros(shape, dtype)

    def allocate(self, shapes: Mapping[str, Any], inputs: list[Any], out: Any) -> list[Any]:
        return super().allocate(shapes, inputs, None)  # The values have not been tested yet.

    def _test_and_launch(self, tests: Sequence[Test], /, *inputs: Any, **attrs: Any) -> Any:
        if not hold_on_device(tests, self._backend_tests):
            raise InvalidArgumentError  # `Caller.explain` finds the bad value.
        placed = list(inputs)
        for i, argument in self._signature.tensor_inputs:
            stays = argument.name in self._definition.rules.value_inputs
            if not (stays or i in self._python_scalars):
                placed[i] = placement.to_device(inputs[i])
        return self.kernel(*placed, **attrs)


def _put_off(
    tests: list[Test], meaning: Meaning, values: Any, *bounds: Any, is_sorted: bool = False
) -> bool:
    if not is_device_array(values):
        return meaning.holds(ValueChecks(), values, *bounds)
    tests.append((meaning, values, bounds))
    return True


def _by_dtype_names(attr: Attr, value: Any) -> Any:
    if attr.type != "dtype":
        return value
    return tuple(map(dtype_name, value)) if attr.is_list else dtype_name(value)
