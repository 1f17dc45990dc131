"""Holds a generated function against the one of the same name that it is to replace."""

from collections.abc import Callable, Iterator, Sequence
from types import ModuleType
from typing import Any, cast

import numpy as np

from opwright_codegen.model import Argument, Attr
from opwright_codegen.targets.python.annotations import shown_default
from opwright_codegen.targets.python.parameters import Kind, Parameter, is_required
from opwright_codegen.testing.cases import Case
from opwright_codegen.testing.comparison import flattened
from opwright_codegen.testing.differences import Differences, Implementation
from opwright_codegen.testing.errors import FailureError
from opwright_codegen.testing.runner import Answer, CallSetup, Runner
from opwright_runtime.tooling import numpy_dtype, signature_of

# The values of the habit `scalars`, with what each gives.
_SCALARS = {"array": "a 0-d array", "numpy": "a NumPy scalar", "builtin": "a Python number"}


def find(module: ModuleType, endpoint: str) -> Callable[..., Any] | None:
    """The function at that dotted path, or else the one of that name at the top."""
    path = endpoint.split(".")
    for names in (path, path[-1:]):
        found: Any = module
        for name in names:
            found = getattr(found, name, None)
        if callable(found):
            return cast(Callable[..., Any], found)
    return None


class OriginalComparison:
    def __init__(
        self,
        runner: Runner,
        parameters: Sequence[Parameter],
        functions: dict[str, Callable[..., Any]],
    ) -> None:
        """`functions` has the original and then ours, by the names that a report gives them."""
        self._runner, self._parameters = runner, parameters
        self._differences = Differences(runner)
        self._setup = CallSetup(runner.backends[-1] if "numba" in runner.backends else "numpy")
        self._sides = {name: self._side(name, function) for name, function in functions.items()}
        # For each side, the habits that each part of its results has shown.
        self._habits: dict[str, dict[str, set[str]]] = {name: {} for name in functions}

    def __call__(self, case: Case) -> str | None:
        """Gives the original's refusal. What it refuses, ours may answer."""
        self._runner.require_valid(case)
        theirs, ours = self._sides.values()
        if (expected := theirs(case)).refusal:
            return expected.refusal
        if shown := self._differences.between(case, self._sides, expected, ours(case)):
            program = self._runner.scripts.call(self._runner.op, case, self._setup)
            raise FailureError("differs", f"the two functions differ\n{shown}", program)
        return None

    def notes(self) -> Iterator[str]:
        """Where the two give scalars of different classes, and a habit would make them agree."""
        (name, theirs), (_, ours) = self._habits.items()
        for label, habits in theirs.items():
            if len(habits) == 1 and (others := ours.get(label, set()) - habits):
                (habit,) = habits
                yield (
                    f"gives {_SCALARS[min(others)]} as {label}, where {name} gives "
                    f"{_SCALARS[habit]}. To keep that, write 'scalars: {habit}' under 'python'"
                )

    def _side(self, name: str, function: Callable[..., Any]) -> Implementation:
        by_position = _positional_names(function)

        def side(case: Case) -> Answer:
            self._runner.announce(self._runner.scripts.call(self._runner.op, case, self._setup))
            positional, keywords = self._arguments(
                self._runner.build(case, self._setup), by_position
            )
            try:
                result = function(*positional, **keywords)
                answer = Answer(flattened({"result": result}))
            except Exception as error:
                return Answer({}, f"{type(error).__name__}: {error}")
            for label, habit in _scalar_habits("its result", result):
                self._habits[name].setdefault(label, set()).add(habit)
            return answer

        return side

    def _arguments(self, case: Case, by_position: set[str]) -> tuple[list[Any], dict[str, Any]]:
        op, given = self._runner.op, {**case.inputs, **case.attrs}

        def value(x: Argument | Attr | None) -> Any:
            found = x and given.get(x.name, shown_default(op, x))
            is_dtype = isinstance(x, Attr) and x.type == "dtype" and isinstance(found, str)
            return numpy_dtype(found) if is_dtype else found

        passed = [x for x in self._parameters if x.argument and x.argument.name in given]
        fixed = [
            self._parameters.index(x) + 1
            for x in passed
            if x.kind in (Kind.POSITION, Kind.SPREAD)
            or (x.kind is Kind.EITHER and (is_required(op, x.argument) or x.name in by_position))
        ]
        first = self._parameters[: max(fixed, default=0)]
        each = [value(x.argument) if x.kind is Kind.SPREAD else [value(x.argument)] for x in first]
        keywords = {x.name: value(x.argument) for x in passed if x not in first}
        return [item for items in each for item in items], keywords


def _scalar_habits(label: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, list | tuple):
        # A list's items share one habit, however many they are.
        for i, item in enumerate(value):
            place = f"item {i}" if isinstance(value, tuple) else "an item"
            yield from _scalar_habits(f"{place} of {label}", item)
    elif isinstance(value, np.generic):
        yield label, "numpy"
    elif isinstance(value, int | float | complex):
        yield label, "builtin"
    elif isinstance(value, np.ndarray) and not value.ndim:
        yield label, "array"


def _positional_names(function: Callable[..., Any]) -> set[str]:
    try:
        parameters = signature_of(function).parameters.values()
    except (TypeError, ValueError):
        return set()
    return {x.name for x in parameters if x.kind is x.POSITIONAL_ONLY}
