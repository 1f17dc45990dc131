"""Race the library against PyTorch and NumPy on small batches whose sizes vary.

Usage: `python -m benchmarks.small_calls`. A step is a forward and a backward pass. A ratio is the
peer's time over ours.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch

import opwright
import opwright.nn
from benchmarks.turns import Calls, race
from opwright import torch_scatter

Arguments = tuple[Any, ...]

_ROUNDS, _CALLS_PER_ROUND, _WIDTH = 15, 200, 16
_rng = np.random.default_rng(0)
_TABLE = _rng.random((10_000, 32), dtype=np.float32)
_TORCH_TABLE = torch.from_numpy(_TABLE)
_LAYER_ROWS = 200


class Side(NamedTuple):
    function: Callable[..., Any]
    convert: Callable[[Arguments], Arguments] = tuple  # runs outside the timing


def _bags(rows: int) -> Arguments:
    lookups, count = _rng.integers(100, 300), _rng.integers(8, 32)
    return _rng.integers(0, rows, lookups), np.linspace(0, lookups, count + 1).astype(np.int64)


def _segments(*width: int) -> Arguments:
    rows, count = int(_rng.integers(200, 600)), int(_rng.integers(50, 150))
    return _rng.random((rows, *width), dtype=np.float32), _rng.integers(0, count, rows), count


def _tensors(arguments: Arguments) -> Arguments:
    return tuple(torch.from_numpy(x) if isinstance(x, np.ndarray) else x for x in arguments)


def _trained(arguments: Arguments) -> Arguments:
    first, *others = _tensors(arguments)
    return first.requires_grad_(), *others


def _step(forward: Callable[..., Any], convert: Callable[[Arguments], Arguments]) -> Side:
    return Side(lambda *arguments: forward(*arguments).sum().backward(), convert)


def _our_bag(table: Any) -> Callable[..., Any]:
    return lambda indices, offsets: opwright.sparse.embedding_bag(table, indices, offsets, "sum")


def _torch_bag(indices: Any, offsets: Any) -> Any:
    bag = torch.nn.functional.embedding_bag
    return bag(indices, _TORCH_TABLE, offsets, mode="sum", include_last_offset=True)


def _torch_sum(x: Any, ids: Any, count: int) -> Any:
    return x.new_zeros(count, _WIDTH).scatter_add_(0, ids[:, None].expand_as(x), x)


def _torch_max(x: Any, ids: Any, count: int) -> Any:
    places = ids[:, None].expand_as(x)
    return x.new_zeros(count, _WIDTH).scatter_reduce(0, places, x, "amax", include_self=False)


def _layer_step(kind: Callable[[int, int], Any]) -> Side:
    layer = kind(_LAYER_ROWS, _WIDTH)
    return _step(lambda indices, offsets: layer(indices, offsets[:-1]), _tensors)


def _races() -> dict[str, tuple[Callable[[], Arguments], Side, Side]]:
    """What makes a call's arguments, our side and the peer's."""
    bags, rows = partial(_bags, len(_TABLE)), partial(_segments, _WIDTH)
    return {
        "bag-arrays": (bags, Side(_our_bag(_TABLE)), Side(_torch_bag, _tensors)),
        "bag-tensors": (bags, Side(_our_bag(_TORCH_TABLE), _tensors), Side(_torch_bag, _tensors)),
        "row-sum-arrays": (
            rows,
            Side(opwright.math.unsorted_segment_sum),
            Side(_torch_sum, _tensors),
        ),
        "vector-sum": (
            _segments,
            Side(lambda x, ids, n: opwright.math.segment_reduce(x, ids, "sum", num_segments=n)),
            Side(lambda x, ids, n: np.bincount(ids, x, n)),
        ),
        "step-scatter-sum": (
            rows,
            _step(lambda x, ids, n: torch_scatter.scatter_sum(x, ids, 0, dim_size=n), _trained),
            _step(_torch_sum, _trained),
        ),
        "step-scatter-max": (
            rows,
            _step(lambda x, ids, n: torch_scatter.scatter_max(x, ids, 0, dim_size=n)[0], _trained),
            _step(_torch_max, _trained),
        ),
        "step-bag": (
            partial(_bags, _LAYER_ROWS),
            _layer_step(opwright.nn.EmbeddingBag),
            _layer_step(torch.nn.EmbeddingBag),
        ),
    }


def _draw(make: Callable[[], Arguments], ours: Side, peer: Side) -> tuple[Calls, Calls]:
    calls = [make() for _ in range(_CALLS_PER_ROUND)]
    return list(map(ours.convert, calls)), list(map(peer.convert, calls))


def main() -> None:
    for name, (make, ours, peer) in _races().items():
        times = race(ours.function, peer.function, partial(_draw, make, ours, peer), _ROUNDS)
        print(times.line(name), flush=True)


if __name__ == "__main__":
    main()
