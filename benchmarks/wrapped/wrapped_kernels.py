"""The kernels that both the generated and the hand-written wrappers call."""

from typing import Any

import numpy as np


def distances(points: Any, origin: Any, squared: bool = False) -> Any:
    squares = np.square(points - origin).sum(axis=1)
    return squares if squared else np.sqrt(squares)


def total(x: Any, axis: Any, keepdims: bool) -> Any:
    return np.add.reduce(x, axis, keepdims=keepdims)


def halve(x: Any, factor: int = 2) -> Any:
    return x / factor
