"""Gathers the reference and the manual, and gives each of their files an address in the site."""

import posixpath
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from opwright_codegen import pipeline
from opwright_codegen.console.diagnostics import Diagnostics, Location, UserError
from opwright_codegen.languages.target import Language
from opwright_codegen.model import Op, Project, TargetSettings
from opwright_codegen.packaging.hatch_build import Privacy, is_hidden
from opwright_codegen.targets import docs
from opwright_codegen.targets.docs.paths import INDEX, page_path

MANUAL = "docs"
HOME = ""
FOLDER_PAGES = ("index.md", "README.md")  # the first one that a folder has is its page
_REFERENCE = "reference/"
# With one of these, the folder is the source of a site that Sphinx or MkDocs builds.
_OF_OTHER_TOOLS = (f"{MANUAL}/conf.py", f"{MANUAL}/source/conf.py", "mkdocs.yml", "mkdocs.yaml")


@dataclass(frozen=True)
class Source:
    origin: str  # from the project's folder, which is how links name it
    address: str  # from the site's. A page's is a folder, and ends in a slash
    data: bytes
    spec: Location | None = None  # for a generated file, where its text comes from
    op: Op | None = None

    @property
    def generated(self) -> bool:
        return self.spec is not None

    @property
    def is_page(self) -> bool:
        return _is_markdown(self.origin)

    def text(self) -> str:
        try:
            return self.data.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise UserError(f"{self.origin}: error: this is not UTF-8 text") from None


@dataclass(frozen=True)
class Sources:
    project: Project
    languages: list[Language]
    privacy: Privacy
    withheld: Mapping[str, str]  # the manual's private files, each with the reason
    by_origin: dict[str, Source]  # images from outside the manual join it as they are met
    index: Source  # of the reference
    ops: Mapping[str, Source]  # by name
    warnings: list[str]

    @property
    def pages(self) -> list[Source]:
        """The index comes last, since it repeats what the ops' pages say."""
        pages = (source for source in self.by_origin.values() if source.is_page)
        return sorted(pages, key=lambda source: source is self.index)


def collect(build: pipeline.Build, out: Path, reserved: Collection[str]) -> Sources:
    """`reserved` are the addresses of other tools' pages."""
    languages = list(build.languages.values())
    build = _with_only_docs(build)
    project, generated = build.project, pipeline.render(build)
    privacy = Privacy(project.root)
    origins = [
        path.relative_to(project.root).as_posix() for path in manual_files(project.root, out)
    ]
    reasons = {origin: privacy.reason(origin) for origin in origins if origin not in generated}
    manual = [origin for origin, reason in reasons.items() if not reason]

    has_home = any(f"{MANUAL}/{name}" in manual for name in FOLDER_PAGES)
    ops = {page_path(op.name): op for op in project.ops}
    reference = {}
    for origin, data in generated.items():
        name = posixpath.relpath(origin, project.targets["docs"].output)
        address = HOME if name == INDEX and not has_home else _REFERENCE + _address(name)
        op = ops.get(name)
        reference[name] = Source(origin, address, data, (op or project).location, op)

    addresses, warnings = _place(manual, [*reserved, *(x.address for x in reference.values())])
    sources = [Source(x, addresses[x], (project.root / x).read_bytes()) for x in manual]
    return Sources(
        project,
        languages,
        privacy,
        {origin: reason for origin, reason in reasons.items() if reason},
        {source.origin: source for source in [*sources, *reference.values()]},
        reference[INDEX],
        {op.name: reference[name] for name, op in ops.items()},
        warnings,
    )


def manual_files(root: Path, out: Path) -> Iterator[Path]:
    """The files in docs/, less hidden ones and the site itself."""
    if any((root / name).is_file() for name in _OF_OTHER_TOOLS):
        return
    folder = root / MANUAL
    for path in sorted(folder.rglob("*")):
        hidden = is_hidden(path.relative_to(folder))
        if path.is_file() and not hidden and not path.resolve().is_relative_to(out):
            yield path


def manual_address(origin: str) -> str | None:
    """Where a page would be, if it is one of the manual."""
    is_page = origin.startswith(f"{MANUAL}/") and _is_markdown(origin)
    return _address(origin.removeprefix(f"{MANUAL}/")) if is_page else None


def _is_markdown(name: str) -> bool:
    return name.lower().endswith(".md")


def _address(name: str) -> str:
    if not _is_markdown(name):
        return name
    file = posixpath.basename(name)
    return name.removesuffix(file) if file in FOLDER_PAGES else f"{name[: -len('.md')]}/"


def _place(origins: list[str], reserved: list[str]) -> tuple[dict[str, str], list[str]]:
    """The manual's addresses. A page whose own is taken steps aside, so that no op's moves."""

    def key(address: str) -> str:
        return address.lower().removesuffix("index.html").rstrip("/")

    def rank(origin: str) -> tuple[bool, bool, bool]:
        name = posixpath.basename(origin)
        return _is_markdown(name), name in FOLDER_PAGES, name == FOLDER_PAGES[-1]

    owners = {key(address): "the reference" for address in reserved}
    addresses, warnings = {}, []
    for origin in sorted(origins, key=rank):
        name = posixpath.relpath(origin, MANUAL)
        address = wanted = _address(name)
        if _is_markdown(name) and (owner := owners.get(key(wanted))):
            folder, stem = posixpath.split(name[: -len(".md")])
            address = posixpath.join(folder, f"{stem.lower()}-page/")
            while key(address) in owners:
                address = f"{address[:-1]}-page/"
            if owner != posixpath.join(posixpath.dirname(origin), FOLDER_PAGES[0]):
                message = f"{owner} has the address /{wanted}, so this page is at /{address}"
                warnings.append(f"{origin}: warning: {message}")
        owners.setdefault(key(address), origin)
        addresses[origin] = address
    return addresses, warnings


def _with_only_docs(build: pipeline.Build) -> pipeline.Build:
    """A project can have a site without keeping the Markdown among its generated files."""
    project = build.project
    if "docs" in build.targets:
        return pipeline.Build(project, {"docs": build.targets["docs"]})
    settings = TargetSettings(project.location, "docs", f"{project.output}/docs", None)
    project = replace(project, targets={**project.targets, "docs": settings})
    diagnostics = Diagnostics()
    target = docs.Docs(project, diagnostics, build.languages)
    diagnostics.raise_if_any()
    return pipeline.Build(project, {"docs": target})
