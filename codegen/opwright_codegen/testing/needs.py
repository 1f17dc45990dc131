"""Finds out whether a kernel fails only for want of some kind of memory, by trying each kind."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeAlias

from opwright_codegen import model
from opwright_codegen.testing.cases import Case
from opwright_codegen.testing.checks import PropertyChecks
from opwright_codegen.testing.drawing.arguments import Drawer
from opwright_codegen.testing.errors import READ_ONLY_ADVICE, FailureError, InvalidCaseError
from opwright_codegen.testing.options import Options
from opwright_codegen.testing.runner import CallSetup, Runner
from opwright_codegen.testing.search import Search
from opwright_runtime.tooling import Op

Needs: TypeAlias = Mapping[str, tuple[str, ...]]  # by the input's name

_CASES_PER_CANDIDATE = 30
_REFUSALS_TRIED_AGAIN = 20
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


def _lacking(op: model.Op, wanted: Sequence[str]) -> Needs:
    """For each input that is an array, those of these needs that it could still be given."""

    def can_add(x: model.Argument, need: str) -> bool:
        if need in _ORDERS:
            return not any(order in x.needs for order in _ORDERS)
        return need not in x.needs and not x.reference

    arrays = [x for x in op.inputs if not (x.loose or x.opaque)]
    needs = {x.name: tuple(need for need in wanted if can_add(x, need)) for x in arrays}
    return {name: each for name, each in needs.items() if each}


class NeedsFinder:
    def __init__(
        self, drawer: Drawer, runner_with: Callable[[Needs], Runner], options: Options
    ) -> None:
        """`runner_with` gives a runner of the op with these needs added."""
        self._op, self._drawer = drawer.op, drawer
        self._runner_with, self._options = runner_with, options

    def answers(self, case: Case, added: Needs) -> bool:
        runner = self._runner_with(added)
        with suppress(FailureError, InvalidCaseError):
            return runner.run(case, CallSetup(runner.backends[0])).refusal is None
        return False

    def fail_for_refusing_read_only(self, search: Search) -> None:
        """Some binding libraries reject a read-only array in words that do not say so."""
        runner, writable = self._runner_with({}), _lacking(self._op, ["writable"])
        setup = CallSetup(runner.backends[0])
        # Where only a ValueError refuses, their TypeErrors have already failed the op.
        is_ruled_out = search.answered and runner.on(setup.backend).wraps_errors
        if search.failure or is_ruled_out or not writable:
            return
        for refusal, _ in search.refusals.most_common(_REFUSALS_TRIED_AGAIN):
            case = search.refused_cases[refusal]
            if self.answers(case, writable) and not self.answers(case, {}):
                problem = f"the kernel refuses only because an input is read-only\n{refusal}"
                program = runner.scripts.call(self._op, case, setup)
                search.failure = FailureError("read-only", problem, program)
                search.failing_case = case
                return

    def with_advice(self, problem: str, case: Case) -> str:
        """Add to the problem of a failing case the `needs` that cure it, if any do."""
        added = self._fewest_needs(case)
        keys = [
            f"'needs: [{', '.join([*x.needs, *added[x.name]])}]' for {x.name}"
            for x in self._op.inputs
            if added.get(x.name)
        ]
        if not keys:
            return problem
        advice = f"The kernel passes, and changes no input, if the spec says {' and '.join(keys)}."
        return "\n".join([problem.replace(f"\n{READ_ONLY_ADVICE}", ""), advice])

    def _fewest_needs(self, case: Case) -> Needs:
        """Those that get the most answers. A kernel that refuses every matrix passes too."""
        best: dict[str, tuple[str, ...]] = {}
        most = 0
        for wanted in _CANDIDATES:
            added = _lacking(self._op, wanted)
            if added and (count := self._count_answers(case, added)) > most:
                best, most = dict(added), count
        for name, need in [(name, need) for name, each in best.items() for need in each]:
            fewer = best | {name: tuple(x for x in best[name] if x != need)}
            if self._count_answers(case, fewer) >= most:
                best = fewer
        return best

    def _count_answers(self, case: Case, added: Needs) -> int:
        """To this case and some drawn ones. 0 if the op fails, or refuses this case."""
        if not self.answers(case, added):
            return 0
        search = Search(self._drawer, PropertyChecks(self._runner_with(added)), self._options.seed)
        search.replay([case])
        if self._options.cases and not self._drawer.obstacle():
            search.run(_CASES_PER_CANDIDATE, {}, shrinks=False)
        return 0 if search.failure else 1 + search.answered
