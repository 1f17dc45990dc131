"""Reads one op, all but its examples, which may use other ops."""

from dataclasses import replace
from typing import NamedTuple

from opwright_codegen import model
from opwright_codegen.reader import keys
from opwright_codegen.reader.arguments import ArgumentReader
from opwright_codegen.reader.combining import check_stored, read_combine, read_independent
from opwright_codegen.reader.elementwise import as_elementwise, with_broadcast_shapes
from opwright_codegen.reader.expressions import Expressions, RuleMistakeError, attr_kinds
from opwright_codegen.reader.fields import Reader
from opwright_codegen.reader.kernels import read_kernels
from opwright_codegen.reader.loose import check_loose
from opwright_codegen.reader.namings import read_namings
from opwright_codegen.reader.nodes import Mapping, Node, Scalar
from opwright_codegen.reader.pictures import read_picture
from opwright_codegen.reader.rule_lists import read_rules
from opwright_codegen.reader.rules import check_rules
from opwright_codegen.reader.spellings import FLAGS
from opwright_runtime.language.signature import Requirement
from opwright_runtime.language.syntax import parse

_DEPRECATED = FLAGS | {"y": True, "1": True} | dict.fromkeys(("", "n", "0", "none", "n/a"), False)


class Draft(NamedTuple):
    op: model.Op
    examples: Node | None
    gradient: Node | None
    sound: bool  # its body has no mistake, so examples can be checked against it
    well_named: bool  # otherwise it is read for its mistakes, but no target can name it


def read_op(
    reader: Reader, key: Scalar, node: Node, family: str | None, project: model.Project
) -> Draft:
    reports = reader.diagnostics.reports
    fields = reader.fields(node, keys.OP, key)
    declared = reader.entries(fields.get("inputs"))
    arguments = ArgumentReader(reader, project.opaque_types, [name.text for name, _ in declared])
    for name, value in reader.entries(fields.get("types")):
        arguments.type_variable(name, value)
    for name, value in reader.entries(fields.get("attrs")):
        arguments.attr(name, value)
    inputs = [arguments.argument(k, v, keys.INPUT) for k, v in declared]
    outputs = [
        arguments.argument(k, v, keys.OUTPUT) for k, v in reader.entries(fields.get("outputs"))
    ]
    attrs = arguments.finish()
    requirements = read_rules(reader, fields.get("requires"))
    gradient = _gradient(reader, fields.get("gradient"))
    pure = reader.flag(fields.get("pure"))
    op = model.Op(
        key.text,
        tuple(filter(None, inputs)),
        attrs,
        tuple(filter(None, outputs)),
        tuple(Requirement(rule.text, rule.advice) for rule in requirements),
        location=key.location,
        namings=read_namings(reader, fields, keys.OP),
        group=reader.optional_name(fields.get("group"), dotted=True) or "core",
        summary=" ".join(line.strip() for line in reader.doc(fields.get("summary")).split("\n")),
        description=reader.doc(fields.get("description")),
        family=family,
        other_names=_phrases(reader, fields.get("other_names")),
        keywords=_phrases(reader, fields.get("keywords")),
        deprecation=_deprecation(reader, fields.get("deprecated")),
        kernels=(),
        shape_function=reader.reference(fields.get("shape_function")),
        gradient_op=reader.name(gradient.get("op")),
        gradient_function=reader.reference(gradient.get("function")),
        pure=project.pure if pure is None else pure,
        drawn=reader.flag(fields.get("draw")) is not False,
    )
    is_elementwise = reader.flag(fields.get("elementwise"))
    # A kernel can fill only an output that has a shape.
    shaped = with_broadcast_shapes(op) if is_elementwise and op.inputs else op
    op = replace(op, kernels=read_kernels(reader, fields, shaped, project.backends))
    for argument in op.inputs:
        if attr := arguments.attrs.get(argument.name):
            message = f"'{argument.name}' names both an input and an attr or a type variable"
            first, second = sorted([argument.location, attr.location])
            reader.diagnostics.collision(second, first, message)
    check_rules(reader, op, arguments, [rule.node for rule in requirements])
    if reader.diagnostics.reports == reports and "exact" in gradient:
        op = replace(op, exact_gradient=_exactness(reader, op, gradient["exact"]))
    if reader.diagnostics.reports == reports:
        check_loose(reader, op, fields)
    sound = reader.diagnostics.reports == reports
    well_named = reader.name(key) is not None
    if sound and "picture" in fields:
        if not reader.items(fields.get("examples")):
            reader.error(fields["picture"], "a picture needs an example to draw")
        op = replace(op, picture=read_picture(reader, op, fields["picture"]))
    if sound and "combine" in fields:
        op = replace(op, combine=read_combine(reader, op, fields["combine"]))
    if is_elementwise and sound:
        op = as_elementwise(reader, op, fields["elementwise"])
    if sound:
        op = replace(op, independent=read_independent(reader, op, fields.get("independent")))
        check_stored(reader, op)
    return Draft(op, fields.get("examples"), gradient.get("op"), sound, well_named)


def _gradient(reader: Reader, node: Node | None) -> dict[str, Node]:
    if node is None:
        return {}
    if isinstance(node, Mapping):
        fields = reader.fields(node, keys.GRADIENT)
        if not fields.keys() & {"op", "function"}:
            reader.error(node, "a gradient needs 'op' or 'function'")
        return fields
    return {"function" if isinstance(node, Scalar) and ":" in node.text else "op": node}


def _exactness(reader: Reader, op: model.Op, node: Node) -> str | None:
    """A condition on the attrs, of which `true` and `false` are the simplest."""
    text = reader.text(node) or "true"
    text = text.lower() if text.lower() in ("true", "false") else text
    try:
        Expressions((), op.attrs, attr_kinds(op.attrs), strict=True).expect(parse(text), "bool")
    except (RuleMistakeError, ValueError) as error:
        reader.error(node, f"'exact' is true, false or a condition on the attrs: {error}")
    return text


def _phrases(reader: Reader, node: Node | None) -> tuple[str, ...]:
    """`a, b` is two of them, with or without brackets."""
    phrases = (x for item in reader.items(node) for x in reader.doc(item).split(","))
    return tuple(filter(None, (" ".join(x.split()) for x in phrases)))


def _deprecation(reader: Reader, node: Node | None) -> str | None:
    text = reader.doc(node).strip()
    flag = _DEPRECATED.get(text.lower().removesuffix("."))
    return text if flag is None else "It may be removed." if flag else None
