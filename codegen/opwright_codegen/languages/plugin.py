"""What a language adds to the project file and to the command line, and how it is generated.

Every command loads every language's plugin, so a plugin holds only facts, and its methods import
the modules that do the work. What the other commands ask of a language is in `toolchain`.
"""

from abc import ABC, abstractmethod
from argparse import ArgumentParser
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Literal, NamedTuple, TypeAlias

from opwright_codegen.console.diagnostics import Diagnostics
from opwright_codegen.languages.target import Language
from opwright_codegen.model import Project

Severity: TypeAlias = Literal["breaking", "warning"]

# Where it stands on a page of `ApiDocs`, the site puts the links that lead back to it.
SITE_LINKS = "<!-- site links -->"


class PackageKey(NamedTuple):
    """The key of the project file that names a language's package."""

    name: str
    doc: str
    dotted: bool = False
    # If it is required: what a new project gets, where NAME is its name. Otherwise the name serves.
    placeholder: str | None = None


class Option(NamedTuple):
    """A key that only this language has, under its name in a spec or in the project file."""

    doc: str
    places: tuple[Literal["project", "op", "output"], ...]
    # The last is `module:name`s by name.
    kind: Literal["text", "flag", "module", "references"] = "text"
    choices: tuple[str, ...] = ()  # the default first


class Spelling(NamedTuple):
    """How an importer foresees an op's name, so as to rename one of two that would collide."""

    noun: str
    usual: Callable[[str], str]  # the name that an op has unless its spec gives one
    identity: Callable[[str], str]  # names collide when this is equal
    suffix: str  # for the op that gives way
    nameless_if: str  # the flag of a spec under which the op takes no name


class Paths(NamedTuple):
    """One kind of `opwright paths KIND`."""

    doc: str
    folders: Sequence[Path]


class ApiDocs(NamedTuple):
    """Pages that a language's own tool makes, for the site."""

    classes: Mapping[str, str]  # the page of each qualified name
    make: Callable[[], Mapping[str, bytes]]  # slow; gives the files, `index.html` among them


class Bundle(NamedTuple):
    """The folder that `opwright build bundle` makes."""

    folder: Path
    listing: Path  # the file in it that lists the others, once it is complete
    platform: str  # as Maven's classifiers name it
    packages: Sequence[str]  # those whose ops it serves
    needs: str  # the system libraries that it loads


class Plugin(ABC):
    package_key: PackageKey
    options: Mapping[str, Option] = MappingProxyType({})
    cannot_skip: str | None = None  # why a spec may not leave an op out
    spelling: Spelling | None = None  # None if it uses the ops' own names
    diff_rules: Mapping[str, Severity] = MappingProxyType({})  # those that only it reports
    paths: Mapping[str, Paths] = MappingProxyType({})
    builds: str | None = None  # what `opwright build` writes
    builds_library: str | None = None  # how to build against our own ops, with no project
    api_docs_title: str | None = None

    @abstractmethod
    def create(self, project: Project, diagnostics: Diagnostics) -> Language:
        """The naming pass."""

    def package(self, written: str) -> str:
        """The package that the project file means. Raises `ValueError` with why it cannot be."""
        return written

    def check_new_project(self, name: str, dependencies: Collection[str]) -> None:  # noqa: B027
        """Raise `UserError` if a project that is about to be made should have another name."""

    def edits(self, project: Project) -> Mapping[str, Callable[[bytes], bytes]]:
        """The author's files that need lines of ours, each with a function that puts them in."""
        return {}

    def add_build_arguments(self, parser: ArgumentParser) -> None:  # noqa: B027
        """The flags of `opwright build`, besides `--out`."""


class MissingToolError(Exception):
    """Its text is a clause, such as `there is no JDK`."""
