"""Specs to model, model to targets, targets to files."""

import gc
import importlib
import posixpath
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from opwright_codegen import writer
from opwright_codegen.console.diagnostics import Diagnostics, UserError
from opwright_codegen.console.progress import track
from opwright_codegen.languages.registry import LANGUAGES
from opwright_codegen.languages.target import Language, Target
from opwright_codegen.model import Project
from opwright_codegen.reader.project import read_project
from opwright_codegen.rendering.templates import Renderer
from opwright_codegen.views.naming import Namespace


@dataclass(frozen=True)
class Build:
    project: Project
    targets: Mapping[str, Target]

    @property
    def languages(self) -> dict[str, Language]:
        names = (x for x in _languages(self.project) if x in self.targets)
        return {name: cast(Language, self.targets[name]) for name in names}

    def require(self, languages: Iterable[str]) -> None:
        if absent := sorted(set(languages) - self.languages.keys()):
            raise UserError(f"error: '{absent[0]}' is not among the targets in opwright.yaml")


def _languages(project: Project) -> list[str]:
    return [
        name
        for name in LANGUAGES
        if name in project.targets and not project.targets[name].is_custom
    ]


@contextmanager
def _without_cycle_collection() -> Iterator[None]:
    """The model is large and lives to the end, so the collector would walk it in vain."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _module(target: str) -> Any:
    """Imported on demand: a project pays only for the targets that it has."""
    return importlib.import_module(f"opwright_codegen.targets.{target}")


@_without_cycle_collection()
def load(folder: Path, *, api_only: bool = False) -> Build:
    """Read a project and settle its names. Raises `UserError` with every mistake in it.

    `api_only` leaves out what callers do not depend on: examples, docs and custom targets.
    """
    diagnostics = Diagnostics()
    project = read_project(Path(folder).absolute(), diagnostics, with_examples=not api_only)
    targets: dict[str, Target] = {
        name: LANGUAGES[name].create(project, diagnostics) for name in _languages(project)
    }
    if "docs" in project.targets and not api_only:
        targets["docs"] = _module("docs").Docs(project, diagnostics, dict(targets))
    for name, settings in project.targets.items():
        if settings.is_custom and not api_only:
            targets[name] = _module("custom").Custom(project, diagnostics, name)
    diagnostics.raise_if_any()
    return Build(project, targets)


@_without_cycle_collection()
def render(build: Build) -> dict[str, bytes]:
    """Every generated file, by its path from the project's folder."""
    diagnostics = Diagnostics()
    paths = Namespace(diagnostics, "the output", ignore_case=True)
    contents = {}
    for name, target in build.targets.items():
        settings = build.project.targets[name]
        renderer = Renderer(build.project, settings)
        for file in track(target.files(), f"Rendering {name}"):
            path = posixpath.normpath(posixpath.join(settings.output, file.path))
            paths.claim(path, f"{name}: {file.path}", settings.location)
            contents[path] = renderer.render(file).encode()
    diagnostics.raise_if_any()
    return contents


def generate(folder: Path) -> Build:
    build = load(folder)
    writer.write(build.project, render(build)).raise_mistakes()
    return build
