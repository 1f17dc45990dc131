"""What the templates of a project's own target see. All of it is public, and none may change."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from opwright_codegen import model
from opwright_codegen.model import plain_value
from opwright_codegen.views import prose
from opwright_runtime.tooling import interface


@dataclass(frozen=True)
class Argument:
    name: str
    doc: str
    variable: str | None
    dtypes: tuple[str, ...]
    opaque: str | None
    is_list: bool
    is_mixed: bool
    length: str | None
    optional: bool
    reference: bool
    shape: str | None
    values: tuple[str, ...]
    dtype_rule: str | None
    default: Any
    present_if: str | None
    weak: bool
    view: bool
    or_scalar: bool
    loose: bool


@dataclass(frozen=True)
class Attr:
    name: str
    doc: str
    type: str
    is_list: bool
    implied: bool
    required: bool
    default: Any
    one_of: tuple[Any, ...]
    values: tuple[str, ...]
    takes_one: bool
    axes_of: tuple[str, ...]
    nullable: bool
    promotes: bool
    integers_to: str | None
    loose: bool


@dataclass(frozen=True)
class Op:
    name: str
    group: str
    summary: str
    description: str
    deprecated: str | None
    inputs: tuple[Argument, ...]
    attrs: tuple[Attr, ...]
    outputs: tuple[Argument, ...]
    requires: tuple[str, ...]
    interface: str
    elementwise: bool
    pure: bool


@dataclass(frozen=True)
class Group:
    name: str
    ops: tuple[Op, ...]


@dataclass(frozen=True)
class OpaqueType:
    name: str
    doc: str


@dataclass(frozen=True)
class Project:
    name: str
    version: str
    description: str
    python_package: str
    java_package: str
    cpp_namespace: str
    ops: tuple[Op, ...]
    groups: tuple[Group, ...]
    opaque_types: tuple[OpaqueType, ...]


def view_of(project: model.Project) -> Project:
    ops = tuple(map(_op, project.ops))
    members = defaultdict(list)
    for op in ops:
        members[op.group].append(op)
    return Project(
        name=project.name,
        version=project.version,
        description=project.description,
        python_package=project.python_package,
        java_package=project.packages["java"],
        cpp_namespace=project.packages["cpp"],
        ops=ops,
        groups=tuple(Group(name, tuple(members[name])) for name in sorted(members)),
        opaque_types=tuple(OpaqueType(x.name, x.doc) for x in project.opaque_types.values()),
    )


def _op(op: model.Op) -> Op:
    return Op(
        name=op.name,
        group=op.group,
        summary=op.summary,
        description=op.description,
        deprecated=op.deprecated,
        inputs=tuple(_argument(op, x) for x in op.inputs),
        attrs=tuple(_attr(op, x) for x in op.attrs),
        outputs=tuple(_argument(op, x) for x in op.outputs),
        requires=tuple(requirement.rule for requirement in op.requires),
        interface=interface.describe(op),
        elementwise=op.elementwise,
        pure=op.pure,
    )


def _argument(op: model.Op, argument: model.Argument) -> Argument:
    return Argument(
        name=argument.name,
        doc=argument.doc,
        variable=argument.type if op.variable(argument) else None,
        dtypes=op.dtypes(argument) if argument.type else (),
        opaque=argument.opaque,
        is_list=argument.is_list,
        is_mixed=argument.form == "mixed",
        length=argument.length,
        optional=argument.optional,
        reference=argument.reference,
        shape=argument.shape,
        values=tuple(argument.values),
        dtype_rule=argument.type if op.dtype_rule(argument) else None,
        default=argument.default,
        present_if=argument.present_if,
        weak=argument.weak,
        view=argument.view,
        or_scalar=argument.or_scalar,
        loose=argument.loose,
    )


def _attr(op: model.Op, attr: model.Attr) -> Attr:
    implied = op.role(attr) == "implied"
    return Attr(
        name=attr.name,
        doc=attr.doc,
        type=attr.type,
        is_list=attr.is_list,
        implied=implied,
        required=attr.required and not implied,
        default=plain_value(attr.default),
        one_of=attr.dtypes if attr.type == "dtype" else tuple(attr.one_of),
        values=tuple(attr.values),
        takes_one=attr.single is not None,
        axes_of=tuple(next(filter(None, map(prose.axes_of, attr.values)), ())),
        nullable=attr.nullable,
        promotes=bool(attr.promote),
        integers_to=attr.promote if isinstance(attr.promote, str) else None,
        loose=attr.loose,
    )
