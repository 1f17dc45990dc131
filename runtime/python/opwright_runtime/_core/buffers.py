"""Gives a compiled kernel memory that it can use: inputs as it needs them, and outputs to fill."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from opwright_runtime._core.devices import is_device_array
from opwright_runtime.language.signature import Argument


def with_needed_memory(
    kernel: Callable[..., Any], inputs: Sequence[Argument]
) -> Callable[..., Any]:
    """Copy each input that is not what its `needs` say, and copy back what the kernel changes."""
    needy = [(i, x) for i, x in enumerate(inputs) if x.needs]
    written = [(i, x) for i, x in needy if x.reference]

    def call(*given: Any, **attrs: Any) -> Any:
        passed = list(given)
        for i, x in needy:
            passed[i] = _as_needed(given[i], x.needs)
        result = kernel(*passed, **attrs)
        for i, _ in written:
            _copy_back(given[i], passed[i])
        return result

    return call if needy else kernel


def _as_needed(value: Any, needs: Sequence[str]) -> Any:
    if type(value) is list:
        return [_as_needed(item, needs) for item in value]
    flags = getattr(value, "flags", None)
    if flags is None:  # It is absent, or a Python scalar.
        return value
    if "contiguous" in needs and not flags.c_contiguous:
        return value.copy("C")
    if "fortran" in needs and not flags.f_contiguous:
        return value.copy("F")
    if isinstance(value, np.ndarray) and not flags.aligned:
        return value.copy("K")
    if isinstance(value, np.ndarray) and "writable" in needs and not flags.writeable:
        return value.copy("K")
    return value


def _copy_back(given: Any, passed: Any) -> None:
    if type(given) is list:
        for pair in zip(given, passed, strict=True):
            _copy_back(*pair)
    elif passed is not given:
        given[...] = passed


def filling(
    kernel: Callable[..., Any], inputs: int, places: Sequence[int], outputs: int
) -> Callable[..., Any]:
    """For a kernel that takes, after its inputs, an array for each output at these places.

    The function that comes back returns all the outputs, as any other kernel does.
    """

    def call(*arrays: Any, **attrs: Any) -> Any:
        result = kernel(*arrays, **attrs)
        if outputs == 1:
            return arrays[inputs]
        returned = outputs - len(places)
        results = [] if returned == 0 else [result]
        if returned > 1 and isinstance(result, tuple | list):
            results = list(result)
        for place, array in zip(places, arrays[inputs:], strict=True):
            results.insert(place, array)
        return tuple(results)

    return call


def fillable(
    out: Any, wanted: Mapping[int, tuple[Any, Any]], outputs: int, inputs: Sequence[Any]
) -> dict[int, Any]:
    """The arrays of the caller's `out`, by place, if all can stand for new arrays of zeros.

    `wanted` has the shape and dtype of each output that the kernel fills. An array that does not
    fit may yet be refused, and the others must then be intact.
    """
    arrays = out if type(out) is tuple else (out,)
    if len(arrays) != outputs:
        return {}
    found: dict[int, Any] = {}
    for place, array in enumerate(arrays):
        if array is None:
            continue
        if type(array) is not np.ndarray or (array.shape, array.dtype) != wanted.get(place):
            return {}
        if not array.flags.carray or _may_overlap(array, [*inputs, *found.values()]):
            return {}
        found[place] = array
    return found


def _may_overlap(out: Any, others: Sequence[Any]) -> bool:
    for other in others:
        if isinstance(other, np.ndarray):
            if np.may_share_memory(out, other):
                return True
        elif type(other) is list:
            if _may_overlap(out, other):
                return True
        elif not (other is None or np.isscalar(other) or is_device_array(other)):
            return True  # An opaque or loose value may hold any array.
    return False
