"""Writes an example as a short Python program."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from opwright_codegen.model import (
    Argument,
    Attr,
    Call,
    Example,
    Expected,
    Op,
    Project,
    Reading,
    Result,
    Tensor,
    plain_value,
)
from opwright_codegen.targets.python.annotations import shown_default
from opwright_codegen.targets.python.habits import gives_plain_tuple, omits_absent
from opwright_codegen.targets.python.names import Names
from opwright_codegen.targets.python.parameters import (
    KEYWORDS,
    Kind,
    Parameter,
    argument_name,
)
from opwright_codegen.targets.python.text import bracketed, literal
from opwright_codegen.views.naming import escape, numbered
from opwright_runtime.language import dtypes


@dataclass(frozen=True)
class Program:
    imports: str
    body: str
    checks: list[tuple[str, Tensor | tuple[Tensor, ...]]]  # expressions, and their values after it

    @property
    def source(self) -> str:
        return f"{self.imports}\n\n{self.body}"


def write_example(project: Project, names: Names, example: Example) -> Program:
    writer = _Writer(project, names)
    writer.check(writer.assign(example.call), dict(example.outputs))
    return Program("\n".join(sorted(writer.imports)), "\n".join(writer.lines), writer.checks)


class _Writer:
    def __init__(self, project: Project, names: Names) -> None:
        self._project, self._names = project, names
        top = project.python_package.partition(".")[0]
        self._np = escape("np", {top})
        self._taken = {*KEYWORDS, top, self._np, "ml_dtypes", "float", "complex", "object"}
        self.imports = set[str]()
        self.lines: list[str] = []
        self.checks: list[tuple[str, Tensor | tuple[Tensor, ...]]] = []

    def assign(
        self, call: Call, first: str | None = None, name: str | None = None
    ) -> dict[str, str]:
        """Write a call, and give the expression for each of its outputs."""
        op = self._project.op(call.op)
        endpoint, parameters = self._names.usual(op)
        texts: dict[Argument | Attr | None, str] = {op.inputs[0]: first} if first else {}
        for x in op.inputs:
            if x.name in call.inputs:
                texts[x] = self._value(call.inputs[x.name], argument_name(x))
        for attr in op.given_attrs:
            if attr.name in call.attrs:
                value = call.attrs[attr.name]
                if attr.type == "dtype":
                    texts[attr] = self._dtypes(value)
                elif attr.loose:  # a tuple, as from other languages
                    texts[attr] = literal(plain_value(value))
                else:
                    texts[attr] = self._value(value, attr.name)
        items = passed(op, parameters, texts)
        single = len(op.outputs) == 1
        variable = self._fresh((name or argument_name(op.outputs[0])) if single else "result")
        self.imports.add(f"import {self._names.module_to_import(endpoint)}")
        head = f"{self._names.public(endpoint)}("
        head = f"{variable} = {head}" if op.outputs else head
        self.lines.append(bracketed(head, items, ")", indent=12))
        present = [x.name for x in op.outputs if x.name not in call.absent]
        if single or op.has_loose_result or (call.absent and omits_absent(self._project, op)):
            places = [""] if len(present) == 1 else [f"[{i}]" for i in range(len(present))]
            return {name: variable + place for name, place in zip(present, places, strict=True)}
        if gives_plain_tuple(self._project, op):
            return {x.name: f"{variable}[{i}]" for i, x in enumerate(op.outputs)}
        return {x.name: f"{variable}.{argument_name(x)}" for x in op.outputs}

    def check(self, outputs: dict[str, str], expected: dict[str, Expected]) -> None:
        for name, value in expected.items():
            if isinstance(value, Reading):
                self.check(self.assign(value.call, first=outputs[name]), dict(value.outputs))
                continue
            shown = [x.nested() for x in value] if isinstance(value, tuple) else value.nested()
            self.lines.append(f"# {outputs[name]}: {_shown(shown)}")
            self.checks.append((outputs[name], value))

    def _fresh(self, name: str) -> str:
        spelling = next(x for x in numbered(name) if x not in self._taken)
        self._taken.add(spelling)
        return spelling

    def _value(self, value: Any, name: str) -> str:
        if isinstance(value, Result):
            return self.assign(value.call, name=name)[value.output]
        if isinstance(value, tuple):
            return f"[{', '.join(self._value(item, name) for item in value)}]"
        if not (isinstance(value, Tensor) and value.pinned):
            return literal(plain_value(value))
        dtype = self._dtype(value.dtype, of_array=True)
        if not value.data:
            return f"{self._numpy()}.empty({value.shape}, {dtype})"
        return f"{self._numpy()}.array({literal(value.nested())}, {dtype})"

    def _dtypes(self, value: str | tuple[str, ...]) -> str:
        if isinstance(value, tuple):
            return f"[{', '.join(map(self._dtype, value))}]"
        return self._dtype(value)

    def _dtype(self, name: str, of_array: bool = False) -> str:
        if name in dtypes.QUANTIZED:
            return literal([(name, name[1:])] if of_array else name)
        if name == "string":
            return "object" if of_array else '"string"'
        if name == "bfloat16":
            self.imports.add("import ml_dtypes")
            return "ml_dtypes.bfloat16"
        return f"{self._numpy()}.{name}"

    def _numpy(self) -> str:
        self.imports.add(f"import numpy as {self._np}")
        return self._np


def passed(
    op: Op, parameters: Sequence[Parameter], texts: Mapping[Argument | Attr | None, str]
) -> list[str]:
    """By keyword, but for those up to the last that can go only by position."""
    fixed = [
        i
        for i, x in enumerate(parameters, 1)
        if x.kind in (Kind.POSITION, Kind.SPREAD) and x.argument in texts
    ]
    count = max(fixed, default=0)
    items: list[str] = []
    for x in parameters[:count]:
        text = texts.get(x.argument) or literal(x.argument and shown_default(op, x.argument))
        items += filter(None, [text[1:-1] if x.kind is Kind.SPREAD else text])
    names = {x.argument: x.name for x in parameters[count:]}
    return items + [f"{names[x]}={text}" for x, text in texts.items() if x in names]


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_shown, value))}]"
    return repr(value.encode() if isinstance(value, str) else value)
