"""Finds out whether a kernel fails only for want of some kind of memory, by trying each kind."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeAlias

from opwright_codegen import model
from opwright_codegen.testing.cases import Case
from opwright_codegen.testing.errors import FailureError, InvalidCaseError
from opwright_codegen.testing.runner import Runner, Way
from opwright_runtime._core.op import Op

Needs: TypeAlias = Mapping[str, tuple[str, ...]]  # by the input's name

_ORDERS = ("contiguous", "fortran")
_CANDIDATES = [
    ("writable",),
    *((order,) for order in _ORDERS),
    *(("writable", order) for order in _ORDERS),
]


def with_needs(op: Op[Any], needs: Needs) -> Op[Any]:
    """The op as it would be if its spec added these to its inputs' `needs`."""
    changed = op.on(None)
    inputs = [replace(x, needs=(*x.needs, *needs.get(x.name, ()))) for x in op.signature.inputs]
    changed.signature = replace(op.signature, inputs=inputs)
    return changed


def lacking(op: model.Op, wanted: Sequence[str]) -> Needs:
    """For each input that is an array, those of these needs that it could still be given."""

    def can_add(x: model.Argument, need: str) -> bool:
        if need in _ORDERS:
            return not any(order in x.needs for order in _ORDERS)
        return need not in x.needs and not x.reference

    arrays = [x for x in op.inputs if not (x.loose or x.opaque)]
    needs = {x.name: tuple(need for need in wanted if can_add(x, need)) for x in arrays}
    return {name: each for name, each in needs.items() if each}


def fewest_needs(op: model.Op, answered_with: Callable[[Needs], int]) -> Needs:
    """What to add to the spec so that the op passes. Empty if nothing will do.

    `answered_with` gives 0 if the op fails, and otherwise counts its answers. The count matters,
    since a kernel also passes if it refuses every array of the wrong order.
    """
    best: dict[str, tuple[str, ...]] = {}
    most = 0
    for wanted in _CANDIDATES:
        needs = lacking(op, wanted)
        if needs and (answered := answered_with(needs)) > most:
            best, most = dict(needs), answered
    for name, need in [(name, need) for name, each in best.items() for need in each]:
        fewer = best | {name: tuple(x for x in best[name] if x != need)}
        if answered_with(fewer) >= most:
            best = fewer
    return {name: each for name, each in best.items() if each}


def advice(op: model.Op, needs: Needs) -> str:
    keys = [
        f"'needs: [{', '.join([*x.needs, *needs[x.name]])}]' for {x.name}"
        for x in op.inputs
        if x.name in needs
    ]
    return f"The kernel passes, and changes no input, if the spec says {' and '.join(keys)}."


def answers(runner: Runner, case: Case) -> bool:
    with suppress(FailureError, InvalidCaseError):
        return runner.run(case, Way(runner.backends[0])).refusal is None
    return False
