"""The Python names of a project's modules, functions and arguments."""

import re
import sys
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from opwright_codegen.console.diagnostics import Diagnostics, UserError, suggestion
from opwright_codegen.model import Op, Project, Setting
from opwright_codegen.reader.settings import NAME_PATTERN, NAME_RULE, identifier
from opwright_codegen.targets.python.bundle import HELPERS
from opwright_codegen.targets.python.habits import habit
from opwright_codegen.targets.python.in_place import (
    GENERATED,
    SERVE,
    TOP_GROUP,
    host_package,
    module_of,
)
from opwright_codegen.targets.python.parameters import (
    KEYWORDS,
    Parameter,
    argument_name,
    parameters_of,
    raw_argument_name,
    raw_parameters,
)
from opwright_codegen.views.naming import Namespace, escape, pascal_case, snake_case

_PACKAGE_NAMES = KEYWORDS | {"raw_ops", "InvalidArgumentError"}
_MODULE_NAMES = {
    "__all__",
    "__getattr__",
    "__name__",
    "_checks",
    "_ops",
    "_runtime",
    "_typing",
    "_v1",
}
_DEPENDENCIES = {"filelock", "jinja2", "llvmlite", "markdown_it", "markupsafe", "mdurl", "yaml"}
_DEPENDENCIES |= {"ml_dtypes", "numba", "numpy", "opwright_codegen", "opwright_runtime"}


def is_taken(package: str) -> bool:
    """Whether a package of this name would shadow one that opwright or Python needs."""
    return package.partition(".")[0] in _DEPENDENCIES | sys.stdlib_module_names


def new_package(name: str, also_taken: Collection[str] = ()) -> str:
    """The package of a project that is about to be made. Raises `UserError` for a bad name."""
    if not re.fullmatch(NAME_PATTERN, name):
        raise UserError(f"error: {name!r} is not {NAME_RULE}; choose one with --name")
    package = escape(identifier(name), KEYWORDS)
    # Python's own `test` is not listed with its standard library, but would hide the installed one.
    if is_taken(package) or package.lower() in ("opwright", "test", *also_taken):
        raise UserError(
            f"error: a project called '{name}' would shadow the Python package '{package}'; "
            "choose another with --name"
        )
    return package


def raw_name(op: Op) -> str:
    return escape(op.name, KEYWORDS)


@dataclass
class Group:
    functions: dict[str, Op] = field(default_factory=dict)
    children: set[str] = field(default_factory=set)
    exports: dict[str, str] = field(default_factory=dict)  # the `module:name` of each


class Names:
    def __init__(self, project: Project, diagnostics: Diagnostics) -> None:
        self._project, self._diagnostics = project, diagnostics
        self.parameters = {op.name: parameters_of(op, diagnostics) for op in project.ops}
        self.host = host_package(project)
        self._own_modules = {"raw_ops", HELPERS} if project.bundles_runtime else {"raw_ops"}
        self._own_modules |= {SERVE, "conftest"} if self.host else set()
        self._members: dict[tuple[str, ...], Namespace] = defaultdict(self._namespace)
        self._modules = Namespace(diagnostics, "Python", ignore_case=True)
        self._served = self._namespace()
        self._seen_groups: set[tuple[str, ...]] = set()
        self.groups: dict[tuple[str, ...], Group] = defaultdict(Group, {(): Group()})
        self.endpoints: dict[str, list[str]] = {}  # by op, below the package, the usual one first
        self.results: dict[str, str] = {}  # the named tuple of each op with several outputs
        self.forwarded: dict[tuple[str, ...], str] = {}  # the hand-written module behind each
        self._public: dict[str, str] = {}  # by endpoint, its name in the author's own package

        if habit("in_place", project) and not self.host:
            diagnostics.error(
                project.naming("python").options["in_place"].location,
                "in place, 'python_package' must lie inside your package, as in "
                f"{project.python_package}.{GENERATED}",
            )
        if is_taken(project.python_package) and not self.host:
            diagnostics.error(
                project.location,
                f"the Python package '{project.python_package}' would shadow another of that "
                "name; rename the project, or set 'python_package'",
            )
        self.opaque_types = {name: escape(name, _PACKAGE_NAMES) for name in project.opaque_types}
        for name, spelling in self.opaque_types.items():
            self._members[()].claim(spelling, name, project.opaque_types[name].location)
        raw = self._namespace()
        taken = {raw.claim(raw_name(op), op.name, op.location) for op in project.ops}
        for op in project.ops:
            self._add_endpoints(op)
            self._check_arguments(op)
        for name, export in (habit("exports", project) or {}).items():
            self._add_export(name, export)
        for name, source in sorted((habit("modules", project) or {}).items()):
            self._forward(name, source)
        taken.update(
            name for group in self.groups.values() for name in (*group.functions, *group.children)
        )
        for op in project.ops:
            if len(op.tight_outputs) > 1:
                self.results[op.name] = escape(f"{pascal_case(op.name)}Result", taken)
                taken.add(self.results[op.name])

    def usual(self, op: Op) -> tuple[str, list[Parameter]]:
        """The function that users call, from the package down, and its parameters."""
        first, *others = self.endpoints[op.name]
        return first, self.parameters[op.name] if others else raw_parameters(op)

    def public(self, endpoint: str) -> str:
        """The full name by which users call it."""
        return self._public.get(endpoint, f"{self._project.python_package}.{endpoint}")

    def module_to_import(self, endpoint: str) -> str:
        return (
            self.public(endpoint).rpartition(".")[0] if self.host else self._project.python_package
        )

    def offered(self, op: Op) -> list[str]:
        """Its endpoints, less `raw_ops` where that lies in a private package."""
        endpoints = self.endpoints[op.name]
        return [x for x in endpoints if x in self._public] or endpoints

    def _namespace(self) -> Namespace:
        return Namespace(self._diagnostics, "Python")

    def _add_endpoints(self, op: Op) -> None:
        naming, group = op.naming("python"), op.group_in("python")
        wanted = [(group, naming.name or snake_case(op.name)), *op.aliases_in("python")]
        self.endpoints[op.name] = []
        for dotted, name in [] if naming.hidden else dict.fromkeys(wanted):
            path, function = self._module(dotted, op), escape(name, KEYWORDS)
            self._members[path].claim(function, op.name, op.location)
            self.groups[path].functions[function] = op
            self.endpoints[op.name].append(".".join([*path, function]))
            self._serve(op, self.endpoints[op.name][-1], dotted)
        if habit("top", self._project, op) and not naming.hidden:
            usual = self.endpoints[op.name][0]
            name = escape(usual.rpartition(".")[2], _PACKAGE_NAMES | self._own_modules)
            self._members[()].claim(name, op.name, op.location)
            self.groups[()].exports[name] = self.reference(usual)
            self.endpoints[op.name].insert(0, name)
            if self.public(usual) != f"{self.host}.{name}":
                self._serve(op, name, TOP_GROUP)
        self.endpoints[op.name].append(f"raw_ops.{raw_name(op)}")
        for kernel in op.kernels:
            if kernel.function in map(self.reference, self.endpoints[op.name]):
                self._diagnostics.error(
                    kernel.location,
                    f"{kernel.function} would be the op's own function, since the generated "
                    "package has that name; rename the project, or set 'python_package'",
                )

    def _serve(self, op: Op, endpoint: str, group: str) -> None:
        if self.host:
            public = f"{module_of(self.host, group)}.{endpoint.rpartition('.')[2]}"
            self._public[endpoint] = self._served.claim(public, op.name, op.location)

    def reference(self, endpoint: str) -> str:
        """The generated function, as `module:name`."""
        return ":".join(f"{self._project.python_package}.{endpoint}".rsplit(".", 1))

    def _add_export(self, dotted: str, export: Setting) -> None:
        *parts, name = dotted.split(".")
        path, location = tuple(parts), export.location
        is_ours = name in _MODULE_NAMES or (not path and name in _PACKAGE_NAMES | self._own_modules)
        if path not in self.groups:
            hint = suggestion(".".join(path), [".".join(known) for known in self.groups])
            self._diagnostics.error(location, f"there is no module '{'.'.join(path)}'{hint}")
        elif not name.isidentifier() or name in KEYWORDS or is_ours:
            self._diagnostics.error(location, f"'{name}' cannot be the name of an export")
        elif "." in export.value.partition(":")[2]:
            self._diagnostics.error(location, "an export is a name at the top of a module")
        else:
            self._members[path].claim(name, f"the export {dotted}", location)
            self.groups[path].exports[name] = export.value

    def _forward(self, dotted: str, source: Setting) -> None:
        path, location = tuple(dotted.split(".")), source.location
        parent, name, module = path[:-1], path[-1], source.value.replace(":", ".")
        package, label = self._project.python_package, f"the module {dotted}"
        is_ours = not parent and name.lower() in self._own_modules
        if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) or name in _PACKAGE_NAMES or is_ours:
            self._diagnostics.error(location, f"'{name}' cannot be the name of a module")
        elif parent and parent not in self.forwarded:
            self._diagnostics.error(location, f"'{'.'.join(parent)}' is not among the modules")
        elif module == f"{package}.{dotted}":
            message = "this module cannot come from itself; one in the package needs no entry"
            self._diagnostics.error(location, message)
        else:
            self._members[parent].claim(name, label, location)
            self._modules.claim(dotted, label, location)
            self.forwarded[path] = module

    def _module(self, dotted: str, op: Op) -> tuple[str, ...]:
        parts = tuple(dotted.split("."))
        path: tuple[str, ...] = ()
        for depth, part in enumerate(parts, 1):
            spelling = escape(part, KEYWORDS if path else _PACKAGE_NAMES)
            if not path and spelling.lower() in self._own_modules:
                spelling += "_"
            if parts[:depth] not in self._seen_groups:
                self._seen_groups.add(parts[:depth])
                group = "group " + ".".join(parts[:depth])
                self._members[path].claim(spelling, group, op.location)
                self._modules.claim(".".join([*path, spelling]), group, op.location)
                self.groups[path].children.add(spelling)
            path = (*path, spelling)
        return path

    def _check_arguments(self, op: Op) -> None:
        for arguments, spell in [
            (op.arguments, argument_name),
            (op.arguments, raw_argument_name),
            (op.outputs, argument_name),
        ]:
            namespace = self._namespace()
            for argument in arguments:
                namespace.claim(spell(argument), argument.name, argument.location)
