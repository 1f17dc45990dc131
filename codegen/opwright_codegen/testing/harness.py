"""Judges examples by what a compiled program prints. Compiled languages share this.

The program runs each example, and prints these lines among any others:

    @example 3                      starts the example at that position in the list
    @tensor float32 [2,1] 1.5 -inf  one for each of `Steps.checks`, in order
    @absent                         stands for a tensor that the op did not return
    @error 6f6f7073                 the example failed; the message is UTF-8 in hex
    @refused 6e6f                   likewise, but because an op refused its arguments

Elements are row-major. A bool is 0 or 1, a complex number is `REAL,IMAGINARY`, and a string is `x`
and then its bytes in hex. Floats are in any form that Python's `float` reads.
"""

import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from opwright_codegen.isolation import run_program
from opwright_codegen.languages.target import Language
from opwright_codegen.model import Example, Op, Project, Scalar, Tensor
from opwright_codegen.testing.outcome import Outcome, compare, compare_refusal
from opwright_codegen.views.steps import Check, steps_of
from opwright_runtime.language import dtypes

_SHOWN_CHARACTERS = 4000


@dataclass(frozen=True)
class CompiledExample:
    op: Op
    example: Example
    source: str  # as the docs show it


class Harness:
    """All the examples of a project in one language."""

    def __init__(self, project: Project, language: Language) -> None:
        self._project = project
        self._runner = language.title
        self.cases: list[CompiledExample] = []
        self._left_out: list[Outcome] = []
        for op in project.ops:
            for example in op.examples:
                if (source := language.example(op, example)) is not None:
                    self.cases.append(CompiledExample(op, example, source))
                else:
                    reason = f"it cannot be written in {self._runner}"
                    self._left_out.append(
                        Outcome(example.location, op.name, self._runner, (), reason)
                    )

    def skip(self, reason: str) -> list[Outcome]:
        """The outcomes when there is no compiler."""
        return self._outcomes([()] * len(self.cases), reason)

    def run(
        self,
        compile_command: Sequence[str],
        run_command: Sequence[str],
        environment: Mapping[str, str],
    ) -> list[Outcome]:
        """Build the program, and run it with these variables added to the environment."""
        if not self.cases:
            return self._left_out
        compiled = subprocess.run(
            compile_command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if compiled.returncode:
            log = (compiled.stdout + compiled.stderr)[:_SHOWN_CHARACTERS]
            later = ["the examples do not compile; see the first one"]
            first = [f"the examples do not compile:\n{log}"]
            return self._outcomes([first] + [later] * (len(self.cases) - 1))
        return self.judge(run_program(run_command, environment))

    def judge(self, finished: "subprocess.CompletedProcess[str]") -> list[Outcome]:
        printed: dict[int, list[list[str]]] = {}
        lines: list[list[str]] = []
        for words in map(str.split, finished.stdout.splitlines()):
            if words[:1] == ["@example"]:
                lines = printed[int(words[1])] = []
            elif words[:1] in (["@tensor"], ["@absent"], ["@error"], ["@refused"]):
                lines.append(words)
        ending = (
            f"the program ended with status {finished.returncode} before this example finished\n"
            + finished.stderr[-_SHOWN_CHARACTERS:]
        ).strip()

        def is_over(number: int) -> bool:
            return number + 1 in printed or not finished.returncode

        return self._outcomes(
            [
                self._problems(case.example, printed[number], ending, is_over(number))
                if number in printed
                else [ending]
                for number, case in enumerate(self.cases)
            ]
        )

    def _problems(
        self, example: Example, lines: list[list[str]], ending: str, is_over: bool
    ) -> list[str]:
        errors, refusals = (
            [_text("".join(words[1:])) for words in lines if words[0] == tag]
            for tag in ("@error", "@refused")
        )
        if example.refusal is None:
            checks = steps_of(self._project, example).checks
            return errors or refusals or _differences(checks, lines, ending, example.tolerance)
        if errors or not (refusals or is_over):
            return errors or [ending]
        return compare_refusal(example.refusal, next(iter(refusals), None))

    def _outcomes(
        self, found: Sequence[Sequence[str]], skipped: str | None = None
    ) -> list[Outcome]:
        return self._left_out + [
            Outcome(case.example.location, case.op.name, self._runner, problems, skipped)
            for case, problems in zip(self.cases, found, strict=True)
        ]


def _differences(
    checks: Sequence[Check], lines: list[list[str]], ending: str, tolerance: float | None
) -> list[str]:
    if len(lines) != len(checks):
        return [ending]
    problems = []
    for check, words in zip(checks, lines, strict=True):
        if words[0] == "@absent":
            problems.append(f"{check.label}: expected {check.expected.nested()}, but it is absent")
        else:
            problems += compare(check.label, check.expected, _tensor(*words[1:]), tolerance)
    return problems


def _tensor(dtype: str, shape: str, *elements: str) -> Tensor:
    sizes = tuple(int(size) for size in shape.strip("[]").split(",") if size)
    return Tensor(dtype, sizes, tuple(_element(dtype, word) for word in elements))


def _element(dtype: str, word: str) -> Scalar:
    if dtype == "string":
        return _text(word[1:])
    if dtype == "bool":
        return word == "1"
    if dtype in dtypes.COMPLEX:
        real, imaginary = word.split(",")
        return complex(float(real), float(imaginary))
    return float(word) if dtype in dtypes.FLOAT else int(word)


def _text(digits: str) -> str:
    return bytes.fromhex(digits).decode(errors="backslashreplace")
