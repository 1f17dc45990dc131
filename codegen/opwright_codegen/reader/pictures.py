"""Reads an op's `picture`, which says what part each argument plays in its diagram."""

from collections.abc import Sequence

from opwright_codegen import model
from opwright_codegen.console.diagnostics import suggestion
from opwright_codegen.reader import keys
from opwright_codegen.reader.fields import Reader
from opwright_codegen.reader.nodes import Mapping, Node


def read_picture(
    reader: Reader, op: model.Op, node: Node
) -> model.SegmentPicture | model.EntryPicture | None:
    reports = reader.diagnostics.reports
    fields = reader.fields(node, keys.PICTURE)
    if reader.diagnostics.reports > reports:
        return None
    read = _segments if fields.keys() & {"ids", "offsets"} else _entries
    picture = read(reader, op, node, fields)
    return picture if reader.diagnostics.reports == reports else None


def _segments(
    reader: Reader, op: model.Op, node: Node, fields: dict[str, Node]
) -> model.SegmentPicture | None:
    if "match" in fields:
        reader.error(fields["match"], "a picture of segments is coloured by segment; drop 'match'")
    if "ids" in fields and "offsets" in fields:
        reader.error(fields["offsets"], "a picture takes 'ids' or 'offsets', but not both")
    rows, ids, offsets, indices = (
        _argument(reader, fields.get(key), op.inputs, "input")
        for key in ("from", "ids", "offsets", "indices")
    )
    output, labels = (
        _argument(reader, fields.get(key), op.outputs, "output") for key in ("to", "labels")
    )
    if rows is None or output is None:
        return None
    return model.SegmentPicture(node.location, rows, output, ids, offsets, indices, labels)


def _entries(
    reader: Reader, op: model.Op, node: Node, fields: dict[str, Node]
) -> model.EntryPicture:
    for key in ("indices", "labels"):
        if key in fields:
            reader.error(fields[key], f"'{key}' goes with 'ids' or 'offsets'")

    def panels(key: str, arguments: Sequence[model.Argument], noun: str) -> tuple[model.Panel, ...]:
        items = reader.items(fields[key])
        if not items:
            reader.error(fields[key], "name at least one tensor")
        return tuple(_panel(reader, item, arguments, noun) for item in items)

    return model.EntryPicture(
        node.location,
        panels("from", op.inputs, "input"),
        # A sparse result may keep the indices or the shape of an input.
        panels("to", [*op.outputs, *op.inputs], "output"),
        reader.matching(fields.get("match"), "|".join(keys.MATCHES), "position, value or row")
        or "position",
    )


def _panel(
    reader: Reader, node: Node, arguments: Sequence[model.Argument], noun: str
) -> model.Panel:
    if not isinstance(node, Mapping):
        return model.Panel(_argument(reader, node, arguments, noun))
    reports = reader.diagnostics.reports
    fields = reader.fields(node, keys.PANEL)
    parts = {key: _argument(reader, value, arguments, noun) for key, value in fields.items()}
    if list(parts) == ["csr"]:
        return model.Panel(parts["csr"], as_csr=True)
    if reader.diagnostics.reports == reports and ("csr" in parts or "indices" not in parts):
        reader.error(node, "a sparse tensor in a picture needs 'indices', or else only 'csr'")
    return model.Panel(
        indices=parts.get("indices"),
        offsets=parts.get("offsets"),
        values=parts.get("values"),
        shape=parts.get("shape"),
    )


def _argument(
    reader: Reader, node: Node | None, arguments: Sequence[model.Argument], noun: str
) -> model.Argument | None:
    name = reader.text(node)
    found = next((x for x in arguments if x.name == name), None)
    if node and name is not None and not found:
        hint = suggestion(name, [x.name for x in arguments])
        reader.error(node, f"there is no {noun} '{name}'{hint}")
    return found
