"""The index that theme/assets/opwright-search.js reads."""

import json
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from opwright_codegen.site.pages import Page
from opwright_codegen.site.sources import Sources

INDEX = "assets/opwright-index.js"  # a script, since a page on disk may not read other files
# These name other ops, or are much the same on every page.
_NOT_ABOUT_THE_OP = ("Usage", "Types", "Details")


def index(sources: Sources, pages: Sequence[Page]) -> bytes:
    entries = [_op(sources, page) for page in pages if page.source.op]
    entries += [entry for page in pages if not page.source.generated for entry in _sections(page)]
    return f"window.opwrightIndex = {json.dumps(entries, separators=(',', ':'))};\n".encode()


def _op(sources: Sources, page: Page) -> dict[str, Any]:
    """One result for the whole page, under the op's name in every language."""
    op = page.source.op
    assert op
    references = {x.title: found for x in sources.languages if (found := x.reference(op))}
    about = [x for x in page.sections if x.title not in _NOT_ABOUT_THE_OP]
    summary, *texts = [text for x in about for text in x.texts] or [""]
    return {
        "url": quote(page.source.address),
        "title": op.name,
        "names": {title: reference.names for title, reference in references.items()},
        "otherNames": op.other_names,
        "keywords": op.keywords,
        "summary": summary,
        "text": _joined(texts),
    }


def _sections(page: Page) -> Iterator[dict[str, Any]]:
    for section in page.sections:
        if section.level or any(map(str.strip, section.texts)) or len(page.sections) == 1:
            is_part = section.level > 0 and section.title != page.title
            yield {
                "url": quote(page.source.address) + f"#{quote(section.anchor)}" * is_part,
                "title": section.title or page.title,
                "page": page.title if is_part else "",
                "text": _joined(section.texts),
            }


def _joined(texts: Sequence[str]) -> str:
    return " ".join(" ".join(texts).split())
