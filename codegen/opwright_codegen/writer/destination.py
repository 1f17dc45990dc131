"""The folders that a command writes, and what its manifests say that it wrote there before."""

import os
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.model import Project
from opwright_codegen.reader.settings import PROJECT_FILES
from opwright_codegen.writer import manifest
from opwright_codegen.writer.manifest import Manifest, is_within

_SEARCH_DEPTH = 4  # of folders, for the manifest of an earlier `output`
# What a site's tools put here has no mark, and no digest in a manifest of version 0.1.
_TOOLS_FOLDERS = ("assets/javascripts/", "assets/stylesheets/", "javadoc/")


@dataclass
class Destination:
    root: Path  # where paths start
    settings: Manifest  # what the new manifest says, but for its files
    recorded: Manifest
    shown_root: str = ""  # before each path in messages
    retired: list[str] = field(default_factory=list)  # the folders that `output` used to name
    # Listed outside the project by a manifest that names no project, so maybe by another one.
    maybe_shared: frozenset[str] = frozenset()

    @property
    def manifest_path(self) -> str:
        return manifest_in(self.settings.output)

    def shown(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self.shown_root, path))

    def folders(self) -> list[str]:
        """Those that it writes now, and those in the project that it wrote before."""
        former = [*self.retired, *(folder for _, folder in self.recorded.targets)]
        root = self.root.resolve()
        return [
            self.settings.output,
            *(folder for _, folder in self.settings.targets),
            *(folder for folder in former if real(self.root / folder).is_relative_to(root)),
        ]


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def manifest_in(folder: str) -> str:
    return posixpath.normpath(posixpath.join(folder, manifest.NAME))


def for_code(project: Project) -> Destination:
    root, output = project.root, project.output
    targets = {(name, posixpath.normpath(x.output)) for name, x in project.targets.items()}
    settings = Manifest(
        "generate", project.name, _way_back(project, root / output), output, targets
    )
    shown = manifest_in(output)
    recorded = manifest.read(root / shown, shown)
    if _old_site_folder(recorded):
        recorded.command = "docs"
    if reason := _other_owner(project, "generate", root / output, recorded):
        raise UserError(f"{shown}: error: {reason}; choose another 'output'")
    if recorded.output and recorded.output != output:
        recorded.move(recorded.output, output)
    destination = Destination(root, settings, recorded)
    if not recorded.command and not is_within(output, "."):
        destination.maybe_shared = frozenset(recorded.files)
    for folder, earlier in _earlier_outputs(project):
        destination.retired.append(folder)
        recorded.add(earlier)
    return destination


def for_site(project: Project, out: Path) -> Destination:
    """Raises `UserError` unless the folder is new, or holds this project's site."""
    advice = "move it away, or choose another with --out"
    folders = [project.output, project.specs, *(x.output for x in project.targets.values())]
    for folder in folders:
        if real(project.root / folder).is_relative_to(real(out)):
            raise UserError(
                f"{out}: error: the site would share this folder with the project's '{folder}'; "
                "choose another with --out"
            )
    names = [x.name for x in out.iterdir() if x.name[0] != "."] if out.exists() else []
    recorded = manifest.read(out / manifest.NAME, str(out / manifest.NAME))
    if old_name := _old_site_folder(recorded):
        recorded.move(old_name, ".")
        for path, digests in recorded.files.items():
            if path.startswith(_TOOLS_FOLDERS) and (out / path).is_file():
                digests.add(manifest.digest((out / path).read_bytes()))
    elif names and not recorded.command:
        raise UserError(
            f"{out}: error: opwright did not write this folder, and will not touch it; {advice}"
        )
    if reason := _other_owner(project, "docs", out, recorded):
        raise UserError(f"{out / manifest.NAME}: error: {reason}; {advice}")
    # This manifest is published, so it names no folder of this machine.
    is_inside = real(out).is_relative_to(real(project.root))
    settings = Manifest("docs", project.name, _way_back(project, out) if is_inside else "", ".")
    return Destination(out, settings, recorded, out.as_posix())


def _way_back(project: Project, folder: Path) -> str:
    with suppress(ValueError):  # on another drive
        return Path(os.path.relpath(real(project.root), real(folder))).as_posix()
    return ""


def _old_site_folder(recorded: Manifest) -> str | None:
    """Version 0.1 began each path of a site with the name of its folder."""
    tops = {path.partition("/")[0] for path in recorded.files}
    if recorded.command or len(tops) != 1:
        return None
    top = tops.pop()
    has_theme = any(is_within(path, f"{top}/assets/stylesheets") for path in recorded.files)
    return top if has_theme and f"{top}/index.html" in recorded.files else None


def _other_owner(project: Project, command: str, folder: Path, recorded: Manifest) -> str | None:
    if os.path.islink(folder / manifest.NAME):
        return "this is a link, which opwright did not make"
    if recorded.command not in ("", command):
        return f"this folder holds what `opwright {recorded.command}` wrote"
    if recorded.project_folder:
        owner = real(real(folder) / recorded.project_folder)
        if owner == real(project.root):
            return None
        if any(os.path.exists(owner / name) for name in PROJECT_FILES):
            return f"this folder holds the output of the project in {owner}"
    # A project that was moved, or cloned into a folder of another name, is known by its name.
    if recorded.project not in ("", project.name):
        return f"this folder holds the output of the project '{recorded.project}'"
    return None


def _earlier_outputs(project: Project) -> Iterator[tuple[str, Manifest]]:
    for folder in _folders_with_manifests(project.root):
        path = project.root / folder
        if real(path) == real(project.root / project.output):
            continue
        try:
            found = manifest.read(path / manifest.NAME, folder)
        except (UserError, OSError):
            continue
        # A copy, such as a backup, lists the files of the folder that it was copied from.
        if found.command:
            in_place = found.output == folder
        else:
            lists_itself = any(is_within(file, folder) for file in found.files)
            in_place = lists_itself and not _old_site_folder(found)
            found.targets.add(("python", posixpath.normpath(f"{folder}/python")))
        if in_place and not _other_owner(project, "generate", path, found):
            yield folder, found


def _folders_with_manifests(root: Path) -> Iterator[str]:
    for folder, subfolders, names in os.walk(root):
        parts = Path(folder).relative_to(root).parts
        if parts and not {*PROJECT_FILES, "pyvenv.cfg"}.isdisjoint(names):
            subfolders.clear()
            continue
        if manifest.NAME in names:
            yield "/".join(parts) or "."
        skipped = (
            (".git", "node_modules", "__pycache__") if len(parts) < _SEARCH_DEPTH else subfolders
        )
        subfolders[:] = sorted(set(subfolders).difference(skipped))
