"""Translates the public functions of a Python module, which stay as the ops' kernels."""

import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.importers.draft import Draft
from opwright_codegen.importers.project import Destination
from opwright_codegen.importers.python import origin
from opwright_codegen.importers.python.new_package import NewPackage
from opwright_codegen.importers.python.own_package import InPlaceDraft, OwnPackage
from opwright_codegen.isolation import Child, LostError, Watch

_SECONDS = 600


class Source:
    """Importing a module runs its code, so that happens in another process and an empty folder."""

    def __init__(self, target: str, in_place: bool = False) -> None:
        self.name, folders = origin.locate(target)
        self._child = Child(_SECONDS, _start, self.name, folders, in_place)

    def close(self) -> None:
        self._child.close()

    def dependencies(self) -> set[str]:
        """A new package or distribution with one of these names would hide it, or replace it."""
        names: set[str] = self._ask("dependencies")
        return names

    def translate(self, destination: Destination) -> Draft:
        absolute = replace(destination, folder=destination.folder.absolute())
        draft: Draft = self._ask("translate", absolute)
        return draft

    def translate_in_place(self, root: Path, known: Mapping[str, str]) -> InPlaceDraft:
        """`known` has the op that each function is already, by the function's full name."""
        draft: InPlaceDraft = self._ask("translate", root, known)
        return draft

    def _ask(self, method: str, *arguments: Any) -> Any:
        try:
            return self._child.ask(method, *arguments)
        except LostError as lost:
            raise UserError(f"error: cannot import {self.name}: {lost.problem}") from None


def _start(watch: Watch, name: str, folders: list[Path], in_place: bool) -> Any:
    # What the module prints is no part of the report.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return (OwnPackage if in_place else NewPackage)(name, folders)
