"""Statistics for small samples.

The functions have Google's docstrings, annotations, decorators and habits of every kind.
"""

from __future__ import annotations

import functools
import math
import os
import random
from collections.abc import Callable, Sequence
from math import floor
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from plain_helper import double

Mode = Literal["low", "high"]
LIMIT = 10
_UNSET = object()
hypot = np.hypot
logarithm = math.log


class Spread(NamedTuple):
    low: float
    high: float


def clip(x: ArrayLike, limit: float = 1.0, *, mode: Mode = "high") -> np.ndarray:
    """Limits values on one side. It keeps a mask.

    Args:
        x: The values.
        limit: The bound, ``1.0`` by default.
        mode: Which side.

    Returns:
        The limited values,
        in the same order.

    Raises:
        ValueError: For another mode.

    Examples:
        >>> clip([0.5, 2.0])
        array([0.5, 1. ])
        >>> a = np.zeros(2, np.float32)
        >>> a[1] = 5
        >>> print(clip(a, 2, mode="low"))
        [2. 5.]
    """
    if mode not in ("low", "high", "none"):
        raise ValueError(f"unknown mode {mode}")
    return np.minimum(x, limit) if mode == "high" else np.maximum(x, limit)


def spread(values: Sequence[float]) -> Spread:
    """Gives both ends.

    >>> spread([3.0, 1.0, 2.0])
    Spread(low=1.0, high=3.0)
    """
    return Spread(min(values), max(values))


def moments(x):
    mean, variance = np.mean(x), np.var(x)
    return mean, variance


def width(table):
    """Needs an array.

    >>> width(np.array([[1.0, 2.0]]))
    2
    """
    return table.shape[1]


def pad(x, size=1, fill=_UNSET, sep="inf", tags=[]):  # noqa: B006
    """Takes a size for each end, although its default is an int.

    >>> pad([1], size=(0, 2))
    array([1, 0, 0])
    """
    if fill is not _UNSET:
        return fill, sep, tags
    return np.pad(x, size)


def greet(name: str, punctuation: str = "!") -> str:
    """Greets.

    >>> greet("Zoë")
    'Hello, Zoë!'
    """
    return f"Hello, {name}{punctuation}"


def total(first, *rest, scale=1, **named):
    """Adds.

    >>> total(1, 2, 3, scale=2)
    12
    """
    return scale * (first + sum(rest) + sum(named.values()))


def keys(examples, ops=0, one_of=(), name=-0.0, default=(1, (2.0, "3")), result="a\nb"):
    """Has parameters that are named like the keys of a spec.

    >>> keys([1, 2], one_of=[[1], [2]])
    2
    """
    return len(one_of) or (examples, ops, name, default, result)


def decay(x, t=1.0, T=2.0):
    return x * np.exp(-t / T)


def zero(x) -> None:
    x[...] = 0


def counts(x) -> dict[int, int]:
    return {item: list(x).count(item) for item in x}


def halves(x):
    yield from (item / 2 for item in x)


def apply(x, function: Callable[[float], float]):
    return [function(item) for item in x]


def shifted(x, _cache=None, by=0):
    return x + by


def área(radius):
    return math.pi * radius**2


def roll():
    """Is random.

    >>> face = roll()
    """
    return random.randrange(10**6)


def wrong(x):
    """Does not do what it shows.

    >>> wrong(2)
    5
    """
    return double(x)


def crash(x):
    """Ends the process.

    >>> crash(1)
    """
    return os._exit(x)


def careful(x):
    """Has doctests that must not run.

    >>> os.mkdir(os.environ["PLAIN_MARKER"])
    >>> careful(os.mkdir(os.environ["PLAIN_MARKER"]))
    >>> careful(1)  # doctest: +SKIP
    >>> careful("some/path")
    """
    return os.mkdir(os.environ["PLAIN_MARKER"])


def effect(x):
    """Returns nothing, so it is not called.

    >>> effect(1)
    """
    os.mkdir(os.environ["PLAIN_MARKER"])


def join(parts: Sequence[np.ndarray]):
    """Takes a list of tensors.

    >>> join([np.ones(1), [2, 3]])
    array([1., 2., 3.])
    """
    return np.concatenate(parts)


def _renamed(old, new):
    def decorate(function):
        @functools.wraps(function)
        def wrapper(*args, verbose=False, **kwargs):
            if old in kwargs and new in kwargs:
                raise TypeError(f"give {old} or {new}")
            if old in kwargs:
                kwargs[new] = kwargs.pop(old)
            return function(*args, **kwargs)

        return wrapper

    return decorate


def _by_position(function):
    @functools.wraps(function)
    def wrapper(*args):
        return function(*args)

    return wrapper


@_renamed("factor", "by")
def scale(x, by=2):
    return x * by


@_by_position
def power(x, exponent=2):
    return x**exponent


@functools.cache
def steps(n: int) -> int:
    return floor(n / 2)


triple = functools.partial(scale, by=3)
