"""What a gradient may ask of an array, whichever library it belongs to."""

from typing import Any, TypeVar

from opwright_runtime._core.foreign import owner

_Array = TypeVar("_Array")


def is_traced(array: Any) -> bool:
    """Whether its values cannot be read now, or may be others when a recording is played."""
    adapter = owner([array])
    return adapter is not None and bool(adapter.is_traced(array))


def is_plain(array: Any) -> bool:
    """Whether it is dense and on the CPU, and each step on it is taken at once, unobserved."""
    adapter = owner([array])
    return adapter is None or bool(adapter.is_plain(array))


def is_transformed(array: Any) -> bool:
    """Whether a transform of functions, such as `vmap` or `grad`, follows what is done with it."""
    adapter = owner([array])
    return adapter is not None and bool(adapter.is_transformed(array))


def stop_gradient(array: _Array) -> _Array:
    """The same values, with no derivative."""
    adapter = owner([array])
    return array if adapter is None else adapter.stop_gradient(array)
