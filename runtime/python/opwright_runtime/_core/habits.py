"""What a generated function may do to a result, to be like NumPy's. No other language sees it."""

from typing import Any

import numpy as np

from opwright_runtime._core.errors import InvalidArgumentError
from opwright_runtime._core.op import Op


def numpy_scalar(output: Any) -> Any:
    """A NumPy scalar in place of a 0-d array, or of each in a list."""
    if type(output) is np.ndarray:
        return output if output.ndim else output[()]
    return list(map(numpy_scalar, output)) if type(output) is list else output


def builtin_scalar(output: Any) -> Any:
    """A Python scalar in place of a 0-d array, or of each in a list."""
    if type(output) is np.ndarray:
        return output if output.ndim else output.item()
    return list(map(builtin_scalar, output)) if type(output) is list else output


def as_tuple(output: Any) -> Any:
    return None if output is None else tuple(output)


def without_absent(result: Any) -> Any:
    """The outputs that are there. One alone comes as itself."""
    present = tuple(output for output in result if output is not None)
    if len(present) == len(result):
        return result
    return present[0] if len(present) == 1 else present or None


def write_into(out: Any, result: Any, op: Op[Any]) -> Any:
    """Copy each output into its array, as a ufunc does, and give those in their place."""
    name, count = op.signature.name, len(op.signature.outputs)
    outputs = [result] if count == 1 else result
    arrays = out if isinstance(out, tuple) else (out,)
    if len(arrays) != count:
        raise TypeError(f"{name}: out must be a tuple of {count} arrays, one for each output")
    pairs = list(zip(arrays, outputs, strict=True))
    written = [(array, output) for array, output in pairs if not (array is None or output is None)]
    for array, output in written:
        _require_fit(name, array, output, op.elementwise)
    for array, output in written:
        array[...] = output
    each = [output if array is None or output is None else array for array, output in pairs]
    return each[0] if count == 1 else type(result)(*each)


def _require_fit(op: str, array: Any, output: Any, may_broadcast: bool) -> None:
    kind = np.ndarray if isinstance(output, np.ndarray | np.generic) else type(output)
    if not isinstance(array, kind):
        raise TypeError(f"{op}: out must be a {kind.__name__}, not {type(array).__name__}")
    if isinstance(array, np.ndarray) and not array.flags.writeable:
        raise InvalidArgumentError(f"{op}: out is read-only")
    if array.dtype != output.dtype and not (
        isinstance(array.dtype, np.dtype) and np.can_cast(output.dtype, array.dtype, "same_kind")
    ):
        raise TypeError(f"{op}: out has dtype {array.dtype}, which cannot hold {output.dtype}")
    shape, wanted = tuple(array.shape), tuple(output.shape)
    stretches = len(shape) >= len(wanted) and all(
        size in (1, room) for size, room in zip(wanted[::-1], shape[::-1], strict=False)
    )
    if shape != wanted and not (may_broadcast and stretches):
        raise InvalidArgumentError(f"{op}: out has shape {shape}, but the result has {wanted}")
