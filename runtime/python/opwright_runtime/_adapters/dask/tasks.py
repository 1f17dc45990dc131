"""What runs on the workers: a chunk's checks and partial result, the merges, and the finish."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from opwright_runtime._adapters._common import naming
from opwright_runtime._core import value_checks
from opwright_runtime._core.inputs import rule_value
from opwright_runtime._core.op import Op
from opwright_runtime._core.references import resolve
from opwright_runtime._core.registry import load_ops
from opwright_runtime.language.meanings import MEANINGS
from opwright_runtime.language.scope import Scope
from opwright_runtime.language.value_rules import ValueCheck
from opwright_runtime.language.value_tests import ValueChecks

_UFUNCS = {"sum": np.add, "prod": np.multiply, "min": np.minimum, "max": np.maximum}


def known_shape(array: Any) -> tuple[int | None, ...]:
    """Dask has NaN for an unknown size, and rules have None."""
    return tuple(None if math.isnan(size) else size for size in array.shape)


def argument_names(op: Op[Any]) -> list[str]:
    return [x.name for x in op.signature.inputs] + [x.name for x in op.signature.parameters]


def solve(op: Op[Any], shapes: Mapping[str, Any], arguments: Mapping[str, Any]) -> Scope:
    """Check the shapes, given the attrs and those inputs that are at hand."""
    values = {x.name: arguments[x.name] for x in op.signature.parameters}
    for x in op.signature.inputs:
        if x.name in op.value_inputs:
            values[x.name] = rule_value(x)(arguments.get(x.name))
    return op.rules.solve(shapes, {k: v for k, v in values.items() if v is not None})


def checks_on(
    op: Op[Any], scope: Scope, arguments: Mapping[str, Any]
) -> Iterator[tuple[ValueCheck, Any]]:
    for check in op.rules.value_checks(scope):
        if arguments.get(check.argument) is not None:
            yield check, np.asarray(arguments[check.argument])


class _Elementwise:
    """For a `by` that is a word: the op's own result on a chunk is the partial one."""

    def __init__(self, op: Op[Any], word: str) -> None:
        self._op, self.merge = op, _UFUNCS[word]

    def start(self, arguments: Mapping[str, Any], begin: object) -> Any:
        return self._op.call(*arguments.values())

    def finish(self, partial: Any, arguments: Mapping[str, Any]) -> Any:
        return partial


def combiner_of(op: Op[Any]) -> Any:
    assert op.combine
    by = op.combine.by
    return _Elementwise(op, by) if op.combine.is_built_in else resolve(by)


class _Partial(NamedTuple):
    state: Any
    # The first and last entry of each input that must be in order, by its name and its rule.
    ends: dict[tuple[str, str], Any]


@dataclass(frozen=True)
class Job:
    """One call. It names its op, so that a worker loads its own."""

    package: str
    name: str
    shapes: Mapping[str, tuple[int | None, ...]]  # of the whole inputs
    constants: Mapping[str, Any]  # attrs, and scalar inputs that are at hand
    cut: frozenset[str]  # the inputs that are cut along the size that is combined over

    @property
    def _op(self) -> Op[Any]:
        return load_ops(self.package)[self.name]

    def start(self, names: Sequence[str], begin: tuple[int, ...] | None, *chunks: Any) -> _Partial:
        op = self._op
        given = {**self.constants, **dict(zip(names, chunks, strict=True))}
        order = argument_names(op)
        ends = {}
        with naming(op):
            _, inputs, attrs = op.prepare([given.get(name) for name in order])
            arguments = dict(zip(order, inputs + attrs, strict=True))
            shapes = {
                name: tuple(
                    b if a is None else a for a, b in zip(whole, arguments[name].shape, strict=True)
                )
                for name, whole in self.shapes.items()
            }
            for check, values in checks_on(op, solve(op, shapes, arguments), arguments):
                if check.argument in self.cut:
                    place = f" from position {', '.join(map(str, begin))}" if begin else ""
                    check = check._replace(reason=f"{check.reason}, in the chunk{place}")
                    if check.meaning.least_step is not None and values.size:
                        ends[check.argument, check.rule] = values[[0, -1]]
                value_checks.enforce(check, values)
            return _Partial(combiner_of(op).start(arguments, begin), ends)

    def merge(self, *partials: _Partial) -> _Partial:
        op = self._op
        ends: dict[tuple[str, str], Any] = {}
        with naming(op), np.errstate(all="ignore"):
            for partial in partials:
                for key, pair in partial.ends.items():
                    ends[key] = _joined(*key, ends[key], pair) if key in ends else pair
            return _Partial(reduce(combiner_of(op).merge, [x.state for x in partials]), ends)

    def finish(self, names: Sequence[str], partial: _Partial, *wholes: Any) -> Any:
        op = self._op
        arguments = {**self.constants, **dict(zip(names, wholes, strict=True))}
        with naming(op), np.errstate(all="ignore"):
            return np.asarray(combiner_of(op).finish(partial.state, arguments))


def _joined(name: str, rule: str, left: Any, right: Any) -> Any:
    if not MEANINGS[rule].holds(ValueChecks(), np.stack([left[1], right[0]])):
        raise ValueError(
            f"a chunk of {name} starts with {right[0]}, after one that ends with {left[1]}, "
            f"but {name} must be {rule}"
        )
    return np.stack([left[0], right[1]])
