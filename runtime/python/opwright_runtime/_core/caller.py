"""The general path of a call.

What depends only on dtypes is worked out once, in a `Specialization`, and what depends on shapes
once more, in a `Plan`.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

from opwright_runtime._core.attrs import attr_reader
from opwright_runtime._core.backends import Kernel
from opwright_runtime._core.errors import (
    AxisError,
    InvalidArgumentError,
    KernelError,
    ResultTooLargeError,
)
from opwright_runtime._core.inputs import input_reader
from opwright_runtime._core.outputs import Finisher
from opwright_runtime._core.placement import runs_on_device
from opwright_runtime._core.shortcuts import Shortcuts
from opwright_runtime._core.specialization import (
    REMEMBERED,
    DeviceSpecialization,
    Specialization,
    kernel_keywords,
)
from opwright_runtime._language.rules import Rules
from opwright_runtime._language.signature import Argument, Attr, Signature


class Caller:
    def __init__(
        self,
        signature: Signature[Argument, Attr],
        rules: Rules,
        kernels: Sequence[Kernel],
        opaque_classes: Mapping[str, type],
        result: Callable[..., Any] | None,
        backend: str | None,
        general: Callable[..., Any],
    ) -> None:
        """`general` is where a call goes when no shortcut fits it."""
        self._name = signature.name
        self._inputs, self._outputs = signature.inputs, signature.outputs
        self._result = result
        self._input_readers = [
            input_reader(x, opaque_classes.get(x.opaque or "")) for x in signature.inputs
        ]
        self._attr_readers = [
            attr_reader(x, x.optional or signature.role(x) == "checked")
            for x in signature.parameters
        ]
        self._dtype_attrs = [i for i, x in enumerate(signature.parameters) if x.type == "dtype"]
        self._keywords = kernel_keywords(signature)
        valued = [i for i, x in enumerate(signature.inputs) if x.name in rules.value_inputs]
        self.shortcuts = Shortcuts(general, self._refusal, valued)

        @lru_cache(REMEMBERED)
        def specialize(on_device: bool, *keys: Hashable) -> Specialization:
            kind = DeviceSpecialization if on_device else Specialization
            return kind(signature, rules, kernels, opaque_classes, backend, keys)

        self._specialize = specialize

    def read_attrs(self, values: Sequence[Any]) -> list[Any]:
        return [read(values[i]) for i, read in enumerate(self._attr_readers)]

    def prepare(self, arguments: Sequence[Any]) -> tuple[Specialization, list[Any], list[Any]]:
        """Settle the dtypes, and give the inputs and attrs as the kernel takes them."""
        inputs, keys = [], []
        for i, read in enumerate(self._input_readers):
            value, key = read(arguments[i])
            inputs.append(value)
            keys.append(key)
        attrs = self.read_attrs(arguments[len(inputs) :])
        on_device = runs_on_device(self._inputs, inputs)
        specialization = self._specialize(on_device, *keys, *[attrs[i] for i in self._dtype_attrs])
        for i, convert in specialization.converters:
            inputs[i] = convert(inputs[i])
        return specialization, inputs, attrs

    def check(self, arguments: Sequence[Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """Enforce the rules, and give the shapes and the values that they read."""
        specialization, inputs, attrs = self.prepare(arguments)
        facts = specialization.facts(inputs, attrs)
        specialization.admit(specialization.plan(*facts), inputs)
        return specialization.by_name(facts)

    def call(self, arguments: Sequence[Any]) -> Any:
        try:
            specialization, inputs, attrs = self.prepare(arguments)
            plan = specialization.plan(*specialization.facts(inputs, attrs))
            specialization.admit(plan, inputs)
        except TypeError as error:
            raise TypeError(f"{self._name}: {error}") from None
        except (ValueError, MemoryError) as error:
            raise self._refusal(error) from None
        keywords = {name: attrs[i] for name, i in self._keywords}
        finish = specialization.finishers[0] if len(self._outputs) == 1 else None
        if finish is None or plan.lengths:
            finish = partial(self._finish, specialization.finishers, plan.lengths)
        try:
            result = specialization.kernel(*inputs, **keywords)
        except (ValueError, MemoryError) as error:
            raise self._refusal(error) from error
        except TypeError as error:
            if error.__traceback__ and error.__traceback__.tb_next:
                raise  # from inside the kernel, not from calling it
            raise KernelError(f"{self._name}: the kernel does not fit the op: {error}") from None
        # A shortcut costs a little to make, and pays only where shapes repeat.
        if next(plan.uses):
            self.shortcuts.remember(arguments, inputs, keywords, specialization, plan, finish)
        return finish(result, inputs)

    def _finish(
        self,
        finishers: Sequence[Finisher],
        lengths: Sequence[tuple[int, int]],
        result: Any,
        inputs: Sequence[Any],
    ) -> Any:
        results = self._one_per_output(result)
        outputs = [finish(results[i], inputs) for i, finish in enumerate(finishers)]
        for i, length in lengths:
            if outputs[i] is not None and len(outputs[i]) != length:
                raise KernelError(
                    f"{self._name}: the kernel's {self._outputs[i].name} has "
                    f"{len(outputs[i])} items, but must have {length}"
                )
        return self._result(*outputs) if self._result else outputs[0] if outputs else None

    def _one_per_output(self, result: Any) -> Sequence[Any]:
        count = len(self._outputs)
        if count == 1:
            return [result]
        results = () if result is None else result if isinstance(result, tuple | list) else [result]
        if len(results) != count:
            raise KernelError(
                f"{self._name}: the op has {count} outputs, but the kernel returned {len(results)}"
            )
        return results

    def _refusal(self, error: Exception) -> InvalidArgumentError:
        kind: type[InvalidArgumentError] = InvalidArgumentError
        if isinstance(error, MemoryError | IndexError):
            kind = ResultTooLargeError if isinstance(error, MemoryError) else AxisError
        return kind(f"{self._name}: {str(error) or 'there is not enough memory'}")
