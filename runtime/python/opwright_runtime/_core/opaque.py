"""Reads the members by which an opaque class says what it is made of, and what may stand for it.

docs/transforms.md lists them.
"""

from typing import Any, NamedTuple


class StandIn(NamedTuple):
    """Takes the place of an opaque value while only dtypes are being settled."""

    dtype: Any


def is_made_of_arrays(kind: type) -> bool:
    return hasattr(kind, "__opaque_arrays__")


def is_constant(value: object) -> bool:
    """Whether an opaque value says that it holds NumPy's or CuPy's arrays, which never change."""
    return getattr(value, "__opaque_constant__", False)


def accept(kind: Any, value: Any) -> Any:
    """The value as an instance of an opaque class, or else `NotImplemented`."""
    if type(value) is StandIn:
        return value
    convert = getattr(kind, "__opaque_accept__", None)
    converted = convert(value) if convert else NotImplemented
    return value if converted is NotImplemented and isinstance(value, kind) else converted


def is_taken_as_it_is(kind: Any, value: Any) -> bool:
    """Whether a kernel on the host gets this very value, and no adapter has a claim on it."""
    if not is_constant(value) or getattr(value, "device", "cpu") != "cpu":
        return False
    try:
        return accept(kind, value) is value
    except (TypeError, ValueError):
        return False
