"""The arguments of one call, as data."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from opwright_codegen import model
from opwright_runtime.language import dtypes
from opwright_runtime.tooling import Array, dtype_name, numpy_dtype


class Case(NamedTuple):
    """An input is an array, a Python scalar, an `OpOutput` or a list. Absent ones are omitted."""

    inputs: dict[str, Any]
    attrs: dict[str, Any]


@dataclass(frozen=True)
class OpOutput:
    """An output of another op. That is the only way to get an opaque value."""

    op: str
    case: Case
    output: str


def items_of(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def map_items(function: Callable[[Any], Any], value: Any) -> Any:
    return list(map(function, value)) if isinstance(value, list) else function(value)


def arrays_of(case: Case) -> Iterator[Array]:
    """With those that its opaque values are made from."""
    for value in case.inputs.values():
        for item in items_of(value):
            yield from arrays_of(item.case) if isinstance(item, OpOutput) else [np.asarray(item)]


def map_arrays(function: Callable[[Array], Any], case: Case) -> Case:
    def mapped(item: Any) -> Any:
        if isinstance(item, OpOutput):
            return OpOutput(item.op, map_arrays(function, item.case), item.output)
        return function(item) if isinstance(item, np.ndarray) else item

    return Case({name: map_items(mapped, x) for name, x in case.inputs.items()}, case.attrs)


def is_inexact(array: Array) -> bool:
    return dtype_name(array.dtype) in dtypes.FLOAT + dtypes.COMPLEX


def float_limits(dtype: np.dtype[Any]) -> Any:
    """NumPy's own `finfo` does not know bfloat16."""
    return ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]


def widened(array: Array) -> Array:
    return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)


def built(case: Case, run: Callable[[str, Case], Mapping[str, Any]]) -> Case:
    """Replace each `OpOutput` by its value. `run` gives an op's outputs by name."""

    def value(item: Any) -> Any:
        return (
            run(item.op, built(item.case, run))[item.output] if isinstance(item, OpOutput) else item
        )

    return Case({name: map_items(value, x) for name, x in case.inputs.items()}, case.attrs)


def example_case(call: model.Call) -> Case:
    def operand(value: Any) -> Any:
        if isinstance(value, tuple):
            return list(map(operand, value))
        if isinstance(value, model.Result):
            return OpOutput(value.call.op, example_case(value.call), value.output)
        return _array(value)

    inputs = {name: operand(value) for name, value in call.inputs.items()}
    return Case(inputs, {name: attr_value(value) for name, value in call.attrs.items()})


def attr_value(value: Any) -> Any:
    """One from the model, as a caller passes it."""
    if isinstance(value, model.ShapeValue):
        return "unknown" if value.dims is None else value.dims
    if isinstance(value, model.Tensor):
        return _array(value)
    return tuple(map(attr_value, value)) if isinstance(value, tuple) else value


def _array(tensor: model.Tensor) -> Array:
    data = [x.encode() if isinstance(x, str) else x for x in tensor.data]
    return np.array(data, numpy_dtype(tensor.dtype)).reshape(tensor.shape)
