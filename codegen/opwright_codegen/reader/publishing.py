"""Reads what a package index wants to know of a project."""

from opwright_codegen.model import Details, Publishing
from opwright_codegen.reader import keys
from opwright_codegen.reader.fields import Reader
from opwright_codegen.reader.nodes import Mapping, Node

_CONTROL = r"\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff"
LINE = rf"[^\s{_CONTROL}][^{_CONTROL}]*", "one line of text"
_URL = rf"[A-Za-z][\w+.-]*://[^\s{_CONTROL}]+", "a URL, such as https://example.com/geom"
_CONNECTION = rf"scm:\w+[:|][^\s{_CONTROL}]+", "of the form scm:git:URL"
_FORMS = {
    "url": _URL,
    "organization_url": _URL,
    "connection": _CONNECTION,
    "developer_connection": _CONNECTION,
}


def read_publishing(reader: Reader, fields: dict[str, Node]) -> Publishing:
    def each(key: str, section: keys.Section) -> tuple[Details, ...]:
        return tuple(_details(reader, item, section) for item in reader.items(fields.get(key)))

    return Publishing(
        url=reader.matching(fields.get("url"), *_URL) or "",
        licenses=each("licenses", keys.LICENSE),
        developers=each("developers", keys.DEVELOPER),
        scm=_details(reader, fields["scm"], keys.SCM) if "scm" in fields else {},
    )


def _details(reader: Reader, node: Node, section: keys.Section) -> Details:
    """The value of a section's first key may stand alone."""
    is_whole = isinstance(node, Mapping)
    fields = reader.fields(node, section) if is_whole else {next(iter(section.keys)): node}
    return {
        key: reader.matching(fields[key], *_FORMS.get(key, LINE)) or ""
        for key in section.keys
        if key in fields
    }
