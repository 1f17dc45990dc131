"""Time each op of a project on shapes that are new, and on shapes that repeat.

Usage: `python -m benchmarks.new_shapes [PROJECT ...]`, which takes our library if no project is
named. Each drawn call is made twice in a row. Other calls with the same dtypes come first, since an
op's first call with some dtypes settles them, and may compile a kernel.
"""

import argparse
import copy
import importlib
import random
import statistics
import tempfile
import time
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from benchmarks.wrappers import ROOT, generated_package
from opwright_codegen import model, pipeline
from opwright_codegen.testing.cases import Case, built
from opwright_codegen.testing.drawing.arguments import Drawer
from opwright_codegen.testing.drawing.choices import Choices, DeadEndError
from opwright_runtime._core.registry import load_ops

_CALLS, _FEWEST_CALLS, _SIZES, _LIMIT = 60, 5, tuple(range(2, 12)), 1.25


def _draw_cases(project: model.Project, name: str, ops: dict[str, Any]) -> list[Case]:
    """Calls that differ in their sizes and values, and seldom in their dtypes or choices."""

    def run(maker: str, case: Case) -> dict[str, Any]:
        names = (x.name for x in ops[maker].signature.outputs)
        return dict(zip(names, ops[maker].run(*case), strict=True))

    drawer, rng, cases = Drawer(project.ops, project.op(name)), random.Random(0), []
    pins: dict[str, Any] = {"sizes": _SIZES}
    for x in drawer.inputs:
        pins[drawer.dtype_label(x)] = drawer.dtypes(drawer.op.dtypes(x))[0]
    for _ in range(0 if drawer.obstacle() else 4 * _CALLS):
        choices = Choices(rng.randrange, pins)
        with suppress(DeadEndError, ValueError, TypeError):
            cases.append(built(drawer.draw(choices), run))
            if len(cases) == 1:
                pins = choices.features | pins
        if len(cases) == 2 * _CALLS:
            break
    return cases


def _seconds(op: Any, case: Case) -> float | None:
    # Copies are in the CPU's cache, so that a first call is no further from them than a second.
    case = copy.deepcopy(case)
    start = time.perf_counter()
    try:
        op.run(*case)
    except Exception:  # A kernel may refuse what its spec allows.
        return None
    return time.perf_counter() - start


def _dtypes(value: Any) -> Any:
    if isinstance(value, dict):
        return tuple((name, _dtypes(item)) for name, item in value.items())
    if isinstance(value, list):
        return tuple(map(_dtypes, value))
    return getattr(value, "dtype", type(value))


def _ratio(op: Any, cases: list[Case]) -> float | None:
    """The median of a call's first time over its second."""
    settled = {_dtypes(case[0]) for case in cases[::2] if _seconds(op, case)}
    timed = [case for case in cases[1::2] if _dtypes(case[0]) in settled]
    pairs = [(_seconds(op, case), _seconds(op, case)) for case in timed]
    ratios = [new / repeated for new, repeated in pairs if new and repeated]
    return statistics.median(ratios) if len(ratios) >= _FEWEST_CALLS else None


def _report(folder: Path, scratch: Path) -> None:
    project = pipeline.load(folder).project
    if folder == ROOT:
        importlib.import_module(project.python_package)
    else:
        generated_package(folder, scratch)
    ops = load_ops(project.python_package)
    found = {
        op.name: _ratio(ops[op.name], _draw_cases(project, op.name, ops))
        for op in project.ops
        if op.kernels
    }
    ratios = {name: ratio for name, ratio in found.items() if ratio}
    worst = max(ratios, key=ratios.__getitem__)
    print(
        f"{project.name}: {len(ratios)} of {len(project.ops)} ops timed. A new shape takes "
        f"{statistics.median(ratios.values()):.2f} times as long at the median, "
        f"and {ratios[worst]:.2f} at most ({worst})."
    )
    for name, ratio in ratios.items():
        if ratio > _LIMIT:
            print(f"  {name}: {ratio:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", type=Path, default=[ROOT], metavar="PROJECT")
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        for folder in parser.parse_args().projects:
            _report(folder.resolve(), Path(scratch))


if __name__ == "__main__":
    main()
