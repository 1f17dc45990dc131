"""Calls on plain CPU tensors, while no tracer, mode or profiler of PyTorch's is watching.

The dispatcher would only hand such a call back, at several times the cost of a small kernel.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch.autograd import forward_ad

from opwright_runtime._adapters._common import unpack
from opwright_runtime._adapters._gradient import Gradient
from opwright_runtime._adapters.torch import tensors
from opwright_runtime._adapters.torch.autograd import as_dense, for_input, is_complex_tensor
from opwright_runtime._adapters.torch.schema import Schema

_C = torch._C
_CLASSES = (torch.Tensor, torch.nn.Parameter)


def _dispatch_keys(is_inference: bool) -> int:
    """Those of a dense CPU tensor that is no lazy view or wrapper of another."""
    keys = _C.DispatchKeySet(_C.DispatchKey.CPU).add(_C.DispatchKey.AutocastCPU)
    if not is_inference:
        keys = keys.add(_C.DispatchKey.AutogradCPU).add(_C.DispatchKey.ADInplaceOrView)
    return int(keys.raw_repr())


_PLAIN_KEYS = (_dispatch_keys(False), _dispatch_keys(True))


def _is_watched() -> bool:
    return bool(
        _C._len_torch_dispatch_stack()
        or _C._is_torch_function_mode_enabled()
        or _C._are_functorch_transforms_active()
        or _C._get_tracing_state()
        or _C._autograd._profiler_enabled()
        or _C.is_autocast_enabled("cpu")
        or forward_ad._current_level >= 0
    )


def may_be_eager(schema: Schema) -> bool:
    """Whether each input is one tensor or one size, and each output one new tensor."""
    return all(
        kind in ("tensor", "size") and not (x.is_list or x.weak or x.reference or x.view)
        for x, kind in (*schema.inputs, *schema.outputs)
    )


class Eager:
    def __init__(self, schema: Schema, gradient: Gradient) -> None:
        self._op, self.gradient = schema.on_arrays, gradient
        self._tensors = [i for i, (_, kind) in enumerate(schema.inputs) if kind == "tensor"]
        self.names = [x.name for x, _ in schema.inputs]
        step: Any = type(schema.signature.name, (_Step,), {})  # It names the `grad_fn`.
        # The `apply` that is written in Python only prepares for `torch.func`.
        self._apply = super(torch.autograd.Function, step).apply  # type: ignore[misc]

    def call(self, arguments: list[Any]) -> list[Any] | None:
        """Give one value per output, or None if this call is the dispatcher's."""
        if _is_watched():
            return None
        is_recorded = False
        for i in self._tensors:
            if (x := arguments[i]) is not None:
                if type(x) not in _CLASSES or _C._dispatch_keys(x).raw_repr() not in _PLAIN_KEYS:
                    return None
                is_recorded = is_recorded or x.requires_grad
        if is_recorded and _C.is_grad_enabled():
            return list(self._apply(self, *arguments))
        return self.execute(arguments)

    def execute(self, arguments: Sequence[Any]) -> list[Any]:
        arrays = list(arguments)
        for i in self._tensors:
            if arrays[i] is not None:
                arrays[i] = tensors.lend(arrays[i])
        results = unpack(self._op, self._op.call(*arrays))
        return [None if array is None else tensors.adopt(array) for array in results]


class _Step(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, eager: Eager, *arguments: Any) -> tuple[Any, ...]:
        outputs = eager.execute(arguments)
        asked = eager.gradient.ask(arguments, outputs)
        saved = [name for name, value in asked.items() if isinstance(value, torch.Tensor)]
        ctx.save_for_backward(*map(asked.pop, saved))
        are_complex = list(map(is_complex_tensor, arguments))
        ctx.call = eager, asked, saved, are_complex
        return tuple(outputs)

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> tuple[Any, ...]:
        eager, asked, saved, are_complex = ctx.call
        needs = ctx.needs_input_grad
        places = [i for i in range(len(eager.names)) if needs[i + 1]]
        found = eager.gradient.run(
            list(map(as_dense, grads)),
            asked | dict(zip(saved, ctx.saved_tensors, strict=True)),
            [eager.names[i] for i in places],
        )
        results = [None] * len(needs)
        for i in places:
            results[i + 1] = for_input(found[eager.names[i]], True, are_complex[i])
        return tuple(results)
