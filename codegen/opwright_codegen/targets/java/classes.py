"""What the template of an op's class sees."""

from collections.abc import Iterator
from dataclasses import dataclass

from opwright_codegen.model import Argument, Attr
from opwright_codegen.targets.java.comments import Comments, default_dtypes
from opwright_codegen.targets.java.imports import Imports, tensor_class
from opwright_codegen.targets.java.javadoc import comment
from opwright_codegen.targets.java.limits import LONGEST_CHAIN
from opwright_codegen.targets.java.literals import Literals
from opwright_codegen.targets.java.names import Endpoint, Names, getter_name, parameter_name
from opwright_codegen.targets.java.roles import conversion, is_field, options_of
from opwright_codegen.targets.java.signatures import Factory, Generics, Types
from opwright_codegen.targets.java.text import WIDTH, angled, call, string
from opwright_codegen.views.lowering import Count, Port, TypeSource, lower
from opwright_codegen.views.naming import escape

_ATTR_GETTERS = {"dtype": "Type"}


@dataclass(frozen=True)
class Member:
    """A getter, a setter or a field."""

    comment: str
    type: str
    name: str
    source: str  # the expression that reads it, or the call that sets it


@dataclass(frozen=True)
class FactoryView:
    comment: str
    declaration: str
    steps: list[str]  # the calls on the builder
    delegation: str | None  # the statement that calls the full factory instead


def class_header(endpoint: Endpoint, generics: Generics, types: Types, base: str) -> str:
    head = f"public final class {endpoint.name}{types.declared(generics.of_class)}"
    interface = types.interface()
    return _header(head, f"extends {base}" + (f" implements {interface}" if interface else ""), 0)


def _header(head: str, parents: str, indent: int) -> str:
    fits = indent + len(head) + len(parents) + len("  {") <= WIDTH
    return head + (" " if fits else "\n    ") + parents


class OpClass:
    def __init__(
        self, endpoint: Endpoint, names: Names, generics: Generics, comments: Comments
    ) -> None:
        op = self._op = endpoint.op
        self._generics, self._comments = generics, comments
        options = options_of(op)
        declared = ["Inputs", *generics.letters.values()]
        if options:
            declared.append("Options")
        use = self.use = Imports(endpoint.package, declared, names.classes[endpoint.package])
        # Qualified if a type variable has its name.
        self.reference = use(endpoint.qualified)
        self._types = types = Types(generics, use)

        self.package, self.name, self.op_name = endpoint.package, endpoint.name, op.name
        tags = comments.type_parameters(generics.of_class) + comments.deprecation
        self.comment = comment(comments.description(), tags, 0)
        self.annotations = [f"@{use('Deprecated')}"] if op.deprecated else []
        if endpoint.method:
            group = f'(group = "{".".join(endpoint.path)}")' if endpoint.path else ""
            self.annotations.append(f"@{use('Operator')}{group}")
        self.header = class_header(endpoint, generics, types, use("RawOp"))
        self.constructor = f"{self.reference}<>" if generics.of_class else self.reference
        self.bindings = use(f"{names.package}.Bindings")
        self.definition = list(self._definition())
        # A variable, if the definition is too long for one chain of calls.
        is_long = len(self.definition) > LONGEST_CHAIN
        self.builder = escape("builder", [names.root]) if is_long else None
        factories = types.factories(self.reference, "Options")
        self.factories = [self._factory(x, factories[0]) for x in factories]
        self.setters = [
            Member(self._setter_comment(x), kind, parameter_name(x), _setting(x))
            for x in options
            for kind in types.setters(x)
        ]
        self.getters = [self._getter(x) for x in op.outputs]
        self.operand_of = self.iterator_of = None
        if len(op.outputs) == 1 and op.outputs[0].is_list:
            self.iterator_of = types.sole_element()
        elif len(op.outputs) == 1:
            self.operand_of = types.sole_element()
        self.sole_output = op.outputs[0].name if op.outputs else None

        tags = comments.type_parameters(generics.of_inputs)
        self.inputs_comment = comment("What an operation in a graph was built from.", tags)
        self.inputs_header = self._inputs_header()
        self.fields = [*map(self._input_field, op.inputs)]
        self.fields += [self._attr_field(x) for x in op.attrs if is_field(op, x)]

    def _definition(self) -> Iterator[str]:
        op, literals = self._op, Literals(self.use)
        lowered = lower(op)
        for port in lowered.inputs:
            yield "input" + _declared(port)
        for attr in op.attrs:
            if attr.default is None:
                yield f'attr("{attr.name}")'
            else:
                yield f'attr("{attr.name}", {literals.attr(attr, attr.default)})'
        for port in lowered.outputs:
            yield "output" + _declared(port)

    def _factory(self, factory: Factory, full: Factory) -> FactoryView:
        comments = self._comments
        text = comment(
            f"Makes a {{@code {self._op.name}}} operation{default_dtypes(factory)}.",
            [
                *comments.type_parameters(factory.variables),
                "@param scope where the operation goes",
                *comments.parameters(factory),
                "@return the new op",
            ],
        )
        scope = f"{self.use('Scope')} scope"
        declaration = factory.declaration("public static", "create", [scope], " {")
        if not factory.defaults:
            steps = [_step(x.argument, x.name) for x in factory.parameters]
            return FactoryView(text, declaration, steps, None)
        arguments = [
            f"{self.use(tensor_class(factory.defaults[x.argument.name]))}.class"
            if x.argument and x.argument.name in factory.defaults
            else x.name
            for x in full.parameters
        ]
        return FactoryView(
            text, declaration, [], call("return create", ["scope", *arguments], ";", 4)
        )

    def _setter_comment(self, option: Argument | Attr) -> str:
        name = parameter_name(option)
        tags = [f"@param {name} {self._comments.argument(option)}", "@return the options"]
        return comment(f"Sets {{@code {name}}}.", tags, 4)

    def _getter(self, output: Argument) -> Member:
        name = getter_name(self._op, output)
        returned = f"@return {self._comments.argument(output)}"
        text = comment(f"Returns the output {{@code {output.name}}}.", [returned])
        source = f'output{_list(output)}("{output.name}")'
        return Member(text, self._types.output(output), name, source)

    def _inputs_header(self) -> str:
        generics = self._generics
        known = [generics.letters[x] if x in generics.of_inputs else "?" for x in generics.of_class]
        return _header(
            f"public static class Inputs{self._types.declared(generics.of_inputs)}",
            f"extends {self.use('RawOpInputs')}<{self.reference}{angled(known)}>",
            2,
        )

    def _input_field(self, argument: Argument) -> Member:
        source = f'input{_list(argument)}("{argument.name}")'
        return self._field(argument, self._types.operand(argument), source)

    def _attr_field(self, attr: Attr) -> Member:
        getter = _ATTR_GETTERS.get(attr.type, attr.type.capitalize()) + _list(attr)
        source = f'attributes().getAttr{getter}("{attr.name}")'
        return self._field(attr, self._types.field(attr), source)

    def _field(self, argument: Argument | Attr, kind: str, source: str) -> Member:
        text = comment(self._comments.argument(argument), (), 4)
        return Member(text, kind, parameter_name(argument), source)


def _declared(port: Port) -> str:
    """The calls that add an argument to an `OpDefinition`, without the first one's name."""
    calls = [f'("{port.name}", {string(port.type)})']
    if port.is_derived:
        calls.append("derived()")
    if port.takes_literal:
        calls.append("weak()")
    if port.source is TypeSource.OPAQUE:
        calls.append("opaque()")
    if port.count is not Count.ONE:
        calls.append("mixed()" if port.count is Count.MIXED_LIST else "list()")
    if port.length:
        calls.append(f"length({string(port.length)})")
    return ".".join(calls)


def _setting(option: Argument | Attr) -> str:
    setting = f'set{conversion(option)}("{option.name}", {parameter_name(option)})'
    if isinstance(option, Attr) and option.nullable:
        return f'{setting};\nabsentIfUnset("{option.name}")'
    return setting


def _list(argument: Argument | Attr) -> str:
    """The suffix of the runtime's methods that take or give a list."""
    return "List" if argument.is_list else ""


def _step(argument: Argument | Attr | None, name: str) -> str:
    if argument is None:
        return f"setOptions({name})"
    if isinstance(argument, Attr):
        return f'set{conversion(argument)}Attr("{argument.name}", {name})'
    return f'addInput{_list(argument)}("{argument.name}", {name})'
