"""The gradients of the ops on sparse tensors in coordinate form."""

from collections.abc import Set

from opwright_kernels.gradient_rows import (
    Gradients,
    Tensor,
    ops,
    row_dots,
    row_ranks,
    through_softmax,
)


def of_dense_matmul(
    grad: Tensor,
    *,
    a_indices: Tensor,
    a_values: Tensor,
    a_shape: list[int],
    b: Tensor,
    adjoint_a: bool,
    adjoint_b: bool,
    wanted: Set[str],
) -> Gradients:
    gradients = {}
    if "b" in wanted:
        product = ops.SparseTensorDenseMatMul(
            a_indices=a_indices, a_values=a_values, a_shape=a_shape, b=grad, adjoint_a=not adjoint_a
        )
        gradients["b"] = product.mH if adjoint_b else product
    if "a_values" in wanted:
        rows, columns = a_indices.long().unbind(1)
        rows, columns = (columns, rows) if adjoint_a else (rows, columns)
        dots = row_dots(grad, rows, (b.mT if adjoint_b else b.conj()).contiguous(), columns)
        gradients["a_values"] = dots.conj() if adjoint_a else dots
    return gradients


def of_softmax(grad: Tensor, *, sp_indices: Tensor, output: Tensor) -> Gradients:
    rows = row_ranks(sp_indices[:, :-1])
    return {"sp_values": through_softmax(grad, output, rows, output.shape[0])}


def of_slice(grad: Tensor, *, indices: Tensor, start: Tensor, output_indices: Tensor) -> Gradients:
    values = ops.SparseSliceGrad(
        backprop_val_grad=grad,
        input_indices=indices,
        input_start=start,
        output_indices=output_indices,
    )
    return {"values": values}
