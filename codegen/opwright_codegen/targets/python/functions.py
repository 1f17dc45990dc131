"""One op as a Python function."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from opwright_codegen.model import Op, Project
from opwright_codegen.targets.python import text
from opwright_codegen.targets.python.annotations import Annotations
from opwright_codegen.targets.python.direct import (
    direct_call,
    falls_back,
    goes_as_passed,
    is_the_kernels_call,
)
from opwright_codegen.targets.python.docstrings import Docstring
from opwright_codegen.targets.python.habits import (
    gives_plain_tuple,
    habit,
    omits_absent,
    output_helpers,
)
from opwright_codegen.targets.python.imports import Imports
from opwright_codegen.targets.python.names import Names, raw_name
from opwright_codegen.targets.python.parameters import (
    OUT,
    Kind,
    Parameter,
    argument_name,
    is_required,
    raw_parameters,
    with_markers,
)
from opwright_codegen.views.naming import escape


@dataclass(frozen=True)
class Function:
    decorators: list[str]
    header: str  # from `def` up to the colon
    docstring: str
    statement: str


class FunctionWriter:
    def __init__(self, project: Project, names: Names, op: Op, imports: Imports, raw: bool) -> None:
        self._project, self._op, self._imports, self._raw = project, op, imports, raw
        self.annotations = Annotations(project, op, imports)
        self._result = names.results.get(op.name)
        self._declared = f"_ops.{raw_name(op)}"
        self._parameters = raw_parameters(op) if raw else names.parameters[op.name]
        self._parameter_texts: dict[tuple[str, tuple[str, bool] | None], str] = {}
        self._falls_back = not raw and falls_back(project, op)

    def header(self, name: str) -> str:
        return self._header(name, self._parameters, {}, self.annotations.returns(self._result))

    def narrowed(
        self, name: str, arguments: Mapping[Any, tuple[str, bool]], returns: str
    ) -> str | None:
        """An overload's header. Each argument has an annotation, and whether it may be left out."""
        parameters, follows_optional, by_keyword = [], False, False
        for x in self._parameters:
            may_omit = not is_required(self._op, x.argument)
            may_omit &= arguments[x.argument][1] if x.argument in arguments else True
            # What must now be given cannot go by position after what need not.
            by_keyword |= follows_optional and not may_omit
            follows_optional |= may_omit
            if by_keyword and x.kind in (Kind.POSITION, Kind.SPREAD):
                return None
            parameters.append(
                x._replace(kind=Kind.KEYWORD) if by_keyword and not x.kind.stars else x
            )
        return self._header(name, parameters, arguments, returns)

    def _header(
        self,
        name: str,
        parameters: Sequence[Parameter],
        narrowed: Mapping[Any, tuple[str, bool]],
        returns: str,
    ) -> str:
        texts = [self._annotated(x, narrowed.get(x.argument)) for x in parameters]
        items = with_markers(parameters, texts)
        if self._raw:
            items = [*(items or ["*"]), f"name: {self._imports['str']} | None = None"]
        return text.bracketed(f"def {name}(", items, f") -> {returns}", indent=1)

    def _annotated(self, x: Parameter, narrowed: tuple[str, bool] | None) -> str:
        """Most parameters read the same in each overload."""
        key = x.name, narrowed
        if key not in self._parameter_texts:
            self._parameter_texts[key] = f"{x.name}: {self.annotations.parameter(x, narrowed)}"
        return self._parameter_texts[key]

    def deprecation(self, name: str) -> str | None:
        """The decorator, if it needs one."""
        if not self._op.deprecated:
            return None
        warning = text.string(f"{name} is deprecated. {self._op.deprecated}")
        return f"{self._imports['deprecated']}({warning})"

    def function(self, name: str, docstring: Docstring) -> Function:
        decorators = list(filter(None, [self.deprecation(name)]))
        if not self._raw and goes_as_passed(self._project, self._op, self._parameters):
            decorators.append(f"{self._helper('as_passed')}({self._declared})")
        elif self._falls_back:
            decorators.append(self._fallback())
        return Function(
            decorators=decorators,
            header=self.header(name),
            docstring=text.indented(text.docstring(docstring.text(self._parameters, self._raw))),
            statement=text.indented("\n".join(self._direct_body() or self._body())),
        )

    def _fallback(self) -> str:
        """The decorator that hands the original function what the spec does not cover."""
        items = [self._declared]
        names = {x.argument.name: x.name for x in self._parameters if x.argument}
        if renamed := {name: parameter for name, parameter in names.items() if name != parameter}:
            items.append(f"renamed={text.literal(renamed)}")
        if not is_the_kernels_call(self._op, self._parameters):
            items.append("as_passed=False")
        return text.bracketed(f"{self._helper('or_original')}(", items, ")", indent=1)

    def _direct_body(self) -> list[str] | None:
        op = self._op
        names = {x.argument.name: x.name for x in self._parameters if x.argument}
        keywords, error = (escape(x, names.values()) for x in ("keywords", "error"))
        found = direct_call(self._project, op, names, f"{self._declared}.function", keywords)
        if found is None:
            return None
        lines, call = found
        if lines:
            mapping = f"{self._imports['dict']}[{self._imports['str']}, {self._imports['Any']}]"
            lines.insert(0, f"{keywords}: {mapping} = {{}}")
        if habit("errors", self._project, op) == "unchanged":
            return [*lines, f"return {call}"]
        refusal = f"{self._helper('refusal')}({text.string(op.name)}, {error})"
        wrapped = ", ".join(self._imports[x] for x in ("ValueError", "MemoryError"))
        return [
            *lines,
            text.indented(f"try:\nreturn {call}"),
            text.indented(f"except ({wrapped}) as {error}:\nraise {refusal} from {error}"),
        ]

    def _body(self) -> list[str]:
        op, declared = self._op, self._declared
        names = {x.argument: x.name for x in self._parameters}
        passed = [names[x] for x in op.inputs] + [names[x] for x in op.parameters]
        if None in names and op.filled_outputs:
            passed.append(f"out={OUT}")
        result = escape("result", names.values())
        called = f"{declared}.if_covered" if self._falls_back else declared

        def call(head: str, tail: str = "") -> str:
            return text.bracketed(f"{head}{called}.call(", passed, f"){tail}", indent=4)

        if self._result is None and None not in names:
            head, tail = self._wrapped(0, "\0").split("\0") if op.outputs else ("", "")
            return [call(f"return {head}" if op.outputs else head, tail)]
        lines = [call(f"{result} = ")]
        is_plain = gives_plain_tuple(self._project, op)
        if None in names:
            written = f"{self._helper('write_into')}({OUT}, {result}, {declared})"
            if len(op.outputs) == 1:
                return [
                    *lines,
                    f"return {self._wrapped(0, result)} if {OUT} is None else {written}",
                ]
            written += "[:]" if is_plain else ""  # A slice of a named tuple is a plain one.
            lines += [f"if {OUT} is not None:", f"{text.INDENT}return {self._present(written)}"]
        fields = [f"{result}.{argument_name(x)}" for x in op.outputs]
        wrapped = [self._wrapped(i, field) for i, field in enumerate(fields)]
        if is_plain:
            outputs = text.bracketed("(", wrapped, ")", indent=32)
            return [*lines, f"return {self._present(outputs)}"]
        if wrapped != fields:
            lines.append(text.bracketed(f"{result} = _ops.{self._result}(", wrapped, ")", indent=4))
        lines.append(f"return {self._present(result)}")
        return lines if len(lines) > 2 or omits_absent(self._project, op) else [call("return ")]

    def _helper(self, name: str) -> str:
        return f"{self._imports.runtime()}.{name}"

    def _wrapped(self, place: int, expression: str) -> str:
        for helper in output_helpers(self._project, self._op, self._op.outputs[place]):
            expression = f"{self._helper(helper)}({expression})"
        return expression

    def _present(self, result: str) -> str:
        omits = omits_absent(self._project, self._op)
        return f"{self._helper('without_absent')}({result})" if omits else result
