"""What the templates of `Ops` and of its groups see."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from opwright_codegen.targets.java.comments import Comments
from opwright_codegen.targets.java.imports import Imports
from opwright_codegen.targets.java.javadoc import comment
from opwright_codegen.targets.java.names import Endpoint, Names
from opwright_codegen.targets.java.signatures import Factory, Generics, Types
from opwright_codegen.targets.java.text import call
from opwright_codegen.views.naming import escape


@dataclass(frozen=True)
class Child:
    type: str
    name: str
    group: str


@dataclass(frozen=True)
class Method:
    comment: str
    annotations: list[str]
    declaration: str
    statement: str


class GroupClass:
    def __init__(
        self,
        path: tuple[str, ...],
        names: Names,
        generics: Mapping[str, Generics],
        comments: Mapping[str, Comments],
    ) -> None:
        group = names.groups[path]
        self.package, self.name, self.group = names.package, group.name, ".".join(path)
        self.children = [
            Child(names.groups[*path, part].name, field, ".".join([*path, part]))
            for part, field in sorted(group.fields.items())
        ]
        endpoints = sorted(group.endpoints, key=lambda x: x.name)
        letters = {letter for x in endpoints for letter in generics[x.op.name].letters.values()}
        declared = ["Ops", self.name, *(child.type for child in self.children), *letters]
        self.use = Imports(names.package, declared)
        # Op classes get their simple names first, since only they stand where a field can hide one.
        owners = [self.use(x.qualified) for x in endpoints]
        self.methods = [
            self._method(x, owner, factory, comments[x.op.name])
            for x, owner in zip(endpoints, owners, strict=True)
            for factory in Types(generics[x.op.name], self.use).factories(owner, f"{owner}.Options")
        ]

    def _method(
        self, endpoint: Endpoint, owner: str, factory: Factory, comments: Comments
    ) -> Method:
        # A parameter must not hide the first name in the call.
        first = owner.partition(".")[0]
        taken = {first, *(x.name for x in factory.parameters)}
        parameters = [
            x._replace(name=escape(first, taken)) if x.name == first else x
            for x in factory.parameters
        ]
        factory = replace(factory, parameters=tuple(parameters))
        tags = [
            *comments.type_parameters(factory.variables),
            *comments.parameters(factory),
            "@return the new op",
            f"@see {owner}",
            *comments.deprecation,
        ]
        return Method(
            comment(comments.summary, tags),
            [f"@{self.use('Deprecated')}"] if endpoint.op.deprecated else [],
            factory.declaration("public", endpoint.method or "", [], " {"),
            call(f"return {owner}.create", ["scope", *(x.name for x in parameters)], ";", 4),
        )
