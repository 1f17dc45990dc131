"""Writes examples as data, since an installed package has no specs to warm its kernels with."""

from typing import Any

from opwright_codegen.model import Example, Project, Tensor, plain_value
from opwright_codegen.targets.python.text import literal
from opwright_codegen.views.steps import Source, Step, steps_of


def example_data(project: Project) -> list[tuple[str, list[list[dict[str, Any]]]]]:
    """Each op that has a compiled kernel, with its examples."""
    return [
        (op.name, [_calls(project, example) for example in op.examples if example.refusal is None])
        for op in project.ops
        if any(kernel.backend == "numba" for kernel in op.kernels)
    ]


def _calls(project: Project, example: Example) -> list[dict[str, Any]]:
    steps = steps_of(project, example)
    return [_call(step) for step in steps.calls[: steps.subject + 1]]


def _call(step: Step) -> dict[str, Any]:
    op, attrs = step.op, step.call.attrs
    given = {x.name: attrs[x.name] for x in op.given_attrs if x.name in attrs}
    arguments = [(name, literal(_data(x))) for name, x in {**step.inputs, **given}.items()]
    return {"op": op.name, "arguments": arguments}


def _data(value: Any) -> Any:
    if isinstance(value, Source):
        return {"call": value.step, "output": value.output.name}
    if isinstance(value, Tensor):
        return {"dtype": value.dtype, "shape": value.shape, "data": list(value.data)}
    return list(map(_data, value)) if isinstance(value, list | tuple) else plain_value(value)
