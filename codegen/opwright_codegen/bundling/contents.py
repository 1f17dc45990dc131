"""The list of a bundle's files, by which a damaged copy is noticed."""

import os
import zlib
from pathlib import Path

from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.languages.target import MARK

LISTING = "contents.txt"
_HEADING = f"# {MARK}. Each line has a file's CRC-32, its size and its path.\n"


def write_listing(root: Path) -> None:
    """Also lets every user read the folder, since a service seldom runs as its builder."""
    lines = [_HEADING]
    for path in sorted(filter(Path.is_file, root.rglob("*"))):
        data = path.read_bytes()
        lines.append(f"{zlib.crc32(data):08x} {len(data)} {path.relative_to(root).as_posix()}\n")
    (root / LISTING).write_text("".join(lines), "utf-8")
    for path in [root, *root.rglob("*")]:
        path.chmod(0o755 if path.stat().st_mode & 0o100 else 0o644)


def refuse_foreign(root: Path) -> None:
    """Raise `UserError` unless the place is free, or holds a bundle and nothing else."""
    if not os.path.lexists(root):
        return
    listing = root / LISTING
    text = listing.read_text("utf-8", "replace") if listing.is_file() else ""
    if root.is_symlink() or not text.startswith(_HEADING):
        foreign = [root]
    else:
        listed = {root / line.split(" ", 2)[-1] for line in text.splitlines()} | {listing}
        files = (x for x in sorted(root.rglob("*")) if x.is_symlink() or not x.is_dir())
        foreign = [x for x in files if x not in listed and x.parent.name != "__pycache__"]
    if foreign:
        raise UserError(
            f"{foreign[0]}: error: opwright did not write this, and will not replace it; "
            "move it away\nNothing was written."
        )
