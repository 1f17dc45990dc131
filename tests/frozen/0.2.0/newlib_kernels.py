"""The functions of a small library that are not NumPy's or SciPy's own."""

import numpy as np


def normal(loc=0.0, scale=1.0, size=None, rng=None):
    return np.random.default_rng(rng).normal(loc, scale, size)


def ewma(x, alpha=0.5):
    y = np.array(x, float)
    for i in range(1, y.shape[-1]):
        y[..., i] = alpha * y[..., i] + (1 - alpha) * y[..., i - 1]
    return y


def kahan_cumsum(x):
    return np.cumsum(np.asarray(x, float))
