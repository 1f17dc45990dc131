"""The pages that languages' own tools make, such as the Javadoc, and the links to and from them."""

import html
import posixpath

from opwright_codegen.languages import registry
from opwright_codegen.languages.plugin import SITE_LINKS, ApiDocs, MissingToolError
from opwright_codegen.pipeline import Build
from opwright_codegen.site.links import relative
from opwright_codegen.site.sources import HOME, Sources
from opwright_codegen.toolchain import toolchain_of


class ApiPages:
    def __init__(self, build: Build, wanted: bool) -> None:
        self._docs: dict[str, ApiDocs] = {}  # by folder
        self.reserved: list[str] = []  # whether or not they are made, so that no address changes
        self.menu: dict[str, str] = {}
        self.missing: list[str] = []
        for name, plugin in registry.LANGUAGES.items():
            if name not in build.languages or not (title := plugin.api_docs_title):
                continue
            folder = f"{title.lower()}/"
            self.reserved.append(folder)
            try:
                if wanted and (docs := toolchain_of(name).api_docs(build)):
                    self._docs[folder], self.menu[title] = docs, f"{folder}index.html"
            except MissingToolError as error:
                self.missing.append(f"no {title}, since {error}")
        # The address of each qualified name.
        self.classes = {
            name: folder + path
            for folder, docs in self._docs.items()
            for name, path in docs.classes.items()
        }

    def files(self, sources: Sources) -> dict[str, bytes]:
        """Each page leads back to the site, and that of an op's class to the op."""
        ops = {
            self.classes[name]: op.name
            for language in (sources.languages if self.classes else [])
            for op in sources.project.ops
            if (reference := language.reference(op))
            for name in reference.names
            if name in self.classes
        }
        files = {
            x + path: data for x, docs in self._docs.items() for path, data in docs.make().items()
        }
        for path, data in files.items():
            ways = {f"{sources.project.site_title} docs": HOME, "All ops": sources.index.address}
            if op_name := ops.get(path):
                ways[f"The op {op_name}"] = sources.ops[op_name].address
            folder = posixpath.dirname(path)
            hrefs = {text: relative(f"{to}index.html", folder) for text, to in ways.items()}
            links = (f'<a href="{href}">{html.escape(text)}</a>' for text, href in hrefs.items())
            files[path] = data.replace(SITE_LINKS.encode(), " &middot; ".join(links).encode(), 1)
        return files
