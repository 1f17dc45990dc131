"""Gives an op's outputs without their data, from the spec's rules, for tracers."""

from typing import Any

import torch
from torch._subclasses.fake_tensor import DynamicOutputShapeException

from opwright_runtime._adapters._form import UnforeseeableError
from opwright_runtime._adapters.torch.schema import Schema, device_of
from opwright_runtime._adapters.torch.tensors import DTYPES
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

    arguments, device = schema.lift(schema.inputs, lowered), device_of(lowered)
    typing, attrs = schema.settle(arguments)[0], lowered[len(schema.inputs) :]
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


def _unknown_size(output: Argument) -> Any:
    return torch.library.get_ctx().new_dynamic_size()
