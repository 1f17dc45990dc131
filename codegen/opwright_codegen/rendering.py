"""Renders a target's files with Jinja."""

import traceback
from pathlib import Path

import jinja2

from opwright_codegen import resources
from opwright_codegen.diagnostics import UserError
from opwright_codegen.model import Project, TargetSettings
from opwright_codegen.targets.base import NOTICE, File


class Renderer:
    def __init__(self, project: Project, settings: TargetSettings) -> None:
        self._root = project.root
        self._own = project.root / settings.templates if settings.templates else None
        self._folders = [*filter(None, [self._own]), resources.TEMPLATES / settings.name]
        self._environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(self._folders, encoding="utf-8-sig"),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            auto_reload=False,
        )
        self._environment.globals["notice"] = NOTICE

    def render(self, file: File) -> str:
        try:
            return self._environment.get_template(file.template).render(file.context)
        except jinja2.TemplateSyntaxError as error:
            place = f"{self._shown(error.filename or file.template)}:{error.lineno}"
            raise UserError(f"{place}: error: {error.message}") from None
        except Exception as error:
            if self._own is None:
                raise
            raise UserError(f"{self._place(error, file)}: error: {error}") from None

    def _place(self, error: Exception, file: File) -> str:
        for frame in reversed(traceback.extract_tb(error.__traceback__)):
            if any(Path(frame.filename).is_relative_to(folder) for folder in self._folders):
                return f"{self._shown(frame.filename)}:{frame.lineno}"
        return file.template

    def _shown(self, filename: str) -> str:
        path = Path(filename)
        return (
            path.relative_to(self._root).as_posix() if path.is_relative_to(self._root) else filename
        )
