"""The matrix itself."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn, Self, SupportsIndex, final

import numpy as np
from numpy.typing import ArrayLike

from opwright_runtime import _adapters  # noqa: F401  (They are what `foreign.owner` finds.)
from opwright_runtime._core import foreign, opaque
from opwright_runtime._core.devices import Array, array_module, to_host
from opwright_runtime._csr import checks, conversions

_SHOWN_ENTRIES = 6


@final
class CSRMatrix:
    """An immutable sparse matrix in compressed sparse row form, or a batch of them.

    Row `i` stores `values[indptr[i]:indptr[i + 1]]` at the columns
    `indices[indptr[i]:indptr[i + 1]]`. A batch is stored as its matrices stacked into one tall
    matrix, so row `i` of matrix `b` is row `b * rows + i`. The arguments are checked and copied.
    Made of CuPy arrays, it lives on their GPU. With PyTorch's or JAX's `values` it is made of
    that library's arrays, and gradients flow to them.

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

    __module__ = __name__.removesuffix("._csr.matrix")  # where pickles look for it
    __slots__ = ("__opaque_constant__", "__weakref__", "_indices", "_indptr", "_shape", "_values")
    __opaque_constant__: bool  # It holds arrays of its own, which have been checked.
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
        arrays = [indptr, indices, values]
        adapter = foreign.owner(arrays)
        if adapter is not None and hasattr(adapter, "convert"):
            return cls._of_foreign(adapter, arrays, tuple(shape))
        sizes = checks.checked_shape(shape)
        starts, columns, data = checks.checked_copies(indptr, indices, values, sizes)
        if not checks.columns_increase(starts, columns):
            columns, data = checks.sort_rows(starts, columns, data, sizes)
        return cls.adopt(starts, columns, data, sizes)

    @classmethod
    def from_scipy(cls, matrix: Any) -> Self:
        """Copy a SciPy sparse array or matrix of any format, and add up its repeated entries."""
        parts = conversions.from_scipy(matrix)
        if parts is None:
            kind = type(matrix).__name__
            raise TypeError(f"CSRMatrix: from_scipy takes a SciPy sparse array, but got {kind}")
        return cls.adopt(*parts)

    @classmethod
    def _of_foreign(cls, adapter: foreign.Holder, arrays: list[Any], shape: Any) -> Self:
        like = [x for x in arrays if adapter.owns(x)]
        if not like:
            raise TypeError("CSRMatrix: it takes vectors, and not lists of them; stack the items")
        indptr, indices, values = arrays
        starts, columns = _known(indptr), _known(indices)
        if starts is None or columns is None or not adapter.runs_numpy():
            # The call that reads it will check it.
            converted = [adapter.convert(x, like[0]) for x in (values, indptr, indices)]
            return cls.__opaque_from_arrays__(converted, shape)
        if not adapter.owns(values):
            return cls(starts, columns, values, shape)
        places = np.arange(_foreign_vector(values).shape[0])
        pattern = cls(starts, columns, places, shape)
        if (pattern._values != places).any():
            values = values[pattern._values.copy()]
        elif not getattr(values, "requires_grad", True):
            values = values.clone()  # Trainable ones are shared, so that each step is seen.
        return pattern.with_values(values)

    @classmethod
    def adopt(cls, indptr: Array, indices: Array, values: Array, shape: Iterable[int]) -> Self:
        """For kernels: wrap arrays with no check and no copy.

        They must be valid, with increasing columns in each row, and never be written to again.
        """
        matrix = object.__new__(cls)
        sizes = tuple(map(int, shape))
        xp = array_module(values)
        object.__setattr__(matrix, "_shape", sizes)
        object.__setattr__(matrix, "__opaque_constant__", True)
        for name, array, dtype in (
            ("_indptr", indptr, np.int64),
            ("_indices", indices, checks.column_dtype(sizes[-1])),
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

    def with_values(self, values: ArrayLike) -> Self:
        """The same positions with other values, of any dtype, in the order of `values`.

        They are copied, unless they are PyTorch's or JAX's. The positions are shared.
        """
        adapter = foreign.owner([values])
        if not hasattr(adapter, "convert"):
            if not self.__opaque_constant__:
                return type(self)(self._indptr, self._indices, values, self._shape)
            return self.adopt_values(checks.checked_values(values, self._indices))
        given = _foreign_vector(values)
        old, indptr, indices = adapter.convert(self, given).__opaque_arrays__()
        count, stored = given.shape[0], old.shape[0]
        if type(count) is type(stored) is int and count != stored:  # A symbol may have no value.
            checks.refuse(f"values has length {count}, but {stored} entries are stored")
        return self.__opaque_from_arrays__([given, indptr, indices], self._shape)

    def __opaque_arrays__(self) -> Sequence[Any]:
        return self.values, self.indptr, self.indices

    @classmethod
    def __opaque_from_arrays__(cls, arrays: Sequence[Any], shape: tuple[int, ...]) -> Self:
        matrix = object.__new__(cls)
        object.__setattr__(matrix, "_values", arrays[0])
        object.__setattr__(matrix, "_indptr", arrays[1])
        object.__setattr__(matrix, "_indices", arrays[2])
        object.__setattr__(matrix, "_shape", tuple(shape))
        object.__setattr__(matrix, "__opaque_constant__", False)
        return matrix

    @classmethod
    def __opaque_layout__(
        cls, shape: tuple[int, ...], dtype: str | None, stored: int | None
    ) -> Sequence[tuple[tuple[int | None, ...], str]]:
        starts, index = math.prod(shape[:-1]) + 1, checks.column_dtype(shape[-1]).__name__
        return [((stored,), dtype or "float64"), ((starts,), "int64"), ((stored,), index)]

    @classmethod
    def __opaque_accept__(cls, value: Any) -> Any:
        if type(value) is cls and value.__opaque_constant__:
            return value
        # Another package's copy of the runtime has a class of its own.
        if type(value).__name__ == cls.__name__ and opaque.is_made_of_arrays(type(value)):
            values, indptr, indices = arrays = value.__opaque_arrays__()
            if foreign.owner(arrays):
                return cls.__opaque_from_arrays__(arrays, value.shape)
            # Anyone may have written to these. Sorting them would part them from their gradient.
            shape = checks.checked_shape(value.shape)
            starts, columns, data = checks.checked_copies(indptr, indices, values, shape)
            if not checks.columns_increase(starts, columns):
                checks.refuse("the columns in each row of a matrix of tensors must increase")
            return cls.adopt(starts, columns, data, shape)
        if parts := conversions.from_scipy(value):
            return cls.adopt(*parts)
        if parts := conversions.from_torch(value):
            return cls.__opaque_from_arrays__([parts[2], parts[0], parts[1]], parts[3])
        return NotImplemented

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
        count: int = self._values.shape[-1]
        return count

    @property
    def indptr(self) -> Array:
        """Where each row starts, and then the number of entries. Read-only, int64."""
        return self._indptr.view() if self.__opaque_constant__ else self._indptr

    @property
    def indices(self) -> Array:
        """The column of each entry, increasing along a row. Read-only; int32 if all would fit."""
        return self._indices.view() if self.__opaque_constant__ else self._indices

    @property
    def values(self) -> Array:
        """The value of each entry, in row-major order. Read-only."""
        return self._values.view() if self.__opaque_constant__ else self._values

    def to_scipy(self) -> Any:
        """Copy into a `scipy.sparse.csr_array`, or a batch into a `coo_array` of rank 3.

        SciPy has no half precision, so those values become float32, which holds them exactly.
        """
        if getattr(self._values, "requires_grad", False):
            raise RuntimeError("the values need a gradient; use with_values(values.detach())")
        return conversions.to_scipy(*self._on_host(), self._shape)

    def to_torch(self) -> Any:
        """A sparse COO tensor, through which gradients flow."""
        import torch

        matrix, like = self, torch.empty(0)
        if not isinstance(self._values, torch.Tensor):
            matrix = foreign.owner([like]).convert(self.adopt(*self._on_host(), self._shape), like)
        return conversions.to_torch(*matrix._parts(), self._shape)

    def _parts(self) -> tuple[Any, Any, Any]:
        return self._indptr, self._indices, self._values

    def _on_host(self) -> tuple[Array, Array, Array]:
        """Valid NumPy arrays."""
        indptr, indices, values = map(_known, self._parts())
        if indptr is None or indices is None or values is None:
            raise TypeError("CSRMatrix: its arrays are being traced, so they have no values yet")
        if self.__opaque_constant__:
            return indptr, indices, values
        unchecked = self.__opaque_from_arrays__([values, indptr, indices], self._shape)
        checked: Self = self.__opaque_accept__(unchecked)
        return checked._parts()

    def _coordinates(self, entries: Array) -> tuple[Array, ...]:
        return checks.coordinates(self._indptr, self._indices, self._shape, entries)

    def __repr__(self) -> str:
        if not self.__opaque_constant__:
            return f"<CSRMatrix {'x'.join(map(str, self._shape))}, values={self._values!r}>"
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


def _known(value: Any) -> Any:
    """What a caller passed, on the host; or None if it is being traced."""
    if isinstance(value, (list, tuple)):
        return None if foreign.owner([value]) else value
    adapter = foreign.owner([value])
    return to_host(value) if adapter is None else adapter.to_numpy(value)


def _foreign_vector(values: Any) -> Any:
    if len(getattr(values, "shape", ())) != 1:
        checks.refuse("values must be one vector; stack its items first")
    return values


def _sealed(array: Array) -> Array:
    """A read-only view that, unlike a plain one, cannot be made writable again."""
    if not isinstance(array, np.ndarray):
        return array
    if isinstance(array.base, memoryview) and array.base.readonly:
        return array
    return np.frombuffer(array.view(np.uint8).data.toreadonly(), array.dtype)
