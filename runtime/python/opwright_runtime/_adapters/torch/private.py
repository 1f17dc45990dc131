"""Every use of something that PyTorch does not promise to keep.

Each has a fallback on public calls, which is slower or more cautious, and gives the same results.
"""

import contextlib
import itertools
import operator
from collections.abc import Callable
from typing import Any

import torch
from torch.autograd import forward_ad

_PLAIN_CLASSES = (torch.Tensor, torch.nn.Parameter)


def _find(path: str, fallback: Any) -> Any:
    try:
        return operator.attrgetter(path)(torch)
    except AttributeError:
        return fallback


def _perhaps() -> bool:
    return True


_has_dispatch_mode = _find("_C._len_torch_dispatch_stack", _perhaps)
_has_function_mode = _find("_C._is_torch_function_mode_enabled", _perhaps)
_has_transform = _find("_C._are_functorch_transforms_active", _perhaps)
_has_trace = _find("_C._is_tracing", torch.jit.is_tracing)
_has_autocast = _find("_C._is_any_autocast_enabled", _perhaps)
_has_profiler = _find("_C._autograd._profiler_enabled", _perhaps)
_dispatch_keys = _find("_C._dispatch_keys", None)
_is_jacobian_batch = _find("_C._functorch.is_legacy_batchedtensor", lambda tensor: False)
_is_fake = _find("_subclasses.fake_tensor.is_fake", lambda x: type(x) not in _PLAIN_CLASSES)
_ordered_effect = _find("_library.effects.EffectType.ORDERED", None)

# What a fake raises to have the compiler run the op outside its graph.
UnknownShapeError = _find("_subclasses.fake_tensor.DynamicOutputShapeException", RuntimeError)
# Tells the compiler that a condition on sizes holds.
assume = _find("_check", lambda condition: None)


def may_have_tangents() -> bool:
    """Whether forward-mode differentiation is under way."""
    return getattr(forward_ad, "_current_level", 0) >= 0


def is_watched() -> bool:
    """Whether a tracer, a transform, a mode, autocast or the profiler must see each op."""
    return bool(
        _has_dispatch_mode()
        or _has_function_mode()
        or _has_transform()
        or _has_trace()
        or _has_profiler()
        or _has_autocast()
        or may_have_tangents()
    )


def _plain_keys() -> frozenset[int]:
    """The dispatch keys of a plain tensor, and of one that was made in inference mode."""
    try:
        key = torch._C.DispatchKey
        inference = torch._C.DispatchKeySet(key.CPU).add(key.AutocastCPU)
        usual = inference.add(key.AutogradCPU).add(key.ADInplaceOrView)
        return frozenset([inference.raw_repr(), usual.raw_repr()])
    except AttributeError:
        return frozenset()


_PLAIN_KEYS = _plain_keys() if _dispatch_keys else frozenset()


def is_dense_on_cpu(tensor: torch.Tensor) -> bool:
    """Whether its memory holds its values: it is no lazy view, and wraps no other tensor."""
    return bool(_PLAIN_KEYS) and _dispatch_keys(tensor).raw_repr() in _PLAIN_KEYS


def is_fake(tensor: torch.Tensor) -> bool:
    return bool(_is_fake(tensor))


def is_wrapped(tensor: torch.Tensor) -> bool:
    """Whether a transform of `torch.func`, or a vectorized Jacobian, has wrapped it."""
    is_in_transform = torch.func.debug_unwrap(tensor, recurse=False) is not tensor
    return is_in_transform or bool(_is_jacobian_batch(tensor))


def open_jacobian_batch(values: list[Any]) -> tuple[list[Any], list[int | None], Any] | None:
    """Undo the older `vmap` of `vectorize=True` and `is_grads_batched`, which takes no rules.

    Gives the values with their batch in front, its axis in each, and a function to hide it again.
    None if no value is batched, or if PyTorch's own loop must serve, which takes no lists.
    """
    remove, add = _find("_remove_batch_dim", None), _find("_add_batch_dim", None)

    def has_level(value: Any, level: int) -> bool:
        # A tensor that lacks the level would be expanded to the size that is asked for.
        is_batched = isinstance(value, torch.Tensor) and _is_jacobian_batch(value)
        return is_batched and remove(value, level, 0, 0).shape == remove(value, level, 1, 0).shape

    batched = [x for x in values if isinstance(x, torch.Tensor) and _is_jacobian_batch(x)]
    if not (batched and remove and add):
        return None
    level = next(level for level in itertools.count(1) if has_level(batched[0], level))
    axes = [0 if has_level(x, level) else None for x in values]
    opened = [
        x if axis is None else remove(x, level, 0, 0) for x, axis in zip(values, axes, strict=True)
    ]
    return opened, axes, lambda output: None if output is None else add(output, 0, level)


def is_transforming(tensors: list[torch.Tensor]) -> bool:
    """Whether a transform of `torch.func` follows a call on these."""
    if _has_transform is _perhaps:
        return any(map(is_wrapped, tensors))
    return bool(_has_transform())


def direct_apply(function: Any) -> Callable[..., Any]:
    """An autograd function's `apply`, without the Python that only prepares for `torch.func`."""
    base: Any = super(torch.autograd.Function, function)
    apply: Callable[..., Any] = getattr(base, "apply", function.apply)
    return apply


def following_outer_tangents() -> Any:
    """PyTorch turns forward mode off inside a `jvp`, which would lose an outer transform's."""
    enable = getattr(forward_ad, "_set_fwd_grad_enabled", None)
    if enable is None and _has_transform():
        raise NotImplementedError("this PyTorch cannot nest forward mode; use torch.func.jacrev")
    return enable(True) if enable else contextlib.nullcontext()


def can_order_calls() -> bool:
    return _ordered_effect is not None and hasattr(torch.library.Library, "_register_effectful_op")


def order_calls(library: Any, name: str) -> None:
    """Keep the compiler from merging, moving or dropping calls of an op."""
    library._register_effectful_op(name, _ordered_effect)


def unregister(library: Any) -> None:
    """Otherwise its ops go when it is collected."""
    getattr(library, "_destroy", lambda: None)()


def is_identifier(name: str) -> bool:
    """Whether PyTorch's parser takes this name in a schema."""
    try:
        _find("_C.parse_schema", str)(f"f(int {name}) -> ()")
    except RuntimeError:
        return False
    return True


def captures_scalars() -> bool:
    """Whether a tensor's value can be a symbol in the graph being traced, as with `fullgraph`."""
    try:
        return bool(torch._guards.TracingContext.get().fake_mode.shape_env.allow_scalar_outputs)
    except AttributeError:
        return False
