"""What a class file and javac can hold, and the ops that exceed it however they are written."""

from opwright_codegen.console.diagnostics import Diagnostics
from opwright_codegen.model import Op
from opwright_codegen.targets.java.roles import options_of, parameters_of
from opwright_codegen.views.steps import Steps

# A method has 255 parameters, of which the first is the scope, or `this`.
_MAX_PARAMETERS = 254
# A method holds 64 KB of code, and a class 65,535 constants. An argument takes up to 21 bytes of
# the one and 17 of the other; an op's method in its group takes up to 12 constants.
_MAX_ARGUMENTS = 2000
MAX_MEMBERS = 5000
_MAX_EXAMPLE_PARTS = 2500
# The values in one class that are written as expressions, at up to 13 bytes each.
INLINE_VALUES = 1000
# javac's stack overflows on a chain of several hundred calls.
LONGEST_CHAIN = 40


def check_op(op: Op, diagnostics: Diagnostics) -> None:
    required, has_options = len(parameters_of(op)), bool(options_of(op))
    total = len(op.inputs) + len(op.attrs) + len(op.outputs)
    if required + has_options > _MAX_PARAMETERS:
        problem = f"{required} required arguments, and a Java method takes at most "
        most = _MAX_PARAMETERS
        problem += f"{most - 1} beside its options" if has_options else f"{most}"
    elif total > _MAX_ARGUMENTS:
        problem = f"{total} inputs, attrs and outputs, and a Java class holds {_MAX_ARGUMENTS}"
    else:
        return
    cure = "gather some into lists, or leave the op out with 'java: {skip: true}'"
    diagnostics.error(op.location, f"'{op.name}' has {problem}; {cure}")


def fits_one_method(steps: Steps) -> bool:
    """Whether an example does. A tensor that it passes or fetches takes twice an attr's code."""
    inputs = [x for step in steps.calls for x in step.inputs.values()]
    tensors = sum(len(x) if isinstance(x, list) else 1 for x in inputs) + len(steps.checks)
    return 2 * tensors + sum(1 + len(x.call.attrs) for x in steps.calls) <= _MAX_EXAMPLE_PARTS
