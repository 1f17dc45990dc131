"""Registers an op with `torch.library`, and chooses the way that each call takes."""

import threading
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from torch.autograd import forward_ad

from opwright_runtime._adapters._common import pack, unpack
from opwright_runtime._adapters.torch import autograd, fx, private
from opwright_runtime._adapters.torch.attrs import Uncarried
from opwright_runtime._adapters.torch.batches import call_batch
from opwright_runtime._adapters.torch.eager import Eager, may_be_eager
from opwright_runtime._adapters.torch.fakes import fake_outputs
from opwright_runtime._adapters.torch.lowering import lower
from opwright_runtime._adapters.torch.nesting import flatten, leaves, map_leaves, tensors_in
from opwright_runtime._adapters.torch.schema import Schema, identifier
from opwright_runtime._adapters.torch.tensors import DTYPES
from opwright_runtime._core.loading import uninterrupted
from opwright_runtime._core.op import Op
from opwright_runtime._core.registry import load_ops
from opwright_runtime.language.unify import Typing

# A call waits for the stream to hear its checks' verdict, which a CUDA graph cannot record.
_TAGS = (torch.Tag.pt2_compliant_tag, torch.Tag.cudagraph_unsafe)


class TorchOp:
    def __init__(self, op: Op[Any]) -> None:
        self.schema = Schema(op)
        self.registered: Any = None
        self.call: Callable[[Sequence[Any]], Any] = self._dispatch
        if may_be_eager(self.schema):
            self.call = Eager(self.schema, self._dispatch).call
        is_original = load_ops(op.package).get(op.signature.name) is op  # and no copy from `on`
        if is_original and (op.pure or private.can_order_calls()) and (text := self.schema.text()):
            namespace = identifier(op.package.replace(".", "_"))
            self._register(namespace, identifier(op.signature.name), text)

    def _register(self, namespace: str, name: str, text: str) -> None:
        qualified, operators = f"{namespace}::{name}", getattr(torch.ops, namespace)
        # Kept by PyTorch, since a package that is loaded again may bring its runtime with it.
        libraries = vars(operators).setdefault("_libraries", {})
        private.unregister(libraries.pop(name, None))
        library = libraries[name] = torch.library.Library(namespace, "FRAGMENT")
        library.define(name + text, tags=_TAGS)
        library.impl(name, self.schema.execute, "CompositeExplicitAutograd")
        torch.library.register_fake(qualified, partial(fake_outputs, self.schema), lib=library)
        torch.library.register_vmap(qualified, self._dispatch_batch, lib=library)
        autograd.register(self.schema, qualified, library)
        if not self.schema.op.pure:
            private.order_calls(library, qualified)
        self.registered = getattr(operators, name).default

    def _dispatch(self, arguments: Sequence[Any]) -> Any:
        schema = self.schema
        if (proxy := fx.record_call(schema.op, arguments)) is not None:
            return proxy
        return pack(schema.op, schema.lift(schema.outputs, self.call_lowering(arguments)))

    def call_lowering(self, arguments: Sequence[Any]) -> list[Any]:
        """Give one lowered value per output."""
        typing, lowered = lower(self.schema, arguments)
        self._refuse_silent_detachment(lowered)
        is_dispatched = self.registered is not None and self._fits(typing, lowered)
        return unpack(self.schema.op, self._run(is_dispatched, lowered))

    def _run(self, is_dispatched: bool, lowered: list[Any]) -> Any:
        values, nest = flatten(lowered)
        if batch := private.open_jacobian_batch(values):
            values, axes, close = batch
            count = len(values[axes.index(0)])
            result = self.call_batch(is_dispatched, count, nest(axes), nest(values))
            return map_leaves(close, result)
        # A registered op's gradient serves neither `torch.func` nor forward mode.
        inputs = tensors_in(lowered)
        if is_dispatched and not (private.is_transforming(inputs) or _have_tangents(inputs)):
            return self.registered(*lowered)
        return autograd.Recorded.run(self, is_dispatched, lowered)

    def call_batch(
        self, is_dispatched: bool, count: int, axes: Sequence[Any], lowered: Sequence[Any]
    ) -> Any:
        return call_batch(self.schema, partial(self._run, is_dispatched), count, axes, lowered)

    def _dispatch_batch(self, info: Any, axes: Sequence[Any], *lowered: Any) -> tuple[Any, Any]:
        """For a graph that calls the registered op itself, as an exported one does."""
        result = call_batch(
            self.schema, lambda each: self.registered(*each), info.batch_size, axes, lowered
        )
        return result, map_leaves(lambda x: None if x is None else 0, result)

    def _fits(self, typing: Typing, lowered: Sequence[Any]) -> bool:
        """Whether every input and output of this call can be a tensor."""
        schema = self.schema
        pairs = zip(schema.inputs, lowered, strict=False)
        if any(kind in ("size", "sizes") and tensors_in(value) for (_, kind), value in pairs):
            return False  # `torch.jit.trace` follows a size only if it stays a tensor.
        names = [typing.outputs.get(x.name) for x, _ in schema.outputs if x.type]
        return all(name in DTYPES for name in leaves(names)) and not any(
            isinstance(leaf, np.ndarray | Uncarried) for leaf in leaves(lowered)
        )

    def _refuse_silent_detachment(self, lowered: Sequence[Any]) -> None:
        schema = self.schema
        returns_object = any(kind == "object" for _, kind in schema.outputs)
        if not (returns_object or any(x.reference for x, _ in schema.inputs)):
            return
        inputs = tensors_in(lowered)
        is_recorded = torch.is_grad_enabled() and any(x.requires_grad for x in inputs)
        if is_recorded or _have_tangents(inputs):
            raise NotImplementedError(
                f"{schema.signature.name} writes to an input or returns an opaque value, which "
                "autograd cannot follow; detach its inputs, or call it under torch.no_grad()"
            )


def _have_tangents(inputs: Sequence[torch.Tensor]) -> bool:
    return private.may_have_tangents() and any(
        forward_ad.unpack_dual(x).tangent is not None for x in inputs
    )


_adapted: dict[Op[Any], TorchOp] = {}
_lock = threading.RLock()  # Adapting may import a module that calls an op.


@cache
def adapt(op: Op[Any]) -> TorchOp:
    with uninterrupted(), _lock:  # The cache alone would let two threads register the op.
        if op not in _adapted:
            _adapted[op] = TorchOp(op)
        return _adapted[op]
