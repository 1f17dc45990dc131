"""Notices when pyproject.toml would build a wheel from a folder that is no longer generated."""

import os
import posixpath
import tomllib
from collections.abc import Iterator

from opwright_codegen.writer.destination import Destination
from opwright_codegen.writer.manifest import is_within

_BACKENDS = ("hatch", "setuptools", "poetry", "pdm", "flit", "uv", "scikit-build", "maturin")
_DEFAULT = "generated/python"


def stale_folders(destination: Destination) -> dict[str, str]:
    """What to do about each."""
    current = dict(destination.settings.targets).get("python")
    former = {_DEFAULT, *(path for name, path in destination.recorded.targets if name == "python")}
    former -= {current, "."}
    if current is None or not former:
        return {}
    try:
        tools = tomllib.loads((destination.root / "pyproject.toml").read_text("utf-8-sig"))["tool"]
    except (OSError, ValueError, KeyError):  # the build itself will say what is wrong with it
        return {}
    named = set(map(posixpath.normpath, _strings([tools.get(name) for name in _BACKENDS])))
    live = {path for path in named if is_within(path, current)}
    return {
        folder: f"the wheel is built from '{folder}', but the Python package is now generated in "
        f"'{current}'; change each mention of it"
        for folder in sorted(former)
        for path in sorted(named - live)
        if is_within(path, folder) and not (live and _has_other_files(destination, path))
    }


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple | dict):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _strings(item)


def _has_other_files(destination: Destination, path: str) -> bool:
    top = destination.root / path
    return any(
        file.relative_to(destination.root).as_posix() not in destination.recorded.files
        for file in [top, *top.rglob("*")]
        if os.path.isfile(file) and file.suffix != ".pyc"
    )
