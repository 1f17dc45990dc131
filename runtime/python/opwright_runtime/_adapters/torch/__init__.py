"""Tensors in, tensors out, with gradients.

A call takes the first of these ways that fits:

1. Under `torch.compile`, `compiled.py` puts it in the graph, and it goes on as in 4.
2. On plain CPU tensors that nothing watches, `eager.py` runs it on their memory.
3. Under `torch.fx`, `fx.py` makes it one node.
4. `lowering.py` turns its arguments into tensors and ints, and `library.py` calls the op that it
   registered. `schema.py` runs that op, `fakes.py` gives its shapes, and `batches.py` its `vmap`.

`autograd.py` gives the last way its gradients. `private.py` has the private calls of PyTorch's.

`torch.compile` traces this module. Most others are imported late, so that a PyTorch that is too old
for them costs a program nothing until it passes a tensor.
"""

from collections.abc import Sequence
from typing import Any

import torch

from opwright_runtime._adapters._common import late
from opwright_runtime._adapters.torch import private, tensors
from opwright_runtime._core.op import Op

PRIORITY = 1

_OWNED = (torch.Tensor, torch.fx.Proxy)
_ADAPT = f"{__name__}.library:adapt"


def owns(value: object) -> bool:
    return isinstance(value, _OWNED)


def enlist(op: Op[Any]) -> None:
    late(_ADAPT)(op)


def call(op: Op[Any], arguments: Sequence[Any]) -> Any:
    if torch.compiler.is_dynamo_compiling():
        from opwright_runtime._adapters.torch.compiled import call_in_graph

        return call_in_graph(op, arguments)
    return late(_ADAPT)(op).call(arguments)


def can_cast(source: torch.dtype, target: torch.dtype) -> bool:
    """As `torch.can_cast`, which cannot be traced."""
    kinds = [(x.is_complex, x.is_floating_point, x != torch.bool) for x in (source, target)]
    return kinds[0] <= kinds[1]


def runs_numpy() -> bool:
    return not torch.compiler.is_dynamo_compiling()


def is_traced(tensor: torch.Tensor) -> bool:
    return torch.compiler.is_dynamo_compiling() or (
        not is_plain(tensor) and tensors.is_traced(tensor)
    )


def is_plain(tensor: torch.Tensor) -> bool:
    if torch.compiler.is_dynamo_compiling():
        return False
    return private.is_dense_on_cpu(tensor) and not private.is_watched()


def is_transformed(tensor: torch.Tensor) -> bool:
    return private.is_transforming([tensor]) or (
        not torch.compiler.is_dynamo_compiling() and private.is_wrapped(tensor)
    )


def stop_gradient(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.detach()


def to_numpy(tensor: torch.Tensor) -> Any:
    return None if is_traced(tensor) else tensors.to_array(tensor.cpu())


def convert(value: Any, like: torch.Tensor) -> Any:
    if torch.compiler.is_dynamo_compiling():
        from opwright_runtime._adapters.torch.compiled import convert_in_graph

        return convert_in_graph(value, like)
    return tensors.convert(value, like.device, copy=True)
