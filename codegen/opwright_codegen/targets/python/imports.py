"""The imports of one generated module, which step aside for the author's names."""

import builtins
from collections.abc import Collection, Iterable

from opwright_codegen.model import Project
from opwright_codegen.targets.python.bundle import runtime_package
from opwright_codegen.targets.python.text import WIDTH, bracketed
from opwright_codegen.views.naming import escape

_STANDARD = {
    "Sequence": "collections.abc",
    **dict.fromkeys(["TYPE_CHECKING", "Any", "Generic", "Literal", "NamedTuple"], "typing"),
    **dict.fromkeys(["TypeAlias", "TypeVar", "overload"], "typing"),
}
_SECTIONS = {"__future__": 0, "builtins": 1, "": 2, "numpy.typing": 2}
_SECTIONS |= dict.fromkeys(_STANDARD.values(), 1)
# A strict type checker wants to be told what these hold.
_GENERIC_BUILTINS = {"tuple": "{0}, ...", "dict": "{0}, {0}"}
_GENERIC_BUILTINS |= dict.fromkeys(["list", "set", "frozenset"], "{0}")


class Imports:
    def __init__(self, project: Project, taken: Iterable[str]) -> None:
        """`taken` has the names that the module defines itself."""
        self._project = project
        self._taken = set(taken)
        self._spellings: dict[tuple[str, str], str] = {}
        self._well_known: dict[str, str] = {}
        self._for_checkers: set[tuple[str, str]] = set()

    def add(self, module: str, name: str, wanted: str | None = None) -> str:
        if (module, name) not in self._spellings:
            spelling = self._spellings[module, name] = escape(wanted or name, self._taken)
            self._taken.add(spelling)
        return self._spellings[module, name]

    def __getitem__(self, name: str) -> str:
        """How to write a builtin, `np`, or a name from `typing` or from the runtime."""
        if name not in self._well_known:
            self._well_known[name] = self._add_well_known(name)
        return self._well_known[name]

    def _add_well_known(self, name: str) -> str:
        if name == "np":
            return self.add("", "numpy", "np")
        if name == "NDArray":
            return self.add("numpy.typing", name)
        runtime = f"{runtime_package(self._project)}.v1"
        return self.add(
            "builtins" if hasattr(builtins, name) else _STANDARD.get(name, runtime), name
        )

    def runtime(self) -> str:
        """The runtime, for a function's body. No parameter can hide a name that starts with `_`."""
        return self.add(runtime_package(self._project), "v1", "_v1")

    def opaque(self, name: str) -> str:
        """An opaque type's class. Only type checkers import it, since that may be slow."""
        module, _, path = self._project.opaque_types[name].python_class.partition(":")
        outer, dot, inner = path.partition(".")
        if module == "builtins":
            items = _GENERIC_BUILTINS.get(outer)
            return f"{self[outer]}[{items.format(self['Any'])}]" if items else self[outer]
        self._for_checkers.add((module, outer))
        self["TYPE_CHECKING"]
        return self.add(module, outer) + dot + inner

    def source(self) -> str:
        self.add("__future__", "annotations")  # last, so that a subgroup may have its name
        sections: list[list[tuple[str, str]]] = [[], [], [], []]
        for module, name in self._spellings.keys() - self._for_checkers:
            if module != "builtins" or self._spellings[module, name] != name:
                sections[_SECTIONS.get(module, 3)].append((module, name))
        blocks = [statements(self._pairs(section)) for section in sections if section]
        if self._for_checkers:
            lines = statements(self._pairs(self._for_checkers)).replace("\n", "\n    ")
            blocks.append(f"if {self['TYPE_CHECKING']}:\n    {lines}")
        return "\n\n".join(blocks)

    def _pairs(self, names: Collection[tuple[str, str]]) -> list[tuple[str, str, str]]:
        return [(module, name, self._spellings[module, name]) for module, name in names]


def statements(names: Iterable[tuple[str, str, str]], comment: str = "") -> str:
    """Import each name of a module under its spelling. No module means a plain `import`."""
    by_module: dict[str, list[str]] = {}
    for module, name, spelling in sorted(names):
        by_module.setdefault(module, []).append(
            name if spelling == name else f"{name} as {spelling}"
        )
    lines = []
    for module, items in by_module.items():
        if not module:
            lines += [f"import {item}" for item in items]
        elif len(line := f"from {module} import {', '.join(items)}{comment}") <= WIDTH:
            lines.append(line)
        else:
            lines.append(bracketed(f"from {module} import ({comment}", items, ")", WIDTH))
    return "\n".join(lines)
