"""Times one library.

`python -m benchmarks.measure LIBRARY SEED` answers each line of `[name, seconds, check]` with a
record, both in JSON.
"""

import importlib
import json
import statistics
import sys
import time
import tracemalloc
from functools import lru_cache, partial
from typing import Any

import numpy as np

from benchmarks import results
from benchmarks.workload import OURS, Args, Call, Coo, Workload
from benchmarks.workloads import all_workloads

BANDWIDTH = "bandwidth"


def median_seconds(call: Call, budget: float) -> float:
    """Return the median time of at least three calls, after two to warm up."""
    call()
    call()
    times: list[float] = []
    deadline = time.perf_counter() + budget
    while len(times) < 3 or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def read_bandwidth(budget: float) -> float:
    """Return the bytes per second at which all our threads read an array that no cache holds."""
    from opwright_kernels.primitives.numba.cpus import thread_count
    from opwright_kernels.primitives.numba.threads import parallel_map

    memory = np.ones(2**27, np.int32)
    parts = np.array_split(memory, 8 * thread_count())
    return memory.nbytes / median_seconds(lambda: parallel_map(np.max, parts), budget)


def _converted(api: Any, args: Args) -> Args:
    def convert(value: Any) -> Any:
        if isinstance(value, Coo):
            return api.raw_ops.SparseTensorToCSRSparseMatrix(**vars(value))
        if isinstance(value, list):
            return [convert(item) for item in value]
        if api.__name__ == "tensorflow" and isinstance(value, np.ndarray | np.generic):
            return api.constant(value)
        return value

    return {name: convert(value) for name, value in args.items()}


def _reference(workload: Workload, keywords: Args) -> Any:
    from opwright_runtime._core.registry import load_ops

    op = load_ops(OURS)[workload.op].on("numpy")
    input_names = {each.name for each in op.signature.inputs}
    inputs = {name: value for name, value in keywords.items() if name in input_names}
    return op.run(inputs, {name: keywords[name] for name in keywords.keys() - input_names})


def _bytes(value: Any) -> int:
    if isinstance(value, list | tuple):
        return sum(map(_bytes, value))
    if hasattr(value, "indptr"):
        return _bytes([value.indptr, value.indices, value.values])
    if not isinstance(value, np.ndarray | np.generic):
        return 0
    size = value.nbytes
    if value.dtype.hasobject:
        size += sum(map(sys.getsizeof, {id(item): item for item in value.flat}.values()))
    return size


def memory_use(call: Call, keywords: Args) -> Args:
    """The most bytes that a call holds, and its scratch space over its inputs and outputs.

    NumPy reports its arrays to `tracemalloc`, and compiled kernels allocate nothing.
    """
    tracemalloc.start()
    result = call()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    inputs, outputs = _bytes(list(keywords.values())), _bytes(result)
    return {"peak": peak, "scratch": max(peak - outputs, 0) / (inputs + outputs)}


def _prepare(library: str, workload: Workload, seed: int) -> tuple[Call, Args, Args]:
    """A workload's call, and its arguments as made and as passed."""
    args = workload.make(np.random.default_rng(seed))
    if library in workload.peers:
        return workload.peers[library](args), args, args
    api = importlib.import_module(library)
    keywords = _converted(api, args)
    return partial(getattr(api.raw_ops, workload.op or ""), **keywords), args, keywords


@lru_cache(maxsize=1)
def _prepared(library: str, name: str, seed: int) -> list[tuple[Call, Args, Args]]:
    """One for each variant. The next round reuses them."""
    workload = all_workloads()[name]
    return [_prepare(library, x, seed) for x in workload.variants or [workload]]


def _call_each(calls: list[Call]) -> None:
    for call in calls:
        call()


def measure(library: str, seed: int, name: str, budget: float, check: bool) -> Args:
    """Time one workload. With `check`, also judge our result, or summarise a peer's."""
    if name == BANDWIDTH:
        return {"bytes_per_second": read_bandwidth(budget)}
    variants = _prepared(library, name, seed)
    calls = [call for call, _, _ in variants]
    record: Args = {"seconds": median_seconds(partial(_call_each, calls), budget) / len(calls)}
    call, args, keywords = variants[0]
    workload = all_workloads()[name]
    is_our_op = library == OURS and workload.op is not None
    if is_our_op:
        record |= memory_use(call, keywords)
    if check:
        result = call()
        record["magnitude"] = results.magnitude(result)
        if is_our_op:
            results.assert_same(result, _reference(workload, keywords))
            record["traffic"] = workload.traffic and int(workload.traffic(args))
    return record


def main(library: str, seed: str) -> None:
    for request in sys.stdin:
        try:
            record = measure(library, int(seed), *json.loads(request))
        except Exception as error:
            record = {"error": f"{type(error).__name__}: {error}".strip()[:600]}
        print(json.dumps(record), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
