"""Two graph layers that never make a tensor with a row of features for each edge.

They have the parameters of PyTorch Geometric's `GCNConv` and `GATConv`, and give the same numbers.
`edge_index` has two rows: where each edge starts, and where it ends.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

import opwright


def with_self_loops(edge_index: Tensor, nodes: int) -> tuple[Tensor, Tensor]:
    """The sources and targets of the edges, with exactly one from each node to itself."""
    sources, targets = edge_index
    kept = (sources != targets).nonzero().squeeze(1)
    loops = torch.arange(nodes, device=edge_index.device)
    return (
        torch.cat([sources.index_select(0, kept), loops]),
        torch.cat([targets.index_select(0, kept), loops]),
    )


class GCNConv(nn.Module):
    """Each node adds up its neighbours, each divided by the roots of both their degrees."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.lin = nn.Linear(in_channels, out_channels, bias=False)
        self.bias = nn.Parameter(torch.zeros(out_channels))
        nn.init.xavier_uniform_(self.lin.weight)

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        nodes = len(x)
        sources, targets = with_self_loops(edge_index, nodes)
        scales = torch.bincount(targets).to(x.dtype).rsqrt()
        weights = scales.index_select(0, sources) * scales.index_select(0, targets)
        sums = opwright.sparse.aggregate_messages(
            self.lin(x), targets, nodes, sources=sources, weights=weights
        )
        return sums.add_(self.bias)


class GATConv(nn.Module):
    """Each head of each node takes a mean of its neighbours, with weights that are learnt."""

    def __init__(self, in_channels: int, out_channels: int, heads: int = 1) -> None:
        super().__init__()
        self.heads = heads
        self.lin = nn.Linear(in_channels, heads * out_channels, bias=False)
        self.att_src = nn.Parameter(torch.empty(1, heads, out_channels))
        self.att_dst = nn.Parameter(torch.empty(1, heads, out_channels))
        self.bias = nn.Parameter(torch.zeros(heads * out_channels))
        for matrix in self.lin.weight, self.att_src[0], self.att_dst[0]:
            nn.init.xavier_uniform_(matrix)

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        nodes = len(x)
        sources, targets = with_self_loops(edge_index, nodes)

        # An edge has one number for each head: the sum of a score for each of its ends. Those are
        # linear in the features, so one narrow product gives them all.
        vectors = torch.cat([self.att_src, self.att_dst])
        matrices = self.lin.weight.unflatten(0, (self.heads, -1))
        scorers = torch.einsum("ehc,hci->ehi", vectors, matrices).flatten(0, 1)
        as_source, as_target = (scorers @ x.T).chunk(2)
        scores = as_source.index_select(1, sources) + as_target.index_select(1, targets)
        scores = functional.leaky_relu(scores.T.contiguous(), 0.2)
        attention = opwright.math.segment_softmax(scores, targets, num_segments=nodes)

        states = self.lin(x).unflatten(1, (self.heads, -1))
        means = opwright.sparse.aggregate_messages(
            states, targets, nodes, sources=sources, weights=attention
        )
        return means.add_(self.bias.view(self.heads, -1)).flatten(1)
