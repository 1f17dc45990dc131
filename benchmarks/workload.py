"""What a workload is, and helpers that make inputs and hand them to peers."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Args = dict[str, Any]
Call = Callable[[], Any]
Prepare = Callable[[Args], Call]
OURS = "opwright"
Suite = Literal["race", "specialists", "bags", "sweep", "ops"]
SUITES = get_args(Suite)
# `benchmarks.growth` sets this variable, to make the `ops` suite's inputs so many times larger.
GROWTH_VARIABLE = "BENCHMARK_GROWTH"
GROWTH = int(os.environ.get(GROWTH_VARIABLE, 1))


@dataclass(frozen=True)
class Coo:
    """A sparse matrix. As an argument, it reaches the op in CSR form."""

    indices: Array
    values: Array
    dense_shape: Array


@dataclass(frozen=True)
class Workload:
    """One call of `raw_ops.<op>` with the keywords that `make` gives.

    TensorFlow makes the same call, unless `in_tensorflow` is false. Each of `peers`, keyed by the
    module that it imports, converts the arguments to the form that it prefers, outside the timing,
    and returns its call. Where ours is more than one call, there is no `op`, and `peers` has ours
    too. For work that memory bounds, `traffic` gives the bytes that must move. A small call is
    timed over its `variants`, whose sizes differ.
    """

    name: str
    suite: Suite
    op: str | None
    make: Callable[[np.random.Generator], Args]
    peers: Mapping[str, Prepare] = field(default_factory=dict)
    in_tensorflow: bool = True
    traffic: Callable[[Args], int] | None = None
    variants: Sequence["Workload"] = ()

    @property
    def peer_names(self) -> list[str]:
        names = ["tensorflow"] * self.in_tensorflow + [*self.peers]
        return [name for name in dict.fromkeys(names) if name != OURS]


def varied(build: Callable[[Any], Workload], case: Any, *sizes: str) -> Workload:
    """`build(case)`, with variants in which these fields are from 0.6 to 1.4 times as large."""

    def scaled(size: Any, factor: float) -> Any:
        if isinstance(size, tuple):
            return (*size[:-1], scaled(size[-1], factor))
        return max(round(size * factor), 1)

    cases = [
        replace(case, **{name: scaled(getattr(case, name), factor) for name in sizes})
        for factor in np.random.default_rng(0).permutation(np.linspace(0.6, 1.4, 16))
    ]
    return replace(build(case), variants=list(map(build, cases)))


def grown_side(side: int) -> int:
    """The side of a square whose area follows `GROWTH`."""
    return round(side * GROWTH**0.5)


def distinct(numbers: Array) -> Array:
    """`np.unique`, whose hash table is many times slower than a sort on millions of values."""
    ordered = np.sort(numbers)
    kept: Array = ordered[np.r_[True, ordered[1:] != ordered[:-1]]]
    return kept


def floats(rng: np.random.Generator, *shape: int, dtype: DTypeLike = np.float32) -> Array:
    """Draw from the standard normal distribution."""
    return rng.standard_normal(shape, dtype=np.float32).astype(dtype, copy=False)


def to_torch(array: Array) -> Any:
    """Wrap an array as a tensor, bfloat16 included."""
    import torch

    if array.dtype == ml_dtypes.bfloat16:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)
