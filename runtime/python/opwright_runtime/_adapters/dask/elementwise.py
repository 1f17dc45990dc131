"""Maps an elementwise op over chunks."""

import operator
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import dask.array as da
import numpy as np
from dask.tokenize import tokenize

from opwright_runtime._adapters._common import pack, unpack
from opwright_runtime._adapters.dask.tasks import known_shape
from opwright_runtime._core.errors import KernelError
from opwright_runtime._core.op import Op
from opwright_runtime._core.registry import load_ops


@dataclass(frozen=True)
class _Task:
    """It names its op, so that a worker loads its own."""

    package: str
    name: str
    arguments: Mapping[str, Any]  # in order, with None for those that come in chunks
    chunked: tuple[str, ...]
    dtypes: tuple[Any, ...] | None = None

    def __call__(self, *chunks: Any) -> list[Any]:
        op = load_ops(self.package)[self.name]
        given = {**self.arguments, **dict(zip(self.chunked, chunks, strict=True))}
        outputs = unpack(op, op.call(*given.values()))
        if self.dtypes not in (None, found := _dtypes(outputs)):
            raise KernelError(f"{self.name}: one chunk gave {found}, and another {self.dtypes}")
        return outputs


def _dtypes(outputs: list[Any]) -> tuple[Any, ...]:
    return tuple(None if x is None else x.dtype.name for x in outputs)


def map_over_chunks(op: Op[Any], given: Mapping[str, Any], converted: Mapping[str, Any]) -> Any:
    """`converted` has the inputs that are at hand as the kernel takes them."""
    signature = op.signature
    inputs = {x.name: converted[x.name] for x in signature.inputs if converted[x.name] is not None}
    shapes = {name: known_shape(array) for name, array in inputs.items()}
    op.output_shapes(shapes, {}, {x.name: given[x.name] for x in signature.parameters})
    # A scalar goes as it was given, since a Python number promotes as no array does.
    arrays = {k: da.asarray(v) for k, v in inputs.items() if v.ndim or isinstance(v, da.Array)}
    task = _Task(op.package, signature.name, {**given, **dict.fromkeys(arrays)}, tuple(arrays))
    samples = task(*[np.empty(0, array.dtype) for array in arrays.values()])
    task = _Task(task.package, task.name, task.arguments, task.chunked, _dtypes(samples))

    axes = tuple(reversed(range(max(array.ndim for array in arrays.values()))))
    operands = [x for array in arrays.values() for x in (array, axes[len(axes) - array.ndim :])]
    token = tokenize(task, list(arrays.values())) if op.pure else uuid.uuid4().hex
    empty = (0,) * len(axes)
    together = da.blockwise(
        task, axes, *operands, name=f"{signature.name}-{token}", meta=np.empty(empty, object)
    )
    outputs = [
        None
        if x is None
        else together.map_blocks(operator.itemgetter(i), meta=np.empty(empty, x.dtype))
        for i, x in enumerate(samples)
    ]
    return pack(op, outputs)
