"""`functools.cached_property` without its lock.

Python 3.11's is shared by all instances, and a child that is forked while it is held hangs.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

_Value = TypeVar("_Value")


class cached_property(Generic[_Value]):
    def __init__(self, compute: Callable[[Any], _Value]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> _Value:
        if instance is None:
            return self  # type: ignore[return-value]
        value: _Value = vars(instance).setdefault(self._compute.__name__, self._compute(instance))
        return value

    if TYPE_CHECKING:  # An instance's own attribute hides this, so it may be assigned.

        def __set__(self, instance: Any, value: _Value) -> None: ...
