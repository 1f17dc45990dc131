"""Between the arrays of a CSR matrix and the sparse types of SciPy and PyTorch."""

import math
import sys
from typing import Any, TypeAlias

import numpy as np

from opwright_runtime._csr import checks

Parts: TypeAlias = tuple[Any, Any, Any, tuple[int, ...]]  # indptr, indices, values and shape

_HALVES = ("float16", "bfloat16")


def from_scipy(value: Any) -> Parts | None:
    """Valid copies, with repeated entries added up."""
    sparse = sys.modules.get("scipy.sparse")
    if sparse is None or not sparse.issparse(value):
        return None
    shape = checks.checked_shape(value.shape)
    stacked = (math.prod(shape[:-1]), shape[-1])
    if value.format != "csr":
        entries = value.tocoo()
        *leading, columns = entries.coords
        rows = np.ravel_multi_index(leading, shape[:-1]) if leading[1:] else leading[0]
        value = sparse.csr_array((entries.data, (rows, columns)), shape=stacked)
    # SciPy allows spare room after the last row, and its flags go stale under edits.
    used = slice(value.indptr[-1])
    starts, columns, data = checks.checked_copies(
        value.indptr, value.indices[used], value.data[used], shape
    )
    if not checks.columns_increase(starts, columns):
        summed = sparse.csr_array((data, columns, starts), shape=stacked)
        summed.sum_duplicates()
        starts, columns, data = summed.indptr, summed.indices, summed.data
    return starts, columns, data, shape


def to_scipy(indptr: Any, indices: Any, values: Any, shape: tuple[int, ...]) -> Any:
    from scipy import sparse

    index = checks.column_dtype(max(len(values), *shape))
    values = values.astype(np.float32 if values.dtype.name in _HALVES else values.dtype)
    if len(shape) == 3:
        places = checks.coordinates(indptr, indices, shape, np.arange(len(values)))
        return sparse.coo_array((values, [x.astype(index) for x in places]), shape=shape)
    return sparse.csr_array((values, indices.astype(index), indptr.astype(index)), shape=shape)


def from_torch(tensor: Any) -> Parts | None:
    """Tensors, through whose values gradients flow."""
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(tensor, torch.Tensor) or tensor.layout == torch.strided:
        return None
    shape = tuple(tensor.shape)
    if tensor.dense_dim() or len(shape) not in (2, 3):
        raise ValueError("a sparse tensor must have 2 or 3 dimensions, all of them sparse")
    if tensor.layout == torch.sparse_csr and len(shape) == 2:
        return tensor.crow_indices().long(), tensor.col_indices(), tensor.values(), shape
    entries = tensor.to_sparse_coo().coalesce()
    *batch, rows, columns = entries.indices()
    rows = batch[0] * shape[1] + rows if batch else rows
    starts = torch.arange(math.prod(shape[:-1]) + 1, device=tensor.device)
    return torch.searchsorted(rows.contiguous(), starts), columns, entries.values(), shape


def to_torch(indptr: Any, indices: Any, values: Any, shape: tuple[int, ...]) -> Any:
    """From tensors."""
    torch = sys.modules["torch"]
    entries = torch.arange(values.shape[0], device=indptr.device)
    rows = torch.searchsorted(indptr, entries, right=True) - 1
    leading = [rows // shape[-2], rows % shape[-2]] if len(shape) == 3 else [rows]
    positions = torch.stack([*leading, indices.long()])
    return torch.sparse_coo_tensor(
        positions, values, shape, check_invariants=True, is_coalesced=True
    )
