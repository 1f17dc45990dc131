"""Reads the files of a git revision, following its links without making any.

Windows lets few users make a link. `git archive` would leave out what is marked export-ignore,
and a checkout would run filters.
"""

import io
import os
import posixpath
import subprocess
from collections import defaultdict
from pathlib import Path

from opwright_codegen.console.diagnostics import UserError

_LINK_MODE = b"120000"
_MAX_LINKS = 40  # in one path, as on Linux

# A path from the top of the repository, or one on this machine, where an absolute link leads.
_Place = str | Path


class Revision:
    def __init__(self, name: str, here: Path) -> None:
        """Raises `OSError` if git does not know the revision."""
        self._name, self._here = name, here
        self.prefix = os.fsdecode(self._git("rev-parse", "--show-prefix")).removesuffix("\n")
        self._folders: dict[str, list[str]] = defaultdict(list, {"": []})
        self._files: dict[str, bytes] = {}
        links: dict[str, bytes] = {}
        listing = self._git("ls-tree", "-rtz", "--full-tree", "--end-of-options", name)
        for entry in filter(None, listing.split(b"\0")):
            details, _, raw_path = entry.partition(b"\t")
            (mode, kind, digest), path = details.split(), os.fsdecode(raw_path)
            folder, file = posixpath.split(path)
            if kind != b"commit" and file == Path(file).name:  # Windows would split some
                self._folders[folder].append(file)
            if kind == b"tree":
                self._folders.setdefault(path, [])
            if kind == b"blob":
                (links if mode == _LINK_MODE else self._files)[path] = digest
        self._links = {path: os.fsdecode(text) for path, text in self._read(links).items()}

    def names_in(self, folder: str) -> list[str]:
        return self._folders.get(folder.removesuffix("/"), [])

    def copy_yaml(self, path: str, scratch: Path) -> None:
        """Copy a file, or the YAML in a folder, to the same path under `scratch`."""
        digests, visited = {}, set()
        top = self._resolve("", path)
        pending = [] if top is None else [(path, top)]
        while pending:
            path, place = pending.pop()
            if (names := self._list(place)) is not None:
                (scratch / path).mkdir(parents=True, exist_ok=True)
                if place not in visited:
                    visited.add(place)
                    for name in sorted(names, reverse=True):
                        if name[0] != "." and (entry := self._entry(place, name)) is not None:
                            pending.append((f"{path}/{name}", entry))
            elif path.lower().endswith((".yaml", ".yml")):
                (scratch / path).parent.mkdir(parents=True, exist_ok=True)
                if isinstance(place, str):
                    digests[path] = self._files[place]
                elif place.is_file():
                    (scratch / path).write_bytes(place.read_bytes())
        for path, content in self._read(digests).items():
            (scratch / path).write_bytes(content)

    def _list(self, place: _Place) -> list[str] | None:
        if isinstance(place, str):
            return self._folders.get(place)
        return os.listdir(place) if place.is_dir() else None

    def _entry(self, folder: _Place, name: str) -> _Place | None:
        place = _on_disk(folder / name) if isinstance(folder, Path) else self._resolve(folder, name)
        if place is None and name[0] not in "#~":  # an editor's
            raise UserError(
                f"error: in the revision '{self._name}', {posixpath.join(folder, name)} is a link "
                "to something that cannot be reached"
            )
        return place

    def _resolve(self, place: str, path: str) -> _Place | None:
        """Where a path leads from a folder, or None if it leads nowhere."""
        steps, followed = path.split("/")[::-1], 0
        while steps:
            step = steps.pop()
            if step in ("", "."):
                continue
            if place not in self._folders or (step == ".." and not place):
                return None
            entry = posixpath.dirname(place) if step == ".." else posixpath.join(place, step)
            if (target := self._links.get(entry)) is None:
                place = entry
            elif (followed := followed + 1) > _MAX_LINKS:
                return None
            elif Path(target).anchor:
                return _on_disk(Path(target, *reversed(steps)))
            else:
                steps += reversed(target.split("/"))
        return place if place in self._folders or place in self._files else None

    def _read(self, digests: dict[str, bytes]) -> dict[str, bytes]:
        if not digests:
            return {}
        request = b"".join(digest + b"\n" for digest in digests.values())
        blobs = io.BytesIO(self._git("cat-file", "--batch", stdin=request))
        return {path: blobs.read(int(blobs.readline().split()[-1]) + 1)[:-1] for path in digests}

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        done = subprocess.run(["git", *arguments], cwd=self._here, input=stdin, capture_output=True)
        if done.returncode:
            raise OSError(done.stderr.decode(errors="replace").strip().removeprefix("fatal: "))
        return done.stdout


def _on_disk(path: Path) -> Path | None:
    return path.resolve() if os.path.exists(path) else None
