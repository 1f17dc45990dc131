"""Decides which of a project's files are published, and for which platforms.

Hatch runs this for each build. It leaves out hidden files, backups and what Git ignores, and stops
at a link that leads out of the project. To publish such a file, list it under `artifacts` in
pyproject.toml. A wheel that holds compiled code is tagged for the platform that built it.

opwright copies this file into each new project, so it imports only what Hatch brings.
"""

import os
import re
import subprocess
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any

from pathspec import GitIgnoreSpec

HIDDEN = "it is a hidden file, or leads to one"
BACKUP = "it is a backup or a temporary file"
IGNORED = "Git ignores it"
OUTSIDE = "it leads out of the project"

# What editors, merge tools, file synchronisers and file managers leave beside a file.
_BACKUP_NAME = re.compile(
    r"""
    ^[#~] | ~$
    | \.(bak|bk|bkp|backup|old|orig|rej|save|sw[a-p]|te?mp)(\.?\d+)?$
    | \.(bak|orig)[-._]
    | [._](?-i:BACKUP|BASE|LOCAL|REMOTE)[._]\d+(\.|$)
    | conflicted\ copy | \.sync-conflict-
    | ^(thumbs\.db|desktop\.ini|__pycache__)$
    """,
    re.IGNORECASE | re.VERBOSE,
)
_COMPILED_NAME = re.compile(r"\.(so(\.\d+)*|pyd|dll|dylib|exe)$", re.IGNORECASE)
# How ELF and Mach-O files begin, since a program for Linux or macOS has no suffix.
_COMPILED_HEADS = (b"\x7fELF", b"\xcf\xfa\xed\xfe")


def is_hidden(path: PurePath) -> bool:
    return any(name.startswith(".") for name in path.parts)


class Privacy:
    def __init__(self, root: Path) -> None:
        self._root = root.resolve()
        self._patterns: dict[Path, GitIgnoreSpec] = {}

    def reason(self, origin: str) -> str | None:
        """Why a file, named from the project's folder, is private. None if it is not."""
        path = self._root / origin
        real = Path(os.path.realpath(path))
        for place in dict.fromkeys([path, real]):
            if not place.is_relative_to(self._root):
                return OUTSIDE
            name = place.relative_to(self._root)
            if any(map(_BACKUP_NAME.search, name.parts)):
                return BACKUP
            if self._is_ignored(name):
                return IGNORED
        return HIDDEN if real != path and is_hidden(name) else None

    def _is_ignored(self, name: Path) -> bool:
        """Git also knows its user's own patterns. Without it, the project's still hold."""
        tracked, ignored = self._according_to_git
        if name in tracked:
            return False
        return any(
            x in ignored or self._matches(self._root / x) for x in (name, *name.parents[:-1])
        )

    @cached_property
    def _according_to_git(self) -> tuple[set[Path], set[Path]]:
        return (
            self._listed("--cached"),
            self._listed("--others", "--ignored", "--exclude-standard", "--directory"),
        )

    def _listed(self, *options: str) -> set[Path]:
        try:
            command = ["git", "ls-files", "-z", *options]
            listing = subprocess.run(command, cwd=self._root, capture_output=True).stdout
        except OSError:
            return set()
        return {Path(os.fsdecode(name)) for name in listing.split(b"\0") if name}

    @cached_property
    def _top(self) -> Path:
        """The folder of the repository. One that ignores the whole project has no say in it."""
        folders = [self._root, *self._root.parents]
        marked = (x for name in (".git", ".gitignore") for x in folders if (x / name).exists())
        top = next(marked, self._root)
        disowned = any(self._matches(x, top) for x in folders[: folders.index(top)])
        return self._root if disowned else top

    def _matches(self, path: Path, top: Path | None = None) -> bool:
        """The nearest `.gitignore` with a pattern for the path decides."""
        top = top or self._top
        files = [(x, x / ".gitignore") for x in path.parents if x.is_relative_to(top)]
        for folder, file in [*files, (top, top / ".git/info/exclude")]:
            name = path.relative_to(folder).as_posix() + ("/" if path.is_dir() else "")
            if (verdict := self._read(file).check_file(name).include) is not None:
                return verdict
        return False

    def _read(self, file: Path) -> GitIgnoreSpec:
        if file not in self._patterns:
            lines = file.read_text("utf-8-sig", "replace").splitlines() if file.is_file() else []
            self._patterns[file] = GitIgnoreSpec.from_lines(filter(_is_pattern, lines))
        return self._patterns[file]


def _is_pattern(line: str) -> bool:
    """Git passes over a line that it cannot read."""
    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True


def _head(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(1000)


def _is_generated(path: Path) -> bool:
    """A package needs these, even if they are not checked in."""
    if path.name == "py.typed":
        return path.is_file() and not _head(path)
    return b"Generated by opwright" in _head(path)


def _is_compiled(path: Path) -> bool:
    return bool(_COMPILED_NAME.search(path.name)) or _head(path).startswith(_COMPILED_HEADS)


def _leave_out_private_files(config: Any, root: Path) -> None:
    privacy = Privacy(root)
    for file in list(config.builder.recurse_selected_project_files()):
        path, name = Path(file.path), file.relative_path
        if file.path in config.only_include or config.path_is_artifact(name):
            continue
        listed = next((x for x in config.only_include if path.is_relative_to(x)), root)
        reason = HIDDEN if is_hidden(path.relative_to(listed)) else privacy.reason(name)
        if reason is None or (reason in (IGNORED, OUTSIDE) and _is_generated(path)):
            continue
        if reason == OUTSIDE:
            raise ValueError(
                f"{name} leads out of the project. Put a copy in its place, or in "
                "pyproject.toml list it under `exclude` or, to publish it, under `artifacts`"
            )
        config.build_reserved_paths.add(file.distribution_path)


def get_build_hook() -> type:
    """Hatch calls this. opwright's commands use `Privacy` where Hatch is not installed."""
    from hatchling.builders.hooks.plugin.interface import BuildHookInterface

    class BuildHook(BuildHookInterface):  # type: ignore[type-arg]
        def initialize(self, version: str, build_data: dict[str, Any]) -> None:
            if version == "editable":
                return
            _leave_out_private_files(self.build_config, Path(self.root))
            published = self.build_config.builder.recurse_included_files()
            if self.target_name == "wheel" and any(_is_compiled(Path(x.path)) for x in published):
                build_data.update(pure_python=False, infer_tag=True)

    return BuildHook
