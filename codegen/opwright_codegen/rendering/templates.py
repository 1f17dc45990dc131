"""Renders a target's files with Jinja."""

import os
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jinja2

from opwright_codegen.console.diagnostics import Diagnostics, Location, UserError, suggestion
from opwright_codegen.languages.target import NOTICE, File
from opwright_codegen.model import Project, TargetSettings
from opwright_codegen.rendering import resources

JINJA_OPTIONS: dict[str, Any] = {
    "undefined": jinja2.StrictUndefined,
    "trim_blocks": True,
    "lstrip_blocks": True,
    "keep_trailing_newline": True,
    "auto_reload": False,
}


def render_folder(folder: str, /, **context: Any) -> dict[str, bytes]:
    """A file for each template in one of our folders of them."""
    loader = jinja2.FileSystemLoader(resources.TEMPLATES / folder)
    environment = jinja2.Environment(loader=loader, **JINJA_OPTIONS)
    return {
        name.removesuffix(".jinja"): environment.get_template(name).render(context).encode()
        for name in environment.list_templates(["jinja"])
    }


def own_templates(
    project: Project, settings: TargetSettings, diagnostics: Diagnostics
) -> list[str]:
    """The files in a target's `templates` folder, less its helpers and editors' leavings."""
    folder = project.root / (settings.templates or "")
    if not folder.is_dir():
        message = f"there is no folder of templates called '{settings.templates}'"
        diagnostics.error(settings.location, message)
    names = jinja2.FileSystemLoader(folder).list_templates()
    return [name for name in names if not any(map(_is_passed_over, name.split("/")))]


def _is_passed_over(name: str) -> bool:
    is_helper = name.startswith("_") and not name.startswith("__")
    is_note = name.startswith("README") and not name.endswith(".jinja")
    return is_helper or is_note or name[0] in ".#~" or name.endswith("~")


def _check_overrides(project: Project, settings: TargetSettings, built_in: Path) -> None:
    diagnostics = Diagnostics()
    known = jinja2.FileSystemLoader(built_in).list_templates()
    for name in own_templates(project, settings, diagnostics):
        if name not in known:
            diagnostics.error(
                Location(f"{settings.templates}/{name}"),
                f"this overrides no template of {settings.name} (a helper's name starts with '_')"
                + suggestion(name, known),
            )
    diagnostics.raise_if_any()


class Renderer:
    def __init__(self, project: Project, settings: TargetSettings) -> None:
        self._settings = settings
        self._built_in = resources.TEMPLATES / settings.name
        self._own = project.root / settings.templates if settings.templates else None
        built_in = jinja2.FileSystemLoader([] if settings.is_custom else self._built_in)
        if self._own is None:
            self._environment = jinja2.Environment(loader=built_in, **JINJA_OPTIONS)
        else:
            from opwright_codegen.rendering.sandbox import Sandbox  # most projects never need it

            if not settings.is_custom:
                _check_overrides(project, settings, self._built_in)
            # A built-in template may include one of the project's, so it shares the sandbox.
            own = _OwnLoader(self._own, settings.templates or "")
            loaders = [jinja2.PrefixLoader({"builtin": built_in}), own, built_in]
            self._environment = Sandbox(loader=jinja2.ChoiceLoader(loaders), **JINJA_OPTIONS)
        self._environment.globals["notice"] = NOTICE

    def render(self, file: File) -> str:
        with self._blaming(file.template):
            return self._environment.get_template(file.template).render(file.context)

    def first_line(self, template: str) -> str:
        """Of a template's source."""
        assert self._environment.loader
        source, _, _ = self._environment.loader.get_source(self._environment, template)
        return source.partition("\n")[0]

    def compile_line(self, template: str, text: str) -> Callable[[Mapping[str, Any]], str]:
        """Make a function that renders `text`, which stands on the first line of `template`."""
        with self._blaming(template):
            compiled = self._environment.from_string(text)

        def render(context: Mapping[str, Any]) -> str:
            with self._blaming(template):
                return compiled.render(context)

        return render

    @contextmanager
    def _blaming(self, template: str) -> Iterator[None]:
        """Report a failure as a mistake in a template, if the project has any of its own."""
        try:
            yield
        except UserError:
            raise
        except Exception as error:
            if self._own is None:
                raise
            raise UserError(f"{self._place(error, template)}: error: {_reason(error)}") from None

    def _place(self, error: Exception, template: str) -> str:
        """The innermost line of the project's templates, or else of the built-in ones."""
        assert self._own
        frames = traceback.extract_tb(error.__traceback__)
        for folder, shown in (self._own, self._settings.templates), (self._built_in, "builtin"):
            for frame in reversed(frames):
                path, base = Path(frame.filename), os.path.normpath(folder)
                if path.is_relative_to(base):
                    return f"{shown}/{path.relative_to(base).as_posix()}:{frame.lineno}"
        return f"{self._settings.templates}/{template}:1"


def _reason(error: Exception) -> str:
    if isinstance(error, jinja2.TemplateNotFound):
        return f"there is no template '{error.name}'"
    if isinstance(error, RecursionError):
        return "templates nest too deeply; the original of an override is builtin/NAME"
    if isinstance(error, jinja2.TemplateError):
        return str(error.message)
    return f"{type(error).__name__}: {error}"


class _OwnLoader(jinja2.FileSystemLoader):
    def __init__(self, folder: Path, shown: str) -> None:
        super().__init__(folder, encoding="utf-8-sig")
        self._shown = shown

    def get_source(
        self, environment: jinja2.Environment, template: str
    ) -> tuple[str, str, Callable[[], bool]]:
        try:
            return super().get_source(environment, template)
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            message = "this is not UTF-8 text; save the file as UTF-8"
            raise UserError(f"{self._shown}/{template}:{line}: error: {message}") from None
