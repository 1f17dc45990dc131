"""The Python names of a project's modules, functions and arguments."""

import keyword
import re
import sys
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from opwright_codegen.diagnostics import Diagnostics, UserError
from opwright_codegen.model import Argument, Attr, Op, Project
from opwright_codegen.naming import Namespace, escape, snake_case
from opwright_codegen.reader.settings import NAME_PATTERN, NAME_RULE, identifier
from opwright_codegen.targets.python.bundle import HELPERS

KEYWORDS = frozenset(keyword.kwlist)
_PACKAGE_NAMES = KEYWORDS | {"raw_ops", "InvalidArgumentError"}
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


def argument_name(argument: Argument | Attr) -> str:
    return escape(argument.naming("python").name or argument.name, KEYWORDS)


def raw_argument_name(argument: Argument | Attr) -> str:
    return escape(argument.name, KEYWORDS | {"name"})


def raw_name(op: Op) -> str:
    return escape(op.name, KEYWORDS)


@dataclass
class Group:
    functions: dict[str, Op] = field(default_factory=dict)
    children: set[str] = field(default_factory=set)


class Names:
    def __init__(self, project: Project, diagnostics: Diagnostics) -> None:
        self._diagnostics = diagnostics
        self._own_modules = {"raw_ops", *[HELPERS] * project.bundles_runtime}
        self._members: dict[tuple[str, ...], Namespace] = defaultdict(self._namespace)
        self._modules = Namespace(diagnostics, "Python", ignore_case=True)
        self._seen_groups: set[tuple[str, ...]] = set()
        self.groups: dict[tuple[str, ...], Group] = defaultdict(Group, {(): Group()})
        self.endpoints: dict[str, list[str]] = {}  # by op, below the package, the usual one first
        self.results: dict[str, str] = {}  # the named tuple of each op with several outputs

        if is_taken(project.python_package):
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
        taken.update(
            name for group in self.groups.values() for name in (*group.functions, *group.children)
        )
        for op in project.ops:
            if len(op.outputs) > 1:
                self.results[op.name] = escape(f"{op.name}Result", taken)
                taken.add(self.results[op.name])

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
        self.endpoints[op.name].append(f"raw_ops.{raw_name(op)}")

    def _module(self, dotted: str, op: Op) -> tuple[str, ...]:
        parts = tuple(dotted.split("."))
        path: tuple[str, ...] = ()
        for depth, part in enumerate(parts, 1):
            spelling = escape(part, KEYWORDS if path else _PACKAGE_NAMES)
            spelling += "_" * (not path and spelling.lower() in self._own_modules)
            if parts[:depth] not in self._seen_groups:
                self._seen_groups.add(parts[:depth])
                group = "group " + ".".join(parts[:depth])
                self._members[path].claim(spelling, group, op.location)
                self._modules.claim(".".join([*path, spelling]), group, op.location)
                self.groups[path].children.add(spelling)
            path = (*path, spelling)
        return path

    def _check_arguments(self, op: Op) -> None:
        parameters: list[Argument | Attr] = [*op.inputs, *op.parameters]
        outputs: list[Argument | Attr] = [*op.outputs]
        for arguments, spell in [
            (parameters, argument_name),
            (parameters, raw_argument_name),
            (outputs, argument_name),
        ]:
            namespace = self._namespace()
            for argument in arguments:
                namespace.claim(spell(argument), argument.name, argument.location)
