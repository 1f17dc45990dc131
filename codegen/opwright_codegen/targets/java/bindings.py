"""The Java classes' names and files, and what the docs show of them."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from opwright_codegen.console.diagnostics import Diagnostics
from opwright_codegen.languages.target import File, Reference
from opwright_codegen.model import Example, Op, Project
from opwright_codegen.targets.java.classes import OpClass, class_header
from opwright_codegen.targets.java.comments import Classes, Comments
from opwright_codegen.targets.java.examples import Program, program_of
from opwright_codegen.targets.java.imports import Imports, simple_name
from opwright_codegen.targets.java.names import Names, getter_name, parameter_name
from opwright_codegen.targets.java.roles import options_of
from opwright_codegen.targets.java.signatures import Generics, Types
from opwright_codegen.targets.java.text import indented
from opwright_codegen.targets.java.tree import GroupClass
from opwright_codegen.views.prose import describe_letters
from opwright_runtime.tooling import interface

# A class file holds 65,535 bytes of a text block. One ends with the line that passes this, or
# within that line if it is as long again.
_BLOCK_CHARACTERS = 30_000


class JavaTarget:
    title = "Java"
    lexer = "java"

    def __init__(self, project: Project, diagnostics: Diagnostics) -> None:
        self._project = project
        self._names = Names(project, diagnostics)
        self._ops = [op for op in project.ops if op.name in self._names.endpoints]

    @cached_property
    def _generics(self) -> dict[str, Generics]:
        return {op.name: Generics(op) for op in self._ops}

    def files(self) -> Iterator[File]:
        names, generics = self._names, self._generics
        classes = Classes(names)
        comments = {name: Comments(x, classes) for name, x in generics.items()}
        for name, endpoints in names.endpoints.items():
            for endpoint in endpoints:
                op = OpClass(endpoint, names, generics[name], comments[name])
                yield _file(op.package, op.name, "Op", op.use, op=op)
        for path in names.groups:
            group = GroupClass(path, names, generics, comments)
            yield _file(names.package, group.name, "Group" if path else "Ops", group.use, ops=group)
        yield _file(
            names.package,
            "Bindings",
            "Bindings",
            Imports(names.package),
            python_package=self._project.python_package,
            version=self._project.version,
            blocks=self._interface_blocks(),
        )

    def reference(self, op: Op) -> Reference | None:
        if op.name not in self._names.endpoints:
            return None
        first, generics = self._names.endpoints[op.name][0], self._generics[op.name]
        types = Types(generics, simple_name)
        members = [
            x.declaration("static", "create", ["Scope scope"]) + ";"
            for x in types.factories(first.name, "Options")
        ]
        members += [
            f"static Options {parameter_name(x)}({kind} {parameter_name(x)});"
            for x in options_of(op)
            for kind in types.setters(x)
        ]
        members += [f"{types.output(x)} {getter_name(op, x)}();" for x in op.outputs]
        body = indented("\n".join(members), 2)
        return Reference(
            (*self.classes(op), *(f"tf.{x}" for x in self.methods(op))),
            f"{class_header(first, generics, types, 'RawOp')} {{\n{body}\n}}",
            describe_letters(
                {x: y for x, y in generics.letters.items() if f"<{y} " in body or f" {y} " in body}
            ),
        )

    def example(self, op: Op, example: Example) -> str | None:
        program = self.program(example)
        return program.text if program else None

    def program(self, example: Example) -> Program | None:
        return program_of(self._project, example, self._names, self._generics)

    def classes(self, op: Op) -> tuple[str, ...]:
        """Qualified, the usual one first. There are none if Java skips the op."""
        return tuple(x.qualified for x in self._names.endpoints.get(op.name, ()))

    def methods(self, op: Op) -> tuple[str, ...]:
        """From `Ops`, as in `math.segmentSum`. There are none if the op is hidden or skipped."""
        endpoints = list(self._names.endpoints.get(op.name, ()))
        if op.name in self._names.at_top:
            endpoints.append(self._names.at_top[op.name])
        return tuple(self._names.method_path(x) for x in endpoints if x.method)

    def _interface_blocks(self) -> list[str]:
        text = "".join(f"{interface.describe_with_promises(op)}\n" for op in self._ops)
        blocks, start = [], 0
        while start < len(text):
            end = text.find("\n", start + _BLOCK_CHARACTERS) + 1 or len(text)
            if end - start > 2 * _BLOCK_CHARACTERS:
                end = text.index(" ", start + _BLOCK_CHARACTERS) + 1
                blocks.append(f"{text[start:end]}\\")
            else:
                blocks.append(text[start:end].rstrip())
            start = end
        return blocks


def _file(package: str, name: str, template: str, use: Imports, **context: Any) -> File:
    path = f"{package.replace('.', '/')}/{name}.java"
    return File(path, f"{template}.java.jinja", {"package": package, "use": use, **context})
