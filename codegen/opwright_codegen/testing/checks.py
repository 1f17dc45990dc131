"""What must hold for every call, whatever the op computes."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from opwright_codegen.testing import comparison
from opwright_codegen.testing.cases import (
    Case,
    arrays_of,
    is_inexact,
    items_of,
    map_arrays,
    map_items,
)
from opwright_codegen.testing.errors import FailureError, InvalidCaseError
from opwright_codegen.testing.layouts import LAYOUTS
from opwright_codegen.testing.runner import DEVICE, Answer, Runner, Way

Side = Callable[[Case], Answer]

_NUDGES = 8
_REPEATS = 24
_SEED_NAME = re.compile("seed|rng|random|generator", re.IGNORECASE)


class Checks:
    def __init__(self, runner: Runner) -> None:
        self.runner, self._op = runner, runner.op
        self._tolerance = max((x.tolerance or 0 for x in self._op.examples), default=0)
        self.is_random = False
        # Two libraries make different numbers of one seed.
        names = [x.name for x in self._op.inputs] + [x.name for x in self._op.attrs]
        self._is_seeded = not self._op.pure and any(map(_SEED_NAME.search, names))

    def __call__(self, case: Case) -> str | None:
        """Gives the message of a refusal. Raises `FailureError` or `InvalidCaseError`."""
        runner = self.runner
        runner.require_valid(case)
        first, *others = map(Way, runner.backends)
        reference = self._check_backend(case, first)
        for way in others:
            with suppress(InvalidCaseError):  # Not every value can be put on a GPU.
                try:
                    answer = self._check_backend(case, way)
                except FailureError as failure:
                    if way.backend == DEVICE and "there is no GPU kernel" in failure.problem:
                        continue
                    raise
                sides = {first.backend: first, way.backend: way}
                if not self._is_seeded:
                    self._require_same(case, "the backends disagree", sides, reference, answer)
        return reference.refusal

    def _check_backend(self, case: Case, way: Way) -> Answer:
        kept: list[dict[str, object]] = []
        answer = self.runner.run(case, way, kept)
        if self._op.pure:
            _scribble(answer, 0xA5)
            sides = {"first call": way, "second call": way}
            problem = "the op is declared pure, but does not repeat its result"
            self._require_same(case, problem, sides, answer, self.runner.run(case, way))
        for other in self._layouts(case, way):
            found = self.runner.run(case, other)
            # A view cannot be had of every layout.
            if other.layout and not (found.refusal and any(x.view for x in self._op.outputs)):
                sides = {"contiguous": way, other.layout.name: other}
                self._require_same(case, "the inputs' layout matters", sides, answer, found)
        if kept and way.backend != DEVICE and not any(x.opaque for x in self._op.outputs):
            self._require_own_memory(case, way, answer, kept[0])
        return answer

    def _layouts(self, case: Case, way: Way) -> Iterator[Way]:
        # NumPy's `order` asks for a result that depends on the layout.
        if way.backend == DEVICE or str(case.attrs.get("order", self._default("order"))) in "KA":
            return
        for layout in LAYOUTS:
            names = tuple(k for k, x in case.inputs.items() if any(map(layout.suits, items_of(x))))
            if names:
                yield Way(way.backend, layout, names)
            if len(names) > 1 and layout.least_rank > 1:
                yield Way(way.backend, layout, names[:1])

    def _default(self, name: str) -> object:
        return next((x.default for x in self._op.attrs if x.name == name), None)

    def _require_own_memory(
        self, case: Case, way: Way, answer: Answer, outputs: dict[str, object]
    ) -> None:
        """A later call must not overwrite the result of an earlier one."""
        if any(x.view for x in self._op.outputs):
            return
        with suppress(FailureError, InvalidCaseError):
            self.runner.run(map_arrays(lambda x: np.flip(x) if is_inexact(x) else x, case), way)
        for label, now in comparison.flattened(outputs).items():
            if not comparison.identical(answer.arrays[label], now):
                shown = comparison.describe(label, {"at first": answer.arrays[label], "then": now})
                program = self.runner.scripts.call(self._op, case, way)
                raise FailureError("memory", f"a later call overwrites the result {shown}", program)

    def _require_same(
        self, case: Case, problem: str, ways: dict[str, Way], first: Answer, second: Answer
    ) -> None:
        def side(way: Way) -> Side:
            return lambda case: self.runner.run(case, way)

        sides = {name: side(way) for name, way in ways.items()}
        if shown := self.difference(case, sides, first, second):
            program = self.runner.scripts.call(self._op, case, list(ways.values())[-1])
            raise FailureError(problem, f"{problem}\n{shown}", program)

    def difference(
        self, case: Case, sides: dict[str, Side], first: Answer, second: Answer
    ) -> str | None:
        """How the two answers differ, unless chance or rounding explains it."""
        if self.is_random or not (labels := self._differing(case, first, second)):
            return None
        if not self._op.pure and self._is_chance(case, list(sides.values()), first):
            self.is_random = True
            return None
        if first.refusal or second.refusal:
            # Where there is no answer, one kernel may say so and another give NaN.
            if not comparison.all_finite(first.arrays | second.arrays):
                return None
        elif self._overflows(first, second):
            return None
        noise = dict.fromkeys(labels, 0.0)
        for side, answer in zip(sides.values(), (first, second), strict=True):
            self._measure_noise(case, side, answer, noise)
        for label in labels:
            pair = first.arrays.get(label), second.arrays.get(label)
            if first.refusal or second.refusal:
                if noise[label] < np.inf and not _is_all_noise(noise, first.arrays | second.arrays):
                    said = [
                        f"refuses: {x.refusal}" if x.refusal else "answers" for x in (first, second)
                    ]
                    return "\n".join(f"  {a} {b}" for a, b in zip(sides, said, strict=True))
            elif comparison.distance(*pair) > comparison.NOISE_MARGIN * noise[label]:
                return comparison.describe(label, dict(zip(sides, pair, strict=True)))
        return None

    def _differing(self, case: Case, first: Answer, second: Answer) -> list[str]:
        if bool(first.refusal) != bool(second.refusal):
            return ["refusal"]
        return comparison.differing(case, first.arrays, second.arrays, self._tolerance)

    def _is_chance(self, case: Case, sides: list[Side], first: Answer) -> bool:
        """Whether the first side varies, or the second sometimes agrees with it."""
        for i in range(_REPEATS):
            _scribble(first, 7 * i)
            if self._differing(case, first, sides[0](case)):
                return True
            if not self._differing(case, first, sides[1](case)):
                return True
        return False

    def _overflows(self, first: Answer, second: Answer) -> bool:
        """Half precision overflows on ordinary numbers, at a step that depends on the order."""
        halves = [
            {label: x for label, x in answer.arrays.items() if x.dtype == np.float16}
            for answer in (first, second)
        ]
        return not all(map(comparison.all_finite, halves))

    def _measure_noise(
        self, case: Case, side: Side, answer: Answer, noise: dict[str, float]
    ) -> None:
        """Raise `noise` to how far each array moves when the inputs do so in their last digits.

        That is large where a sum cancels, a matrix is nearly singular, or values tie.
        """
        rng = np.random.default_rng(0)
        starts = [case] * any(map(is_inexact, arrays_of(case)))
        starts += self._in_floats(case, answer)
        for start in starts * _NUDGES:
            near = comparison.nudged(start, rng)
            try:
                self.runner.require_valid(near)
                found = side(near)
            except (FailureError, InvalidCaseError):
                continue
            if bool(found.refusal) != bool(answer.refusal):
                noise.update({"refusal": np.inf} if "refusal" in noise else {})
                continue
            for label in [*answer.arrays] if "refusal" in noise else noise:
                old, new = answer.arrays.get(label), found.arrays.get(label)
                if old is not None and new is not None and is_inexact(old):
                    new = new.astype(old.dtype)
                noise[label] = max(noise.get(label, 0), comparison.distance(old, new))

    def _in_floats(self, case: Case, answer: Answer) -> list[Case]:
        """The same call with floats for the integers that it computes with as floats, if any."""
        results = [x for x in answer.arrays.values() if is_inexact(x)]
        floats = [x for x in [*results, *arrays_of(case)] if is_inexact(x)]
        dtype = np.float32 if any(comparison.epsilon(x) > 1e-10 for x in floats) else np.float64

        def converted(item: Any) -> Any:
            is_integer = np.asarray(item).dtype.kind in "iub"
            return np.asarray(item, dtype) if is_integer else item

        inputs = {
            x.name: map_items(converted, case.inputs[x.name])
            for x in self._op.inputs
            if x.name in case.inputs and dtype.__name__ in self._op.dtypes(x)
        }
        changed = Case(case.inputs | inputs, case.attrs)
        return [changed] if (results or answer.refusal) and inputs else []


def _is_all_noise(noise: dict[str, float], arrays: comparison.Arrays) -> bool:
    """Whether some array has not one digit that can be trusted."""
    return any(
        comparison.NOISE_MARGIN * noise.get(label, 0) > comparison.magnitude(x) > 0
        for label, x in arrays.items()
        if is_inexact(x)
    )


def _scribble(answer: Answer, byte: int) -> None:
    """Dirty the memory that the next result will get, to expose any that a kernel leaves unset."""
    for array in answer.arrays.values():
        _ = [np.full(array.nbytes, byte, np.uint8) for _ in range(8)]
