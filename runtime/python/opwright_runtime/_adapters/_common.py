"""What every adapter needs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from opwright_runtime._core.errors import InvalidArgumentError
from opwright_runtime._core.op import Op


@contextmanager
def naming(op: Op[Any]) -> Iterator[None]:
    """Refuse as the core does: with the op's name, and `InvalidArgumentError` for a bad value."""
    prefix = f"{op.signature.name}: "
    try:
        yield
    except TypeError as error:
        raise TypeError(prefix + str(error).removeprefix(prefix)) from None
    except ValueError as error:
        raise InvalidArgumentError(prefix + str(error).removeprefix(prefix)) from None


def pack(op: Op[Any], outputs: list[Any]) -> Any:
    """What a call returns, given one entry per output."""
    if op.result is not None:
        return op.result(*outputs)
    return outputs[0] if outputs else None
