"""What must hold for every call, whatever the op computes."""

import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from opwright_codegen.testing import comparison
from opwright_codegen.testing.cases import (
    Case,
    is_inexact,
    items_of,
    map_arrays,
)
from opwright_codegen.testing.differences import Differences, Implementation, dirty_free_memory
from opwright_codegen.testing.errors import FailureError, InvalidCaseError
from opwright_codegen.testing.layouts import LAYOUTS
from opwright_codegen.testing.mismatches import require_no_mismatch
from opwright_codegen.testing.runner import DEVICE, Answer, CallSetup, Runner

_SEED_NAME = re.compile("seed|rng|random|generator", re.IGNORECASE)


class PropertyChecks:
    def __init__(self, runner: Runner) -> None:
        self._runner, self._op = runner, runner.op
        self._differences = Differences(runner)
        # Two backends may draw different numbers from the same seed.
        names = [x.name for x in self._op.inputs] + [x.name for x in self._op.attrs]
        self._is_seeded = not self._op.pure and any(map(_SEED_NAME.search, names))

    def __call__(self, case: Case) -> str | None:
        """Gives the message of a refusal. Raises `FailureError` or `InvalidCaseError`."""
        runner = self._runner
        runner.require_valid(case)
        first, *others = map(CallSetup, runner.backends)
        reference = self._check_backend(case, first)
        require_no_mismatch(runner, case, first, reference)
        for setup in others:
            with suppress(InvalidCaseError):  # Not every value can be put on a GPU.
                answer = self._check_backend(case, setup)
                sides = {first.backend: first, setup.backend: setup}
                if not self._is_seeded:
                    self._require_same(case, "the backends disagree", sides, reference, answer)
        return reference.refusal

    def _check_backend(self, case: Case, setup: CallSetup) -> Answer:
        kept: list[dict[str, object]] = []
        answer = self._runner.run(case, setup, kept)
        if self._op.pure:
            dirty_free_memory(answer, 0xA5)
            sides = {"first call": setup, "second call": setup}
            problem = "the op is declared pure, but does not repeat its result"
            self._require_same(case, problem, sides, answer, self._runner.run(case, setup))
        for other in self._layouts(case, setup):
            found = self._runner.run(case, other)
            # An op that returns a view may refuse a layout of which it cannot make one.
            if other.layout and not (found.refusal and any(x.view for x in self._op.outputs)):
                sides = {"contiguous": setup, other.layout.name: other}
                self._require_same(case, "the inputs' layout matters", sides, answer, found)
        if kept and setup.backend != DEVICE and not any(x.opaque for x in self._op.outputs):
            self._require_own_memory(case, setup, answer, kept[0])
        return answer

    def _layouts(self, case: Case, setup: CallSetup) -> Iterator[CallSetup]:
        # NumPy's `order` asks for a result that depends on the layout.
        if setup.backend == DEVICE or str(case.attrs.get("order", self._default("order"))) in "KA":
            return
        for layout in LAYOUTS:
            names = tuple(k for k, x in case.inputs.items() if any(map(layout.suits, items_of(x))))
            if names:
                yield CallSetup(setup.backend, layout, names)
            if len(names) > 1 and layout.least_rank > 1:
                yield CallSetup(setup.backend, layout, names[:1])

    def _default(self, name: str) -> object:
        return next((x.default for x in self._op.attrs if x.name == name), None)

    def _require_own_memory(
        self, case: Case, setup: CallSetup, answer: Answer, outputs: dict[str, object]
    ) -> None:
        """A later call must not overwrite the result of an earlier one."""
        if any(x.view for x in self._op.outputs):
            return
        with suppress(FailureError, InvalidCaseError):
            self._runner.run(map_arrays(lambda x: np.flip(x) if is_inexact(x) else x, case), setup)
        for label, now in comparison.flattened(outputs).items():
            if not comparison.identical(answer.arrays[label], now):
                shown = comparison.describe(label, {"at first": answer.arrays[label], "then": now})
                program = self._runner.scripts.call(self._op, case, setup)
                raise FailureError("memory", f"a later call overwrites the result {shown}", program)

    def _require_same(
        self, case: Case, problem: str, setups: dict[str, CallSetup], first: Answer, second: Answer
    ) -> None:
        def side(setup: CallSetup) -> Implementation:
            return lambda case: self._runner.run(case, setup)

        sides = {name: side(setup) for name, setup in setups.items()}
        if shown := self._differences.between(case, sides, first, second):
            program = self._runner.scripts.call(self._op, case, list(setups.values())[-1])
            raise FailureError(problem, f"{problem}\n{shown}", program)
