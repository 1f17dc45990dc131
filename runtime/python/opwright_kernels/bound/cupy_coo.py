"""The kernels of sparse tensors in coordinate form, and of sets, on the GPU's primitives."""

from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

from opwright_kernels.coo import arithmetic as coo_arithmetic
from opwright_kernels.coo import features as reference_features
from opwright_kernels.coo import layout as coo_layout
from opwright_kernels.coo import reductions as coo_reductions
from opwright_kernels.coo.common import Primitives
from opwright_kernels.primitives.cupy import segments
from opwright_kernels.sets import operations as reference_sets
from opwright_runtime._core.devices import Array


class _OnDevice(Primitives):
    sort_keys = staticmethod(segments.sort_keys)
    count_ids = staticmethod(segments.count_ids)
    reduce_segments = staticmethod(segments.reduce_segments)
    reduce_by_id = staticmethod(segments.reduce_by_id)
    softmax_segments = staticmethod(segments.softmax_segments)
    for_row_blocks = staticmethod(segments.for_row_blocks)

    def in_order(self, indices: Array, *, strict: bool) -> bool:
        """With no early look at the first few, which would cost one more wait."""
        return self.ordered(indices, strict)


class _Family:
    """The kernels of a reference module, each on the GPU's primitives."""

    def __init__(self, reference: ModuleType) -> None:
        self._reference = reference

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return partial(getattr(self._reference, name), using=_OnDevice())


arithmetic = _Family(coo_arithmetic)
layout = _Family(coo_layout)
reductions = _Family(coo_reductions)
features = _Family(reference_features)
sets = _Family(reference_sets)
