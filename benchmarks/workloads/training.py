"""A forward and a backward pass through one op, against the same in PyTorch alone."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from benchmarks.workload import OURS, Args, Call, Suite, Workload, floats, to_torch, varied
from benchmarks.workloads.segment import Case

# Given the arguments as tensors, it makes the function from `data` to the output.
Forward = Callable[..., Callable[[Any], Any]]


def _step(forward: Forward, args: Args) -> Call:
    """A sparse gradient is coalesced, since the optimizers that take one need that."""
    import torch

    tensors = {k: to_torch(v) if isinstance(v, np.ndarray) else v for k, v in args.items()}
    data = tensors.pop("data").requires_grad_()
    function = forward(**tensors)
    upstream = torch.ones_like(function(data))

    def call() -> Any:
        (gradient,) = torch.autograd.grad(function(data), data, upstream)
        return gradient.coalesce() if gradient.is_sparse else gradient

    return call


def _our_reduction(ids: Any, nodes: int, mode: str, width: int) -> Callable[[Any], Any]:
    import opwright

    if mode == "sum":
        return lambda data: opwright.math.unsorted_segment_sum(data, ids, nodes)
    return lambda data: opwright.math.segment_reduce(data, ids, mode, num_segments=nodes)


def _their_reduction(ids: Any, nodes: int, mode: str, width: int) -> Callable[[Any], Any]:
    import torch

    places, zeros = ids[:, None].expand(-1, width), torch.zeros(nodes, width)
    if mode == "sum":
        return lambda data: torch.zeros(nodes, width).scatter_add_(0, places, data)
    name = "amax" if mode == "max" else mode
    return lambda data: zeros.scatter_reduce(0, places, data, name, include_self=False)


def _our_bag(indices: Any, offsets: Any, mode: str, sparse: bool) -> Callable[[Any], Any]:
    import opwright

    bag = opwright.sparse.embedding_bag
    return lambda data: bag(data, indices, offsets, mode, sparse_gradient=sparse)


def _their_bag(indices: Any, offsets: Any, mode: str, sparse: bool) -> Callable[[Any], Any]:
    import torch

    bag, starts = torch.nn.functional.embedding_bag, offsets[:-1]
    return lambda data: bag(indices, data, starts, mode=mode, sparse=sparse)


@dataclass(frozen=True)
class Graph:
    nodes: int
    edges: int
    width: int

    def step(self, name: str, suite: Suite, mode: str) -> Workload:
        def make(rng: np.random.Generator) -> Args:
            data, ids = floats(rng, self.edges, self.width), rng.integers(0, self.nodes, self.edges)
            return {
                "data": data,
                "ids": ids,
                "nodes": self.nodes,
                "mode": mode,
                "width": self.width,
            }

        return _workload(name, suite, make, _our_reduction, _their_reduction)

    def small_step(self, name: str, suite: Suite, mode: str) -> Workload:
        return varied(lambda graph: graph.step(name, suite, mode), self, "nodes", "edges")


def _bag_step(name: str, suite: Suite, case: Case, mode: str, sparse: bool) -> Workload:
    def make(rng: np.random.Generator) -> Args:
        return case.embedding_bag(mode)(rng) | {"sparse": sparse}

    return _workload(name, suite, make, _our_bag, _their_bag)


def _workload(name: str, suite: Suite, make: Any, ours: Forward, theirs: Forward) -> Workload:
    peers = {OURS: partial(_step, ours), "torch": partial(_step, theirs)}
    return Workload(name, suite, None, make, peers, in_tensorflow=False)


_SMALL, _MEDIUM = Graph(2700, 10_000, 16), Graph(20_000, 200_000, 32)
_BATCH = Case(10_000, 512, 64, 100_000, skewed_lookups=True)

WORKLOADS = [
    _SMALL.small_step("step-sum-small", "specialists", "sum"),
    Graph(100_000, 1_000_000, 32).step("step-sum-large", "specialists", "sum"),
    _MEDIUM.step("step-max", "specialists", "max"),
    _bag_step("step-bag", "specialists", _BATCH, "sum", sparse=True),
    Graph(100, 500, 16).small_step("step-sum-tiny", "sweep", "sum"),
    _MEDIUM.step("step-sum-medium", "sweep", "sum"),
    Graph(20_000, 200_000, 1).step("step-sum-width-1", "sweep", "sum"),
    Graph(2700, 10_000, 256).step("step-sum-width-256", "sweep", "sum"),
    _SMALL.small_step("step-max-small", "sweep", "max"),
    _SMALL.small_step("step-mean-small", "sweep", "mean"),
    _MEDIUM.step("step-mean", "sweep", "mean"),
    _bag_step("step-bag-mean", "sweep", _BATCH, "mean", sparse=True),
    _bag_step("step-bag-dense", "sweep", _BATCH, "sum", sparse=False),
    varied(
        partial(_bag_step, "step-bag-small", "sweep", mode="sum", sparse=True),
        Case(1000, 64, 32, 100_000),
        "entries",
        "segments",
    ),
    _bag_step("step-bag-large", "sweep", Case(200_000, 8192, 64, 100_000), "sum", sparse=True),
]
