"""Registers an op with `torch.library` when it first meets a tensor, and calls it."""

import threading
from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.autograd import forward_ad
from torch.utils._pytree import tree_leaves

from opwright_runtime._adapters.torch.autograd import Gradient, Unregistered
from opwright_runtime._adapters.torch.fakes import fake_outputs
from opwright_runtime._adapters.torch.schema import Schema, tensors_in
from opwright_runtime._adapters.torch.tensors import DTYPES
from opwright_runtime._core.op import Op
from opwright_runtime._core.registry import load_ops
from opwright_runtime._core.specialization import REMEMBERED
from opwright_runtime._language.unify import Typing


class TorchOp:
    def __init__(self, op: Op[Any]) -> None:
        self.schema = Schema(op)
        self._gradient = Gradient(self.schema)
        self.registered: Any = None
        self._lowered_attrs: dict[Hashable, list[Any]] = {}
        is_original = load_ops(op.package).get(op.signature.name) is op  # and no copy from `on`
        if is_original and (text := self.schema.text()):
            self._register(op.package.replace(".", "_"), op.signature.name, text)

    def _register(self, namespace: str, name: str, text: str) -> None:
        qualified = f"{namespace}::{name}"
        if qualified in _libraries:  # Its package has been loaded again.
            _libraries[qualified]._destroy()
        library = _libraries[qualified] = torch.library.Library(namespace, "FRAGMENT")
        library.define(name + text, tags=[torch.Tag.pt2_compliant_tag])
        library.impl(name, self.schema.execute, "CompositeExplicitAutograd")
        torch.library.register_fake(qualified, partial(fake_outputs, self.schema), lib=library)
        gradient = self._gradient
        torch.library.register_autograd(
            qualified, gradient.backward, setup_context=gradient.save, lib=library
        )
        self.registered = getattr(getattr(torch.ops, namespace), name).default

    def call(self, arguments: Sequence[Any]) -> list[Any]:
        """Give one lowered value per output."""
        schema, count = self.schema, len(self.schema.inputs)
        # The transforms of `torch.func` do not take the gradient of a registered op.
        is_dispatched = self.registered is not None and not _is_transformed()
        key = self._key(arguments) if is_dispatched else None
        if (attrs := self._lowered_attrs.get(key)) is not None:
            lowered = [*arguments[:count], *attrs]
        else:
            typing, lowered = schema.lower(arguments)
            is_dispatched = is_dispatched and self._fits(typing, lowered)
            if is_dispatched and key is not None and len(self._lowered_attrs) < REMEMBERED:
                self._lowered_attrs[key] = lowered[count:]
        self._refuse_silent_detachment(lowered)
        if is_dispatched:
            return schema.per_output(self.registered(*lowered))
        return schema.per_output(Unregistered.run(schema, self._gradient, lowered))

    def _key(self, arguments: Sequence[Any]) -> Hashable:
        """All that lowering reads of a call whose inputs need none, or else None."""
        key: list[Any] = []
        for (x, kind), value in zip(self.schema.inputs, arguments, strict=False):
            if kind == "tensor" and not x.is_list and isinstance(value, torch.Tensor):
                key.append((value.dtype, value.layout))
            elif value is None or (kind == "size" and type(value) is int and abs(value) < 2**63):
                key.append(value is None)
            else:
                return None
        attrs = arguments[len(key) :]
        if any(type(value) not in (bool, int, str, type(None)) for value in attrs):
            return None
        return *key, *attrs, *map(type, attrs)

    def _fits(self, typing: Typing, lowered: Sequence[Any]) -> bool:
        """Whether every input and output of this call can be a tensor."""
        signature = self.schema.signature
        names = [
            typing.variables.get(x.type or "") or signature.dtypes(x) for x in signature.outputs
        ]
        items = [item for x in lowered for item in (x if isinstance(x, list) else [x])]
        return all(name in DTYPES for name in tree_leaves(names)) and not any(
            isinstance(item, np.ndarray) for item in items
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
_libraries: dict[str, torch.library.Library] = {}
_adapted: dict[Op[Any], TorchOp] = {}
_lock = threading.Lock()


def adapt(op: Op[Any]) -> TorchOp:
    with _lock:
        if op not in _adapted:
            _adapted[op] = TorchOp(op)
        return _adapted[op]
