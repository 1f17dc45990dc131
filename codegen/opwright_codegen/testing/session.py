"""One run of `opwright test`: every language's outcomes, and the report of them."""

import os
import sys
import textwrap
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Set
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import TypeAlias

from opwright_codegen.console.diagnostics import UserError, suggestion
from opwright_codegen.console.terminal import paint
from opwright_codegen.languages.registry import HOST
from opwright_codegen.model import Op
from opwright_codegen.pipeline import Build
from opwright_codegen.testing.options import Options
from opwright_codegen.testing.outcome import Outcome
from opwright_codegen.views.steps import steps_of

# Runs one language's tests. It takes the language, the build and what to add to the environment.
TestIn: TypeAlias = Callable[[str, Build, Mapping[str, str], Options], Iterable[Outcome]]


def run_all(
    build: Build, languages: Collection[str] | None, options: Options, test_in: TestIn
) -> Iterator[Outcome]:
    project = build.project
    if HOST not in build.languages:
        raise UserError(f"examples run through the '{HOST}' target; add it to 'targets'")
    build.require(languages or ())
    folders = [project.folder(HOST), project.root, project.root / "src"]
    paths = [str(folder) for folder in folders if folder.is_dir()]
    sys.path[:0] = paths
    inherited = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    environment = {
        "OPWRIGHT_PYTHON": sys.executable,
        "PYTHONPATH": os.pathsep.join([*paths, *map(os.path.abspath, inherited)]),
        # Python takes its cached bytecode for fresh if an edit keeps a file's size and second.
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    hung: set[str] = set()
    for name in sorted(build.languages, key=lambda name: name != HOST):
        if languages is None or name in languages:
            chosen = build if name == HOST else _with_chosen_examples(build, options, hung)
            for outcome in test_in(name, chosen, environment, options):
                yield outcome
                # Another language runs all its examples in one program, which would never end.
                hung.update([outcome.op] if outcome.hung else [])


def _with_chosen_examples(build: Build, options: Options, hung: Set[str]) -> Build:
    """Keep those of the chosen ops, unless they call an op that hangs."""
    project = build.project

    def narrowed(op: Op) -> Op:
        examples = tuple(
            x
            for x in op.examples
            if options.chooses(op.name)
            and hung.isdisjoint(step.op.name for step in steps_of(project, x).calls)
        )
        return op if len(examples) == len(op.examples) else replace(op, examples=examples)

    return replace(build, project=replace(project, ops=tuple(map(narrowed, project.ops))))


def choose_ops(build: Build, patterns: Iterable[str]) -> frozenset[str]:
    """A pattern is an op's name in any case and with or without underscores, and may have `*`."""

    def plain(name: str) -> str:
        return name.replace("_", "").lower()

    names = [op.name for op in build.project.ops]
    chosen: set[str] = set()
    for pattern in (word.strip() for text in patterns for word in text.split(",")):
        found = [name for name in names if fnmatchcase(plain(name), plain(pattern))]
        if not found:
            raise UserError(f"error: there is no op '{pattern}'{suggestion(pattern, names)}")
        chosen.update([pattern] if pattern in names else found)
    return frozenset(chosen)


def report(outcomes: Iterable[Outcome]) -> int:
    """Print failures as they come, then the counts. Gives the exit status."""
    by_runner: dict[str, Counter[str]] = {}
    reasons: dict[str, dict[str, None]] = {}
    advice: set[str] = set()
    for outcome in outcomes:
        for note in outcome.notes:
            print(f"{outcome.location}: note: {outcome.op} {note}", flush=True)
        if outcome.runner is None:
            continue
        verdict = "failed" if outcome.problems else "skipped" if outcome.skipped else "passed"
        by_runner.setdefault(outcome.runner, Counter())[verdict] += 1
        if outcome.problems:
            failed = paint("failed", "red", sys.stdout)
            print(f"{outcome.location}: {outcome.op} {failed}: {outcome.runner}")
            print(textwrap.indent("\n".join(outcome.problems), "  "), flush=True)
        elif outcome.skipped:
            reasons.setdefault(outcome.runner, {})[outcome.skipped] = None
        if outcome.advice and outcome.advice not in advice:
            advice.add(outcome.advice)
            print(f"{outcome.location}: note: {outcome.advice}", flush=True)
    for runner, counts in by_runner.items():
        why = f" ({'; '.join(reasons[runner])})" if runner in reasons else ""
        # Skips come last, beside their reasons.
        shown = [f"{counts[x]} {x}" for x in ("passed", "failed", "skipped") if counts[x]]
        print(f"{runner}: {', '.join(shown)}{why}")
    total: Counter[str] = sum(by_runner.values(), Counter())
    line = f"{total['passed']} passed, {total['failed']} failed"
    if total["skipped"]:
        line += f", {total['skipped']} skipped"
    print(paint(line, "red" if total["failed"] else "green", sys.stdout))
    return int(bool(total["failed"]))
