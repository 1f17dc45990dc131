"""Orders a symmetric pattern by approximate minimum degree.

The pattern is a graph with a *variable* for each row. Eliminating a variable, the *pivot*, joins
all its neighbours to each other. In place of those edges the pivot stays on as an *element* that
lists the neighbours, so the graph never grows. The next pivot is a variable of least degree, by a
bound that is cheap to update. Variables with the same neighbours merge, and leave together.
"""

import math
from typing import Any

import numpy as np

from opwright_kernels.primitives.numba.jit import inline, jit
from opwright_kernels.primitives.numba.threads import for_ranges
from opwright_kernels.primitives.numpy.csr import batch_offsets, batch_size
from opwright_runtime import Array, CSRMatrix

_NODE = np.dtype(
    [
        # Its list is `pool[start:start + length]`. A variable's has `elements` elements, then
        # variables. An element's has only variables.
        ("start", np.int64),
        ("length", np.int32),
        ("elements", np.int32),
        # How many rows a variable stands for. Negated while it is next to the pivot, and for good
        # once it has been one. 0 after it has merged into another.
        ("weight", np.int32),
        # A variable's bound on the weight of its neighbours; the weight of an element's list.
        ("degree", np.int32),
        # Scratch that a later `stamp` outdates, or `_ABSORBED`.
        ("mark", np.int64),
        # Chains the variables of one degree, or of one hash while they are next to the pivot.
        ("next", np.int32),
        ("previous", np.int32),
        # A ring of the rows that it stands for.
        ("member", np.int32),
        # The pivot that absorbed an element.
        ("parent", np.int32),
    ],
    align=True,
)
_NONE = -1
_ABSORBED = -1
_IS_ELEMENT = -1  # in `elements`
_HASH_MULTIPLIER = 0x9E3779B1


def order_by_minimum_degree(input: CSRMatrix) -> Array:
    count, n = batch_size(input), input.shape[-1]
    orders = np.empty((count, n), np.int32)
    if orders.size:
        # Each entry is an edge in two lists. The rest is room for new elements.
        room = 5 * int(np.diff(batch_offsets(input)).max()) // 2 + 2 * n

        def order_some(start: int, stop: int) -> None:
            nodes, pool = np.empty(n, _NODE), np.empty(room, np.uint32)
            heads, buckets, pivots = np.empty((3, n), np.int32)
            scratch = (nodes, pool, heads, buckets, pivots)
            _order_matrices(start, stop, input.indptr, input.indices, *scratch, orders)

        for_ranges(order_some, count, 64 * (input.nnz + orders.size))
    return orders.reshape(input.shape[:-1])


@jit
def _order_matrices(
    start: int,
    stop: int,
    indptr: Array,
    indices: Array,
    nodes: Any,
    pool: Array,
    heads: Array,
    buckets: Array,
    pivots: Array,
    orders: Array,
) -> None:
    n = len(nodes)
    for which in range(start, stop):
        order = orders[which]
        free, sparse_rows = _build_graph(indptr[which * n :], indices, nodes, pool, order)
        for i in range(n):
            heads[i] = buckets[i] = _NONE
        for i in range(n):
            if nodes[i].weight:
                _enlist(nodes, heads, i)
        # Were these two plain literals, Numba would compile the helpers twice.
        steps, stamp = int(np.int64(0)), int(np.int64(1))
        left, least = sparse_rows, 0
        while left:
            while heads[least] == _NONE:
                least += 1
            if free + n > len(pool):
                free = _compact(nodes, pool, pivots, steps)
            pivot = pivots[steps] = heads[least]
            _make_element(nodes, pool, heads, pivot, free)
            _measure_elements(nodes, pool, pivot, stamp)
            _update_neighbours(nodes, pool, buckets, pivot, stamp)
            stamp = _merge_twins(nodes, pool, buckets, pivot, stamp + n + 1)
            left += nodes[pivot].weight
            least = min(least, _settle_degrees(nodes, pool, heads, pivot, left))
            free += nodes[pivot].length
            steps += 1
        _write_order(nodes, pivots, steps, sparse_rows, order)


@inline
def _build_graph(
    indptr: Array, indices: Array, nodes: Any, pool: Array, order: Array
) -> tuple[int, int]:
    """List each row's neighbours, but put dense rows at the end of `order` instead.

    Return where the pool's free room starts, and how many rows are in the graph.
    """
    n = len(nodes)
    for row in range(n):
        node = nodes[row]
        node.length = node.elements = node.degree = node.mark = 0
        node.member, node.parent = row, _NONE
        for entry in range(indptr[row], indptr[row + 1]):
            if indices[entry] < row:
                node.degree += 1
                nodes[indices[entry]].degree += 1
    # A row's list is read again for each neighbour that leaves, which is quadratic in its length.
    usual = (indptr[n] - indptr[0]) / n
    limit = min(10 * math.sqrt(n), max(300.0, 50 * usual))
    free, sparse_rows = 0, n
    for row in range(n - 1, -1, -1):
        nodes[row].weight = nodes[row].degree <= limit
        if not nodes[row].weight:
            sparse_rows -= 1
            order[sparse_rows] = row
    for row in range(n):
        node = nodes[row]
        node.start, free, node.degree = free, free + node.degree, 0
        for entry in range(indptr[row], indptr[row + 1]):
            column = indices[entry]
            other = nodes[column]
            if column < row and node.weight and other.weight:
                pool[node.start + node.length], pool[other.start + other.length] = column, row
                node.degree = node.length = node.length + 1
                other.degree = other.length = other.length + 1
    return free, sparse_rows


@inline
def _enlist(nodes: Any, heads: Array, variable: int) -> None:
    node = nodes[variable]
    node.previous, node.next = _NONE, heads[node.degree]
    if node.next != _NONE:
        nodes[node.next].previous = variable
    heads[node.degree] = variable


@inline
def _compact(nodes: Any, pool: Array, pivots: Array, steps: int) -> int:
    """Close the pool's gaps. It holds the variables' lists in order, and then the elements'."""
    free, n = 0, len(nodes)
    for i in range(n + steps):
        node = nodes[i if i < n else pivots[i - n]]
        if i >= n or node.elements != _IS_ELEMENT:
            for offset in range(node.length):
                pool[free + offset] = pool[node.start + offset]
            node.start, free = free, free + node.length
    return free


@inline
def _make_element(nodes: Any, pool: Array, heads: Array, pivot: int, free: int) -> None:
    """List the pivot's neighbours at `free`, absorbing the elements that it reached them by."""
    centre, end = nodes[pivot], free
    # The pivot is taken out of its chain like each neighbour, and so heads the new list.
    pool[free] = pivot
    for source in range(-1, centre.elements + 1):
        if source < 0:
            first, last = free, free + 1
        elif source == centre.elements:
            first, last = centre.start + source, centre.start + centre.length
        else:
            element = nodes[pool[centre.start + source]]
            first, last = element.start, element.start + element.length
            element.length, element.mark, element.parent = 0, _ABSORBED, pivot
        for slot in range(first, last):
            variable = pool[slot]
            node = nodes[variable]
            if node.weight > 0:
                node.weight = -node.weight
                if node.next != _NONE:
                    nodes[node.next].previous = node.previous
                if node.previous != _NONE:
                    nodes[node.previous].next = node.next
                else:
                    heads[node.degree] = node.next
                pool[end] = variable
                end += variable != pivot
    centre.start, centre.length, centre.elements = free, end - free, _IS_ELEMENT


@inline
def _measure_elements(nodes: Any, pool: Array, pivot: int, stamp: int) -> None:
    """Mark each nearby element with `stamp` plus its weight outside the pivot's list."""
    centre = nodes[pivot]
    for slot in range(centre.start, centre.start + centre.length):
        node = nodes[pool[slot]]
        for other in range(node.start, node.start + node.elements):
            element = nodes[pool[other]]
            if element.mark >= stamp:
                element.mark += node.weight
            elif element.mark != _ABSORBED:
                element.mark = stamp + element.degree + node.weight


@inline
def _update_neighbours(nodes: Any, pool: Array, buckets: Array, pivot: int, stamp: int) -> None:
    """Prune and hash each neighbour's list, and bound its degree outside the pivot's list."""
    centre = nodes[pivot]
    spread = min(16 * centre.length, len(buckets))  # Few enough buckets to stay in the cache.
    for slot in range(centre.start, centre.start + centre.length):
        variable = pool[slot]
        node = nodes[variable]
        end, outside, digest = node.start, 0, 0
        for other in range(node.start, node.start + node.elements):
            name = pool[other]
            element = nodes[name]
            if element.mark > stamp:
                outside += element.mark - stamp
                digest += name * name
                pool[end] = name
                end += 1
            elif element.mark == stamp:  # The pivot's list covers it.
                element.length, element.mark, element.parent = 0, _ABSORBED, pivot
        boundary = end
        for other in range(node.start + node.elements, node.start + node.length):
            name = pool[other]
            if nodes[name].weight > 0:
                outside += nodes[name].weight
                digest += name * name
                pool[end] = name
                end += 1
        if end == node.start:  # It can leave with the pivot, and make no more fill.
            _merge(centre, node)
            continue
        # The list has lost the pivot, or an element that the pivot absorbed, so there is room.
        pool[end] = pool[boundary]
        pool[boundary] = pool[node.start]
        pool[node.start] = pivot
        node.elements, node.length = boundary + 1 - node.start, end + 1 - node.start
        node.degree = min(node.degree, outside)
        node.previous = bucket = (digest * _HASH_MULTIPLIER & 0xFFFFFFFF) * spread >> 32
        node.next, buckets[bucket] = buckets[bucket], variable


@inline
def _merge(keeper: Any, other: Any) -> None:
    keeper.weight += other.weight
    keeper.member, other.member = other.member, keeper.member
    other.weight = other.length = other.elements = 0


@inline
def _merge_twins(nodes: Any, pool: Array, buckets: Array, pivot: int, stamp: int) -> int:
    """Merge the pivot's neighbours whose lists are equal. Return an unused stamp."""
    centre = nodes[pivot]
    for slot in range(centre.start, centre.start + centre.length):
        if not nodes[pool[slot]].weight:
            continue
        bucket = nodes[pool[slot]].previous
        variable, buckets[bucket] = buckets[bucket], _NONE
        while variable != _NONE and nodes[variable].next != _NONE:
            before = node = nodes[variable]
            for other in range(node.start + 1, node.start + node.length):
                nodes[pool[other]].mark = stamp
            while before.next != _NONE:
                twin = nodes[before.next]
                other, end = twin.start + 1, twin.start + twin.length
                while other < end and nodes[pool[other]].mark == stamp:
                    other += 1
                if other == end and twin.length == node.length:
                    _merge(node, twin)
                    before.next = twin.next
                else:
                    before = twin
            variable = node.next
            stamp += 1
    return stamp


@inline
def _settle_degrees(nodes: Any, pool: Array, heads: Array, pivot: int, left: int) -> int:
    """Put the pivot's neighbours back in their chains. Return the least of their degrees."""
    centre = nodes[pivot]
    end, total, least = centre.start, 0, left
    for slot in range(centre.start, centre.start + centre.length):
        node = nodes[pool[slot]]
        if node.weight:
            node.weight = -node.weight
            total += node.weight
            pool[end] = pool[slot]
            end += 1
    centre.length, centre.degree = end - centre.start, total
    for slot in range(centre.start, end):
        node = nodes[pool[slot]]
        node.degree = min(node.degree + total, left) - node.weight
        least = min(least, node.degree)
        _enlist(nodes, heads, pool[slot])
    return least


@inline
def _write_order(nodes: Any, pivots: Array, steps: int, end: int, order: Array) -> None:
    """Write each pivot's rows straight after those of the elements that it absorbed.

    That has the same fill as the order of elimination, and keeps related rows close in memory.
    """
    for step in range(steps):
        nodes[pivots[step]].length = 0
    for step in range(steps):  # `length` becomes the number of rows in the subtree.
        node = nodes[pivots[step]]
        node.length -= node.weight
        if node.parent != _NONE:
            nodes[node.parent].length += node.length
    for step in range(steps - 1, -1, -1):  # `start` becomes where the next child's subtree ends.
        row = pivots[step]
        node = nodes[row]
        if node.parent == _NONE:
            last, end = end, end - node.length
        else:
            last = nodes[node.parent].start
            nodes[node.parent].start -= node.length
        node.start = last + node.weight
        for position in range(node.start, last):
            order[position], row = row, nodes[row].member
