"""A CSR matrix made of tensors, through whose values gradients flow."""

import math
from collections.abc import Sequence
from typing import Any

import torch

from opwright_runtime._adapters.torch.tensors import to_array, to_output, to_tensor
from opwright_runtime._csr import CSRMatrix


class TensorCSR:
    """What an op returns in place of a `CSRMatrix` when it is called with tensors."""

    def __init__(self, parts: Sequence[torch.Tensor]) -> None:
        # The last has no elements, and is there for its shape, which a tracer can follow.
        self.values, self.indptr, self.indices, self._outline = parts

    @property
    def _parts(self) -> list[torch.Tensor]:
        return [self.values, self.indptr, self.indices, self._outline]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._outline.shape[:-1])

    @property
    def dtype(self) -> torch.dtype:
        return self.values.dtype

    @property
    def nnz(self) -> int:
        count: int = self.values.shape[0]
        return count

    def with_values(self, values: torch.Tensor) -> "TensorCSR":
        """The same positions, with other values."""
        return TensorCSR([values, self.indptr, self.indices, self._outline])

    def _coordinates(self) -> list[torch.Tensor]:
        entries = torch.arange(self.nnz, device=self.indptr.device)
        rows = torch.searchsorted(self.indptr, entries, right=True) - 1
        height = self.shape[-2]
        leading = [rows // height, rows % height] if len(self.shape) == 3 else [rows]
        return [*leading, self.indices.long()]

    def to_torch(self) -> torch.Tensor:
        """A sparse COO tensor, through which gradients flow."""
        positions = torch.stack(self._coordinates())
        return torch.sparse_coo_tensor(
            positions, self.values, self.shape, check_invariants=True, is_coalesced=True
        )

    def to_scipy(self) -> Any:
        if self.values.requires_grad:
            raise RuntimeError("the values need a gradient; use with_values(values.detach())")
        return to_matrix([part.cpu() for part in self._parts]).to_scipy()

    def __repr__(self) -> str:
        return f"<TensorCSR {'x'.join(map(str, self.shape))}, values={self.values!r}>"


def outline(shape: Sequence[int], like: torch.Tensor) -> torch.Tensor:
    return like.new_empty((*shape, 0), dtype=torch.bool)


def parts_of(value: Any, *, copy: bool = False) -> Any:
    """The four tensors of a sparse matrix in any form. Anything else stays as it is."""
    if isinstance(value, TensorCSR):
        return value._parts
    if isinstance(value, torch.Tensor) and value.layout != torch.strided:
        return _from_sparse_tensor(value)
    matrix = value if isinstance(value, CSRMatrix) else CSRMatrix.__opaque_accept__(value)
    if matrix is NotImplemented:
        return value
    parts = [to_tensor(x, copy=copy) for x in (matrix.values, matrix.indptr, matrix.indices)]
    return [*parts, outline(matrix.shape, parts[1])]


def _from_sparse_tensor(tensor: torch.Tensor) -> list[torch.Tensor]:
    if tensor.dense_dim() or tensor.dim() not in (2, 3):
        raise ValueError("a sparse tensor must have 2 or 3 dimensions, all of them sparse")
    if tensor.layout == torch.sparse_csr and tensor.dim() == 2:
        parts = [tensor.values(), tensor.crow_indices().long(), tensor.col_indices()]
    else:
        entries = tensor.to_sparse_coo().coalesce()
        *batch, rows, columns = entries.indices()
        rows = batch[0] * tensor.shape[1] + rows if batch else rows
        starts = torch.arange(math.prod(tensor.shape[:-1]) + 1, device=tensor.device)
        parts = [entries.values(), torch.searchsorted(rows.contiguous(), starts), columns]
    return [*parts, outline(tensor.shape, parts[1])]


def to_matrix(parts: Sequence[torch.Tensor]) -> CSRMatrix:
    """Check and copy, since anyone may have written to a tensor."""
    values, indptr, indices = map(to_array, parts[:3])
    matrix = CSRMatrix(indptr, indices, values, parts[3].shape[:-1])
    if (matrix.indices != indices).any():
        raise ValueError("the columns in each row of a sparse CSR tensor must increase")
    return matrix


def from_matrix(matrix: CSRMatrix) -> list[torch.Tensor]:
    parts = [to_output(array.copy()) for array in (matrix.values, matrix.indptr, matrix.indices)]
    return [*parts, outline(matrix.shape, parts[1])]
