"""Padding, heads and extremes in `EmbeddingBag`, against a model that takes a bag at a time."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from library.csr.csr_support import rngs
from library.segment.segment_support import assert_close, both_backends, call
from opwright import InvalidArgumentError


def one_bag(rows, weights, mode):
    if not len(rows):
        return np.zeros(rows.shape[1:])
    if mode in ("max", "min"):
        return getattr(rows, mode)(axis=0)
    weights = weights.reshape(*weights.shape, *[1] * (rows.ndim - weights.ndim))
    divisor = {"sum": 1, "mean": weights.sum(axis=0), "sqrtn": np.linalg.norm(weights, axis=0)}
    return (rows * weights).sum(axis=0) / np.where(divisor[mode] == 0, np.inf, divisor[mode])


@both_backends
@given(
    rngs,
    st.sampled_from(["sum", "mean", "sqrtn", "max", "min"]),
    st.sampled_from([(2, 3), (3,), (), (2, 1, 2), (0, 2), (2, 0)]),
    st.lists(st.integers(0, 3), max_size=3),
    st.sampled_from([None, 0, 5]),
)
def test_bags_match_the_model(backend, rng, mode, rest, lengths, padding):
    data = rng.normal(size=(6, *rest)).astype(np.float32, order=rng.choice(["C", "F"]))
    offsets = np.cumsum([0, *lengths])
    indices = rng.choice([0, 1, 3, 5], offsets[-1])
    heads = rest[: rng.integers(4)]
    weights = rng.integers(-1, 3, (len(indices), *heads)).astype(np.float32)
    is_weighted = mode not in ("max", "min") and rng.random() < 0.8
    if padding is not None:
        data[padding] = weights[indices == padding] = np.nan
    want = np.zeros((len(lengths), *rest))
    for bag in range(len(lengths)):
        kept = [i for i in range(*offsets[bag : bag + 2]) if indices[i] != padding]
        factors = weights[kept] if is_weighted else np.ones(len(kept))
        want[bag] = one_bag(data[indices[kept]].astype(float), factors, mode)
    inputs = data, indices, offsets, weights if is_weighted else None
    got = call(backend, "EmbeddingBag", *inputs, mode=mode, padding_index=padding)
    assert_close(got, want, "float32")


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"padding_index": 3}, "padding_index"),
        ({"padding_index": -1}, "padding_index"),
        ({"weights": np.ones((1, 4))}, r"data has shape \(3, 2, 4\)"),
        ({"weights": np.ones((1, 2, 4, 1))}, r"data has shape \(3, 2, 4\)"),
        ({"weights": np.ones(1), "mode": "min"}, "takes no weights"),
    ],
)
def test_bags_that_make_no_sense(keywords, message):
    with pytest.raises(InvalidArgumentError, match=message):
        call("numpy", "EmbeddingBag", np.ones((3, 2, 4)), [0], [0, 1], **{"mode": "sum"} | keywords)
