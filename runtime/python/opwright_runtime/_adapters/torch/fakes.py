"""Gives an op's outputs without their data, from the spec's rules, for tracers."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from opwright_runtime._adapters._form import Facts, UnforeseeableError
from opwright_runtime._adapters.torch import private
from opwright_runtime._adapters.torch.lowering import settle
from opwright_runtime._adapters.torch.schema import Schema, device_of
from opwright_runtime._adapters.torch.tensors import DTYPES, NAMES
from opwright_runtime.language.signature import Argument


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
    typing = settle(schema, schema.weakened(arguments, schema.numbers(lowered), _zero_like))[0]
    attrs = arguments[len(schema.inputs) :]
    try:
        facts = schema.facts(arguments, attrs)
        _promise_no_negative_size(schema, facts, lambda: schema.facts(arguments, attrs, forget))
        try:
            schema.op.output_shapes(*facts)
        except GuardOnDataDependentSymNode:
            # A rule asked about a size that depends on data. The real call will check it.
            facts = schema.facts(arguments, attrs, forget)
        return schema.lower_outputs(schema.foresee(typing, facts, make, _unknown_size))
    except UnforeseeableError:
        raise private.UnknownShapeError(schema.signature.name) from None


def _promise_no_negative_size(schema: Schema, facts: Facts, vague: Callable[[], Facts]) -> None:
    """Where the rules refuse -1 for a symbol, say so, and the output keeps that symbol."""
    from torch.fx.experimental.symbolic_shapes import has_free_unbacked_symbols

    for name, sizes in facts.values.items():
        for place, size in np.ndenumerate(sizes) if isinstance(sizes, np.ndarray) else ():
            if isinstance(size, torch.SymInt) and has_free_unbacked_symbols(size):
                trial = vague()
                trial.values[name][place] = -1
                try:
                    schema.op.output_shapes(*trial)
                except ValueError:
                    private.assume(size >= 0)


def _zero_like(tensor: torch.Tensor) -> Any:
    return np.zeros((), NAMES[tensor.dtype]).item()


def _unknown_size(output: Argument) -> Any:
    return torch.library.get_ctx().new_dynamic_size()
