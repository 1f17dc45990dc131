"""The module `_checks`, in which each op's rules are spelt out as plain Python.

The printed code only ever accepts a call. It leaves any other to the runtime's interpreter, which
words the refusal. So it may decline too much, at some cost in time, but never accept too much.
"""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from opwright_codegen.model import Argument, Op, Project
from opwright_codegen.targets.python.bundle import runtime_package
from opwright_codegen.targets.python.checks import code
from opwright_codegen.targets.python.checks.before import ArgumentChecks
from opwright_codegen.targets.python.checks.entry import Entry, entry
from opwright_codegen.targets.python.checks.expressions import ExpressionPrinter
from opwright_codegen.targets.python.checks.outputs import OutputChecks
from opwright_codegen.targets.python.checks.patterns import PatternPrinter
from opwright_codegen.targets.python.checks.variables import (
    FROM_RUNTIME,
    NotPrintableError,
    Variables,
)
from opwright_codegen.targets.python.checks.written_call import WrittenCall, written_call
from opwright_codegen.targets.python.imports import statements
from opwright_codegen.targets.python.text import INDENT, WIDTH, bracketed
from opwright_codegen.views.naming import escape, pascal_case
from opwright_runtime.language.kernel_calls import as_keyword
from opwright_runtime.language.signature import OpKind

_STRING = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'""")
_GLOBAL_NAME = re.compile(r"(?<![.\w])[A-Za-z_]\w*\b(?!=[^=]|: Any)")


@dataclass(frozen=True)
class Checks:
    """One op's class, as its template prints it."""

    name: str
    arguments: list[str]
    parameters: list[str]
    entry: Entry | None
    entry_header: str
    before: str
    allocation: list[str]  # the arguments of `allocate`, if a kernel fills outputs
    kernel_arguments: list[str]
    result: str  # the variable for what the kernel returns, or nothing if that goes to the caller
    finishing: str
    after: str
    outputs: list[str]
    has_shape_function: bool
    written_call: WrittenCall | None


def print_checks(project: Project) -> dict[str, Checks]:
    """By op. One with no kernel, or with nothing to check, has none."""
    printed: dict[str, Checks] = {}
    taken: set[str] = set()
    for op in project.ops:
        if op.kernels and op.kind is not OpKind.LOOSE:
            name = escape(f"{pascal_case(op.name)}Checks", taken)
            taken.add(name)
            with suppress(NotPrintableError):
                printed[op.name] = _checks(op, name)
    return printed


def _checks(op: Op, name: str, unread: Collection[str] = ()) -> Checks:
    variables = Variables(op, unread)
    expressions = ExpressionPrinter(op, variables)
    patterns = PatternPrinter(variables, expressions)
    arguments = ArgumentChecks(op, variables, expressions, patterns)
    outputs = OutputChecks(op, variables, expressions, patterns)
    before, point = arguments.statements()
    before += outputs.before(point)
    after = outputs.after(point)
    # Only now is it known which variables nothing reads.
    if more := {*variables.sizes, *arguments.own_variables} - variables.read - set(unread):
        return _checks(op, name, {*unread, *more})

    inputs = [variables.of(x) for x in op.inputs]
    keywords = [f"{as_keyword(x.name)}={variables.of(x)}" for x in op.given_attrs]
    result, finishing = _finishing(op, outputs, inputs)
    allocation = []
    if op.filled_outputs:
        allocation = [outputs.allocation(op.filled_outputs), f"[{', '.join(inputs)}]", "out"]
    found = entry(op, variables)
    width = WIDTH - 2 * len(INDENT)
    header = code.header("if", found.condition, width) if found and found.condition else []
    return Checks(
        name=name,
        arguments=[variables.of(x) for x in op.arguments],
        parameters=[f"{variables.of(x)}: Any" for x in op.arguments],
        entry=found if header else None,
        entry_header="\n".join(header),
        before=code.source(before, depth=3),
        allocation=allocation,
        kernel_arguments=[*inputs, *(["*filled"] if allocation else []), *keywords],
        result=result,
        finishing=code.source(finishing, depth=2),
        after=code.source(after, depth=3),
        outputs=list(outputs.names.values()),
        has_shape_function=bool(op.shape_function),
        written_call=written_call(op),
    )


def _finishing(
    op: Op, outputs: OutputChecks, inputs: Sequence[str]
) -> tuple[str, list[code.Statement]]:
    """The variable for the kernel's result, and what holds that to the outputs' dtypes."""
    names, listed = list(outputs.names.values()), f"[{', '.join(inputs)}]"
    if op.has_loose_result:
        return "", []
    if len(names) == 1 and not outputs.presence:
        (name,), (output,) = names, op.outputs
        finish = bracketed(f"{name} = specialization.finish(", [name, listed], ")", indent=12)
        doubts = _doubts(op, output, name)
        return name, [code.If(code.any_of(doubts), [finish]) if doubts else finish]
    arguments = ["result", listed]
    if outputs.presence:
        each = [outputs.presence.get(x) or str(None if x.optional else True) for x in op.outputs]
        arguments.append(f"[{', '.join(each)}]")
    targets = f"{code.unpacked(names)} = " if names else ""
    return "result", [bracketed(f"{targets}specialization.finish_all(", arguments, ")", indent=8)]


def _doubts(op: Op, output: Argument, name: str) -> list[code.Code]:
    """If none of these holds, the result is a new array of the right dtype."""
    if output.opaque or output.is_list or output.optional:
        return []
    if op.passes_callers_arrays and not output.view:
        return []
    doubts = [
        code.compared(code.called("type", name), "is not", code.Code("ndarray")),
        code.compared(code.Code(f"{name}.dtype"), "is not", code.Code("specialization.dtype")),
    ]
    return doubts if output.view else [*doubts, code.is_not_none(f"{name}.base")]


def module(project: Project, checks: Collection[Checks]) -> dict[str, Any]:
    """What the template needs."""
    pieces = []
    for x in checks:
        pieces += [x.entry_header, x.before, x.finishing, x.after]
        pieces += [*x.entry.key, *x.entry.converted] if x.entry else []
    used = set(_GLOBAL_NAME.findall(_STRING.sub("", "\n".join(pieces))))
    used |= {"Caller", "Specialization"}
    used |= {"DECLINED"} if any(x.before or x.after for x in checks) else set()
    runtime = f"{runtime_package(project)}.v1"
    standard = [("", "operator"), ("math", "prod"), ("typing", "Any")]
    sections = [standard, [("numpy", "ndarray")], [(runtime, name) for name in FROM_RUNTIME]]
    blocks = [
        statements((source, name, name) for source, name in names if name in used | {"Any"})
        for names in sections
    ]
    return {
        "imports": "\n\n".join(filter(None, blocks)),
        "ops": checks,
        "wrap": _wrap,
        "unpack": _unpack,
    }


def _unpack(names: Sequence[str], value: str, depth: int) -> str:
    line = f"{code.unpacked(names)} = {value}"
    fits = depth * len(INDENT) + len(line) <= WIDTH
    return line if fits else _wrap("(", names, f") = {value}", depth)


def _wrap(head: str, items: Sequence[str], tail: str, depth: int) -> str:
    """A call or a header that the template indents this far, on several lines if it is long."""
    indent = INDENT * depth
    text = bracketed(head, items, tail, indent=len(indent))
    together = f"{INDENT}{', '.join(items)}"
    if "\n" in text and len(indent + together) <= WIDTH:
        text = f"{head}\n{together}\n{tail}"
    return text.replace("\n", "\n" + indent)
