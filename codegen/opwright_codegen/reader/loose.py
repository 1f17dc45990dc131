"""Refuses the rules that a `loose` argument would silently escape."""

import re
from collections.abc import Iterator, Mapping

from opwright_codegen import model
from opwright_codegen.reader.fields import Reader
from opwright_codegen.reader.nodes import Node
from opwright_codegen.reader.rule_lists import words_in
from opwright_runtime.language.signature import OpKind

# These serve PyTorch, JAX and Dask, or shape inference, which must know every argument.
_NEEDING_ALL = ("gradient", "combine", "independent", "elementwise", "shape_function")
_CURE = "remove 'loose' from it"


def check_loose(reader: Reader, op: model.Op, fields: Mapping[str, Node]) -> None:
    """`fields` are the op's."""
    if op.kind is OpKind.TIGHT:
        return
    error = reader.diagnostics.error
    arguments: list[model.Argument | model.Attr] = [*op.inputs, *op.attrs]
    loose = [x for x in (*arguments, *op.outputs) if x.loose]
    read = {word for rule in _rules(op) for word in words_in(re.sub("'[^']*'", "", rule))}
    for x in loose:
        if key := next(_stated(op, x), None):
            error(x.location, f"'{x.name}' is loose, so its {key} would not be checked; {_CURE}")
        elif x in arguments and x.name in read:
            error(x.location, f"'{x.name}' is loose, so no rule can read it; {_CURE}")
    for x in op.outputs:
        if op.has_loose_result and not x.loose:
            error(x.location, "outputs are loose all together, since they are one result, or none")
    for key in filter(fields.__contains__, _NEEDING_ALL):
        if key != "elementwise" or reader.flag(fields[key]):
            message = f"'{key}' is for an op with nothing loose, but '{loose[0].name}' is; {_CURE}"
            reader.error(fields[key], message)


def _rules(op: model.Op) -> Iterator[str]:
    yield from (x.rule for x in op.requires)
    yield from (rule for x in op.attrs for rule in x.values)
    for x in (*op.inputs, *op.outputs):
        yield from filter(None, [x.shape, x.present_if, x.length, *x.values])
        if x.type in op.variables or op.dtype_rule(x):
            yield x.type or ""


def _stated(op: model.Op, x: model.Argument | model.Attr) -> Iterator[str]:
    """What is said of it, other than what Java and C++ need to pass it."""
    if isinstance(x, model.Attr):
        if x.values:
            yield "rule"
        return
    is_output = x in op.outputs
    if x.opaque or x.type != "any" or (is_output and x.is_list):
        yield "type"
    keys = ["shape", "values", "length", "weak", "view", "reference", "needs", "present_if"]
    if is_output:
        keys.append("optional")
    yield from (f"'{key}'" for key in keys if getattr(x, key))
