"""Loads a version of a project, from a folder or from git."""

import io
import os
import subprocess
import tempfile
from pathlib import Path, PurePosixPath

from opwright_codegen import pipeline
from opwright_codegen.diagnostics import UserError
from opwright_codegen.pipeline import Build
from opwright_codegen.reader.settings import PROJECT_FILES

_LINK_MODE = b"120000"


def load(folder: Path) -> Build:
    """Only what callers depend on: examples and templates are not read, and may be wrong."""
    return pipeline.load(folder, api_only=True)


def load_old(name: str, here: Path) -> Build:
    """`name` is a project's folder, or else a revision of the repository that holds `here`."""
    folder = here / name
    with tempfile.TemporaryDirectory(prefix="opwright-") as scratch:
        if not _holds_project(folder):
            folder = _extract(name, here, Path(scratch))
        try:
            return load(folder)
        except UserError as error:
            raise UserError(f"The old version, {name}, has mistakes:\n{error}") from None


def _holds_project(folder: Path) -> bool:
    return os.path.isdir(folder) and any(x.lower() in PROJECT_FILES for x in os.listdir(folder))


def _git(folder: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    done = subprocess.run(["git", *arguments], cwd=folder, input=stdin, capture_output=True)
    if done.returncode:
        raise OSError(done.stderr.decode(errors="replace").strip().removeprefix("fatal: "))
    return done.stdout


def _extract(revision: str, here: Path, scratch: Path) -> Path:
    """Write a revision's YAML under `scratch`, and give the folder that stands for `here`."""
    try:
        prefix = os.fsdecode(_git(here, "rev-parse", "--show-prefix")).removesuffix("\n")
        listing = _git(here, "ls-tree", "-rz", "--full-tree", "--end-of-options", revision)
    except OSError as error:
        raise UserError(
            f"error: '{revision}' is neither a folder with an opwright.yaml nor a git revision "
            f"({error})"
        ) from None
    # Specs may lie outside the project's folder, or behind a link. `git archive` would leave out
    # what is marked export-ignore, and a checkout would run filters.
    wanted = []
    for entry in filter(None, listing.split(b"\0")):
        details, _, name = entry.partition(b"\t")
        (mode, kind, digest), path = details.split(), PurePosixPath(os.fsdecode(name))
        if kind == b"blob" and ".." not in path.parts and not path.is_absolute():
            is_wanted = mode == _LINK_MODE or path.suffix.lower() in (".yaml", ".yml")
            if is_wanted or path.is_relative_to(prefix):
                (scratch / path).parent.mkdir(parents=True, exist_ok=True)
            if is_wanted:
                wanted.append((mode == _LINK_MODE, digest, scratch / path))
    wanted.sort()  # links last, so that nothing is written through one
    digests = b"".join(digest + b"\n" for _, digest, _ in wanted)
    blobs = io.BytesIO(_git(here, "cat-file", "--batch", stdin=digests))
    for is_link, _, destination in wanted:
        content = blobs.read(int(blobs.readline().split()[-1]) + 1)[:-1]
        if is_link:
            destination.symlink_to(os.fsdecode(content))
        else:
            destination.write_bytes(content)
    if not _holds_project(scratch / prefix):
        raise UserError(f"error: there is no {prefix}opwright.yaml in the revision '{revision}'")
    return scratch / prefix
