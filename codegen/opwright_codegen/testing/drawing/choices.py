"""Where the choices of a drawing come from. Each list of options has the simplest first."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from opwright_runtime.tooling import Array

T = TypeVar("T")
# A labelled choice and what it fell on: `("dtype T", "int8")`, `("given bias", False)`.
Feature: TypeAlias = tuple[str, Any]

_CHOSEN_NUMBERS = 6  # The rest of an array follows from a seed, which is quicker.


class DeadEndError(Exception):
    """The choices so far leave no way to keep the rules."""


class Choices:
    def __init__(self, below: Callable[[int], int], pins: Mapping[str, Any]) -> None:
        """`below(n)` gives one of 0 to `n - 1`. `pins` settles choices by their labels."""
        self._below, self.pins = below, pins
        self.features: dict[str, Any] = {}

    def one(self, options: Sequence[T], label: str | None = None) -> T:
        if label and label in self.pins:
            chosen: T = self.pins[label]
        elif not options:
            raise DeadEndError
        else:
            chosen = options[self._below(len(options)) if len(options) > 1 else 0]
        if label:
            self.features[label] = chosen
        return chosen

    def numbers(self, count: int, stop: int) -> Array:
        """So many integers from 0 to `stop - 1`."""
        numbers = np.zeros(count, np.int64)
        if stop > 1:
            if count > _CHOSEN_NUMBERS and (seed := self._below(256)):
                numbers = np.random.default_rng(seed).integers(stop, size=count)
            for i in range(min(count, _CHOSEN_NUMBERS)):
                numbers[i] = self._below(stop)
        return numbers

    def unpinned(self, pins: Mapping[str, Any]) -> "Choices":
        """For the arguments of another op, whose labels mean something else."""
        return Choices(self._below, pins)
