"""A folder's files as bytes, by their paths from it with forward slashes."""

import os
import shutil
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from pathlib import Path

from opwright_codegen.console.diagnostics import UserError


def read_tree(folder: Path, pattern: str = "*") -> dict[str, bytes]:
    files = filter(Path.is_file, sorted(folder.rglob(pattern)))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def write_tree(folder: Path, files: Mapping[str, bytes]) -> None:
    """For scratch folders: it replaces whatever is there."""
    for path, data in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)


def refuse_taken(folder: Path, paths: Collection[str]) -> None:
    """Raise `UserError` unless these paths are free, and no link would lead them elsewhere."""
    taken = {folder / path for path in paths if os.path.lexists(folder / path)}
    for parent in {folder / parent for path in paths for parent in Path(path).parents}:
        is_link = parent != folder and parent.is_symlink()
        if is_link or (os.path.lexists(parent) and not parent.is_dir()):
            taken.add(parent)
    if taken:
        lines = [f"{path}: error: this exists, and will not be replaced" for path in sorted(taken)]
        raise UserError("\n".join([*lines, "Nothing was written."]))


def create_tree(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write new files in their order: all of them, or none. A killed run can be repeated."""
    files = {name: data for name, data in files.items() if not _holds(folder / name, data)}
    refuse_taken(folder, files)
    with ExitStack() as undo:
        for name, data in files.items():
            path = folder / name
            for parent in reversed([x for x in path.parents if not x.is_dir()]):
                if not parent.is_dir():  # `new/..` is there as soon as `new` is
                    parent.mkdir()
                    undo.callback(parent.rmdir)
            replace_file(path, data)
            undo.callback(path.unlink)
        undo.pop_all()


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and not path.is_symlink() and path.read_bytes() == data


def replace_file(path: Path, data: bytes, keep_mode: bool = False) -> None:
    """Never writes into a file, which a link may share or a running program may be reading."""
    partial = path.with_name(f".{path.name[:200]}.opwright-partial")
    partial.unlink(missing_ok=True)
    try:
        partial.write_bytes(data)
        if keep_mode:
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
