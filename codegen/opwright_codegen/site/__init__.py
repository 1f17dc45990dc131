"""Builds a project's site. Zensical gives it its theme and its menus.

Zensical's Markdown is not GitHub's, and would read attributes from an author's text, so pages are
turned into HTML here, and a template of ours prints them. Its search cannot tell `segmentSum` from
`SegmentSum`, which are two ops, so the search is ours too.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from opwright_codegen import pipeline, writer
from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.console.progress import track
from opwright_codegen.site import generator, repository, search
from opwright_codegen.site.api_docs import ApiPages
from opwright_codegen.site.branding import branding_of
from opwright_codegen.site.findings import Findings
from opwright_codegen.site.links import Linker
from opwright_codegen.site.navigation import navigation
from opwright_codegen.site.pages import PageRenderer
from opwright_codegen.site.redirects import redirects
from opwright_codegen.site.sources import Sources, collect
from opwright_codegen.writer.destination import for_site

_NAMED_PRIVATE_FILES = 5


@dataclass(frozen=True)
class Options:
    out: Path  # absolute
    url: str | None = None
    source_url: str | None = None
    javadoc: bool = True


def build_site(folder: Path, options: Options, linked: set[Path] | None = None) -> str:
    """Write the site, or nothing if there is a mistake. Returns a line that says what was done.

    The files outside the manual that pages link to are added to `linked`, even after a mistake.
    """
    build = pipeline.load(folder)
    for_site(build.project, options.out)  # so that a refusal comes before the slow part
    api = ApiPages(build, options.javadoc)
    sources = collect(build, options.out, api.reserved)

    findings = Findings(sources)
    source_url = options.source_url or repository.files_url(sources.project)
    linker = Linker(sources, source_url, findings, set() if linked is None else linked)
    renderer = PageRenderer(linker, findings, sources.ops, api.classes)
    rendered = {x.origin: renderer.render(x) for x in track(sources.pages, "Rendering pages")}
    linker.check_anchors(lambda source: rendered[source.origin].anchors)
    branding = branding_of(sources, linker, findings)
    moved = dict(redirects(sources, rendered, findings))
    findings.report()

    pages = list(rendered.values())
    with ThreadPoolExecutor(1) as pool:
        api_files = pool.submit(api.files, sources)
        menu = navigation(sources, pages, api.menu)
        files = generator.run(sources, pages, menu, branding, options.url) | moved
        files |= {search.INDEX: search.index(sources, pages)} | api_files.result()
    _add_other_files(sources, files)
    writer.write_site(build.project, options.out, files)

    size = sum(map(len, files.values())) / 1e6
    notes = [f"{len(pages)} pages, {size:.1f} MB in {options.out}", *api.missing]
    if private := list(sources.withheld):
        if len(private) > _NAMED_PRIVATE_FILES:
            private[_NAMED_PRIVATE_FILES:] = ["..."]
        notes.append(f"left out as private: {', '.join(private)}")
    return "; ".join(notes)


def _add_other_files(sources: Sources, files: dict[str, bytes]) -> None:
    """One may replace an image of the theme's, such as its icon, but nothing else."""
    folders = {path.rpartition("/")[0] for path in files}
    for source in sources.by_origin.values():
        if source.is_page:
            continue
        is_taken = source.address in files and not source.address.startswith("assets/images/")
        if is_taken or source.address in folders:
            message = f"the site has a file of its own at /{source.address}; rename this file"
            raise UserError(f"{source.origin}: error: {message}")
        files[source.address] = source.data
