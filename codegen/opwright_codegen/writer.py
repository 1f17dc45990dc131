"""Brings the files on disk in line with what was rendered, and touches no file of the user's.

The manifest lists the files that are ours. A new path enters it before the file is written, and
an old one leaves it after the file is removed, so a run that dies at any point can be repeated.
"""

import os
import posixpath
import shutil
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from opwright_codegen.diagnostics import UserError
from opwright_codegen.model import Project
from opwright_codegen.progress import track

MANIFEST = "opwright-manifest.txt"
_STAGING = ".opwright-staging"
_WINDOWS_LOCK = ".opwright-lock"
_HEADER = "# The files that opwright generated, from the project's folder. Check this file in."


@dataclass(frozen=True)
class Changes:
    written: list[str]
    removed: list[str]
    manifest: bool  # whether it changes

    def __bool__(self) -> bool:
        return bool(self.written or self.removed or self.manifest)


def manifest_path(project: Project) -> str:
    return posixpath.normpath(posixpath.join(project.output, MANIFEST))


def compare(project: Project, contents: Mapping[str, bytes]) -> Changes:
    owned = _read_manifest(project)
    return Changes(
        written=sorted(p for p, data in contents.items() if not _holds(project.root / p, data)),
        removed=sorted(p for p in owned - contents.keys() if os.path.lexists(project.root / p)),
        manifest=owned != contents.keys(),
    )


def write(project: Project, contents: Mapping[str, bytes]) -> Changes:
    staging = project.root / project.output / _STAGING
    changes = compare(project, contents)
    if not changes and not staging.exists():
        return changes
    with _exclusive(project.root):
        changes, owned = compare(project, contents), _read_manifest(project)
        _refuse_foreign_files(project.root, changes, owned)
        shutil.rmtree(staging, ignore_errors=True)
        try:
            # All that can run out of room happens before the first file is replaced.
            staging.mkdir(parents=True)
            for i, path in enumerate(track(changes.written, "Writing")):
                (staging / str(i)).write_bytes(contents[path])
            (staging / "during").write_bytes(_manifest(owned | contents.keys()))
            (staging / "after").write_bytes(_manifest(contents.keys()))

            manifest = project.root / manifest_path(project)
            if not owned.issuperset(contents):
                os.replace(staging / "during", manifest)
            for path in changes.removed:
                _remove(project, project.root / path)
            for i, path in enumerate(changes.written):
                (project.root / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(staging / str(i), project.root / path)
            if not owned.issubset(contents):
                os.replace(staging / "after", manifest)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
    return changes


@contextmanager
def _exclusive(root: Path) -> Iterator[None]:
    """Wait for other runs in this folder. The system lets go of the lock when a run dies."""
    root.mkdir(parents=True, exist_ok=True)
    if sys.platform == "win32":
        import filelock

        # Windows cannot lock a folder, but there it is safe to remove a lock file, as this does.
        with filelock.FileLock(root / _WINDOWS_LOCK):
            yield
    else:
        import fcntl

        folder = os.open(root, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            yield
        finally:
            os.close(folder)


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def _holds(path: Path, data: bytes) -> bool:
    """Git may have checked the file out with CRLF."""
    found = _read(path)
    return found is not None and (found == data or found.replace(b"\r\n", b"\n") == data)


def _manifest(paths: Collection[str]) -> bytes:
    return "".join(f"{line}\n" for line in [_HEADER, *sorted(paths)]).encode()


def _read_manifest(project: Project) -> set[str]:
    name = manifest_path(project)
    text = (_read(project.root / name) or b"").decode("utf-8-sig", errors="replace")
    folders = [project.output, *(target.output for target in project.targets.values())]
    outside = tuple(f"{folder}/" for folder in folders if folder.startswith(".."))
    paths = set()
    for number, line in enumerate(text.replace("\r\n", "\n").split("\n"), 1):
        # Both sides of a merge conflict list files of ours, so its markers can be passed over.
        if not line.strip() or line.startswith(("# ", "<<<<<<<", "=======", "|||||||", ">>>>>>>")):
            continue
        if (
            line != posixpath.normpath(line)
            or PureWindowsPath(line).anchor
            or (line.startswith("..") and not line.startswith(outside))
        ):
            raise UserError(
                f"{name}:{number}:1: error: '{line}' is outside the project and its output "
                "folders; remove this line"
            )
        paths.add(line)
    return paths


def _refuse_foreign_files(root: Path, changes: Changes, owned: set[str]) -> None:
    leaving = {path.lower() for path in changes.removed}
    blocked = {path for path in changes.removed if (root / path).is_dir()}
    for path in changes.written:
        # On a file system that ignores case, a renamed file finds its old self in the way.
        renamed = path.lower() in leaving and path.rpartition("/")[2] not in _names(root / path)
        if (root / path).is_dir() or (
            path not in owned and os.path.lexists(root / path) and not renamed
        ):
            blocked.add(path)
    folders = map(Path, set(map(posixpath.dirname, changes.written)))
    for folder in {parent for inner in folders for parent in (inner, *inner.parents)}:
        in_the_way = os.path.lexists(root / folder) and not (root / folder).is_dir()
        if in_the_way and folder.as_posix() not in changes.removed:
            blocked.add(folder.as_posix())
    if blocked:
        message = "error: opwright did not write this, and will not replace it; move it away"
        raise UserError("\n".join(f"{path}: {message}" for path in sorted(blocked)))


def _names(path: Path) -> list[str]:
    return os.listdir(path.parent) if path.parent.is_dir() else []


def _remove(project: Project, path: Path) -> None:
    path.unlink()
    with suppress(OSError):
        for folder in path.parents:
            if folder == project.root:
                break
            # Python would go on importing a folder that holds only its own cache.
            if os.listdir(folder) == ["__pycache__"]:
                shutil.rmtree(folder / "__pycache__")
            folder.rmdir()
