"""Kernels of each kind that version 0.3.0 added."""

import numpy as np


def steps(x, y):
    memoryview(x).cast("B")  # Only a contiguous array allows this.
    y[:] = x[1:] - x[:-1]


def replace(x, old, new):
    x[x == old] = new
    return x


def pyramid(x):
    return [x[:: 2**level].copy() for level in range(len(x).bit_length())]


def extent(x, axis=0):
    return np.min(x, axis), np.max(x, axis)


def scale(x, factor=2):
    return np.multiply(x, factor)


def join(parts):
    return np.concatenate(parts)
