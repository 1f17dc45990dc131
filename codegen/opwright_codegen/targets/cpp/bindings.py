"""The C++ headers' names and files, and what the docs show of them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from opwright_codegen.console.diagnostics import Diagnostics, Location
from opwright_codegen.languages.target import File, Reference
from opwright_codegen.model import Example, Op, Project
from opwright_codegen.targets.cpp import names
from opwright_codegen.targets.cpp.classes import TARGET, OpClass, make_class
from opwright_codegen.targets.cpp.examples import Program
from opwright_codegen.targets.cpp.views import class_view, outline
from opwright_codegen.views.naming import Namespace
from opwright_codegen.views.steps import steps_of
from opwright_runtime.tooling import interface


@dataclass
class Header:
    classes: list[OpClass] = field(default_factory=list)
    aliases: dict[str, OpClass] = field(default_factory=dict)
    includes: set[str] = field(default_factory=set)  # the headers of its aliases' classes


class Cpp:
    title = "C++"
    lexer = "cpp"

    def __init__(self, project: Project, diagnostics: Diagnostics) -> None:
        self._project = project
        self._folder = project.packages["cpp"]
        self.namespace = names.namespace(project.packages["cpp"])
        self._class_names = Namespace(diagnostics, "C++")
        self._file_names = Namespace(diagnostics, "C++", ignore_case=True)
        self._headers: dict[str, Header] = {}  # by group
        self._classes: dict[str, OpClass] = {}  # by op
        for op in project.ops:
            if not op.naming(TARGET).skip:
                self._add(make_class(op, diagnostics))

    def _add(self, cls: OpClass) -> None:
        op, group = cls.op, cls.op.group_in(TARGET)
        self._classes[op.name] = cls
        self._class_names.claim(cls.name, op.name, op.location)
        self._header(group, op.location).classes.append(cls)
        for alias_group, name in _aliases(op):
            self._class_names.claim(name, op.name, op.location)
            header = self._header(alias_group, op.location)
            if name != cls.name:
                header.aliases[name] = cls
            if alias_group != group:
                header.includes.add(cls.header)

    def _header(self, group: str, location: Location) -> Header:
        if group not in self._headers:
            self._file_names.claim(names.header_name(group), group, location)
            self._headers[group] = Header()
        return self._headers[group]

    def files(self) -> Iterator[File]:
        is_runtime_namespace = self.namespace == names.RUNTIME_NAMESPACE

        def file(path: str, template: str, **context: object) -> File:
            context |= {"namespace": self.namespace, "folder": self._folder}
            return File(f"include/{self._folder}/{path}", template, context)

        for group, header in sorted(self._headers.items()):
            yield file(
                f"ops/{names.header_name(group)}",
                "group_ops.h.jinja",
                classes=[class_view(cls, self.namespace, self._mention) for cls in header.classes],
                aliases=[
                    {"name": name, "target": class_view(cls, self.namespace, self._mention)}
                    for name, cls in sorted(header.aliases.items())
                ],
                includes=sorted(header.includes),
            )
        headers = sorted(map(names.header_name, self._headers))
        yield file("ops/standard_ops.h", "standard_ops.h.jinja", headers=headers)
        yield file(
            "ops/library.h",
            "library.h.jinja",
            package=self._project.python_package,
            version=self._project.version,
            interfaces=[interface.describe_with_promises(cls.op) for cls in self._classes.values()],
            is_runtime_namespace=is_runtime_namespace,
        )
        if not is_runtime_namespace:
            yield file("client_session.h", "client_session.h.jinja")

    def _mention(self, op_name: str) -> str | None:
        cls = self._classes.get(op_name)
        return f"`{cls.name}`" if cls else None

    def reference(self, op: Op) -> Reference | None:
        cls = self._classes.get(op.name)
        if cls is None:
            return None
        spellings = dict.fromkeys([cls.name, *(name for _, name in _aliases(op))])
        return Reference(
            tuple(f"{self.namespace}::ops::{name}" for name in spellings),
            f'#include "{self._folder}/ops/{cls.header}"\n\n{outline(cls)}',
        )

    def example(self, op: Op, example: Example) -> str | None:
        steps = steps_of(self._project, example)
        if any(step.op.name not in self._classes for step in steps.calls):
            return None
        return Program(self._classes, steps).text(self._folder, self.namespace)


def _aliases(op: Op) -> list[tuple[str, str]]:
    """The group and the class name of each."""
    return [(group, names.class_name(name)) for group, name in op.aliases_in(TARGET)]
