"""The record of what a command wrote, which is kept in the folder that it wrote.

A line gives a path and the digest of what was written there. A merge leaves a line for each side.
Version 0.1 wrote paths alone, with no settings above them.
"""

import hashlib
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from opwright_codegen.console.diagnostics import UserError

NAME = "opwright-manifest.txt"
_HEADER = "# The files that opwright wrote. Keep this file with them, and check it in if they are."
_ENTRY = re.compile(r"(.+?)  sha256:([0-9a-f]{16})\s*")
_SETTING = re.compile(r"# (command|project|project folder|output|target ([\w-]+)): (.+)")
_SKIPPED = ("# ", "<<<<<<<", "=======", "|||||||", ">>>>>>>")


@dataclass
class Manifest:
    """Paths start from the project's folder or, for a site, from the site's."""

    command: str = ""  # `generate` or `docs`; empty if the manifest does not say
    project: str = ""
    project_folder: str = ""  # from the manifest's
    output: str = ""  # the manifest's folder
    targets: set[tuple[str, str]] = field(default_factory=set)  # each with its folder
    files: dict[str, set[str]] = field(default_factory=dict)  # each with its digests

    def add(self, other: "Manifest") -> None:
        self.targets |= other.targets
        for path, digests in other.files.items():
            self.files[path] = self.files.get(path, set()) | digests

    def move(self, old: str, new: str) -> None:
        """Follow a folder that was moved or copied with this manifest in it."""

        def moved(path: str) -> str:
            if not is_within(path, old):
                return path
            return posixpath.normpath(posixpath.join(new, posixpath.relpath(f"/{path}", f"/{old}")))

        self.files = {moved(path): digests for path, digests in self.files.items()}
        self.targets |= {(name, moved(folder)) for name, folder in self.targets}
        self.output = new

    def encode(self) -> bytes:
        settings = [
            ("command", self.command),
            ("project", self.project),
            ("project folder", self.project_folder),
            ("output", self.output),
            *((f"target {name}", folder) for name, folder in sorted(self.targets)),
        ]
        lines = [_HEADER, *(f"# {key}: {value}" for key, value in settings if value)]
        for path, digests in sorted(self.files.items()):
            lines += [f"{path}  sha256:{each}" for each in sorted(digests)] or [path]
        return "".join(f"{line}\n" for line in lines).encode(errors="surrogateescape")


def digest(data: bytes) -> str:
    """Git may check a file out with CRLF."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:16]


def digests(contents: Mapping[str, bytes]) -> dict[str, set[str]]:
    return {path: {digest(data)} for path, data in contents.items()}


def is_within(path: str, folder: str) -> bool:
    """Both are normalised, and start from the same place."""
    if folder == ".":
        return path.partition("/")[0] != ".."
    return path == folder or (
        path.startswith(f"{folder}/") and is_within(path[len(folder) + 1 :], ".")
    )


def read(path: Path, shown: str) -> Manifest:
    """An empty manifest if there is none. `shown` is its name in messages."""
    manifest = Manifest()
    if not path.is_file():
        return manifest
    text = path.read_text("utf-8-sig", errors="surrogateescape")
    for number, line in enumerate(text.split("\n"), 1):
        entry = _ENTRY.fullmatch(line)
        if not entry and (setting := _SETTING.fullmatch(line)):
            if setting[2]:
                manifest.targets.add((setting[2], setting[3]))
            else:
                setattr(manifest, setting[1].replace(" ", "_"), setting[3])
        elif entry or (line.strip() and not line.startswith(_SKIPPED)):
            name = entry[1] if entry else line
            if name != posixpath.normpath(name) or PureWindowsPath(name).anchor or "\0" in name:
                raise UserError(
                    f"{shown}:{number}:1: error: '{name}' is outside the project and its output "
                    "folders; remove this line"
                )
            manifest.files.setdefault(name, set()).update([entry[2]] if entry else [])
    return manifest
