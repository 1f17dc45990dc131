"""Brings local modules into a new project, under names that no other wheel has.

Two wheels that each install a `utils.py` overwrite each other's, and one then computes with the
other's. So such modules go into a package that is named after the project.
"""

import ast
import io
import re
import tokenize
from collections.abc import Iterator, Mapping
from pathlib import Path

from opwright_codegen.importers.draft import Draft
from opwright_codegen.importers.project import Destination

# The imported module keeps the name by which its users know it, unless that is one of these.
_COMMON_NAME = re.compile(
    r"_*(algorithm|api|base|common|config|core|func|function|helper|impl|kernel|lib|main|misc"
    r"|model|module|op|shared|src|tool|util|utilitie)s?"
)


class Relocation:
    def __init__(
        self, imported: str, sources: Mapping[Path, Mapping[str, bytes]], destination: Destination
    ) -> None:
        """`sources` has the files of each local module, and `imported` is the name of one."""
        self._sources, self._folder = sources, destination.folder
        self._package = destination.kernel_module
        names = {place.stem for place in sources}
        is_common = _COMMON_NAME.fullmatch(imported)
        own = [destination.package] if is_common else [destination.package, imported]
        self._moved = {name for name in names if not any(_is_named_after(name, x) for x in own)}
        # The author's files are never edited, so those that would import a moved one move too.
        if self._moved and any(map(self._home, sources)):
            self._moved = names
        while self._package in names:
            self._package += "_"

    def module(self, name: str) -> str:
        """Its name in the new project."""
        return f"{self._package}.{name}" if name.partition(".")[0] in self._moved else name

    def bring(self, draft: Draft) -> None:
        if self._moved:
            draft.modules.append(self._package)
            draft.files[f"{self._package}/__init__.py"] = b""
        for place, files in self._sources.items():
            if (home := self._home(place)) and not self._moved:
                draft.modules.append(home)
                continue
            prefix = f"{self._package}/" if place.stem in self._moved else ""
            if not prefix:
                draft.modules.append(place.name)
            for path, data in files.items():
                is_changed = self._moved and path.endswith(".py")
                draft.files[prefix + path] = self._with_new_imports(data) if is_changed else data
            where = f"the project's {prefix}" if prefix else "the project"
            draft.notes.append(f"Copied {place.name} into {where}. The wheel brings that copy.")

    def _home(self, place: Path) -> str | None:
        """Its path in the project, if it is there already."""
        for folder in "", "src/":
            if place.parent.resolve() == (self._folder / folder).resolve():
                return folder + place.name
        return None

    def _with_new_imports(self, data: bytes) -> bytes:
        try:
            encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
            text = data.decode(encoding)
            tree = ast.parse(text)
        except (SyntaxError, ValueError):  # so it is never imported
            return data
        lines = text.encode().splitlines(keepends=True)  # A node's column counts UTF-8's bytes.
        statements = [x for x in ast.walk(tree) if isinstance(x, ast.Import | ast.ImportFrom)]
        for node in sorted(statements, key=lambda x: (x.lineno, x.col_offset), reverse=True):
            first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
            if new := self._statement(node):
                before, after = lines[first][: node.col_offset], lines[last][node.end_col_offset :]
                lines[first : last + 1] = [before + new.encode() + after]
        return b"".join(lines).decode().encode(encoding)

    def _statement(self, node: ast.Import | ast.ImportFrom) -> str | None:
        """None if it may stay as it is."""
        if isinstance(node, ast.Import):
            if all(self.module(x.name) == x.name for x in node.names):
                return None
            return "; ".join(line for alias in node.names for line in self._imports(alias))
        if node.level or not node.module or self.module(node.module) == node.module:
            return None
        return ast.unparse(ast.ImportFrom(self.module(node.module), node.names, 0))

    def _imports(self, alias: ast.alias) -> Iterator[str]:
        module, suffix = self.module(alias.name), f" as {alias.asname}" if alias.asname else ""
        if module == alias.name or alias.asname:
            yield f"import {module}{suffix}"
            return
        if "." in alias.name:
            yield f"import {module}"
        yield f"from {self._package} import {alias.name.partition('.')[0]}"


def _is_named_after(name: str, other: str) -> bool:
    """As `shapes` and `_shapes_fast` are after `shapes`."""
    return f"{name.strip('_')}_".lower().startswith(f"{other.strip('_')}_".lower())
