"""Imports one module into a project whose package has another name."""

import functools
import keyword
import pkgutil
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.console.progress import track
from opwright_codegen.importers.draft import Draft, Spec, present
from opwright_codegen.importers.project import Destination
from opwright_codegen.importers.python import origin
from opwright_codegen.importers.python.members import is_function, public_names
from opwright_codegen.importers.python.relocation import Relocation
from opwright_codegen.importers.python.translation import PythonDraft, Translation
from opwright_codegen.languages.registry import HOST
from opwright_codegen.views.naming import escape, pascal_case

_GENERATED_NAMES = ("InvalidArgumentError", "raw_ops", "runtime")


@dataclass
class _Draft(PythonDraft):
    module: str = ""
    public: list[str] = field(default_factory=list)

    def settings(self) -> Spec:
        """What is no op stays in the package all the same, as it is."""
        generated = {spec[HOST]["name"] for spec in self.ops.values()}
        exports = {x: f"{self.module}:{x}" for x in self.public if x not in generated}
        habits = {"top": True, "replaces": self.module} | self.habits() | present(exports=exports)
        needs_opwright = any(x.startswith("opwright>") for x in self.requirements)
        return {HOST: habits} | present(runtime=needs_opwright and "installed")


class NewPackage:
    def __init__(self, name: str, folders: list[Path]) -> None:
        before = set(sys.modules)
        self._name, self._module = name, origin.load(name, folders)
        self._loaded = {x.partition(".")[0] for x in sys.modules.keys() - before}

    @functools.cached_property
    def _needs(self) -> origin.Needs:
        return origin.needs_of(self._name)

    def dependencies(self) -> set[str]:
        names = {*self._loaded, *self._needs.modules, *self._needs.requirements}
        return {re.sub(r"[-_.]+", "_", name).lower() for name in names}

    def translate(self, destination: Destination) -> Draft:
        name, module, sources = self._name, self._module, self._needs.sources
        top = name.partition(".")[0]
        relocation = Relocation(top, sources, destination)
        draft = _Draft("", module=relocation.module(name))
        translation = Translation(draft, {top, *(x.stem for x in sources)})
        names = public_names(module)
        submodules = [x.name for x in pkgutil.iter_modules(getattr(module, "__path__", []))]
        group = escape("core", [*names, *submodules])
        for public in track(names, "Reading"):
            if spec := self._spec(draft, translation, public):
                op = pascal_case(public).rstrip("_")
                while op in draft.ops:
                    op += "Op"
                draft.ops[op] = present(group=group != "core" and group) | spec
        if not draft.found:
            raise UserError(
                f"error: {name} has no public function{_submodules(draft.public, module)}"
            )
        translation.describe(name, module)
        # The package's version does not count if the new one merely requires that package.
        inherited = getattr(sys.modules[top], "__version__", None) if sources else None
        translation.set_version(getattr(module, "__version__", inherited))
        relocation.bring(draft)
        self._require(draft)
        return draft

    def _spec(self, draft: _Draft, translation: Translation, name: str) -> Spec | None:
        try:
            value = getattr(self._module, name)
        except Exception as error:
            draft.lose(name, f"a name in `__all__` that gives {type(error).__name__}")
            return None
        draft.found += is_function(value)
        if name in _GENERATED_NAMES or not name.isidentifier() or keyword.iskeyword(name):
            reason = "the generated package cannot offer this name"
            draft.skipped.append((name, reason)) if is_function(value) else draft.lose(name, reason)
            return None
        draft.public.append(name)
        if is_function(value):
            return translation.spec_of(value, name, f"{draft.module}:{name}")
        noun = "class" if isinstance(value, type) else "value"
        noun = "module" if isinstance(value, ModuleType) else noun
        draft.lose(name, f"an op for a {noun}; Python callers get the original")
        return None

    def _require(self, draft: Draft) -> None:
        needs = self._needs
        draft.requirements += [f"{name}>={x}" for name, x in sorted(needs.requirements.items())]
        for name in needs.missing:
            draft.lose(name, "a dependency that is not installed; add it to pyproject.toml")
        for path, reason in needs.private.items():
            draft.lose(path, f"a private file, which the wheel does not bring: {reason}")
        if draft.requirements:
            draft.notes.append(f"The wheel requires {', '.join(draft.requirements)}.")


def _submodules(names: list[str], module: ModuleType) -> str:
    inner = [x for x in names if isinstance(getattr(module, x), ModuleType)]
    return f"; try one of its modules, such as {module.__name__}.{inner[0]}" if inner else ""
