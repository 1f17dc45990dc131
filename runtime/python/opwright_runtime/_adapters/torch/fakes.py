"""Gives an op's outputs without their data, from the spec's rules, for tracers."""

from typing import Any

import numpy as np
import torch
from torch._subclasses.fake_tensor import DynamicOutputShapeException

from opwright_runtime._adapters._form import UnforeseeableError
from opwright_runtime._adapters.torch.schema import Schema, device_of
from opwright_runtime._adapters.torch.tensors import DTYPES, NAMES
from opwright_runtime._language.signature import Argument


def fake_outputs(schema: Schema, *lowered: Any) -> Any:
    from torch.fx.experimental.symbolic_shapes import (
        GuardOnDataDependentSymNode,
        has_free_unbacked_symbols,
    )

    def make(shape: tuple[Any, ...], dtype: str) -> torch.Tensor:
        return torch.empty(shape, dtype=DTYPES[dtype], device=device)

    def forget(size: Any) -> Any:
        return None if has_free_unbacked_symbols(size) else size

    arguments, device = schema.arguments(lowered), device_of(lowered)
    typing = schema.settle(schema.weakened(arguments, schema.numbers(lowered), _zero_like))[0]
    attrs = arguments[len(schema.inputs) :]
    try:
        facts = schema.facts(arguments, attrs)
        try:
            schema.op.output_shapes(*facts)
        except GuardOnDataDependentSymNode:
            # A rule asked about a size that depends on data. The real call will check it.
            facts = schema.facts(arguments, attrs, forget)
        return schema.lower_outputs(schema.foresee(typing, facts, make, _unknown_size))
    except UnforeseeableError:
        raise DynamicOutputShapeException(schema.signature.name) from None


def _zero_like(tensor: torch.Tensor) -> Any:
    return np.zeros((), NAMES[tensor.dtype]).item()


def _unknown_size(output: Argument) -> Any:
    return torch.library.get_ctx().new_dynamic_size()
