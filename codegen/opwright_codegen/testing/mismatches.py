"""Finds the kernel that broadcasts one axis against another, as after a lost `keepdims`.

NumPy's complaint is a `ValueError`, which is also how a sound kernel refuses two arguments that do
not fit each other, or one that does not fit a constant. So the call is made again with the two
sizes changed. If the complaint follows both, it is about sizes that the spec keeps apart.
"""

import itertools
import math
import re
from collections.abc import Iterator, Mapping

import numpy as np

from opwright_codegen.testing.cases import Case, items_of, map_items
from opwright_codegen.testing.errors import InvalidCaseError, is_accident
from opwright_codegen.testing.runner import Answer, CallSetup, Runner
from opwright_runtime.tooling import Array

_COMPLAINT = re.compile("(could not|cannot) (be )?broadcast|non-broadcastable")
_SHAPE = re.compile(r"\(([\d, ]*)\)")
_MAX_ELEMENTS = 100_000
_MAX_ATTEMPTS = 64


def require_no_mismatch(runner: Runner, case: Case, setup: CallSetup, answer: Answer) -> None:
    """Raises `FailureError`."""
    sizes = _clashing_sizes(runner, answer)
    if answer.error and sizes and _are_kept_apart(runner, case, setup, sizes):
        is_promised = all(x.shape for x in runner.op.outputs)
        runner.suspect(answer.error, runner.scripts.call(runner.op, case, setup), is_promised)


def _are_kept_apart(runner: Runner, case: Case, setup: CallSetup, sizes: set[int]) -> bool:
    """Whether they are two axes of one input or output, and not just equal to those by chance."""
    taken = {size for array in _arrays(case) for size in array.shape}
    unused = (size for size in itertools.count(max(sizes) + 1) if size not in taken)
    changes = dict(zip(sorted(sizes), unused, strict=False))
    wanted = {*changes.values()}
    for probe in itertools.islice(_grown(case, changes), _MAX_ATTEMPTS):
        if any(wanted.issubset(shape) for shape in _shapes(runner, probe, setup)):
            return _clashing_sizes(runner, runner.run(probe, setup)) == wanted
    return False


def _clashing_sizes(runner: Runner, answer: Answer) -> set[int] | None:
    is_wrapped = runner.on(runner.backends[0]).wraps_errors
    error = answer.error.__cause__ if answer.error and is_wrapped else answer.error
    if not (isinstance(error, ValueError) and _COMPLAINT.search(str(error))):
        return None
    if not is_accident(error, runner.root):
        return None
    shapes = [re.findall(r"\d+", text)[::-1] for text in _SHAPE.findall(str(error))]
    axes = ({*map(int, sizes)} - {1} for sizes in itertools.zip_longest(*shapes, fillvalue=1))
    return next((sizes for sizes in axes if len(sizes) == 2 and 0 not in sizes), None)


def _arrays(case: Case) -> list[Array]:
    items = (item for value in case.inputs.values() for item in items_of(value))
    return [item for item in items if isinstance(item, np.ndarray)]


def _grown(case: Case, changes: Mapping[int, int]) -> Iterator[Case]:
    """With the sizes changed in one array, then in two, and so on, since rules may tie them."""
    arrays = [x for x in _arrays(case) if changes.keys() & x.shape]
    if any(math.prod(changes.get(n, n) for n in x.shape) > _MAX_ELEMENTS for x in arrays):
        return
    padded = {
        id(x): np.pad(x, [(0, changes.get(n, n) - n) for n in x.shape], "edge") for x in arrays
    }
    for count in range(1, len(arrays) + 1):
        for chosen in itertools.combinations(padded, count):

            def grow(item: object, chosen: tuple[int, ...] = chosen) -> object:
                return padded[id(item)] if id(item) in chosen else item

            yield Case({name: map_items(grow, x) for name, x in case.inputs.items()}, case.attrs)


def _shapes(runner: Runner, case: Case, setup: CallSetup) -> list[tuple[int | None, ...]]:
    """Those of its inputs, and those that the spec gives its outputs. Empty if it breaks a rule."""
    op = runner.on(setup.backend)
    try:
        outputs = op.rules.output_shapes(op.check_rules(*runner.build(case, setup)))
    except (TypeError, ValueError, InvalidCaseError):
        return []
    return [*(x.shape for x in _arrays(case)), *(x for x in outputs if isinstance(x, tuple))]
