"""Settles the names of each op's class, and reports those that collide."""

from dataclasses import dataclass

from opwright_codegen.console.diagnostics import Diagnostics
from opwright_codegen.model import Argument, Attr, Op
from opwright_codegen.targets.cpp import names
from opwright_codegen.views.naming import Namespace, pascal_case

TARGET = "cpp"


@dataclass(frozen=True)
class Option:
    """An input or attr that is set through `Attrs`."""

    source: Argument | Attr
    field: str
    setter: str


@dataclass(frozen=True)
class OpClass:
    op: Op
    name: str
    header: str
    parameters: dict[str, Argument | Attr]  # of the constructor, by their C++ names
    options: list[Option]
    outputs: dict[str, str]  # the member for each output

    @property
    def converts(self) -> bool:
        """Whether it stands for its one output."""
        return len(self.op.outputs) == 1 and not self.op.outputs[0].is_list


def make_class(op: Op, diagnostics: Diagnostics) -> OpClass:
    name = names.class_name(op.naming(TARGET).name or op.name)
    parameter_scope, member_scope, attrs_scope = (Namespace(diagnostics, "C++") for _ in range(3))

    def claim(scope: Namespace, spelling: str, source: Argument | Attr) -> str:
        return scope.claim(spelling, source.name, source.location)

    def written(source: Argument | Attr) -> str:
        return source.naming(TARGET).name or source.name

    outputs = {
        x.name: claim(member_scope, names.identifier(written(x), names.MEMBERS, [name]), x)
        for x in op.outputs
    }
    required = [x for x in op.arguments if (x.required if isinstance(x, Attr) else not x.optional)]
    parameters = {
        claim(parameter_scope, names.identifier(written(x), names.PARAMETERS, [name]), x): x
        for x in required
    }
    fields = {x: claim(attrs_scope, f"{written(x)}_", x) for x in op.arguments if x not in required}
    taken = {*names.MEMBERS, name, *outputs.values(), *fields.values()}
    options = [
        Option(x, field, claim(attrs_scope, names.identifier(pascal_case(written(x)), taken), x))
        for x, field in fields.items()
    ]
    return OpClass(op, name, names.header_name(op.group_in(TARGET)), parameters, options, outputs)
