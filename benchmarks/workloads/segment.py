"""Segment reductions, bags and their gradients."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import ml_dtypes
import numpy as np

from benchmarks.workload import (
    GROWTH,
    Args,
    Array,
    Call,
    Prepare,
    Suite,
    Workload,
    floats,
    to_torch,
    varied,
)

Make = Callable[[np.random.Generator], Args]
_TORCH_MODES = {"Sum": "sum", "Mean": "mean", "Max": "max", "Min": "min", "Prod": "prod"}
_GROUP_BY_ATTRS: dict[str, Args] = {
    "SegmentReduce": {"mode": "mean"},
    "SegmentQuantile": {"q": 0.9},
    **{f"Segment{name}": {} for name in ("Cumulative", "ArgMax", "ArgMin")},
    **{f"Segment{name}": {} for name in ("Softmax", "LogSoftmax", "LogSumExp")},
}


@dataclass(frozen=True)
class Case:
    """The sizes of a workload, and its inputs for each kind of op."""

    entries: int = 1_000_000 * GROWTH
    segments: int = 50_000 * GROWTH
    width: int = 32
    table_rows: int = 200_000 * GROWTH
    dtype: Any = np.float32
    index: Any = np.int32
    skewed_lookups: bool = False
    skewed_segments: bool = False

    def _draw(self, rng: np.random.Generator, bound: int, skewed: bool) -> Array:
        if not skewed:
            return rng.integers(0, bound, self.entries, dtype=self.index)
        return rng.permutation(bound).astype(self.index)[(rng.zipf(1.2, self.entries) - 1) % bound]

    def _rows(self, rng: np.random.Generator, count: int) -> Array:
        return floats(rng, count, self.width, dtype=self.dtype)

    def _sorted_ids(self, rng: np.random.Generator) -> Array:
        ids = np.sort(self._draw(rng, self.segments, self.skewed_segments))
        ids[-1] = self.segments - 1
        return ids

    def sorted(self, rng: np.random.Generator) -> Args:
        return {"data": self._rows(rng, self.entries), "segment_ids": self._sorted_ids(rng)}

    def sorted_counted(self, rng: np.random.Generator) -> Args:
        return self.sorted(rng) | {"num_segments": np.int32(self.segments)}

    def ragged(self, rng: np.random.Generator) -> Args:
        args = self.sorted(rng)
        return {"data": args["data"], "offsets": _offsets(args["segment_ids"], self.segments)}

    def unsorted(self, rng: np.random.Generator) -> Args:
        return {
            "data": self._rows(rng, self.entries),
            "segment_ids": self._draw(rng, self.segments, self.skewed_segments),
            "num_segments": np.int32(self.segments),
        }

    def bag(self, rng: np.random.Generator) -> Args:
        return {
            "data": self._rows(rng, self.table_rows),
            "indices": self._draw(rng, self.table_rows, self.skewed_lookups),
            "segment_ids": self._sorted_ids(rng),
        }

    def bag_counted(self, rng: np.random.Generator) -> Args:
        return self.bag(rng) | {"num_segments": np.int32(self.segments)}

    def embedding_bag(self, mode: str, weighted: bool = False) -> Make:
        def make(rng: np.random.Generator) -> Args:
            args = self.bag(rng)
            args |= {"offsets": _offsets(args.pop("segment_ids"), self.segments), "mode": mode}
            if weighted:
                args["weights"] = floats(rng, self.entries, dtype=self.dtype)
            return args

        return make

    def gradient(self, size_name: str) -> Make:
        return lambda rng: {
            "grad": self._rows(rng, self.segments),
            "indices": self._draw(rng, self.table_rows, self.skewed_lookups),
            "segment_ids": self._sorted_ids(rng),
            size_name: np.int32(self.table_rows),
        }

    def reduce(self, mode: str) -> Make:
        return lambda rng: self.unsorted(rng) | {"mode": mode}


def _offsets(ids: Array, segments: int) -> Array:
    return np.searchsorted(ids, np.arange(segments + 1)).astype(ids.dtype)


def _bag_offsets(args: Args) -> Array:
    if "offsets" in args:
        return np.asarray(args["offsets"])
    return _offsets(args["segment_ids"], int(args["segment_ids"][-1]) + 1)


def torch_bag(mode: str) -> Prepare:
    def prepare(args: Args) -> Call:
        import torch

        offsets = _bag_offsets(args)
        indices, table, starts = map(to_torch, (args["indices"], args["data"], offsets[:-1]))
        weights = to_torch(args["weights"]) if "weights" in args else None
        bag = torch.nn.functional.embedding_bag
        if mode != "sqrtn":
            return lambda: bag(indices, table, starts, mode=mode, per_sample_weights=weights)
        scales = to_torch(np.maximum(np.diff(offsets), 1)[:, None] ** -0.5).to(table.dtype)
        return lambda: bag(indices, table, starts, mode="sum").mul_(scales)

    return prepare


def scipy_bag(args: Args) -> Call:
    from scipy.sparse import csr_array

    offsets, table = _bag_offsets(args), args["data"]
    ones = np.ones(len(args["indices"]), table.dtype)
    matrix = csr_array((ones, args["indices"], offsets), shape=(len(offsets) - 1, len(table)))
    return lambda: matrix @ table


def torch_bag_gradient(args: Args) -> Call:
    import torch

    grad, indices, ids = (to_torch(args[name]) for name in ("grad", "indices", "segment_ids"))

    def call() -> Any:
        ordered, order = torch.sort(indices)
        unique, counts = torch.unique_consecutive(ordered, return_counts=True)
        starts = (counts.cumsum(0) - counts).to(ids.dtype)
        return torch.nn.functional.embedding_bag(ids[order], grad, starts, mode="sum"), unique

    return call


def torch_sorted(mode: str) -> Prepare:
    def prepare(args: Args) -> Call:
        import torch

        data, offsets = to_torch(args["data"]), to_torch(_bag_offsets(args))
        return lambda: torch.segment_reduce(data, mode, offsets=offsets)

    return prepare


def _torch_scatter(args: Args) -> tuple[Any, Any, Callable[[Any, str], Any]]:
    """Return the data, the ids, and a function that reduces rows by those ids."""
    import torch

    data, ids = to_torch(args["data"]), to_torch(args["segment_ids"]).long()
    targets, shape = ids[:, None].expand_as(data), (int(args["num_segments"]), data.shape[1])

    def scatter(rows: Any, mode: str) -> Any:
        name = {"max": "amax", "min": "amin"}.get(mode, mode)
        result = torch.zeros(shape, dtype=rows.dtype)
        return result.scatter_reduce_(0, targets, rows, name, include_self=False)

    return data, ids, scatter


def torch_unsorted(mode: str) -> Prepare:
    def prepare(args: Args) -> Call:
        data, ids, scatter = _torch_scatter(args)
        if mode == "var":
            return lambda: scatter((data - scatter(data, "mean")[ids]).square_(), "mean")
        return lambda: scatter(data, mode)

    return prepare


def torch_softmax(args: Args) -> Call:
    data, ids, scatter = _torch_scatter(args)

    def call() -> Any:
        powers = (data - scatter(data, "max")[ids]).exp_()
        return powers.div_(scatter(powers, "sum")[ids])

    return call


def torch_log_sum_exp(args: Args) -> Call:
    data, ids, scatter = _torch_scatter(args)

    def call() -> Any:
        peaks = scatter(data, "max")
        return scatter((data - peaks[ids]).exp_(), "sum").log_().add_(peaks)

    return call


def torch_position(mode: str) -> Prepare:
    def prepare(args: Args) -> Call:
        import torch

        data, ids, scatter = _torch_scatter(args)
        rows = torch.arange(len(data))[:, None]
        return lambda: scatter(
            torch.where(data == scatter(data, mode)[ids], rows, len(data)), "min"
        )

    return prepare


def _traffic(args: Args) -> int:
    """The bytes of the rows read, the ids and the output, as if no cache held any."""
    data, ids = args["data"], args["segment_ids"]
    rows = len(ids) + int(ids.max()) + 1
    return int(rows * data[0].nbytes + ids.nbytes * (2 if "indices" in args else 1))


def _bag(name: str, suite: Suite, case: Case, mode: str = "Sum") -> Workload:
    peers = {"torch": torch_bag(mode.lower())}
    if mode == "Sum" and case.dtype in (np.float32, np.float64):
        peers["scipy"] = scipy_bag
    return Workload(name, suite, f"SparseSegment{mode}WithNumSegments", case.bag_counted, peers)


def _gradient(name: str, suite: Suite, case: Case) -> Workload:
    make = case.gradient("dense_output_dim0")
    return Workload(name, suite, "SparseSegmentSumGradV2", make, {"torch": torch_bag_gradient})


def _sorted(name: str, suite: Suite, case: Case, mode: str = "Sum") -> Workload:
    peers = {"torch": torch_sorted(_TORCH_MODES[mode])}
    return Workload(name, suite, f"Segment{mode}", case.sorted, peers)


def _unsorted(name: str, suite: Suite, case: Case, mode: str = "Sum") -> Workload:
    peers = {"torch": torch_unsorted(_TORCH_MODES[mode])}
    return Workload(name, suite, f"UnsortedSegment{mode}", case.unsorted, peers)


def _beyond_tensorflow(name: str, suite: Suite, op: str, make: Make, torch: Prepare) -> Workload:
    return Workload(name, suite, op, make, {"torch": torch}, in_tensorflow=False)


def _tiny_bag(case: Case) -> Workload:
    return replace(_bag("bag-tiny", "race", case), peers={"torch": torch_bag("sum")})


def _race() -> Iterator[Workload]:
    uniform = Case(1_000_000, 32768, 64, 1_000_000)
    yield replace(_bag("bag-uniform", "race", uniform), traffic=_traffic)
    yield _bag("bag-skewed", "race", Case(500_000, 16384, 128, 200_000, skewed_lookups=True))
    yield varied(_tiny_bag, Case(32, 8, 16, 100), "entries", "segments")
    yield _gradient("bag-grad", "race", Case(500_000, 16384, 64, 1_000_000, skewed_lookups=True))
    yield replace(_sorted("sorted-sum", "race", Case()), traffic=_traffic)
    yield replace(_unsorted("unsorted-sum", "race", Case()), traffic=_traffic)
    yield replace(_unsorted("unsorted-max", "race", Case(), "Max"), traffic=_traffic)


def _bag_by_offsets(name: str, case: Case) -> Workload:
    make = case.embedding_bag("sum")
    return _beyond_tensorflow(name, "bags", "EmbeddingBag", make, torch_bag("sum"))


def _bag_by_ids(name: str, case: Case) -> Workload:
    op = "SparseSegmentSumWithNumSegments"
    return _beyond_tensorflow(f"{name}-ids", "bags", op, case.bag_counted, torch_bag("sum"))


def _bags() -> Iterator[Workload]:
    """Both ways to name the bags, for 20 lookups a bag."""
    for lookups, width in product([10**power for power in range(2, 8)], (8, 32, 128, 384, 512)):
        case = Case(lookups, lookups // 20, width, 100_000)
        for way in (_bag_by_offsets, _bag_by_ids):
            build = partial(way, f"bags-{lookups}-by-{width}")
            if lookups > 1000:
                yield build(case)
            else:  # Each variant has a table of its own, so those are smaller.
                yield varied(build, replace(case, table_rows=5000), "entries", "segments")


def _sweep() -> Iterator[Workload]:
    base = Case(entries=500_000, segments=16384, width=64)
    cases = {f"width-{width}": replace(base, width=width) for width in (1, 7, 33, 100)}
    cases["width-300"] = replace(base, width=300, entries=200_000)
    for dtype in (np.float16, ml_dtypes.bfloat16, np.float64):
        cases[np.dtype(dtype).name] = replace(base, dtype=dtype)
    cases["int64"] = replace(base, index=np.int64)
    cases["one-segment"] = replace(base, segments=1)
    cases["one-segment-width-1"] = Case(4_000_000, 1, 1)
    cases["tiny-segments"] = Case(1_000_000, 1_000_000, 16)
    cases["tiny-segments-width-1"] = Case(1_000_000, 1_000_000, 1)
    cases["empty-segments"] = Case(10_000, 1_000_000, 16)
    cases["power-law"] = replace(base, skewed_segments=True, skewed_lookups=True)
    for label, case in cases.items():
        yield _bag(f"bag-{label}", "sweep", case)
        yield _gradient(f"bag-grad-{label}", "sweep", case)
        yield _sorted(f"sorted-{label}", "sweep", case)
        yield _unsorted(f"unsorted-{label}", "sweep", case)
    for label in ("width-1", "width-33", "float16"):
        case = cases[label]
        yield _bag(f"bag-mean-{label}", "sweep", case, "Mean")
        yield _bag(f"bag-sqrtn-{label}", "sweep", case, "SqrtN")
        yield _sorted(f"sorted-max-{label}", "sweep", case, "Max")
        yield _unsorted(f"unsorted-max-{label}", "sweep", case, "Max")
        for mode, make in (
            ("max", case.embedding_bag("max")),
            ("sum", case.embedding_bag("sum", weighted=True)),
        ):
            name = f"bag-{'weighted' if mode == 'sum' else mode}-{label}"
            yield _beyond_tensorflow(name, "sweep", "EmbeddingBag", make, torch_bag(mode))
        name = f"segment-softmax-{label}"
        yield _beyond_tensorflow(name, "sweep", "SegmentSoftmax", case.unsorted, torch_softmax)
        name = f"segment-var-{label}"
        yield _beyond_tensorflow(
            name, "sweep", "SegmentReduce", case.reduce("var"), torch_unsorted("var")
        )


def _each_op() -> Iterator[Workload]:
    case = Case(width=8)
    for mode, torch_mode in _TORCH_MODES.items():
        yield _sorted(f"Segment{mode}", "ops", case, mode)
        if mode != "Mean":
            yield _unsorted(f"UnsortedSegment{mode}", "ops", case, mode)
            # On a CPU, TensorFlow runs these only through its compiler.
            op = f"Segment{mode}V2"
            yield _beyond_tensorflow(op, "ops", op, case.sorted_counted, torch_sorted(torch_mode))
    for mode in ("Sum", "Mean", "SqrtN"):
        op = f"SparseSegment{mode}"
        yield Workload(op, "ops", op, case.bag, {"torch": torch_bag(mode.lower())})
        yield _bag(f"{op}WithNumSegments", "ops", case, mode)
        yield Workload(f"{op}Grad", "ops", f"{op}Grad", case.gradient("output_dim0"))
        yield Workload(f"{op}GradV2", "ops", f"{op}GradV2", case.gradient("dense_output_dim0"))
    for op, make, torch in (
        ("SegmentReduce", case.reduce("mean"), torch_unsorted("mean")),
        ("SegmentSoftmax", case.unsorted, torch_softmax),
        ("SegmentLogSumExp", case.unsorted, torch_log_sum_exp),
        ("SegmentArgMax", case.unsorted, torch_position("max")),
        ("SegmentArgMin", case.unsorted, torch_position("min")),
        ("EmbeddingBag", case.embedding_bag("sum"), torch_bag("sum")),
    ):
        yield _beyond_tensorflow(op, "ops", op, make, torch)
    for op, attrs in _GROUP_BY_ATTRS.items():
        if op in ("SegmentQuantile", "SegmentCumulative", "SegmentLogSoftmax"):
            yield Workload(op, "ops", op, _with(case.unsorted, attrs), in_tensorflow=False)
        twin = f"{op}ByOffsets"
        yield Workload(twin, "ops", twin, _with(case.ragged, attrs), in_tensorflow=False)


def _with(make: Make, attrs: Args) -> Make:
    return lambda rng: make(rng) | attrs


WORKLOADS = [*_race(), *_bags(), *_sweep(), *_each_op()]
