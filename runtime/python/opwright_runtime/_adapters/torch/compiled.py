"""The way in from `torch.compile`, whose first tracer cannot read the rules.

It puts one call in its graph. The second tracer runs that on fake tensors, and so records the
registered op. Importing this module loads the compiler, which an eager program is spared.
"""

from collections.abc import Sequence
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import torch

from opwright_runtime._adapters.torch.csr import TensorCSR, parts_of
from opwright_runtime._adapters.torch.library import TorchOp, adapt
from opwright_runtime._core.op import Op
from opwright_runtime._core.registry import load_ops
from opwright_runtime._csr import CSRMatrix

_GRAPH_VALUES = (torch.Tensor, int, float, str, torch.dtype, type(None))
_constants: WeakValueDictionary[int, CSRMatrix] = WeakValueDictionary()


def call_in_graph(op: Op[Any], arguments: Sequence[Any]) -> Any:
    package, name = op.package, op.signature.name
    values = [_graph_value(value) for value in arguments]
    if _is_registered(package, name) and _fits_graph(values):
        return _node(package, name, values)
    return _outside_graph(op, arguments)


def _graph_value(value: Any) -> Any:
    if isinstance(value, CSRMatrix):
        return {"constant": _remember(value)}
    if isinstance(value, TensorCSR):
        return {"parts": value._parts}
    if isinstance(value, (list, tuple)):
        return [_graph_value(item) for item in value]
    return torch.from_numpy(value) if isinstance(value, np.ndarray) else value


def _fits_graph(value: Any) -> bool:
    if isinstance(value, list):
        return all(_fits_graph(item) for item in value)
    return isinstance(value, (dict, *_GRAPH_VALUES))


def _find(package: str, name: str) -> TorchOp:
    return adapt(load_ops(package)[name])


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _is_registered(package: str, name: str) -> bool:
    return _find(package, name).registered is not None


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _remember(matrix: CSRMatrix) -> int:
    """The matrix is immutable, and the compiler starts anew when it meets another."""
    _constants[id(matrix)] = matrix
    return id(matrix)


def _argument(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return TensorCSR(value.get("parts") or parts_of(_constants[value["constant"]], copy=True))


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _node(package: str, name: str, values: list[Any]) -> list[Any]:
    return _find(package, name).call([_argument(value) for value in values])


@torch.compiler.disable(reason="this call has a value that is not a tensor")  # type: ignore[untyped-decorator]
def _outside_graph(op: Op[Any], arguments: Sequence[Any]) -> list[Any]:
    return adapt(op).call(arguments)
