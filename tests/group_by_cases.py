"""Calls of the group-by ops for `torch_cases.py`: each mode, and each way to name segments."""

import itertools

import numpy as np


def group_by_cases(real, complex_):
    def holes(*shape):
        data = real(*shape)
        data.flat[[1, 6]] = np.nan
        return data

    def by_ids(name, **more):
        """Each gives the op and its arguments, and between them they use every option."""
        ids = np.array([2, 0, -1, 0, 0])
        yield name, {"data": holes(2, 5), "segment_ids": ids, "axis": -1, "skip_nan": True, **more}
        ids = np.array([[1, 0], [0, -3], [1, 0]], np.int32)
        yield name, {"data": real(3, 2, 2), "segment_ids": ids, "num_segments": 3, **more}
        yield name, {"data": real(3, 2), "segment_ids": ids, "along_axis": True, **more}
        offsets = np.array([0, 3, 3, 4])
        yield f"{name}ByOffsets", {"data": real(2, 4), "offsets": offsets, "axis": 1, **more}

    fill, forms = {"fill_value": np.array(2.0)}, itertools.count()

    def in_turn(name, **more):
        """The forms do not depend on the mode, so a mode needs only the first and one other."""
        first, *others = by_ids(name, **more)
        return first, others[next(forms) % len(others)]

    for mode in ("mean", "prod", "max", "std", "first", "last", "median"):
        yield from in_turn("SegmentReduce", mode=mode, **fill)
    for method, q in (("linear", [0.1, 0.8]), ("midpoint", 0.3), ("nearest", 0.3)):
        yield from in_turn("SegmentQuantile", q=q, method=method, **fill)
    for mode in ("sum", "prod", "min"):
        yield from in_turn("SegmentCumulative", mode=mode, **fill)
    yield from by_ids("SegmentSoftmax")
    for op, case in by_ids("SegmentLogSoftmax"):  # Nothing is left out: `-inf` has no slope.
        ids = {key: abs(case[key]) % 3 for key in {"segment_ids"} & case.keys()}
        yield op, case | ids | {"data": real(*case["data"].shape)}
    ids = np.array([1, 0, -1, 0, 0])
    yield "SegmentLogSumExp", {"data": holes(2, 5), "segment_ids": ids, "axis": 1, "skip_nan": True}
    yield "SegmentLogSumExpByOffsets", {"data": real(4, 2), "offsets": np.array([0, 3, 4])}
    one = {"segment_ids": np.zeros(5, int)}
    yield "SegmentCumulative", {"data": np.array([2, 0, 3, 0, 4.0]), "mode": "prod", **one}
    yield "SegmentCumulative", {"data": complex_(5), "mode": "prod", **one}
    yield "SegmentReduce", {"data": complex_(5), "mode": "std", **one}
