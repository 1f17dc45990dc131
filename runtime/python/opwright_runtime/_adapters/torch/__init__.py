"""Tensors in, tensors out, with gradients.

`torch.compile` traces this module. The others are imported late, so that a PyTorch that is too old
for them costs a program nothing until it passes a tensor.
"""

from collections.abc import Sequence
from typing import Any

import torch

from opwright_runtime._adapters._common import late, pack
from opwright_runtime._core.op import Op

PRIORITY = 1


def owns(value: object) -> bool:
    return isinstance(value, torch.Tensor)


def enlist(op: Op[Any]) -> None:
    late(f"{__name__}.library:adapt")(op)


def call(op: Op[Any], arguments: Sequence[Any]) -> Any:
    if torch.compiler.is_dynamo_compiling():
        from opwright_runtime._adapters.torch.compiled import call_in_graph

        return pack(op, call_in_graph(op, arguments))
    return pack(op, late(f"{__name__}.library:adapt")(op).call(arguments))


def can_cast(source: torch.dtype, target: torch.dtype) -> bool:
    """As `torch.can_cast`, which cannot be traced."""
    kinds = [(x.is_complex, x.is_floating_point, x != torch.bool) for x in (source, target)]
    return kinds[0] <= kinds[1]


def runs_numpy() -> bool:
    return not torch.compiler.is_dynamo_compiling()


def to_numpy(tensor: torch.Tensor) -> Any:
    if torch.compiler.is_dynamo_compiling():
        return None
    from opwright_runtime._adapters.torch import tensors

    return None if tensors.is_traced(tensor) else tensors.to_array(tensor.cpu())


def convert(value: Any, like: torch.Tensor) -> Any:
    if torch.compiler.is_dynamo_compiling():
        from opwright_runtime._adapters.torch.compiled import convert_in_graph

        return convert_in_graph(value, like)
    from opwright_runtime._adapters.torch import tensors

    return tensors.convert(value, like.device, copy=True)
