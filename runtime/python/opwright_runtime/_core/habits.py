"""What a generated function may do to a result, to be like NumPy's. No other language sees it."""

from typing import Any, TypeVar, cast

import numpy as np

from opwright_runtime._core import foreign
from opwright_runtime._core.errors import InvalidArgumentError
from opwright_runtime._core.op import Op

# A generated annotation describes the result as it is after these, so to mypy they change nothing.
_Result = TypeVar("_Result")


def numpy_scalar(output: _Result) -> _Result:
    """A NumPy scalar in place of a 0-d array, or of each in a list."""
    found: Any = output
    if type(output) is np.ndarray and not found.ndim:
        output = found[()]
    elif type(output) is list:
        return cast(_Result, list(map(numpy_scalar, found)))
    return output


def builtin_scalar(output: _Result) -> _Result:
    """A Python scalar in place of a 0-d array, or of each in a list."""
    found: Any = output
    if type(output) is np.ndarray and not found.ndim:
        output = found.item()
    elif type(output) is list:
        return cast(_Result, list(map(builtin_scalar, found)))
    return output


def as_tuple(output: _Result) -> _Result:
    return cast(_Result, tuple(output)) if isinstance(output, list) else output


def without_absent(result: _Result) -> _Result:
    """The outputs that are there. One alone comes as itself."""
    outputs = cast(tuple[Any, ...], result)
    present = tuple(output for output in outputs if output is not None)
    if len(present) == len(outputs):
        return result
    return cast(_Result, present[0] if len(present) == 1 else present or None)


def write_into(out: Any, result: _Result, op: Op[Any]) -> _Result:
    """Copy each output into its array, as a ufunc does, and give those in their place."""
    name, count = op.signature.name, len(op.signature.outputs)
    outputs: Any = [result] if count == 1 else result
    arrays = out if isinstance(out, tuple) else (out,)
    if len(arrays) != count:
        raise TypeError(f"{name}: out must be a tuple of {count} arrays, one for each output")
    pairs = list(zip(arrays, outputs, strict=True))
    written = [(array, output) for array, output in pairs if not (array is None or output is None)]
    for array, output in written:
        _require_fit(name, array, output, op.elementwise)
    for array, output in written:
        if array is not output:  # The kernel may have filled it.
            array[...] = output
    each = [output if array is None or output is None else array for array, output in pairs]
    if count == 1:
        return cast(_Result, each[0])
    return cast(_Result, outputs._make(each) if hasattr(outputs, "_make") else tuple(each))


def _can_hold(array: Any, dtype: Any) -> bool:
    if isinstance(array.dtype, np.dtype):
        return bool(np.can_cast(dtype, array.dtype, "same_kind"))
    return bool(foreign.owner([array]).can_cast(dtype, array.dtype))


def _require_fit(op: str, array: Any, output: Any, may_broadcast: bool) -> None:
    kind = np.ndarray if isinstance(output, (np.ndarray, np.generic)) else type(output)
    if not isinstance(array, kind):
        raise TypeError(f"{op}: out must be an array like the result, not {type(array).__name__}")
    if isinstance(array, np.ndarray) and not array.flags.writeable:
        raise InvalidArgumentError(f"{op}: out is read-only")
    if array.dtype != output.dtype and not _can_hold(array, output.dtype):
        raise TypeError(f"{op}: out has dtype {array.dtype}, which cannot hold {output.dtype}")
    shape, wanted = tuple(array.shape), tuple(output.shape)
    stretches = len(shape) >= len(wanted) and all(
        size in (1, room) for size, room in zip(wanted[::-1], shape[::-1], strict=False)
    )
    if shape != wanted and not (may_broadcast and stretches):
        raise InvalidArgumentError(f"{op}: out has shape {shape}, but the result has {wanted}")
