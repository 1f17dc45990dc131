"""The product of two CSR matrices, a row at a time.

One pass counts each row's entries, and the next fills them in. A row with few products sorts them.
Any other adds them into a dense accumulator, and marks their columns in a tree of flags, from which
they are read in order. Both ways add the same terms in the same order.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from opwright_kernels.primitives.numba import short_rows
from opwright_kernels.primitives.numba.elements import prefetch
from opwright_kernels.primitives.numba.jit import inline, jit
from opwright_kernels.primitives.numba.threads import MIN_WORK_PER_PART, for_segments
from opwright_kernels.primitives.numpy.accumulators import accumulator_dtype
from opwright_kernels.primitives.numpy.csr import column_dtype, require_entries
from opwright_kernels.primitives.numpy.keys import ranks
from opwright_runtime import Array, CSRMatrix

_I8 = ir.IntType(8)
_ONE = np.uint64(1)
_WORD_SHIFT, _WORD_MASK = np.uint64(6), np.uint64(63)
# How many entries of the left matrix ahead the right one's row is asked for.
_LOOKAHEAD = np.uint64(8)
# Up to this many columns, scratch space for each is of no account.
_FEW_COLUMNS = 1 << 16
# Past this many, counting the result's entries takes too long to be the first sign that it is vast.
_MANY_PRODUCTS = 1 << 26


def product(a: CSRMatrix, b: CSRMatrix) -> CSRMatrix:
    rows, columns = a.shape[0], b.shape[1]
    if columns > max(_FEW_COLUMNS, 2 * (b.nnz + b.shape[0])):
        return _product_over_used_columns(a, b)
    costs = np.empty(rows + 1, np.int64)
    _count_products(a.indptr, a.indices, b.indptr, costs)
    products = int(costs[-1])
    if products > _MANY_PRODUCTS:
        # A row of the result is no shorter than the mean of the rows of `b` that go into it.
        require_entries(int((np.diff(costs) // np.maximum(np.diff(a.indptr), 1)).sum()), b)
    # Each part clears scratch space for every column, so it gets at least as much other work.
    work = 8 * (products + rows)
    work = min(work, work // max(columns, 1) * MIN_WORK_PER_PART)
    patterns = (a.indptr, a.indices, b.indptr, b.indices)
    indptr = np.zeros(rows + 1, np.int64)
    short = short_rows.MOST_PRODUCTS if columns <= short_rows.MOST_COLUMNS else 0

    def count(start: int, stop: int) -> None:
        last_seen = np.zeros(columns, column_dtype(rows))
        lists = short_rows.new_lists()
        _count_entries(start, stop, *patterns, costs, short, lists, last_seen, indptr[1:])

    for_segments(count, costs, work // 2)
    longest = _accumulate(indptr)
    require_entries(int(indptr[-1]), b)
    indices, values = np.empty(indptr[-1], b.indices.dtype), np.empty(indptr[-1], b.dtype)

    def fill(start: int, stop: int) -> None:
        sums = np.zeros(columns, accumulator_dtype(b.dtype))
        leaves = np.zeros((columns >> 6) + 1, np.uint64)
        twigs, branches = (np.zeros(((columns >> shift) + 1, 64), np.uint8) for shift in (12, 18))
        found, spare = np.empty((2, longest + 2), indices.dtype)
        scratch = (
            short_rows.new_lists(),
            np.empty((short + 1, 2), np.int64),
            sums,
            leaves,
            twigs,
            branches,
            found,
            spare,
        )
        inputs = (*patterns, costs, short, a.values, b.values)
        _fill_rows(start, stop, *inputs, *scratch, indptr, indices, values)

    for_segments(fill, costs, work)
    return CSRMatrix.adopt(indptr, indices, values, (rows, columns))


def _product_over_used_columns(a: CSRMatrix, b: CSRMatrix) -> CSRMatrix:
    numbers, count = ranks(b.indices)
    used = np.empty(count, b.indices.dtype)
    used[numbers] = b.indices
    c = product(a, CSRMatrix.adopt(b.indptr, numbers, b.values, (b.shape[0], count)))
    return CSRMatrix.adopt(c.indptr, used.take(c.indices), c.values, (a.shape[0], b.shape[1]))


@jit
def _count_products(a_indptr: Array, a_indices: Array, b_indptr: Array, before_row: Array) -> None:
    products, entry = 0, np.uint64(0)
    for row in range(len(a_indptr)):
        while entry < np.uint64(a_indptr[row]):
            inner = np.uint64(a_indices[entry])
            products += b_indptr[inner + _ONE] - b_indptr[inner]
            entry += _ONE
        before_row[row] = products


@jit
def _accumulate(lengths: Array) -> int:
    """Turn lengths into running totals, and return the greatest."""
    total = longest = 0
    for row in range(len(lengths)):
        total, longest = total + lengths[row], max(longest, lengths[row])
        lengths[row] = total
    return longest


@inline
def _upcoming_row(a_indices: Array, b_indptr: Array, entry: Any) -> Any:
    """Where the row of the right matrix starts that will be read a few entries from now."""
    last = np.uint64(len(a_indices) - 1)
    prefetch(b_indptr, a_indices[min(entry + _LOOKAHEAD + _LOOKAHEAD, last)])
    return b_indptr[np.uint64(a_indices[min(entry + _LOOKAHEAD, last)])]


@inline
def _prefetch_row(array: Array, start: int) -> None:
    """Ask for both ends of a short row. The processor foresees the rest of a long one."""
    prefetch(array, start)
    prefetch(array, start + 15)


@jit
def _count_entries(
    start: int,
    stop: int,
    a_indptr: Array,
    a_indices: Array,
    b_indptr: Array,
    b_indices: Array,
    costs: Array,
    short: int,
    lists: tuple[Array, Array],
    last_seen: Array,
    lengths: Array,
) -> None:
    for row in range(start, stop):
        lengths[row] = costs[row + 1] - costs[row]
        if min(a_indptr[row + 1] - a_indptr[row], lengths[row]) <= 1:  # No two products meet.
            continue
        length = listed = 0
        for entry in range(np.uint64(a_indptr[row]), np.uint64(a_indptr[row + 1])):
            _prefetch_row(b_indices, _upcoming_row(a_indices, b_indptr, entry))
            inner = np.uint64(a_indices[entry])
            if lengths[row] <= short:
                ends = b_indptr[inner], b_indptr[inner + _ONE]
                listed = short_rows.append(b_indices, *ends, 0, lists, listed)
                continue
            for other in range(np.uint64(b_indptr[inner]), np.uint64(b_indptr[inner + _ONE])):
                column = np.uint64(b_indices[other])
                length += last_seen[column] != row + 1
                last_seen[column] = row + 1
        for i in range(listed):
            column = np.uint64(lists[0][i] >> short_rows.PLACE_BITS)
            length += last_seen[column] != row + 1
            last_seen[column] = row + 1
        lengths[row] = length


@jit
def _fill_rows(
    start: int,
    stop: int,
    a_indptr: Array,
    a_indices: Array,
    b_indptr: Array,
    b_indices: Array,
    costs: Array,
    short: int,
    a_values: Array,
    b_values: Array,
    lists: tuple[Array, Array],
    sources: Array,
    sums: Array,
    leaves: Array,
    twigs: Array,
    branches: Array,
    found: Array,
    spare: Array,
    indptr: Array,
    indices: Array,
    values: Array,
) -> None:
    """A bit of `leaves` stands for a column, and a byte higher up for 64 flags of the level below.

    A byte is set without being read, so marks that are near each other do not wait in line.
    """
    is_tall = len(twigs) > 16
    for row in range(start, stop):
        first, end = np.uint64(indptr[row]), np.uint64(indptr[row + 1])
        if first == end:
            continue
        a_first, a_end = np.uint64(a_indptr[row]), np.uint64(a_indptr[row + 1])
        if a_end - a_first > _ONE and costs[row + 1] - costs[row] <= short:
            listed = _list_products(
                a_first, a_end, a_indices, b_indptr, b_indices, b_values, lists, sources
            )
            short_rows.sort(lists[0], listed)
            _add_listed(
                listed,
                lists,
                sources,
                a_values,
                b_values,
                sums,
                indices[first:end],
                values[first:end],
            )
            continue
        is_copy = min(a_end - a_first, np.uint64(costs[row + 1] - costs[row])) == _ONE
        for entry in range(a_first, a_end):
            soon = _upcoming_row(a_indices, b_indptr, entry)
            _prefetch_row(b_indices, soon)
            _prefetch_row(b_values, soon)
            inner, factor = np.uint64(a_indices[entry]), sums.dtype.type(a_values[entry])
            b_first, b_end = np.uint64(b_indptr[inner]), np.uint64(b_indptr[inner + _ONE])
            if is_copy:
                for i in range(b_end - b_first):
                    indices[first + i] = b_indices[b_first + i]
                    values[first + i] = factor * b_values[b_first + i]
                continue
            for other in range(b_first, b_end):
                column = np.uint64(b_indices[other])
                sums[column] += factor * b_values[other]
                leaves[column >> _WORD_SHIFT] |= _ONE << (column & _WORD_MASK)
                twig = _mark(twigs, column >> _WORD_SHIFT)
                if is_tall:
                    _mark(branches, twig)
        if is_copy:
            continue
        count = np.uint64(0)
        if is_tall:
            for branch in range(len(branches)):
                count = _list_bits(_take_flags(branches, branch), branch, spare, count)
            twig_count, count = count, np.uint64(0)
            for i in range(twig_count):
                count = _list_bits(_take_flags(twigs, spare[i]), spare[i], found, count)
        else:
            for twig in range(len(twigs)):
                count = _list_bits(_take_flags(twigs, twig), twig, found, count)
        leaf_count, count = count, np.uint64(0)
        for i in range(leaf_count):
            leaf = np.uint64(found[i])
            count = _list_bits(leaves[leaf], leaf, spare, count)
            leaves[leaf] = 0
        for i in range(count):
            column = np.uint64(spare[i])
            indices[first + i], values[first + i] = column, sums[column]
            sums[column] = 0


@inline
def _list_products(
    a_first: Any,
    a_end: Any,
    a_indices: Array,
    b_indptr: Array,
    b_indices: Array,
    b_values: Array,
    lists: tuple[Array, Array],
    sources: Array,
) -> int:
    """An owner's `sources` are its left entry, and what turns a place into a right entry."""
    listed = owner = 0
    for entry in range(a_first, a_end):
        soon = _upcoming_row(a_indices, b_indptr, entry)
        _prefetch_row(b_indices, soon)
        _prefetch_row(b_values, soon)
        inner = np.uint64(a_indices[entry])
        b_first, b_end = b_indptr[inner], b_indptr[inner + _ONE]
        sources[np.uint64(owner), 0], sources[np.uint64(owner), 1] = entry, b_first - listed
        listed = short_rows.append(b_indices, b_first, b_end, owner, lists, listed)
        owner += b_end > b_first
    return listed


@inline
def _add_listed(
    listed: int,
    lists: tuple[Array, Array],
    sources: Array,
    a_values: Array,
    b_values: Array,
    sums: Array,
    indices: Array,
    values: Array,
) -> None:
    keys, owners = lists
    zero = total = sums.dtype.type(0)
    slot, previous, are_distinct = -1, -1, listed == len(indices)
    for i in range(listed):
        column, place = keys[i] >> short_rows.PLACE_BITS, keys[i] & (short_rows.MOST_PRODUCTS - 1)
        owner = np.uint64(owners[np.uint64(place)])
        factor = sums.dtype.type(a_values[np.uint64(sources[owner, 0])])
        term = factor * b_values[np.uint64(sources[owner, 1] + place)]
        if are_distinct:  # Then no step waits for the one before.
            indices[i], values[i] = column, zero + term
        else:
            total = (total if column == previous else zero) + term
            slot, previous = slot + (column != previous), column
            indices[np.uint64(slot)], values[np.uint64(slot)] = column, total


@inline
def _mark(flags: Array, number: Any) -> Any:
    """Set a flag, and return the number of its row."""
    flags.flat[number] = 0xFF
    return number >> _WORD_SHIFT


@intrinsic  # type: ignore[untyped-decorator]
def _take_flags(typing_context: Any, flags: Any, row: Any) -> Any:
    """Clear a row of 64 flags, and give them as the bits of a word."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        matrix, vector = (
            context.make_array(flags)(context, builder, args[0]),
            ir.VectorType(_I8, 64),
        )
        if context.enable_boundscheck:
            cgutils.do_boundscheck(
                context, builder, args[1], builder.extract_value(matrix.shape, 0)
            )
        pointer = builder.gep(builder.bitcast(matrix.data, vector.as_pointer()), [args[1]])
        are_set = builder.icmp_signed("<", builder.load(pointer, align=1), vector(None))
        builder.store(vector(None), pointer, align=1)
        return builder.bitcast(are_set, ir.IntType(64))

    return types.uint64(flags, types.intp), emit


@inline
def _list_bits(word: Any, number: Any, found: Array, count: Any) -> Any:
    """Append the numbers of a word's bits to `found`, which has room for two more."""
    base = np.uint64(number) << _WORD_SHIFT
    end = count + _bit_count(word)
    while True:  # Most words have one or two bits, which then take no unforeseeable branch.
        found[count] = base + _lowest_bit(word)
        word &= word - _ONE
        found[count + _ONE] = base + _lowest_bit(word)
        word &= word - _ONE
        count += _ONE + _ONE
        if not word:
            return end


@intrinsic  # type: ignore[untyped-decorator]
def _bit_count(typing_context: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.uint64(types.uint64), emit


@intrinsic  # type: ignore[untyped-decorator]
def _lowest_bit(typing_context: Any, word: Any) -> Any:
    """The number of the lowest bit that is set, or 64."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return types.uint64(types.uint64), emit
