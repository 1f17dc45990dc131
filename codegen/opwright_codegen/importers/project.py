"""Turns a draft into a project on disk that is known to generate."""

import os
import re
import tempfile
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from opwright_codegen import pipeline
from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.console.progress import track
from opwright_codegen.importers.draft import Draft, present
from opwright_codegen.importers.names import settle_names
from opwright_codegen.importers.spec_text import spec_text
from opwright_codegen.languages.registry import LANGUAGES, PLACEHOLDERS
from opwright_codegen.packaging.build_files import packaging_files
from opwright_codegen.reader.keys import FORMAT
from opwright_codegen.reader.settings import PROJECT_FILES, identifier
from opwright_codegen.writer.trees import create_tree, read_tree, refuse_taken, write_tree

REPORT = "import-report.txt"
SPECS = "opdefs"
_ERROR = re.compile(r"^(\S+):\d+:\d+: error: (.*)", re.MULTILINE)


@dataclass(frozen=True)
class Destination:
    folder: Path
    name: str
    packages: Mapping[str, str | None]  # by the keys of PLACEHOLDERS
    specs: str = SPECS

    @property
    def package(self) -> str:
        return identifier(self.name)

    @property
    def kernel_module(self) -> str:
        return f"{self.package}_kernels"


def import_project(
    destination: Destination, translate: Callable[[], Draft], dependencies: Collection[str] = ()
) -> Draft:
    """Write everything or nothing. `dependencies` are the packages that the kernels import."""
    for plugin in LANGUAGES.values():
        plugin.check_new_project(destination.name, dependencies)
    refuse_taken(destination.folder, PROJECT_FILES)
    with tempfile.TemporaryDirectory(prefix="opwright-") as temporary:
        staging = Path(temporary)
        draft = stage(staging, destination, translate)
        _write_other_files(staging, destination, draft)
        publish(staging, destination.folder)
    return draft


def stage(staging: Path, destination: Destination, translate: Callable[[], Draft]) -> Draft:
    """Write the project file, and the specs that generate, into an empty folder."""
    # Until there are specs, and if all of them fail, the project must still load.
    _write(placeholder := staging / destination.specs / "no-ops.yaml", "ops: {}")
    _check_settings(staging, destination)
    draft = translate()
    settle_names(draft)
    _write_settings(staging, destination, draft)
    _drop_what_fails(staging, draft, _write_specs(staging, destination, draft))
    if not draft.ops:
        raise UserError("\n".join([*draft.report(complete=False), "error: nothing to write"]))
    placeholder.unlink()
    _write_settings(staging, destination, draft)
    return draft


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(errors="backslashreplace"))


def _write_settings(staging: Path, destination: Destination, draft: Draft) -> None:
    settings = present(
        format=FORMAT,
        name=destination.name,
        version=draft.version,
        description=draft.description,
        specs=destination.specs != SPECS and destination.specs,
        runtime="bundled",
        **{
            key: destination.packages.get(key) or text.replace("NAME", destination.package.lower())
            for key, text in PLACEHOLDERS.items()
        },
        opaque_types=draft.opaque_types,
    )
    _write(staging / PROJECT_FILES[0], spec_text(settings | draft.settings()))


def _write_other_files(staging: Path, destination: Destination, draft: Draft) -> None:
    for module in draft.modules:
        if module.lower() in (SPECS, "generated"):
            raise UserError(f"error: a project has its own folder '{module}'; rename the package")
    write_tree(staging, draft.files)
    files = packaging_files(destination.name, draft.modules, draft.requirements, draft.version)
    if os.path.lexists(destination.folder / ".gitignore"):  # The author's own will do.
        del files[".gitignore"]
    write_tree(staging, files)
    write_report(staging, draft)


def write_report(folder: Path, draft: Draft) -> None:
    _write(folder / REPORT, "".join(f"{line}\n" for line in draft.report(complete=True)))


def _mistakes(staging: Path) -> list[tuple[str, str]]:
    """What `opwright generate` would say, and of which file."""
    try:
        pipeline.load(staging)
    except UserError as error:
        return _ERROR.findall(str(error))
    return []


def _check_settings(staging: Path, destination: Destination) -> None:
    _write_settings(staging, destination, Draft(""))
    for _, message in _mistakes(staging):
        flags = " and ".join(f"--{key.replace('_', '-')}" for key in ("name", *PLACEHOLDERS))
        raise UserError(f"error: {message} (see {flags})")


def _write_specs(staging: Path, destination: Destination, draft: Draft) -> dict[str, str]:
    """A file for each op, in its group's folder. Gives the op of each file."""
    ops = {}
    for name, spec in track(draft.ops.items(), "Writing"):
        folder = spec.get("group", "core").replace(".", "/")
        # The reader passes over a spec that is named like a project file.
        stem = f"{name}.op" if f"{name.lower()}.yaml" in PROJECT_FILES else name
        path = f"{destination.specs}/{folder}/{stem}.yaml"
        _write(staging / path, spec_text({"ops": {name: spec}}))
        ops[path] = name
    return ops


def _drop_what_fails(staging: Path, draft: Draft, ops: dict[str, str]) -> None:
    """The reader and the targets are the judges of a spec, so no translation repeats them."""
    while mistakes := _mistakes(staging):
        for path, message in dict(reversed(mistakes)).items():
            if path not in ops:
                raise UserError(f"error: {message}")
            (staging / path).unlink()
            del draft.ops[ops[path]]
            draft.skipped.append((ops[path], message))


def publish(staging: Path, folder: Path) -> None:
    # The project file comes last, so that a killed run leaves nothing that looks like a project.
    files = dict(sorted(read_tree(staging).items(), key=lambda file: file[0] in PROJECT_FILES))
    # What such a run did write is the same as now. Any other file in our folders is the author's.
    for name in os.listdir(staging):
        found = (x.relative_to(folder).as_posix() for x in (folder / name).rglob("[!.]*.*"))
        refuse_taken(folder, [x for x in found if x not in files and (folder / x).is_file()])
    create_tree(folder, files)
