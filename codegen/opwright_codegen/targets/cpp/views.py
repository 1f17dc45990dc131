"""The source text of an op's class, piece by piece."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from opwright_codegen import prose
from opwright_codegen.model import Argument, Attr, Op
from opwright_codegen.targets.cpp.classes import OpClass, Option
from opwright_codegen.targets.cpp.text import WIDTH, call, doc_comment, string_literal
from opwright_codegen.targets.cpp.values import Spelling
from opwright_runtime._language import dtypes

# An op may be called `Input`, so a header qualifies every name of the runtime.
_QUALIFIED = Spelling("::opwright::")
_PLAIN = Spelling("")
_CHEAP_TO_COPY = ("int", "float", "bool", "dtype")


@dataclass(frozen=True)
class OptionView:
    doc: str
    setter: str
    type: str
    argument: str  # the setter's parameter, as it is passed on
    field: str
    declaration: str
    nullable: bool


@dataclass(frozen=True)
class OutputView:
    name: str
    type: str
    getter: str


@dataclass(frozen=True)
class ClassView:
    name: str
    op: str
    doc: str
    deprecated: str | None  # a string literal
    options: list[OptionView]
    short_constructor: str | None  # without `Attrs`, if there is one with them
    constructor: str
    steps: list[str]  # calls on the OpBuilder
    outputs: list[OutputView]
    single: str | None  # the member that the class converts to
    indexed: str | None  # the member that `operator[]` reads


def class_view(cls: OpClass, mention: Callable[[str], str | None]) -> ClassView:
    op = cls.op

    def comment(text: str, indent: str = "") -> str:
        return doc_comment(prose.with_mentions(text, op, mention), indent)

    parameters = _parameters(cls, _QUALIFIED)
    start = "explicit " * (len(parameters) == 1) + cls.name
    short = None
    if cls.options:
        delegation = call(f": {cls.name}", ["scope", *cls.parameters, "Attrs()"], " {}", " " * 6)
        short = f"{call(start, parameters, '', '  ')}\n{delegation}"
        start, parameters = cls.name, [*parameters, "const Attrs& attrs"]
    only = next(iter(cls.outputs.values())) if len(op.outputs) == 1 else None
    return ClassView(
        name=cls.name,
        op=op.name,
        doc=comment("\n\n".join(_doc_sections(cls))),
        deprecated=None
        if op.deprecated is None
        else string_literal(prose.with_mentions(op.deprecated, op, mention)),
        options=[_option_view(x, comment(_doc(op, x.source), "    ")) for x in cls.options],
        short_constructor=short,
        constructor=call(start, parameters, " {", "  "),
        steps=list(_builder_steps(cls)),
        outputs=[
            OutputView(cls.outputs[x.name], _output_type(x), f"Get{_output_type(x)}")
            for x in op.outputs
        ],
        single=only if cls.converts else None,
        indexed=None if cls.converts else only,
    )


def outline(cls: OpClass) -> str:
    """The class as the docs show it."""
    parameters = _parameters(cls, _PLAIN)
    lines = [f"class {cls.name} {{", " public:", call(cls.name, parameters, ";", "  ")]
    if cls.options:
        lines += [call(cls.name, [*parameters, "const Attrs& attrs"], ";", "  "), ""]
        for option in cls.options:
            source = option.source
            line = f"  static Attrs {option.setter}({_type(source, _PLAIN)} value);"
            if isinstance(source, Attr) and source.default is not None:
                line += f"  // {_PLAIN.attr_value(source, source.default)}"
            lines.append(line)
            if _is_nullable(source):
                lines.append(f"  static Attrs {option.setter}(std::nullopt_t);")
    lines += ["", "  Operation operation;"]
    lines += [f"  {_output_type(x)} {cls.outputs[x.name]};" for x in cls.op.outputs]
    return "\n".join([*lines, "};"])


def _parameters(cls: OpClass, spelling: Spelling) -> list[str]:
    declared = [f"{_type(source, spelling)} {name}" for name, source in cls.parameters.items()]
    return [f"const {spelling.runtime}Scope& scope", *declared]


def _type(source: Argument | Attr, spelling: Spelling) -> str:
    if isinstance(source, Attr):
        return spelling.attr_type(source)
    return spelling.runtime + ("InputList" if source.is_list else "Input")


def _output_type(output: Argument) -> str:
    return "OutputList" if output.is_list else "Output"


def _option_view(option: Option, doc: str) -> OptionView:
    source = option.source
    cpp_type = _type(source, _QUALIFIED)
    if isinstance(source, Attr) and source.default is not None:
        default = _QUALIFIED.attr_value(source, source.default)
        declaration = f"{cpp_type} {option.field} = {default};"
        if source.nullable:
            declaration = f"std::optional<{cpp_type}> {option.field} = {cpp_type}({default});"
    else:
        declaration = f"std::optional<{cpp_type}> {option.field};"
    cheap = isinstance(source, Attr) and not source.is_list and source.type in _CHEAP_TO_COPY
    return OptionView(
        doc=doc,
        setter=option.setter,
        type=cpp_type,
        argument="value" if cheap else "std::move(value)",
        field=option.field,
        declaration=declaration,
        nullable=_is_nullable(source),
    )


def _is_nullable(source: Argument | Attr) -> bool:
    return isinstance(source, Attr) and source.nullable


def _builder_steps(cls: OpClass) -> Iterator[str]:
    op = cls.op
    values = {source: name for name, source in cls.parameters.items()}
    values |= {option.source: f"attrs.{option.field}" for option in cls.options}
    types = {x.type for x in op.outputs if not x.opaque} & op.variables.keys()
    lengths = {x.length for x in op.outputs if x.length and not op.has_ruled_length(x)}
    for x in op.inputs:
        bound = [x.type] if x.type in types and not x.opaque else []
        if x.length in lengths:
            bound = [*(bound or [""]), x.length]
        variables = "".join(f', "{name}"' for name in bound)
        yield f'AddInput("{x.name}", {values[x]}{variables})'
    for attr in op.parameters:
        yield f'Set{"Nullable" * attr.nullable}Attr("{attr.name}", {values[attr]})'
    yield from (
        f'Promote("{name}")' for name, x in op.variables.items() if name in types and x.promote
    )
    if any(op.is_derived(x) and not x.opaque for x in op.outputs):
        yield "DeriveTypes()"
    for x in op.outputs:
        yield _output_step(op, x)


def _output_step(op: Op, output: Argument) -> str:
    variable = op.variable(output)
    if output.opaque:
        dtype = _QUALIFIED.dtype("variant")
    elif variable and (variable.is_list or len(variable.dtypes) > 1 or not op.is_derived(output)):
        dtype = f'"{variable.name}"'
    else:
        first, *others = op.dtypes(output)
        dtype = _QUALIFIED.dtype("invalid" if others else first)
    if not output.is_list:
        return f"AddOutput({dtype})"
    if variable and variable.is_list:
        return f"AddMixedOutputs({dtype})"
    if op.has_ruled_length(output):
        return (
            f'AddRuledOutputList({dtype}, "{output.name}", {string_literal(output.length or "")})'
        )
    return f'AddOutputList({dtype}, "{output.length}")'


def _doc_sections(cls: OpClass) -> Iterator[str]:
    op = cls.op
    yield op.summary.strip()
    if op.description.strip():
        yield prose.refill(op.description.strip(), WIDTH - len("/// "))
    if op.requires:
        yield "\n".join(["Requires:", *(f"* {text}" for text in prose.describe_requirements(op))])
    members = {cls.outputs[x.name]: x for x in op.outputs}
    for title, entries in ("Arguments:", cls.parameters), ("Outputs:", members):
        if entries:
            yield "\n".join([title, *(_bullet(op, name, x) for name, x in entries.items())])


def _bullet(op: Op, name: str, source: Argument | Attr) -> str:
    return f"* `{name}`: {_doc(op, source)}".removesuffix(": ").replace("\n", "\n  ")


def _doc(op: Op, source: Argument | Attr) -> str:
    """The author's text, and then a line of what the spec declares."""
    facts = []
    if isinstance(source, Argument):
        facts.append(prose.describe_type(op, source))
        facts += [f"shape `{source.shape}`"] if source.shape else []
        facts += prose.describe_presence(source)
    elif source.type == "dtype":
        facts.append(dtypes.describe(source.dtypes))
    elif source.one_of:
        choices = (json.dumps(choice, ensure_ascii=False) for choice in source.one_of)
        facts.append(f"one of {', '.join(choices)}")
    if isinstance(source, Attr):
        facts += prose.describe_forms(source, "`std::nullopt`")
    facts += [prose.describe_values(source)] if source.values else []
    return "\n".join(filter(None, [source.doc.strip(), f"({'; '.join(facts)})" if facts else ""]))
