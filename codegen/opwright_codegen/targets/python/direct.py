"""An op with nothing tight has nothing to check, so its function calls the kernel itself."""

from collections.abc import Mapping, Sequence

from opwright_codegen.model import Argument, Attr, Op, Project
from opwright_codegen.targets.python import text
from opwright_codegen.targets.python.habits import habit
from opwright_codegen.targets.python.parameters import Kind, Parameter
from opwright_runtime.language.kernel_calls import (
    Passed,
    filled_outputs,
    parse_arguments,
    usual_arguments,
)
from opwright_runtime.language.signature import OpKind


def _kernel_call(op: Op) -> list[Passed] | None:
    """None if the runtime has something to check, or a kernel to choose."""
    if op.kind is not OpKind.LOOSE or not op.outputs or len(op.kernels) != 1:
        return None
    (kernel,) = op.kernels
    if kernel.primitives or kernel.backend == "cupy":
        return None
    return _first_kernels_call(op)


def _first_kernels_call(op: Op) -> list[Passed]:
    written = op.kernels[0].arguments
    arguments = usual_arguments(op) if written is None else written
    return parse_arguments(arguments, [x.name for x in op.arguments])


def has_original(op: Op) -> bool:
    """Whether its first kernel is a function that the op's callers could call themselves."""
    if not op.kernels or op.kernels[0].primitives or op.kernels[0].backend == "cupy":
        return False
    return not filled_outputs(op.kernels[0].arguments, op)


def falls_back(project: Project, op: Op) -> bool:
    """Whether it has something tight, and leaves the calls that this does not cover."""
    is_wanted = bool(habit("fallback", project, op))
    return is_wanted and has_original(op) and _kernel_call(op) is None


def goes_as_passed(project: Project, op: Op, parameters: Sequence[Parameter]) -> bool:
    """Whether the kernel is the original function, and takes the same calls as the op's."""
    call = _kernel_call(op)
    is_original = habit("fallback", project, op) and habit("errors", project, op) == "unchanged"
    return call is not None and bool(is_original) and is_the_kernels_call(op, parameters)


def is_the_kernels_call(op: Op, parameters: Sequence[Parameter]) -> bool:
    """Whether the first kernel gets each parameter under the same name, or in the same place."""
    names = {x.argument.name: x for x in parameters if x.argument}
    for place, x in enumerate(_first_kernels_call(op)):
        if x.name not in names or x.has_fallback or x.spread != names[x.name].kind.stars:
            return False
        parameter = names[x.name]
        if parameter.name != (x.keyword or x.name):
            return False
        if x.keyword and parameter.kind is Kind.POSITION:
            return False
        if not x.is_named and (
            parameter is not parameters[place] or parameter.kind is Kind.KEYWORD
        ):
            return False
    return True


def direct_call(
    project: Project, op: Op, names: Mapping[str, str], function: str, keywords: str
) -> tuple[list[str], str] | None:
    """The statements that fill `keywords`, and the call. None if the runtime must make it.

    `names` has the parameter of each argument, and `keywords` names an empty dict.
    """
    call = _kernel_call(op)
    if call is None:
        return None
    arguments = {x.name: x for x in op.arguments}
    is_written = op.kernels[0].arguments is not None or any(x.kernel_default for x in op.attrs)
    keeps_habits = habit("errors", project, op) == "unchanged"
    items, optional = [], {}
    for x in call:
        if x.name is None:
            value = text.literal(x.constant)
        else:
            argument, value = arguments[x.name], names[x.name]
            absence = _absence(argument) if is_written else None
            if (absence == "..." and not x.keyword) or (absence and x.has_fallback):
                return None
            if x.keyword and is_written and keeps_habits and argument.default is not None:
                return None  # The runtime leaves out a default that the kernel has too.
            if x.keyword and absence:
                optional[x.keyword] = value, absence
                continue
        items.append(f"{x.keyword}={value}" if x.keyword else x.spread + value)
    lines = []
    for keyword, (value, absence) in optional.items():
        lines.append(f"if {value} is not {absence}:")
        lines.append(f"{text.INDENT}{keywords}[{text.string(keyword)}] = {value}")
    items += [f"**{keywords}"] if optional else []
    return lines, text.bracketed(f"{function}(", items, ")", indent=15)


def _absence(argument: Argument | Attr) -> str | None:
    """The value by which a caller leaves it out, if there is one."""
    if isinstance(argument, Attr) and argument.kernel_default:
        return "..."
    return "None" if argument.optional and argument.default is None else None
