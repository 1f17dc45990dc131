"""Chooses how to reduce by ids. The choice never depends on the number of threads.

There are three engines:

- "gather" takes a segment at a time, and holds its total in registers. It needs sorted ids.
- "scatter" takes the entries in order, and folds each row into its segment's total in memory.
- "stream" does the same a value at a time. It alone has variances and skipped NaNs.

The other choices vary one of those, or prepare for it:

- "locate" scatters rows into their segments' extremes, and keeps the row that each came from.
- "sort" groups the entries by id, and then gathers.
- "compact" numbers the few segments that have entries, so that the empty ones cost nothing.
- "compose" lets the reference make the result of several simpler reductions.
"""

from typing import Literal, TypeAlias

from opwright_kernels.primitives.numba import checks
from opwright_kernels.primitives.numba.reductions import scatter
from opwright_kernels.primitives.numba.reductions.folds import RowFold
from opwright_kernels.primitives.numba.reductions.gather import TOY_ELEMENTS
from opwright_kernels.primitives.numba.reductions.stream import StreamPlan
from opwright_kernels.primitives.numba.tiles import CACHE_LINE
from opwright_runtime import Array

Engine: TypeAlias = Literal["gather", "scatter", "stream", "locate", "sort", "compact", "compose"]

# So many empty segments cost less than finding out which they are.
FEW_SEGMENTS = 4096
# Beyond that, each entry may bring this many. Streaming is the quicker to pass over an empty one.
_SEGMENTS_PER_ROW, _SEGMENTS_PER_STREAMED_VALUE = 2, 32
# Fewer elements are reduced before it could pay to test whether their ids are sorted.
_ELEMENTS_TO_TEST_ORDER = 1 << 14
# Ids that are not sorted nearly always show it this early.
_SORTED_SAMPLE = 64
# On runs and rows this short, gathering spends its time on guessing wrongly where a run ends.
_SHORT = 4
# Wide rows are scattered by one thread only if their totals stay in its cache.
_CACHED_TOTAL_BYTES = 1 << 18


def choose_engine(
    ids: Array,
    num_segments: int,
    width: int,
    fold: RowFold | None,
    plan: StreamPlan | None,
    can_scatter: bool,
    can_locate: bool,
    is_sorted: bool = False,
) -> Engine:
    """Choose for rows of `width` values. Gathering needs a `fold`, and streaming a `plan`.

    With `is_sorted`, the caller vouches that the ids are. Otherwise they may be tested here.
    """
    if fold is None and plan is None:
        return "compose"
    entries, streams = len(ids), plan is not None and not can_locate
    most = _SEGMENTS_PER_STREAMED_VALUE if streams else _SEGMENTS_PER_ROW
    if not (entries and 0 < num_segments <= most * entries + FEW_SEGMENTS):
        return "compact"
    if fold is None:
        return "stream" if streams else "locate"
    if not is_sorted and entries * width >= _ELEMENTS_TO_TEST_ORDER:
        is_sorted = checks.ordered(ids[:_SORTED_SAMPLE], False) and checks.ordered(ids, False)
    if is_sorted and (width > _SHORT or entries > _SHORT * num_segments):
        return "gather"
    if streams:
        return "stream"
    if can_scatter and _scatter_pays(entries, num_segments, width, fold):
        return "scatter"
    return "gather" if is_sorted else "sort"


def _scatter_pays(entries: int, num_segments: int, width: int, fold: RowFold) -> bool:
    if entries * width < TOY_ELEMENTS or entries >= 2**31:
        return False
    if width > fold.most_lanes:  # A row must fit in one tile.
        return False
    row_bytes = width * fold.computed.itemsize
    if num_segments * row_bytes <= _CACHED_TOTAL_BYTES:
        return True
    if width * fold.dtype.itemsize <= CACHE_LINE:
        # Halves need wider totals, which must not outgrow the inputs.
        return fold.dtype == fold.computed or num_segments <= entries
    return scatter.part_count(entries, num_segments, width) > 1
