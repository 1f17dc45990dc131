"""Writes the files of a new project."""

from pathlib import Path

from opwright_codegen.packaging.build_files import packaging_files
from opwright_codegen.reader import keys
from opwright_codegen.reader.schema import json_schema
from opwright_codegen.reader.settings import PROJECT_FILES
from opwright_codegen.rendering.templates import render_folder
from opwright_codegen.targets.python.names import new_package
from opwright_codegen.writer.trees import create_tree, refuse_taken


def create_project(folder: Path, name: str) -> list[str]:
    """Give the paths that were written."""
    package = new_package(name)
    files = {
        path.replace("PACKAGE", package): data
        for path, data in render_folder("init", name=name, package=package).items()
    }
    files |= packaging_files(name, [f"{package}_kernels.py"])
    files["schemas/spec.json"] = json_schema(keys.SPEC).encode()
    files["schemas/project.json"] = json_schema(keys.PROJECT).encode()
    refuse_taken(folder, {*files, *PROJECT_FILES})
    create_tree(folder, files)
    return sorted(files)
