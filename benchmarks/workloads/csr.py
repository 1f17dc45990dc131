"""CSR matrices: conversions, arithmetic, products and factoring."""

import math
import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

from benchmarks.workload import (
    GROWTH,
    Args,
    Array,
    Call,
    Coo,
    Prepare,
    Suite,
    Workload,
    distinct,
    floats,
    grown_side,
    to_torch,
    varied,
)

Make = Callable[[np.random.Generator], Args]


@dataclass(frozen=True)
class Case:
    """The sizes of a square matrix, or a batch of them, and its inputs for each kind of op."""

    side: int = 100_000 * GROWTH
    entries: int = 1_000_000 * GROWTH
    width: int = 64
    batch: tuple[int, ...] = ()
    dtype: Any = np.float32
    power_law: bool = False

    def matrix(self, rng: np.random.Generator) -> Coo:
        shape, stacked = (*self.batch, self.side, self.side), math.prod(self.batch) * self.side
        if self.power_law:
            rows = rng.permutation(stacked)[(rng.zipf(1.2, self.entries) - 1) % stacked]
        else:
            rows = rng.integers(0, stacked, self.entries)
        flat = distinct(rows * self.side + rng.integers(0, self.side, self.entries))
        indices = np.stack(np.unravel_index(flat, shape), axis=1)
        return Coo(indices, floats(rng, len(flat), dtype=self.dtype), np.array(shape))

    def dense(self, rng: np.random.Generator, transposed: bool = False) -> Array:
        shape = (self.width, self.side) if transposed else (self.side, self.width)
        return floats(rng, *self.batch, *shape, dtype=self.dtype)

    def typed(self, *names: str, **options: Any) -> Make:
        return lambda rng: (
            {name: self.matrix(rng) for name in names} | {"type": self.dtype} | options
        )


def _to_scipy(matrix: Coo) -> Any:
    """A batch becomes one matrix, with the others along its diagonal."""
    from scipy.sparse import csr_array

    *which, rows, columns = matrix.indices.T.astype(np.int32)
    *batch, side, _ = matrix.dense_shape.tolist()
    first = which[0] * side if batch else 0
    shape = (math.prod(batch) * side,) * 2
    return csr_array((matrix.values, (first + rows, first + columns)), shape=shape)


def _to_torch_csr(matrix: Coo) -> Any:
    import torch

    pattern = _to_scipy(replace(matrix, values=np.ones(len(matrix.values), np.float32)))
    parts = map(to_torch, (pattern.indptr, pattern.indices, matrix.values))
    return torch.sparse_csr_tensor(*parts, pattern.shape)


def _to_torch_coo(matrix: Coo) -> Any:
    import torch

    parts = to_torch(matrix.indices.T.copy()), to_torch(matrix.values)
    return torch.sparse_coo_tensor(*parts, matrix.dense_shape.tolist(), is_coalesced=True)


def _stacked(dense: Array) -> Array:
    return dense.reshape(-1, dense.shape[-1])


def _peer_product(sparse: Callable[[Coo], Any], dense: Callable[[Array], Any]) -> Prepare:
    def prepare(args: Args) -> Call:
        def operand(name: str) -> Any:
            value = args[name]
            value = sparse(value) if isinstance(value, Coo) else dense(_stacked(value))
            if not args.get(f"transpose_{name}"):
                return value
            return value.t() if hasattr(value, "t") else value.T

        a, b = operand("a"), operand("b")
        return lambda: a @ b

    return prepare


_PRODUCT_PEERS = {
    "torch": _peer_product(_to_torch_csr, to_torch),
    "scipy": _peer_product(_to_scipy, np.asarray),
}


def _mkl_product(args: Args) -> Call:
    for library in Path(sys.prefix, "lib").glob("libmkl_rt.so*"):  # where pip puts it
        os.environ.setdefault("MKL_RT", str(library))
    from sparse_dot_mkl import dot_product_mkl

    a, b = _to_scipy(args["a"]), _to_scipy(args["b"]) if isinstance(args["b"], Coo) else args["b"]
    return lambda: dot_product_mkl(a, b)


def _graphblas_product(args: Args) -> Call:
    import graphblas

    a, b = graphblas.io.from_scipy_sparse(_to_scipy(args["a"])), args["b"]
    if isinstance(b, Coo):
        b = graphblas.io.from_scipy_sparse(_to_scipy(b))
    elif b.shape[1] == 1:
        b = graphblas.Vector.from_dense(b[:, 0])
    else:
        b = graphblas.Matrix.from_dense(b)
    return lambda: (a @ b).new().wait()


def _with_specialists(workload: Workload) -> Workload:
    specialists = {"sparse_dot_mkl": _mkl_product, "graphblas": _graphblas_product}
    return replace(workload, peers={**workload.peers, **specialists}, in_tensorflow=False)


def _times_dense(name: str, suite: Suite, case: Case, **options: bool) -> Workload:
    def make(rng: np.random.Generator) -> Args:
        return {"a": case.matrix(rng), "b": case.dense(rng, "transpose_b" in options)} | options

    def traffic(args: Args) -> int:
        a, b = args["a"], args["b"]
        return int(len(a.values) * (4 + b.itemsize) + 2 * b.nbytes)

    measured = traffic if suite == "race" else None
    return Workload(name, suite, "SparseMatrixMatMul", make, _PRODUCT_PEERS, traffic=measured)


def _times_sparse(name: str, suite: Suite, case: Case, **options: bool) -> Workload:
    make = case.typed("a", "b", **options)
    return Workload(name, suite, "SparseMatrixSparseMatMul", make, _PRODUCT_PEERS)


def _torch_sampled(args: Args) -> Call:
    import torch

    # PyTorch has no half-precision kernel, so it is given float32.
    a, b = (to_torch(_stacked(each)) for each in (args["a"], args["b"].swapaxes(-1, -2)))
    wide = torch.promote_types(a.dtype, torch.float32)
    pattern, a, b = _to_torch_csr(args["pattern"]).to(wide), a.to(wide), b.to(wide).t()
    return lambda: torch.sparse.sampled_addmm(pattern, a, b, beta=0)


def _sampled(name: str, suite: Suite, case: Case, b_by_rows: bool = False) -> Workload:
    def make(rng: np.random.Generator) -> Args:
        b = case.dense(rng, transposed=True) if b_by_rows else case.dense(rng).swapaxes(-1, -2)
        return {
            "pattern": replace(case, dtype=np.float32).matrix(rng),
            "a": case.dense(rng),
            "b": b,
        }

    op = "SparseMatrixSampledMatMul"
    return Workload(name, suite, op, make, {"torch": _torch_sampled}, in_tensorflow=False)


def _torch_softmax(args: Args) -> Call:
    import torch

    logits = _to_torch_coo(args["logits"])
    return lambda: torch.sparse.softmax(logits, logits.dim() - 1)


def _filled_rows(matrix: Coo) -> tuple[Array, Array]:
    """The start and the length of each row that has entries."""
    indptr = np.unique(_to_scipy(matrix).indptr)
    return indptr[:-1], np.diff(indptr)


def _numpy_softmax(args: Args) -> Call:
    values, (starts, counts) = args["logits"].values, _filled_rows(args["logits"])

    def call() -> Any:
        powers = np.exp(values - np.repeat(np.maximum.reduceat(values, starts), counts))
        return powers / np.repeat(np.add.reduceat(powers, starts), counts)

    return call


def _softmax(name: str, suite: Suite, case: Case) -> Workload:
    peers = {"torch": _torch_softmax, "numpy": _numpy_softmax}
    return Workload(name, suite, "SparseMatrixSoftmax", case.typed("logits"), peers, False)


def _numpy_softmax_grad(args: Args) -> Call:
    p, g = args["softmax"].values, args["grad_softmax"].values
    starts, counts = _filled_rows(args["softmax"])
    return lambda: p * (g - np.repeat(np.add.reduceat(p * g, starts), counts))


def _scipy(function: Callable[..., Any], *names: str) -> dict[str, Prepare]:
    def prepare(args: Args) -> Call:
        operands = [_to_scipy(args[n]) if isinstance(args[n], Coo) else args[n] for n in names]
        return lambda: function(*operands)

    return {"scipy": prepare}


def _grid(side: int) -> Coo:
    """The five-point Laplacian of a square grid."""
    nodes = np.arange(side * side).reshape(side, side)
    pairs = [(nodes, nodes), (nodes[1:], nodes[:-1]), (nodes[:, 1:], nodes[:, :-1])]
    lower = np.concatenate([np.stack([i.ravel(), j.ravel()], axis=1) for i, j in pairs])
    indices = np.unique(np.concatenate([lower, lower[:, ::-1]]), axis=0)
    values = np.where(indices[:, 0] == indices[:, 1], 4.0, -1.0)
    return Coo(indices, values, np.array([nodes.size] * 2))


def _dissected(nodes: Array) -> Array:
    """Order a grid's nodes with each separating line after its two halves."""
    if nodes.size <= 4:
        return nodes.ravel()
    nodes = nodes if nodes.shape[0] >= nodes.shape[1] else nodes.T
    middle = len(nodes) // 2
    halves = _dissected(nodes[:middle]), _dissected(nodes[middle + 1 :])
    return np.concatenate([*halves, nodes[middle]])


def _sweep() -> Iterator[Workload]:
    base = Case(side=50_000, entries=500_000)
    cases = {f"width-{width}": replace(base, width=width) for width in (1, 7, 33, 100, 300)}
    shapes = {
        "float64": replace(base, dtype=np.float64),
        "batched": replace(base, side=500, batch=(100,)),
        "power-law": replace(base, power_law=True),
        "short-rows": replace(base, side=500_000, width=16),
        "long-rows": replace(base, side=2000),
    }
    for label, case in (cases | shapes).items():
        yield _times_dense(f"csr-dense-{label}", "sweep", case)
        yield _times_dense(f"csr-dense-transposed-{label}", "sweep", case, transpose_a=True)
        yield _sampled(f"csr-sampled-{label}", "sweep", case)
    for dtype in (np.float16, ml_dtypes.bfloat16):
        yield _sampled(f"csr-sampled-{np.dtype(dtype).name}", "sweep", replace(base, dtype=dtype))
    yield _sampled("csr-sampled-b-by-rows", "sweep", base, b_by_rows=True)
    for option in ("transpose_b", "transpose_output"):
        yield _times_dense(f"csr-dense-{option.replace('_', '-')}", "sweep", base, **{option: True})
    for label, case in shapes.items():
        yield _softmax(f"csr-softmax-{label}", "sweep", case)
        yield _times_sparse(f"csr-csr-{label}", "sweep", replace(case, entries=250_000))
    for option in ("transpose_a", "transpose_b"):
        name = f"csr-csr-{option.replace('_', '-')}"
        yield _times_sparse(name, "sweep", Case(30_000, 300_000), **{option: True})


def _against_specialists() -> Iterator[Workload]:
    vector, sparse = Case(300_000, 5_000_000, width=1), Case(30_000, 300_000)
    yield _times_dense("csr-vector", "specialists", vector)
    yield _times_dense("csr-dense", "specialists", Case())
    yield _times_sparse("csr-csr", "specialists", sparse)
    for label, case in {
        "small": replace(vector, side=3000, entries=30_000),
        "cached": replace(vector, side=30_000, entries=500_000),
        "short-rows": replace(vector, side=1_000_000, entries=3_000_000),
        "long-rows": replace(vector, side=10_000),
        "float64": replace(vector, dtype=np.float64),
        "power-law": replace(vector, power_law=True),
    }.items():
        build = partial(_times_dense, f"mkl-vector-{label}", "sweep")
        yield varied(build, case, "side", "entries") if label == "small" else build(case)
    for label, case in {
        "small": Case(2000, 10_000),
        "short-rows": Case(300_000, 900_000),
        "long-rows": Case(5000, 150_000),
        "float64": replace(sparse, dtype=np.float64),
    }.items():
        build = partial(_times_sparse, f"mkl-csr-{label}", "sweep")
        yield varied(build, case, "side", "entries") if label == "small" else build(case)


def _each_op() -> Iterator[Workload]:
    case, small, batched = (
        Case(),
        Case(side=grown_side(3000)),
        Case(side=1000, batch=(100 * GROWTH,)),
    )
    half = np.float32(0.5)

    def from_dense(rng: np.random.Generator) -> Args:
        dense = floats(rng, small.side, small.side)
        return {"dense_input": dense, "indices": small.matrix(rng).indices}

    def factor(rng: np.random.Generator) -> Args:
        side = grown_side(180)
        order = _dissected(np.arange(side * side, dtype=np.int32).reshape(side, side))
        return {"input": _grid(side), "permutation": order, "type": np.float64}

    makers: dict[str, Make] = {
        "SparseTensorToCSRSparseMatrix": lambda rng: vars(case.matrix(rng)),
        "DenseToCSRSparseMatrix": from_dense,
        "CSRSparseMatrixToSparseTensor": case.typed("sparse_matrix"),
        "CSRSparseMatrixToDense": small.typed("sparse_input"),
        "CSRSparseMatrixComponents": case.typed("csr_sparse_matrix", index=np.int32(0)),
        "SparseMatrixNNZ": lambda rng: {"sparse_matrix": batched.matrix(rng)},
        "SparseMatrixTranspose": case.typed("input"),
        "SparseMatrixOrderingAMD": lambda rng: {"input": _grid(grown_side(450))},
        "SparseMatrixSparseCholesky": factor,
    }
    for op, make in makers.items():
        yield Workload(op, "ops", op, make)

    def add(rng: np.random.Generator) -> Args:
        return {"a": case.matrix(rng), "b": case.matrix(rng), "alpha": half, "beta": half}

    def softmax_grad(rng: np.random.Generator) -> Args:
        p = case.matrix(rng)
        g = replace(p, values=floats(rng, len(p.values)))
        return {"softmax": p, "grad_softmax": g, "type": case.dtype}

    def scipy_zeros(shape: Array) -> Any:
        from scipy.sparse import csr_array

        return csr_array(tuple(shape), dtype=np.float32)

    # On a CPU, TensorFlow runs none of these.
    others: dict[str, tuple[Make, dict[str, Prepare]]] = {
        "SparseMatrixAdd": (add, _scipy(lambda a, b: half * a + half * b, "a", "b")),
        "SparseMatrixMul": (
            lambda rng: {"a": case.matrix(rng), "b": half},
            _scipy(lambda a, b: a * b, "a", "b"),
        ),
        "SparseMatrixSoftmaxGrad": (softmax_grad, {"numpy": _numpy_softmax_grad}),
        "SparseMatrixZeros": (
            lambda rng: {"dense_shape": np.array([10**6 * GROWTH] * 2), "type": np.float32},
            _scipy(scipy_zeros, "dense_shape"),
        ),
    }
    for op, (make, peers) in others.items():
        yield Workload(op, "ops", op, make, peers, in_tensorflow=False)
    yield _softmax("SparseMatrixSoftmax", "ops", case)
    yield _times_dense("SparseMatrixMatMul", "ops", replace(case, width=16))
    yield _times_sparse("SparseMatrixSparseMatMul", "ops", Case(side=300_000 * GROWTH))
    yield _sampled("SparseMatrixSampledMatMul", "ops", case)


WORKLOADS = [
    _softmax("csr-softmax", "race", Case(50_000, 2_000_000)),
    _times_dense("csr-dense-matmul", "race", Case()),
    _times_sparse("csr-csr-matmul", "race", Case(30_000, 300_000)),
    *map(_with_specialists, _against_specialists()),
    *_sweep(),
    *_each_op(),
]
