"""What `diff`, `test`, `build` and `docs` ask of a language, once a project has been read."""

import importlib
from abc import ABC, abstractmethod
from argparse import Namespace
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from opwright_codegen.compat.api import Api
from opwright_codegen.languages.plugin import ApiDocs, Bundle
from opwright_codegen.pipeline import Build
from opwright_codegen.testing.options import Options
from opwright_codegen.testing.outcome import Outcome


class Toolchain(ABC):
    @abstractmethod
    def api(self, build: Build) -> Api:
        """What callers depend on, for `opwright diff`."""

    @abstractmethod
    def test(
        self, build: Build, environment: Mapping[str, str], options: "Options"
    ) -> Iterable[Outcome]:
        """All that `opwright test` does in this language, which is at least to run the examples.

        With `environment` added to its own, a program finds the Python package.
        """

    def build(self, build: Build, options: Namespace) -> Sequence[Path]:
        """Write what the plugin's `builds` says into `options.out`, and give the paths."""
        return []

    def bundle_files(self, builds: Sequence[Build], bundle: Bundle) -> Mapping[str, bytes]:
        """What this language adds to the folder of a bundle of these projects."""
        return {}

    def wrap_bundle(self, build: Build, bundle: Bundle, out: Path) -> Mapping[str, bytes]:
        """The files, by their names in `out`, in which this language's programs get a bundle."""
        return {}

    def api_docs(self, build: Build) -> ApiDocs | None:
        """Raises `MissingToolError` if they cannot be made on this machine."""
        return None


def toolchain_of(language: str) -> Toolchain:
    module = importlib.import_module(f"opwright_codegen.targets.{language}.toolchain")
    found: Toolchain = module.TOOLCHAIN
    return found


def api_of(language: str, build: Build) -> Api:
    return toolchain_of(language).api(build)


def run_tests_in(
    language: str, build: Build, environment: Mapping[str, str], options: Options
) -> Iterable[Outcome]:
    return toolchain_of(language).test(build, environment, options)
