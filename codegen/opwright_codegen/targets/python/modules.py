"""What each generated module holds, as its template prints it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from opwright_codegen.console.progress import track
from opwright_codegen.model import Op, Project
from opwright_codegen.targets.python import text
from opwright_codegen.targets.python.annotations import Annotations
from opwright_codegen.targets.python.bundle import runtime_package
from opwright_codegen.targets.python.checks import Checks
from opwright_codegen.targets.python.declarations import declare, declare_backends
from opwright_codegen.targets.python.docstrings import Docstring
from opwright_codegen.targets.python.functions import FunctionWriter
from opwright_codegen.targets.python.habits import habit
from opwright_codegen.targets.python.imports import Imports, statements
from opwright_codegen.targets.python.names import Group, Names, raw_name
from opwright_codegen.targets.python.overloads import Stub
from opwright_codegen.targets.python.parameters import argument_name, result_field
from opwright_codegen.targets.python.serving import serving_calls
from opwright_runtime.language import REVISION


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


class Modules:
    def __init__(
        self, project: Project, names: Names, docstring: Callable[[Op], Docstring]
    ) -> None:
        self._project, self._names, self._docstring = project, names, docstring

    def package(self) -> dict[str, Any]:
        project, children = self._project, sorted({"raw_ops", *self._names.groups[()].children})
        if self._names.host:  # Each is loaded with the module that it serves.
            children = []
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
            "modules": self._forwarded_in(()),
            "further": self._further(self._names.groups[()].exports),
            "current": self._current(self._names.groups[()].exports, lambda: "_v1"),
            "take_over": self._take_over(),
            "serve": serving_calls(self._project, self._names) if self._names.host else None,
            "exports": _exports(
                ["InvalidArgumentError", *exported, *children, *self._names.groups[()].exports]
            ),
        }

    def _take_over(self) -> str:
        if not (source := habit("replaces", self._project)):
            return ""
        names = [
            text.string(name)
            for op in self._project.ops
            for name in self._names.endpoints[op.name]
            if any(kernel.function == f"{source}:{name}" for kernel in op.kernels)
        ]
        arguments = ["__name__", text.string(source), text.bracketed("[", names, "]", indent=5)]
        return text.bracketed("_v1.take_over(", arguments, ")")

    def forwarded(self, path: tuple[str, ...]) -> dict[str, Any]:
        return {
            "name": ".".join([self._project.python_package, *path]),
            "source": self._names.forwarded[path],
            "children": self._forwarded_in(path),
        }

    def _forwarded_in(self, parent: tuple[str, ...]) -> list[str]:
        return [path[-1] for path in self._names.forwarded if path[:-1] == parent]

    def declarations(self, checks: Mapping[str, Checks]) -> dict[str, Any]:
        ops, results = self._project.ops, self._names.results
        # A field's name hides a module's own from the annotations that follow it.
        fields = [argument_name(x) for op in ops if op.name in results for x in op.outputs]
        imports = Imports(self._project, [*map(raw_name, ops), *results.values(), *fields])
        declarations = []
        for op in track(ops, "Declaring ops"):
            annotations, result = Annotations(self._project, op, imports), results.get(op.name)
            checker = checks[op.name].name if op.name in checks else None
            arguments = declare(self._project, op, imports, result, checker)
            declarations.append(
                Declaration(
                    name=raw_name(op),
                    annotation=f"{imports['Op']}[{annotations.erased(result)}]",
                    constructor=imports["Op"],
                    arguments=list(map(text.indented, arguments)),
                    result=_result_class(result, op, annotations, imports) if result else None,
                )
            )
        backends = declare_backends(self._project, imports)
        return {
            "imports": imports.source(),
            "version": self._project.version,
            "backends": backends,
            "declarations": declarations,
        }

    def _group(self, path: tuple[str, ...] | None) -> Group:
        """No path means `raw_ops`."""
        if path is None:
            return Group({raw_name(op): op for op in self._project.ops})
        return self._names.groups[path]

    def module(self, path: tuple[str, ...] | None) -> dict[str, Any]:
        group = self._group(path)
        imports, exports = self._imports_and_exports(path)
        if group.functions:
            imports.add(self._project.python_package, "_ops")
        views = []
        for name in track(sorted(group.functions), f"Preparing {'.'.join(path or ['raw_ops'])}"):
            op = group.functions[name]
            writer = FunctionWriter(self._project, self._names, op, imports, raw=path is None)
            views.append(writer.function(name, self._docstring(op)))
        summary = "Every op under its own name, with arguments by keyword."
        if path:
            summary = f"The ops of the group `{'.'.join(path)}`."
        current = self._current(group.exports, imports.runtime)
        return {
            "current": current,
            "docstring": text.docstring(summary),
            "imports": imports.source(),
            "exports": exports,
            "functions": views,
            "further": self._further(group.exports),
        }

    def stub(self, path: tuple[str, ...] | None) -> dict[str, Any]:
        group = self._group(path)
        imports, exports = self._imports_and_exports(path)
        stub = Stub(self._project, self._names, imports, raw=path is None)
        functions = [stub.function(name, op) for name, op in sorted(group.functions.items())]
        variables = "\n".join(source for _, source in stub.declarations.values())
        return {
            "imports": imports.source(),
            "further": self._further(group.exports, comment=""),
            "exports": exports,
            "declarations": [*filter(None, [variables]), *stub.classes.values(), *functions],
        }

    def _imports_and_exports(self, path: tuple[str, ...] | None) -> tuple[Imports, str]:
        package, group = self._project.python_package, self._group(path)
        ops = group.functions.values()
        named = self._names.results
        results = {named[op.name] for op in ops if op.name in named}
        imports = Imports(self._project, [*group.functions, *group.exports])
        for child in sorted(group.children):
            imports.add(".".join([package, *(path or ())]), child)
        for result in sorted(results):
            imports.add(f"{package}._ops", result)
        return imports, _exports([*group.functions, *group.children, *results, *group.exports])

    def _current(self, exports: Mapping[str, str], runtime: Callable[[], str]) -> str:
        """The statement that keeps exported variables from going stale, if there may be any."""
        generated = self._generated_modules()
        items = [
            f"{text.string(name)}: {text.string(reference)}"
            for name, reference in exports.items()
            if reference.partition(":")[0] not in generated and not name.startswith("__")
        ]
        if not items:
            return ""
        arguments = ["__name__", text.bracketed("{", items, "}", indent=5)]
        return text.bracketed(f"{runtime()}.keep_current(", arguments, ")")

    def _generated_modules(self) -> set[str]:
        package = self._project.python_package
        return {".".join([package, *path]) for path in self._names.groups if path}

    def _further(self, exports: Mapping[str, str], comment: str = "  # noqa: E402") -> str:
        """Imports that come last, and generated ones first, since hand-written modules use them."""
        generated = self._generated_modules()
        blocks: dict[bool, list[tuple[str, str, str]]] = {True: [], False: []}
        for spelling, reference in exports.items():
            module, name = reference.split(":")
            blocks[module in generated].append((module, name, spelling))
        return "\n\n".join(statements(x, comment) for x in blocks.values() if x)


def _result_class(name: str, op: Op, annotations: Annotations, imports: Imports) -> ResultClass:
    bases = imports["NamedTuple"]
    if generics := annotations.generics():
        bases += f", {imports['Generic']}[{', '.join(generics)}]"
    return ResultClass(name, bases, [result_field(x, annotations.field(x)) for x in op.outputs])


def _exports(names: list[str]) -> str:
    return text.bracketed(
        "__all__ = [", [text.string(name) for name in sorted(names) if name[0] != "_"], "]"
    )
