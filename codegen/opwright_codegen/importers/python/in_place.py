"""`import --in-place`: starts a project in the author's repository, or brings it up to date."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path

from opwright_codegen import pipeline
from opwright_codegen.console.diagnostics import Diagnostics, UserError
from opwright_codegen.console.terminal import counted
from opwright_codegen.importers.project import (
    REPORT,
    SPECS,
    Destination,
    publish,
    stage,
    write_report,
)
from opwright_codegen.importers.python import Source
from opwright_codegen.importers.python.build_systems import BuildSystem
from opwright_codegen.importers.python.drift import drift
from opwright_codegen.importers.python.translation import wheel_version
from opwright_codegen.model import Op, Project
from opwright_codegen.reader.settings import NoProjectError
from opwright_codegen.targets.python.names import Names
from opwright_codegen.writer.trees import create_tree

_OUTPUT = "generated"


def import_in_place(target: str, name: str | None, packages: Mapping[str, str | None]) -> list[str]:
    """Gives the lines of the report."""
    root, project = Path.cwd(), None
    with suppress(NoProjectError):
        project = pipeline.load(root, api_only=True).project
    with (
        closing(Source(target, in_place=True)) as source,
        tempfile.TemporaryDirectory(prefix="opwright-") as temporary,
    ):
        if project:
            return list(_update(project, source, Path(temporary)))
        draft = source.translate_in_place(root, {})
        build = BuildSystem(root, draft.host)
        hides_folders = build.refuses_new_folders and draft.folder == "."
        specs, output = (_free_name(root, x, hides_folders) for x in (SPECS, _OUTPUT))
        draft.output = None if output == _OUTPUT else output
        draft.version = wheel_version(build.version) or draft.version
        destination = Destination(root, name or draft.host.lstrip("_"), packages, specs)
        stage(Path(temporary), destination, lambda: draft)
        draft.notes += [
            "Once generated, the package needs Python 3.11 and NumPy 2.0, or later ones.",
            build.advice(),
        ]
        write_report(Path(temporary), draft)
        publish(Path(temporary), Path())
    *details, count = draft.report(complete=False)
    advice = f"Wrote opwright.yaml and {specs}/; run `opwright generate`."
    return [*details, f"{advice} {REPORT} has the full lists.", count]


def _free_name(root: Path, usual: str, is_hidden: bool) -> str:
    """With an underscore in front, no build takes a folder for a package."""
    name = f"_{usual}" if is_hidden else usual
    while _is_the_authors(root / name):
        name = f"_{name}"
    return name


def _is_the_authors(path: Path) -> bool:
    """A folder that holds only specs may be what a killed run left."""
    files = (x for x in path.rglob("[!.]*") if x.is_file())
    return path.is_file() or path.is_symlink() or any(x.suffix != ".yaml" for x in files)


def _served(project: Project) -> dict[str, Op]:
    """The op of each function, by the function's full name. A hidden op is known by its kernel."""
    names = Names(project, Diagnostics())
    served = {x.function.replace(":", "."): op for op in project.ops for x in op.kernels}
    return served | {names.public(x): op for op in project.ops for x in names.offered(op)}


def _update(project: Project, source: Source, staging: Path) -> Iterator[str]:
    """No file that exists is changed."""
    host = Names(project, Diagnostics()).host
    if not f"{source.name}.".startswith(f"{host}."):
        serves = f"serves {host}" if host else "is not in place"
        raise UserError(f"error: the project in this folder {serves}; nothing was written")
    known = {function: op.name for function, op in _served(project).items()}
    draft = source.translate_in_place(project.root, known)
    stage(staging, Destination(project.root, project.name, {}), lambda: draft)
    fresh = pipeline.load(staging, api_only=True).project
    new = [op for op in fresh.ops if op.name not in known.values()]
    files = {}
    for op in new:
        path = Path(project.specs, *Path(op.location.file).parts[1:])
        files[path.as_posix()] = (staging / op.location.file).read_bytes()
    create_tree(project.root, files)

    # The report says what the new ops lack.
    old = {function.removeprefix(f"{host}.") for function in known}
    draft.keep_only(lambda subject: subject.partition("(")[0] not in old)
    *details, _ = draft.report(complete=True)
    yield from details
    yield from (f"Added {path}" for path in files)
    differences = list(drift(project, fresh, draft))
    yield from differences
    advice = "; run `opwright generate`" if files else ""
    yield f"{counted(len(files), 'spec')} added, {len(differences)} drifted{advice}."
