"""What every adapter needs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

from opwright_runtime._core.errors import REFUSALS, refusal
from opwright_runtime._core.op import Op
from opwright_runtime._core.opaque import is_made_of_arrays
from opwright_runtime._core.references import resolve
from opwright_runtime.language.signature import Argument


@contextmanager
def naming(op: Op[Any]) -> Iterator[None]:
    """Refuse as the core does: with the op's name, and `InvalidArgumentError` for a bad value."""
    try:
        yield
    except REFUSALS as error:
        raise refusal(op.signature.name, error) from None


@cache
def late(reference: str) -> Any:
    """A part of an adapter that is imported when it is first needed."""
    return resolve(reference)


def pack(op: Op[Any], outputs: Sequence[Any]) -> Any:
    """What a call returns, given one entry per output."""
    if op.result is not None:
        return op.result(*outputs)
    return outputs[0] if outputs else None


def unpack(op: Op[Any], result: Any) -> list[Any]:
    return [result] if len(op.signature.outputs) == 1 else list(result or ())


def each(argument: Argument, value: Any, function: Callable[..., Any], *extra: Any) -> Any:
    """Apply a function to an argument that is present, or to each item of one that is a list."""
    if value is None:
        return None
    if argument.is_list and isinstance(value, (list, tuple)):
        return [function(item, *extra) for item in value]
    if argument.is_list and hasattr(value, "shape"):
        raise TypeError(f"{argument.name} must be a list of tensors, not {type(value).__name__}")
    return function(value, *extra)


def map_arrays(function: Callable[[Any], Any], value: Any) -> Any:
    """Apply a function to all that lists, dicts and opaque values made of arrays hold."""
    if type(value) in (list, tuple):
        return type(value)(map_arrays(function, item) for item in value)
    if type(value) is dict:
        return {key: map_arrays(function, item) for key, item in value.items()}
    if not is_made_of_arrays(type(value)):
        return function(value)
    arrays = value.__opaque_arrays__()
    mapped = [function(array) for array in arrays]
    if all(new is old for new, old in zip(mapped, arrays, strict=True)):
        return value
    return value.__opaque_from_arrays__(mapped, tuple(value.shape))


class _Gap:
    pass


def take_out(value: Any, kind: Any) -> tuple[list[Any], Callable[[Sequence[Any]], Any]]:
    """The instances of a class that a value holds, and a function that puts others in for them."""
    taken = []

    def take(item: Any) -> Any:
        if not isinstance(item, kind):
            return item
        taken.append(item)
        return _Gap

    frame = map_arrays(take, value)

    def put_back(items: Sequence[Any]) -> Any:
        rest = iter(items)
        return map_arrays(lambda item: next(rest) if item is _Gap else item, frame)

    return taken, put_back
