"""Pages that lead from a published address to where its text is now."""

import html
import json
from collections.abc import Iterator, Mapping

from opwright_codegen.site.findings import Findings
from opwright_codegen.site.links import relative
from opwright_codegen.site.pages import Page
from opwright_codegen.site.sources import Sources, manual_address

# The script keeps the heading that the reader asked for. The rest serves those without scripts.
_PAGE = """\
<!doctype html>
<meta charset="utf-8">
<title>This page has moved</title>
<script>
  const page = {page} + (location.protocol === "file:" ? "index.html" : "");
  location.replace(page + (location.hash || {fragment}));
</script>
<noscript><meta http-equiv="refresh" content="0; url={href}"></noscript>
<a href="{href}">This page has moved.</a>
"""


def redirects(
    sources: Sources, pages: Mapping[str, Page], findings: Findings
) -> Iterator[tuple[str, bytes]]:
    """Each one's path in the site, and its page. `pages` are by origin."""
    taken = {source.address.lower() for source in sources.by_origin.values()}
    for old, new in sources.project.site.redirects:
        origin, mark, fragment = new.value.partition("#")
        address = manual_address(old.value)
        if address is None:
            findings.error_at(old.location, f"'{old.value}' is not a .md file in docs/")
        elif address.lower() in taken:
            findings.error_at(old.location, f"the site still has a page at /{address}")
        elif origin not in pages or (fragment and fragment not in pages[origin].anchors):
            findings.error_at(new.location, f"the site has no '{new.value}'")
        else:
            page = relative(sources.by_origin[origin].address, address)
            text = _PAGE.format(
                page=json.dumps(page),
                fragment=json.dumps(mark + fragment).replace("<", r"\u003c"),
                href=html.escape(page + mark + fragment),
            )
            yield f"{address}index.html", text.encode()
