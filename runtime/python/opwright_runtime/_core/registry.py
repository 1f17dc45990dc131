"""Finds the ops of a generated package."""

import importlib
from typing import Any

from opwright_runtime._core.op import Op


def load_ops(package: str) -> dict[str, Op[Any]]:
    """The package may have its own copy of the runtime, and so its own class of ops."""
    module = importlib.import_module(f"{package}._ops")
    ops = (x for x in vars(module).values() if hasattr(type(x), "output_shapes"))
    return {op.signature.name: op for op in ops}
