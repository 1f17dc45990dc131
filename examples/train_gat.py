"""Trains a graph attention network twice: on our segment ops, and on PyTorch's own.

The task is to tell each node's community from noisy features and its neighbours. Both runs start
from the same weights, so their losses must stay together. It prints the ratio of their times.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

import opwright

# From scores (edges, heads), messages (edges, heads, width), each edge's target, and the number of
# nodes, to each node's weighted mean of the messages that enter it.
Attend = Callable[[Tensor, Tensor, Tensor, int], Any]

COMMUNITIES, FEATURES = 8, 32


def attend_with_opwright(scores: Tensor, messages: Tensor, targets: Tensor, nodes: int) -> Any:
    weights: Any = opwright.math.segment_softmax(scores, targets, num_segments=nodes)
    return opwright.math.unsorted_segment_sum(weights[..., None] * messages, targets, nodes)


def attend_with_pytorch(scores: Tensor, messages: Tensor, targets: Tensor, nodes: int) -> Any:
    zeros = scores.new_zeros(nodes, scores.shape[1])
    places = targets[:, None].expand_as(scores)
    peaks = zeros.scatter_reduce(0, places, scores.detach(), "amax", include_self=False)
    powers = (scores - peaks.index_select(0, targets)).exp()
    weights = powers / zeros.index_add(0, targets, powers).index_select(0, targets)
    totals = messages.new_zeros(nodes, *messages.shape[1:])
    return totals.index_add(0, targets, weights[..., None] * messages)


class Attention(nn.Module):
    def __init__(self, attend: Attend, inputs: int, heads: int, width: int) -> None:
        super().__init__()
        self.attend, self.heads = attend, heads
        self.project = nn.Linear(inputs, heads * width, bias=False)
        self.vectors = nn.Parameter(torch.randn(2, 1, heads, width) * width**-0.5)

    def forward(self, x: Tensor, sources: Tensor, targets: Tensor) -> Any:
        states = self.project(x).unflatten(1, (self.heads, -1))
        as_source, as_target = (states * self.vectors).sum(-1)
        scores = as_source.index_select(0, sources) + as_target.index_select(0, targets)
        messages = states.index_select(0, sources)
        return self.attend(functional.leaky_relu(scores, 0.2), messages, targets, len(x)).flatten(1)


def make_graph(nodes: int, degree: int) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Features, sources, targets and labels. Most edges stay within a community."""
    labels = torch.arange(nodes) % COMMUNITIES
    features = torch.randn(COMMUNITIES, FEATURES)[labels] + 4 * torch.randn(nodes, FEATURES)
    targets, sources = torch.randint(nodes, (2, nodes * degree))
    inside = (sources - labels[sources] + labels[targets]) % nodes
    sources = torch.where(torch.rand(len(sources)) < 0.8, inside, sources)
    loops = torch.arange(nodes)
    return features, torch.cat([sources, loops]), torch.cat([targets, loops]), labels


def trainer(attend: Attend, graph: tuple[Tensor, ...]) -> Callable[[], float]:
    """Make the function that takes one step, and gives the loss."""
    features, sources, targets, labels = graph
    torch.manual_seed(1)
    first, second = Attention(attend, FEATURES, 4, 8), Attention(attend, 32, 1, COMMUNITIES)
    optimizer = torch.optim.Adam([*first.parameters(), *second.parameters()], lr=0.01)

    def step() -> float:
        optimizer.zero_grad()
        hidden = functional.elu(first(features, sources, targets))
        loss: Any = functional.cross_entropy(second(hidden, sources, targets), labels)
        loss.backward()
        optimizer.step()
        return float(loss.detach())

    return step


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=20_000)
    parser.add_argument("--degree", type=int, default=10)
    parser.add_argument("--steps", type=int, default=30)
    options = parser.parse_args()
    torch.manual_seed(0)
    graph = make_graph(options.nodes, options.degree)

    steps = [trainer(attend, graph) for attend in (attend_with_opwright, attend_with_pytorch)]
    losses: list[list[float]] = [[], []]
    times: list[list[float]] = [[], []]
    for _ in range(options.steps):
        for i, step in enumerate(steps):
            start = time.perf_counter()
            losses[i].append(step())
            times[i].append(time.perf_counter() - start)

    torch.testing.assert_close(*losses, rtol=1e-3, atol=1e-4)
    for name, (first, *_, last) in zip(("opwright", "PyTorch"), losses, strict=True):
        print(f"{name}: the loss fell from {first:.4f} to {last:.4f}")
    ours, theirs = map(statistics.median, times)
    print(f"A step takes {ours * 1e3:.0f} ms, which is {ours / theirs:.2f} of PyTorch's time.")


if __name__ == "__main__":
    main()
