"""Checks a call on Dask arrays, and plans it as its spec says."""

from collections.abc import Mapping, Sequence
from typing import Any

import dask.array as da
import numpy as np

from opwright_runtime._adapters._axes import label_axes
from opwright_runtime._adapters._common import naming
from opwright_runtime._adapters.dask.elementwise import map_over_chunks
from opwright_runtime._adapters.dask.graph import Grid
from opwright_runtime._adapters.dask.tasks import (
    Job,
    argument_names,
    checks_on,
    combiner_of,
    known_shape,
    solve,
)
from opwright_runtime._core import value_checks
from opwright_runtime._core.arrays import numpy_dtype
from opwright_runtime._core.foreign import owner
from opwright_runtime._core.op import Op
from opwright_runtime.language.combining import Combine
from opwright_runtime.language.syntax import parse
from opwright_runtime.language.unify import Typing


def call(op: Op[Any], arguments: Sequence[Any]) -> Any:
    with naming(op):
        if op.combine is None and not op.elementwise:
            raise TypeError(
                "this op cannot work chunk by chunk, so it takes no Dask array. Call .compute() "
                "on the input if it fits in memory, or rechunk it so that the op can take each "
                "chunk on its own, and use map_blocks"
            )
        given = dict(zip(argument_names(op), arguments, strict=True))
        typing, converted = _settle(op, given)
        if op.combine is not None:
            (output,) = op.signature.outputs
            if output.name not in typing.outputs:
                raise TypeError(
                    f"the kernel chooses the dtype of {output.name}, so it cannot be lazy"
                )
            return _reduce(op, op.combine, converted, numpy_dtype(typing.outputs[output.name]))
    return map_over_chunks(op, given, converted)


def _settle(op: Op[Any], arguments: dict[str, Any]) -> tuple[Typing, dict[str, Any]]:
    """The dtypes, and the arguments converted unless they are lazy."""
    inputs = [x.name for x in op.signature.inputs]
    lazy = {name: arguments[name] for name in inputs if isinstance(arguments[name], da.Array)}
    for name, value in arguments.items():
        if name in lazy:
            if type(value._meta) is not np.ndarray:
                found = type(value._meta).__name__
                raise TypeError(f"the chunks of {name} must be plain NumPy arrays, not {found}")
        elif owner([value]) is not None:
            wanted = "a Dask array or a NumPy array" if name in inputs else "a plain value"
            raise TypeError(
                f"{name} must be {wanted}, not this {type(value).__name__}; "
                "convert it first, as with .to_dask_array(), .data or .compute()"
            )
    stand_ins = {name: np.empty(0, array.dtype) for name, array in lazy.items()}
    typing, converted, attrs = op.prepare(list((arguments | stand_ins).values()))
    return typing, dict(zip(arguments, converted + attrs, strict=True)) | lazy


def _reduce(op: Op[Any], combine: Combine, arguments: Mapping[str, Any], dtype: Any) -> Any:
    signature = op.signature
    present = [x for x in signature.inputs if arguments[x.name] is not None]
    at_hand = {k: v for k, v in arguments.items() if not isinstance(v, da.Array)}
    shapes = {x.name: known_shape(arguments[x.name]) for x in present}
    scope = solve(op, shapes, at_hand)
    for check, values in checks_on(op, scope, at_hand):
        value_checks.enforce(check, values)
    if sizes := getattr(combiner_of(op), "sizes", None):
        scope.values.update(sizes(at_hand))
    (shape,) = op.rules.output_shapes(scope)
    if shape is None:
        raise ValueError("the output's rank depends on a Dask array; compute that input first")

    labels = {x.name: label_axes(x, len(shapes[x.name]), scope) for x in present}
    chunked = {k: arguments[k] for k in shapes if shapes[k] or k not in at_hand}
    grid = Grid(combine, chunked, labels)
    cut = frozenset(k for k in chunked if any(size == combine.over for size, _ in labels[k]))
    for check in op.rules.value_checks(scope):
        if check.argument in cut and not check.meaning.holds_in_parts:
            raise ValueError(f"{check.argument} is cut, so its rule {check.rule} has no meaning")
    if grid.has_unknown_positions and _bounds_values(op, combine.over):
        raise ValueError("the chunks' sizes are unknown; call compute_chunk_sizes() first")
    constants = {k: v for k, v in at_hand.items() if k not in chunked}
    job = Job(op.package, signature.name, shapes, constants, cut)
    return grid.reduce(job, label_axes(signature.outputs[0], len(shape), scope), shape, dtype)


def _bounds_values(op: Op[Any], size: str) -> bool:
    """Whether a value rule reads this size, as `index(rows)` does."""
    return any(size in parse(rule).names() for x in op.signature.inputs for rule in x.values)
