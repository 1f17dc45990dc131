"""Moves arguments and results between the host and the device under test."""

import os
import sys

import numpy as np

from op_cases import OPS
from opwright import CSRMatrix

# `make test-gpu` sets this. Otherwise the device is the stand-in.
ON_GPU = os.environ.get("OPWRIGHT_TEST_DEVICE") == "gpu"


def _moved(value, move):
    if isinstance(value, dict):
        return {key: _moved(item, move) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_moved(item, move) for item in value]
    if isinstance(value, CSRMatrix):
        return CSRMatrix(*map(move, (value.indptr, value.indices, value.values)), value.shape)
    return move(value) if hasattr(value, "dtype") else value


def upload(value):
    return _moved(value, sys.modules["cupy"].asarray)


def download(value):
    """Fails for an array that is not on the device."""
    return _moved(value, lambda array: array.get())


def run(name, inputs, attrs):
    return download(OPS[name].run(upload(inputs), attrs))


def has_strings(value):
    if isinstance(value, dict | list):
        return any(map(has_strings, value.values() if isinstance(value, dict) else value))
    return isinstance(value, np.ndarray) and value.dtype == object
