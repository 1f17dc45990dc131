"""Trains a network of two graph layers to tell each node's community.

A node's own features are too noisy for that, but most of its neighbours are of its community.
"""

import argparse

import torch
from layers import GATConv, GCNConv
from torch import Tensor, nn
from torch.nn import functional

COMMUNITIES, FEATURES, HIDDEN, HEADS, DEGREE = 8, 32, 64, 4, 10


class Network(nn.Module):
    def __init__(self, kind: str) -> None:
        super().__init__()
        if kind == "gcn":
            self.first, self.second = GCNConv(FEATURES, HIDDEN), GCNConv(HIDDEN, COMMUNITIES)
        else:
            self.first = GATConv(FEATURES, HIDDEN // HEADS, heads=HEADS)
            self.second = GATConv(HIDDEN, COMMUNITIES)

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        return self.second(functional.elu(self.first(x, edge_index)), edge_index)


def make_graph(nodes: int) -> tuple[Tensor, Tensor, Tensor]:
    """The features, the edges and the labels."""
    labels = torch.arange(nodes) % COMMUNITIES
    features = torch.eye(COMMUNITIES, FEATURES)[labels] + torch.randn(nodes, FEATURES)
    sources, targets = torch.randint(nodes, (2, nodes * DEGREE))
    inside = (sources - labels[sources] + labels[targets]) % nodes
    sources = torch.where(torch.rand(len(sources)) < 0.8, inside, sources)
    return features, torch.stack([sources, targets]), labels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--layer", choices=["gcn", "gat"], default="gat")
    parser.add_argument("--nodes", type=int, default=20_000)
    parser.add_argument("--steps", type=int, default=50)
    options = parser.parse_args()

    torch.manual_seed(0)
    network = Network(options.layer)
    optimizer = torch.optim.Adam(network.parameters(), lr=0.01)
    features, edge_index, labels = make_graph(options.nodes)
    for _ in range(options.steps):
        optimizer.zero_grad()
        functional.cross_entropy(network(features, edge_index), labels).backward()
        optimizer.step()

    features, edge_index, labels = make_graph(options.nodes)
    with torch.no_grad():
        is_right = network(features, edge_index).argmax(1) == labels
    print(f"Accuracy on a new graph: {is_right.float().mean():.2f}")


if __name__ == "__main__":
    main()
