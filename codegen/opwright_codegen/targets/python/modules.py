"""What each generated module holds, as its template prints it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from opwright_codegen.model import Argument, Attr, Op, Project
from opwright_codegen.progress import track
from opwright_codegen.targets.python import text
from opwright_codegen.targets.python.annotations import Annotations, is_required
from opwright_codegen.targets.python.bundle import runtime_package
from opwright_codegen.targets.python.declarations import declare, declare_backends
from opwright_codegen.targets.python.docstrings import Docstring
from opwright_codegen.targets.python.imports import Imports
from opwright_codegen.targets.python.names import (
    Names,
    argument_name,
    raw_argument_name,
    raw_name,
)
from opwright_runtime._language import REVISION


@dataclass(frozen=True)
class Function:
    decorator: str | None
    header: str  # from `def` up to the colon
    docstring: str
    statement: str


@dataclass(frozen=True)
class ResultClass:
    name: str
    bases: str
    fields: list[str]


@dataclass(frozen=True)
class Declaration:
    name: str
    annotation: str
    constructor: str
    arguments: list[str]
    result: ResultClass | None


def ordered_parameters(op: Op) -> tuple[list[Argument | Attr], list[Argument | Attr]]:
    """Those that go by position or keyword, and those that go by keyword only."""
    arguments: list[Argument | Attr] = [*op.inputs, *op.parameters]
    return [x for x in arguments if is_required(op, x)], [
        x for x in arguments if not is_required(op, x)
    ]


def header(op: Op, name: str, imports: Imports, result: str | None, raw: bool) -> str:
    annotations, (required, optional) = Annotations(op, imports), ordered_parameters(op)
    spell = raw_argument_name if raw else argument_name
    items = [f"{spell(x)}: {annotations.parameter(x)}" for x in required + optional]
    if raw:
        items = ["*", *items, f"name: {imports['str']} | None = None"]
    elif optional:
        items.insert(len(required), "*")
    return text.bracketed(f"def {name}(", items, f") -> {annotations.returns(result)}", indent=1)


class Modules:
    def __init__(
        self, project: Project, names: Names, docstring: Callable[[Op], Docstring]
    ) -> None:
        self._project, self._names, self._docstring = project, names, docstring

    def package(self) -> dict[str, Any]:
        project, children = self._project, sorted({"raw_ops", *self._names.groups[()].children})
        exported = {
            spelling: project.opaque_types[name].python_class
            for name, spelling in self._names.opaque_types.items()
        }
        return {
            "docstring": text.docstring(project.description or f"The ops of {project.name}."),
            "package": project.python_package,
            "runtime": runtime_package(project),
            "revision": None if project.bundles_runtime else REVISION,
            "children": children,
            "opaque_types": [(name, *reference.split(":")) for name, reference in exported.items()],
            "exports": _exports(["InvalidArgumentError", *exported, *children]),
        }

    def declarations(self) -> dict[str, Any]:
        ops, results = self._project.ops, self._names.results
        # A field's name hides a module's own from the annotations that follow it.
        fields = [argument_name(x) for op in ops if op.name in results for x in op.outputs]
        imports = Imports(self._project, [*map(raw_name, ops), *results.values(), *fields])
        declarations = []
        for op in track(ops, "Declaring ops"):
            annotations, result = Annotations(op, imports), results.get(op.name)
            declarations.append(
                Declaration(
                    name=raw_name(op),
                    annotation=f"{imports['Op']}[{annotations.returns(result, erased=True)}]",
                    constructor=imports["Op"],
                    arguments=list(map(text.indented, declare(self._project, op, imports, result))),
                    result=_result_class(result, op, annotations, imports) if result else None,
                )
            )
        backends = declare_backends(self._project, imports)
        return {"imports": imports.source(), "backends": backends, "declarations": declarations}

    def raw_ops(self) -> dict[str, Any]:
        functions = {raw_name(op): op for op in self._project.ops}
        summary = "Every op under its own name, with arguments by keyword."
        return self._module(summary, functions, "", [], raw=True)

    def group(self, path: tuple[str, ...]) -> dict[str, Any]:
        group, dotted = self._names.groups[path], ".".join(path)
        summary = f"The ops of the group `{dotted}`."
        return self._module(summary, group.functions, dotted, sorted(group.children), raw=False)

    def _module(
        self, summary: str, functions: Mapping[str, Op], dotted: str, children: list[str], raw: bool
    ) -> dict[str, Any]:
        package = self._project.python_package
        results = {self._names.results[op.name] for op in functions.values() if len(op.outputs) > 1}
        imports = Imports(self._project, functions)
        for child in children:
            imports.add(f"{package}.{dotted}", child)
        for result in sorted(results):
            imports.add(f"{package}._ops", result)
        if functions:
            imports.add(package, "_ops")
        names = track(sorted(functions), f"Preparing {dotted or 'raw_ops'}")
        views = [self._function(functions[name], name, imports, raw) for name in names]
        return {
            "docstring": text.docstring(summary),
            "imports": imports.source(),
            "exports": _exports([*functions, *children, *results]),
            "functions": views,
        }

    def _function(self, op: Op, name: str, imports: Imports, raw: bool) -> Function:
        spell = raw_argument_name if raw else argument_name
        required, optional = ordered_parameters(op)
        extra = ["name: Ignored."] if raw else []
        docstring = self._docstring(op).text(required + optional, spell, *extra)
        passed = [*map(spell, op.inputs), *map(spell, op.parameters)]
        call = "return " * bool(op.outputs) + f"_ops.{raw_name(op)}.call("
        warning = text.string(f"{name} is deprecated. {op.deprecated}")
        return Function(
            decorator=f"{imports['deprecated']}({warning})" if op.deprecated else None,
            header=header(op, name, imports, self._names.results.get(op.name), raw),
            docstring=text.indented(text.docstring(docstring)),
            statement=text.indented(text.bracketed(call, passed, ")", indent=4)),
        )


def _result_class(name: str, op: Op, annotations: Annotations, imports: Imports) -> ResultClass:
    bases = imports["NamedTuple"]
    if generics := annotations.generics():
        bases += f", {imports['Generic']}[{', '.join(generics)}]"
    fields = [
        f"{argument_name(x)}: {annotations.output(x)}"
        + "  # type: ignore[assignment]" * hasattr(tuple, argument_name(x))
        for x in op.outputs
    ]
    return ResultClass(name, bases, fields)


def _exports(names: list[str]) -> str:
    return text.bracketed("__all__ = [", [text.string(name) for name in sorted(names)], "]")
