"""Decides which of a project's files must not be published.

A new project's build hook is a copy of this, so it imports only what Hatch brings.
"""

import os
import re
import subprocess
from functools import cached_property
from pathlib import Path, PurePath

from pathspec import GitIgnoreSpec

HIDDEN = "it is a hidden file, or leads to one"
LEAVING = "it is a backup or a temporary file"
IGNORED = "Git ignores it"
OUTSIDE = "it leads out of the project"

# What editors, merge tools, file synchronisers and file managers leave beside a file.
_LEAVING_NAME = re.compile(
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
            if any(map(_LEAVING_NAME.search, name.parts)):
                return LEAVING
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
            name = path.relative_to(folder).as_posix() + "/" * path.is_dir()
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
