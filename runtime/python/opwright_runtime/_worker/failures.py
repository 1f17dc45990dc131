"""What goes wrong with a request, as the client is told it."""

import reprlib
import traceback
from typing import Any, TypeVar

from opwright_runtime._worker.frames import Json

T = TypeVar("T")


class RequestError(Exception):
    """Ends a request with an error reply. The worker goes on."""

    def __init__(self, kind: str, message: str, **details: Any) -> None:
        super().__init__(message)
        self.error: Json = {"kind": kind, "message": message, **details}


def bad_request(message: str) -> RequestError:
    return RequestError("bad_request", message)


def op_failure(op: str, error: BaseException, passes_errors: bool) -> RequestError:
    """An op that passes its kernel's errors on refuses an index in NumPy's way too."""
    # Each copy of the runtime has an InvalidArgumentError of its own, and all are ValueErrors.
    if isinstance(error, ValueError | TypeError) or (
        passes_errors and isinstance(error, IndexError)
    ):
        return RequestError("invalid_argument", _naming(op, str(error)))
    if isinstance(error, NotImplementedError):
        return RequestError("unimplemented", _naming(op, str(error) or "not implemented"))
    if isinstance(error, MemoryError):
        return RequestError("out_of_memory", _naming(op, str(error) or "out of memory"))
    message = _naming(op, f"{type(error).__name__}: {error}")
    return RequestError("kernel", message, traceback="".join(traceback.format_exception(error)))


def _naming(op: str, message: str) -> str:
    return message if f"{op}:" in message else f"{op}: {message}"


def field(parent: object, key: str, kind: type[T], default: T | None = None) -> T:
    """Read one key of a JSON object."""
    if type(parent) is not dict:
        raise bad_request(f"expected an object with '{key}', got {reprlib.repr(parent)}")
    value = parent.get(key, default)
    if type(value) is not kind:
        raise bad_request(f"'{key}' must be of type {kind.__name__}, got {reprlib.repr(value)}")
    return value
