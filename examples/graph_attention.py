"""One layer of graph attention: each node takes a weighted mean over its neighbours.

The work and the memory grow with the number of edges. The dense version, which checks the result,
scores every pair of nodes.
"""

import numpy as np
from numpy.typing import NDArray

from opwright import CSRMatrix
from opwright.linalg import sparse

Floats = NDArray[np.float32]


def attend(graph: CSRMatrix, queries: Floats, keys: Floats, values: Floats) -> Floats:
    """Let node `i` attend to each node `j` for which `graph` stores `[i, j]`."""
    scaled = queries * queries.shape[1] ** -0.5
    scores = sparse.sparse_matrix_sampled_mat_mul(graph, scaled, keys.T)
    weights = sparse.sparse_matrix_softmax(scores)
    return sparse.sparse_matrix_mat_mul(weights, values)


def attend_densely(
    is_edge: NDArray[np.bool], queries: Floats, keys: Floats, values: Floats
) -> Floats:
    scores = np.where(is_edge, queries @ keys.T * queries.shape[1] ** -0.5, -np.inf)
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    result: Floats = weights / weights.sum(axis=1, keepdims=True) @ values
    return result


def main() -> None:
    nodes, features, width = 2000, 48, 32
    rng = np.random.default_rng(0)

    # Random links in both directions, and one from each node to itself.
    links = rng.integers(0, nodes, (5 * nodes, 2))
    loops = np.stack([np.arange(nodes)] * 2, axis=1)
    edges = np.unique(np.concatenate([links, links[:, ::-1], loops]), axis=0)
    ones = np.ones(len(edges), np.float32)
    graph = sparse.sparse_tensor_to_csr_sparse_matrix(edges, ones, [nodes, nodes])

    inputs = rng.standard_normal((nodes, features), np.float32)
    projections = rng.standard_normal((3, features, width), np.float32) * features**-0.5
    queries, keys, values = inputs @ projections

    result = attend(graph, queries, keys, values)

    is_edge = np.zeros((nodes, nodes), bool)
    is_edge[edges[:, 0], edges[:, 1]] = True
    np.testing.assert_allclose(result, attend_densely(is_edge, queries, keys, values), atol=1e-4)
    print(f"{nodes} nodes attended along {graph.nnz} edges, and agree with the dense result.")


if __name__ == "__main__":
    main()
