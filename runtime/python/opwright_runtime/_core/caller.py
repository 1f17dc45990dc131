"""The path that every call takes. What depends only on dtypes or shapes is worked out once."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from numpy import ndarray

from opwright_runtime._core.attrs import attr_reader
from opwright_runtime._core.backends import Kernel
from opwright_runtime._core.errors import (
    InvalidArgumentError,
    KernelError,
    ResultTooLargeError,
)
from opwright_runtime._core.inputs import input_reader
from opwright_runtime._core.specialization import REMEMBERED, Specialization, kernel_keywords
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
    ) -> None:
        self._name = signature.name
        self._outputs = signature.outputs
        self._result = result
        self._input_count = len(signature.inputs)
        # With each input's place and reader: the class that needs no reading, if there is one.
        self._input_readers = [
            (
                i,
                None if x.is_list or x.opaque or x.reference else ndarray,
                input_reader(x, opaque_classes.get(x.opaque or "")),
            )
            for i, x in enumerate(signature.inputs)
        ]
        self._attr_readers = [
            attr_reader(x, x.optional or signature.role(x) == "checked")
            for x in signature.parameters
        ]
        self._dtype_attrs = [i for i, x in enumerate(signature.parameters) if x.type == "dtype"]
        self._keywords = kernel_keywords(signature)

        @lru_cache(REMEMBERED)
        def specialize(*keys: Hashable) -> Specialization:
            return Specialization(signature, rules, kernels, opaque_classes, backend, keys)

        self._specialize = specialize

    def read_attrs(self, values: Sequence[Any]) -> list[Any]:
        return [read(values[i]) for i, read in enumerate(self._attr_readers)]

    def prepare(self, arguments: Sequence[Any]) -> tuple[Specialization, list[Any], list[Any]]:
        """Settle the dtypes, and give the inputs and attrs as the kernel takes them."""
        inputs, keys, attrs = [], [], []
        for i, ready, read in self._input_readers:
            value = arguments[i]
            if type(value) is ready:
                key = value.dtype
            else:
                value, key = read(value)
            inputs.append(value)
            keys.append(key)
        for i, read_attr in enumerate(self._attr_readers, self._input_count):
            attrs.append(read_attr(arguments[i]))
        for i in self._dtype_attrs:
            keys.append(attrs[i])
        specialization = self._specialize(*keys)
        for i, convert in specialization.converters:
            inputs[i] = convert(inputs[i])
        return specialization, inputs, attrs

    def check(self, arguments: Sequence[Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """Enforce the rules, and give the shapes and the values that they read."""
        specialization, inputs, attrs = self.prepare(arguments)
        specialization.check(inputs, attrs)
        return specialization.by_name(specialization.facts(inputs, attrs))

    def call(self, *arguments: Any) -> Any:
        try:
            specialization, inputs, attrs = self.prepare(arguments)
            lengths = specialization.check(inputs, attrs)
        except TypeError as error:
            raise TypeError(f"{self._name}: {error}") from None
        except (ValueError, MemoryError) as error:
            raise self._refusal(error) from None
        keywords = {}
        for name, i in self._keywords:
            keywords[name] = attrs[i]
        try:
            result = specialization.kernel(*inputs, **keywords)
        except (ValueError, MemoryError) as error:
            raise self._refusal(error) from error

        finishers = specialization.finishers
        if len(finishers) == 1 and not lengths:
            return finishers[0](result, inputs)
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
        kind = ResultTooLargeError if isinstance(error, MemoryError) else InvalidArgumentError
        return kind(f"{self._name}: {str(error) or 'there is not enough memory'}")
