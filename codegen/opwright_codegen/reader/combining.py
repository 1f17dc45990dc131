"""Reads `combine`, `independent` and `stored`, and checks them against the op's shape rules."""

from collections.abc import Iterable, Iterator

from opwright_codegen import model
from opwright_codegen.console.diagnostics import suggestion
from opwright_codegen.reader import keys
from opwright_codegen.reader.fields import Reader
from opwright_codegen.reader.nodes import Node
from opwright_runtime.language import syntax
from opwright_runtime.language.combining import COMBINERS, Combine


def read_combine(reader: Reader, op: model.Op, node: Node) -> Combine | None:
    fields = reader.fields(node, keys.COMBINE)
    arguments = (*op.inputs, *op.outputs)
    if len(op.outputs) != 1 or not op.outputs[0].shape or op.outputs[0].optional:
        reader.error(node, "to combine results, an op needs exactly one output, with a shape rule")
        return None
    if any(x.is_list or x.opaque or x.reference for x in arguments):
        reader.error(node, "an op with a list, an opaque type or a reference cannot be combined")
        return None
    output = op.outputs[0]
    over = _size(reader, op, fields.get("over"))
    if over and over in syntax.parse_shape(output.shape or "").names():
        reader.error(fields["over"], f"the shape of {output.name} must not depend on '{over}'")
    keep = read_independent(reader, op, fields.get("keep"))
    by = _combiner(reader, fields.get("by"))
    return Combine(over, by, keep=keep) if over and by else None


def read_independent(reader: Reader, op: model.Op, node: Node | None) -> tuple[str, ...]:
    names = []
    for item in reader.words(node):
        if name := _size(reader, op, item):
            names.append(name)
            for output in op.outputs:
                if name not in _axes([output]):
                    reader.error(item, f"the shape of {output.name} lacks '{name}'")
    return tuple(names)


def check_stored(reader: Reader, op: model.Op) -> None:
    taken = {x.name for x in op.inputs} | {x.name for x in op.attrs}
    bound = _axes(op.inputs) | {x.stored for x in op.inputs if x.stored}
    for x in (x for x in (*op.inputs, *op.outputs) if x.stored):
        if not x.opaque or x.is_list:
            message = "'stored' is for one value of an opaque type"
        elif x in op.inputs and x.stored in taken:
            message = f"'{x.stored}' names an argument, so it cannot name a size too"
        elif x.stored not in bound | taken:
            message = f"no input has the size '{x.stored}'{suggestion(x.stored or '', bound)}"
        else:
            continue
        reader.diagnostics.error(x.location, message)


def _size(reader: Reader, op: model.Op, node: Node | None) -> str | None:
    sizes = _axes(op.inputs) - {x.name for x in op.inputs} - {x.name for x in op.attrs}
    name = reader.name(node)
    if node and name and name not in sizes:
        reader.error(node, f"no input's shape has the size '{name}'{suggestion(name, sizes)}")
        return None
    return name


def _combiner(reader: Reader, node: Node | None) -> str | None:
    text = reader.text(node)
    if node is None or text is None or text in COMBINERS:
        return text
    if ":" in text:
        return reader.reference(node)
    reader.error(node, f"'{text[:60]}' is not {', '.join(COMBINERS)} or a module:object")
    return None


def _axes(arguments: Iterable[model.Argument]) -> set[str]:
    """The names that stand alone for an axis, or for a run of axes."""

    def names(node: syntax.Node) -> Iterator[str]:
        if node.kind == "name":
            yield node.value
        parts = {"tuple": node.children, "if": node.children[::2]}
        parts |= dict.fromkeys(("splat", "at"), node.children[:1])
        for part in parts.get(node.kind, ()):
            yield from names(part)

    return {name for x in arguments if x.shape for name in names(syntax.parse_shape(x.shape))}
