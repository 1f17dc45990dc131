"""A spec's example as a whole C++ program."""

import json
from collections.abc import Mapping
from typing import Any

from opwright_codegen.model import Argument, Attr, Tensor
from opwright_codegen.targets.cpp import names
from opwright_codegen.targets.cpp.classes import OpClass
from opwright_codegen.targets.cpp.text import WIDTH, call, comment_text
from opwright_codegen.targets.cpp.values import Spelling
from opwright_codegen.views.lowering import takes_literal
from opwright_codegen.views.naming import numbered, snake_case
from opwright_codegen.views.steps import Check, Operand, Source, Step, Steps
from opwright_runtime.language import dtypes

_PLAIN = Spelling("")
_RUNTIME_NAMES = {"AsTensor", "ClientSession", "PartialTensorShape", "Scope", "Tensor", "half"}
_RUNTIME_NAMES |= {"bfloat16", *dtypes.COMPLEX, *dtypes.QUANTIZED}
_USED_NAMES = ("root", "session", "outputs", "ops", "eager", "std", "half", *dtypes.ALL)


class Program:
    def __init__(self, classes: Mapping[str, OpClass], steps: Steps) -> None:
        self._classes = [classes[step.op.name] for step in steps.calls]
        self._taken = set(_USED_NAMES)
        self._variables: list[str] = []  # of each step
        # A graph must count each list as it is built.
        ops = [step.op for step in steps.calls]
        self._is_eager = any(op.has_length_from_data(x) for op in ops for x in op.outputs)
        self._lines = [] if self._is_eager else ["  Scope root = Scope::NewRootScope();"]
        for cls, step in zip(self._classes, steps.calls, strict=True):
            self._build(cls, step)
        tensors = list(map(self._fetch, steps.checks)) if self._is_eager else self._run(steps)
        self._print(steps.checks, tensors)

    def text(self, folder: str, namespace: str) -> str:
        headers = sorted({cls.header for cls in self._classes})
        return "\n".join(
            [
                "#include <iostream>",
                "",
                f'#include "{folder}/client_session.h"',
                *(f'#include "{folder}/ops/{header}"' for header in headers),
                "",
                f"using namespace {namespace};",
                "",
                "int main() {",
                *_unhidden(namespace),
                *self._lines,
                "  return 0;",
                "}",
            ]
        )

    def _declare(self, name: str) -> str:
        stem = names.identifier(snake_case(name))
        variable = next(x for x in numbered(stem) if x not in self._taken)
        self._taken.add(variable)
        return variable

    def _build(self, cls: OpClass, step: Step) -> None:
        arguments = [self._argument(step, x) for x in cls.parameters.values()]
        setters = [
            f"{option.setter}({self._argument(step, option.source)})"
            for option in cls.options
            if option.source.name in {*step.inputs, *step.call.attrs}
            or _attr(step, option.source) is not None
        ]
        if setters:
            arguments.append(f"ops::{cls.name}::{'.'.join(setters)}")
        name = "result" if self._is_eager else "op"
        variable = self._declare(name if len(self._classes) == 1 else cls.name)
        self._variables.append(variable)
        if self._is_eager:
            start = f"auto {variable} = " if cls.outputs else ""
            self._lines.append(call(f"{start}eager::{cls.name}", arguments, ";", "  "))
        else:
            self._lines.append(call(f"ops::{cls.name} {variable}", ["root", *arguments], ";", "  "))

    def _argument(self, step: Step, source: Argument | Attr) -> str:
        if isinstance(source, Attr):
            return _PLAIN.attr_value(source, _attr(step, source))
        value = step.inputs[source.name]
        if not isinstance(value, list):
            # A plain number would give way, and a pinned one must keep its dtype.
            is_pinned = isinstance(value, Tensor) and value.pinned and not value.shape
            return self._operand(source.name, value, is_pinned and takes_literal(step.op, source))
        items = [self._operand(f"{source.name}{i}", item) for i, item in enumerate(value)]
        return "{" + ", ".join(items) + "}"

    def _operand(self, name: str, value: Operand, states_dtype: bool = False) -> str:
        if isinstance(value, Source):
            return self._member(value)
        variable = self._declare(name)
        if self._is_eager:
            function, arguments = _PLAIN.tensor(value)
        else:
            function, arguments = _PLAIN.constant(value)
            arguments.insert(0, "root")
            if states_dtype and "<" not in function:
                function += f"<{_PLAIN.element_type(value.dtype)}>"
        self._lines.append(call(f"auto {variable} = {function}", arguments, ";", "  "))
        return variable

    def _member(self, source: Source) -> str:
        cls, variable = self._classes[source.step], self._variables[source.step]
        if not self._is_eager:
            return f"{variable}.{cls.outputs[source.output.name]}"
        position = cls.op.outputs.index(source.output)
        return variable if len(cls.outputs) == 1 else f"std::get<{position}>({variable})"

    def _fetch(self, check: Check) -> str:
        return self._member(check.source) + ("" if check.item is None else f".at({check.item})")

    def _run(self, steps: Steps) -> list[str]:
        """Gives the expression for the tensor of each check."""
        arguments = ["{" + ", ".join(map(self._fetch, steps.checks)) + "}", "&outputs"]
        if not steps.checks:
            arguments[:1] = ["{}", "{}", f"{{{self._variables[steps.subject]}.operation}}"]
        self._lines += [
            "",
            "  ClientSession session(root);",
            "  std::vector<Tensor> outputs;",
            call("OPWRIGHT_CHECK_OK(session.Run", arguments, ");", "  "),
        ]
        return [f"outputs[{position}]" for position in range(len(steps.checks))]

    def _print(self, checks: list[Check], tensors: list[str]) -> None:
        for check, tensor in zip(checks, tensors, strict=True):
            statement = f'  std::cout << {tensor} << "\\n";'
            comment = f"  // {comment_text(_shown(check.expected))}"
            fits = len(statement + comment) <= WIDTH
            self._lines += [statement + comment] if fits else [comment, statement]


def _unhidden(namespace: str) -> list[str]:
    """Say which is meant, if the project's namespace is called like something in it."""
    if namespace in ("ops", "eager"):
        return [f"  namespace {namespace} = ::{namespace}::{namespace};"]
    return [f"  using ::{namespace}::{namespace};"] if namespace in _RUNTIME_NAMES else []


def _attr(step: Step, source: Argument | Attr) -> Any:
    """The value that the example gives, or None."""
    if not isinstance(source, Attr):
        return None
    value = step.call.attrs.get(source.name)
    if value is None and (bound := step.call.types.get(source.name)) != source.default:
        return bound
    return value


def _shown(tensor: Tensor) -> str:
    """The tensor as C++ prints it."""

    def show(value: Any) -> str:
        if isinstance(value, list):
            return f"[{', '.join(map(show, value))}]"
        if isinstance(value, bool | str):
            return json.dumps(value, ensure_ascii=False)
        if isinstance(value, complex):
            return f"{show(value.real)}{'' if value.imag < 0 else '+'}{show(value.imag)}j"
        return repr(value).removesuffix(".0")

    return show(tensor.nested()) if tensor.data else "[]"
