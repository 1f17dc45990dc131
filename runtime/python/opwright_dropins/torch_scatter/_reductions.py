"""What each of torch_scatter's reductions gives, and does with `out`."""

import torch
from torch import Tensor

from opwright_dropins.torch_scatter._segments import Segments

_REDUCTIONS = ("sum", "add", "mean", "min", "max")


def at_least_single(dtype: torch.dtype) -> torch.dtype:
    """Half precision holds few counts, and should be rounded only once."""
    return torch.promote_types(dtype, torch.float32)


def reduce(segments: Segments, name: str, out: Tensor | None, rounding: str) -> Tensor:
    """`out` takes part as a first value, which a mean does not count."""
    if name in ("sum", "add"):
        sums = segments.sums()
        return sums if out is None else out.add_(sums)
    if name == "mul":
        products = segments.reduce("prod").to(segments.src.dtype)
        return products if out is None else out.mul_(products)
    if name == "mean":
        return _mean(segments, out, rounding)
    return extremes(segments, name, out)[0]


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
    values, positions = segments.extremes(name)
    if out is None:
        return values, positions
    wins = (positions < segments.length) & (values > out if name == "max" else values < out)
    return out.copy_(values.where(wins, out)), torch.where(wins, positions, segments.length)


def check_reduction(name: str, *others: str) -> None:
    if name not in _REDUCTIONS and name not in others:
        known = ", ".join([*_REDUCTIONS, *others])
        raise ValueError(f"reduce must be one of {known}, but is {name!r}")
