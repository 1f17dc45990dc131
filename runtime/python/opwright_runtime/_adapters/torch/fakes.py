"""Gives an op's outputs without their data, from the spec's rules, for tracers."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch._subclasses.fake_tensor import DynamicOutputShapeException

from opwright_runtime._adapters.torch import csr
from opwright_runtime._adapters.torch.schema import Kind, Schema, device_of, each
from opwright_runtime._adapters.torch.tensors import DTYPES
from opwright_runtime._csr import column_dtype


def fake_outputs(schema: Schema, *lowered: Any) -> Any:
    from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode

    try:
        shapes = _output_shapes(schema, lowered, forget=False)
    except GuardOnDataDependentSymNode:
        # A rule asked about a size that depends on data. The real call will check it.
        shapes = _output_shapes(schema, lowered, forget=True)
    variables, device = schema.settle(lowered)[0].variables, device_of(lowered)
    outputs = []
    for (x, kind), shape in zip(schema.outputs, shapes, strict=True):
        if shape is None or (x.is_list and None in shape):
            raise DynamicOutputShapeException(schema.signature.name)
        dtype = variables.get(x.type or "") or schema.signature.dtypes(x)[0]
        if x.is_list:
            names = dtype if isinstance(dtype, tuple) else [dtype] * len(shape)
            outputs.append([_fake(kind, *pair, device) for pair in zip(shape, names, strict=True)])
        else:
            outputs.append(_fake(kind, shape, dtype, device))
    return outputs[0] if len(outputs) == 1 else tuple(outputs)


def _output_shapes(schema: Schema, lowered: Sequence[Any], forget: bool) -> list[Any]:
    from torch.fx.experimental.symbolic_shapes import has_free_unbacked_symbols

    def known(sizes: Sequence[Any]) -> tuple[Any, ...]:
        return tuple(None if forget and has_free_unbacked_symbols(n) else n for n in sizes)

    shapes: dict[str, Any] = {}
    values = {}
    for (x, kind), value in zip(schema.inputs, lowered, strict=False):
        if value is None:
            continue
        if kind == "csr":
            shapes[x.name] = known(csr.TensorCSR(value).shape)
        elif kind == "tensor":
            shapes[x.name] = each(x, value, lambda tensor: known(tensor.shape))
        else:
            sizes = known([value] if kind == "size" else value)
            shapes[x.name] = () if kind == "size" else (len(sizes),)
            values[x.name] = np.fromiter(sizes, object).reshape(shapes[x.name])
    names = [x.name for x in schema.signature.parameters]
    attrs = dict(zip(names, lowered[len(schema.inputs) :], strict=True))
    return schema.op.output_shapes(shapes, values, attrs)


def _fake(kind: Kind, shape: Sequence[Any], dtype: str, device: torch.device) -> Any:
    def empty(dtype: str, *sizes: Any) -> torch.Tensor:
        return torch.empty(sizes, dtype=DTYPES[dtype], device=device)

    sizes = [_unknown_size() if size is None else size for size in shape]
    if kind != "csr":
        return empty(dtype, *sizes)
    count, indptr = _unknown_size(), empty("int64", math.prod(sizes[:-1]) + 1)
    indices = empty(column_dtype(shape[-1] or 0).__name__, count)
    return [empty(dtype, count), indptr, indices, csr.outline(sizes, indptr)]


def _unknown_size() -> Any:
    return torch.library.get_ctx().new_dynamic_size()
