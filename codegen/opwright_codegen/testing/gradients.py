"""Holds an op's gradient against finite differences."""

from typing import Protocol

import numpy as np

from opwright_codegen import model
from opwright_codegen.testing.autodiff import Library
from opwright_codegen.testing.cases import Case, is_inexact, map_arrays
from opwright_codegen.testing.comparison import describe
from opwright_codegen.testing.drawing.choices import Feature
from opwright_codegen.testing.errors import FailureError, InvalidCaseError, explained
from opwright_codegen.testing.runner import CallSetup, Runner
from opwright_codegen.testing.slopes import TensorRef, WeightedSum, floats_in
from opwright_runtime.language.scope import Scope
from opwright_runtime.language.syntax import parse
from opwright_runtime.tooling import Array

STYLES = ("whole", "fractions", "unit", "definite")
_ELEMENTS = 24  # how many of an input's elements get a finite difference of their own


def bears_on_gradients(feature: Feature) -> bool:
    label, value = feature
    if label.startswith("rank"):
        return bool(value <= 3)
    return label.startswith(("attr", "given")) or value in ("complex128", "float32")


class GradientScripts(Protocol):
    def gradient(
        self,
        op: model.Op,
        case: Case,
        place: TensorRef,
        weights: dict[TensorRef, Array],
        library: str,
    ) -> str: ...


class GradientCheck:
    def __init__(self, runner: Runner, library: Library, scripts: GradientScripts) -> None:
        self._runner, self._library, self._scripts = runner, library, scripts
        self._op, self._setup = runner.op, CallSetup(runner.backends[0])
        self.compared = 0  # how many derivatives were held against finite differences
        self.given: set[str] = set()  # the inputs for which the op gave a gradient
        self.withheld: dict[str, FailureError] = {}  # those for which it had none

    def __call__(self, case: Case) -> str | None:
        """Gives the message of a refusal. Raises `FailureError` or `InvalidCaseError`."""
        self._runner.require_valid(case)
        arguments = self._runner.build(case, self._setup)
        is_exact = self._is_exact(arguments)
        for place, _ in floats_in(arguments.inputs):
            try:
                if not is_exact:
                    self._gradient(case, self._at(case, place))
                    continue
                # Drawn values often tie or are zero, and so lie on kinks, where any slope will do.
                # So a gradient fails only if it is wrong at two points near them.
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

    def _at(self, case: Case, place: TensorRef) -> WeightedSum:
        self._runner.require_valid(case)
        return WeightedSum(self._runner, self._runner.build(case, self._setup), place)

    def _gradient(self, case: Case, point: WeightedSum) -> tuple[Array, str]:
        program = self._scripts.gradient(
            self._op, case, point.place, point.weights, self._library.name
        )
        self._runner.announce(program)
        try:
            found = point.gradient(self._library)
        except (Exception, SystemExit) as error:
            raised = explained(error, self._runner.root)
            problem = f"the gradient with respect to {point.place} raises {raised}"
            failure = FailureError(type(error).__name__, problem, program)
            if not isinstance(error, NotImplementedError):
                raise failure from None
            self.withheld.setdefault(point.place.name, failure)
            raise InvalidCaseError from None
        self.given.add(point.place.name)
        return found, program

    def _require_finite(self, case: Case, place: TensorRef) -> None:
        try:
            point = self._at(case, place)
        except InvalidCaseError:
            return
        found, program = self._gradient(case, point)
        if not np.isfinite(found).all() and point.is_smooth():
            problem = f"the gradient with respect to {place} is {found.tolist()}"
            raise FailureError("finite", f"{problem}, although the op is smooth there", program)

    def _mismatch(self, case: Case, place: TensorRef) -> FailureError | None:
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
