"""An example as Java statements."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from opwright_codegen.model import Argument, Attr, Example, Project, Tensor
from opwright_codegen.targets.java.imports import Imports, simple_name, tensor_class
from opwright_codegen.targets.java.limits import LONGEST_CHAIN, fits_one_method
from opwright_codegen.targets.java.literals import Literals
from opwright_codegen.targets.java.names import Names, getter_name, parameter_name
from opwright_codegen.targets.java.roles import declared_type, options_of, parameters_of
from opwright_codegen.targets.java.signatures import Generics, Types
from opwright_codegen.targets.java.text import KEYWORDS, WIDTH, call, lower_first, string
from opwright_codegen.views.lowering import takes_literal
from opwright_codegen.views.naming import escape
from opwright_codegen.views.steps import Check, Operand, Source, Step, Steps, steps_of
from opwright_runtime.language import dtypes


@dataclass(frozen=True)
class Program:
    imports: list[str]
    statements: list[str]
    tensors: list[str]  # the variable that holds each of `Steps.checks`

    @property
    def text(self) -> str:
        return "\n".join([*(f"import {name};" for name in self.imports), "", *self.statements])


def program_of(
    project: Project, example: Example, names: Names, generics: Mapping[str, Generics]
) -> Program | None:
    """None if Java skips one of the ops, or no method could hold the example."""
    steps = steps_of(project, example)
    if all(step.op.name in names.endpoints for step in steps.calls) and fits_one_method(steps):
        return _Writer(steps, names, generics).program()
    return None


class _Writer:
    def __init__(self, steps: Steps, names: Names, generics: Mapping[str, Generics]) -> None:
        self._steps, self._names, self._generics = steps, names, generics
        self._use = Imports()
        self._literals = Literals(self._use)
        self._taken = {*KEYWORDS, "tf", "java", "org", "var", "yield", names.root}
        self._taken.update(names.endpoints[step.op.name][0].name for step in steps.calls)
        self._ops: list[str] = []  # the variable of each step
        self._untyped: set[int] = set()  # the steps whose generics javac cannot name

    def program(self) -> Program:
        ops = self._use(f"{self._names.package}.Ops")
        statements = [f"{ops} tf = {ops}.create();"]
        statements += [self._call(i, step) for i, step in enumerate(self._steps.calls)]
        tensors = [self._variable(self._tensor_name(x)) for x in self._steps.checks]
        statements += map(self._fetch, self._steps.checks, tensors)
        return Program(self._use.needed(), statements, tensors)

    def _variable(self, name: str) -> str:
        name = escape(lower_first(name), self._taken)
        self._taken.add(name)
        return name

    def _call(self, number: int, step: Step) -> str:
        endpoint = self._names.endpoints[step.op.name][0]
        arguments = self._arguments(number, step)
        options = [
            f".{parameter_name(x)}({self._argument(number, step, x)})"
            for x in options_of(step.op)
            if x.name in step.inputs or x.name in step.call.attrs
        ]
        arguments += [
            self._use(endpoint.qualified) + "".join(options[i : i + LONGEST_CHAIN])
            for i in range(0, len(options), LONGEST_CHAIN)
        ]
        if endpoint.method:
            function = f"tf.{self._names.method_path(endpoint)}"
        else:
            function = f"{self._use(endpoint.qualified)}.create"
            arguments.insert(0, "tf.scope()")
        subject = number == self._steps.subject
        self._ops.append(self._variable("result" if subject else endpoint.name))
        return call(f"var {self._ops[-1]} = {function}", arguments, ";", 0)

    def _arguments(self, number: int, step: Step) -> list[str]:
        parameters = parameters_of(step.op)
        defaulted = [x for x in parameters if isinstance(x, Attr) and x.default and not x.is_list]
        if not any(x.name in step.call.attrs for x in defaulted):
            parameters = [x for x in parameters if x not in defaulted]
        return [self._argument(number, step, x) for x in parameters]

    def _argument(self, number: int, step: Step, argument: Argument | Attr) -> str:
        if isinstance(argument, Attr):
            value = step.call.attrs.get(argument.name, argument.default)
            if value is None and argument.nullable:
                return self._null(step, argument)
            if value is None:  # the dtype inside an opaque value, which only its kernel knew
                value = dtypes.choose(["empty"], argument.dtypes)
            return self._literals.attr(argument, value)
        given = step.inputs[argument.name]
        if not isinstance(given, list):
            return self._operand(number, step, argument, given)
        items = [self._operand(number, step, argument, x) for x in given]
        # javac takes minutes to infer the types of hundreds of items together.
        witness = self._item_type(step, argument) if len(items) > LONGEST_CHAIN else ""
        return call(f"{self._use('List')}.{witness}of", items, "", 6)

    def _null(self, step: Step, attr: Attr) -> str:
        """A cast chooses among overloads."""
        generics = self._generics[step.op.name]
        if len(Types(generics, simple_name).setters(attr)) == 1:
            return "null"
        kind = Types(generics, self._use).setters(attr)[0]
        return f"({kind}) null"

    def _item_type(self, step: Step, argument: Argument) -> str:
        types = Types(self._generics[step.op.name], self._use)
        letter = self._generics[step.op.name].letters.get(argument.type or "")
        dtype = step.call.types.get(argument.type or "")
        if letter and isinstance(dtype, str) and not argument.opaque:
            return f"<{self._use('Operand')}<{self._use(tensor_class(dtype))}>>"
        return f"<{types.item(argument)}>"

    def _operand(self, number: int, step: Step, argument: Argument, operand: Operand) -> str:
        if isinstance(operand, Tensor):
            # A plain number would give way, and this one must keep its dtype.
            is_strong = operand.pinned and not operand.shape and takes_literal(step.op, argument)
            return f"tf.constant({self._literals.constant(operand, as_tensor=is_strong)})"
        text = self._output(operand)
        takes_any = argument.opaque or argument.form == "mixed" or step.op.is_promoted(argument)
        if takes_any or self._dtype(operand):
            return text
        allowed = step.op.dtypes(argument)
        made = self._steps.calls[operand.step].call.output_types.get(operand.output.name)
        dtype = step.call.types.get(argument.type or "") or (made if allowed[1:] else allowed[0])
        if isinstance(dtype, str):
            return f"{text}.expect({self._use(tensor_class(dtype))}.class)"
        self._untyped.add(number)
        return text

    def _output(self, source: Source) -> str:
        op = self._steps.calls[source.step].op
        return f"{self._ops[source.step]}.{getter_name(op, source.output)}()"

    def _dtype(self, source: Source) -> str | None:
        """The dtype of an output, if javac knows it."""
        step, output = self._steps.calls[source.step], source.output
        generics = self._generics[step.op.name]
        if generics.is_wildcard(output) or declared_type(output) != output.type:
            return None
        variable = step.op.variable(output)
        if variable is None or step.op.is_derived(output):
            return step.op.dtypes(output)[0]
        required = parameters_of(step.op)
        given = [x for x in required if isinstance(x, Argument) and step.inputs[x.name] != []]
        bound = variable in required or variable.name in generics.on(given)
        dtype = step.call.types.get(variable.name)
        known = bound and isinstance(dtype, str) and source.step not in self._untyped
        return str(dtype) if known else None

    def _tensor_name(self, check: Check) -> str:
        name = getter_name(self._steps.calls[check.source.step].op, check.source.output)
        return name if check.item is None else f"{name}{check.item}"

    def _fetch(self, check: Check, variable: str) -> str:
        dtype = self._dtype(check.source)
        item = "" if check.item is None else f".get({check.item})"
        step, output = self._steps.calls[check.source.step], check.source.output
        derived = step.op.is_derived(output) and step.call.output_types.get(output.name)
        if dtype is None and isinstance(derived, str):
            dtype = derived
            item += f".expect({self._use(tensor_class(dtype))}.class)"
        kind = self._use(tensor_class(dtype) if dtype else "Tensor")
        statement = f"{kind} {variable} = {self._output(check.source)}{item}.asTensor();"
        remark = f"// {_shown(check.expected.nested())}"
        return statement + (" " if len(statement) + len(remark) < WIDTH else "\n") + remark


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_shown, value))}]"
    if isinstance(value, str):
        return string(value)
    text = str(value).strip("()").lower()
    return text.replace("nan", "NaN").replace("inf", "Infinity")
