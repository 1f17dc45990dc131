"""Loads the module to import, and works out what a wheel needs in order to call it."""

import ast
import importlib
import importlib.metadata
import importlib.util
import itertools
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from types import ModuleType

from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.packaging.hatch_build import Privacy

_TESTS = re.compile(r"(.*/)?(tests?/.*|test_[^/]*|conftest\.py)")


def locate(target: str) -> tuple[str, list[Path]]:
    """A module's name, and the folders to look in first. `target` is that name, or a path."""
    if target.endswith(".py") or "/" in target or "\\" in target:
        folder, name = _named_by_path(Path(target))
        folders = [folder]
    else:
        folders, name = [Path.cwd(), Path.cwd() / "src"], target
    if not all(map(str.isidentifier, name.split("."))):
        raise UserError(f"error: {name!r} is not a name that Python can import")
    return name, folders


def load(name: str, folders: list[Path]) -> ModuleType:
    top = name.partition(".")[0]
    own = [x for folder in folders for x in (folder / f"{top}.py", folder / top / "__init__.py")]
    loaded = getattr(sys.modules.get(top), "__file__", None) or ""
    for file in filter(Path.is_file, own):
        if top in sys.stdlib_module_names or (loaded and not file.samefile(loaded)):
            raise UserError(f"{file}: error: Python has another module called '{top}'; rename it")
    sys.path[:0] = [str(folder) for folder in folders if folder.is_dir()]
    try:
        return importlib.import_module(name)
    except (Exception, SystemExit) as error:
        raise UserError(f"error: cannot import {name}: {type(error).__name__}: {error}") from None


def _named_by_path(path: Path) -> tuple[Path, str]:
    if not path.exists():
        raise UserError(f"{path}: error: there is no such file or folder")
    path = path.resolve()
    path = path.parent if path.name == "__init__.py" else path
    folder, parts = path.parent, [path.name.removesuffix(".py")]
    while (folder / "__init__.py").is_file():
        folder, parts = folder.parent, [folder.name, *parts]
    return folder, ".".join(parts)


@dataclass
class Needs:
    modules: set[str] = field(default_factory=set)  # all that are imported, by top-level name
    requirements: dict[str, str] = field(default_factory=dict)  # by distribution: its version
    # The modules and packages that pip cannot fetch. Their files' paths start from beside them.
    sources: dict[Path, dict[str, bytes]] = field(default_factory=dict)
    private: dict[str, str] = field(default_factory=dict)  # the paths left out, each with why
    missing: list[str] = field(default_factory=list)  # imported somewhere, but not installed


def needs_of(name: str) -> Needs:
    """A module that pip installed is required. Any other is brought, with all that it imports."""
    needs = Needs()
    pending = [(name, True)]
    seen, required = set(), set()
    for module, is_needed in pending:
        top, module = module.partition(".")[0], ".".join(module.split(".")[:2])
        needs.modules.add(top)
        if top in sys.stdlib_module_names or top == "__main__" or (module, is_needed) in seen:
            continue
        seen.add((module, is_needed))
        if (place := _place(top)) is None:
            if is_needed and top not in needs.missing:
                needs.missing.append(top)
        elif place in needs.sources or place in required:
            continue
        elif distribution := _distribution(module, place):
            if is_needed:
                if (place / "__init__.py").exists():
                    required.add(place)
                version = re.match(r"(\d+!)?\d+(\.\d+)?", distribution.version)
                is_final = re.fullmatch(r"[\d.!]+", distribution.version)
                least = version[0] if version and is_final else distribution.version
                needs.requirements[distribution.name] = least.partition("+")[0]
        elif needs.sources and (reason := Privacy(place.parent).reason(place.name)):
            needs.private[place.name] = reason
        else:
            for path, data in _bring(place, needs).items():
                if path.endswith(".py") and not _TESTS.fullmatch(path):
                    pending += _imports(data)
    return needs


def _bring(place: Path, needs: Needs) -> dict[str, bytes]:
    """Add a module's file, or a package's files less its private ones, and give those."""
    files = {}
    why_private = Privacy(place).reason if place.is_dir() else lambda _: None
    for file in sorted(place.rglob("*")) if place.is_dir() else [place]:
        path = file.relative_to(place.parent)
        if any(x[0] == "." or x == "__pycache__" for x in path.parts):
            continue
        if file.name.endswith(tuple(EXTENSION_SUFFIXES)):
            raise UserError(
                f"{file}: error: a compiled module cannot be copied into the new package; "
                "install its own package with pip, and import that from another folder"
            )
        if reason := why_private(file.relative_to(place).as_posix()):
            needs.private[path.as_posix()] = reason
        elif file.is_file():
            files[path.as_posix()] = file.read_bytes()
    needs.sources[place] = files
    return files


def _place(top: str) -> Path | None:
    try:
        spec = importlib.util.find_spec(top)
    except ValueError:  # made in memory
        return None
    if spec and spec.submodule_search_locations:
        return Path(next(iter(spec.submodule_search_locations)))
    return Path(spec.origin) if spec and spec.has_location and spec.origin else None


def _distribution(module: str, place: Path) -> importlib.metadata.Distribution | None:
    """The one that installed this very copy. Several may share a namespace package."""
    top, _, inner = module.partition(".")
    is_shared = place.is_dir() and not (place / "__init__.py").exists()
    beside = importlib.metadata.distributions(path=[str(place.parent)])
    named = importlib.metadata.distributions(name=top, path=[str(place.parent)])
    for distribution in itertools.chain(named, beside):
        paths = [file.parts for file in distribution.files or () if file.parts[0] == place.name]
        if is_shared and inner:
            paths = [x for x in paths if x[1].partition(".")[0] == inner.partition(".")[0]]
        # A system's package manager may leave out the list of files.
        tops = (distribution.read_text("top_level.txt") or distribution.name or "").split()
        if paths or (top in tops and not (is_shared or distribution.files)):
            return distribution
    return None


def _imports(source: bytes) -> list[tuple[str, bool]]:
    """Each absolute import, and whether the code needs it: one under `try` is optional."""
    try:
        return list(_imports_in(ast.parse(source), True))
    except (SyntaxError, ValueError):  # so it is never imported
        return []


def _imports_in(node: ast.AST, is_needed: bool) -> Iterator[tuple[str, bool]]:
    if isinstance(node, ast.Import):
        yield from ((alias.name, is_needed) for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
        yield f"{node.module}.{node.names[0].name}", is_needed
    elif isinstance(node, ast.If) and re.search("TYPE_CHECKING|__main__", ast.unparse(node.test)):
        yield from (x for child in node.orelse for x in _imports_in(child, is_needed))
    else:
        tried = node.body if isinstance(node, ast.Try) and node.handlers else []
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                yield from _imports_in(child, is_needed and child not in tried)
