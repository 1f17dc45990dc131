"""The exceptions that a call raises."""


class InvalidArgumentError(ValueError):
    """An argument has a value or a shape that the op refuses."""

    __module__ = "opwright_runtime"


class AxisError(InvalidArgumentError, IndexError):
    """An argument names an axis that is not there. It has the bases of NumPy's own."""


class ResultTooLargeError(InvalidArgumentError, MemoryError):
    """The arguments ask for more memory than there is."""


class KernelError(RuntimeError):
    """A kernel cannot be loaded, or returned something other than what its op declares."""
