"""Registers an op with `torch.library`, and calls it."""

import threading
from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch._library.effects import EffectType
from torch.autograd import forward_ad
from torch.utils._pytree import tree_leaves, tree_map

from opwright_runtime._adapters._common import unpack
from opwright_runtime._adapters.torch.attrs import Uncarried
from opwright_runtime._adapters.torch.autograd import Backward, Recorded
from opwright_runtime._adapters.torch.batches import call_batch
from opwright_runtime._adapters.torch.eager import Eager, may_be_eager
from opwright_runtime._adapters.torch.fakes import fake_outputs
from opwright_runtime._adapters.torch.schema import Schema, identifier, tensors_in
from opwright_runtime._adapters.torch.tensors import DTYPES
from opwright_runtime._core.loading import uninterrupted
from opwright_runtime._core.op import Op
from opwright_runtime._core.registry import load_ops
from opwright_runtime._core.specialization import REMEMBERED
from opwright_runtime._language.unify import Typing

# A call waits for the stream to hear its checks' verdict, which a CUDA graph cannot record.
_TAGS = (torch.Tag.pt2_compliant_tag, torch.Tag.cudagraph_unsafe)
_PLAIN_ATTRS = frozenset([bool, int, str, type(None)])


class TorchOp:
    def __init__(self, op: Op[Any]) -> None:
        self.schema = Schema(op)
        self.backward = Backward(self.schema)
        self.registered: Any = None
        # For calls that need no lowering of their inputs: the attrs, lowered and lifted again.
        self._attrs: dict[Hashable, tuple[list[Any], list[Any]]] = {}
        is_eager = may_be_eager(self.schema)
        self._eager = Eager(self.schema, self.backward.gradient) if is_eager else None
        is_original = load_ops(op.package).get(op.signature.name) is op  # and no copy from `on`
        if is_original and (text := self.schema.text()):
            namespace = identifier(op.package.replace(".", "_"))
            self._register(namespace, identifier(op.signature.name), text)

    def _register(self, namespace: str, name: str, text: str) -> None:
        qualified, operators = f"{namespace}::{name}", getattr(torch.ops, namespace)
        # Kept by PyTorch, since a package that is loaded again may bring its runtime with it.
        libraries = vars(operators).setdefault("_libraries", {})
        if name in libraries:
            libraries[name]._destroy()
        library = libraries[name] = torch.library.Library(namespace, "FRAGMENT")
        library.define(name + text, tags=_TAGS)
        library.impl(name, self.schema.execute, "CompositeExplicitAutograd")
        torch.library.register_fake(qualified, partial(fake_outputs, self.schema), lib=library)
        torch.library.register_autograd(
            qualified, self.backward.backward, setup_context=self.backward.save, lib=library
        )
        torch.library.register_vmap(qualified, self._dispatch_batch, lib=library)
        if not self.schema.op.pure:  # So that no call is merged with another, moved or dropped.
            library._register_effectful_op(qualified, EffectType.ORDERED)
        self.registered = getattr(operators, name).default

    def call(self, arguments: Sequence[Any]) -> list[Any]:
        """Give one value per output."""
        if self._eager and (attrs := self._attrs.get(self._key(arguments))):
            outputs = self._eager.call([*arguments[: len(self.schema.inputs)], *attrs[1]])
            if outputs is not None:
                return outputs
        return self.schema.lift(self.schema.outputs, self.call_lowering(arguments))

    def call_lowering(self, arguments: Sequence[Any]) -> list[Any]:
        """Give one lowered value per output."""
        schema, count = self.schema, len(self.schema.inputs)
        key = self._key(arguments) if self.registered is not None else None
        if (attrs := self._attrs.get(key)) is not None:
            is_dispatched, lowered = True, [*arguments[:count], *attrs[0]]
        else:
            typing, lowered = schema.lower(arguments)
            is_dispatched = self.registered is not None and self._fits(typing, lowered)
            pairs = zip(lowered[:count], arguments, strict=False)
            is_as_given = all(new is old or type(new) is type(old) is int for new, old in pairs)
            if is_dispatched and is_as_given and key and len(self._attrs) < REMEMBERED:
                self._attrs[key] = lowered[count:], schema.arguments(lowered)[count:]
        self._refuse_silent_detachment(lowered)
        return unpack(schema.op, self._run(is_dispatched, lowered))

    def _run(self, is_dispatched: bool, lowered: list[Any]) -> Any:
        # The transforms of `torch.func` do not take the gradient of a registered op.
        if is_dispatched and not _is_transformed():
            return self.registered(*lowered)
        return Recorded.run(self, is_dispatched, lowered)

    def call_batch(
        self, is_dispatched: bool, count: int, axes: Sequence[Any], lowered: Sequence[Any]
    ) -> Any:
        return call_batch(self.schema, partial(self._run, is_dispatched), count, axes, lowered)

    def _dispatch_batch(self, info: Any, axes: Sequence[Any], *lowered: Any) -> tuple[Any, Any]:
        """For a graph that calls the registered op itself, as an exported one does."""
        result = call_batch(
            self.schema, lambda each: self.registered(*each), info.batch_size, axes, lowered
        )
        return result, tree_map(lambda x: None if x is None else 0, result)

    def _key(self, arguments: Sequence[Any]) -> Hashable:
        """All that lowering reads of a call whose inputs need none, or else None."""
        key: list[Any] = []
        for (x, kind), value in zip(self.schema.inputs, arguments, strict=False):
            if isinstance(value, torch.Tensor) and kind == "tensor" and not x.is_list:
                key.append((value.dtype, value.layout))
            elif value is None or (kind == "size" and type(value) is int and abs(value) < 2**63):
                key.append(value is None)
            else:
                return None
        attrs = arguments[len(key) :]
        classes = tuple(map(type, attrs))
        return (*key, *attrs, classes) if _PLAIN_ATTRS.issuperset(classes) else None

    def _fits(self, typing: Typing, lowered: Sequence[Any]) -> bool:
        """Whether every input and output of this call can be a tensor."""
        schema = self.schema
        pairs = zip(schema.inputs, lowered, strict=False)
        if any(kind in ("size", "sizes") and tensors_in(value) for (_, kind), value in pairs):
            return False  # `torch.jit.trace` follows a size only if it stays a tensor.
        names = [typing.outputs.get(x.name) for x, _ in schema.outputs if x.type]
        items = [item for x in lowered for item in (x if isinstance(x, list) else [x])]
        return all(name in DTYPES for name in tree_leaves(names)) and not any(
            isinstance(item, np.ndarray | Uncarried) for item in items
        )

    def _refuse_silent_detachment(self, lowered: Sequence[Any]) -> None:
        schema = self.schema
        name = schema.signature.name
        if forward_ad._current_level >= 0 and any(
            forward_ad.unpack_dual(x).tangent is not None for x in tensors_in(lowered)
        ):
            raise NotImplementedError(f"{name} has no forward-mode derivative; use backward()")
        leaks = any(kind == "object" for _, kind in schema.outputs)
        leaks = leaks or any(x.reference for x, _ in schema.inputs)
        if leaks and torch.is_grad_enabled() and any(x.requires_grad for x in tensors_in(lowered)):
            raise NotImplementedError(
                f"{name} writes to an input or returns an opaque value, which autograd cannot "
                "follow; detach its inputs, or call it under torch.no_grad()"
            )


_is_transformed = torch._C._are_functorch_transforms_active
_adapted: dict[Op[Any], TorchOp] = {}
_lock = threading.RLock()  # Adapting may import a module that calls an op.


def adapt(op: Op[Any]) -> TorchOp:
    if op not in _adapted:
        with uninterrupted(), _lock:
            if op not in _adapted:
                _adapted[op] = TorchOp(op)
    return _adapted[op]
