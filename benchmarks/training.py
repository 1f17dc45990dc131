"""Race whole training steps of graph networks against PyTorch Geometric, on graphs that vary.

Usage: `python -m benchmarks.training`. A ratio is the peer's time, or its memory, over ours.

- `layers-*`: the layers of `examples/graph-network`, against PyTorch Geometric's.
- `drop-in-*`: PyTorch Geometric's layers on our `scatter`, against the same on its own.
- `memory-*`: how far one step raises the resident memory of a new process.
"""

import multiprocessing
import resource
import runpy
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import psutil
import torch
import torch_geometric
from torch import Tensor

from benchmarks.turns import Calls, race
from opwright import torch_scatter

Step = Callable[[Tensor, Tensor], Tensor]

_ROUNDS, _NODES_PER_ROUND, _WIDTH, _HEADS = 9, 8_000, 64, 4
_SIZES, _NODES_FOR_MEMORY = (800, 5_000, 30_000), 100_000
_DEGREES = torch.tensor([1, 5, 10, 15, 20, 15, 10, 5, 1])
_ARGUMENTS = {
    "GCNConv": (_WIDTH, _WIDTH),
    "GATConv": (_WIDTH, _WIDTH // _HEADS, _HEADS),
    "SAGEConv": (_WIDTH, _WIDTH),
    "PNAConv": (_WIDTH, _WIDTH, ["mean", "min", "max", "std"], ["identity"], _DEGREES),
}
_OUR_LAYERS = runpy.run_path(str(Path(__file__).parents[1] / "examples/graph-network/layers.py"))
_THEIR_SCATTER = torch_geometric.utils.scatter
_USERS_OF_SCATTER = [
    vars(module)
    for name, module in list(sys.modules.items())
    if name.startswith("torch_geometric") and vars(module).get("scatter") is _THEIR_SCATTER
]


def _our_scatter(
    src: Tensor, index: Tensor, dim: int = 0, dim_size: int | None = None, reduce: str = "sum"
) -> Any:
    return torch_scatter.scatter(src, index, dim, None, dim_size, reduce)


def _graph(about: int) -> tuple[Tensor, Tensor]:
    nodes = int(torch.randint(about * 3 // 4, about * 5 // 4, ()))
    edges = 4 * nodes + int(torch.randint(nodes, ()))
    return torch.randn(nodes, _WIDTH), torch.randint(nodes, (2, edges))


def _draw(nodes: int) -> tuple[Calls, Calls]:
    graphs = [_graph(nodes) for _ in range(max(1, _NODES_PER_ROUND // nodes))]
    return graphs, graphs


def _make_step(kind: str, side: str) -> Step:
    """Two layers, with the same weights on every side: `layers`, `drop-in` or `peer`."""
    torch.manual_seed(0)
    layers = [getattr(torch_geometric.nn, kind)(*_ARGUMENTS[kind]) for _ in range(2)]
    if side == "layers":
        weights = [layer.state_dict() for layer in layers]
        layers = [_OUR_LAYERS[kind](*_ARGUMENTS[kind]) for _ in layers]
        for layer, state in zip(layers, weights, strict=True):
            layer.load_state_dict(state)

    def step(x: Tensor, edge_index: Tensor) -> Tensor:
        for names in _USERS_OF_SCATTER:
            names["scatter"] = _our_scatter if side == "drop-in" else _THEIR_SCATTER
        for layer in layers:
            x = layer(x, edge_index).relu()
        loss = x.square().mean()
        loss.backward()
        return loss

    return step


def _race(kind: str, side: str, nodes: int) -> None:
    ours, peer, sample = _make_step(kind, side), _make_step(kind, "peer"), _graph(nodes)
    torch.testing.assert_close(ours(*sample), peer(*sample), rtol=1e-3, atol=1e-5)
    times = race(ours, peer, partial(_draw, nodes), _ROUNDS)
    print(times.line(f"{side}-{kind}-{nodes}"), flush=True)


def _megabytes_of_step(kind: str, side: str) -> float:
    step = _make_step(kind, side)
    step(*_graph(_SIZES[1]))  # Kernels are loaded now.
    x = torch.randn(_NODES_FOR_MEMORY, _WIDTH)
    edge_index = torch.randint(len(x), (2, len(x) * 9 // 2))
    before = psutil.Process().memory_info().rss
    step(x, edge_index)
    unit = 1 if sys.platform == "darwin" else 1024
    return float(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit - before) / 1e6


def _compare_memory(kind: str) -> None:
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        ours, peer = pool.map(_megabytes_of_step, [kind] * 2, ["layers", "peer"])
    name = f"memory-{kind}-{_NODES_FOR_MEMORY}"
    print(f"{name:28}{peer / ours:6.2f}  (ours {ours:.0f} MB, peer {peer:.0f} MB)", flush=True)


def main() -> None:
    # A child starts from its parent's peak, so this comes before the races raise that.
    for kind in "GCNConv", "GATConv":
        _compare_memory(kind)
    for kind in "GCNConv", "GATConv":
        for nodes in _SIZES:
            _race(kind, "layers", nodes)
    for kind in _ARGUMENTS:
        for nodes in _SIZES[:2]:
            _race(kind, "drop-in", nodes)


if __name__ == "__main__":
    main()
