"""Prints a kernel that the spec writes as a call, such as `numpy:tile(x, reps=repetitions)`."""

import keyword
from typing import NamedTuple

from opwright_codegen.model import Argument, Op
from opwright_codegen.targets.python.checks.code import Code, either, is_not_none
from opwright_codegen.targets.python.text import bracketed, literal, string
from opwright_codegen.views.naming import escape
from opwright_runtime.language.kernel_calls import Passed, as_keyword, parse_arguments
from opwright_runtime.language.signature import OpKind

_AMBIGUOUS = frozenset("lIO")  # Linters refuse these as variables, since they look like digits.


class WrittenCall(NamedTuple):
    parameters: list[str]
    statement: str


def written_call(op: Op) -> WrittenCall | None:
    """None where the runtime makes the call: as for loose arguments, or kernels that differ."""
    written = {kernel.arguments for kernel in op.kernels}
    text = written.pop()
    if text is None or written or op.kind is not OpKind.TIGHT:
        return None
    names = {x.name: as_keyword(x.name) for x in op.given_attrs}
    if not _AMBIGUOUS.isdisjoint(names):
        return None  # A keyword cannot be renamed.
    arrays = [*op.inputs, *op.filled_outputs]
    for x in arrays:
        names[x.name] = escape(x.name, {*keyword.kwlist, *_AMBIGUOUS, *names.values()})
    function = escape("function", names.values())
    parameters = [f"{name}: Any" for name in (function, *(names[x.name] for x in arrays))]
    if op.given_attrs:
        parameters += ["*", *(f"{names[x.name]}: Any" for x in op.given_attrs)]
    passed = [_argument(op, x, names) for x in parse_arguments(text, names)]
    return WrittenCall(parameters, bracketed(f"return {function}(", passed, ")", indent=8))


def _argument(op: Op, passed: Passed, names: dict[str, str]) -> str:
    argument = next((x for x in (*op.arguments, *op.filled_outputs) if x.name == passed.name), None)
    constant = Code(literal(passed.constant))
    value = Code(names[argument.name]) if argument else constant
    # The function's own default applies to a keyword that is left out.
    is_left_out = bool(argument and argument.optional and not passed.has_fallback)
    is_left_out &= not isinstance(argument, Argument) or argument.default is None
    if passed.has_fallback and passed.constant is not None:
        value = either(value, is_not_none(value.text), constant)
    if passed.spread:
        return f"*({value} or ())" if argument and argument.optional else f"*{value}"
    if not passed.keyword:
        return value.text
    entry = f"{{{string(passed.keyword)}: {value}}}"
    if is_left_out:
        return f"**({entry} if {value} is not None else {{}})"
    is_name = passed.keyword.isidentifier() and not keyword.iskeyword(passed.keyword)
    return f"{passed.keyword}={value}" if is_name else f"**{entry}"
