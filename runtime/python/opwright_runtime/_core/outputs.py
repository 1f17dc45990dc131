"""Holds what a kernel returns to its op's declaration."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from opwright_runtime._core import arrays, placement
from opwright_runtime._core.devices import is_device_array
from opwright_runtime._core.errors import KernelError
from opwright_runtime.language import dtypes
from opwright_runtime.language.signature import Argument, Attr, Signature

# Takes one result, and the inputs that it may not share memory with.
Finisher: TypeAlias = Callable[[Any, Sequence[Any]], Any]


def output_finisher(
    signature: Signature[Argument, Attr],
    output: Argument,
    bound: str | tuple[str, ...] | None,
    opaque_class: Any,
    on_device: bool,
) -> Finisher:
    """`bound` is the output's dtype, or one for each item, unless the kernel chooses."""
    prefix = f"{signature.name}: the kernel's {output.name}"

    def for_item(dtype: str | None) -> Finisher:
        allowed = (dtype,) if dtype else signature.dtypes(output)
        if opaque_class:
            return _opaque_finisher(prefix, opaque_class, allowed if output.type else ())
        finish = (_device_finisher if on_device else _tensor_finisher)(prefix, allowed, output.view)
        may_be_an_input = signature.passes_callers_arrays and not (output.view or on_device)
        return _apart(finish) if may_be_an_input else finish

    by_item = [for_item(dtype) for dtype in bound] if isinstance(bound, tuple) else None
    finish_one = for_item(None if isinstance(bound, tuple) else bound)
    if not output.is_list and not output.optional:
        return finish_one

    def finish(value: Any, inputs: Sequence[Any]) -> Any:
        if value is None and output.optional:
            return None
        if not output.is_list:
            return finish_one(value, inputs)
        if not isinstance(value, list | tuple):
            raise KernelError(f"{prefix} is a {type(value).__name__}, but must be a list")
        each = [finish_one] * len(value) if by_item is None else by_item
        if len(value) != len(each):
            raise KernelError(f"{prefix} has {len(value)} items, but must have {len(each)}")
        return [finish_item(item, inputs) for finish_item, item in zip(each, value, strict=True)]

    return finish


def certain_dtype(bound: str | tuple[str, ...] | None) -> np.dtype[Any] | None:
    """The dtype by which a result is seen to be right. Strings need a closer look."""
    return arrays.numpy_dtype(bound) if isinstance(bound, str) and bound != "string" else None


def _opaque_finisher(prefix: str, opaque_class: type, allowed: Sequence[str]) -> Finisher:
    def finish(value: Any, inputs: Sequence[Any]) -> Any:
        if not isinstance(value, opaque_class):
            raise KernelError(
                f"{prefix} is a {type(value).__name__}, not a {opaque_class.__name__}"
            )
        if allowed:
            _require_dtype(prefix, np.dtype(getattr(value, "dtype", None)), allowed)
        return value

    return finish


def _require_dtype(prefix: str, dtype: np.dtype[Any], allowed: Sequence[str]) -> str:
    if (name := arrays.dtype_name(dtype)) not in allowed:
        raise KernelError(f"{prefix} has dtype {name}, but must be {dtypes.describe(allowed)}")
    return name


def _tensor_finisher(prefix: str, allowed: Sequence[str], is_view: bool) -> Finisher:
    expected = certain_dtype(allowed[0] if len(allowed) == 1 else None)

    def finish(value: Any, inputs: Sequence[Any]) -> Any:
        if type(value) is not np.ndarray or value.dtype is not expected:
            if isinstance(value, np.generic) and value.dtype is expected:
                return np.asarray(value)
            if is_device_array(value):
                raise KernelError(f"{prefix} is on a GPU, but the inputs are on the host")
            value = _as_declared(prefix, value, allowed)
        if value.base is None or is_view:
            return value
        return value if value.flags.writeable and not _shares(value, inputs) else value.copy()

    return finish


def _apart(finish: Finisher) -> Finisher:
    """A kernel that gets the caller's own arrays may hand one back."""

    def finish_apart(value: Any, inputs: Sequence[Any]) -> Any:
        array = finish(value, inputs)
        given = (x for item in inputs for x in (item if type(item) is list else [item]))
        is_shared = any(isinstance(x, np.ndarray) and np.may_share_memory(array, x) for x in given)
        return array.copy() if is_shared else array

    return finish_apart


def _device_finisher(prefix: str, allowed: Sequence[str], is_view: bool) -> Finisher:
    def finish(value: Any, inputs: Sequence[Any]) -> Any:
        array = placement.to_device(_as_declared(prefix, value, allowed))
        if is_view:
            return array
        is_broadcast = array.size > 1 and 0 in array.strides
        return array.copy() if is_broadcast or placement.shares_memory(array, inputs) else array

    return finish


def _as_declared(prefix: str, value: Any, allowed: Sequence[str]) -> Any:
    if isinstance(value, tuple):
        raise KernelError(f"{prefix} is a tuple of {len(value)} outputs, but must be one array")
    try:
        array = arrays.to_array(value, prefix)
        if not isinstance(array, arrays.Plain):
            return arrays.cast(array, _require_dtype(prefix, array.dtype, allowed), prefix)
        if dtype := dtypes.choose([array.content], allowed):
            return arrays.cast(array, dtype, prefix)
    except (TypeError, ValueError) as error:
        raise KernelError(str(error)) from None
    raise KernelError(
        f"{prefix} holds {dtypes.plural(array.content)}, but must be {dtypes.describe(allowed)}"
    )


def _shares(array: Any, inputs: Sequence[Any]) -> bool:
    # Inputs are views, so an array that owns its memory and is not their base is the kernel's.
    owner = array.base
    fresh = type(owner) is np.ndarray and owner.base is None
    for value in inputs:
        if type(value) is np.ndarray:
            if value.base is owner or (not fresh and np.may_share_memory(array, value)):
                return True
        elif type(value) is list and _shares(array, value):
            return True
    return False
