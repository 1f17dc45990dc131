"""The exceptions that a call raises."""

REFUSALS = (TypeError, ValueError, MemoryError)


class InvalidArgumentError(ValueError):
    """An argument has a value or a shape that the op refuses."""

    __module__ = "opwright_runtime"


class AxisError(InvalidArgumentError, IndexError):
    """An argument names an axis that is not there. It has the bases of NumPy's own."""


class ResultTooLargeError(InvalidArgumentError, MemoryError):
    """The arguments ask for more memory than there is."""


class KernelError(RuntimeError):
    """A kernel cannot be loaded, or returned something other than what its op declares."""


def refusal(op: str, error: Exception) -> Exception:
    """What a call raises for one of `REFUSALS`. Its message names the op once."""
    kind: type[Exception] = InvalidArgumentError
    reason = "the arguments are refused"
    if isinstance(error, MemoryError):
        kind, reason = ResultTooLargeError, "there is not enough memory"
    elif not isinstance(error, ValueError):
        kind = TypeError
    elif isinstance(error, IndexError):
        kind = AxisError
    return kind(f"{op}: {str(error).removeprefix(f'{op}: ') or reason}")
