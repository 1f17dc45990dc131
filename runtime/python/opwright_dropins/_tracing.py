"""Decorators that keep PyTorch's older tracers out of a function."""

from collections.abc import Callable
from typing import Any, TypeVar

import torch

_Function = TypeVar("_Function", bound=Callable[..., Any])

# `torch.fx` records one call of the function. It reads its caller's frame, so it has no wrapper.
fx_leaf: Callable[[_Function], _Function] = torch.fx.wrap


def unscripted(function: _Function) -> _Function:
    """Have TorchScript call this in Python, so that its callers can be scripted."""
    torch.jit.ignore(function)
    return function
