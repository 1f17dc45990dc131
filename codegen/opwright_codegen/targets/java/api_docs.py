"""The Javadoc of a project's classes and of the runtime that they use, for the site."""

import functools
import tempfile
from pathlib import Path

from opwright_codegen.languages.plugin import SITE_LINKS, ApiDocs, MissingToolError
from opwright_codegen.pipeline import Build
from opwright_codegen.rendering import resources
from opwright_codegen.targets.java import jdk

# Otherwise a browser asks for /favicon.ico, which is outside a site under a sub-path.
_NO_ICON = b'<link rel="icon" href="data:,">\n'
_WAY_BACK = f'<nav aria-label="Site" style="padding: 6px; font-size: 14px">{SITE_LINKS}</nav>'


def api_docs(build: Build) -> ApiDocs:
    if not jdk.find_tool("javadoc"):
        raise MissingToolError("there is no JDK")
    sources = jdk.public(jdk.runtime_sources() | jdk.project_sources(build))
    stems = (path.removesuffix(".java") for path in sources)
    return ApiDocs(
        {stem.replace("/", "."): f"{stem}.html" for stem in stems},
        functools.partial(_pages, build.project.name, tuple(sources.items())),
    )


@functools.lru_cache(maxsize=1)  # a preview rebuilds for every edit to the manual
def _pages(title: str, sources: tuple[tuple[str, bytes], ...]) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory(prefix="opwright-") as scratch:
        options = ["-Xdoclint:none", "-sourcepath", str(resources.JAVA_RUNTIME)]
        options += ["-top", _WAY_BACK]
        files = jdk.javadoc(title, dict(sources), Path(scratch), *options)
    for path, data in files.items():
        if path.endswith(".html"):
            files[path] = data.replace(b"</head>", _NO_ICON + b"</head>", 1)
    # Many builds of JDK 17 ask for this file and do not ship it.
    return {"resources/fonts/dejavu.css": b""} | files
