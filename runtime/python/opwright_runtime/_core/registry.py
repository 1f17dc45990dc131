"""Finds the ops of a generated package."""

import importlib
from typing import Any

from opwright_runtime._core.op import Op


def load_ops(package: str) -> dict[str, Op[Any]]:
    module = importlib.import_module(f"{package}._ops")
    return {op.signature.name: op for op in vars(module).values() if isinstance(op, Op)}
