"""Checks one call by reading the op's rules, and says what is wrong with it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from opwright_runtime._core import value_checks
from opwright_runtime._core.errors import KernelError
from opwright_runtime._core.inputs import rule_value
from opwright_runtime._core.invocation import shapes_by_function
from opwright_runtime._core.specialization import Definition, Specialization
from opwright_runtime.language.functions import RuleError
from opwright_runtime.language.scope import Scope, Single, equal
from opwright_runtime.language.signature import Argument
from opwright_runtime.language.value_rules import ValueCheck


class Expected(NamedTuple):
    """What the rules say of a call's outputs before the kernel runs."""

    scope: Scope
    presence: list[bool | None]
    shapes: list[Any]


class Interpreter:
    """Each method takes the inputs and then the attrs, as the kernel gets them."""

    def __init__(self, definition: Definition) -> None:
        self._signature = signature = definition.signature
        self._rules = rules = definition.rules
        self._shape_function = definition.shape_function
        self._places = {x.name: i for i, x in enumerate(signature.inputs)}
        self._inputs = [(self._places[x.name], x) for x in signature.tight_inputs]
        self._valued = [
            (i, x, rule_value(x)) for i, x in self._inputs if x.name in rules.value_inputs
        ]
        attrs = enumerate(signature.parameters, len(signature.inputs))
        self._attrs = [(i, x) for i, x in attrs if x.name in rules.value_attrs]

    def _shapes(self, arguments: Sequence[Any]) -> dict[str, Any]:
        given = [(x, arguments[i]) for i, x in self._inputs if arguments[i] is not None]
        return {x.name: _shape_of(x, value) for x, value in given}

    def _solve(self, arguments: Sequence[Any]) -> Scope:
        values = {
            x.name: read(arguments[i]) for i, x, read in self._valued if arguments[i] is not None
        }
        for i, attr in self._attrs:
            if arguments[i] is not None:
                values[attr.name] = attr.as_rules_see(arguments[i])
        return self._rules.solve(self._shapes(arguments), values)

    def _expected(self, scope: Scope) -> Expected:
        return Expected(scope, self._rules.presence(scope), self._rules.output_shapes(scope))

    def expect(self, arguments: Sequence[Any]) -> Expected:
        return self._expected(self._solve(arguments))

    def check(self, specialization: Specialization, arguments: Sequence[Any]) -> Expected:
        """Enforce all the rules but those that the kernel tests itself."""
        scope = self._solve(arguments)
        checks = list(self._value_checks(scope, arguments))
        if not all(_seems_to_hold(specialization, *each) for each in checks):
            # Some tests are put off. Making them all gives every backend the same message.
            for each in checks:
                _enforce(*each)
        expected = self._expected(scope)
        for output, shape in zip(self._signature.outputs, expected.shapes, strict=True):
            is_known = isinstance(shape, tuple) and None not in shape
            if is_known and not (output.opaque or output.view):
                specialization.require_room(output, shape)
        return expected

    def check_the_rest(self, specialization: Specialization, arguments: Sequence[Any]) -> None:
        """Enforce the value rules that are tested only as the kernel starts or runs."""
        if specialization.on_device or specialization.checked_by_kernel:
            for check, values in self._value_checks(self._solve(arguments), arguments):
                if specialization.on_device or check.argument in specialization.checked_by_kernel:
                    _enforce(check, values)

    def check_all(self, specialization: Specialization, arguments: Sequence[Any]) -> Scope:
        scope = self.check(specialization.for_one_call(), arguments).scope
        self.check_the_rest(specialization, arguments)
        return scope

    def _value_checks(
        self, scope: Scope, arguments: Sequence[Any]
    ) -> Iterator[tuple[ValueCheck, Any]]:
        """Each with its array, or with its numbers if the rules read those anyway."""
        for check in list(self._rules.value_checks(scope)):
            values = scope.values.get(check.argument)
            if values is None:
                values = arguments[self._places[check.argument]]
            elif isinstance(values, Single):
                (values,) = values
            yield check, values if check.item is None else values[check.item]

    def verify(self, expected: Expected, outputs: Sequence[Any], arguments: Sequence[Any]) -> None:
        """Hold the outputs to their declared shapes."""
        declared = self._signature.outputs
        actual = [_shape_of(x, value) for x, value in zip(declared, outputs, strict=True)]
        if actual != expected.shapes:
            known = {x.name: s for x, s in zip(declared, actual, strict=True) if s is not None}
            try:
                self._compare_lengths(actual, expected.shapes)
                self._rules.match_outputs(expected.scope, known)
                self._compare_shapes(actual, expected.shapes)
            except RuleError as error:
                raise KernelError(f"{self._signature.name}: the kernel's {error}") from None
        if self._shape_function:
            self.verify_by_function(outputs, arguments)

    def verify_by_function(self, outputs: Sequence[Any], arguments: Sequence[Any]) -> None:
        signature, reference = self._signature, self._shape_function or ""
        attrs = arguments[len(signature.inputs) :]
        try:
            wanted = shapes_by_function(reference, signature, self._shapes(arguments), attrs)
        except (TypeError, ValueError) as error:
            raise KernelError(
                f"{signature.name}: {reference} refuses what the kernel took: {error}"
            ) from error
        actual = [_shape_of(x, value) for x, value in zip(signature.outputs, outputs, strict=True)]
        if actual != wanted:
            try:
                self._compare_lengths(actual, wanted)
                self._compare_shapes(actual, wanted)
            except RuleError as error:
                raise KernelError(f"{signature.name}: the kernel's {error}") from None

    def _compare_lengths(self, actual: Sequence[Any], wanted: Sequence[Any]) -> None:
        for x, found, shapes in zip(self._signature.outputs, actual, wanted, strict=True):
            if isinstance(shapes, list) and found is not None and len(found) != len(shapes):
                raise RuleError(f"{x.name} has {len(found)} items, but must have {len(shapes)}")

    def _compare_shapes(self, actual: Sequence[Any], wanted: Sequence[Any]) -> None:
        for x, found, shape in zip(self._signature.outputs, actual, wanted, strict=True):
            are_known = found is not None and shape is not None
            if are_known and equal(tuple(found), tuple(shape)) is False:
                raise RuleError(f"{x.name} has shape {found}, but must have {shape}")


def _seems_to_hold(specialization: Specialization, check: ValueCheck, values: Any) -> bool:
    if isinstance(values, int | float | tuple):
        return check.meaning.holds_for(values, *check.bounds)
    if check.argument in specialization.checked_by_kernel:
        return True
    return bool(getattr(specialization.holds, check.rule)(values, *check.bounds))


def _enforce(check: ValueCheck, values: Any) -> None:
    is_array = not isinstance(values, int | float | tuple)
    value_checks.enforce(check, values if is_array else np.array(values))


def _shape_of(argument: Argument, value: Any) -> Any:
    """A tuple, or a list of them. None if it is absent, or opaque with no shape."""
    if value is not None and argument.is_list:
        return list(map(_shape_of_one, value))
    return _shape_of_one(value)


def _shape_of_one(value: Any) -> tuple[int, ...] | None:
    shape = getattr(value, "shape", None)
    return None if shape is None else tuple(shape)
