"""Trains an embedding table with sparse gradients.

Each document is a bag of words, and its vector is the mean of theirs. A step reads and writes only
the rows of the words in its batch. The dense version, which checks the result, multiplies by a
matrix with a column for every word.
"""

import numpy as np
from numpy.typing import NDArray

from opwright import sparse

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]

WORDS, WIDTH, BATCH, STEPS, RATE = 500, 8, 32, 120, 4.0


def step(table: Floats, words: Ints, documents: Ints, targets: Floats) -> float:
    """Move the table down the gradient of half the squared error. Return the mean squared error."""
    vectors = sparse.sparse_segment_mean_with_num_segments(table, words, documents, len(targets))
    errors = vectors - targets
    gradient, rows = sparse.sparse_segment_mean_grad_v2(errors, words, documents, len(table))
    table[rows] -= RATE * gradient
    return float(np.mean(errors**2))


def step_densely(table: Floats, words: Ints, documents: Ints, targets: Floats) -> None:
    shares = np.zeros((len(targets), len(table)), np.float32)
    np.add.at(shares, (documents, words), 1)
    shares /= shares.sum(axis=1, keepdims=True)
    table -= RATE * shares.T @ (shares @ table - targets)


def main() -> None:
    rng = np.random.default_rng(0)
    truth = rng.standard_normal((WORDS, WIDTH), dtype=np.float32)
    table = np.zeros_like(truth)
    dense_table = table.copy()
    losses = []
    for _ in range(STEPS):
        documents = np.repeat(np.arange(BATCH), rng.integers(4, 12, BATCH))
        words = rng.integers(0, WORDS, len(documents))
        targets = sparse.sparse_segment_mean(truth, words, documents)
        losses.append(step(table, words, documents, targets))
        step_densely(dense_table, words, documents, targets)

    np.testing.assert_allclose(table, dense_table, atol=1e-4)
    print(f"The loss fell from {losses[0]:.4f} to {losses[-1]:.4f}.")
    print(f"All {WORDS} rows agree with the dense result.")


if __name__ == "__main__":
    main()
