"""Value checks on a GPU: one launch for each array, and one read for them all."""

from collections.abc import Sequence
from dataclasses import dataclass

import cupy

from opwright_kernels.primitives.cupy import sources
from opwright_kernels.primitives.cupy.launch import launch, struct
from opwright_runtime._core.devices import Array
from opwright_runtime._core.value_checks import HIGHEST, LOWEST, closed_range
from opwright_runtime._language.rules import ValueCheck

_LEAST_STEPS = {"sorted": 0, "offsets": 0, "increasing": 1}


@dataclass
class _Rules:
    """The struct of this name in `cuda/check.cu`, and the array that it is about."""

    values: Array
    highs: list[int]
    low: int = LOWEST
    least_step: int = -1
    is_offsets: bool = False

    def add(self, check: ValueCheck) -> bool:
        """Take on one more rule, if the kernel can test it."""
        self.least_step = max(self.least_step, _LEAST_STEPS.get(check.rule, -1))
        if check.rule in ("sorted", "increasing"):
            return True
        if self.is_offsets or check.rule == "permutation":
            return False
        if check.rule == "offsets":
            self.is_offsets = self.values.ndim == 1 and (self.low, *self.highs) == (LOWEST, HIGHEST)
            self.low, self.highs = 0, [check.bound]
            return self.is_offsets and check.bound in range(HIGHEST)
        if isinstance(check.bound, tuple):
            low, highs = 0, [min(size - 1, HIGHEST) for size in check.bound]
            if self.values.shape[1:] != (len(highs),) or min(highs) < 0:
                return False
        elif ends := closed_range(check):
            low, highs = ends[0], [ends[1]] * len(self.highs)
        else:
            return False
        self.low, self.highs = max(self.low, low), list(map(min, self.highs, highs))
        return True


def hold(checks: Sequence[tuple[ValueCheck, Array]]) -> bool:
    """Tell whether all the rules are known to hold. If not, `enforce` has the last word."""
    by_array: dict[int, _Rules] = {}
    for check, values in checks:
        reads_rows = check.rule in _LEAST_STEPS or isinstance(check.bound, tuple)
        if not (values.size or reads_rows):
            continue
        if values.dtype.kind != "i" or not values.size or (reads_rows and values.ndim > 2):
            return False
        columns = values.shape[1] if reads_rows and values.ndim == 2 else 1
        rules = by_array.setdefault(id(values), _Rules(values, [HIGHEST] * columns))
        if not (columns == len(rules.highs) <= sources.MAX_COLUMNS and rules.add(check)):
            return False
    if not by_array:
        return True
    failed = cupy.zeros((), bool)
    for rules in by_array.values():
        rows = rules.values.size // len(rules.highs)
        launch(
            sources.check(rules.values.dtype, len(rules.highs)),
            "find_fault",
            -(-rows // sources.CHECKED_ROWS),
            *(cupy.ascontiguousarray(rules.values), rows),
            *(struct(rules.least_step, rules.is_offsets, rules.low, *rules.highs), failed),
        )
    return not failed
