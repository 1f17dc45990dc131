"""Reads how a project wants its site to look."""

import posixpath
import re

from opwright_codegen.model import Setting, Site
from opwright_codegen.reader import keys
from opwright_codegen.reader.fields import Reader
from opwright_codegen.reader.nodes import Mapping, Node, Scalar
from opwright_codegen.reader.publishing import LINE

_COLOR = rf"(?i)#([\da-f]{{3}}){{1,2}}|{'|'.join(keys.COLORS)}"
_COLOR_RULE = f"a color: write it in quotes, as '#0b7285', or name one of {', '.join(keys.COLORS)}"
_REPOSITORY = r"https?://[^\s/?#]+/[^\s?#]+", "a repository's page, such as https://host/me/geom"


def read_site(reader: Reader, node: Node | None) -> Site:
    fields = reader.fields(node, keys.SITE) if node else {}
    if isinstance(node, Mapping) and "color" in node.entries:
        key, value = node.entries["color"]
        if isinstance(value, Scalar) and not (value.text or value.quoted):
            reader.error(key, "put the color in quotes, since '#' starts a comment")
    repository = reader.matching(fields.get("repository"), *_REPOSITORY) or ""
    return Site(
        title=reader.matching(fields.get("title"), *LINE) or "",
        logo=_path(reader, fields.get("logo")),
        color=reader.matching(fields.get("color"), _COLOR, _COLOR_RULE) or "",
        repository=re.sub(r"(\.git)?/*$", "", repository, count=1),
        css=tuple(filter(None, (_path(reader, x) for x in reader.items(fields.get("css"))))),
        redirects=tuple(
            (old, new)
            for key, value in reader.entries(fields.get("redirects"))
            if (old := _path(reader, key)) and (new := _path(reader, value))
        ),
    )


def _path(reader: Reader, node: Node | None) -> Setting | None:
    text = reader.matching(node, r"(?![A-Za-z][\w+.-]*:)[^\0\n]+", "a path in the project's folder")
    if node is None or text is None:
        return None
    return Setting(posixpath.normpath(text.replace("\\", "/").lstrip("/")), node.location)
