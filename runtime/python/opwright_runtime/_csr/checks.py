"""Checks, copies and sorts the arrays of a CSR matrix."""

import math
import operator
from collections.abc import Iterable
from typing import Any, NoReturn, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from opwright_runtime._core.devices import Array, array_module, is_device_array
from opwright_runtime._core.errors import InvalidArgumentError
from opwright_runtime._core.losses import lossless_array
from opwright_runtime.language import dtypes


def column_dtype(columns: int) -> type[np.signedinteger[Any]]:
    """The dtype of `indices` in a matrix with this many columns."""
    return np.int32 if columns < 2**31 else np.int64


def refuse(problem: str) -> NoReturn:
    raise InvalidArgumentError(f"CSRMatrix: {problem}")


def checked_shape(shape: Iterable[SupportsIndex]) -> tuple[int, ...]:
    try:
        sizes = tuple(map(operator.index, shape))
    except TypeError:
        raise TypeError(f"CSRMatrix: shape must hold integers, but is {shape!r}") from None
    if len(sizes) not in (2, 3):
        refuse(f"shape must be (rows, columns) or (batch, rows, columns), but is {sizes}")
    if not all(0 <= size < 2**63 for size in sizes):
        refuse(f"each size in shape must be from 0 to 2**63 - 1, but shape is {sizes}")
    return sizes


def _vector_copy(name: str, value: ArrayLike) -> Array:
    if hasattr(value, "__dask_graph__"):
        raise TypeError(f"CSRMatrix: {name} is a Dask array; call its compute() first")
    array: Any = value if is_device_array(value) else lossless_array(value, f"CSRMatrix: {name}")
    vector: Array = array.copy()
    if vector.ndim != 1:
        refuse(f"{name} must be a vector, but has shape {vector.shape}")
    return vector


def _integer_copy(name: str, value: ArrayLike) -> Array:
    vector = _vector_copy(name, value)
    if vector.size and vector.dtype.kind not in "iu":
        raise TypeError(f"CSRMatrix: {name} must hold integers, but has dtype {vector.dtype}")
    return vector


def _values_copy(values: ArrayLike) -> Array:
    data = _vector_copy("values", values)
    if data.dtype.name not in ("bool", *dtypes.NUMERIC):
        raise TypeError(f"CSRMatrix: values must be numbers, but have dtype {data.dtype}")
    if data.dtype.kind in "iu" and not hasattr(values, "dtype"):
        return data.astype(np.float64)
    return data if data.dtype.isnative else data.astype(data.dtype.newbyteorder())


def checked_values(values: ArrayLike, indices: Array) -> Array:
    """A copy of new values for the entries that have these columns."""
    data = _values_copy(values)
    if array_module(data) is not array_module(indices):
        raise TypeError("CSRMatrix: the values must be on the matrix's device")
    if len(data) != len(indices):
        refuse(f"values has length {len(data)}, but {len(indices)} entries are stored")
    return data


def checked_copies(
    indptr: ArrayLike, indices: ArrayLike, values: ArrayLike, shape: tuple[int, ...]
) -> tuple[Array, Array, Array]:
    """Copy, then check all but the order of each row's columns. No later edit can slip by."""
    starts, columns = _integer_copy("indptr", indptr), _integer_copy("indices", indices)
    data = _values_copy(values)
    if len({array_module(array) for array in (starts, columns, data)}) > 1:
        raise TypeError("CSRMatrix: indptr, indices and values must be on one device")
    count, rows, width = len(data), math.prod(shape[:-1]), shape[-1]
    if len(columns) != count:
        refuse(f"indices has length {len(columns)}, but values has length {count}")
    if len(starts) != rows + 1:
        refuse(f"indptr must have length {rows + 1} for shape {shape}, but has {len(starts)}")
    if starts[0] != 0 or starts[-1] != count:
        refuse(
            f"indptr must go from 0 to the number of values ({count}), "
            f"but goes from {starts[0]} to {starts[-1]}"
        )
    falls = starts[1:] < starts[:-1]
    if falls.any():
        at = int(falls.argmax()) + 1
        refuse(f"indptr must be sorted, but indptr[{at}] = {starts[at]} follows {starts[at - 1]}")
    if count and (columns.min() < 0 or int(columns.max()) >= width):
        at = int(((columns < 0) | (columns >= width)).argmax())
        refuse(f"indices[{at}] = {columns[at]} is out of range for {width} columns")
    columns = columns.astype(column_dtype(width), copy=False)
    return starts.astype(np.int64, copy=False), columns, data


def columns_increase(indptr: Array, indices: Array) -> bool:
    fine = array_module(indices).ones(len(indices) + 1, bool)
    fine[1:-1] = indices[1:] > indices[:-1]
    fine[indptr] = True
    return bool(fine.all())


def coordinates(
    indptr: Array, indices: Array, shape: tuple[int, ...], entries: Array
) -> tuple[Array, ...]:
    """The position of the given entries along each axis."""
    rows = array_module(indptr).searchsorted(indptr, entries, side="right") - 1
    leading = divmod(rows, shape[1]) if len(shape) == 3 else (rows,)
    return (*leading, indices[entries])


def sort_rows(
    indptr: Array, indices: Array, values: Array, shape: tuple[int, ...]
) -> tuple[Array, Array]:
    xp = array_module(indices)
    rows = xp.searchsorted(indptr, xp.arange(len(indices)), side="right")
    order = xp.lexsort(xp.stack([indices, rows]))
    indices = indices[order]
    repeats = xp.flatnonzero((indices[1:] == indices[:-1]) & (rows[1:] == rows[:-1]))[:1]
    if len(repeats):
        at = int(repeats[0])
        place = tuple(int(axis[0]) for axis in coordinates(indptr, indices, shape, repeats))
        refuse(
            f"indices[{order[at]}] and indices[{order[at + 1]}] both name the position {place}: "
            "add up repeated entries first, or pass a SciPy matrix, whose repeats are added"
        )
    return indices, values[order]
