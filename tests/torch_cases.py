"""A call of each op that has a gradient. A float or complex array is an input to differentiate."""

import itertools
import operator

import numpy as np

import opwright
from group_by_cases import group_by_cases
from op_cases import OPS, example_cases

_rng = np.random.default_rng(0)


def real(*shape):
    return _rng.uniform(0.5, 2, shape) * _rng.choice([-1, 1], shape)


def complex_(*shape):
    return real(*shape) + 1j * real(*shape)


class Matrix:
    """A CSR input, to be built from its values inside the function that is checked."""

    def __init__(self, values, positions=((1, 2), (0, 0), (0, 2), (1, 1)), shape=(2, 3)):
        self.values, self.positions, self.shape = values, np.array(positions), shape


def _flags(*names):
    return [
        dict(zip(names, x, strict=True))
        for x in itertools.product([False, True], repeat=len(names))
    ]


def _segment_cases():
    ordered, mixed = np.array([0, 0, 0, 2, 3]), np.array([3, 0, 2, 0, 0], np.int32)
    for name in ("Sum", "Mean", "Prod", "Max", "Min"):
        yield f"Segment{name}", {"data": real(5, 2), "segment_ids": ordered}
    for name in ("Sum", "Prod", "Max", "Min"):
        yield (
            f"Segment{name}V2",
            {"data": real(5, 2), "segment_ids": np.array([0, 0, 1, 2, 7]), "num_segments": 3},
        )
        ids = np.array([[1, -1], [0, 1]])
        yield (
            f"UnsortedSegment{name}",
            {"data": real(2, 2, 2), "segment_ids": ids, "num_segments": 2},
        )
    yield (
        "SegmentProd",
        {"data": np.array([0, 2, 3, 0, 0, 4.0]), "segment_ids": np.array([0, 0, 0, 1, 1, 1])},
    )
    yield "SegmentProd", {"data": complex_(5), "segment_ids": ordered}
    yield "UnsortedSegmentSum", {"data": real(2), "segment_ids": np.array(1), "num_segments": 2}
    for mode in ("sum", "mean", "prod", "max", "min", "var", "std"):
        by_id = {"segment_ids": mixed, "mode": mode, "num_segments": 5}
        yield (
            "SegmentReduce",
            {"data": real(2, 5), **by_id, "axis": -1, "fill_value": np.array(2.0)},
        )
        holes = real(7, 2)
        holes[[0, 6, 6], [0, 1, 0]] = np.nan
        ids = np.array([0, 0, 0, 0, 1, 1, 2])
        skipping = {"skip_nan": True, "ddof": 1, "fill_value": 0}
        yield "SegmentReduce", {"data": holes, "segment_ids": ids, "mode": mode, **skipping}
    yield "SegmentSoftmax", {"data": real(5, 2), "segment_ids": mixed}
    yield "SegmentSoftmax", {"data": real(5), "segment_ids": ordered * 10**12}
    yield "SegmentLogSumExp", {"data": real(5, 2), "segment_ids": mixed % 2, "num_segments": 2}
    yield from group_by_cases(real, complex_)


def _bag_cases():
    indices = np.array([3, 0, 3, 1, 0])
    lookups = {"indices": indices, "segment_ids": np.array([0, 0, 0, 2, 2], np.int32)}
    for name in ("SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN"):
        yield name, {"data": real(4, 2), **lookups}
        yield f"{name}WithNumSegments", {"data": real(4, 2), **lookups, "num_segments": 4}
        yield f"{name}Grad", {"grad": real(3, 2), **lookups, "output_dim0": 4}
        yield f"{name}GradV2", {"grad": real(3, 2), **lookups, "dense_output_dim0": 4}
    for mode in ("sum", "mean", "sqrtn", "max", "min"):
        bags = {
            "data": real(4, 2, 1),
            "indices": indices,
            "offsets": np.array([0, 3, 3, 5]),
            "mode": mode,
        }
        yield "EmbeddingBag", bags
        padded = {**bags, "indices": np.array([3, 0, 2, 1, 0]), "padding_index": 2}
        if mode in ("max", "min"):
            yield "EmbeddingBag", {**padded, "tie_gradient": "first"}
        else:
            yield "EmbeddingBag", {**bags, "weights": abs(real(5))}
            yield "EmbeddingBag", {**padded, "weights": abs(real(5, 2))}


def _message_cases():
    bags = {"indices": np.array([3, 0, 3, 1]), "offsets": np.array([0, 3, 3, 4]), "rows": 5}
    for mode in "sum", "mean", "sqrtn":
        yield "EmbeddingBagGrad", {"grad": real(3, 2), **bags, "mode": mode}
    sources, targets = np.array([3, 0, 3, 1, 0]), np.array([2, 0, 0, 2, 2], np.int32)
    ends = {"targets": targets, "num_targets": 4}
    edges = {**ends, "sources": sources}
    yield "AggregateMessages", {"data": complex_(4), "weights": complex_(5), **edges}
    yield "AggregateMessages", {"data": real(4, 2, 2, 1), "weights": real(5, 2), **edges}
    for mode in "sum", "mean":
        yield "AggregateMessages", {"data": real(4, 2), **edges, "mode": mode}
        yield "AggregateMessages", {"data": complex_(5), **ends, "mode": mode}
    scores = {"softmax": abs(real(5, 2)) + 0.1, "grad": real(5, 2)}
    yield "SegmentSoftmaxGrad", {**scores, "segment_ids": np.array([9, 0, -1, 9, 0])}
    pairs = {"a_indices": sources, "b_indices": targets}
    yield "PairedRowDot", {"a": complex_(4, 2), "b": complex_(3, 2), **pairs}
    yield "PairedRowDot", {"a": real(4, 2, 2), "b": real(3, 2, 2), **pairs, "widen": True}
    by_target = {"segment_ids": targets, "num_segments": 4}
    yield "SegmentExtreme", {"data": real(5), **by_target, "mode": "min"}
    yield "SegmentExtreme", {"data": real(5, 2, 2), **by_target, "mode": "max"}


def _coo_cases():
    positions = np.array([[1, 2], [0, 0], [0, 2], [1, 1]])
    for flags in _flags("adjoint_a", "adjoint_b"):
        b = complex_(2 if flags["adjoint_a"] else 3, 2)
        b = b.T if flags["adjoint_b"] else b
        a = {"a_indices": positions, "a_values": complex_(4), "a_shape": [2, 3]}
        yield "SparseTensorDenseMatMul", {**a, "b": b, **flags}
    deep = np.array([[1, 0, 2], [0, 1, 0], [0, 1, 2], [1, 0, 1], [0, 0, 0]])
    yield "SparseSoftmax", {"sp_indices": deep, "sp_values": real(5), "sp_shape": [2, 2, 3]}
    entries = {"indices": positions, "values": real(4)}
    yield "SparseSlice", {**entries, "shape": [2, 3], "start": [0, 1], "size": [2, 2]}
    yield "SparseFillEmptyRows", {**entries, "dense_shape": [3, 3], "default_value": np.array(1.0)}
    a = {"a_indices": positions, "a_values": real(4), "a_shape": [2, 3]}
    b = {"b_indices": np.array([[0, 1], [1, 1]]), "b_values": real(2), "b_shape": [2, 3]}
    yield "SparseAdd", {**a, **b, "thresh": 0.0}
    yield "SparseTensorToCSRSparseMatrix", {**entries, "dense_shape": [2, 3]}
    yield "DenseToCSRSparseMatrix", {"dense_input": real(2, 3), "indices": positions}


def _coo_layout_cases():
    positions, ordered = np.array([[1, 2], [0, 0], [0, 2], [1, 1]]), np.array([[0, 1], [1, 1]])
    repeated = np.array([[1, 2], [0, 0], [1, 2], [0, 1]])
    tensor = {"input_indices": repeated, "input_values": real(4), "input_shape": [2, 3]}
    yield "SparseReorder", tensor
    for kind in "", "Sparse":
        yield f"SparseReduceSum{kind}", {**tensor, "reduction_axes": [0, -1]}
        yield f"SparseReduceSum{kind}", {**tensor, "reduction_axes": 0, "keep_dims": True}
        yield f"SparseReduceMax{kind}", {**tensor, "input_indices": positions, "reduction_axes": -1}
    parts = {"indices": [positions, ordered], "values": [real(4), real(2)]}
    yield "SparseConcat", {**parts, "shapes": [[2, 3], [2, 2]], "concat_dim": -1}
    entries = {"indices": positions, "values": real(4), "shape": [2, 3]}
    yield "SparseSplit", {"split_dim": -1, **entries, "num_split": 2}
    dense = {"output_shape": [2, 3], "default_value": np.array(3.0), "validate_indices": False}
    yield "SparseToDense", {"sparse_indices": repeated, "sparse_values": np.array(2.0), **dense}
    yield "SparseToDense", {"sparse_indices": repeated, "sparse_values": real(4), **dense}
    kept = {"input_indices": positions, "input_start": [0, 1], "output_indices": ordered}
    yield "SparseSliceGrad", {"backprop_val_grad": real(2), **kept}
    yield "SparseFillEmptyRowsGrad", {"reverse_index_map": np.array([3, 0]), "grad_values": real(4)}
    sums = {"a_indices": repeated, "b_indices": ordered, "sum_indices": positions}
    yield "SparseAddGrad", {"backprop_val_grad": real(4), **sums}


def _coo_arithmetic_cases():
    positions, repeated = np.array([[1, 2], [0, 0], [1, 1]]), np.array([[1, 2], [0, 0], [1, 2]])
    a = {"a_indices": positions, "a_values": real(3), "a_shape": [2, 3]}
    b = {"b_indices": np.array([[0, 1], [1, 1]]), "b_values": real(2), "b_shape": [2, 3]}
    for name in "Maximum", "Minimum":
        yield f"SparseSparse{name}", {**a, **b}
    yield "SparseTensorDenseAdd", {**a, "a_indices": repeated, "b": real(2, 3)}
    tensor = {"sp_indices": repeated, "sp_values": complex_(3), "sp_shape": [2, 3]}
    for name, shape in ("Add", (3,)), ("Mul", (2, 1)), ("Div", (2, 3)):
        yield f"SparseDenseCwise{name}", {**tensor, "dense": complex_(*shape)}
    counted = {"input": np.array([[0, 2, 9], [1, 1, 0]]), "size": 3, "weights": real(2, 3)}
    yield "DenseBincount", counted
    counted = {"indices": positions, "values": np.array([1, 9, 1]), "dense_shape": [2, 3]}
    yield "SparseBincount", {**counted, "size": 2, "weights": real(3)}


def _csr_arithmetic_cases():
    batch = {"positions": [[1, 0, 2], [0, 1, 0], [0, 1, 2], [1, 1, 1]], "shape": (2, 2, 3)}
    other = Matrix(complex_(3), [[0, 0], [0, 1], [1, 2]])
    factors = {"alpha": np.array(2 + 1j), "beta": np.array(-1j)}
    yield "SparseMatrixAdd", {"a": Matrix(complex_(4)), "b": other, **factors}
    yield "SparseMatrixMul", {"a": Matrix(complex_(4)), "b": np.array(2 + 1j)}
    yield "SparseMatrixMul", {"a": Matrix(real(4), **batch), "b": real(2, 1, 1)}
    yield "SparseMatrixTranspose", {"input": Matrix(complex_(4), **batch), "conjugate": True}
    yield "CSRSparseMatrixComponents", {"csr_sparse_matrix": Matrix(real(4), **batch), "index": 1}
    square = {"positions": [[1, 0], [0, 1], [1, 1]], "shape": (2, 2)}
    for flags in [], ["adjoint_a", "transpose_b"], ["transpose_a"], ["adjoint_b"]:
        factors = {"a": Matrix(complex_(3), **square), "b": Matrix(complex_(3), **square)}
        yield "SparseMatrixSparseMatMul", {**factors, **dict.fromkeys(flags, True)}


def _csr_cases():
    for left, right in itertools.product([None, "transpose", "adjoint"], repeat=2):
        flags = {f"{way}_{side}": True for way, side in [(left, "a"), (right, "b")] if way}
        flags |= {"transpose_output": left == right, "conjugate_output": bool(left) != bool(right)}
        b = complex_(2 if left else 3, 1)
        yield "SparseMatrixMatMul", {"a": Matrix(complex_(4)), "b": b.T if right else b, **flags}
    batch = {"positions": [[1, 0, 2], [0, 1, 0], [0, 1, 2], [1, 1, 1]], "shape": (2, 2, 3)}
    yield "SparseMatrixMatMul", {"a": Matrix(real(4), **batch), "b": real(2, 3, 2)}
    yield "SparseMatrixMatVec", {"a": Matrix(real(4), **batch), "b": real(2, 3)}
    for flag in "adjoint_a", "transpose_a":
        yield "SparseMatrixMatVec", {"a": Matrix(complex_(4)), "b": complex_(2), flag: True}
    stacked = {"indptr": np.array([0, 2, 2, 2, 5]), "indices": np.array([2, 0, 1, 2, 0])}
    yield "CSRSparseMatrixFromComponents", {**stacked, "values": real(5), "dense_shape": [2, 2, 3]}
    yield (
        "SparseMatrixSampledMatMul",
        {"pattern": Matrix(real(4)), "a": complex_(2, 2), "b": complex_(2, 3)},
    )
    yield "SparseMatrixSoftmax", {"logits": Matrix(real(4), **batch)}
    other = Matrix(real(3), [[0, 0], [0, 1], [1, 2]])
    yield "SparseMatrixSoftmaxGrad", {"softmax": Matrix(real(4)), "grad_softmax": other}
    yield "CSRSparseMatrixToDense", {"sparse_input": Matrix(real(4), **batch)}
    yield "CSRSparseMatrixToSparseTensor", {"sparse_matrix": Matrix(real(4))}


def _dense_cases():
    yield "Cast", {"x": real(3), "DstT": "complex128"}
    yield "Cast", {"x": complex_(3), "DstT": "float64"}
    yield "Div", {"x": complex_(2, 1), "y": complex_(3)}
    for flags in (False, True), (True, False), (True, True):
        transposes = dict(zip(["transpose_a", "transpose_b"], flags, strict=True))
        yield "MatMul", {"a": complex_(2, 2), "b": complex_(2, 2), **transposes}
    yield "MatMul", {"a": real(2, 3), "b": real(3, 1)}
    indices = np.array([[1, 1], [0, 2]])
    yield "GatherV2", {"params": real(2, 2, 3, 2), "indices": indices, "axis": 2, "batch_dims": 1}


def _from_examples(name):
    """For an op with no case above: its examples, with random floats in place of theirs."""

    def variable(value):
        if isinstance(value, list):
            return list(map(variable, value))
        draw = {"f": real, "c": complex_}.get(value.dtype.kind)
        return np.asarray(draw(*value.shape)) if draw else value

    for inputs, attrs in example_cases(name):
        yield name, {key: variable(value) for key, value in inputs.items()} | attrs


CASES = [*_segment_cases(), *_bag_cases(), *_coo_cases(), *_csr_cases()]
CASES += [*_coo_layout_cases(), *_coo_arithmetic_cases(), *_csr_arithmetic_cases()]
CASES += [*_message_cases(), *_dense_cases()]
_WITHOUT_A_CASE = {name for name, op in OPS.items() if op.gradient} - {name for name, _ in CASES}
CASES += [case for name in sorted(_WITHOUT_A_CASE) for case in _from_examples(name)]
IDS = [f"{name}-{i}" for i, (name, _) in enumerate(CASES)]


def bind_with(make, name, case):
    """Give functions from the variables to the keywords and to the outputs, and the variables.

    `make(array, is_variable)` gives a library's array.
    """
    variables, op = [], getattr(opwright.raw_ops, name)

    def lower(value):
        """Give a function from the variables to this argument."""
        if isinstance(value, Matrix):
            positions, values = make(value.positions, False), lower(value.values)
            return lambda given: opwright.raw_ops.SparseTensorToCSRSparseMatrix(
                indices=positions, values=values(given), dense_shape=value.shape
            )
        if isinstance(value, list) and isinstance(value[0], np.ndarray):
            items = list(map(lower, value))
            return lambda given: [item(given) for item in items]
        if isinstance(value, np.ndarray) and value.dtype.kind in "fc":
            variables.append(make(value, True))
            return operator.itemgetter(len(variables) - 1)
        fixed = make(value, False) if isinstance(value, np.ndarray) else value
        return lambda given: fixed

    arguments = {key: lower(value) for key, value in case.items()}

    def keywords(*values):
        return {key: argument(values) for key, argument in arguments.items()}

    def function(*values):
        result = op(**keywords(*values))
        outputs = result if isinstance(result, tuple) else [result]
        outputs = [x for each in outputs for x in (each if isinstance(each, list) else [each])]
        outputs = [x.values if isinstance(x, opwright.CSRMatrix) else x for x in outputs]
        return tuple(x for x in outputs if "float" in str(x.dtype) or "complex" in str(x.dtype))

    return keywords, function, variables


def bind(torch, name, case, device="cpu"):
    def make(array, is_variable):
        return torch.tensor(array, requires_grad=is_variable, device=device)

    return bind_with(make, name, case)
