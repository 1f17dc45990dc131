"""The files of an imported project that are not specs."""

from typing import Any

import jinja2

from opwright_codegen import resources


def render(name: str, /, **context: Any) -> str:
    source = (resources.TEMPLATES / "import" / f"{name}.jinja").read_text(encoding="utf-8")
    template: jinja2.Template = jinja2.Template(
        source, trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined
    )
    return template.render(context)
