"""Puts a call in a graph of `torch.fx.symbolic_trace`, whose proxies have no dtype or shape."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from opwright_runtime._adapters.torch.nesting import leaves, map_leaves
from opwright_runtime._core.op import Op
from opwright_runtime._core.registry import load_ops


def record_call(op: Op[Any], arguments: Sequence[Any]) -> Any:
    """Give a proxy for the result, or None if no argument is a proxy."""
    for value in leaves(arguments):
        if isinstance(value, torch.fx.Proxy):
            given = map_leaves(_as_constant, arguments)
            named = (op.package, op.signature.name, *given)
            return value.tracer.create_proxy("call_function", call_op, named, {})
    return None


def _as_constant(value: Any) -> Any:
    return torch.tensor(value) if isinstance(value, np.ndarray | np.generic) else value


def call_op(package: str, name: str, *arguments: Any) -> Any:
    return load_ops(package)[name].call(*arguments)
