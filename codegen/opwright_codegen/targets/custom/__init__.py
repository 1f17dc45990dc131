"""A target that is only a folder of the project's own templates."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from opwright_codegen.console.diagnostics import Diagnostics, Location
from opwright_codegen.languages.target import File
from opwright_codegen.model import Project
from opwright_codegen.rendering.templates import Renderer, own_templates
from opwright_codegen.targets.custom import view

_SUFFIX = ".jinja"
_HEADING = re.compile(r"\{#-?\s*(each op|each group|once)\s*:(.*?)-?#\}\s*")
_MEANT_AS_HEADING = re.compile(r"\s*\{#-?\s*((for )?each|once|per)\b[\w ]{0,12}:", re.IGNORECASE)
# Besides what leaves the folder, these refuse what some file system cannot hold.
_BAD_NAME = re.compile(r'[\\<>:"|?*\x00-\x1f\ud800-\udfff]|[. ]$|^ |^$')
_MAX_NAME_BYTES = 255


class Custom:
    def __init__(self, project: Project, diagnostics: Diagnostics, name: str) -> None:
        self._project, self._settings = project, project.targets[name]
        reports = diagnostics.reports
        self._templates = own_templates(project, self._settings, diagnostics)
        for template in self._templates:
            if not template.endswith(_SUFFIX):
                message = f"a template's name ends in {_SUFFIX}, and a helper's starts with '_'"
                diagnostics.error(self._location(template), message)
        if not self._templates and diagnostics.reports == reports:
            message = f"there is no template in '{self._settings.templates}'"
            diagnostics.error(self._settings.location, message)

    def _location(self, template: str) -> Location:
        return Location(f"{self._settings.templates}/{template}")

    def files(self) -> list[File]:
        diagnostics = Diagnostics()
        renderer, project = Renderer(self._project, self._settings), view.view_of(self._project)
        paths, files = _Paths(), []
        for template in self._templates:
            location, line = self._location(template), renderer.first_line(template)
            heading = _HEADING.fullmatch(line)
            if not heading and _MEANT_AS_HEADING.match(line):
                forms = "{# each op: PATH #}, {# each group: PATH #} or {# once: PATH #}"
                diagnostics.error(location, f"write this line as {forms}")
                continue
            path_of = renderer.compile_line(template, heading[2]) if heading else None
            for subject, context in _contexts(project, heading[1] if heading else "once"):
                path = path_of(context).strip() if path_of else template.removesuffix(_SUFFIX)
                if not path:
                    continue
                if problem := paths.claim(path, template + subject):
                    diagnostics.error(location, f"the path {path[:300]!r}{subject} {problem}")
                    break
                files.append(File(path, template, context))
        diagnostics.raise_if_any()
        return files


def _contexts(project: view.Project, scope: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """What each file of a template sees, after words that say which file it is."""
    if scope == "once":
        yield "", {"project": project}
        return
    for group in project.groups:
        context = {"project": project, "group": group}
        if scope == "each group":
            yield f" for the group {group.name}", context
        else:
            yield from ((f" for {op.name}", {**context, "op": op}) for op in group.ops)


class _Paths:
    """The paths of one target, which must stay in its folder and differ by more than case."""

    def __init__(self) -> None:
        self._files: dict[str, str] = {}
        self._folders: dict[str, str] = {}

    def claim(self, path: str, owner: str) -> str | None:
        """Take a path, or say what is wrong with it."""
        names = path.split("/")
        if path.startswith("/") or ".." in names:
            return "leaves the target's folder"
        if any(_BAD_NAME.search(name) or len(name.encode()) > _MAX_NAME_BYTES for name in names):
            return "has a name that not every file system allows"
        key = path.lower()
        folders = [str(folder) for folder in PurePosixPath(key).parents]
        rivals = [self._folders.get(key), *map(self._files.get, [key, *folders])]
        if rival := next(filter(None, rivals), None):
            return f"collides with that of {rival}"
        self._files[key] = owner
        self._folders.update(dict.fromkeys(folders, owner))
        return None
