"""Translates the public functions of a Python module, which stay as the ops' kernels."""

import inspect
import keyword
import re
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from opwright_codegen.diagnostics import UserError
from opwright_codegen.importers.draft import Draft, Spec, UnsupportedError, present, summarize
from opwright_codegen.importers.python import origin
from opwright_codegen.importers.python.markup import markdown
from opwright_codegen.importers.python.members import is_function, public_names
from opwright_codegen.importers.python.ops import op_of, read_function
from opwright_codegen.naming import escape, pascal_case
from opwright_codegen.progress import track
from opwright_codegen.registry import HOST

_GENERATED_NAMES = ("InvalidArgumentError", "raw_ops", "runtime")
# What both pip and a project file take.
_VERSION = re.compile(
    r"v?\d+(\.\d+)*([-._]?(a|b|c|rc|alpha|beta|pre)[-._]?\d*)?"
    r"([-._]?post[-._]?\d*)?([-._]?dev[-._]?\d*)?(\+[a-z\d]+([-._][a-z\d]+)*)?",
    re.ASCII | re.IGNORECASE,
)


@dataclass
class _Draft(Draft):
    noun: str = "functions"
    module: str = ""
    public: list[str] = field(default_factory=list)
    styles: Counter[str | None] = field(default_factory=Counter)

    def settings(self) -> Spec:
        """What is no op stays in the package all the same, as it is."""
        generated = {spec[HOST]["name"] for spec in self.ops.values()}
        habits = present(
            top=True,
            errors="unchanged",
            docstrings="numpydoc" if self.styles["numpy"] > self.styles["google"] else None,
            exports={x: f"{self.module}:{x}" for x in self.public if x not in generated},
        )
        return {HOST: habits} | present(runtime=self._needs_opwright and "installed")

    @property
    def _needs_opwright(self) -> bool:
        return any(x.startswith("opwright>") for x in self.requirements)


class Source:
    """Importing a module runs its code, as it does in any program."""

    def __init__(self, target: str) -> None:
        before = set(sys.modules)
        self._name, self._module = origin.load(target)
        self._needs = origin.needs_of(self._name)
        loaded = {name.partition(".")[0] for name in sys.modules.keys() - before}
        # A new package or distribution with one of these names would hide it, or replace it.
        names = {*loaded, *self._needs.modules, *self._needs.requirements}
        self.dependencies = {re.sub(r"[-_.]+", "_", name).lower() for name in names}

    def translate(self, folder: Path) -> Draft:
        """`folder` is the new project's."""
        name, module = self._name, self._module
        draft = _Draft(_description(name, module), module=name)
        names = public_names(module)
        group = escape("core", names)
        for public in track(names, "Reading"):
            self._add(draft, public, group)
        if not draft.found:
            raise UserError(
                f"error: {name} has no public function{_submodules(draft.public, module)}"
            )
        self._version(draft)
        self._package(draft, folder)
        return draft

    def _add(self, draft: _Draft, name: str, group: str) -> None:
        try:
            value = getattr(self._module, name)
        except Exception as error:
            draft.lose(name, f"a name in `__all__` that gives {type(error).__name__}")
            return
        draft.found += is_function(value)
        if name in _GENERATED_NAMES or not name.isidentifier() or keyword.iskeyword(name):
            reason = "the generated package cannot offer this name"
            draft.skipped.append((name, reason)) if is_function(value) else draft.lose(name, reason)
            return
        draft.public.append(name)
        if not is_function(value):
            noun = "class" if isinstance(value, type) else "value"
            noun = "module" if isinstance(value, ModuleType) else noun
            draft.lose(name, f"an op for a {noun}; Python callers get the original")
            return
        try:
            function = read_function(self._name, name, draft)
            spec = op_of(self._name, name, function, draft)
        except UnsupportedError as error:
            draft.skipped.append((name, f"{error}; Python callers get the original"))
            return
        draft.styles[function.docstring.style] += bool(function.docstring.parameters)
        op = pascal_case(name).rstrip("_")
        while op in draft.ops:
            op += "Op"
        draft.ops[op] = present(group=group != "core" and group) | spec

    def _version(self, draft: Draft) -> None:
        """The module's, or else its package's, unless the new one merely requires that."""
        top = sys.modules[self._name.partition(".")[0]] if self._needs.sources else None
        version = getattr(self._module, "__version__", getattr(top, "__version__", None))
        if version is not None and _VERSION.fullmatch(str(version)):
            draft.version = str(version)
        elif version is not None:
            draft.lose(repr(version), "a `__version__` that no wheel can have; set one yourself")

    def _package(self, draft: Draft, folder: Path) -> None:
        needs = self._needs
        draft.requirements += [f"{name}>={x}" for name, x in sorted(needs.requirements.items())]
        for name in needs.missing:
            draft.lose(name, "a dependency that is not installed; add it to pyproject.toml")
        for path, reason in needs.private.items():
            draft.lose(path, f"a private file, which the wheel does not bring: {reason}")
        for place, files in needs.sources.items():
            homes = [x for x in ("", "src/") if place.parent.resolve() == (folder / x).resolve()]
            draft.modules.append((homes[0] if homes else "") + place.name)
            if not homes:
                draft.files |= files
                draft.notes.append(f"Copied {place.name} into the project, whose wheel brings it.")
        if draft.requirements:
            draft.notes.append(f"The wheel requires {', '.join(draft.requirements)}.")


def _description(name: str, module: ModuleType) -> str:
    first = (inspect.getdoc(module) or "").partition("\n\n")[0]
    text = markdown(re.sub(r"(?m)^([-=*~#^])\1+$", "", first))
    return str(summarize(name, text or f"The functions of {name}.")["summary"])


def _submodules(names: list[str], module: ModuleType) -> str:
    inner = [x for x in names if isinstance(getattr(module, x), ModuleType)]
    return f"; try one of its modules, such as {module.__name__}.{inner[0]}" if inner else ""
