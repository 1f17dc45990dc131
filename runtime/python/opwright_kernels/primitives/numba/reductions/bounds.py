"""Where segments begin and end, which a kernel works out and tests as it goes.

`bounds` is a contiguous vector, and `step` says what it holds: `SORTED_IDS`, `OFFSETS` or `PAIRS`.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from opwright_kernels.primitives.numba.elements import prefetch
from opwright_kernels.primitives.numba.jit import inline
from opwright_kernels.primitives.numba.reductions.status import INVALID, LEFT_OUT, OK
from opwright_kernels.primitives.numba.rows import BLOCK, ENTRIES_AHEAD, row_of
from opwright_kernels.primitives.numba.tiles import CACHE_LINE, repeated
from opwright_runtime import Array

# `PAIRS` has each segment's own begin and end.
SORTED_IDS, OFFSETS, PAIRS = range(3)
# A longer segment is cut into pieces of this size, which threads share.
PIECE = BLOCK * BLOCK
_IDS_AT_ONCE = 32


@inline
def cut(bounds: Array, step: int, count: int, part: int, parts: int) -> tuple[int, int]:
    """Return a part's first segment and first entry. A segment counts as much as an entry.

    Whatever `bounds` holds, the segment is at most `count`.
    """
    is_end = part == 0 or part == parts
    segment = count * part // parts
    if step == PAIRS:
        return segment, 0
    if step == OFFSETS:
        if not is_end:
            first = row_of(bounds, 0)
            goal = first + (row_of(bounds, count) - first + count) * part // parts
            segment = min(_first_reaching(bounds, 1, goal), count)
        return segment, row_of(bounds, segment)
    if not is_end:
        goal = (len(bounds) + count) * part // parts
        segment = max(min(goal - _first_reaching(bounds, 1, goal), count), 0)
    return segment, _first_reaching(bounds, 0, segment)


@inline
def _first_reaching(values: Array, slope: int, goal: int) -> int:
    """The first place at which `values[place] + slope * place` is at least `goal`."""
    low, high = 0, len(values)
    if high == 0 or row_of(values, 0) >= goal:
        return 0
    if row_of(values, high - 1) < goal - slope * (high - 1):
        return high
    while low < high:
        middle = (low + high) >> 1
        is_short = row_of(values, middle) < goal - slope * middle
        low, high = middle + 1 if is_short else low, high if is_short else middle
    return low


@inline
def extent(bounds: Array, step: int, segment: int, last_end: int) -> tuple[int, int]:
    """Return where a segment begins and ends. With ids out of order, the ends stop advancing."""
    if step != SORTED_IDS:
        return row_of(bounds, segment * step), row_of(bounds, segment * step + 1)
    end = last_end
    while end + _IDS_AT_ONCE <= len(bounds):
        for line in range(0, _IDS_AT_ONCE, CACHE_LINE // 8):
            prefetch(bounds, end + ENTRIES_AHEAD + line)
        matches = _leading_matches(bounds, end, segment)
        end += matches
        if matches < _IDS_AT_ONCE:
            return last_end, end
    while end < len(bounds) and row_of(bounds, end) == segment:
        end += 1
    return last_end, end


@inline
def check_ends(
    step: int, part: int, parts: int, first: int, end: int, last: int, entries: int
) -> int:
    """Return the status of a part that stopped at `end`. It was to go from `first` to `last`."""
    if step != PAIRS and (end != last or first > last):
        return INVALID
    misses_some = (part == 0 and first != 0) or (part == parts - 1 and last != entries)
    return LEFT_OUT if misses_some else OK


@intrinsic  # type: ignore[untyped-decorator]
def _leading_matches(typing_context: Any, ids: Any, start: Any, wanted: Any) -> Any:
    """How many of the `_IDS_AT_ONCE` ids from `start` on equal `wanted`, before one does not."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(ids)(context, builder, args[0])
        if context.enable_boundscheck:
            last = builder.add(args[1], args[1].type(_IDS_AT_ONCE - 1))
            cgutils.do_boundscheck(context, builder, last, array.nitems)
        kind = ir.VectorType(context.get_data_type(ids.dtype), _IDS_AT_ONCE)
        pointer = builder.bitcast(builder.gep(array.data, [args[1]]), kind.as_pointer())
        each = repeated(
            builder, context.cast(builder, args[2], types.intp, ids.dtype), _IDS_AT_ONCE
        )
        differ = builder.icmp_signed("!=", builder.load(pointer, align=1), each)
        count = builder.cttz(builder.bitcast(differ, ir.IntType(_IDS_AT_ONCE)), cgutils.false_bit)
        return builder.zext(count, args[1].type)

    return types.intp(ids, types.intp, types.intp), emit


@inline
def entry_count(data: Array, indices: Array | None) -> int:
    return len(data) if indices is None else len(indices)
