"""Finds where each segment holds a given value."""

import numpy as np

from opwright_kernels.primitives.numba.elements import prefetch, storage, widen
from opwright_kernels.primitives.numba.jit import jit
from opwright_kernels.primitives.numba.reductions import LOOKAHEAD, as_matrix, row_of
from opwright_runtime import Array


def find_first_matches(data: Array, ids: Array, wanted: Array) -> Array:
    """Do `first_matches` for dtypes that are compiled."""
    places = np.full(wanted.shape, -1, np.int64)
    rows, targets, found = (as_matrix(each, None)[0] for each in (data, wanted, places))
    _match_backwards(storage(rows), ids, storage(targets), found)
    return places


@jit
def _match_backwards(data: Array, ids: Array, wanted: Array, places: Array) -> None:
    for back in range(len(ids)):
        i = len(ids) - 1 - back
        ahead = row_of(ids, max(i - LOOKAHEAD, 0))
        prefetch(wanted, (ahead, 0))
        prefetch(places, (ahead, 0))
        segment = np.uintp(row_of(ids, i))
        for j in range(data.shape[1]):
            value = widen(data[np.uintp(i), j])
            if (value == widen(wanted[segment, j])) | (value != value):
                places[segment, j] = i
