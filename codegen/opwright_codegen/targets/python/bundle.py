"""The copy of the runtime that lets a package stand alone."""

import re
from collections.abc import Iterator
from pathlib import Path

import opwright_runtime
from opwright_codegen.console.diagnostics import Diagnostics, Location
from opwright_codegen.languages.target import File
from opwright_codegen.model import Project
from opwright_codegen.targets.python.habits import habit
from opwright_codegen.targets.python.text import bracketed, string

INSTALLED = opwright_runtime.__name__
HELPERS = "runtime"  # the module in which a bundled package's kernels find theirs
OUR_PACKAGES = ("opwright", "opwright_codegen", "opwright_dropins", "opwright_kernels", INSTALLED)


def runtime_package(project: Project) -> str:
    return f"{project.python_package}._runtime" if project.bundles_runtime else INSTALLED


def bundled_files(project: Project) -> Iterator[File]:
    """Nothing in the runtime but its name says where it lives."""
    package, source = runtime_package(project), Path(opwright_runtime.__file__).parent
    for path in sorted(source.rglob("[!.#]*.py")):
        if path == source / "tooling.py":  # Only the generator imports it.
            continue
        text = re.sub(rf"\b{INSTALLED}\b", package, path.read_text(encoding="utf-8"))
        name = f"{package.replace('.', '/')}/{path.relative_to(source).as_posix()}"
        yield File(name, "copy.py.jinja", {"source": text})
    names = opwright_runtime.__all__
    yield File(
        f"{project.python_package.replace('.', '/')}/{HELPERS}.py",
        "runtime.py.jinja",
        {
            "imports": bracketed(f"from {package} import (", names, ")"),
            "exports": bracketed("__all__ = [", list(map(string, names)), "]"),
        },
    )


def why_not(project: Project, module: str) -> str:
    advice = f"its helpers are in {project.python_package}.{HELPERS}"
    if module.partition(".")[0] != INSTALLED:
        advice = "to depend on opwright, set 'runtime: installed'"
    return f"a package with 'runtime: bundled' is installed without {module}; {advice}"


def check_references(project: Project, diagnostics: Diagnostics) -> None:
    """Refuse the specs' references to what a bundled package's users do not have."""
    references: list[tuple[Location, str | None]] = [
        (x.location, x.python_class) for x in project.opaque_types.values()
    ]
    for key in ("exports", "modules"):
        references += [(x.location, x.value) for x in (habit(key, project) or {}).values()]
    for op in project.ops:
        for kernel in op.kernels:
            names = kernel.function, kernel.checks, kernel.primitives
            references += [(kernel.location, name) for name in names]
        functions = (x for x in op.attrs if x.type == "function" and not x.is_list)
        references += [(x.location, x.default) for x in functions]
        references += [(op.location, op.gradient_function), (op.location, op.shape_function)]
        references += [(op.location, op.combine.by)] if op.combine else []
    for location, reference in dict.fromkeys(references):
        module = (reference or "").partition(":")[0]
        if module.partition(".")[0] in OUR_PACKAGES:
            diagnostics.error(location, why_not(project, module))
