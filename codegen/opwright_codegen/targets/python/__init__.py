"""The Python target: a typed package with a module per group, and `raw_ops`."""

import keyword
from collections.abc import Callable, Collection, Mapping

from opwright_codegen.console.diagnostics import Diagnostics
from opwright_codegen.languages.plugin import Option, PackageKey, Plugin, Spelling
from opwright_codegen.languages.target import Language
from opwright_codegen.model import Project
from opwright_codegen.views.naming import escape, snake_case


def _identifier(name: str) -> str:
    return escape(name, keyword.kwlist)


_OPTIONS = {
    "signature": Option("The parameters' order and kinds, as in `(x, /, axis, *, out)`.", ("op",)),
    "top": Option("Puts the function at the top of the package too.", ("project", "op"), "flag"),
    "scalars": Option(
        "What a result with no axes is.",
        ("project", "op", "output"),
        choices=("array", "numpy", "builtin"),
    ),
    "lists": Option(
        "What a list output is.", ("project", "op", "output"), choices=("list", "tuple")
    ),
    "results": Option(
        "Whether several outputs come as a named tuple, or a plain one.",
        ("project", "op"),
        choices=("named", "tuple"),
    ),
    "absent": Option(
        "Whether an absent output is None, or left out.",
        ("project", "op"),
        choices=("none", "omit"),
    ),
    "errors": Option(
        "Whether a kernel's `ValueError` becomes one that names the op.",
        ("project", "op"),
        choices=("wrapped", "unchanged"),
    ),
    "fallback": Option(
        "The kernel is the original function, and gets the calls that the spec does not cover.",
        ("project", "op"),
        "flag",
    ),
    "in_place": Option(
        "The functions go into the author's own package, which holds `python_package`.",
        ("project",),
        "flag",
    ),
    "replaces": Option(
        "The module that the package stands for. Its submodules become the package's.",
        ("project",),
        "module",
    ),
    "docstrings": Option("The docstrings' style.", ("project",), choices=("google", "numpydoc")),
    "exports": Option(
        "Further names in the package, each with its `module:name`.", ("project",), "references"
    ),
    "modules": Option(
        "Modules that load on demand, each with the `package:module` of its source.",
        ("project",),
        "references",
    ),
}


class _Python(Plugin):
    options = _OPTIONS
    package_key = PackageKey("python_package", "The Python package, which may be dotted.", True)
    cannot_skip = "every op is in Python's raw_ops; try 'hidden'"
    spelling = Spelling("Python function", snake_case, _identifier, "_op", "hidden")

    def create(self, project: Project, diagnostics: Diagnostics) -> Language:
        from opwright_codegen.targets.python.bindings import Python

        return Python(project, diagnostics)

    def package(self, written: str) -> str:
        return ".".join(map(_identifier, written.split(".")))

    def edits(self, project: Project) -> Mapping[str, Callable[[bytes], bytes]]:
        from opwright_codegen.targets.python.in_place import edits

        return edits(project)

    def check_new_project(self, name: str, dependencies: Collection[str]) -> None:
        from opwright_codegen.targets.python.names import new_package

        new_package(name, dependencies)


PLUGIN = _Python()
