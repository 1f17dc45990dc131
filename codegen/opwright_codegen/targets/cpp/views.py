"""The source text of an op's class, piece by piece."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from opwright_codegen.model import Argument, Attr, Op
from opwright_codegen.targets.cpp.classes import OpClass, Option
from opwright_codegen.targets.cpp.names import identifier
from opwright_codegen.targets.cpp.text import WIDTH, call, doc_comment, string_literal
from opwright_codegen.targets.cpp.values import Spelling
from opwright_codegen.views import prose
from opwright_codegen.views.lowering import Count, Port, TypeSource, lower
from opwright_runtime.language import dtypes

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
class FunctionView:
    declaration: str
    statements: list[str]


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
    functions: list[FunctionView]  # in `eager`


def class_view(cls: OpClass, namespace: str, mention: Callable[[str], str | None]) -> ClassView:
    op = cls.op

    def comment(text: str, indent: str = "") -> str:
        return doc_comment(prose.with_mentions(text, op, mention), indent)

    parameters = _parameters(cls, _QUALIFIED)
    start = f"explicit {cls.name}" if len(parameters) == 1 else cls.name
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
        functions=list(_eager_functions(cls, namespace)),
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
    lowered = lower(op)
    # The builder remembers only those variables that an output depends on.
    types = {x.type for x in lowered.outputs if x.source is TypeSource.VARIABLE}
    lengths = {x.length for x in lowered.outputs if x.length and x.count is not Count.RULED_LIST}
    for port in lowered.inputs:
        bound = [port.type] if port.source is TypeSource.VARIABLE and port.type in types else []
        if port.length in lengths:
            bound = [*(bound or [""]), port.length]
        variables = "".join(f', "{name}"' for name in bound)
        yield f'AddInput("{port.name}", {values[port.argument]}{variables})'
        if port.takes_literal:
            yield f'Weaken("{port.name}")'
    for attr in op.parameters:
        method = "SetNullableAttr" if attr.nullable else "SetAttr"
        yield f'{method}("{attr.name}", {values[attr]})'
    yield from (f'Promote("{name}")' for name in lowered.promoted if name in types)
    if any(x.is_derived for x in lowered.outputs):
        yield "DeriveTypes()"
    yield from map(_output_step, lowered.outputs)


def _output_step(port: Port) -> str:
    match port.source:
        case TypeSource.VARIABLE:
            dtype = f'"{port.type}"'
        case TypeSource.FIXED:
            dtype = _QUALIFIED.dtype(port.type)
        case TypeSource.OPAQUE:
            dtype = _QUALIFIED.dtype("variant")
        case TypeSource.OPEN:
            dtype = _QUALIFIED.dtype("invalid")
    match port.count:
        case Count.ONE:
            return f"AddOutput({dtype})"
        case Count.LIST:
            return f'AddOutputList({dtype}, "{port.length}")'
        case Count.RULED_LIST:
            rule = string_literal(port.length or "")
            return f'AddRuledOutputList({dtype}, "{port.name}", {rule})'
        case Count.MIXED_LIST:
            return f"AddMixedOutputs({dtype})"


def _eager_functions(cls: OpClass, namespace: str) -> Iterator[FunctionView]:
    """One function and, if that takes `Attrs`, a second that leaves them out."""
    taken = {*cls.parameters, cls.name}
    worker, result = identifier("worker", taken), identifier("result", taken)
    kinds = [_result_type(x) for x in cls.op.outputs]
    values = [f"{result}.Get{_output_type(x)}({i})" for i, x in enumerate(cls.op.outputs)]
    if len(kinds) > 1:
        returns = f"std::tuple<{', '.join(kinds)}>"
        ending = [call("return std::make_tuple", values, ";", "  ")]
    else:
        returns, ending = next(iter(kinds), "void"), [f"  return {x};" for x in values]
    owner = f"::{namespace}::ops::{cls.name}"
    last = f"const ::opwright::Worker& {worker} = ::opwright::Worker::Default()"
    start, parameters = f"inline {returns} {cls.name}", _parameters(cls, _QUALIFIED)[1:]
    attrs = {"attrs": f"const {owner}::Attrs& attrs"} if cls.options else {}
    yield FunctionView(
        call(start, [*parameters, *attrs.values(), last], " {"),
        [
            "  const auto scope = ::opwright::v1::EagerCall::NewScope();",
            f"  const ::opwright::v1::EagerCall {result}(",
            f"      scope, {worker},",
            call(owner, ["scope", *cls.parameters, *attrs], ".operation);", " " * 6),
            *ending,
        ],
    )
    if attrs:
        arguments = [*cls.parameters, f"{owner}::Attrs()", worker]
        delegation = call(f"return ::{namespace}::eager::{cls.name}", arguments, ";", "  ")
        yield FunctionView(call(start, [*parameters, last], " {"), [delegation])


def _result_type(output: Argument) -> str:
    return "std::vector<::opwright::Tensor>" if output.is_list else "::opwright::Tensor"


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
