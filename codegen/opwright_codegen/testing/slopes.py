"""Finite differences of an op, and the places where they can be trusted."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from opwright_codegen.testing.autodiff import Library
from opwright_codegen.testing.cases import Case, is_inexact, items_of, widened
from opwright_codegen.testing.comparison import epsilon
from opwright_codegen.testing.errors import InvalidCaseError
from opwright_codegen.testing.runner import Runner
from opwright_runtime.tooling import Array, dtype_name

PRECISE_DTYPES = ("float64", "complex128", "float32", "complex64")
_REPEATS = 16


class TensorRef(NamedTuple):
    """An input, or one item of a list."""

    name: str
    item: int | None

    def __str__(self) -> str:
        return self.name if self.item is None else f"{self.name}[{self.item}]"


class _Slope(NamedTuple):
    value: complex
    error: float


class WeightedSum:
    """A weighted sum of the op's outputs, as a function of one input."""

    def __init__(self, runner: Runner, arguments: Case, place: TensorRef) -> None:
        self._op, self._arguments, self.place = runner.on(runner.backends[0]), arguments, place
        self._default = runner.on(runner.backends[-1] if "numba" in runner.backends else "numpy")
        self._x = np.asarray(dict(floats_in(arguments.inputs)).get(place, ()))
        outputs = self._outputs(self._op, arguments.inputs, InvalidCaseError)
        floats = [self._x, *outputs.values()]
        if not outputs or any(dtype_name(x.dtype) not in PRECISE_DTYPES for x in floats):
            raise InvalidCaseError
        rng = np.random.default_rng(0)
        self.weights = {name: _weights(rng, y) for name, y in outputs.items()}
        self._epsilon = max(map(epsilon, floats))
        self._value = self._sum(self._x)
        if not np.isfinite(self._value):
            raise InvalidCaseError
        every = [*outputs.values(), *(x for _, x in floats_in(arguments.inputs))]
        self._rounding = 64 * self._epsilon * sum(float(np.abs(x).sum()) for x in every)

    def _outputs(self, op: Any, inputs: dict[str, Any], error: Any = None) -> dict[TensorRef, Any]:
        try:
            outputs = op.run(inputs, self._arguments.attrs)
        except Exception:
            if error:
                raise error from None
            raise
        named = {x.name: y for x, y in zip(op.signature.outputs, outputs, strict=True)}
        return dict(floats_in(named))

    def _with(self, x: Any, convert: Callable[[Array], Any]) -> dict[str, Any]:
        inputs = dict(self._arguments.inputs)
        items = list(items_of(inputs[self.place.name]))
        old = items[self.place.item or 0]
        if hasattr(old, "__opaque_arrays__"):
            arrays = list(old.__opaque_arrays__())
            first = next(i for i, array in enumerate(arrays) if is_inexact(array))
            arrays = [x if i == first else convert(array) for i, array in enumerate(arrays)]
            x = old.__opaque_from_arrays__(arrays, old.shape)
        items[self.place.item or 0] = x
        return inputs | {self.place.name: items[0] if self.place.item is None else items}

    def _sum(self, x: Array) -> float:
        """NaN if the op refuses, or if an output changes its shape."""
        try:
            outputs = self._outputs(self._op, self._with(x, np.asarray), InvalidCaseError)
        except InvalidCaseError:
            return np.nan
        if {k: y.shape for k, y in outputs.items()} != {
            k: w.shape for k, w in self.weights.items()
        }:
            return np.nan
        return sum(float(np.vdot(w, widened(outputs[k])).real) for k, w in self.weights.items())

    def gradient(self, library: Library) -> Array:
        def function(x: Any) -> list[Any]:
            outputs = self._outputs(self._default, self._with(x, library.array))
            return [outputs[name] for name in self.weights]

        return library.gradient(function, self._x, list(self.weights.values()))

    def _along(self, direction: Array) -> _Slope | None:
        """None at a kink or a jump, and where the op curves too sharply to tell."""
        step = self._epsilon ** (1 / 3)
        far_left, left, right, far_right = (
            self._sum(np.asarray(self._x + k * step * direction, self._x.dtype)) - self._value
            for k in (-2, -1, 1, 2)
        )
        slope, coarse = (right - left) / (2 * step), (far_right - far_left) / (4 * step)
        rounding, bend = self._rounding / step, abs(right + left) / step
        is_flat_enough = bend <= 200 * step * (1 + abs(slope)) + rounding
        if not (is_flat_enough and np.isfinite(coarse)):
            return None
        relative = 20 * step * abs(slope)
        return _Slope(slope, relative + 4 * abs(slope - coarse) + bend + rounding)

    def slope(self, index: Any) -> _Slope | None:
        value, error = 0j, 0.0
        for unit in (1, 1j) if self._x.dtype.kind == "c" else (1,):
            direction = np.zeros_like(self._x)
            direction[index] = unit
            if (part := self._along(direction)) is None:
                return None
            value, error = value + unit * part.value, error + part.error
        return _Slope(value if self._x.dtype.kind == "c" else value.real, error)

    def agrees_at_random(self, gradient: Array) -> bool:
        """One direction tests every element at once, which is enough unless it fails."""
        rng = np.random.default_rng(2)
        direction = _weights(rng, self._x) * rng.uniform(0.1, 0.3, self._x.shape)
        slope = self._along(direction)
        return bool(slope and abs(np.vdot(gradient, direction).real - slope.value) <= slope.error)

    def is_smooth(self) -> bool:
        rng = np.random.default_rng(1)
        return all(
            self._along(_weights(rng, self._x) * rng.random(self._x.shape)) for _ in range(4)
        )

    def is_random(self) -> bool:
        sums = [self._sum(self._x) for _ in range(_REPEATS)]
        return not all(abs(x - self._value) <= self._rounding for x in sums)

    def reads_one_triangle(self, index: Any, found: Array) -> bool:
        """An op that reads one triangle of a symmetric matrix may split a gradient over both."""
        if found.ndim < 2 or found.shape[-1] != found.shape[-2] or index[-1] == index[-2]:
            return False
        mirror = (*index[:-2], index[-1], index[-2])
        ours, theirs = self.slope(index), self.slope(mirror)
        if ours is None or theirs is None:
            return theirs is None
        total, error = ours.value + np.conj(theirs.value), ours.error + theirs.error
        is_halved = max(abs(found[index] - total / 2), abs(np.conj(found[mirror]) - total / 2))
        return bool(0 in (ours.value, theirs.value) and is_halved <= error)


def floats_in(values: dict[str, Any]) -> Iterator[tuple[TensorRef, Any]]:
    """The arrays of floats, in any library. An opaque value counts with the first that it has."""
    for name, value in values.items():
        for i, item in enumerate(items_of(value)):
            arrays = item.__opaque_arrays__() if hasattr(item, "__opaque_arrays__") else [item]
            for array in arrays:
                if any(x in str(getattr(array, "dtype", "")) for x in ("float", "complex")):
                    yield TensorRef(name, i if isinstance(value, list) else None), array
                    break


def _weights(rng: np.random.Generator, like: Array) -> Array:
    parts = rng.choice([1, 2, 3, -1, -2], (2, *like.shape))
    return np.asarray(parts[0] + 1j * parts[1] if like.dtype.kind == "c" else parts[0], like.dtype)
