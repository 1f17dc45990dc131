"""Time a fresh process to its first result, beside one that calls a trivial cached Numba function.

Usage: `python -m benchmarks.startup`. Times are wall-clock; a warm one is the least of five turns.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

_BASELINE = """
import numba, numpy as np

@numba.njit(cache=True)
def first(values):
    return values[0]

first(np.ones(3))
"""
_SETUP = """
import numpy as np, opwright

data, ids = np.ones((5000, 64), np.float32), np.arange(5000, dtype=np.int32)
"""
_CALLS = {
    "a bag": "opwright.sparse.sparse_segment_sum(data, ids, ids // 10)",
    "an unsorted sum": "opwright.math.unsorted_segment_sum(data, ids % 10, 10)",
    "a variance": "opwright.math.segment_reduce(data[:, :4].copy(), ids % 10, 'var')",
}
_RUNS = 5


def _seconds(script: Path, cache: Path) -> float:
    start = time.perf_counter()
    environment = os.environ | {"OPWRIGHT_CACHE_DIR": str(cache)}
    subprocess.run([sys.executable, script], env=environment, check=True)
    return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        baseline, script = folder / "baseline.py", folder / "first_call.py"
        baseline.write_text(_BASELINE)
        _seconds(baseline, folder)
        for label, call in _CALLS.items():
            script.write_text(_SETUP + call)
            cold = _seconds(script, folder / label)
            turns = [
                [_seconds(x, folder / label) for x in (baseline, script)] for _ in range(_RUNS)
            ]
            base, warm = map(min, zip(*turns, strict=True))
            print(f"{label}: {warm - base:+.2f} s with a warm cache, {cold - base:+.2f} s cold")


if __name__ == "__main__":
    main()
