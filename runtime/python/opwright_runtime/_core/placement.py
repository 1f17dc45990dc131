"""Decides whether a call runs on a GPU, and moves its small values to where the kernel wants them.

A `cupy` kernel gets the inputs that rules read, such as sizes and shapes, on the host, and every
other tensor on the device.
"""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from opwright_runtime._core.arrays import Plain, dtype_name
from opwright_runtime._core.devices import Array, is_device_array
from opwright_runtime.language.functions import MAX_RANK
from opwright_runtime.language.signature import Argument, Attr, Signature


def runs_on_device(signature: Signature[Argument, Attr], inputs: Sequence[Any]) -> bool:
    """Whether any input is on a GPU. If so, refuse the inputs that cannot join it there."""
    cupy = sys.modules.get("cupy")
    if cupy is None:
        return False
    items = [x for x in _labelled(signature.inputs, inputs) if x[0] in signature.tight_inputs]
    devices = {
        label: value.device.id
        for _, label, value in items
        if isinstance(getattr(value, "device", None), cupy.cuda.Device)
    }
    if not devices:
        return False
    first, current = next(iter(devices)), cupy.cuda.Device().id
    for argument, label, value in items:
        if devices.get(label, current) != current:
            raise TypeError(
                f"{label} is on GPU {devices[label]}, but the current device is GPU {current}; "
                f"copy it, or call inside `with cupy.cuda.Device({devices[label]})`"
            )
        if _holds_strings(value):
            raise TypeError(
                f"{first} is on a GPU, but {label} holds strings, which only the CPU handles"
            )
        if label not in devices and not _may_stay_on_host(argument, value):
            raise TypeError(
                f"{first} is on a GPU, but {label} is on the host; put both on one device"
            )
    return True


def _labelled(
    arguments: Sequence[Argument], inputs: Sequence[Any]
) -> Iterator[tuple[Argument, str, Any]]:
    for argument, value in zip(arguments, inputs, strict=True):
        if argument.is_list and value is not None:
            yield from ((argument, f"{argument.name}[{i}]", x) for i, x in enumerate(value))
        elif value is not None:
            yield argument, argument.name, value


def _holds_strings(value: Any) -> bool:
    if isinstance(value, Plain):
        return value.content == "string"
    return isinstance(value, np.ndarray) and dtype_name(value.dtype) == "string"


def _may_stay_on_host(argument: Argument, value: Any) -> bool:
    if argument.opaque:
        return getattr(value, "device", None) != "cpu"
    if isinstance(value, Plain):
        return True
    is_short_index = value.ndim == 1 and value.dtype.kind in "iu" and value.size <= MAX_RANK
    return not argument.reference and (is_short_index or not value.ndim or not value.size)


def to_device(value: Any) -> Any:
    """Copy a host array, or those in a list, to the current device."""
    if isinstance(value, list):
        return [to_device(item) for item in value]
    return sys.modules["cupy"].asarray(value) if isinstance(value, np.ndarray) else value


def shares_memory(array: Array, inputs: Sequence[Any]) -> bool:
    """Whether an array on the device may overlap one of a kernel's inputs."""
    return any(
        shares_memory(array, value)
        if isinstance(value, list)
        else is_device_array(value) and sys.modules["cupy"].may_share_memory(array, value)
        for value in inputs
    )
