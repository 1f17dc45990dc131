from pathlib import Path

import numpy as np


def rectangle(sides, kind="area", both=False):
    r"""Measure rectangles.

    The area is :math:`a b`, as in [1]_.

    .. note:: The sides come last.

    Parameters
    ----------
    sides : (..., 2) array_like
        Both sides.
    kind : {'area', 'perimeter'}, optional
        What to measure.
    both : bool, optional
        Whether to return the sides too.

    Returns
    -------
    measure : ndarray
        One for each.
    sides : ndarray
        Only returned if `both` is True.

    Examples
    --------
    >>> import shapes as sh
    >>> sh.rectangle([[2, 3]], "perimeter")
    array([10])
    """
    measure = np.prod(sides, -1) if kind == "area" else 2 * np.sum(sides, -1)
    return (measure, sides) if both else measure


def unit():
    return (Path(__file__).parent / "data/unit.txt").read_text(encoding="utf-8").strip()


def core(x):
    return x


def hidden():
    pass
