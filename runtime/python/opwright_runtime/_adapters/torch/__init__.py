"""Tensors in, tensors out, with gradients."""

from collections.abc import Sequence
from typing import Any

import torch

from opwright_runtime._adapters._common import pack
from opwright_runtime._adapters.torch.csr import TensorCSR
from opwright_runtime._adapters.torch.library import adapt
from opwright_runtime._adapters.torch.schema import each
from opwright_runtime._core.op import Op

PRIORITY = 1


def owns(value: object) -> bool:
    return isinstance(value, (torch.Tensor, TensorCSR))


def enlist(op: Op[Any]) -> None:
    adapt(op)


def call(op: Op[Any], arguments: Sequence[Any]) -> Any:
    if torch.compiler.is_dynamo_compiling():
        from opwright_runtime._adapters.torch.compiled import call_in_graph

        outputs = call_in_graph(op, arguments)
    else:
        outputs = adapt(op).call(arguments)
    pairs = zip(op.signature.outputs, outputs, strict=True)
    return pack(op, [each(x, value, _opaque) if x.opaque else value for x, value in pairs])


def _opaque(value: Any) -> Any:
    return TensorCSR(value) if type(value) is list else value
