"""Lets a generated `call` skip the general conversion, for classes and dtypes that it has seen.

The tests here never raise, and look at classes first: `torch.compile` traces them.
"""

from collections.abc import Callable, Sequence
from operator import methodcaller
from typing import Any

import numpy as np

from opwright_runtime._core.arrays import numpy_dtype
from opwright_runtime._core.inputs import frozen, unguarded
from opwright_runtime._core.specialization import Specialization
from opwright_runtime.language.signature import Argument, Attr, Signature
from opwright_runtime.language.value_tests import HIGHEST, LOWEST

Converter = Callable[[Any], Any]

_ndarray, _array = np.ndarray, np.array
_EXACT_IN_FLOAT = 2**53
_PYTHON_NUMBERS = (bool, int, float, complex)
_NUMPY_NUMBERS = [np.dtype(code).type for code in "?bhilqBHILQefdFD"]
# The classes of an input whose conversion follows from `kind_of`.
PLAIN = frozenset([np.ndarray, type(None), *_PYTHON_NUMBERS, *_NUMPY_NUMBERS])


def kind_of(value: Any) -> Any:
    """An array's dtype, or another plain input's class."""
    kind = type(value)
    if kind is _ndarray:
        return value.dtype
    return "a larger int" if kind is int and not LOWEST <= value <= HIGHEST else kind


def are_arrays(values: Any) -> bool:
    return type(values) in (list, tuple) and {_ndarray}.issuperset(map(type, values))


def is_int(value: Any) -> bool:
    return type(value) is int and LOWEST <= value <= HIGHEST


def is_small_int(value: Any) -> bool:
    """Whether it is an int that a float holds exactly."""
    return type(value) is int and -_EXACT_IN_FLOAT <= value <= _EXACT_IN_FLOAT


def are_ints(values: Any) -> bool:
    return type(values) is tuple and all(map(is_int, values))


def are_sizes(values: Any) -> bool:
    """Whether it is a list or tuple of ints, such as a shape. An empty one may take any dtype."""
    return type(values) in (list, tuple) and len(values) > 0 and all(map(is_int, values))


def are_all(kind: type, values: Any) -> bool:
    return type(values) is tuple and {kind}.issuperset(map(type, values))


def may_be_dtype(value: Any) -> bool:
    return value is None or type(value) in (str, type) or isinstance(value, np.dtype)


def make_route(
    signature: Signature[Argument, Attr],
    specialization: Specialization,
    general: Sequence[Converter],
    given: Sequence[Any],
    converted: Sequence[Any],
) -> tuple[Any, ...] | None:
    """The specialization, a converter for each input that has one, and each attr that is a dtype.

    `general` converts each input whatever it is.
    `given` are the arguments of a call that has run, and `converted` what its kernel got.
    """
    kernel = specialization.kernel
    # A ufunc neither writes to its inputs nor returns them, so they need no guard.
    is_ufunc = isinstance(kernel, np.ufunc) and kernel.nin == len(given)
    route: list[Any] = [specialization]
    for i, argument in signature.tensor_inputs:
        guard = unguarded if is_ufunc and not argument.values else specialization.guard(argument)
        if argument.reference:
            guard = unguarded
        if argument.is_list:
            convert = _list_converter(argument, given[i], converted[i], guard)
        else:
            convert = _converter(argument, given[i], converted[i], guard, general[i])
        if convert is None:
            return None
        route.append(convert)
    attrs = zip(signature.parameters, converted[len(signature.inputs) :], strict=True)
    return (
        *route,
        *(value for x, value in attrs if x.type == "dtype" and x in signature.typing_attrs),
    )


def _converter(
    argument: Argument, given: Any, converted: Any, guard: Converter, general: Converter
) -> Converter | None:
    """Convert values like `given` in a single step where nothing can go wrong."""
    if converted is None:
        return unguarded
    if given is None:
        default = _converter(argument, argument.default, converted, guard, general) or general
        return lambda absent: default(argument.default)
    if kind_of(given) == "a larger int" or (type(given) is _ndarray and given.dtype.kind in "OSUT"):
        return None  # The dtype that these take, or their kind itself, depends on the values.
    if argument.or_scalar:
        return general
    if type(given) is _ndarray:
        return _array_converter(given.dtype, converted.dtype, guard) or general
    if type(given) in _PYTHON_NUMBERS:
        if argument.weak:
            return np.array
        return _number_converter(type(given), converted.dtype, guard, general)
    if are_sizes(given) and converted.dtype == np.int64:
        return _number_converter(int, converted.dtype, guard, general)
    return general


def _array_converter(
    given: np.dtype[Any], wanted: np.dtype[Any], guard: Converter
) -> Converter | None:
    if given == wanted and wanted.kind != "O":
        return guard
    if given.kind in "biufc" and wanted.kind in "biufc" and np.can_cast(given, wanted):
        cast = methodcaller("astype", wanted)
        return cast if guard is unguarded else lambda array: guard(cast(array))
    return None


def _number_converter(
    kind: type, dtype: np.dtype[Any], guard: Converter, general: Converter
) -> Converter:
    def convert(number: Any) -> Any:
        array: Any = _array(number, dtype)
        if guard is frozen:  # as that does, but a new array is always aligned
            array = array.view()
            array.setflags(False)
            return array
        return guard(array)

    if dtype == np.dtype(kind) or (kind is int and dtype == numpy_dtype("int64")):
        return convert
    if kind is complex or dtype.kind not in "iufc":
        return general
    if dtype.kind in "iu":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    else:  # A larger int would be rounded twice.
        high = int(min(float(np.finfo(dtype).max), _EXACT_IN_FLOAT))
        low = -high
    return lambda number: convert(number) if low <= number <= high else general(number)


def _list_converter(
    argument: Argument, given: Any, converted: Any, guard: Converter
) -> Converter | None:
    if given is None:
        return unguarded if converted is None else None
    pairs = {(item.dtype, made.dtype) for item, made in zip(given, converted, strict=True)}
    by_dtype: dict[Any, Any] = {old: _array_converter(old, new, guard) for old, new in pairs}
    if None in by_dtype.values() or len(by_dtype) < len(pairs) or argument.or_scalar:
        return None
    return lambda items: [by_dtype[item.dtype](item) for item in items]
