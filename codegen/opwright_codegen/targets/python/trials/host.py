"""The trials of a project's ops. Each method that the parent asks for gives outcomes as tuples."""

import functools
import importlib
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib.abc import MetaPathFinder
from typing import Any

import numpy as np

from opwright_codegen import model
from opwright_codegen.console.diagnostics import Diagnostics, UserError
from opwright_codegen.isolation import Watch
from opwright_codegen.targets.python.bundle import OUR_PACKAGES, why_not
from opwright_codegen.targets.python.direct import has_original
from opwright_codegen.targets.python.examples import write_example
from opwright_codegen.targets.python.names import Names
from opwright_codegen.targets.python.trials import originals, references
from opwright_codegen.targets.python.trials.defaults import overridden_defaults
from opwright_codegen.targets.python.trials.examples import run_example
from opwright_codegen.targets.python.trials.scripts import Scripts
from opwright_codegen.testing import gradients, needs
from opwright_codegen.testing.autodiff import Library, find_library
from opwright_codegen.testing.cases import Case, example_case
from opwright_codegen.testing.checks import PropertyChecks
from opwright_codegen.testing.drawing.arguments import (
    ALL_LOOSE,
    EDGES,
    SMALL,
    Drawer,
    pins_for,
)
from opwright_codegen.testing.errors import FailureError, explained
from opwright_codegen.testing.options import Options
from opwright_codegen.testing.outcome import Outcome, shown_with
from opwright_codegen.testing.runner import Runner, find_gpu
from opwright_codegen.testing.search import Search
from opwright_codegen.testing.slopes import PRECISE_DTYPES
from opwright_runtime.tooling import load_ops, resolve

Verdict = dict[str, Any]  # the last fields of an `Outcome`

_FEW_ANSWERS = 0.1
_CASES_PER_GRADIENT_CASE = 6
_TIGHTEN = (
    "no calls are drawn for an op such as this one until you tighten its spec. For at least one "
    "argument, remove 'loose: true' and say what it takes, as in {type: float64, shape: (n)}"
)
_SHOW = "give such an op an example, whose values for its loose arguments the drawn calls then use"


class Trials:
    def __init__(self, watch: Watch, project: model.Project, options: Options) -> None:
        self._watch, self._project, self._options = watch, project, options
        self._names = Names(project, Diagnostics())
        self._scripts = Scripts(project, self._names)
        try:
            self._ops = load_ops(project.python_package)
        except (Exception, SystemExit) as error:
            problem = explained(error, project.root)
            raise UserError(f"error: cannot import {project.python_package}: {problem}") from None
        if project.bundles_runtime:
            _hide_opwright(project)

    @functools.cached_property
    def _has_gpu(self) -> bool:
        kernels = (kernel for op in self._project.ops for kernel in op.kernels)
        return any(kernel.backend == "cupy" for kernel in kernels) and find_gpu()

    @functools.cached_property
    def _library(self) -> Library | None:
        return find_library()

    def import_error(self, module: str) -> str | None:
        try:
            importlib.import_module(module)
        except (Exception, SystemExit) as error:
            return f"{type(error).__name__}: {error}"
        return None

    def load(self, name: str) -> list[tuple[Any, ...]]:
        op = self._project.op(name)
        found = list(references.faults(op, self._has_gpu))
        if not found:
            found += references.unserved(op, self._names)
            found += overridden_defaults(op, self._project.root)
        if problems := references.gradient_faults(op, absent=("torch", "jax")):
            found.append(Outcome(op.location, name, "gradient", problems))
        return [(tuple(x.location), x.runner, x.problems, x.notes) for x in found]

    def example(self, name: str, number: int, backend: str) -> Verdict:
        example = self._project.op(name).examples[number]
        program = write_example(self._project, self._names, example)
        problems = run_example(example, program, self._ops, backend, self._project.root)
        if problems and example.refusal is None:
            case, finder = example_case(example.call), self._needs_finder(name, {})
            with self._quietly():
                if not finder.answers(case, {}):
                    problems[-1] = finder.with_advice(problems[-1], case)
        return {"problems": problems}

    def drawn(self, name: str, crashes: dict[str, str]) -> Verdict:
        """`crashes` maps each program that crashed an earlier process to its report."""
        runner, drawer = self._runner(name, crashes), self._drawer(name)
        if skip := _skip(runner, drawer):
            return skip
        search = self._search(drawer, PropertyChecks(runner))
        finder = self._needs_finder(name, crashes)
        with self._quietly():
            finder.fail_for_refusing_read_only(search)
            if (failure := search.failure) and search.failing_case and failure.kind != "crash":
                failure.problem = finder.with_advice(failure.problem, search.failing_case)
        if runner.needs_loose and not (search.failure or search.answered):
            return {"skipped": "it refuses what was tried for a loose argument", "advice": _SHOW}
        notes = [_few_answers(search, "refuses nearly everything that its spec allows")]
        notes += [f"raises {text}, which counts as a refusal" for text in runner.unusual.values()]
        return _verdict(search, notes)

    def compared(self, name: str, crashes: dict[str, str]) -> Verdict:
        runner, drawer = self._runner(name, crashes), self._drawer(name)
        module = self._options.compare or ""
        endpoint, parameters = self._names.usual(runner.op)
        ours = resolve(self._names.reference(endpoint))
        if module == self._names.host:  # The generated function has taken the original's name.
            if not has_original(runner.op):
                return {"skipped": "its kernel is not a function that callers could use"}
            original, module = self._ops[name].function, "the original"
        elif found := originals.find(importlib.import_module(module), endpoint):
            original = found
        else:
            return {"skipped": f"{module} has no function of that name"}
        if skip := _skip(runner, drawer):
            return skip
        functions = {module: original, self._names.host or self._project.python_package: ours}
        comparison = originals.OriginalComparison(runner, parameters, functions)
        search = self._search(drawer, comparison)
        few_answers = _few_answers(search, f"in {module} refuses nearly everything")
        return _verdict(search, [few_answers, *comparison.notes()])

    def gradient(self, name: str, crashes: dict[str, str]) -> Verdict:
        runner, drawer = self._runner(name, crashes), self._drawer(name)
        if self._library is None:
            return {"skipped": "neither PyTorch nor JAX is installed"}
        if skip := _skip(runner, drawer):
            return skip
        drawer.scales, drawer.styles = [EDGES, *[SMALL[:4]] * 3], list(gradients.STYLES)
        check = gradients.GradientCheck(runner, self._library, self._scripts)
        search = Search(drawer, check, self._options.seed)
        pins = pins_for(drawer, PRECISE_DTYPES)
        with self._quietly():
            search.run(self._options.cases // _CASES_PER_GRADIENT_CASE + 1, pins)
            search.cover(filter(gradients.bears_on_gradients, drawer.features()), pins, 2)
            search.replay(_examples(runner.op))
        if not (search.failure or check.given):
            search.failure = next(iter(check.withheld.values()), None)
        if not (search.failure or check.compared):
            return {"skipped": f"finite differences say nothing of {name}"}
        lacking = sorted(check.withheld.keys() - check.given)
        return _verdict(search, [f"has no gradient with respect to {x}" for x in lacking])

    def _runner(
        self, name: str, crashes: dict[str, str], added: needs.Needs | None = None
    ) -> Runner:
        def announce(program: str) -> None:
            if program in crashes:
                raise FailureError("crash", crashes[program], program)
            self._watch.doing(program=program)

        op, root = self._project.op(name), self._project.root
        ops = self._ops | ({name: needs.with_needs(self._ops[name], added)} if added else {})
        return Runner(op, ops, self._scripts, root, announce, self._has_gpu)

    def _needs_finder(self, name: str, crashes: dict[str, str]) -> needs.NeedsFinder:
        runner_with = functools.partial(self._runner, name, crashes)
        return needs.NeedsFinder(self._drawer(name), runner_with, self._options)

    def _drawer(self, name: str) -> Drawer:
        gentle = not self._ops[name].wraps_errors
        op = self._project.op(name)
        return Drawer(self._project.ops, op, gentle=gentle, extremes=self._options.extremes)

    def _search(self, drawer: Drawer, check: Callable[[Case], str | None]) -> Search:
        search = Search(drawer, check, self._options.seed)
        with self._quietly():
            search.run(self._options.cases, {})
            search.cover(drawer.features(), {})
            search.replay(_examples(drawer.op))
        return search

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        with self._watch.silence(), warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            yield


def _skip(runner: Runner, drawer: Drawer) -> Verdict | None:
    obstacle = drawer.obstacle() if runner.backends else "there is no GPU"
    advice = _TIGHTEN if obstacle == ALL_LOOSE else None
    return {"skipped": obstacle, "advice": advice} if obstacle else None


def _examples(op: model.Op) -> list[Case]:
    is_loose = any(x.loose for x in op.arguments)
    return [example_case(x.call) for x in op.examples if x.refusal is None and not is_loose]


def _few_answers(search: Search, what: str) -> str | None:
    refused = search.refusals.total()
    if search.answered >= _FEW_ANSWERS * (search.answered + refused):
        return None
    message = search.refusals.most_common(1)[0][0].splitlines()[0]
    return f"{what} ({refused} of {refused + search.answered} calls), as with {message}"


def _verdict(search: Search, notes: Iterable[str | None]) -> Verdict:
    if search.failure:
        return {"problems": [shown_with(search.failure.problem, search.failure.call)]}
    if not search.valid:
        return {
            "skipped": "no arguments were found that keep the rules",
            "notes": ["was not tried: no arguments were found that keep its rules"],
        }
    return {"notes": list(filter(None, notes))}


def _hide_opwright(project: model.Project) -> None:
    """Make importing opwright fail, as it would for the users of a package that bundles it."""

    class Refusal(MetaPathFinder):
        def find_spec(self, name: str, *_: object, **__: object) -> None:
            if name in OUR_PACKAGES:
                raise ModuleNotFoundError(why_not(project, name), name=name)

    for name in [x for x in sys.modules if x.partition(".")[0] in OUR_PACKAGES]:
        del sys.modules[name]
    sys.meta_path.insert(0, Refusal())
