"""Times a segment mean beside flox's, on two worker processes that cannot hold the data.

python -m benchmarks.cluster [--megabytes 500] [--repeats 3]
"""

import argparse
import statistics
import time
from typing import Any

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

import opwright

WORKERS, TIMES_THE_MEMORY = 2, 4
SEGMENTS, COLUMNS, CHUNK_ROWS = 1000, 64, 2**15


def local_cluster(megabytes: int) -> Any:
    return LocalCluster(
        n_workers=WORKERS,
        threads_per_worker=1,
        memory_limit=megabytes * 10**6,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
    )


def make_problem(megabytes: int) -> tuple[Any, Any, Any]:
    """Lazy data and ids in no order, and the means, which follow from one column."""
    rows = -(-TIMES_THE_MEMORY * WORKERS * megabytes * 10**6 // (8 * COLUMNS))

    def columns(positions: Any) -> tuple[Any, Any]:
        return positions % 997 / 8, positions * 7919 // 7 % SEGMENTS

    values, ids = columns(np.arange(rows))
    means = np.bincount(ids, values) / np.bincount(ids)
    values, ids = columns(da.arange(rows, chunks=CHUNK_ROWS))
    offsets = np.arange(COLUMNS)
    return values[:, None] + offsets, ids, means[:, None] + offsets


def main() -> None:
    from flox import groupby_reduce

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=500, help="each worker's memory limit")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    data, ids, expected = make_problem(options.megabytes)
    groups = np.arange(SEGMENTS)
    means = {"opwright": opwright.math.segment_reduce(data, ids, "mean", num_segments=SEGMENTS)}
    for engine in ("numpy", "flox"):
        mean, _ = groupby_reduce(data.T, ids, func="mean", expected_groups=groups, engine=engine)
        means[f"flox, engine={engine}"] = mean.T

    times: dict[str, list[float]] = {name: [] for name in means}
    with local_cluster(options.megabytes) as cluster, Client(cluster):
        for _ in range(options.repeats):
            for name, mean in means.items():
                start = time.perf_counter()
                result = mean.compute()
                times[name].append(time.perf_counter() - start)
                np.testing.assert_allclose(result, expected, rtol=1e-12)
    print(f"{data.nbytes / 1e9:.1f} GB in {data.npartitions} chunks")
    for name, seconds in times.items():
        print(f"{name}: {statistics.median(seconds):.1f} s")


if __name__ == "__main__":
    main()
