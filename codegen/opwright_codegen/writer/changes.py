"""Works out what a run would write and remove, and whether each of those files is ours.

A file is ours if it is a plain file in one of our folders, a manifest lists it, and its content
bears that out. A line in a manifest alone proves nothing.
"""

import os
import posixpath
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache
from pathlib import Path

from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.languages.target import MARK
from opwright_codegen.writer.destination import Destination, manifest_in, real
from opwright_codegen.writer.manifest import digest, is_within
from opwright_codegen.writer.shadows import shadows
from opwright_codegen.writer.wheel_settings import stale_folders

_CONFLICT = re.compile(rb"^<{7} ", re.MULTILINE)
_SITE_PAGE = re.compile(rb'<meta name="generator" content="(zensical|javadoc)')
_DEVICE = re.compile(r"(^|/)(con|prn|aux|nul|com\d|lpt\d)(\.[^/]*|(?=/|$))", re.IGNORECASE)
_NOT_OURS = "opwright did not write this, and will not replace it; move it away"
_LINK = "opwright did not write this link, and will not follow or replace it; move it away"


@dataclass
class Changes:
    written: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)  # those written that a person has changed
    marked: dict[str, bytes] = field(default_factory=dict)  # the author's files, with our lines
    manifest: bool = False  # whether it lists other files than it should
    refusals: list[str] = field(default_factory=list)  # while there is one, nothing is touched
    wheel_mistakes: dict[str, str] = field(default_factory=dict)  # by the folder that is left

    def __bool__(self) -> bool:
        return bool(self.written or self.removed or self.marked or self.manifest or self.refusals)

    def raise_mistakes(self) -> None:
        errors = [f"pyproject.toml: error: {text}" for text in self.wheel_mistakes.values()]
        if self.refusals or errors:
            raise UserError("\n".join([*self.refusals, *errors]))


class _Found(Enum):
    NOTHING = auto()
    OURS = auto()
    EDITED = auto()  # changed by hand, but it still says that it is generated
    UNPROVEN = auto()  # listed with no digest, and it has no notice
    FOREIGN = auto()


def plan(destination: Destination, contents: Mapping[str, bytes]) -> Changes:
    root, recorded = destination.root, destination.recorded
    changes = Changes(manifest=recorded.files.keys() != contents.keys())
    refused: dict[str, str] = {}
    folders = destination.folders()

    @cache
    def is_reachable(parent: str) -> bool:
        """A folder of ours may be a link, but no link inside it may lead out."""
        inside = [folder for folder in folders if is_within(parent, folder)]
        return any(real(root / parent).is_relative_to(real(root / folder)) for folder in inside)

    unlist = f"remove its line from {destination.shown(destination.manifest_path)}"
    for path in sorted(recorded.files.keys() - contents.keys()):
        found = _inspect(root / path, recorded.files[path])
        if not is_reachable(posixpath.dirname(path) or "."):
            if found is not _Found.NOTHING:
                refused[path] = f"this is outside the project's output folders; {unlist}"
        elif found is _Found.OURS and path not in destination.maybe_shared:
            changes.removed.append(path)
        elif found is not _Found.NOTHING:
            refused[path] = (
                "this is no longer generated, but opwright cannot tell that it wrote what is "
                f"there; delete it or move it away, or to keep it here {unlist}"
            )

    leaving = {path.lower() for path in changes.removed}
    for path, data in sorted(contents.items()):
        if sys.platform == "win32" and (device := _DEVICE.search(path)):
            refused[path[: device.end()]] = (
                f"Windows keeps the name '{device[2]}' for a device; rename the op or group"
            )
            continue
        if _holds(root / path, data):
            continue
        changes.written.append(path)
        found = _inspect(root / path, recorded.files.get(path))
        if os.path.islink(root / path):
            refused[path] = _LINK
        elif found is _Found.EDITED and destination.settings.command == "generate":
            changes.edited.append(path)
        elif found is _Found.UNPROVEN and not recorded.command and not _has_mark(data):
            pass  # a manifest without digests has no better proof for such a file
        elif found not in (_Found.NOTHING, _Found.OURS):
            # On a file system that ignores case, a renamed file finds its old self in the way.
            if path.lower() in leaving and Path(path).name not in os.listdir((root / path).parent):
                continue
            rewritten = (
                "this is not what opwright wrote; move it away, or delete it to get that back"
            )
            refused[path] = rewritten if path in recorded.files else _NOT_OURS

    for parent in {posixpath.dirname(path) or "." for path in changes.written}:
        for step in _steps(parent):
            if os.path.lexists(root / step) and not (root / step).is_dir():
                if step not in changes.removed:
                    refused[step] = _NOT_OURS
            elif not is_reachable(parent) and os.path.islink(root / step):
                refused[step] = _LINK
                break
        else:
            if not is_reachable(parent):
                refused[parent] = "this is outside the project's output folders"

    for path, module in shadows(destination, contents):
        if path.lower() not in leaving:
            reason = f"Python cannot import both this and {destination.shown(module)}; rename one"
            refused.setdefault(path, reason)

    changes.wheel_mistakes = stale_folders(destination)
    changes.removed += map(manifest_in, destination.retired)
    changes.refusals = [
        f"{destination.shown(path)}: error: {reason}" for path, reason in sorted(refused.items())
    ]
    return changes


def _steps(folder: str) -> Iterator[str]:
    """A folder, and then each that holds it."""
    while folder:
        yield folder
        folder = posixpath.dirname(folder)


def _holds(path: Path, data: bytes) -> bool:
    """Git may have checked the file out with CRLF."""
    if not path.is_file():
        return False
    found = path.read_bytes()
    return found == data or found.replace(b"\r\n", b"\n") == data


def _has_notice(data: bytes) -> bool:
    return any(MARK.encode() in line for line in data.split(b"\n", 3)[:3])


def _has_mark(data: bytes) -> bool:
    return _has_notice(data) or bool(_SITE_PAGE.search(data))


def _inspect(path: Path, digests: set[str] | None) -> _Found:
    """`digests` is None for a file that no manifest lists."""
    if not os.path.lexists(path):
        return _Found.NOTHING
    if digests is None or path.is_symlink() or not path.is_file():
        return _Found.FOREIGN
    data = path.read_bytes()
    if digest(data) in digests:
        return _Found.OURS
    if not digests:
        is_marker = path.name == "py.typed" and not data
        return _Found.OURS if is_marker or _has_mark(data) else _Found.UNPROVEN
    # What git makes of two versions of a file has the digest of neither.
    if _CONFLICT.search(data) or (len(digests) > 1 and _has_notice(data)):
        return _Found.OURS
    return _Found.EDITED if _has_notice(data) or len(digests) > 1 else _Found.FOREIGN
