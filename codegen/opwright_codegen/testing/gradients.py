"""Holds an op's gradient against finite differences."""

import importlib
import importlib.util
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from opwright_codegen import model
from opwright_codegen.testing.cases import Case, is_inexact, items_of, map_arrays, widened
from opwright_codegen.testing.comparison import describe, epsilon
from opwright_codegen.testing.drawing.choices import Feature
from opwright_codegen.testing.errors import FailureError, InvalidCaseError, explained
from opwright_codegen.testing.runner import Runner, Way
from opwright_runtime._core.arrays import dtype_name
from opwright_runtime._core.devices import Array
from opwright_runtime._language.scope import Scope
from opwright_runtime._language.syntax import parse

Function = Callable[[Any], list[Any]]  # from one input to the outputs that are floats

PRECISE_DTYPES = ("float64", "complex128", "float32", "complex64")
STYLES = ("whole", "fractions", "unit", "definite")
_ELEMENTS = 24  # of each input, that are moved in turn
_REPEATS = 16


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


def bears_on_gradients(feature: Feature) -> bool:
    label, value = feature
    if label.startswith("rank"):
        return bool(value <= 3)
    return label.startswith(("attr", "given")) or value in ("complex128", "float32")


class Place(NamedTuple):
    """An input, or one item of a list."""

    name: str
    item: int | None

    def __str__(self) -> str:
        return self.name if self.item is None else f"{self.name}[{self.item}]"


class GradientScripts(Protocol):
    def gradient(
        self, op: model.Op, case: Case, place: Place, weights: dict[Place, Array], library: str
    ) -> str: ...


class GradientCheck:
    def __init__(self, runner: Runner, library: Library, scripts: GradientScripts) -> None:
        self._runner, self._library, self._scripts = runner, library, scripts
        self._op, self._way = runner.op, Way(runner.backends[0])
        self.compared = 0  # derivatives
        self.given: set[str] = set()  # the inputs whose gradients were
        self.withheld: dict[str, FailureError] = {}  # and those whose gradients were not

    def __call__(self, case: Case) -> str | None:
        """Gives the message of a refusal. Raises `FailureError` or `InvalidCaseError`."""
        self._runner.require_valid(case)
        arguments = self._runner.build(case, self._way)
        is_exact = self._is_exact(arguments)
        for place, _ in _floats(arguments.inputs):
            try:
                if not is_exact:
                    self._gradient(case, self._at(case, place))
                    continue
                # Drawn values tie and are zero, and so lie on kinks, where any slope will do.
                # What is wrong must be wrong at two points near them.
                self._require_finite(case, place)
                if (failure := self._mismatch(_moved(case, 1), place)) and self._mismatch(
                    _moved(case, 2), place
                ):
                    raise failure
            except InvalidCaseError:  # It has no gradient, or no answer.
                continue
        return None

    def _is_exact(self, arguments: Case) -> bool:
        attrs = {x.name: arguments.attrs.get(x.name, x.default) for x in self._op.parameters}
        given = self._op.rule_values({k: v for k, v in attrs.items() if v is not None})
        return Scope({}, given).evaluate(parse(self._op.exact_gradient or "true")) is not False

    def _at(self, case: Case, place: Place) -> "_Point":
        self._runner.require_valid(case)
        return _Point(self._runner, self._runner.build(case, self._way), place)

    def _gradient(self, case: Case, point: "_Point") -> tuple[Array, str]:
        program = self._scripts.gradient(
            self._op, case, point.place, point.weights, self._library.name
        )
        self._runner.announce(program)
        try:
            found = point.gradient(self._library)
        except (Exception, SystemExit) as error:
            problem = f"the gradient with respect to {point.place} raises {explained(error)}"
            failure = FailureError(type(error).__name__, problem, program)
            if not isinstance(error, NotImplementedError):
                raise failure from None
            self.withheld.setdefault(point.place.name, failure)
            raise InvalidCaseError from None
        self.given.add(point.place.name)
        return found, program

    def _require_finite(self, case: Case, place: Place) -> None:
        try:
            point = self._at(case, place)
        except InvalidCaseError:
            return
        found, program = self._gradient(case, point)
        if not np.isfinite(found).all() and point.is_smooth():
            problem = f"the gradient with respect to {place} is {found.tolist()}"
            raise FailureError("finite", f"{problem}, although the op is smooth there", program)

    def _mismatch(self, case: Case, place: Place) -> FailureError | None:
        point = self._at(case, place)
        found, program = self._gradient(case, point)
        if point.agrees_at_random(found):
            self.compared += 1
            return None
        expected, is_wrong = found.copy(), False
        for at in np.random.default_rng(0).permutation(found.size)[:_ELEMENTS]:
            index = np.unravel_index(at, found.shape)
            if (slope := point.slope(index)) is None:
                continue
            self.compared += 1
            expected[index] = slope.value
            if not abs(found[index] - slope.value) <= slope.error:
                is_wrong |= not point.reads_one_triangle(index, found)
        if not is_wrong or point.is_random():
            return None
        rounded = np.array([complex(f"{x:.6g}") for x in expected.flat]).reshape(found.shape)
        rounded = rounded if found.dtype.kind == "c" else rounded.real
        sides = {"the op's gradient": found, "finite differences": rounded.astype(found.dtype)}
        shown = describe(f"with respect to {place}", sides)
        return FailureError("gradient", f"the gradient is wrong\n{shown}", program)


class _Slope(NamedTuple):
    value: complex
    error: float


class _Point:
    """A weighted sum of the op's outputs, as a function of one input."""

    def __init__(self, runner: Runner, arguments: Case, place: Place) -> None:
        self._op, self._arguments, self.place = runner.on(runner.backends[0]), arguments, place
        self._default = runner.on(runner.backends[-1] if "numba" in runner.backends else "numpy")
        self._x = np.asarray(dict(_floats(arguments.inputs)).get(place, ()))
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
        every = [*outputs.values(), *(x for _, x in _floats(arguments.inputs))]
        self._rounding = 64 * self._epsilon * sum(float(np.abs(x).sum()) for x in every)

    def _outputs(self, op: Any, inputs: dict[str, Any], error: Any = None) -> dict[Place, Any]:
        try:
            outputs = op.run(inputs, self._arguments.attrs)
        except Exception:
            if error:
                raise error from None
            raise
        named = {x.name: y for x, y in zip(op.signature.outputs, outputs, strict=True)}
        return dict(_floats(named))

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
        """Such an op takes its input for symmetric, and may share a gradient between the halves."""
        if found.ndim < 2 or found.shape[-1] != found.shape[-2] or index[-1] == index[-2]:
            return False
        mirror = (*index[:-2], index[-1], index[-2])
        ours, theirs = self.slope(index), self.slope(mirror)
        if ours is None or theirs is None:
            return theirs is None
        total, error = ours.value + np.conj(theirs.value), ours.error + theirs.error
        is_halved = max(abs(found[index] - total / 2), abs(np.conj(found[mirror]) - total / 2))
        return bool(0 in (ours.value, theirs.value) and is_halved <= error)


def _floats(values: dict[str, Any]) -> Iterator[tuple[Place, Any]]:
    """The arrays of floats, in any library. An opaque value counts with the first that it has."""
    for name, value in values.items():
        for i, item in enumerate(items_of(value)):
            arrays = item.__opaque_arrays__() if hasattr(item, "__opaque_arrays__") else [item]
            for array in arrays:
                if any(x in str(getattr(array, "dtype", "")) for x in ("float", "complex")):
                    yield Place(name, i if isinstance(value, list) else None), array
                    break


def _weights(rng: np.random.Generator, like: Array) -> Array:
    parts = rng.choice([1, 2, 3, -1, -2], (2, *like.shape))
    return np.asarray(parts[0] + 1j * parts[1] if like.dtype.kind == "c" else parts[0], like.dtype)


def _moved(case: Case, seed: int) -> Case:
    """Move each float a little, and each by another amount. Symmetric matrices stay so."""
    rng = np.random.default_rng(seed)

    def move(array: Array) -> Array:
        if not is_inexact(array):
            return array
        shifts = (rng.permutation(4 * array.size + 80)[: 2 * array.size] + 10) / 1e4
        real, imaginary = shifts.reshape(2, *array.shape)
        moved = array + real + (1j * imaginary if array.dtype.kind == "c" else 0)
        is_square = array.ndim > 1 and array.shape[-1] == array.shape[-2] > 1
        if is_square and array.any() and np.array_equal(array, np.swapaxes(array, -1, -2).conj()):
            moved = (moved + np.swapaxes(moved, -1, -2).conj()) / 2
        return np.asarray(np.round(moved, 5), array.dtype)

    return map_arrays(move, case)
