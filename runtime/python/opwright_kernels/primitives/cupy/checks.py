"""Value checks on a GPU: one launch for each array, and one read for them all."""

from collections.abc import Sequence

import cupy

from opwright_kernels.primitives.cupy import sources
from opwright_kernels.primitives.cupy.launch import launch, struct
from opwright_runtime import Limits, ValueChecks


class _OnDevice(ValueChecks):
    def hold(self, limits: Sequence[Limits]) -> bool:
        if any(len(each.highs) > sources.MAX_COLUMNS for each in limits):
            return False
        failed = cupy.zeros((), bool)
        for each in limits:
            rows = each.values.size // len(each.highs)
            launch(
                sources.check(each.values.dtype, len(each.highs)),
                "find_fault",
                -(-rows // sources.CHECKED_ROWS),
                *(cupy.ascontiguousarray(each.values), rows),
                *(struct(each.least_step, each.is_offsets, each.low, *each.highs), failed),
            )
        return not failed


CHECKS = _OnDevice()
