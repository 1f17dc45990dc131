"""One op for one combination of dtypes: its conversions, its checks and its kernel."""

import itertools
import keyword
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from opwright_runtime._core import placement, value_checks
from opwright_runtime._core.arrays import dtype_name, numpy_dtype
from opwright_runtime._core.backends import Kernel, choose_kernel
from opwright_runtime._core.devices import is_device_array
from opwright_runtime._core.fast_checks import ValueChecks, hold_on_device
from opwright_runtime._core.inputs import (
    converter,
    describe,
    frozen,
    frozen_in_place,
    frozen_on_host,
)
from opwright_runtime._core.memory import require_room
from opwright_runtime._core.outputs import output_finisher
from opwright_runtime._language.rules import Rules, declared_rank
from opwright_runtime._language.signature import Argument, Attr, Signature
from opwright_runtime._language.unify import unify
from opwright_runtime._language.value_rules import ValueCheck

REMEMBERED = 256  # combinations of dtypes per op, and of shapes per specialization


def kernel_keywords(signature: Signature[Argument, Attr]) -> list[tuple[str, int]]:
    """The keywords that a kernel takes, each with its place among the parameters."""
    return [
        (x.name + "_" * keyword.iskeyword(x.name), i)
        for i, x in enumerate(signature.parameters)
        if signature.role(x) == "given"
    ]


def shape_reader(argument: Argument) -> Callable[[Any], Any]:
    if argument.is_list:
        return lambda items: tuple(map(_shape_of, items))
    return _shape_of if argument.opaque else attrgetter("shape")


def _shape_of(value: Any) -> tuple[int, ...] | None:
    shape = getattr(value, "shape", None)
    return None if shape is None else tuple(shape)


def rule_value(argument: Argument) -> Callable[[Any], Any]:
    """Make the function that reads a scalar or vector input for the rules."""
    rank = declared_rank(argument)

    def read(array: Any) -> Any:
        # With the wrong rank it has no value, and its own shape rule then refuses it.
        if array is None or array.ndim != rank:
            return None
        return tuple(array.tolist()) if rank else array.item()

    return (lambda items: tuple(map(read, items))) if argument.is_list else read


class Plan(NamedTuple):
    """What is left to check once the shapes are known to be right."""

    tests: list[tuple[int, Callable[[Any], bool] | None, ValueCheck]]  # with the input's place
    lengths: list[tuple[int, int]]  # of list outputs, by place
    uses: Iterator[int]


class Specialization:
    on_device = False

    def __init__(
        self,
        signature: Signature[Argument, Attr],
        rules: Rules,
        kernels: Sequence[Kernel],
        opaque_classes: Mapping[str, type],
        backend: str | None,
        keys: Sequence[Any],
    ) -> None:
        """`keys` has each input's key, then the value of each `dtype` parameter."""
        self._signature, self._rules = signature, rules
        self._kernels, self._backend = kernels, backend
        self._places = {x.name: i for i, x in enumerate(signature.inputs)}
        present = [(i, x) for i, x in enumerate(signature.inputs) if keys[i] is not None]
        variables = [x for x in signature.parameters if x.type == "dtype"]
        chosen = {
            x.name: tuple(map(dtype_name, value)) if x.is_list else dtype_name(value)
            for x, value in zip(variables, keys[len(signature.inputs) :], strict=True)
            if value is not None
        }
        self.typing = unify(signature, {x.name: describe(keys[i]) for i, x in present}, chosen)
        self.converters = [
            (i, converter(x, keys[i], self.typing.inputs[x.name], x.name, self._guard(x)))
            for i, x in present
            if not x.opaque
        ]
        self.finishers = [
            output_finisher(
                signature,
                x,
                self.typing.variables,
                opaque_classes.get(x.opaque or ""),
                self.on_device,
            )
            for x in signature.outputs
        ]

        # What the rules read, and so what a plan is remembered by.
        self._shaped = [x for _, x in present]
        self._valued = [x for _, x in present if x.name in rules.value_inputs]
        self._readers = [(i, shape_reader(x)) for i, x in present]
        self._readers += [(self._places[x.name], rule_value(x)) for x in self._valued]
        self._ruled = [
            (i, x) for i, x in enumerate(signature.parameters) if x.name in rules.value_attrs
        ]
        self.plan = lru_cache(REMEMBERED)(self._make_plan)

    def _guard(self, argument: Argument) -> Callable[[Any], Any]:
        return frozen

    def admit(self, plan: Plan, inputs: list[Any]) -> None:
        """Enforce the value rules, and leave `inputs` ready for the kernel."""
        for i, passes, check in plan.tests:
            values = inputs[i] if check.item is None else inputs[i][check.item]
            if passes is None or not passes(values):
                value_checks.enforce(check, values)

    @cached_property
    def _chosen_kernel(self) -> Kernel:
        name, variables = self._signature.name, self.typing.variables
        return choose_kernel(name, self._kernels, variables, self._backend, self.on_device)

    @cached_property
    def kernel(self) -> Callable[..., Any]:
        return self._chosen_kernel.load(self._signature.name)

    def facts(self, inputs: Sequence[Any], attrs: Sequence[Any]) -> list[Any]:
        facts = []
        for i, read in self._readers:
            facts.append(read(inputs[i]))
        for i, attr in self._ruled:
            # Of a tensor, which has no hash, rules can ask only whether it is there.
            value = attrs[i]
            if attr.type == "tensor" and value is not None:
                value = (None,) * len(value) if attr.is_list else True
            facts.append(value)
        return facts

    def by_name(self, facts: Sequence[Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        each = iter(facts)
        shapes = {x.name: list(next(each)) if x.is_list else next(each) for x in self._shaped}
        values = {x.name: next(each) for x in self._valued}
        values |= {x.name: value for _, x in self._ruled if (value := next(each)) is not None}
        return shapes, values

    def _make_plan(self, *facts: Any) -> Plan:
        shapes, values = self.by_name(facts)
        scope = self._rules.solve(shapes, values)
        tests = []
        ascending = set()  # the arrays that an earlier test has found to be in order
        for check in self._rules.value_checks(scope):
            if check.argument in values or check.argument not in shapes:
                value = _item(scope.values[check.argument], check.item)
                value_checks.enforce(check, np.array(value))
            else:
                shape = _item(shapes[check.argument], check.item)
                dtype = numpy_dtype(_item(self.typing.inputs[check.argument], check.item))
                array = check.argument, check.item
                test = value_checks.prepare(
                    check, shape, dtype, self._predicates, array in ascending
                )
                if check.meaning.least_step is not None:
                    ascending.add(array)
                tests.append((self._places[check.argument], test, check))
        lengths = []
        for i, shape in enumerate(self._rules.output_shapes(scope)):
            output = self._signature.outputs[i]
            if isinstance(shape, list):
                lengths.append((i, len(shape)))
            elif shape is not None and None not in shape and not output.opaque:
                self._require_room(output, shape)
        return Plan(tests, lengths, itertools.count())

    @cached_property
    def _predicates(self) -> ValueChecks:
        name = self._signature.name
        return self._chosen_kernel.load_checks(name) if self._kernels else ValueChecks()

    def _require_room(self, output: Argument, shape: tuple[int, ...]) -> None:
        bound = self.typing.variables.get(output.type or "")
        candidates = [bound] if bound else self._signature.dtypes(output)
        itemsize = numpy_dtype(candidates[0]).itemsize if len(candidates) == 1 else 1
        require_room(output.name, shape, itemsize)


class DeviceSpecialization(Specialization):
    on_device = True

    def _guard(self, argument: Argument) -> Callable[[Any], Any]:
        return frozen_on_host if argument.name in self._rules.value_inputs else frozen_in_place

    def admit(self, plan: Plan, inputs: list[Any]) -> None:
        if self._kernels:
            _ = self._chosen_kernel  # If there is none, say so before any work.
        tested = [(check, _item(inputs[i], check.item)) for i, _, check in plan.tests]
        pending = [pair for pair in tested if is_device_array(pair[1])]
        all_hold = hold_on_device(pending, self._predicates)
        for check, values in tested:
            if not (all_hold and is_device_array(values)):
                value_checks.enforce(check, values)
        for i, argument in enumerate(self._signature.inputs):
            if not argument.opaque and argument.name not in self._rules.value_inputs:
                inputs[i] = placement.to_device(inputs[i])


def _item(value: Any, item: int | None) -> Any:
    return value if item is None else value[item]
