"""Reads a whole project: its project file, then every spec."""

import os
from dataclasses import replace
from pathlib import Path

from opwright_codegen.console.diagnostics import Diagnostics, Location, UserError, suggestion
from opwright_codegen.console.progress import track
from opwright_codegen.model import Project
from opwright_codegen.reader import keys
from opwright_codegen.reader.examples import ExampleReader
from opwright_codegen.reader.families import flatten
from opwright_codegen.reader.fields import Reader
from opwright_codegen.reader.nodes import Budget, Mapping, Node, Scalar, UnreadableError, read_file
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
    reports = diagnostics.reports
    paths = spec_files(project, diagnostics)
    complete, has_ops = diagnostics.reports == reports, False
    for path in track(paths, "Reading"):
        try:
            found = _read_spec(reader, project, path)
            has_ops |= found is not None
            for draft in found or ():
                first = drafts.setdefault(draft.op.name, draft).op
                if first is not draft.op:
                    message = f"the op '{first.name}' is already defined at {first.location}"
                    diagnostics.error(draft.op.location, message)
        except UnreadableError as error:
            diagnostics.error(error.location, error.message)
            complete = False

    if not has_ops and not diagnostics.reports:
        # Going on would remove all that was generated.
        message = (
            "no .yaml or .yml file here has any ops; if that is meant, write one with 'ops: {}'"
        )
        diagnostics.error(Location(project.specs), message)

    # An op that seems to be missing may be in the file that could not be read.
    examples = ExampleReader(reader, drafts, complete)
    ops = []
    for _, draft in sorted(drafts.items()):
        name = draft.op.gradient_op
        if complete and draft.gradient and name and name not in drafts:
            reader.error(draft.gradient, f"there is no op '{name}'{suggestion(name, drafts)}")
        wanted = with_examples and draft.examples
        op = replace(draft.op, examples=examples.read(draft)) if wanted else draft.op
        if draft.well_named:
            ops.append(op)
    return replace(project, ops=tuple(ops))


def spec_files(project: Project, diagnostics: Diagnostics) -> list[Path]:
    """Every spec, in an order that no file system changes. Editors' files are left out."""

    def unreadable(error: OSError) -> None:
        diagnostics.error(
            Location(_name(project, error.filename)), f"cannot be read: {error.strerror}"
        )

    paths = []
    visited = set()
    outputs = {project.root / project.output, *map(project.folder, project.targets)}
    top = project.root / project.specs
    walk = os.walk(top, onerror=unreadable, followlinks=True) if os.path.isdir(top) else ()
    for folder, subfolders, names in walk:
        visited.add(os.path.realpath(folder))
        subfolders[:] = sorted(
            name
            for name in subfolders
            if name[0] != "."
            and Path(folder, name) not in outputs
            and os.path.realpath(os.path.join(folder, name)) not in visited
        )
        for path in (Path(folder, name) for name in names if name[0] not in ".#~"):
            is_spec = (
                path.suffix.lower() in (".yaml", ".yml") and path.name.lower() not in PROJECT_FILES
            )
            problem = None
            if os.path.islink(path) and not os.path.exists(path):  # maybe to a folder of specs
                problem = (
                    f"this links to {os.readlink(path)}, which cannot be reached; mend or remove it"
                )
            elif is_spec and os.path.exists(path) and not path.is_file():
                problem = "cannot be read: it is not a plain file"
            elif is_spec:
                paths.append(path)
            if problem:
                diagnostics.error(Location(_name(project, path)), problem)
    return sorted(paths, key=Path.as_posix)


def _name(project: Project, path: Path | str) -> str:
    return Path(os.path.relpath(path, project.root)).as_posix()


def _read_spec(reader: Reader, project: Project, path: Path) -> list[Draft] | None:
    """None if the file has no mapping of ops, not even an empty one."""
    budget = Budget()
    has_ops = False
    entries: list[tuple[Scalar, Node, str | None]] = []
    for document in read_file(path, _name(project, path), reader.diagnostics, budget):
        reader.check_format(document)
        ops = reader.fields(document, keys.SPEC).get("ops")
        has_ops |= isinstance(ops, Mapping)
        for key, body in reader.entries(ops):
            entries += flatten(key, body, reader, budget)
    drafts = [read_op(reader, *entry, project) for entry in entries]
    return drafts if has_ops else None
