"""One op for one combination of dtypes: its conversions, its checks and its kernel."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from opwright_runtime._core import placement, value_checks
from opwright_runtime._core.arrays import dtype_name, numpy_dtype
from opwright_runtime._core.backends import Kernel, choose_kernel
from opwright_runtime._core.devices import is_device_array
from opwright_runtime._core.errors import KernelError
from opwright_runtime._core.fast_checks import ValueChecks, hold_on_device, quick_test
from opwright_runtime._core.inputs import (
    converter,
    describe,
    frozen,
    frozen_in_place,
    frozen_on_host,
    is_weak,
    unguarded,
)
from opwright_runtime._core.invocation import shapes_by_function, with_python_scalars
from opwright_runtime._core.memory import require_room
from opwright_runtime._core.outputs import Finisher, output_finisher
from opwright_runtime._core.results import Results, shape_of
from opwright_runtime._language.caching import cached_property
from opwright_runtime._language.rules import Rules, declared_rank
from opwright_runtime._language.scope import Scope
from opwright_runtime._language.signature import Argument, Attr, Signature
from opwright_runtime._language.unify import unify
from opwright_runtime._language.value_rules import ValueCheck

REMEMBERED = 256  # combinations of dtypes per op, and of shapes per specialization


class Definition(NamedTuple):
    """What all the specializations of an op share."""

    signature: Signature[Argument, Attr]
    rules: Rules
    kernels: Sequence[Kernel]
    backend: str | None  # preferred, whatever the environment says
    opaque_classes: Mapping[str, type]
    shape_function: str | None
    result: Callable[..., Any] | None  # gathers several outputs


def _shape_reader(argument: Argument) -> Callable[[Any], Any]:
    is_one_tensor = not (argument.is_list or argument.opaque)
    return attrgetter("shape") if is_one_tensor else partial(shape_of, argument)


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
    scope: Scope
    finish: Finisher | None  # None if a shape function has its say, once the attrs are known
    uses: Iterator[int]
    left_to_kernel: list[tuple[int, ValueCheck]]

    def enforce_the_rest(self, inputs: Sequence[Any]) -> None:
        """When a kernel refuses values that it tests itself, this words the error."""
        for i, check in self.left_to_kernel:
            value_checks.enforce(check, _item(inputs[i], check.item))


class Specialization:
    on_device = False

    def __init__(self, definition: Definition, keys: Sequence[Any]) -> None:
        """`keys` has each input's key, then the value of each of the `typing_attrs`."""
        self._definition = definition
        self._signature = signature = definition.signature
        self._rules = rules = definition.rules
        self._kernels = definition.kernels
        self._places = {x.name: i for i, x in enumerate(signature.inputs)}
        present = [(i, x) for i, x in enumerate(signature.inputs) if keys[i] is not None]
        chosen = {
            x.name: _by_dtype_names(x, value)
            for x, value in zip(signature.typing_attrs, keys[len(signature.inputs) :], strict=True)
            if value is not None
        }
        self.typing = unify(signature, {x.name: describe(keys[i]) for i, x in present}, chosen)
        self._python_scalars = [i for i, x in present if is_weak(x, keys[i])]
        self.converters = [
            (i, converter(x, keys[i], self.typing.inputs[x.name], x.name, self._guard(x)))
            for i, x in present
            if not x.opaque
        ]
        self._finishers = [
            output_finisher(
                signature,
                x,
                self.typing.outputs.get(x.name),
                definition.opaque_classes.get(x.opaque or ""),
                self.on_device,
            )
            for x in signature.outputs
        ]

        # What the rules read, and so what a plan is remembered by.
        self._shaped = [x for _, x in present]
        self._valued = [x for _, x in present if x.name in rules.value_inputs]
        self._readers = [(i, _shape_reader(x)) for i, x in present]
        self._readers += [(self._places[x.name], rule_value(x)) for x in self._valued]
        self._ruled = [
            (i, x) for i, x in enumerate(signature.parameters) if x.name in rules.value_attrs
        ]
        self.plan = lru_cache(REMEMBERED)(self._make_plan)

    def _guard(self, argument: Argument) -> Callable[[Any], Any]:
        return unguarded if any(x.view for x in self._signature.outputs) else frozen

    def admit(self, plan: Plan, inputs: list[Any]) -> None:
        """Enforce the value rules, and leave `inputs` ready for the kernel."""
        for i, passes, check in plan.tests:
            values = inputs[i] if check.item is None else inputs[i][check.item]
            if passes is None or not passes(values):
                value_checks.enforce(check, values)

    @cached_property
    def _chosen_kernel(self) -> Kernel:
        name, variables = self._signature.name, self.typing.variables
        return choose_kernel(
            name, self._kernels, variables, self._definition.backend, self.on_device
        )

    @cached_property
    def has_to_compile(self) -> bool:
        """Whether the kernel's next call is its first, in which Numba imports and compiles."""
        return self._chosen_kernel.backend == "numba"

    @cached_property
    def kernel(self) -> Callable[..., Any]:
        kernel = self._chosen_kernel.load(self._signature)
        return with_python_scalars(kernel, self._python_scalars) if self._python_scalars else kernel

    def facts(self, inputs: Sequence[Any], attrs: Sequence[Any]) -> list[Any]:
        facts = []
        for i, read in self._readers:
            facts.append(read(inputs[i]))
        for i, attr in self._ruled:
            facts.append(attr.as_rules_see(attrs[i]))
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
        tests, left_to_kernel = [], []
        ascending = set()  # the arrays that an earlier test has found to be in order
        for check in self._rules.value_checks(scope):
            if check.argument in values or check.argument not in shapes:
                value = _item((scope.values | values)[check.argument], check.item)
                value_checks.enforce(check, np.array(value))
            elif check.argument in self._checked_by_kernel:
                left_to_kernel.append((self._places[check.argument], check))
            else:
                shape = _item(shapes[check.argument], check.item)
                dtype = numpy_dtype(_item(self.typing.inputs[check.argument], check.item))
                array = check.argument, check.item
                test = quick_test(check, shape, dtype, self._predicates, array in ascending)
                if check.meaning.least_step is not None:
                    ascending.add(array)
                place = self._places[check.argument]
                tests.append((place, None if place in self._python_scalars else test, check))
        declared = self._rules.output_shapes(scope)
        for output, shape in zip(self._signature.outputs, declared, strict=True):
            if (
                isinstance(shape, tuple)
                and None not in shape
                and not (output.opaque or output.view)
            ):
                self._require_room(output, shape)
        finish = None if self._definition.shape_function else self._finish(scope, declared)
        return Plan(tests, scope, finish, itertools.count(), left_to_kernel)

    def _finish(self, scope: Scope, declared: Sequence[Any]) -> Finisher:
        if self._signature.has_loose_result:
            return lambda result, inputs: result
        gather = self._definition.result
        return Results(
            self._signature, self._rules, scope, declared, self._finishers, gather
        ).finish

    def finish_by_function(self, plan: Plan, attrs: Sequence[Any]) -> Finisher:
        """A shape function may read any attr, so a plan cannot keep what it says."""
        reference = self._definition.shape_function or ""
        try:
            declared = shapes_by_function(reference, self._signature, plan.scope.shapes, attrs)
        except (TypeError, ValueError) as error:
            raise KernelError(
                f"{self._signature.name}: {reference} refuses what the kernel took: {error}"
            ) from error
        return self._finish(plan.scope, declared)

    @cached_property
    def _checked_by_kernel(self) -> Sequence[str]:
        if self.on_device or not self._kernels:  # A GPU tests all of a call's values in one wait.
            return ()
        return self._chosen_kernel.checked_inputs(self._signature.name)

    @cached_property
    def _predicates(self) -> ValueChecks:
        name = self._signature.name
        return self._chosen_kernel.load_checks(name) if self._kernels else ValueChecks()

    def _require_room(self, output: Argument, shape: tuple[int, ...]) -> None:
        bound = self.typing.outputs.get(output.name)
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
            stays = argument.name in self._rules.value_inputs or i in self._python_scalars
            if not (argument.opaque or argument.loose or stays):
                inputs[i] = placement.to_device(inputs[i])


def _by_dtype_names(attr: Attr, value: Any) -> Any:
    if attr.type != "dtype":
        return value
    return tuple(map(dtype_name, value)) if attr.is_list else dtype_name(value)


def _item(value: Any, item: int | None) -> Any:
    return value if item is None else value[item]
