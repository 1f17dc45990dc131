"""Group-bys of tables that have NaNs, against numbagg and numpy_groupies."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from benchmarks.workload import Args, Call, Prepare, Suite, Workload, varied

# The modes that have an op of their own, with its attrs.
_OPS: dict[str, tuple[str, Args]] = {
    "argmax": ("SegmentArgMax", {}),
    "cumsum": ("SegmentCumulative", {"mode": "sum"}),
}
_MODES = ("sum", "mean", "prod", "min", "max", "var", "std", "count", "first", "last", "any", "all")


@dataclass(frozen=True)
class Case:
    shape: tuple[int, ...] = (5_000_000,)
    groups: int = 1000
    axis: int = -1
    dtype: Any = np.float64
    is_sorted: bool = False
    skip_nan: bool = True

    def table(self, rng: np.random.Generator) -> Args:
        data = rng.standard_normal(self.shape)
        if np.dtype(self.dtype).kind == "i":
            data *= 100
        elif self.skip_nan:
            data[rng.random(self.shape) < 0.05] = np.nan
        ids = rng.integers(0, self.groups, self.shape[self.axis])
        return {
            "data": data.astype(self.dtype),
            "segment_ids": np.sort(ids) if self.is_sorted else ids,
            "num_segments": self.groups,
            "axis": self.axis,
            "skip_nan": self.skip_nan,
        }


def _numbagg(mode: str) -> Prepare:
    def prepare(args: Args) -> Call:
        import numbagg

        reduce = getattr(numbagg, f"group_nan{mode}")
        options = {"axis": args["axis"], "num_labels": args["num_segments"]}
        options |= {"ddof": 0} if mode in ("var", "std") else {}
        return lambda: reduce(args["data"], args["segment_ids"], **options)

    return prepare


def _groupies(mode: str) -> Prepare:
    def prepare(args: Args) -> Call:
        from numpy_groupies import aggregate_nb, aggregate_np

        aggregate = aggregate_np if mode == "median" else aggregate_nb
        name = "nan" * args["skip_nan"] + ("len" if mode == "count" else mode)
        return lambda: aggregate(args["segment_ids"], args["data"], name, size=args["num_segments"])

    return prepare


def _group_by(name: str, suite: Suite, mode: str, case: Case) -> Workload:
    op, attrs = _OPS.get(mode, ("SegmentReduce", {"mode": mode}))
    peers = {} if mode in ("median", "cumsum") else {"numbagg": _numbagg(mode)}
    if len(case.shape) == 1:
        peers["numpy_groupies"] = _groupies(mode)
    return Workload(name, suite, op, lambda rng: case.table(rng) | attrs, peers, False)


def _sweep() -> Iterator[Workload]:
    base = Case((2_000_000,))
    for mode in (*_MODES, "median", *_OPS):
        yield _group_by(f"group-{mode}-2m", "sweep", mode, base)
    cases = {
        "1-group": replace(base, groups=1),
        "3-groups": replace(base, groups=3),
        "100k-groups": replace(base, groups=100_000),
        "2m-groups": replace(base, groups=2_000_000),
        "10m-groups": replace(base, groups=10_000_000),
        "float32": replace(base, dtype=np.float32),
        "int32": replace(base, dtype=np.int32, skip_nan=False),
        "sorted": replace(base, is_sorted=True),
        "no-nan": replace(base, skip_nan=False),
        "100-rows": Case((100,), 5),
        "1k-rows": Case((1000,), 10),
        "10k-rows": Case((10_000,), 100),
        "100k-rows": Case((100_000,), 100),
        "small-table": Case((20, 365), 12),
        "long-rows": Case((4, 1_000_000), 100),
        "short-rows": Case((200_000, 24), 4),
        "two-values": Case((12_000, 730), 365),
        "columns": Case((500_000, 8), 1000, axis=0),
        "3-axes-first": Case((730, 60, 90), 12, axis=0, dtype=np.float32),
        "3-axes-middle": Case((60, 730, 90), 12, axis=1, dtype=np.float32),
        "3-axes-last": Case((60, 90, 730), 12, dtype=np.float32),
    }
    for label, case in cases.items():
        for mode in ("sum", "mean", "max", "var"):
            build = partial(_group_by, f"group-{mode}-{label}", "sweep", mode)
            is_small = math.prod(case.shape) <= 10_000
            yield varied(build, case, "shape", "groups") if is_small else build(case)


WORKLOADS = [
    *(_group_by(f"group-{mode}", "specialists", mode, Case()) for mode in ("mean", "var", "max")),
    _group_by("group-sum-many", "specialists", "sum", Case(groups=1_000_000)),
    _group_by("group-months", "specialists", "mean", Case((4000, 3650), 12, dtype=np.float32)),
    *_sweep(),
]
