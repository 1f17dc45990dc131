"""Sparse tensors in coordinate form, sets, and counting."""

from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike

from benchmarks.workload import (
    GROWTH,
    Args,
    Array,
    Call,
    Prepare,
    Workload,
    distinct,
    floats,
    grown_side,
    to_torch,
)

Rng = np.random.Generator
Make = Callable[[Rng], Args]

ENTRIES = 1_000_000 * GROWTH
SQUARE = (100_000 * GROWTH,) * 2
# A shape whose dense form is small enough to be an input or a result.
SMALL = (grown_side(2_000),) * 2
BATCH = 10_000 * GROWTH  # of sets
INPUT = ("input_indices", "input_values", "input_shape")
PLAIN = ("indices", "values", "shape")


def _names(prefix: str) -> tuple[str, ...]:
    return tuple(f"{prefix}_{name}" for name in PLAIN)


def _pattern(rng: Rng, shape: tuple[int, ...], nnz: int = ENTRIES) -> Array:
    cells = distinct(rng.integers(0, np.prod(shape), nnz))
    return np.stack(np.unravel_index(cells, shape), axis=1)


def _tensor(
    rng: Rng,
    names: tuple[str, ...],
    shape: tuple[int, ...] = SQUARE,
    *,
    shuffled: bool = False,
    dtype: DTypeLike = np.float32,
) -> Args:
    indices = _pattern(rng, shape)
    if shuffled:
        indices = indices[rng.permutation(len(indices))]
    parts = indices, floats(rng, len(indices), dtype=dtype), np.array(shape)
    return dict(zip(names, parts, strict=True))


def _pair(rng: Rng, shape: tuple[int, ...] = SQUARE, dtype: DTypeLike = np.float32) -> Args:
    return _tensor(rng, _names("a"), shape, dtype=dtype) | _tensor(
        rng, _names("b"), shape, dtype=dtype
    )


def _add(shape: tuple[int, ...] = SQUARE, dtype: Any = np.float32, thresh: float = 0) -> Make:
    return lambda rng: _pair(rng, shape, dtype) | {"thresh": dtype(thresh)}


def _reorder(shape: tuple[int, ...] = SQUARE, shuffled: bool = True) -> Make:
    return lambda rng: _tensor(rng, INPUT, shape, shuffled=shuffled)


def _matmul(
    width: int = 64, dtype: DTypeLike = np.float32, shuffled: bool = False, **attrs: bool
) -> Make:
    def make(rng: Rng) -> Args:
        shape = (width, SQUARE[0]) if attrs.get("adjoint_b") else (SQUARE[0], width)
        a = _tensor(rng, _names("a"), shuffled=shuffled, dtype=dtype)
        return a | {"b": floats(rng, *shape, dtype=dtype)} | attrs

    return make


def _dense_sets(
    count: int = BATCH, length: int = 64, span: int = 300, operation: str = "intersection"
) -> Make:
    def make(rng: Rng) -> Args:
        set1, set2 = rng.integers(0, span, (2, count, length))
        return {"set1": set1, "set2": set2, "set_operation": operation}

    return make


def _string_sets(rng: Rng) -> Args:
    args = _dense_sets()(rng)
    return args | {name: _words(300)[args[name]] for name in ("set1", "set2")}


def _words(count: int) -> Array:
    return np.array([b"word%d" % number for number in range(count)], object)


def _sparse_sets(rng: Rng, prefix: str, nnz: int = ENTRIES // 2, span: int = 100_000) -> Args:
    shape = (BATCH, 1_000)
    indices = _pattern(rng, shape, nnz)
    parts = indices, rng.integers(0, span, len(indices)), np.array(shape)
    return dict(zip(_names(prefix), parts, strict=True))


def _dense_and_sparse_sets(rng: Rng) -> Args:
    set1 = rng.integers(0, 100_000, (BATCH, 50))
    return {"set1": set1, "set_operation": "union"} | _sparse_sets(rng, "set2")


def _two_sparse_sets(rng: Rng) -> Args:
    return _sparse_sets(rng, "set1") | _sparse_sets(rng, "set2") | {"set_operation": "a-b"}


def _add_grad(rng: Rng) -> Args:
    union = _pattern(rng, SQUARE)
    draws = rng.random(len(union))
    return {
        "backprop_val_grad": floats(rng, len(union)),
        "a_indices": union[draws < 0.6],
        "b_indices": union[draws > 0.4],
        "sum_indices": union,
    }


def _concat(axis: int) -> Make:
    def make(rng: Rng) -> Args:
        indices = [_pattern(rng, SQUARE, ENTRIES // 2) for _ in range(2)]
        values = [floats(rng, len(each)) for each in indices]
        shapes = [np.array(SQUARE)] * 2
        return {"indices": indices, "values": values, "shapes": shapes, "concat_dim": axis}

    return make


def _cwise(rng: Rng) -> Args:
    return _tensor(rng, _names("sp"), SMALL) | {"dense": 2 + rng.random(SMALL, np.float32)}


def _fill(rng: Rng) -> Args:
    tensor = _tensor(rng, ("indices", "values", "dense_shape"), (ENTRIES // 2, 1_000))
    return tensor | {"default_value": np.float32(0)}


def _fill_grad(rng: Rng) -> Args:
    old_places = np.flatnonzero(rng.random(ENTRIES) < 0.9)
    return {"reverse_index_map": old_places, "grad_values": floats(rng, ENTRIES)}


def _reduce(axis: int) -> Make:
    return lambda rng: _tensor(rng, INPUT) | {"reduction_axes": np.array([axis], np.int32)}


def _reshape(rng: Rng) -> Args:
    shapes = {"input_shape": np.array(SQUARE), "new_shape": np.array([1_000, 500, -1])}
    return {"input_indices": _pattern(rng, SQUARE)} | shapes


def _slice(rng: Rng) -> Args:
    return _tensor(rng, PLAIN) | {
        "start": np.array(SQUARE) // 10,
        "size": np.array(SQUARE) * 7 // 10,
    }


def _slice_grad(rng: Rng) -> Args:
    indices, start = _pattern(rng, SQUARE), np.array(SQUARE) // 5
    kept = indices[(indices >= start).all(axis=1)] - start
    return {
        "backprop_val_grad": floats(rng, len(kept)),
        "input_indices": indices,
        "input_start": start,
        "output_indices": kept,
    }


def _split(rng: Rng) -> Args:
    return _tensor(rng, PLAIN) | {"split_dim": np.int64(1), "num_split": 7}


def _dense_add(shuffled: bool) -> Make:
    return lambda rng: (
        _tensor(rng, _names("a"), SMALL, shuffled=shuffled) | {"b": floats(rng, *SMALL)}
    )


def _to_dense(rng: Rng) -> Args:
    tensor = _tensor(rng, ("sparse_indices", "sparse_values", "output_shape"), SMALL)
    return tensor | {"default_value": np.float32(0)}


def _dense_bincount(*shape: int, weighted: bool) -> Make:
    return lambda rng: {
        "input": rng.integers(0, 1_000, shape, dtype=np.int32),
        "size": np.int32(1_000),
        "weights": floats(rng, *shape if weighted else (0,)),
    }


def _sparse_bincount(rng: Rng) -> Args:
    tensor = _tensor(rng, ("indices", "weights", "dense_shape"), (ENTRIES // 1_000, 100_000))
    values = rng.integers(0, 1_000, len(tensor["indices"]), dtype=np.int32)
    return tensor | {"values": values, "size": np.int32(1_000)}


def _cross(rng: Rng) -> Args:
    shape = (ENTRIES // 20, 100)
    indices = _pattern(rng, shape, ENTRIES // 4)
    return {
        "indices": [indices],
        "values": [rng.choice(_words(1_000), len(indices))],
        "shapes": [np.array(shape)],
        "dense_inputs": [rng.integers(0, 1_000, (shape[0], 4))],
        "sep": b"_X_",
    }


def _torch_coo(args: Args, prefix: str, coalesced: bool) -> Any:
    import torch

    indices, values, shape = (args[name] for name in _names(prefix))
    parts = to_torch(indices.T.copy()), to_torch(values), shape.tolist()
    return torch.sparse_coo_tensor(*parts, is_coalesced=coalesced)


def _torch_add(args: Args) -> Call:
    a, b = (_torch_coo(args, prefix, coalesced=True) for prefix in "ab")
    return lambda: a + b


def _torch_reorder(args: Args) -> Call:
    coalesce: Call = _torch_coo(args, "input", coalesced=False).coalesce
    return coalesce


def _scipy_matmul(args: Args) -> Call:
    from scipy.sparse import coo_array

    coordinates = tuple(args["a_indices"].T.astype(np.int32, order="C"))
    a = coo_array((args["a_values"], coordinates), shape=tuple(args["a_shape"]))
    a, b = a.T if args.get("adjoint_a") else a, args["b"].T if args.get("adjoint_b") else args["b"]
    return lambda: a @ b


def _add_traffic(args: Args) -> int:
    return 2 * sum(args[name].nbytes for name in (*_names("a"), *_names("b")))


def _matmul_traffic(args: Args) -> int:
    rows = len(args["a_values"]) + int(args["a_shape"][0])
    return int(rows * args["b"][0].nbytes + args["a_indices"].nbytes + args["a_values"].nbytes)


_ADD, _REORDER, _MATMUL = "SparseAdd", "SparseReorder", "SparseTensorDenseMatMul"
_SETS = "DenseToDenseSetOperation"
_PEERS: dict[str, dict[str, Prepare]] = {
    _ADD: {"torch": _torch_add},
    _REORDER: {"torch": _torch_reorder},
    _MATMUL: {"scipy": _scipy_matmul},
}

_RACE = [
    Workload("set-intersection", "race", _SETS, _dense_sets()),
    Workload(
        "coo-dense-matmul", "race", _MATMUL, _matmul(), _PEERS[_MATMUL], traffic=_matmul_traffic
    ),
    Workload("coo-reorder", "race", _REORDER, _reorder(), _PEERS[_REORDER]),
    Workload("coo-add", "race", _ADD, _add(), _PEERS[_ADD], traffic=_add_traffic),
]

_SWEEP: dict[str, tuple[str, Make]] = {
    "set-union": (_SETS, _dense_sets(operation="union")),
    "set-wide-values": (_SETS, _dense_sets(span=2**62)),
    "set-one-giant": (_SETS, _dense_sets(1, ENTRIES // 2, 2**40)),
    "set-tiny": (_SETS, _dense_sets(ENTRIES // 4, 2, 2**20, "union")),
    "set-strings": (_SETS, _string_sets),
    "coo-add-float64": (_ADD, _add(dtype=np.float64)),
    "coo-add-overlapping": (_ADD, _add(SMALL)),
    "coo-add-rank-4": (_ADD, _add((300,) * 4)),
    "coo-reorder-huge-shape": (_REORDER, _reorder((10**9, 10**9))),
    "coo-reorder-rank-4": (_REORDER, _reorder((300,) * 4)),
    "coo-reorder-sorted": (_REORDER, _reorder(shuffled=False)),
    **{f"coo-matmul-width-{width}": (_MATMUL, _matmul(width)) for width in (1, 7, 33, 100, 300)},
    "coo-matmul-float64": (_MATMUL, _matmul(dtype=np.float64)),
    "coo-matmul-shuffled": (_MATMUL, _matmul(shuffled=True)),
    "coo-matmul-adjoint-a": (_MATMUL, _matmul(adjoint_a=True)),
    "coo-matmul-adjoint-b": (_MATMUL, _matmul(adjoint_b=True)),
}

# No peer but TensorFlow does these.
_SWEEP_OF_TENSORFLOW: dict[str, tuple[str, Make]] = {
    "coo-add-thresh": (_ADD, _add(SMALL, thresh=0.5)),
    "coo-matmul-float16": (_MATMUL, _matmul(dtype=np.float16)),
    "coo-matmul-bfloat16": (_MATMUL, _matmul(dtype=ml_dtypes.bfloat16)),
    "coo-concat-rows": ("SparseConcat", _concat(0)),
    "coo-sum-columns": ("SparseReduceSum", _reduce(0)),
    "coo-dense-add-shuffled": ("SparseTensorDenseAdd", _dense_add(shuffled=True)),
    "bincount-weighted": ("DenseBincount", _dense_bincount(ENTRIES, weighted=True)),
    "bincount-rows": ("DenseBincount", _dense_bincount(1_000, 1_000, weighted=False)),
}

_OPS: dict[str, Make] = {
    _SETS: _dense_sets(length=50, span=100_000, operation="union"),
    "DenseToSparseSetOperation": _dense_and_sparse_sets,
    "SparseToSparseSetOperation": _two_sparse_sets,
    "SetSize": lambda rng: _sparse_sets(rng, "set", ENTRIES),
    _ADD: _add(),
    "SparseAddGrad": _add_grad,
    "SparseConcat": _concat(1),
    **{f"SparseDenseCwise{name}": _cwise for name in ("Add", "Div", "Mul")},
    "SparseFillEmptyRows": _fill,
    "SparseFillEmptyRowsGrad": _fill_grad,
    **{f"SparseReduce{name}": _reduce(1) for name in ("Max", "MaxSparse", "Sum", "SumSparse")},
    _REORDER: _reorder(),
    "SparseReshape": _reshape,
    "SparseSlice": _slice,
    "SparseSliceGrad": _slice_grad,
    "SparseSoftmax": lambda rng: _tensor(rng, _names("sp")),
    "SparseSparseMaximum": _pair,
    "SparseSparseMinimum": _pair,
    "SparseSplit": _split,
    "SparseTensorDenseAdd": _dense_add(shuffled=False),
    _MATMUL: _matmul(),
    "SparseToDense": _to_dense,
    "SparseBincount": _sparse_bincount,
    "DenseBincount": _dense_bincount(ENTRIES, weighted=False),
    "SparseCrossV2": _cross,
}

WORKLOADS = [
    *_RACE,
    *(Workload(name, "sweep", op, make, _PEERS.get(op, {})) for name, (op, make) in _SWEEP.items()),
    *(Workload(name, "sweep", op, make) for name, (op, make) in _SWEEP_OF_TENSORFLOW.items()),
    *(Workload(op, "ops", op, make, _PEERS.get(op, {})) for op, make in _OPS.items()),
]
