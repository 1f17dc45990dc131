"""Translates a package and its public modules, for a project that serves it in place."""

import keyword
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.console.progress import track
from opwright_codegen.importers.draft import Spec, is_name, present
from opwright_codegen.importers.python import origin
from opwright_codegen.importers.python.members import is_function, offered_names
from opwright_codegen.importers.python.submodules import is_for_maintainers, public_modules
from opwright_codegen.importers.python.translation import PythonDraft, Translation
from opwright_codegen.languages.registry import FIRST_TARGETS, HOST
from opwright_codegen.targets.python.in_place import GENERATED, SERVE, TOP_GROUP, group_of
from opwright_codegen.views.naming import pascal_case

_INSTALL = "If it has compiled modules, build them first, as `pip install -e .` does."


@dataclass
class InPlaceDraft(PythonDraft):
    host: str = ""  # the author's package
    folder: str = "."  # the one that holds it, from the project's
    output: str | None = None  # for the other targets, unless it is the usual one
    modules_read: list[str] = field(default_factory=list)
    functions: set[str] = field(default_factory=set)  # the full names of all that were found

    def settings(self) -> Spec:
        targets: Spec = {name: {} for name in FIRST_TARGETS} | {HOST: {"output": self.folder}}
        return present(
            python_package=f"{self.host}.{GENERATED}",
            output=self.output,
            targets=targets,
            **{HOST: {"in_place": True} | self.habits()},
        )


class _Place(NamedTuple):
    module: str
    name: str

    def __str__(self) -> str:
        return f"{self.module}.{self.name}"


class OwnPackage:
    def __init__(self, name: str, folders: list[Path]) -> None:
        # The originals are wanted, also where the generated code is stale or missing.
        parts = name.split(".")
        for end in range(1, len(parts) + 1):
            idle = ModuleType(".".join([*parts[:end], GENERATED]))
            setattr(idle, SERVE, lambda: None)
            sys.modules[idle.__name__] = idle
        try:
            self._module = origin.load(name, folders)
        except UserError as error:
            raise UserError(f"{error}\n{_INSTALL}") from None
        # A namespace package has no `__init__.py` to mark.
        above = (sys.modules[".".join(parts[: end + 1])] for end in range(len(parts)))
        self._host = next((x for x in above if vars(x).get("__file__")), self._module)

    def translate(self, root: Path, known: Mapping[str, str]) -> InPlaceDraft:
        host = self._host.__name__
        draft = InPlaceDraft("", host=host, folder=self._folder(root))
        modules = public_modules(self._module, draft.lose)
        draft.modules_read = [x.__name__ for x in modules]
        translation = Translation(draft, {host.partition(".")[0]})
        taken = {name.lower() for name in known.values()}
        for value, places in track(self._functions(modules, draft), "Reading"):
            draft.found += 1
            draft.functions.update(map(str, places))
            first, *others = _served(value, places)
            label = str(first).removeprefix(f"{host}.")
            if not (spec := translation.spec_of(value, label, ":".join(first))):
                continue
            aliases = [f"{group_of(host, x.module)}.{x.name}" for x in others if is_name(x.name)]
            spec[HOST] |= present(aliases=aliases)
            # Every op is drafted, so that one which has a spec can be compared with it.
            op = next((known[x] for x in map(str, places) if x in known), None)
            if op is None or op in draft.ops:
                op = next(x for x in _op_names(label) if x.lower() not in taken)
                taken.add(op.lower())
            group = group_of(host, first.module)
            draft.ops[op] = present(group=group != TOP_GROUP and group) | spec
        if not draft.found:
            raise UserError(f"error: {self._module.__name__} has no public function")
        translation.describe(host, self._host)
        translation.set_version(getattr(self._host, "__version__", None))
        return draft

    def _folder(self, root: Path) -> str:
        name, file = self._host.__name__, Path(vars(self._host).get("__file__") or "")
        if file.name != "__init__.py":
            raise UserError(
                f"error: --in-place needs a package with an __init__.py, and {name} is none; "
                f"move its code to {name.replace('.', '/')}/__init__.py, or use --out"
            )
        folder = file.parents[name.count(".") + 1].resolve()
        is_inside = folder.is_relative_to(root.resolve())
        if not is_inside or "site-packages" in folder.relative_to(root.resolve()).parts:
            raise UserError(
                f"error: Python finds {name} in {folder}, which is no part of this repository; "
                "run this at the top of the one that holds its source, or use --out"
            )
        return folder.relative_to(root.resolve()).as_posix()

    def _functions(
        self, modules: list[ModuleType], draft: InPlaceDraft
    ) -> list[tuple[Callable[..., Any], list[_Place]]]:
        """Each function, with all the places where users find it."""
        found: dict[int, tuple[Callable[..., Any], list[_Place]]] = {}
        for module in modules:
            for name in offered_names(module):
                place = _Place(module.__name__, name)
                try:
                    value = getattr(module, name)
                except Exception as error:
                    draft.lose(str(place), f"a name in `__all__` that gives {type(error).__name__}")
                    continue
                is_spelled = name.isidentifier() and not keyword.iskeyword(name)
                if is_spelled and is_function(value) and not is_for_maintainers(name, value):
                    _, places = found.setdefault(id(value), (value, []))
                    places.append(place)
        return list(found.values())


def _served(function: Callable[..., Any], places: list[_Place]) -> list[_Place]:
    """Its own name first. If a package offers it, the module that defines it keeps the original."""
    in_packages = [x for x in places if hasattr(sys.modules[x.module], "__path__")]
    return sorted(in_packages or places, key=lambda x: x.name != getattr(function, "__name__", ""))


def _op_names(label: str) -> Iterator[str]:
    """The function's own name, and then names that say where it is."""
    yield pascal_case(label.rpartition(".")[2]).rstrip("_")
    name = pascal_case(label.replace(".", "_")).rstrip("_")
    while True:
        yield name
        name += "Op"
