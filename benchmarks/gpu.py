"""Races opwright on a GPU against PyTorch and `cupyx.scipy.sparse`, whichever are installed.

Each time is the median of whole calls, checks included, up to when the device is idle again.
"""

import argparse
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import cupy
import numpy as np

import opwright
from benchmarks.measure import median_seconds
from benchmarks.workload import Array, Call

TORCH_DEVICE = "cuda"
_BLOCK = 1_000_003  # a prime, so that rows do not repeat with it
_REPEATS = 5  # of a call, to see whether its bits change


@dataclass(frozen=True)
class Race:
    """Each contestant copies the inputs to the device and returns its call. Ours is first."""

    traffic: int  # the bytes that must be read and written
    contestants: dict[str, Callable[[], Call]]


def _ours(function: Callable[..., Any], *arguments: Any) -> Call:
    def move(value: Any) -> Any:
        if isinstance(value, opwright.CSRMatrix):
            parts = map(cupy.asarray, (value.indptr, value.indices, value.values))
            return opwright.CSRMatrix(*parts, value.shape)
        return cupy.asarray(value) if isinstance(value, np.ndarray) else value

    return partial(function, *map(move, arguments))


def _torch(function: Callable[..., Any], *arguments: Any, deterministic: bool = False) -> Call:
    import torch

    def move(value: Any) -> Any:
        if isinstance(value, opwright.CSRMatrix):
            parts = value.indptr.astype(value.indices.dtype), value.indices, value.values
            return torch.sparse_csr_tensor(*map(move, parts), value.shape, check_invariants=False)
        return torch.tensor(value, device=TORCH_DEVICE)

    warnings.filterwarnings("ignore", "Sparse (invariant checks|CSR tensor support)")
    torch.use_deterministic_algorithms(deterministic)
    torch.utils.deterministic.fill_uninitialized_memory = False
    return partial(function, torch, *map(move, arguments))


def _cupyx(matrix: opwright.CSRMatrix, dense: Array) -> Call:
    from cupyx.scipy.sparse import csr_matrix

    parts = matrix.values, matrix.indices, matrix.indptr.astype(matrix.indices.dtype)
    left = csr_matrix(tuple(map(cupy.asarray, parts)), shape=matrix.shape)
    return partial(left.dot, cupy.asarray(dense))


def _floats(rng: np.random.Generator, *shape: int, dtype: Any = np.float32) -> Array:
    """A block of random numbers, repeated: to draw gigabytes takes longer than all the races."""
    return np.resize((rng.random(_BLOCK) - 0.5).astype(dtype), shape)


def _offsets(rng: np.random.Generator, entries: int, length: int, skewed: bool = False) -> Array:
    """Segments of this mean length. If skewed, the first holds half the entries."""
    cuts = rng.integers(entries // 2 * skewed, entries + 1, max(entries // length, 1) - 1)
    return np.concatenate([[0], np.sort(cuts), [entries]])


def _pattern(rng: np.random.Generator, entries: int, length: int) -> opwright.CSRMatrix:
    """A square matrix whose rows each have one entry in each of `length` bands."""
    size = max(entries // length, length)
    band = size // length
    columns = rng.integers(0, band, (size, length), np.int32)
    columns += np.arange(length, dtype=np.int32) * band
    indptr = np.arange(size + 1) * length
    return opwright.CSRMatrix(indptr, columns.ravel(), _floats(rng, columns.size), (size, size))


def _index_add(torch: Any, rows: Any, ids: Any, count: int) -> Any:
    return rows.new_zeros((count, *rows.shape[1:])).index_add_(0, ids, rows)


def _index_adds(function: Callable[..., Any], *arguments: Array) -> dict[str, Callable[[], Call]]:
    return {
        "torch index_add": partial(_torch, function, *arguments),
        "torch index_add, deterministic": partial(_torch, function, *arguments, deterministic=True),
    }


def segment_sum(rng: np.random.Generator, size: int, width: int, order: str) -> Race:
    data = _floats(rng, size // (4 * width), width)
    offsets = _offsets(rng, len(data), 32, skewed=order == "skewed")
    count = len(offsets) - 1
    ids = np.repeat(np.arange(count, dtype=np.int32), np.diff(offsets))
    ours, peers = opwright.raw_ops.SegmentSumV2, {}
    if order == "unsorted":
        ours, ids = opwright.raw_ops.UnsortedSegmentSum, rng.integers(0, count, len(ids), np.int32)
    else:
        peers["torch segment_reduce"] = partial(
            _torch, lambda t, x, at: t.segment_reduce(x, "sum", offsets=at), data, offsets
        )
    peers |= _index_adds(partial(_index_add, count=count), data, ids)
    call = partial(_ours, lambda x, i: ours(data=x, segment_ids=i, num_segments=count), data, ids)
    return Race(data.nbytes + ids.nbytes + count * width * 4, {"opwright": call, **peers})


def bags(rng: np.random.Generator, size: int, width: int, dtype: Any) -> Race:
    row_bytes = width * np.dtype(dtype).itemsize
    table = _floats(rng, size // row_bytes, width, dtype=dtype)
    indices = rng.integers(0, len(table), len(table))
    offsets = _offsets(rng, len(indices), 32)

    def peer(torch: Any, table: Any, indices: Any, offsets: Any) -> Any:
        return torch.nn.functional.embedding_bag(
            indices, table, offsets, mode="sum", include_last_offset=True
        )

    return Race(
        (len(indices) + len(offsets)) * (row_bytes + 8),
        {
            "opwright": partial(
                _ours, opwright.sparse.embedding_bag, table, indices, offsets, "sum"
            ),
            "torch embedding_bag": partial(_torch, peer, table, indices, offsets),
        },
    )


def bag_gradient(rng: np.random.Generator, size: int, width: int) -> Race:
    rows = size // (4 * width)
    grad = _floats(rng, max(rows // 32, 1), width)
    indices, ids = rng.integers(0, rows, rows), np.sort(rng.integers(0, len(grad), rows))

    def ours(grad: Any, indices: Any, ids: Any) -> Any:
        return opwright.raw_ops.SparseSegmentSumGrad(
            grad=grad, indices=indices, segment_ids=ids, output_dim0=rows
        )

    peers = _index_adds(lambda t, g, i, s: _index_add(t, g[s], i, rows), grad, indices, ids)
    call = partial(_ours, ours, grad, indices, ids)
    return Race(size + grad.nbytes + 2 * ids.nbytes, {"opwright": call, **peers})


def csr_times_dense(rng: np.random.Generator, size: int, width: int) -> Race:
    matrix = _pattern(rng, size // (8 + width // 4), 32)
    dense = _floats(rng, matrix.shape[1], width)
    return Race(
        matrix.nnz * 8 + 2 * dense.nbytes,
        {
            "opwright": partial(_ours, opwright.linalg.sparse.sparse_matrix_mat_mul, matrix, dense),
            "torch matmul": partial(_torch, lambda _, a, b: a @ b, matrix, dense),
            "cupyx dot": partial(_cupyx, matrix, dense),
        },
    )


def sampled_product(rng: np.random.Generator, size: int, width: int) -> Race:
    pattern = _pattern(rng, size // (8 + width // 4), 32)
    a, b = (_floats(rng, pattern.shape[0], width) for _ in range(2))
    ours = opwright.linalg.sparse.sparse_matrix_sampled_mat_mul

    def peer(torch: Any, pattern: Any, a: Any, b: Any) -> Any:
        return torch.sparse.sampled_addmm(pattern, a, b.T, beta=0).values()

    return Race(
        pattern.nnz * 8 + a.nbytes + b.nbytes,
        {
            "opwright": partial(_ours, lambda p, a, b: ours(p, a, b.T).values, pattern, a, b),
            "torch sampled_addmm": partial(_torch, peer, pattern, a, b),
        },
    )


def softmax(rng: np.random.Generator, size: int) -> Race:
    logits = _pattern(rng, size // 32, 32)
    ours = opwright.linalg.sparse.sparse_matrix_softmax

    def peer() -> Call:
        import torch

        entries = _torch(lambda _, matrix: matrix.to_sparse_coo().coalesce(), logits)()
        return lambda: torch.sparse.softmax(entries, 1).values()

    call = partial(_ours, lambda matrix: ours(matrix).values, logits)
    return Race(logits.nnz * 8 + logits.indptr.nbytes, {"opwright": call, "torch softmax": peer})


RACES: dict[str, Callable[[np.random.Generator, int], Race]] = {
    **{f"sorted-sum-{w}": partial(segment_sum, width=w, order="sorted") for w in (1, 16, 128)},
    "skewed-sum-128": partial(segment_sum, width=128, order="skewed"),
    **{f"unsorted-sum-{w}": partial(segment_sum, width=w, order="unsorted") for w in (1, 128)},
    **{f"bag-{w}": partial(bags, width=w, dtype=np.float32) for w in (32, 128)},
    "bag-128-float16": partial(bags, width=128, dtype=np.float16),
    "bag-gradient-128": partial(bag_gradient, width=128),
    **{f"csr-dense-{w}": partial(csr_times_dense, width=w) for w in (1, 64)},
    "csr-sampled-64": partial(sampled_product, width=64),
    "csr-softmax": softmax,
}


def _sample(result: Any) -> Array:
    """About a million of its numbers, evenly spread, on the host."""
    flat = result.reshape(-1)
    flat = flat[:: len(flat) // _BLOCK | 1]
    array: Array = flat.get() if isinstance(flat, cupy.ndarray) else flat.cpu().numpy()
    return array


def _measure(call: Call, seconds: float) -> tuple[float, bool, Array]:
    """The time of a call, whether it repeats its bits, and a sample of its result."""
    first = call()
    repeats = all(bool((call() == first).all()) for _ in range(_REPEATS))
    return (
        median_seconds(lambda: (call(), cupy.cuda.Device().synchronize()), seconds),
        repeats,
        _sample(first),
    )


def _free_memory() -> None:
    cupy.get_default_memory_pool().free_all_blocks()
    if "torch" in sys.modules:
        sys.modules["torch"].cuda.empty_cache()


def rows(name: str, race: Race, bandwidth: float, seconds: float) -> Iterator[str]:
    """A row of the table for each contestant, whose result must agree with ours."""
    ours = None
    for contestant, prepare in race.contestants.items():
        try:
            time, repeats, result = _measure(prepare(), seconds)
        except Exception as error:  # A peer may be missing, lack CUDA, or run out of memory.
            if ours is None:
                raise
            yield f"| {name} | {contestant} | failed: {type(error).__name__} | | | |"
            continue
        finally:
            _free_memory()
        our_time, our_result = ours = ours or (time, result)
        gap = np.abs(result - our_result).max() / np.abs(our_result).max()
        bits = ("same" if repeats else "vary") + (f"; off by {gap:.0e}" if not gap < 1e-2 else "")
        share = race.traffic / time / bandwidth
        cells = (
            name,
            contestant,
            f"{time * 1e3:.3f}",
            f"{time / our_time:.2f}",
            f"{share:.0%}",
            bits,
        )
        yield f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression for the races' names")
    parser.add_argument("--share", type=float, default=0.05, help="of GPU memory, for the data")
    parser.add_argument("--seconds", type=float, default=1, help="to time each contestant for")
    options = parser.parse_args()
    device = cupy.cuda.Device()
    # The clock is in kHz, and moves the bus's width in bits twice a cycle.
    bandwidth = (
        250 * device.attributes["MemoryClockRate"] * device.attributes["GlobalMemoryBusWidth"]
    )
    size = int(device.mem_info[1] * options.share)
    model = cupy.cuda.runtime.getDeviceProperties(device.id)["name"].decode()
    print(f"{model}: {bandwidth / 1e9:.0f} GB/s at its peak; {size / 1e9:.1f} GB of data\n")
    print("| Race | Call | ms | Time over ours | Share of bandwidth | Bits over runs |")
    print("|---|---|---:|---:|---:|---|")
    for name in filter(re.compile(options.only).search, RACES):
        race = RACES[name](np.random.default_rng(0), size)
        for row in rows(name, race, bandwidth, options.seconds):
            print(row, flush=True)


if __name__ == "__main__":
    main()
