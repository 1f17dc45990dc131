"""Dask arrays in, a lazy Dask array out."""

from collections.abc import Sequence
from typing import Any

from opwright_runtime._adapters._common import late
from opwright_runtime._core.coverage import NotCoveredError
from opwright_runtime._core.op import Op

PRIORITY = 2


def owns(value: Any) -> bool:
    return hasattr(type(value), "__dask_graph__") and value.__dask_graph__() is not None


def enlist(op: Op[Any]) -> None:
    """A task names its op, so Dask need know nothing beforehand."""


def call(op: Op[Any], arguments: Sequence[Any]) -> Any:
    try:
        return late(f"{__name__}.calls:call")(op, arguments)  # It imports `dask.array`.
    except TypeError:
        if op.falls_back:  # Nothing has been computed, and the original may take these arrays.
            raise NotCoveredError from None
        raise
