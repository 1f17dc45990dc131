"""The options by which a package keeps the habits of the library that it replaces."""

from typing import Any

from opwright_codegen.model import Argument, Op, Project
from opwright_codegen.targets.python import PLUGIN
from opwright_runtime.language.signature import ArgumentKind
from opwright_runtime.language.syntax import Node, parse_shape


def habit(name: str, project: Project, *within: Op | Argument) -> Any:
    """The innermost of an output, its op and the project has the last word."""
    for owner in (*reversed(within), project):
        if setting := owner.naming("python").options.get(name):
            return setting.value
    return next(iter(PLUGIN.options[name].choices), None)


def output_helpers(project: Project, op: Op, output: Argument) -> list[str]:
    """The functions of the runtime that an output passes through, in order."""
    scalars = habit("scalars", project, op, output)
    helpers = [f"{scalars}_scalar"] if scalars != "array" and may_be_scalar(output) else []
    is_tuple = output.is_list and habit("lists", project, op, output) == "tuple"
    return [*helpers, "as_tuple"] if is_tuple else helpers


def omits_absent(project: Project, op: Op) -> bool:
    may_vary = len(op.outputs) > 1 and any(x.optional for x in op.outputs)
    return may_vary and habit("absent", project, op) == "omit"


def gives_plain_tuple(project: Project, op: Op) -> bool:
    return len(op.tight_outputs) > 1 and habit("results", project, op) == "tuple"


def may_be_scalar(output: Argument) -> bool:
    has_axis = output.shape and _has_axis(parse_shape(output.shape))
    return output.kind is ArgumentKind.TENSOR and not has_axis


def _has_axis(rule: Node) -> bool:
    if rule.kind == "if":
        return all(map(_has_axis, rule.children[::2]))
    return any(item.kind != "splat" for item in rule.children)
