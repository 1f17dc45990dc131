"""The index that theme/assets/opwright/search.js reads."""

import json
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from mdit_py_plugins.anchors.index import slugify

from opwright_codegen.model import Argument, Attr
from opwright_codegen.site.pages import Page
from opwright_codegen.site.sources import Sources
from opwright_codegen.targets.docs.mentions import original_names

INDEX = "assets/opwright/index.js"  # a script, since a page on disk may not read other files


def index(sources: Sources, pages: Sequence[Page]) -> bytes:
    entries = [_op(sources, page) for page in pages if page.source.op]
    entries += [entry for page in pages if not page.source.generated for entry in _sections(page)]
    return f"window.opwrightIndex = {json.dumps(entries, separators=(',', ':'))};\n".encode()


def _op(sources: Sources, page: Page) -> dict[str, Any]:
    """One result for the whole page, under the op's name in every language."""
    op = page.source.op
    assert op
    references = {x.title: found for x in sources.languages if (found := x.reference(op))}
    arguments: list[Argument | Attr] = [*op.arguments, *op.outputs]
    choices = [str(choice) for x in op.attrs for choice in x.one_of]
    # The page's own text is much the same for every op, or names other ops. The spec's is not.
    texts = [op.description, op.deprecation or "", *choices, *(x.doc for x in op.examples)]
    texts += [f"{x.name} {x.doc}" for x in arguments]
    return {
        "url": quote(page.source.address),
        "title": op.name,
        "names": {title: reference.names for title, reference in references.items()},
        "otherNames": [*op.other_names, *original_names(op)],
        "keywords": op.keywords,
        "summary": next((text for x in page.sections for text in x.texts), ""),
        "text": _joined(texts),
        "places": _places(page, list(references)),
    }


def _places(page: Page, languages: Sequence[str]) -> dict[str, str]:
    """The anchors on an op's page that a further word in a query leads to."""
    places = {title.lower(): slugify(title) for title in languages}
    examples = (x.anchor for x in page.sections if x.title.lower().startswith("example"))
    return places | {"example": next(examples, "")}


def _sections(page: Page) -> Iterator[dict[str, Any]]:
    for section in page.sections:
        if section.level or any(map(str.strip, section.texts)) or len(page.sections) == 1:
            is_part = section.level > 0 and section.title != page.title
            fragment = f"#{quote(section.anchor)}" if is_part else ""
            yield {
                "url": quote(page.source.address) + fragment,
                "title": section.title or page.title,
                "page": page.title if is_part else "",
                "text": _joined(section.texts),
            }


def _joined(texts: Sequence[str]) -> str:
    return " ".join(" ".join(texts).split())
