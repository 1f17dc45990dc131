"""Takes gradients with PyTorch or JAX, whichever is installed."""

import importlib
import importlib.util
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from opwright_runtime.tooling import Array

Function = Callable[[Any], list[Any]]  # from one input to the outputs that are floats


class Library(Protocol):
    name: str

    def array(self, array: Array) -> Any: ...

    def gradient(self, function: Function, x: Array, weights: Sequence[Array]) -> Array:
        """That of the weighted sum of the outputs, with PyTorch's sign for imaginary parts."""


class _Torch:
    name = "torch"

    def __init__(self) -> None:
        self._torch = importlib.import_module("torch")

    def array(self, array: Array) -> Any:
        return self._torch.tensor(array)

    def gradient(self, function: Function, x: Array, weights: Sequence[Array]) -> Array:
        leaf = self.array(x).requires_grad_()
        pairs = [(y, w) for y, w in zip(function(leaf), weights, strict=True) if y.requires_grad]
        if not pairs:
            raise NotImplementedError("no output has a gradient")
        outputs, grads = [y for y, _ in pairs], [self.array(w) for _, w in pairs]
        (found,) = self._torch.autograd.grad(outputs, [leaf], grads, allow_unused=True)
        return np.zeros_like(x) if found is None else found.to_dense().resolve_conj().numpy()


class _Jax:
    name = "jax"

    def __init__(self) -> None:
        self._jax = importlib.import_module("jax")
        self._jax.config.update("jax_enable_x64", True)

    def array(self, array: Array) -> Any:
        return self._jax.numpy.asarray(array)

    def gradient(self, function: Function, x: Array, weights: Sequence[Array]) -> Array:
        _, pull_back = self._jax.vjp(function, self.array(x))
        return np.asarray(pull_back([self.array(w.conj()) for w in weights])[0]).conj()


def find_library() -> Library | None:
    kinds: list[type[_Torch | _Jax]] = [_Torch, _Jax]
    return next((kind() for kind in kinds if importlib.util.find_spec(kind.name)), None)
