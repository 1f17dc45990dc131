"""What each of torch_scatter's reductions gives, and does with `out`."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import torch
from torch import Tensor

from opwright_dropins.torch_scatter._segments import Segments

_Function = TypeVar("_Function", bound=Callable[..., Any])

_MASKS = {"max": -math.inf, "min": math.inf}  # In torch_scatter these never win.


def unscripted(function: _Function) -> _Function:
    """Have TorchScript call this in Python, so that its callers can be scripted."""
    torch.jit.ignore(function)
    return function


def at_least_single(dtype: torch.dtype) -> torch.dtype:
    """Half precision holds few counts, and should be rounded only once."""
    return torch.promote_types(dtype, torch.float32)


def reduce(segments: Segments, name: str, out: Tensor | None, rounding: str) -> Tensor:
    """`out` takes part as a first value, which a mean does not count."""
    dtype = segments.src.dtype
    if name in ("sum", "add"):
        sums = segments.reduce("sum").to(dtype)
        return sums if out is None else out.add_(sums)
    if name == "mul":
        products = segments.reduce("prod").to(dtype)
        return products if out is None else out.mul_(products)
    if name == "mean":
        return _mean(segments, out, rounding)
    if out is not None or (segments.src.requires_grad and torch.is_grad_enabled()):
        return extremes(segments, name, out)[0]
    # Nothing needs the positions, which take far longer to find.
    values = segments.reduce(name, skip_nan=True, fill_value=0)
    return values.masked_fill(values == _MASKS[name], 0) if dtype.is_floating_point else values


def _mean(segments: Segments, out: Tensor | None, rounding: str) -> Tensor:
    dtype = segments.src.dtype
    is_exact = not (dtype.is_floating_point or dtype.is_complex)
    if out is None and not is_exact:
        return segments.reduce("mean")
    sums = segments.reduce("sum", torch.int64 if is_exact else at_least_single(dtype))
    sums = sums if out is None else sums + out
    means = sums.div(segments.counts().clamp(min=1), rounding_mode=rounding if is_exact else None)
    return means.to(dtype) if out is None else out.copy_(means)


def extremes(segments: Segments, name: str, out: Tensor | None) -> tuple[Tensor, Tensor]:
    """The first extreme of each segment, which gets the whole gradient, and its position."""
    src, length = segments.src, segments.length
    if not length:
        values = segments.reduce("sum").to(src.dtype) if out is None else out
        return values, torch.zeros_like(values, dtype=torch.int64)
    rows = segments.call(f"segment_arg_{name}", segments.rows.detach(), skip_nan=True)
    rows = segments.unfold(rows, segments.size)
    positions = rows % length
    values, wins = src.gather(segments.dim, positions), rows >= 0
    if out is not None or src.is_floating_point():
        rival = _MASKS[name] if out is None else out
        wins = wins & (values > rival if name == "max" else values < rival)
    values = values.masked_fill(~wins, 0) if out is None else out.copy_(values.where(wins, out))
    return values, positions.masked_fill(~wins, length)


def check_reduction(name: str, *others: str) -> None:
    if name not in (known := ("sum", "add", "mean", "min", "max", *others)):
        raise ValueError(f"reduce must be one of {', '.join(known)}, but is {name!r}")
