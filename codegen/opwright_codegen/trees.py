"""A folder's files as bytes, by their paths from it with forward slashes."""

from collections.abc import Mapping
from pathlib import Path


def read_tree(folder: Path, pattern: str = "*") -> dict[str, bytes]:
    files = filter(Path.is_file, sorted(folder.rglob(pattern)))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def write_tree(folder: Path, files: Mapping[str, bytes]) -> None:
    for path, data in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
