"""Gathers the reference and the manual, and gives each of their files a place in the site."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from opwright_codegen import pipeline
from opwright_codegen.diagnostics import Diagnostics, UserError
from opwright_codegen.model import Project, TargetSettings
from opwright_codegen.naming import escape
from opwright_codegen.reader.keys import LANGUAGES
from opwright_codegen.site.private import Privacy, is_hidden
from opwright_codegen.target import Language
from opwright_codegen.targets import docs
from opwright_codegen.targets.docs.paths import INDEX, page_path

MANUAL = "docs"
HOME = "index.md"


@dataclass(frozen=True)
class Source:
    origin: str  # from the project's folder, which is how links name it
    path: str  # in the site
    data: bytes
    generated: bool

    @property
    def is_page(self) -> bool:
        return self.path.endswith(".md")

    def text(self) -> str:
        try:
            return self.data.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise UserError(f"{self.origin}: error: this is not UTF-8 text") from None


@dataclass(frozen=True)
class Sources:
    project: Project
    privacy: Privacy
    withheld: Mapping[str, str]  # the manual's private files, each with the reason
    by_origin: dict[str, Source]  # images from outside the manual join it as they are met
    index: Source  # of the reference
    ops: Mapping[str, Source]  # by name
    names: Mapping[str, list[str]]  # of each op, in every language
    javadoc: str  # its folder in the site
    classes: Mapping[str, str]  # the Javadoc's page for each qualified name

    @property
    def pages(self) -> list[Source]:
        return [source for source in self.by_origin.values() if source.is_page]


def collect(build: pipeline.Build, out: Path, java_files: Iterable[str]) -> Sources:
    languages = [cast(Language, build.targets[x]) for x in LANGUAGES if x in build.targets]
    build = _with_only_docs(build, languages)
    project = build.project
    generated = pipeline.render(build)
    folder = posixpath.normpath(project.targets["docs"].output)
    privacy = Privacy(project.root)
    found = {
        origin: path
        for path in manual_files(project, out)
        if (origin := path.relative_to(project.root).as_posix()) not in generated
    }
    withheld = {origin: reason for origin in found if (reason := privacy.reason(origin))}
    found = {origin: path for origin, path in found.items() if origin not in withheld}
    sources = {
        origin: Source(origin, _place(origin, found), path.read_bytes(), generated=False)
        for origin, path in found.items()
    }
    taken = {x.path.partition("/")[0].removesuffix(".md").lower() for x in sources.values()}
    reference, javadoc = escape("reference", taken), escape("javadoc", taken)
    has_home = any(source.path == HOME for source in sources.values())
    by_name = {}
    for origin, data in generated.items():
        name = posixpath.relpath(origin, folder)
        path = HOME if name == INDEX and not has_home else f"{reference}/{name}"
        by_name[name] = sources[origin] = Source(origin, path, data, generated=True)
    stems = [path.removesuffix(".java") for path in java_files]
    return Sources(
        project,
        privacy,
        withheld,
        sources,
        by_name[INDEX],
        {op.name: by_name[page_path(op.name)] for op in project.ops},
        {
            op.name: [name for x in languages if (use := x.reference(op)) for name in use.names]
            for op in project.ops
        },
        javadoc,
        {stem.replace("/", "."): f"{javadoc}/{stem}.html" for stem in stems},
    )


def manual_files(project: Project, out: Path) -> Iterator[Path]:
    """The files in docs/, less hidden ones and the site itself."""
    folder = project.root / MANUAL
    for path in sorted(folder.rglob("*")):
        hidden = is_hidden(path.relative_to(folder))
        if path.is_file() and not hidden and not path.resolve().is_relative_to(out):
            yield path


def _place(origin: str, origins: Mapping[str, Path]) -> str:
    """A README is its folder's page, as on GitHub, unless the folder has an index too."""
    folder, name = posixpath.split(origin)
    if name == "README.md":
        name = "readme-page.md" if f"{folder}/{HOME}" in origins else HOME
    return posixpath.relpath(f"{folder}/{name}", MANUAL)


def _with_only_docs(build: pipeline.Build, languages: list[Language]) -> pipeline.Build:
    """A project can have a site without keeping the Markdown among its generated files."""
    project = build.project
    if "docs" in build.targets:
        return pipeline.Build(project, {"docs": build.targets["docs"]})
    settings = TargetSettings(project.location, "docs", f"{project.output}/docs", None)
    project = replace(project, targets={**project.targets, "docs": settings})
    diagnostics = Diagnostics()
    target = docs.create(project, diagnostics, languages)
    diagnostics.raise_if_any()
    return pipeline.Build(project, {"docs": target})
