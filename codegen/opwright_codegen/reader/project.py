"""Reads a whole project: its project file, then every spec."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from opwright_codegen.diagnostics import Diagnostics, UserError, suggestion
from opwright_codegen.model import Project
from opwright_codegen.progress import track
from opwright_codegen.reader import keys
from opwright_codegen.reader.examples import ExampleReader
from opwright_codegen.reader.families import flatten
from opwright_codegen.reader.fields import Reader
from opwright_codegen.reader.nodes import Budget, Node, Scalar, UnreadableError, read_file
from opwright_codegen.reader.ops import Draft, read_op
from opwright_codegen.reader.settings import PROJECT_FILES, find_project_file, read_settings


def read_project(folder: Path, diagnostics: Diagnostics, with_examples: bool) -> Project:
    """Model whatever can be read. Mistakes go to `diagnostics`."""
    reader = Reader(diagnostics)
    try:
        project = read_settings(reader, find_project_file(folder))
    except UnreadableError as error:
        raise UserError(f"{error.location}: error: {error.message}") from None

    drafts: dict[str, Draft] = {}
    complete = True
    for path in track(spec_files(project), "Reading"):
        try:
            for draft in _read_spec(reader, project, path):
                first = drafts.setdefault(draft.op.name, draft).op
                if first is not draft.op:
                    message = f"the op '{first.name}' is already defined at {first.location}"
                    diagnostics.error(draft.op.location, message)
        except UnreadableError as error:
            diagnostics.error(error.location, error.message)
            complete = False

    # An op that seems to be missing may be in the file that could not be read.
    examples = ExampleReader(reader, drafts, complete)
    ops = []
    for _, draft in sorted(drafts.items()):
        name = draft.op.gradient
        if complete and draft.gradient and name and ":" not in name and name not in drafts:
            reader.error(draft.gradient, f"there is no op '{name}'{suggestion(name, drafts)}")
        wanted = with_examples and draft.examples
        op = replace(draft.op, examples=examples.read(draft)) if wanted else draft.op
        if draft.well_named:
            ops.append(op)
    return replace(project, ops=tuple(ops))


def spec_files(project: Project) -> list[Path]:
    """Every spec, in an order that no file system changes. Editors' files are left out."""
    paths = []
    visited = set()
    outputs = {project.root / project.output, *map(project.folder, project.targets)}
    for folder, subfolders, names in os.walk(project.root / project.specs, followlinks=True):
        visited.add(os.path.realpath(folder))
        subfolders[:] = sorted(
            name
            for name in subfolders
            if name[0] != "."
            and Path(folder, name) not in outputs
            and os.path.realpath(os.path.join(folder, name)) not in visited
        )
        paths += [
            Path(folder, name)
            for name in names
            if name.lower().endswith((".yaml", ".yml"))
            and name[0] not in ".#~"
            and name.lower() not in PROJECT_FILES
        ]
    return sorted(paths, key=Path.as_posix)


def _read_spec(reader: Reader, project: Project, path: Path) -> Iterator[Draft]:
    budget = Budget()
    name = Path(os.path.relpath(path, project.root)).as_posix()
    entries: list[tuple[Scalar, Node, str | None]] = []
    for document in read_file(path, name, reader.diagnostics, budget):
        reader.check_format(document)
        for key, body in reader.entries(reader.fields(document, keys.SPEC).get("ops")):
            entries += flatten(key, body, reader, budget)
    for key, body, family in entries:
        yield read_op(reader, key, body, family, project.opaque_types)
