"""The docs target: a Markdown reference that reads well on GitHub, and that the site is made of."""

from collections.abc import Iterator, Mapping

from opwright_codegen.console.diagnostics import Diagnostics
from opwright_codegen.languages.target import File, Language
from opwright_codegen.model import Project
from opwright_codegen.targets.docs.pages import Pages
from opwright_codegen.targets.docs.paths import INDEX, NOTATION, page_path, picture_path
from opwright_codegen.targets.docs.pictures import draw
from opwright_codegen.views.naming import Namespace


class Docs:
    def __init__(
        self, project: Project, diagnostics: Diagnostics, languages: Mapping[str, Language]
    ) -> None:
        self._project, self._languages = project, languages
        paths = Namespace(diagnostics, "the docs", ignore_case=True)
        for op in project.ops:
            paths.claim(page_path(op.name), op.name, op.location)
        self._drawings = {op.name: draw(project, op, diagnostics) for op in project.ops}

    def files(self) -> Iterator[File]:
        pages = Pages(self._project, self._languages)
        yield File(INDEX, "index.md.jinja", pages.index())
        if any(x.shape for op in self._project.ops for x in (*op.inputs, *op.outputs)):
            yield File(NOTATION, "notation.md.jinja", {})
        for op in self._project.ops:
            drawing = self._drawings[op.name]
            yield File(page_path(op.name), "op.md.jinja", pages.op(op, drawing))
            if drawing:
                yield File(picture_path(op.name), "picture.svg.jinja", drawing._asdict())
