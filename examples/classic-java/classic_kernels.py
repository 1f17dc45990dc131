"""Kernels that are short rather than fast: this example is about its templates."""

import numpy as np

_OPERATIONS = {
    "a-b": np.setdiff1d,
    "b-a": lambda a, b: np.setdiff1d(b, a),
    "intersection": np.intersect1d,
    "union": np.union1d,
}


def set_operation(set1, set2, *, set_operation, validate_indices):
    batch = set1.shape[:-1]
    sets = {at: _OPERATIONS[set_operation](set1[at], set2[at]) for at in np.ndindex(batch)}
    indices = [(*at, place) for at, members in sets.items() for place in range(len(members))]
    return (
        np.array(indices, np.int64).reshape(-1, set1.ndim),
        np.array([member for members in sets.values() for member in members], set1.dtype),
        np.array([*batch, max(map(len, sets.values()), default=0)], np.int64),
    )


def union(sets):
    return np.unique(np.concatenate(sets, axis=None))
