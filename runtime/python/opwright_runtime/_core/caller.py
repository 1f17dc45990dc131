"""The path that every call takes.

What depends only on dtypes is worked out once, in a `Specialization`, and what depends on shapes
once more, in a `Plan`. A call that looks like an earlier one finds both with one look-up.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from opwright_runtime._core.attrs import attr_reader
from opwright_runtime._core.backends import Kernel
from opwright_runtime._core.errors import InvalidArgumentError, KernelError, ResultTooLargeError
from opwright_runtime._core.inputs import input_reader
from opwright_runtime._core.specialization import REMEMBERED, Plan, Specialization, kernel_keywords
from opwright_runtime._language.rules import Rules
from opwright_runtime._language.signature import Argument, Attr, Signature

# Immutable, and equal only when they are the same value. Floats are not: -0.0 equals 0.0.
_CONSTANTS = frozenset([type(None), bool, int, str, np.bool_, np.int32, np.int64])
_SMALL = 64  # the most entries of an input whose values become part of a key


class _Route(NamedTuple):
    """All that a call needs, apart from its arrays."""

    inputs: list[Any]  # those that are constants, as the kernel takes them
    converters: list[tuple[int, Callable[[Any], Any]]]  # for the others, by place
    keywords: dict[str, Any]
    plan: Plan
    specialization: Specialization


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
        self._input_readers = [
            input_reader(x, opaque_classes.get(x.opaque or "")) for x in signature.inputs
        ]
        self._attr_readers = [
            attr_reader(x, x.optional or signature.role(x) == "checked")
            for x in signature.parameters
        ]
        self._dtype_attrs = [i for i, x in enumerate(signature.parameters) if x.type == "dtype"]
        self._keywords = kernel_keywords(signature)
        self._valued = [i for i, x in enumerate(signature.inputs) if x.name in rules.value_inputs]
        # An array passed for one of these is more than a dtype and a shape.
        self._intricate = [i for i, x in enumerate(signature.inputs) if x.opaque or x.reference]
        self._intricate += range(
            len(signature.inputs), len(signature.inputs) + len(self._attr_readers)
        )
        self._routes: dict[Hashable, _Route] = {}

        @lru_cache(REMEMBERED)
        def specialize(*keys: Hashable) -> Specialization:
            return Specialization(signature, rules, kernels, opaque_classes, backend, keys)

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
        specialization = self._specialize(*keys, *[attrs[i] for i in self._dtype_attrs])
        for i, convert in specialization.converters:
            inputs[i] = convert(inputs[i])
        return specialization, inputs, attrs

    def check(self, arguments: Sequence[Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """Enforce the rules, and give the shapes and the values that they read."""
        specialization, inputs, attrs = self.prepare(arguments)
        facts = specialization.facts(inputs, attrs)
        specialization.plan(*facts).check_values(inputs)
        return specialization.by_name(facts)

    def call(self, *arguments: Any) -> Any:
        key = self._key(arguments)
        route = self._routes.get(key)
        try:
            if route is None:
                route, inputs = self._new_route(key, arguments)
            else:
                inputs = route.inputs.copy()
                for i, convert in route.converters:
                    inputs[i] = convert(arguments[i])
            _, _, keywords, plan, specialization = route
            plan.check_values(inputs)
        except TypeError as error:
            raise TypeError(f"{self._name}: {error}") from None
        except (ValueError, MemoryError) as error:
            raise self._refusal(error) from None
        try:
            result = specialization.kernel(*inputs, **keywords)
        except (ValueError, MemoryError) as error:
            raise self._refusal(error) from error

        finishers, lengths = specialization.finishers, plan.lengths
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

    def _key(self, arguments: Sequence[Any]) -> Hashable:
        """What decides a call's route, if its arguments are plain arrays and constants."""
        key: list[Any] = []
        for value in arguments:
            kind = type(value)
            if kind is ndarray:
                key += value.shape, value.dtype
            elif kind in _CONSTANTS:
                key += kind, value
            else:
                return None
        for i in self._valued:
            if type(value := arguments[i]) is ndarray:
                if value.size > _SMALL:
                    return None
                key.append(value.tobytes())
        return tuple(key)

    def _new_route(self, key: Hashable, arguments: Sequence[Any]) -> tuple[_Route, list[Any]]:
        specialization, inputs, attrs = self.prepare(arguments)
        plan = specialization.plan(*specialization.facts(inputs, attrs))
        keywords = {name: attrs[i] for name, i in self._keywords}
        route = _Route([], [], keywords, plan, specialization)
        if key is not None and not any(type(arguments[i]) is ndarray for i in self._intricate):
            route.inputs.extend(
                None if type(x) is ndarray else y for x, y in zip(arguments, inputs, strict=False)
            )
            route.converters.extend(
                x for x in specialization.converters if type(arguments[x[0]]) is ndarray
            )
            if len(self._routes) >= REMEMBERED:
                self._routes.clear()
            self._routes[key] = route
        return route, inputs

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
