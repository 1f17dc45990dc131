"""The kernels. They check no shape, dtype or bound, because the specs' rules already have."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def conv1d(signal, filters, bias, *, stride, padding):
    padded = np.pad(signal, [(0, 0)] * (signal.ndim - 2) + [(padding, padding), (0, 0)])
    windows = sliding_window_view(padded, len(filters), axis=-2)[..., ::stride, :, :]
    output = np.einsum("...cw,wcf->...f", windows, filters)
    return output if bias is None else output + bias


def reduce_sum(x, *, axis, keepdims):
    return x.sum(axis, x.dtype, keepdims=keepdims)


def reduce_max(x, *, axis, keepdims):
    return x.max(axis, keepdims=keepdims)


def top_k(x, k):
    # Negating would wrap integers, so sort backwards and read the result backwards.
    ascending = np.argsort(x[..., ::-1], kind="stable").astype(np.int64)
    indices = x.shape[-1] - 1 - ascending[..., ::-1][..., :k]
    return np.take_along_axis(x, indices, -1), indices


def concat(parts, *, axis):
    return np.concatenate(parts, axis)


def split(x, *, count, axis):
    return np.split(x, count, axis)


class KDTree:
    """Each node is a range of `rows`, whose middle one divides the rest along one axis."""

    def __init__(self, points, *, leaf_size):
        self.points, self.leaf_size = _finite(points, "points").copy(), leaf_size
        self.shape, self.dtype = points.shape, points.dtype
        self.rows = np.arange(len(points))
        self._divide(self.rows, 0)

    def _divide(self, rows, axis):
        if len(rows) > self.leaf_size:
            middle = len(rows) // 2
            rows[:] = rows[np.argpartition(self.points[rows, axis], middle)]
            for half in rows[:middle], rows[middle + 1 :]:
                self._divide(half, (axis + 1) % self.shape[1])

    def nearest(self, query):
        """The distance and the row of the nearest point, the first if there are several."""
        best = (np.inf, len(self.rows))
        pending = [(self.rows, 0, 0.0)]  # with how near a point of that node could be
        while pending:
            rows, axis, bound = pending.pop()
            if bound > best[0] or not len(rows):
                continue
            if len(rows) > self.leaf_size:
                middle = len(rows) // 2
                gap = query[axis] - self.points[rows[middle], axis]
                low, high = rows[:middle], rows[middle + 1 :]
                near, far = (low, high) if gap < 0 else (high, low)
                axis = (axis + 1) % self.shape[1]
                pending += [(far, axis, abs(gap)), (near, axis, bound)]
                rows = rows[middle : middle + 1]
            distances = np.linalg.norm(self.points[rows] - query, axis=1)
            best = min(best, *zip(distances, rows, strict=True))
        return best


def nearest(tree, queries):
    found = [tree.nearest(query) for query in _finite(queries, "queries")]
    return np.array([row for _, row in found], np.int64), np.array([far for far, _ in found])


def _finite(points, name):
    """What no rule can say, a kernel checks. Callers get an `InvalidArgumentError`."""
    if not np.isfinite(points).all():
        raise ValueError(f"{name} must be finite")
    return points
