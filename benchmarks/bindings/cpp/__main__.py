"""Time calls from C++, beside a bare pipe and beside Python. Needs g++ and Linux."""

import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np

import opwright
from opwright_codegen.rendering import resources

_TITLES = {
    "small": "A small call: a bag of 1 to 128 rows",
    "send": "256 MB fed",
    "fetch": "32 MB fetched",
    "resident": "The same, in a 256 MB constant",
}


def _cpp_figures() -> dict[str, list[float]]:
    with tempfile.TemporaryDirectory() as folder:
        program = str(Path(folder, "calls"))
        includes = [f"-I{path}" for path in (resources.CPP_RUNTIME, resources.CPP_LIBRARY)]
        source = str(Path(__file__).with_name("calls.cc"))
        subprocess.run(["g++", "-std=c++17", "-O2", *includes, source, "-o", program], check=True)
        environment = os.environ | {"OPWRIGHT_PYTHON": sys.executable}
        printed = subprocess.check_output([program], env=environment, text=True)
    return {name: list(map(float, rest)) for name, *rest in map(str.split, printed.splitlines())}


def _python_seconds(rows: int) -> float:
    table = np.ones((rows, 64), np.float32)
    sizes = np.random.default_rng(0).integers(1, 129, 1000)
    bags = itertools.cycle([np.zeros(size, np.int32) for size in sizes])

    def call() -> None:
        items = next(bags)
        opwright.raw_ops.SparseSegmentSum(data=table, indices=items, segment_ids=items)

    timer = timeit.Timer(call)
    return statistics.median(timer.repeat(2000, 1))


def _show(seconds: float) -> str:
    return f"{seconds * 1e6:.0f} µs" if seconds < 1e-3 else f"{seconds * 1e3:.0f} ms"


def main() -> None:
    figures = _cpp_figures()
    in_python = {"small": _python_seconds(4), "resident": _python_seconds(1 << 20)}
    print("| Call | C++ | Bare pipe | Python |\n|---|---|---|---|")
    for name, title in _TITLES.items():
        ours, bare = map(_show, figures[name])
        print(
            f"| {title} | {ours} | {bare} | {_show(in_python[name]) if name in in_python else ''} |"
        )
    print(
        f"\nOver 100,000 small calls, both processes grew by {figures['growth'][0] / 1024:.0f} KB."
    )


if __name__ == "__main__":
    main()
