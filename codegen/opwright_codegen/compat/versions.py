"""Loads a version of a project, from a folder or from git."""

import os
import posixpath
import tempfile
from contextlib import suppress
from pathlib import Path

from opwright_codegen import pipeline
from opwright_codegen.compat.revisions import Revision
from opwright_codegen.console.diagnostics import Diagnostics, UserError
from opwright_codegen.pipeline import Build
from opwright_codegen.reader.fields import Reader
from opwright_codegen.reader.nodes import UnreadableError
from opwright_codegen.reader.settings import PROJECT_FILES, find_project_file, read_settings


def load(folder: Path) -> Build:
    """Only what callers depend on: examples and templates are not read, and may be wrong."""
    return pipeline.load(folder, api_only=True)


def load_old(name: str, here: Path) -> Build:
    """`name` is a project's folder, or else a revision of the repository that holds `here`."""
    folder = here / name
    with tempfile.TemporaryDirectory(prefix="opwright-") as scratch:
        if not _holds_project(folder):
            folder = _extract(name, here, Path(scratch))
        try:
            return load(folder)
        except UserError as error:
            raise UserError(f"The old version, {name}, has mistakes:\n{error}") from None


def _holds_project(folder: Path) -> bool:
    return os.path.isdir(folder) and any(x.lower() in PROJECT_FILES for x in os.listdir(folder))


def _extract(name: str, here: Path, scratch: Path) -> Path:
    """Write a revision's project under `scratch`, and give the folder that stands for `here`."""
    try:
        revision = Revision(name, here)
    except OSError as error:
        raise UserError(
            f"error: '{name}' is neither a folder with an opwright.yaml nor a git revision "
            f"({error})"
        ) from None
    prefix = revision.prefix
    folder = scratch / prefix
    for file in revision.names_in(prefix):
        if file.lower() in PROJECT_FILES:
            revision.copy_yaml(prefix + file, scratch)
    if not _holds_project(folder):
        raise UserError(f"error: there is no {prefix}opwright.yaml in the revision '{name}'")
    with suppress(UnreadableError):  # `load` reports every mistake
        specs = read_settings(Reader(Diagnostics()), find_project_file(folder)).specs
        revision.copy_yaml(posixpath.normpath(prefix + specs), scratch)
    return folder
