"""Checks an index or an `indptr`, and what comes with it.

The ops would drop a negative id, and take one that is too large for the next lane's. Where a tracer
hides the values, a bad label is turned into one that the op refuses when it runs.
"""

from typing import Any

import torch
from torch import Tensor

from opwright_runtime import is_traced, is_transformed

_LABEL_DTYPES = (torch.int64, torch.int32)


def check_labels(name: str, labels: Tensor, src: Tensor) -> None:
    if labels.dtype not in _LABEL_DTYPES:
        raise RuntimeError(f"{name} must be int64 or int32, but is {labels.dtype}")
    if labels.dim() > src.dim():
        raise RuntimeError(f"{name} has {labels.dim()} dimensions, but src has only {src.dim()}")


def last_dim(name: str, labels: Tensor, src: Tensor) -> int:
    """The dimension of `src` that the `coo` and `csr` functions work along."""
    check_labels(name, labels, src)
    if not labels.dim():
        raise RuntimeError(f"{name} must have at least one dimension")
    dim: int = labels.dim() - 1
    return dim


def check_out(out: Tensor | None, src: Tensor, dim: int, size: int) -> None:
    shape = (*src.shape[:dim], size, *src.shape[dim + 1 :])
    if out is not None and (out.shape != shape or out.dtype != src.dtype):
        raise RuntimeError(
            f"out must be {src.dtype} of shape {shape}, but is {out.dtype} of {tuple(out.shape)}"
        )


def checked_ids(ids: Tensor, size: Any, refused: Any) -> Tensor:
    """Ids from 0 to below `size`. The op does not take the id `refused`."""
    if is_traced(ids):
        return _guarded(ids, (ids >= 0) & (ids < size), refused, "index is out of range")
    _check_range("index", ids, size - 1)
    return ids


def checked_pointers(indptr: Tensor, length: Any) -> Tensor:
    """An empty one has no segments."""
    is_sorted = (indptr[..., 1:] >= indptr[..., :-1]).all()
    if is_traced(indptr):
        is_valid = is_sorted & ((indptr >= 0) & (indptr <= length)).all()
        indptr = _guarded(indptr, is_valid, -1, "indptr is out of range or out of order")
    else:
        _check_range("indptr", indptr, length)
        if not is_sorted:
            raise RuntimeError("indptr must be sorted along its last dimension")
    return indptr if indptr.shape[-1] else indptr.new_zeros((*indptr.shape[:-1], 1))


def _check_range(name: str, labels: Tensor, most: int) -> None:
    if labels.numel():
        low, high = labels.aminmax()
        if (least := low.item()) < 0:
            raise RuntimeError(f"{name} holds {least}, but must not be negative")
        if (largest := high.item()) > most:
            raise RuntimeError(f"{name} holds {largest}, but must be at most {most}")


def _guarded(labels: Tensor, is_valid: Tensor, refused: Any, message: str) -> Tensor:
    if torch.compiler.is_compiling() and not is_transformed(labels):
        torch._assert_async(is_valid.all(), message)  # `vmap` has no rule for it.
        return labels
    return torch.where(is_valid, labels.long(), refused)


def as_size(value: Any) -> Any:
    """`torch.jit.trace` follows a size only while it stays a tensor."""
    if isinstance(value, Tensor):
        return value if torch.jit.is_tracing() else value.item()
    return value if isinstance(value, (int, torch.SymInt)) else int(value)
