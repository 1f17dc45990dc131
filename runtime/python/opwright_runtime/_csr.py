"""The sparse matrix that the CSR ops take and return."""

import math
import operator
import sys
from collections.abc import Iterable
from typing import Any, NoReturn, Self, SupportsIndex, final

import numpy as np
from numpy.typing import ArrayLike

from opwright_runtime._core.devices import Array, array_module, is_device_array, to_host
from opwright_runtime._core.errors import InvalidArgumentError
from opwright_runtime._language import dtypes

_SHOWN_ENTRIES = 6


@final
class CSRMatrix:
    """An immutable sparse matrix in compressed sparse row form, or a batch of them.

    Row `i` stores `values[indptr[i]:indptr[i + 1]]` at the columns
    `indices[indptr[i]:indptr[i + 1]]`. A batch is stored as its matrices stacked into one tall
    matrix, so row `i` of matrix `b` is row `b * rows + i`. The arguments are checked and copied.
    Made of CuPy arrays, it lives on their GPU.

    Args:
        indptr: Where each row starts, and then the number of entries.
        indices: The column of each entry. A row may list its columns in any order, once each.
        values: The value of each entry. Zeros stay stored. An array keeps its dtype, and Python
            numbers become float64 or complex128.
        shape: `(rows, columns)`, or `(batch, rows, columns)`.

    Example:
        >>> CSRMatrix([0, 2, 3], [2, 0, 1], [7, 5, 9], shape=(2, 3))
        <CSRMatrix 2x3 float64, 3 stored: (0, 0)=5.0, (0, 2)=7.0, (1, 1)=9.0>
    """

    __module__ = "opwright_runtime"
    __slots__ = ("__weakref__", "_indices", "_indptr", "_shape", "_values")
    _indptr: Array
    _indices: Array
    _values: Array
    _shape: tuple[int, ...]

    def __new__(
        cls,
        indptr: ArrayLike,
        indices: ArrayLike,
        values: ArrayLike,
        shape: Iterable[SupportsIndex],
    ) -> Self:
        sizes = _checked_shape(shape)
        starts, columns, data = _checked_copies(indptr, indices, values, sizes)
        if not _columns_increase(starts, columns):
            columns, data = _sort_rows(starts, columns, data, sizes)
        return cls.adopt(starts, columns, data, sizes)

    @classmethod
    def adopt(cls, indptr: Array, indices: Array, values: Array, shape: Iterable[int]) -> Self:
        """For kernels: wrap arrays with no check and no copy.

        They must be valid, with increasing columns in each row, and never be written to again.
        """
        matrix = object.__new__(cls)
        sizes = tuple(map(int, shape))
        xp = array_module(values)
        object.__setattr__(matrix, "_shape", sizes)
        for name, array, dtype in (
            ("_indptr", indptr, np.int64),
            ("_indices", indices, column_dtype(sizes[-1])),
            ("_values", values, values.dtype),
        ):
            object.__setattr__(matrix, name, _sealed(xp.ascontiguousarray(array, dtype)))
        return matrix

    def adopt_values(self, values: Array) -> Self:
        """For kernels: `adopt` new values, one for each entry, in the same positions."""
        return self.adopt(self._indptr, self._indices, values, self._shape)

    def same_pattern(self, other: "CSRMatrix") -> bool:
        """Whether the other matrix has this shape, and stores the same positions."""
        pairs = ((self._indptr, other._indptr), (self._indices, other._indices))
        return (self.shape, self.nnz) == (other.shape, other.nnz) and all(
            ours is theirs or (ours == theirs).all() for ours, theirs in pairs
        )

    @classmethod
    def __opaque_accept__(cls, value: Any) -> Any:
        """Copy a SciPy sparse array or matrix, adding up its repeated entries."""
        sparse = sys.modules.get("scipy.sparse")
        if sparse is None or not sparse.issparse(value):
            return NotImplemented
        shape = _checked_shape(value.shape)
        stacked = (math.prod(shape[:-1]), shape[-1])
        if value.format != "csr":
            entries = value.tocoo()
            *leading, columns = entries.coords
            rows = np.ravel_multi_index(leading, shape[:-1]) if leading[1:] else leading[0]
            value = sparse.csr_array((entries.data, (rows, columns)), shape=stacked)
        # SciPy allows spare room after the last row, and its flags go stale under edits.
        used = slice(value.indptr[-1])
        starts, columns, data = _checked_copies(
            value.indptr, value.indices[used], value.data[used], shape
        )
        if not _columns_increase(starts, columns):
            summed = sparse.csr_array((data, columns, starts), shape=stacked)
            summed.sum_duplicates()
            starts, columns, data = summed.indptr, summed.indices, summed.data
        return cls.adopt(starts, columns, data, shape)

    @property
    def shape(self) -> tuple[int, ...]:
        """`(rows, columns)`, or `(batch, rows, columns)`."""
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """The dtype of the values."""
        return self._values.dtype

    @property
    def device(self) -> Any:
        """`"cpu"`, or the `cupy.cuda.Device` that holds the arrays."""
        return self._values.device

    @property
    def nnz(self) -> int:
        """How many entries are stored, zeros included, in the whole batch."""
        return len(self._values)

    @property
    def indptr(self) -> Array:
        """Where each row starts, and then the number of entries. Read-only, int64."""
        return self._indptr.view()

    @property
    def indices(self) -> Array:
        """The column of each entry, increasing along a row. Read-only; int32 if all would fit."""
        return self._indices.view()

    @property
    def values(self) -> Array:
        """The value of each entry, in row-major order. Read-only."""
        return self._values.view()

    def to_scipy(self) -> Any:
        """Copy into a `scipy.sparse.csr_array`, or a batch into a `coo_array` of rank 3."""
        from scipy import sparse

        if is_device_array(self._values):
            indptr, indices, values = map(to_host, (self._indptr, self._indices, self._values))
            return self.adopt(indptr, indices, values, self._shape).to_scipy()
        values = self._values.copy()
        index = column_dtype(max(self.nnz, *self._shape))
        if len(self._shape) == 3:
            coordinates = self._coordinates(np.arange(self.nnz))
            return sparse.coo_array(
                (values, tuple(axis.astype(index) for axis in coordinates)), shape=self._shape
            )
        return sparse.csr_array(
            (values, self._indices.astype(index), self._indptr.astype(index)), shape=self._shape
        )

    def _coordinates(self, entries: Array) -> tuple[Array, ...]:
        return _coordinates(self._indptr, self._indices, self._shape, entries)

    def __repr__(self) -> str:
        first = array_module(self._values).arange(min(self.nnz, _SHOWN_ENTRIES))
        places = zip(*(axis.tolist() for axis in self._coordinates(first)), strict=True)
        values = to_host(self._values[:_SHOWN_ENTRIES])
        shown = [f"{place}={value!s}" for place, value in zip(places, values, strict=True)]
        if self.nnz > len(shown):
            shown.append("...")
        head = f"CSRMatrix {'x'.join(map(str, self._shape))} {self.dtype}, {self.nnz} stored"
        return f"<{head}: {', '.join(shown)}>" if shown else f"<{head}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.indptr, self.indices, self.values, self._shape)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a CSRMatrix is immutable: build a new one from its parts")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("a CSRMatrix is immutable")


def column_dtype(columns: int) -> type[np.signedinteger[Any]]:
    """The dtype of `indices` in a matrix with this many columns."""
    return np.int32 if columns < 2**31 else np.int64


def _sealed(array: Array) -> Array:
    """A read-only view that, unlike a plain one, cannot be made writable again."""
    if not isinstance(array, np.ndarray):
        return array
    if isinstance(array.base, memoryview) and array.base.readonly:
        return array
    return np.frombuffer(array.view(np.uint8).data.toreadonly(), array.dtype)


def _refuse(problem: str) -> NoReturn:
    raise InvalidArgumentError(f"CSRMatrix: {problem}")


def _checked_shape(shape: Iterable[SupportsIndex]) -> tuple[int, ...]:
    try:
        sizes = tuple(map(operator.index, shape))
    except TypeError:
        raise TypeError(f"CSRMatrix: shape must hold integers, but is {shape!r}") from None
    if len(sizes) not in (2, 3):
        _refuse(f"shape must be (rows, columns) or (batch, rows, columns), but is {sizes}")
    if not all(0 <= size < 2**63 for size in sizes):
        _refuse(f"each size in shape must be from 0 to 2**63 - 1, but shape is {sizes}")
    return sizes


def _vector_copy(name: str, value: ArrayLike) -> Array:
    if hasattr(value, "mask") and isinstance(value, np.ma.MaskedArray):
        raise TypeError(f"CSRMatrix: {name} is a masked array, and its mask would be lost")
    if hasattr(value, "__dask_graph__"):
        raise TypeError(f"CSRMatrix: {name} is a Dask array; call its compute() first")
    vector: Array = array_module(value).array(value)
    if vector.ndim != 1:
        _refuse(f"{name} must be a vector, but has shape {vector.shape}")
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


def _checked_copies(
    indptr: ArrayLike, indices: ArrayLike, values: ArrayLike, shape: tuple[int, ...]
) -> tuple[Array, Array, Array]:
    """Copy, then check all but the order of each row's columns. No later edit can slip by."""
    starts, columns = _integer_copy("indptr", indptr), _integer_copy("indices", indices)
    data = _values_copy(values)
    if len({array_module(array) for array in (starts, columns, data)}) > 1:
        raise TypeError("CSRMatrix: indptr, indices and values must be on one device")
    count, rows, width = len(data), math.prod(shape[:-1]), shape[-1]
    if len(columns) != count:
        _refuse(f"indices has length {len(columns)}, but values has length {count}")
    if len(starts) != rows + 1:
        _refuse(f"indptr must have length {rows + 1} for shape {shape}, but has {len(starts)}")
    if starts[0] != 0 or starts[-1] != count:
        _refuse(
            f"indptr must go from 0 to the number of values ({count}), "
            f"but goes from {starts[0]} to {starts[-1]}"
        )
    falls = starts[1:] < starts[:-1]
    if falls.any():
        at = int(falls.argmax()) + 1
        _refuse(f"indptr must be sorted, but indptr[{at}] = {starts[at]} follows {starts[at - 1]}")
    if count and (columns.min() < 0 or int(columns.max()) >= width):
        at = int(((columns < 0) | (columns >= width)).argmax())
        _refuse(f"indices[{at}] = {columns[at]} is out of range for {width} columns")
    columns = columns.astype(column_dtype(width), copy=False)
    return starts.astype(np.int64, copy=False), columns, data


def _columns_increase(indptr: Array, indices: Array) -> bool:
    fine = array_module(indices).ones(len(indices) + 1, bool)
    fine[1:-1] = indices[1:] > indices[:-1]
    fine[indptr] = True
    return bool(fine.all())


def _coordinates(
    indptr: Array, indices: Array, shape: tuple[int, ...], entries: Array
) -> tuple[Array, ...]:
    """The position of the given entries along each axis."""
    rows = array_module(indptr).searchsorted(indptr, entries, side="right") - 1
    leading = divmod(rows, shape[1]) if len(shape) == 3 else (rows,)
    return (*leading, indices[entries])


def _sort_rows(
    indptr: Array, indices: Array, values: Array, shape: tuple[int, ...]
) -> tuple[Array, Array]:
    xp = array_module(indices)
    rows = xp.searchsorted(indptr, xp.arange(len(indices)), side="right")
    order = xp.lexsort(xp.stack([indices, rows]))
    indices = indices[order]
    repeats = xp.flatnonzero((indices[1:] == indices[:-1]) & (rows[1:] == rows[:-1]))[:1]
    if len(repeats):
        at = int(repeats[0])
        place = tuple(int(axis[0]) for axis in _coordinates(indptr, indices, shape, repeats))
        _refuse(
            f"indices[{order[at]}] and indices[{order[at + 1]}] both name the position {place}: "
            "add up repeated entries first, or pass a SciPy matrix, whose repeats are added"
        )
    return indices, values[order]
