"""Notices when a project's sources change."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from opwright_codegen.console.diagnostics import Diagnostics, UserError
from opwright_codegen.model import Project
from opwright_codegen.reader.fields import Reader
from opwright_codegen.reader.nodes import UnreadableError
from opwright_codegen.reader.project import spec_files
from opwright_codegen.reader.settings import find_project_file, read_settings

# Polling a few files is cheap, and unlike file events it works on every kind of mount.
_POLL_SECONDS = 0.2


def saves(folder: Path) -> Iterator[None]:
    """Yield at once, and again after each change."""
    find_project_file(folder)
    handled = snapshot(folder)
    yield
    previous = handled
    while True:
        time.sleep(_POLL_SECONDS)
        current = snapshot(folder)
        # An editor saves in several steps, so wait until two looks agree.
        if current == previous and current != handled:
            handled = current
            yield
        previous = current


def snapshot(folder: Path) -> dict[Path, tuple[int, int]]:
    """Of a project's sources, however broken they are."""
    paths = []
    with suppress(UserError, UnreadableError):
        paths.append(find_project_file(folder))
        paths += source_files(read_settings(Reader(Diagnostics()), paths[0]))
    return stamps(paths)


def source_files(project: Project) -> list[Path]:
    """The specs, and the project's own templates."""
    paths = spec_files(project, Diagnostics())
    for target in project.targets.values():
        paths += (project.root / target.templates).rglob("*") if target.templates else []
    return paths


def stamps(paths: Iterable[Path]) -> dict[Path, tuple[int, int]]:
    """What changes when one of these files is saved, made or removed."""
    found = {}
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            found[path] = status.st_mtime_ns, status.st_size
    return found
