"""Tells the calls that a spec covers from those that go to the function that the op replaced.

A call is covered if its kernel would get the arrays that the original would have made of the
arguments. A masked array or a subclass is not, and nor is a dtype that would have to change.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from opwright_runtime._core import value_checks
from opwright_runtime._core.caller import Caller
from opwright_runtime._core.devices import is_device_array
from opwright_runtime._core.errors import REFUSALS, refusal
from opwright_runtime._core.foreign import owner
from opwright_runtime._core.routes import is_int, is_small_int
from opwright_runtime._core.specialization import Specialization
from opwright_runtime.language.signature import Argument, Attr

_NUMBERS = (bool, int, float, complex)
_CONVERTIBLE = (*_NUMBERS, np.ndarray, np.memmap, list, tuple, str, bytes, type(None))


class NotCoveredError(Exception):
    """`or_original` catches it, so it never reaches a user."""


class CoveredCaller(Caller):
    """Goes before an op's own class of checks. Only a call that it has let through gets a route."""

    def call_generally(self, key: Hashable, *arguments: Any, **out: Any) -> Any:
        count = len(self._signature.inputs)
        # The original would promote by an attr's dtype. Other libraries' arrays stay with the op.
        if any(map(_has_dtype, self._signature.parameters, arguments[count:])):
            is_on_device = any(is_device_array(y) for x in arguments[:count] for y in _items(x))
            if not is_on_device and owner(arguments) is None:
                self._check_what_can_be_read(arguments)
                raise NotCoveredError
        return super().call_generally(key, *arguments, **out)

    def prepare(self, arguments: Sequence[Any]) -> tuple[Specialization, list[Any], list[Any]]:
        tensors = self._signature.tensor_inputs
        attr_values = arguments[len(self._signature.inputs) :]
        are_plain = all(map(_is_plain_attr, self._signature.parameters, attr_values))
        if are_plain and all(self._is_convertible(x, arguments[i]) for i, x in tensors):
            with suppress(*REFUSALS):
                specialization, inputs, attrs = super().prepare(arguments)
                has_array = any(isinstance(arguments[i], np.ndarray) for i, _ in tensors)
                if all(self._is_same(x, arguments[i], inputs[i], has_array) for i, x in tensors):
                    return specialization, inputs, attrs
        self._check_what_can_be_read(arguments)
        raise NotCoveredError

    def convert_or_refuse(self, convert: Callable[[Any], Any], value: Any) -> Any:
        try:
            return convert(value)
        except REFUSALS:
            raise NotCoveredError from None

    def _is_convertible(self, argument: Argument, value: Any) -> bool:
        if argument.is_list and value is not None:
            return type(value) in (list, tuple) and all(map(self._is_plain, value))
        return self._is_plain(value)

    def _is_plain(self, value: Any) -> bool:
        if is_device_array(value):
            return any(x.backend == "cupy" for x in self._definition.kernels)
        return type(value) in _CONVERTIBLE or isinstance(value, np.generic)

    def _is_same(self, argument: Argument, given: Any, converted: Any, has_array: bool) -> bool:
        """Whether the input has kept its dtype, or changed it as NumPy's own functions would."""
        if given is None:
            return True
        variable = self._signature.variable(argument)
        pairs = zip(given, converted, strict=True) if argument.is_list else [(given, converted)]
        for old, new in pairs:
            if type(old) in _NUMBERS and has_array:
                continue
            dtype = old.dtype if hasattr(old, "dtype") else np.asarray(old).dtype
            may_change = dtype.kind in "SUT" or bool(variable and variable.promote)
            if not (dtype.isnative and (dtype == new.dtype or may_change)):
                return False
        return True

    def _check_what_can_be_read(self, arguments: Sequence[Any]) -> None:
        """Refuse a call that breaks a rule on shapes or values, whatever kind its arrays are."""
        op, signature = self._op, self._signature
        given = [
            (x, value)
            for x, value in zip(signature.inputs, arguments, strict=False)
            if x in signature.tight_inputs and value is not None
        ]
        shapes = {x.name: _each(x, _shape_of, value) for x, value in given}
        arrays = {
            x.name: _each(x, _values_of, value)
            for x, value in given
            if x.values or x.name in op.value_inputs
        }
        readable = {name: x for name, x in arrays.items() if _is_all_there(x)}
        try:
            attrs = self._readable_attrs(arguments[len(signature.inputs) :])
            if any(name not in attrs for name in op.rules.value_attrs):
                return  # The rules would take it for absent, and might refuse a sound call.
            scope = op.solve_converted(shapes, readable, attrs)
            op.rules.output_shapes(scope)
            for check in op.rules.value_checks(scope):
                values = arrays.get(check.argument, scope.values.get(check.argument))
                if values is not None and check.item is not None:
                    values = values[check.item]
                if np.ma.is_masked(values):
                    is_by_value = check.meaning.per_value and not check.meaning.by_column
                    values = values.compressed() if is_by_value else None
                if values is not None:
                    value_checks.enforce(check, np.asarray(values))
        except TypeError:
            pass  # An argument is of a kind that the rules cannot read.
        except ValueError as error:
            raise refusal(self._name, error) from None

    def _readable_attrs(self, values: Sequence[Any]) -> dict[str, Any]:
        """Raises only for a value of the right kind, such as one outside `one_of`."""
        attrs = {}
        each = zip(self._signature.parameters, self._attr_readers, values, strict=True)
        for attr, read, value in each:
            if isinstance(value, Iterator):
                continue  # Reading it would leave nothing for the original.
            with suppress(*([TypeError] if _is_plain_attr(attr, value) else REFUSALS)):
                attrs[attr.name] = read(value)
        return attrs


def _is_plain_attr(attr: Attr, value: Any) -> bool:
    """Whether converting it would lose nothing. It may still be of the wrong kind."""
    if attr.loose or attr.type not in ("int", "float", "string", "shape"):
        return attr.loose or not isinstance(value, Iterator)
    is_vector = type(value) is np.ndarray and value.ndim == 1
    items = value if is_vector or type(value) is range else _items(value)
    return all(_is_plain_item(attr, item) for item in items)


def _has_dtype(attr: Attr, value: Any) -> bool:
    """Whether it has NumPy's numbers, which a kernel gets as Python's."""
    if attr.loose or attr.type not in ("int", "float", "value"):
        return False
    return any(isinstance(x, np.ndarray | np.number) for x in _items(value))


def _items(value: Any) -> Sequence[Any]:
    return value if type(value) in (list, tuple) else [value]


def _is_plain_item(attr: Attr, item: Any) -> bool:
    if type(item) is int or (isinstance(item, np.integer) and item.dtype.kind in "iu"):
        return (is_small_int if attr.type == "float" else is_int)(int(item))
    return item is None or type(item) in (float, str, np.float16, np.float32, np.float64, np.str_)


def _each(argument: Argument, read: Callable[[Any], Any], value: Any) -> Any:
    if not argument.is_list:
        return read(value)
    return list(map(read, value)) if isinstance(value, list | tuple) else None


def _shape_of(value: Any) -> tuple[int | None, ...] | None:
    if type(value) in _CONVERTIBLE and (array := _values_of(value)) is not None:
        value = array
    shape = getattr(value, "shape", None)
    if not isinstance(shape, tuple):
        return None
    return tuple(size if type(size) is int else None for size in shape)


def _values_of(value: Any) -> Any:
    """An array of numbers, or None. A lazy array is not computed just to be checked."""
    if hasattr(value, "__dask_graph__"):
        return None
    try:
        array = np.asanyarray(value)
    except (TypeError, ValueError, RuntimeError):
        return None
    return array if array.dtype.kind in "biufc" else None


def _is_all_there(value: Any) -> bool:
    if isinstance(value, list):
        return all(map(_is_all_there, value))
    return value is not None and not np.ma.is_masked(value)
