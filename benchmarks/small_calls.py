"""Time repeated small calls of the example package `arrays`, beside NumPy's own.

Usage: `python -m benchmarks.small_calls`. The two take turns, and each time is the least of all
its rounds.
"""

import importlib
import shutil
import sys
import tempfile
from pathlib import Path
from timeit import Timer
from types import ModuleType

import numpy as np

from opwright_codegen import pipeline

_PROJECT = Path(__file__).resolve().parents[1] / "examples" / "array-api"
_CALLS = ("add(x, y)", "add(x, 2)", "add(x, single)", "less(x, 2)", "sin(x)", "sum(x, axis=0)")
_ROUNDS, _CALLS_PER_ROUND = 300, 200


def _microseconds(call: str, *modules: ModuleType) -> list[float]:
    arguments = {"x": np.ones(8), "y": np.ones(8), "single": np.ones(8, np.float32)}
    timers = [Timer(f"xp.{call}", globals={"xp": module, **arguments}) for module in modules]
    rounds = [[timer.timeit(_CALLS_PER_ROUND) for timer in timers] for _ in range(_ROUNDS)]
    return [min(times) / _CALLS_PER_ROUND * 1e6 for times in zip(*rounds, strict=True)]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name) / "project"
        shutil.copytree(_PROJECT, folder, ignore=shutil.ignore_patterns("generated"))
        pipeline.generate(folder)
        sys.path[:0] = [str(folder), str(folder / "generated" / "python")]
        arrays = importlib.import_module("arrays")
        for call in _CALLS:
            numpys, ours = _microseconds(call, np, arrays)
            print(f"{call:15} NumPy {numpys:.2f} µs, arrays {ours:.2f} µs: {ours - numpys:+.2f} µs")


if __name__ == "__main__":
    main()
