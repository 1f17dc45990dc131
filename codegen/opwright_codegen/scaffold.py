"""Writes the files of a new project."""

from pathlib import Path

import jinja2

from opwright_codegen import resources
from opwright_codegen.reader import keys
from opwright_codegen.reader.settings import PROJECT_FILES
from opwright_codegen.rendering import JINJA_OPTIONS
from opwright_codegen.schema import json_schema
from opwright_codegen.targets.python.names import new_package
from opwright_codegen.trees import create_tree, refuse_taken


def create_project(folder: Path, name: str) -> list[str]:
    """Give the paths that were written."""
    files = _render(name, new_package(name))
    refuse_taken(folder, {*files, *PROJECT_FILES})
    create_tree(folder, {path: text.encode() for path, text in files.items()})
    return sorted(files)


def _render(name: str, package: str) -> dict[str, str]:
    loader = jinja2.FileSystemLoader(resources.TEMPLATES / "init")
    environment = jinja2.Environment(loader=loader, **JINJA_OPTIONS)
    context = {"name": name, "package": package}
    files = {
        template.removesuffix(".jinja").replace("PACKAGE", package): (
            environment.get_template(template).render(context)
        )
        for template in environment.list_templates(["jinja"])
    }
    files["schemas/spec.json"] = json_schema(keys.SPEC)
    files["schemas/project.json"] = json_schema(keys.PROJECT)
    return files
