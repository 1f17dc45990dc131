"""Refuses what `numpy.asarray` would lose in silence: a mask, or the last digits of integers."""

import re
from typing import Any

import numpy as np

from opwright_runtime._core.devices import Array

# As pandas, Polars and Arrow print theirs: `Int64`, `uint8[pyarrow]`, `Sparse[int64, nan]`.
_INTEGER_TYPE = re.compile(r"\bu?int\d", re.IGNORECASE)


def lossless_array(value: Any, label: str) -> Array:
    """Convert another library's array, column or table."""
    if hasattr(value, "_mask") and isinstance(value, np.ma.MaskedArray):
        raise TypeError(f"{label} is a masked array, whose mask would be lost; use .filled(...)")
    array = np.asarray(value)
    if array.dtype.kind in "fc" and any(of_integers := _integer_columns(value)):
        integers = array if all(of_integers) else array[:, of_integers]
        if np.isnan(integers).any():
            raise TypeError(
                f"{label} holds integers with missing values, and would be turned into floats; "
                "fill or drop those, or cast it to float64 to have NaN for them"
            )
        exact_below = 2 ** (np.finfo(array.dtype).nmant + 1)
        if all(of_integers) or (np.abs(integers) >= exact_below).any():
            raise TypeError(
                f"{label} has columns of several dtypes, and its integers would be turned into "
                "floats; cast all its columns to one dtype"
            )
    return array


def _integer_columns(value: Any) -> list[bool]:
    one = getattr(value, "dtype", None)
    one = getattr(value, "type", None) if one is None else one
    schema = getattr(value, "schema", None)
    columns = getattr(value, "dtypes", getattr(schema, "types", ())) if one is None else [one]
    named = (getattr(getattr(x, "categories", None), "dtype", x) for x in columns)
    return [bool(_INTEGER_TYPE.search(str(column))) for column in named]
