"""Times a segment sum on JAX's arrays beside `jax.ops.segment_sum`, eagerly and under `jit`.

python -m benchmarks.frameworks [--seconds 0.3] [--rounds 5]

A ratio is JAX's time over ours. The shapes repeat, since JAX compiles anew for each.
"""

import argparse
import statistics
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np

import opwright
from benchmarks.measure import median_seconds

SIZES = {"small": (100, 8, 10), "large": (200_000, 64, 10_000)}  # rows, columns and segments
SUMS = {"opwright": opwright.math.unsorted_segment_sum, "jax.ops": jax.ops.segment_sum}


def _ways(total: Callable[..., Any]) -> dict[str, Callable[..., Any]]:
    gradient = jax.grad(lambda data, ids: (total(data, ids) ** 2).sum())
    return {"eager": total, "jit": jax.jit(total), "jit of grad": jax.jit(gradient)}


def _finished(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments).block_until_ready()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=0.3, help="for each timing")
    parser.add_argument("--rounds", type=int, default=5, help="in which the two take turns")
    options = parser.parse_args()
    rng = np.random.default_rng(0)
    print("| Call | opwright | `jax.ops.segment_sum` | Ratio |\n|---|---|---|---|")
    for size, (rows, columns, segments) in SIZES.items():
        data = jax.device_put(rng.standard_normal((rows, columns), np.float32))
        ids = jax.device_put(rng.integers(segments, size=rows, dtype=np.int32))
        sides = [_ways(partial(total, num_segments=segments)) for total in SUMS.values()]
        for way in sides[0]:
            calls = [partial(_finished, side[way], data, ids) for side in sides]
            np.testing.assert_allclose(*[call() for call in calls], rtol=1e-3, atol=1e-3)
            rounds = [
                [median_seconds(call, options.seconds) for call in calls]
                for _ in range(options.rounds)
            ]
            ours, theirs = (statistics.median(side) * 1e6 for side in zip(*rounds, strict=True))
            print(f"| {size}, {way} | {ours:,.0f} µs | {theirs:,.0f} µs | {theirs / ours:.2g} |")


if __name__ == "__main__":
    main()
