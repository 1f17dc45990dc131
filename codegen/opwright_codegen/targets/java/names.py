"""The Java names of a project's packages, classes, methods and arguments."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace

from opwright_codegen.console.diagnostics import Diagnostics, Location
from opwright_codegen.model import Argument, Attr, Op, Project
from opwright_codegen.targets.java import limits
from opwright_codegen.targets.java.imports import KNOWN
from opwright_codegen.targets.java.roles import is_option, is_shown, options_of, parameters_of
from opwright_codegen.targets.java.text import KEYWORDS, lower_first
from opwright_codegen.views.naming import Namespace, camel_case, escape, pascal_case

_OBJECT_METHODS = {"clone", "equals", "finalize", "getClass", "hashCode", "notify", "notifyAll"}
_OBJECT_METHODS |= {"toString", "wait"}
_PARAMETERS = KEYWORDS | {"scope", "options", "DEFINITION"}
_SETTERS = _PARAMETERS | {"create", "equals", "wait"}
_GETTERS = _OBJECT_METHODS | {"op", "env"}
_OPERAND_GETTERS = _GETTERS | {"asOutput", "asTensor", "rank", "shape", "type"}
_ITERABLE_GETTERS = _GETTERS | {"iterator", "spliterator"}
_FIELDS = KEYWORDS | {"scope", "ops", "org"}
# A class of a package's name would hide that package, and a field hides a class.
_CLASSES = _FIELDS | {"java", "permits", "record", "sealed", "var", "yield"}
_GROUP_METHODS = _OBJECT_METHODS | {"ops", "yield"}
_ROOT_METHODS = _GROUP_METHODS | {"constant", "constantOf", "create", "placeholder", "scope"}
_ROOT_METHODS |= {"array", "constantOfSameType", "withControlDependencies"}
_ROOT_METHODS |= {"withName", "withSubScope"}
_MAY_BE_HIDDEN = re.compile(r"[A-Z]\d*|\w*Ops")  # by a type variable, or by a class of the tree
_BAD_TYPE = (
    "Java's 'type' must be a required input's type variable, which this output's dtype rule reads "
    "and which does not promote"
)
_RUNTIME_CLASSES = frozenset(KNOWN.values())


def parameter_name(argument: Argument | Attr) -> str:
    """The name of an input or attr: as a parameter, a setter and a field of `Inputs`."""
    name = camel_case(argument.naming("java").name or argument.name)
    if name == "size" and isinstance(argument, Argument):
        return "sizeOutput"
    return escape(name, _SETTERS if is_option(argument) else _PARAMETERS)


def getter_name(op: Op, output: Argument) -> str:
    name = camel_case(output.naming("java").name or output.name)
    if name == "size" or name in KEYWORDS:
        return f"{name}Output"
    if len(op.outputs) > 1:
        return escape(name, _GETTERS)
    return escape(name, _ITERABLE_GETTERS if output.is_list else _OPERAND_GETTERS)


@dataclass(frozen=True)
class Endpoint:
    """One of an op's classes."""

    op: Op
    package: str
    name: str
    path: tuple[str, ...]  # the groups from `Ops` to its method
    method: str | None  # None if it is hidden

    @property
    def qualified(self) -> str:
        return f"{self.package}.{self.name}"


@dataclass
class Group:
    """`Ops`, or the class of one of the fields below it."""

    name: str
    location: Location
    endpoints: list[Endpoint] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)  # by the last part of the child's path


class Names:
    def __init__(self, project: Project, diagnostics: Diagnostics) -> None:
        parts = [escape(part, KEYWORDS) for part in project.packages["java"].split(".")]
        self.root = parts[0]
        self.package = ".".join([*parts, "op"])
        self.endpoints: dict[str, list[Endpoint]] = {}  # by op, the usual one first
        self.at_top: dict[str, Endpoint] = {}  # by op: its second method, on `Ops` itself
        self.classes: dict[str, set[str]] = defaultdict(set)  # by package
        self.groups: dict[tuple[str, ...], Group] = {(): Group("Ops", project.location)}

        self._project, self._diagnostics = project, diagnostics
        self._files = Namespace(diagnostics, "Java", ignore_case=True)
        self._types = self._namespace()  # packages and classes, which may not share a name
        self._packages: dict[tuple[str, ...], str] = {(): self.package}
        for op in project.ops:
            if not op.naming("java").skip:
                self._add_endpoints(op)
                self._check_arguments(op)
                limits.check_op(op, diagnostics)
        for path, group in self.groups.items():
            self._name_members(path, group)

    def method_path(self, endpoint: Endpoint) -> str:
        """`linalg.sparse.sparseMatrixSoftmax`, for an endpoint that is not hidden."""
        path = endpoint.path
        fields = [self.groups[path[:depth]].fields[part] for depth, part in enumerate(path)]
        return ".".join([*fields, endpoint.method or ""])

    def _namespace(self) -> Namespace:
        return Namespace(self._diagnostics, "Java")

    def _add_endpoints(self, op: Op) -> None:
        naming, group = op.naming("java"), op.group_in("java")
        wanted = [(group, naming.name or pascal_case(op.name)), *op.aliases_in("java")]
        endpoints = [self._endpoint(op, tuple(x.split(".")), name) for x, name in wanted]
        self.endpoints[op.name] = list({x.qualified: x for x in endpoints}.values())
        for endpoint in self.endpoints[op.name]:
            self._claim_class(endpoint.qualified, op.name, op.location)
            self.classes[endpoint.package].add(endpoint.name)
            if endpoint.method:
                self._group(endpoint.path, op.location).endpoints.append(endpoint)
        usual = self.endpoints[op.name][0]
        if usual.method and usual.path and self._is_at_top(op):
            self.at_top[op.name] = replace(usual, path=(), method=_method_name(usual.name, ()))
            self.groups[()].endpoints.append(self.at_top[op.name])

    def _is_at_top(self, op: Op) -> bool:
        settings = (x.naming("java").options.get("top") for x in (op, self._project))
        return next((bool(x.value) for x in settings if x), False)

    def _endpoint(self, op: Op, group: tuple[str, ...], name: str) -> Endpoint:
        package = self._package(group, op.location)
        if name == "Inputs" or (name == "Options" and options_of(op)):
            name += "Op"
        name = escape(name, _CLASSES | {self.root})
        if f"{package}.{name}" in _RUNTIME_CLASSES:
            name += "_"
        path = () if group == ("core",) else group
        method = None if op.naming("java").hidden else _method_name(name, path)
        return Endpoint(op, package, name, path, method)

    def _package(self, group: tuple[str, ...], location: Location) -> str:
        if group not in self._packages:
            part = escape(group[-1], KEYWORDS | {"Ops", "Bindings"})
            package = self._packages[group] = f"{self._package(group[:-1], location)}.{part}"
            self._files.claim(package.replace(".", "/"), _label(group), location)
            self._types.claim(package, _label(group), location)
        return self._packages[group]

    def _claim_class(self, qualified: str, name: str, location: Location) -> None:
        self._types.claim(qualified, name, location)
        self._files.claim(qualified.replace(".", "/") + ".java", name, location)

    def _group(self, path: tuple[str, ...], location: Location) -> Group:
        if path not in self.groups:
            self._group(path[:-1], location).fields[path[-1]] = ""
            self.groups[path] = Group("".join(map(pascal_case, path)) + "Ops", location)
            self._claim_class(f"{self.package}.{self.groups[path].name}", _label(path), location)
        return self.groups[path]

    def _name_members(self, path: tuple[str, ...], group: Group) -> None:
        methods, variables = self._namespace(), self._namespace()
        if len(group.endpoints) + 2 * len(group.fields) > limits.MAX_MEMBERS:
            message = f"the Java class {group.name} has more members than a class can hold"
            self._diagnostics.error(group.location, f"{message}; spread its ops over more groups")
        reserved = _FIELDS
        for endpoint in group.endpoints:
            methods.claim(endpoint.method or "", endpoint.op.name, endpoint.op.location)
            variables.claim(endpoint.name, endpoint.op.name, endpoint.op.location)
            if _MAY_BE_HIDDEN.fullmatch(endpoint.name):
                # Its call is then qualified, and a field must not hide the package.
                reserved = _FIELDS | {self.root}
        for part in sorted(group.fields):
            child = (*path, part)
            name = escape(lower_first(camel_case(part)), reserved)
            group.fields[part] = variables.claim(name, _label(child), self.groups[child].location)

    def _check_arguments(self, op: Op) -> None:
        parameters, getters = self._namespace(), self._namespace()
        arguments: list[Argument | Attr] = [*op.inputs, *(x for x in op.attrs if is_shown(op, x))]
        for argument in arguments:
            parameters.claim(parameter_name(argument), argument.name, argument.location)
        for output in op.outputs:
            getters.claim(getter_name(op, output), output.name, output.location)
            if setting := output.naming("java").options.get("type"):
                rule = None if output.opaque else op.dtype_rule(output)
                read = [x for x in parameters_of(op) if rule and x.type in rule.names()]
                inputs = [x for x in read if isinstance(x, Argument) and op.variable(x)]
                if not any(x.type == setting.value and not op.is_promoted(x) for x in inputs):
                    self._diagnostics.error(setting.location, _BAD_TYPE)


def _method_name(class_name: str, path: tuple[str, ...]) -> str:
    name = lower_first(class_name)
    if name in KEYWORDS:
        name += "Op"
    return escape(name, _GROUP_METHODS if path else _ROOT_METHODS)


def _label(group: tuple[str, ...]) -> str:
    return "group " + ".".join(group)
