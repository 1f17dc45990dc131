"""Diagrams of which inputs make which outputs, drawn from an op's first example."""

from opwright_codegen.console.diagnostics import Diagnostics
from opwright_codegen.model import Op, Project, SegmentPicture
from opwright_codegen.targets.docs.pictures.data import UndrawableError
from opwright_codegen.targets.docs.pictures.entries import draw_entries
from opwright_codegen.targets.docs.pictures.figure import Drawing
from opwright_codegen.targets.docs.pictures.segments import draw_segments
from opwright_codegen.targets.docs.pictures.settings import settings_of


def draw(project: Project, op: Op, diagnostics: Diagnostics) -> Drawing | None:
    """None if the op has no picture, or if its example does not fit it, which is reported."""
    if not (op.picture and op.examples):
        return None
    settings = list(settings_of(op))
    try:
        if isinstance(op.picture, SegmentPicture):
            return draw_segments(op.picture, op.examples[0], settings)
        return draw_entries(project, op.picture, op.examples[0], settings)
    except UndrawableError as error:
        diagnostics.error(op.picture.location, f"cannot draw the first example: {error}")
        return None
