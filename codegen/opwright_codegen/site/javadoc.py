"""The Javadoc of a project's classes and of the runtime that they use."""

import functools
import tempfile
from pathlib import Path

from opwright_codegen import jdk, resources
from opwright_codegen.pipeline import Build
from opwright_codegen.site.generator import read_tree

_INTERNAL = "org/opwright/internal/"
# Otherwise a browser asks for /favicon.ico, which is outside a site under a sub-path.
_NO_ICON = b'<link rel="icon" href="data:,">\n'


def public_sources(build: Build) -> dict[str, bytes]:
    sources = jdk.runtime_sources() | jdk.project_sources(build)
    return {path: text for path, text in sources.items() if not path.startswith(_INTERNAL)}


@functools.lru_cache(maxsize=1)  # a preview rebuilds for every edit to the manual
def pages(title: str, sources: tuple[tuple[str, bytes], ...]) -> dict[str, bytes]:
    if not sources:
        return {}
    with tempfile.TemporaryDirectory(prefix="opwright-") as scratch:
        out = Path(scratch, "pages")
        jdk.run_tool(
            "javadoc",
            *["--release", "17", "-encoding", "UTF-8", "-docencoding", "UTF-8"],
            *["-quiet", "-notimestamp", "-public", "-Xdoclint:none", "-windowtitle", title],
            *["-sourcepath", str(resources.JAVA_RUNTIME), "-d", str(out)],
            jdk.write_sources(Path(scratch, "sources"), dict(sources)),
        )
        files = {
            path: data.replace(b"</head>", _NO_ICON + b"</head>", 1)
            if path.endswith(".html")
            else data
            for path, data in read_tree(out).items()
        }
    # Many builds of JDK 17 ask for this file and do not ship it.
    return {"resources/fonts/dejavu.css": b""} | files
