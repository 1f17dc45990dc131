"""Makes each op one result of a search, under its name in every language."""

import html
import json
import re
from collections import defaultdict

from opwright_codegen.site.sources import Sources

INDEX = "search.json"
# Zensical's own also splits at `_`, which would make `segment_sum` two common words.
SEPARATOR = r'[\s\-,:!=\[\]()\\"`/]+|\.(?!\d)'


def with_one_entry_per_op(index: bytes, sources: Sources) -> bytes:
    """Zensical lists each section by itself, and ranks a match in a title above all others."""
    contents = json.loads(index)
    by_page = defaultdict(list)
    for item in contents["items"]:
        by_page[item["location"].partition("#")[0]].append(item)
    for name, source in sources.ops.items():
        sections = by_page[source.path.removesuffix(".md") + "/"]
        spellings: dict[str, str] = {}
        for qualified in (name, *sources.names[name]):
            short = re.split("[.:]", qualified)[-1]
            spellings.setdefault(short.lower(), short)
        title = html.escape(" · ".join(spellings.values()))
        text = " ".join(section["text"] for section in sections)
        path = [*sections[0]["path"][:-1], name]  # the menu's name has markup
        sections[:] = [sections[0] | {"title": title, "text": text, "path": path}]
    contents["items"] = [item for sections in by_page.values() for item in sections]
    return json.dumps(contents, ensure_ascii=False, separators=(",", ":")).encode()
