"""Finds the files that Python would take for a generated module, or that one would hide."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterator

from opwright_codegen.languages.registry import HOST
from opwright_codegen.writer.destination import Destination
from opwright_codegen.writer.manifest import is_within


def shadows(destination: Destination, generated: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each such file, with the generated one whose module's name it has."""
    top = dict(destination.settings.targets).get(HOST)
    folders: dict[str, dict[str, str]] = defaultdict(dict)
    for path in generated:
        if top and path.endswith(".py") and is_within(path, top):
            folder, name = posixpath.split(path.removesuffix(".py").removesuffix("/__init__"))
            folders[folder][name] = path
    for folder, modules in folders.items():
        for entry in _listed(destination, folder):
            if (module := modules.get(entry.partition(".")[0])) is None:
                continue
            place = posixpath.join(folder, entry)
            inside = [] if "." in entry else _listed(destination, place)
            rivals = [place, *(f"{place}/{x}" for x in inside if x.startswith("__init__."))]
            yield from ((x, module) for x in rivals if _is_module(x) and x not in generated)


def _listed(destination: Destination, folder: str) -> list[str]:
    path = destination.root / folder
    return os.listdir(path) if os.path.isdir(path) else []


def _is_module(path: str) -> bool:
    """A compiled one may name its platform, as in `core.abi3.so`."""
    _, _, suffix = posixpath.basename(path).partition(".")
    return suffix == "py" or suffix.rpartition(".")[2] in ("so", "pyd")
