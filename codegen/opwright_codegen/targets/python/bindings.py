"""The Python package's names and files, and what the docs show of them."""

import functools
from collections.abc import Iterator

from opwright_codegen.console.diagnostics import Diagnostics
from opwright_codegen.languages.target import File, Reference, ShownParameter
from opwright_codegen.model import Example, Op, Project
from opwright_codegen.targets.python import checks
from opwright_codegen.targets.python.annotations import legend
from opwright_codegen.targets.python.bundle import bundled_files, check_references
from opwright_codegen.targets.python.docstrings import OUT_DOC, STYLES, Docstring
from opwright_codegen.targets.python.example_data import example_data
from opwright_codegen.targets.python.examples import Program, write_example
from opwright_codegen.targets.python.functions import FunctionWriter
from opwright_codegen.targets.python.habits import habit
from opwright_codegen.targets.python.imports import Imports
from opwright_codegen.targets.python.modules import Modules
from opwright_codegen.targets.python.names import Names


class Python:
    title = "Python"
    lexer = "python"

    def __init__(self, project: Project, diagnostics: Diagnostics) -> None:
        self._project = project
        self.names = Names(project, diagnostics)
        if project.bundles_runtime:
            check_references(project, diagnostics)

    def files(self) -> Iterator[File]:
        @functools.cache
        def docstring(op: Op) -> Docstring:
            programs = [self.program(example) for example in op.examples]
            return STYLES[habit("docstrings", self._project)](op, programs, self._mention)

        modules = Modules(self._project, self.names, docstring)
        folder = self._project.python_package.replace(".", "/")
        yield File(f"{folder}/__init__.py", "package.py.jinja", modules.package())
        printed = checks.print_checks(self._project)
        yield File(f"{folder}/_ops.py", "ops.py.jinja", modules.declarations(printed))
        if printed:
            context = checks.module(self._project, printed.values())
            yield File(f"{folder}/_checks.py", "checks.py.jinja", context)
        if examples := example_data(self._project):
            not_drawn = [op.name for op in self._project.ops if not op.drawn]
            context = {"ops": examples, "not_drawn": not_drawn}
            yield File(f"{folder}/_examples.py", "examples.py.jinja", context)
        yield File(f"{folder}/py.typed", "py.typed.jinja", {})
        if self.names.host:
            yield File(f"{folder}/conftest.py", "conftest.py.jinja", {})
        if self._project.bundles_runtime:
            yield from bundled_files(self._project)
        stems: dict[tuple[str, ...] | None, str] = {None: "raw_ops"}
        for path, group in sorted(self.names.groups.items()):
            if path:
                stems[path] = _stem(path, is_package=bool(group.children))
        for module, stem in stems.items():
            yield File(f"{folder}/{stem}.py", "module.py.jinja", modules.module(module))
            yield File(f"{folder}/{stem}.pyi", "module.pyi.jinja", modules.stub(module))
        for path in self.names.forwarded:
            context = modules.forwarded(path)
            stem = _stem(path, is_package=bool(context["children"]))
            yield File(f"{folder}/{stem}.py", "forwarded.py.jinja", context)

    def reference(self, op: Op) -> Reference:
        endpoints = self.names.offered(op)
        imports, is_raw = Imports(self._project, ()), len(self.names.endpoints[op.name]) == 1
        writer = FunctionWriter(self._project, self.names, op, imports, is_raw)
        signature = writer.header(endpoints[0].rpartition(".")[2])
        names = tuple(dict.fromkeys(map(self.names.public, endpoints)))
        parameters = tuple(
            ShownParameter(x.kind.stars + x.name, x.argument, "" if x.argument else OUT_DOC)
            for x in self.names.usual(op)[1]
        )
        return Reference(names, signature, legend(op, signature), parameters)

    def _mention(self, op_name: str) -> str | None:
        endpoints = self.names.endpoints.get(op_name)
        return f"`{self.names.public(endpoints[0])}`" if endpoints else None

    def program(self, example: Example) -> Program:
        return write_example(self._project, self.names, example)

    def example(self, op: Op, example: Example) -> str:
        return self.program(example).source


def _stem(path: tuple[str, ...], is_package: bool) -> str:
    return "/".join([*path, "__init__"] if is_package else path)
