"""The general path of a call.

What depends only on dtypes is worked out once, in a `Specialization`, and what depends on shapes
once more, in a `Plan`.
"""

from collections.abc import Callable, Hashable, Sequence
from contextlib import nullcontext
from functools import lru_cache, partial
from typing import Any

from opwright_runtime._core.attrs import attr_reader
from opwright_runtime._core.errors import REFUSALS, KernelError, refusal
from opwright_runtime._core.inputs import input_reader
from opwright_runtime._core.invocation import kernel_keywords
from opwright_runtime._core.loading import uninterrupted
from opwright_runtime._core.placement import runs_on_device
from opwright_runtime._core.shortcuts import Shortcuts
from opwright_runtime._core.specialization import (
    REMEMBERED,
    Definition,
    DeviceSpecialization,
    Specialization,
)

_AS_USUAL = nullcontext()


class Caller:
    def __init__(
        self, definition: Definition, wraps_errors: bool, general: Callable[..., Any]
    ) -> None:
        """`general` is where a call goes when no shortcut fits it."""
        signature = definition.signature
        self._name, self._inputs = signature.name, signature.inputs
        self._wrapped = (ValueError, MemoryError) if wraps_errors else ()
        promoted = {name for name, x in signature.variables.items() if x.promote}
        self._input_readers = [
            input_reader(x, definition.opaque_classes.get(x.opaque or ""), x.type in promoted)
            for x in signature.inputs
        ]
        self._attr_readers = [
            attr_reader(x, x.optional or signature.role(x) == "checked")
            for x in signature.parameters
        ]
        typing = {x.name for x in signature.typing_attrs}
        self._typing_attrs = [
            (i, x) for i, x in enumerate(signature.parameters) if x.name in typing
        ]
        self._keywords = kernel_keywords(signature)
        self.shortcuts = Shortcuts(definition, general, self._wrapped, partial(refusal, self._name))

        @lru_cache(REMEMBERED)
        def specialize(on_device: bool, *keys: Hashable) -> Specialization:
            return (DeviceSpecialization if on_device else Specialization)(definition, keys)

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
        for i, attr in self._typing_attrs:
            keys.append(attr.as_rules_see(attrs[i]))
        specialization = self._specialize(runs_on_device(self._inputs, inputs), *keys)
        for i, convert in specialization.converters:
            inputs[i] = convert(inputs[i])
        return specialization, inputs, attrs

    def check(self, arguments: Sequence[Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """Enforce the rules, and give the shapes and the values that they read."""
        specialization, inputs, attrs = self.prepare(arguments)
        facts = specialization.facts(inputs, attrs)
        plan = specialization.plan(*facts)
        specialization.admit(plan, inputs)
        plan.enforce_the_rest(inputs)
        return specialization.by_name(facts)

    def call(self, arguments: Sequence[Any]) -> Any:
        try:
            specialization, inputs, attrs = self.prepare(arguments)
            plan = specialization.plan(*specialization.facts(inputs, attrs))
            specialization.admit(plan, inputs)
        except REFUSALS as error:
            raise refusal(self._name, error) from None
        keywords = {name: attrs[i] for name, i in self._keywords}
        try:
            kernel = specialization.kernel
            try:
                with uninterrupted() if specialization.has_to_compile else _AS_USUAL:
                    result = kernel(*inputs, **keywords)
            except ValueError:
                plan.enforce_the_rest(inputs)
                raise
            specialization.has_to_compile = False
        except self._wrapped as error:
            raise refusal(self._name, error) from error
        except TypeError as error:
            if not self._wrapped or (error.__traceback__ and error.__traceback__.tb_next):
                raise  # from inside the kernel, not from calling it
            raise KernelError(f"{self._name}: the kernel does not fit the op: {error}") from None
        finish = plan.finish or specialization.finish_by_function(plan, attrs)
        # A shortcut costs a little to make, and pays only where shapes repeat.
        if next(plan.uses):
            self.shortcuts.remember(arguments, inputs, keywords, specialization, plan, finish)
        return finish(result, inputs)
