"""Puts into a bundle all that a C++ program builds against, so that its author needs no Python."""

from collections.abc import Sequence

from opwright_codegen.languages.plugin import Bundle
from opwright_codegen.pipeline import Build
from opwright_codegen.rendering import resources
from opwright_codegen.rendering.templates import Renderer
from opwright_codegen.writer.trees import read_tree


def headers(builds: Sequence[Build], bundle: Bundle) -> dict[str, bytes]:
    runtime = resources.CPP_RUNTIME.parent
    files = read_tree(runtime, "include/**/[!.#]*.h") | read_tree(runtime, "cmake/[!.#]*.cmake")
    if "opwright" in bundle.packages:
        files |= read_tree(resources.CPP_LIBRARY.parent, "include/**/[!.#]*.h")
    for build in builds:
        renderer = Renderer(build.project, build.project.targets["cpp"])
        files |= {x.path: renderer.render(x).encode() for x in build.targets["cpp"].files()}
    return files
