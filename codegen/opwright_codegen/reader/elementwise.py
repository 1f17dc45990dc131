"""What it means for an op to say that it is elementwise."""

from dataclasses import replace

from opwright_codegen import model
from opwright_codegen.reader.fields import Reader
from opwright_codegen.reader.nodes import Node
from opwright_runtime.language.value_rules import ValueRule, parse_value_rule


def as_elementwise(reader: Reader, op: model.Op, node: Node) -> model.Op:
    """Give each output the shape that the inputs broadcast to."""
    if not (op.inputs and op.outputs) or op.combine:
        reader.error(node, "an elementwise op has inputs and outputs, and needs no 'combine'")
        return op
    for x in (*op.inputs, *op.outputs):
        if problem := _problem(x, x in op.inputs):
            reader.diagnostics.error(x.location, f"in an elementwise op, '{x.name}' {problem}")
    return replace(with_broadcast_shapes(op), elementwise=True)


def with_broadcast_shapes(op: model.Op) -> model.Op:
    first, *others = op.inputs
    shape = f"common_shape({', '.join(x.name for x in op.inputs)})"
    shape = shape if others or first.optional else f"shape({first.name})"
    return replace(op, outputs=tuple(replace(x, shape=shape) for x in op.outputs))


def _problem(argument: model.Argument, is_input: bool) -> str | None:
    if argument.is_list or argument.opaque or argument.reference:
        return "must be one tensor, which the kernel does not write to"
    if argument.shape and not (is_input and argument.shape == "()"):
        return "takes no shape rule but ()" if is_input else "takes no shape rule"
    for rule in map(parse_value_rule, argument.values):
        if isinstance(rule, ValueRule) and not rule.meaning.per_value:
            return "takes only rules that each value keeps on its own"
    return None
