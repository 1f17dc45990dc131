"""Builds a project's site with Zensical, which gives it its theme, navigation and search.

Zensical's own Markdown is not GitHub's, and would read attributes from an author's text. So pages
are turned into HTML here, where they mean what they mean on GitHub, and handed over finished.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from opwright_codegen import pipeline, writer
from opwright_codegen.diagnostics import Diagnostics
from opwright_codegen.progress import track
from opwright_codegen.site import generator, javadoc
from opwright_codegen.site.links import Linker
from opwright_codegen.site.navigation import navigation
from opwright_codegen.site.pages import PageRenderer
from opwright_codegen.site.sources import collect
from opwright_codegen.targets.java import jdk
from opwright_codegen.writer.destination import for_site


@dataclass(frozen=True)
class Options:
    out: Path  # absolute
    url: str | None = None
    source_url: str | None = None
    javadoc: bool = True


def build_site(folder: Path, options: Options) -> str:
    """Write the site, or nothing if there is a mistake. Returns a line that says what was done."""
    build = pipeline.load(folder)
    for_site(build.project, options.out)  # so that a refusal comes before the slow part
    wants_javadoc = options.javadoc and "java" in build.targets
    java = javadoc.public_sources(build) if wants_javadoc and jdk.find_tool("javadoc") else {}
    sources = collect(build, options.out, java)

    diagnostics = Diagnostics()
    linker = Linker(sources, options.source_url, diagnostics)
    renderer = PageRenderer(sources, linker)
    pages = [renderer.render(source) for source in track(sources.pages, "Rendering pages")]
    linker.check_anchors({page.source.path: page.anchors for page in pages})
    diagnostics.raise_if_any()

    with ThreadPoolExecutor(1) as pool:
        java_pages = pool.submit(javadoc.pages, build.project.name, tuple(java.items()))
        files = generator.run(sources, pages, navigation(sources, pages), options.url)
        files |= {f"{sources.javadoc}/{path}": data for path, data in java_pages.result().items()}
    out = options.out
    writer.write_site(build.project, out, files)
    size = sum(map(len, files.values())) / 1e6
    note = "; no Javadoc, since there is no JDK" if wants_javadoc and not java else ""
    if sources.withheld:
        names = ", ".join(list(sources.withheld)[:5]) + ", ..." * (len(sources.withheld) > 5)
        note += f"; left out as private: {names}"
    return f"{len(pages)} pages, {size:.1f} MB in {out}{note}"
