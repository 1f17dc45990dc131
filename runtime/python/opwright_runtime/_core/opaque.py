"""The methods by which an opaque class says what it is made of, and what may stand for it."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, Self


class MadeOfArrays(Protocol):
    """An opaque value that is nothing but a shape and some arrays.

    It can then hold PyTorch's or JAX's arrays, pass through their transforms, and have gradients.
    """

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __opaque_arrays__(self) -> Sequence[Any]:
        """The arrays, always in the same order."""

    @classmethod
    def __opaque_from_arrays__(cls, arrays: Sequence[Any], shape: tuple[int, ...]) -> Self:
        """Hold the arrays as they are, without looking at them: they may be placeholders."""

    @classmethod
    def __opaque_layout__(
        cls, shape: tuple[int, ...], dtype: str | None, stored: int | None
    ) -> Sequence[tuple[tuple[int | None, ...], str]]:
        """The shape and the dtype's name of each array, for a value that stores so many entries."""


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
