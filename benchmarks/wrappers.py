"""Time generated wrappers on small arrays whose shapes vary.

Usage: `python -m benchmarks.wrappers`. It races the ops of `benchmarks/wrapped` against wrappers
that make the same checks by hand, and then `examples/array-api` against NumPy's bare functions.
A ratio is the peer's time over ours.
"""

import importlib
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from benchmarks.turns import Calls, race
from benchmarks.wrapped import wrapped_kernels as kernels
from opwright_codegen import pipeline

ROOT = Path(__file__).resolve().parents[1]
_FLOATS = (np.dtype(np.float32), np.dtype(np.float64))
_ROUNDS, _CALLS_PER_ROUND = 25, 400
_rng = np.random.default_rng(0)
_values = _rng.random

Make = Callable[[int, int, int], tuple[Any, ...]]  # the arguments of a call, for three sizes


def distances(points: Any, origin: Any, *, squared: bool = False) -> Any:
    points, origin = np.asarray(points), np.asarray(origin)
    if points.dtype not in _FLOATS or origin.dtype != points.dtype:
        raise TypeError("points and origin must have one float dtype")
    if points.ndim != 2 or origin.shape != points.shape[1:]:
        raise ValueError("points must be (n, d), and origin (d)")
    return kernels.distances(points, origin, squared=bool(squared))


def total(x: Any, /, axis: Any = None, *, keepdims: bool = False) -> Any:
    x = np.asarray(x)
    if x.dtype not in _FLOATS:
        raise TypeError("x must be a float")
    axes = None if axis is None else normalize_axis_tuple(axis, x.ndim)
    return np.asarray(kernels.total(x, axes, bool(keepdims)))


def product(a: Any, b: Any) -> Any:
    a, b = np.asarray(a), np.asarray(b)
    if np.promote_types(a.dtype, b.dtype) not in _FLOATS:
        raise TypeError("a and b must be floats")
    if a.ndim != 2 or b.ndim != 2 or a.shape[1] != b.shape[0]:
        raise ValueError("a must be (m, k), and b (k, n)")
    return np.matmul(a, b)


def halve(x: Any, factor: int = 2) -> Any:
    return kernels.halve(x, factor)


_BY_HAND: dict[str, tuple[Callable[..., Any], Make]] = {
    "shapes": (distances, lambda m, k, n: (_values((m * n, k)), _values(k))),
    "axes": (total, lambda m, k, n: (_values((m, k, n)), 1)),
    "promotion": (product, lambda m, k, n: (_values((m, k)), _values((k, n)))),
    "loose": (halve, lambda m, k, n: (_values((m, k, n)),)),
}
_NUMPYS: dict[str, tuple[Callable[[Any], Callable[..., Any]], Make]] = {
    "add(x, y)": (lambda xp: xp.add, lambda m, k, n: (_values((m, k)), _values((m, k)))),
    "add(x, 2)": (lambda xp: xp.add, lambda m, k, n: (_values((m, k)), 2)),
    "add of two dtypes": (
        lambda xp: xp.add,
        lambda m, k, n: (_values((m, k)), _values(k, np.float32)),
    ),
    "less(x, 2)": (lambda xp: xp.less, lambda m, k, n: (_values((m, k)), 2)),
    "sin(x)": (lambda xp: xp.sin, lambda m, k, n: (_values((m, k)),)),
    "sum(x, axis=0)": (lambda xp: partial(xp.sum, axis=0), lambda m, k, n: (_values((m, k)),)),
    "concat([x, y])": (lambda xp: xp.concat, lambda m, k, n: ([_values((m, k)), _values((n, k))],)),
}


def generated_package(project: Path, scratch: Path) -> ModuleType:
    folder = scratch / project.name
    shutil.copytree(project, folder, ignore=shutil.ignore_patterns("generated"))
    package = pipeline.generate(folder).project.python_package
    sys.path[:0] = [str(folder), str(folder / "generated" / "python")]
    return importlib.import_module(package)


def _report(name: str, ours: Callable[..., Any], peer: Callable[..., Any], make: Make) -> None:
    def draw() -> tuple[Calls, Calls]:
        calls = [make(*sizes) for sizes in _rng.integers(1, 14, (_CALLS_PER_ROUND, 3)).tolist()]
        return calls, calls

    sample = make(2, 3, 4)
    np.testing.assert_array_equal(ours(*sample), peer(*sample))
    print(race(ours, peer, draw, _ROUNDS).line(name), flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        wrapped = generated_package(ROOT / "benchmarks" / "wrapped", Path(scratch))
        print("Against hand-written wrappers:")
        for name, (by_hand, make) in _BY_HAND.items():
            _report(name, getattr(wrapped, by_hand.__name__), by_hand, make)
        arrays = generated_package(ROOT / "examples" / "array-api", Path(scratch))
        print("Against NumPy with no wrapper:")
        for name, (function_of, make) in _NUMPYS.items():
            _report(name, function_of(arrays), function_of(np), make)


if __name__ == "__main__":
    main()
