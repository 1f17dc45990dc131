"""Finds the adapter for a call whose arguments belong to another library.

`torch.compile` traces this module, which is why its imports are statements and it has no cache.
"""

import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

_FAMILIAR = (np.ndarray, int, bool, float, str, type(None))
# A longer list is data, and its first items speak for the rest.
_ITEMS_SEEN = 64


class Foreign:
    """An opaque value that the PyTorch adapter made, and that only it can read."""


def adapter_for(arguments: Sequence[Any]) -> Callable[..., Any] | None:
    """The function that takes an op and these arguments, unless the core can."""
    found = None
    for value in arguments:
        if type(value) in _FAMILIAR:
            continue
        if isinstance(value, (list, tuple)):
            items = value[:_ITEMS_SEEN]
            nested = len(items) > 0 and isinstance(items[0], (list, tuple))
            found = adapter_for(items[:1] if nested else items) or found
        elif "torch" in sys.modules and isinstance(value, (sys.modules["torch"].Tensor, Foreign)):
            from opwright_runtime._adapters.torch import call as call_with_tensors

            found = call_with_tensors
        elif hasattr(type(value), "__dask_graph__") and value.__dask_graph__() is not None:
            from opwright_runtime._adapters.dask import call as call_lazily

            return call_lazily
    return found
