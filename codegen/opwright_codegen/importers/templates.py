"""The files of an imported project that are not specs."""

from typing import Any

import jinja2

from opwright_codegen import resources
from opwright_codegen.rendering import JINJA_OPTIONS


def render(name: str, /, **context: Any) -> str:
    loader = jinja2.FileSystemLoader(resources.TEMPLATES / "import")
    environment = jinja2.Environment(loader=loader, **JINJA_OPTIONS)
    return environment.get_template(f"{name}.jinja").render(context)
