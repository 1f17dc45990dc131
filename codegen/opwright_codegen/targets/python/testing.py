"""Takes each op through its trials, in a child process that is replaced if a kernel ends it."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from opwright_codegen.console.diagnostics import Location, UserError
from opwright_codegen.isolation import Child, LostError, Watch
from opwright_codegen.model import Op, Project
from opwright_codegen.pipeline import Build
from opwright_codegen.testing.options import Options
from opwright_codegen.testing.outcome import Outcome, shown_with

_CRASHES = 5  # Shrinking stops after so many, since each costs a new process.


def run_tests(build: Build, options: Options) -> Iterator[Outcome]:
    """The generated package and the kernels must be on `sys.path`."""
    with closing(Child(options.timeout, _start, build.project, options)) as child:
        if options.compare:
            try:
                error = child.ask("import_error", options.compare)
            except LostError as lost:
                error = lost.problem
            if error:
                raise UserError(f"error: cannot import {options.compare}: {error}")
        for op in build.project.ops:
            if options.chooses(op.name):
                yield from _test_op(child, op, options)


def _start(watch: Watch, project: Project, options: Options) -> Any:
    """Only the child needs these modules."""
    from opwright_codegen.targets.python.trials.host import Trials
    from opwright_codegen.testing.search import tune_hypothesis

    tune_hypothesis()
    return Trials(watch, project, options)


def _test_op(child: Child, op: Op, options: Options) -> Iterator[Outcome]:
    """Stops at the first trial that fails, since later ones would fail for the same reason."""
    found = _load(child, op)
    yield from found
    if any(x.runner == "kernel" for x in found):
        return
    for outcome in _examples(child, op):
        found.append(outcome)
        yield outcome
    if not options.cases or any(x.problems for x in found):
        return
    yield (drawn := _search(child, op, "drawn", "Drawn arguments"))
    if op.gradient and not drawn.problems:
        yield _search(child, op, "gradient", "Gradients")
    if options.compare and not drawn.problems:
        yield _search(child, op, "compared", f"Compared with {options.compare}")


def _problem(lost: LostError) -> str:
    return f"{lost.problem}. If it is only slow, raise --timeout" if lost.hung else lost.problem


def _load(child: Child, op: Op) -> list[Outcome]:
    try:
        faults = child.ask("load", op.name)
    except LostError as lost:
        return [Outcome(op.location, op.name, "kernel", [f"while it loads, {_problem(lost)}"])]
    return [
        Outcome(Location(*at), op.name, what, problems, notes=notes)
        for at, what, problems, notes in faults
    ]


def _examples(child: Child, op: Op) -> Iterator[Outcome]:
    backends = [kernel.backend for kernel in op.kernels if kernel.backend != "cupy"]
    for number, example in enumerate(op.examples):
        for backend in backends:
            runner = f"Python ({backend})"
            try:
                verdict = child.ask("example", op.name, number, backend)
            except LostError as lost:
                yield Outcome(example.location, op.name, runner, [_problem(lost)], hung=lost.hung)
                if lost.hung:
                    return
            else:
                yield Outcome(example.location, op.name, runner, **verdict)


def _search(child: Child, op: Op, trial: str, runner: str) -> Outcome:
    """After a crash the search starts again, knowing that call to fail, and so shrinks it."""
    crashes: dict[str, str] = {}
    for _ in range(_CRASHES):
        try:
            verdict = child.ask(trial, op.name, crashes)
            if verdict.get("problems") or not crashes:
                return Outcome(op.location, op.name, runner, **verdict)
            break
        except LostError as lost:
            crashes[lost.doing.get("program", "")] = _problem(lost)
            if lost.hung or not lost.doing:
                break
    program, problem = crashes.popitem()
    return Outcome(op.location, op.name, runner, [shown_with(problem, program)])
