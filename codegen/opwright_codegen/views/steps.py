"""An example as a flat list of calls, for the languages that build a graph."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

from opwright_codegen import model
from opwright_codegen.model import Argument, Call, Example, Op, Project, Tensor
from opwright_runtime.language import dtypes
from opwright_runtime.language.promotion import Weak, promote


class Source(NamedTuple):
    """An output of an earlier step."""

    step: int
    output: Argument


Operand: TypeAlias = Tensor | Source


@dataclass(frozen=True)
class Step:
    op: Op
    call: Call  # for its attrs and types
    inputs: Mapping[str, Operand | list[Operand]]  # in the op's order, without absent ones


@dataclass(frozen=True)
class Check:
    """A tensor that the example fetches."""

    label: str  # `output`, `parts[1]`, `matrix -> dense`
    source: Source
    item: int | None  # its position, if the output is a list
    expected: Tensor


@dataclass
class Steps:
    calls: list[Step] = field(default_factory=list)  # each after those that it reads
    checks: list[Check] = field(default_factory=list)
    subject: int = 0  # the step of the example's own op


def _strengthened(op: Op, call: Call) -> dict[str, Tensor]:
    """Only Python has weak scalars. Elsewhere each takes the dtype that it would give way to."""
    tensors = {x: value for x in op.inputs if isinstance(value := call.inputs.get(x.name), Tensor)}
    weak = {x: v for x, v in tensors.items() if x.weak and not (v.shape or v.pinned)}
    strong = [value.dtype for x, value in tensors.items() if x not in weak]
    changed = {}
    for x, scalar in weak.items():
        dtype, (number,) = promote([*strong, Weak(scalar.dtype)]), scalar.data
        is_shared = op.variable(x) and sum(y.type == x.type for y in op.inputs) > 1
        if not strong or is_shared or dtype is None or dtype not in op.dtypes(x):
            continue
        if dtype not in dtypes.INTEGER or number in dtypes.integer_range(dtype):
            changed[x.name] = replace(scalar, dtype=dtype)
    return changed


def steps_of(project: Project, example: Example) -> Steps:
    steps = Steps()

    def operand(value: model.Operand) -> Operand:
        return value if isinstance(value, Tensor) else source(add(value.call), value.output)

    def source(step: int, name: str) -> Source:
        return Source(step, next(x for x in steps.calls[step].op.outputs if x.name == name))

    def add(call: Call, first: Source | None = None) -> int:
        op = project.op(call.op)
        inputs: dict[str, Operand | list[Operand]] = {op.inputs[0].name: first} if first else {}
        for name, value in call.inputs.items():
            inputs[name] = list(map(operand, value)) if isinstance(value, tuple) else operand(value)
        steps.calls.append(Step(op, call, inputs | _strengthened(op, call)))
        return len(steps.calls) - 1

    def check(step: int, outputs: Mapping[str, model.Expected], prefix: str) -> None:
        for name, expected in outputs.items():
            label, output = prefix + name, source(step, name)
            if isinstance(expected, Tensor):
                steps.checks.append(Check(label, output, None, expected))
            elif isinstance(expected, tuple):
                steps.checks += [
                    Check(f"{label}[{i}]", output, i, item) for i, item in enumerate(expected)
                ]
            else:
                check(add(expected.call, output), expected.outputs, f"{label} -> ")

    steps.subject = add(example.call)
    check(steps.subject, example.outputs, "")
    return steps
