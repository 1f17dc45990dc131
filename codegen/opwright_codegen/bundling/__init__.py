"""Builds a bundle: a folder with an interpreter and the projects' packages, which runs anywhere.

Its `bin/python` is an ordinary Python that sees nothing of the host's, so Java and C++ start a
worker in it as they do in any other.
"""

import platform
import shutil
import sys
import tempfile
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from opwright_codegen import pipeline, writer
from opwright_codegen.bundling import contents, examples, libraries, licenses, packages
from opwright_codegen.bundling.interpreter import Layout, copy_interpreter
from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.languages.plugin import Bundle
from opwright_codegen.languages.registry import HOST, LANGUAGES
from opwright_codegen.pipeline import Build
from opwright_codegen.reader.settings import PROJECT_FILES
from opwright_codegen.rendering.templates import render_folder
from opwright_codegen.toolchain import toolchain_of
from opwright_codegen.writer.trees import replace_file, write_tree

# Maven's classifiers, where they differ from `uname -m`.
_ARCHITECTURES = {"aarch64": "aarch_64", "ppc64le": "ppcle_64", "s390x": "s390_64"}


def build_bundle(build: Build, options: Namespace) -> list[Path]:
    """Write the folder and what each language makes of it, or nothing if a step fails."""
    if sys.platform != "linux" or platform.libc_ver()[0] != "glibc":
        raise UserError(
            "error: a bundle can only be built on Linux with glibc, and only runs there. On this "
            "system, install the package into a Python, and name that in OPWRIGHT_PYTHON"
        )
    folders = [Path(x) for x in options.others if _is_project(Path(x))]
    requirements = [x for x in options.others if not _is_project(Path(x))]
    builds = list({x.project.root.resolve(): x for x in [build, *map(_load, folders)]}.values())
    for each in builds:
        _require_fresh_output(each)
    destination = options.out.absolute() / f"{build.project.name}-bundle"
    contents.refuse_foreign(destination)

    # It is built beside its destination, so that one rename puts it there.
    staging = destination.with_name(f".{destination.name}.opwright-partial")
    shutil.rmtree(staging, ignore_errors=True)
    try:
        bundle = _assemble(Layout(staging), builds, requirements)
        files: dict[str, bytes] = {}
        for name in build.languages:
            files |= toolchain_of(name).wrap_bundle(build, bundle, options.out)
        shutil.rmtree(destination, ignore_errors=True)
        staging.rename(destination)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    for name, data in files.items():
        replace_file(options.out / name, data)
    _report(f"The bundle runs on {bundle.platform}, and needs {bundle.needs}")
    return [options.out / name for name in [destination.name, *files]]


def this_platform() -> str:
    return f"linux-{_ARCHITECTURES.get(platform.machine(), platform.machine())}"


def _is_project(folder: Path) -> bool:
    return folder.is_dir() and any(x.name.lower() in PROJECT_FILES for x in folder.iterdir())


def _load(folder: Path) -> Build:
    try:
        return pipeline.load(folder)
    except UserError as error:
        raise UserError(f"In {folder}:\n{error}") from None


def _require_fresh_output(build: Build) -> None:
    """A wheel takes the files on disk, while jars and headers are rendered from the specs."""
    build.require([HOST])
    if writer.compare(build.project, pipeline.render(build)):
        raise UserError(
            f"error: the generated files are not up to date; run `opwright generate` in "
            f"{build.project.root}"
        )


def _assemble(layout: Layout, builds: Sequence[Build], requirements: Sequence[str]) -> Bundle:
    projects = [x.project for x in builds]
    with tempfile.TemporaryDirectory(prefix="opwright-") as scratch:
        _report("Building the packages")
        wheels = [packages.build_wheel(x, Path(scratch)) for x in projects]
        _report("Installing them")
        packages.install(layout.packages, projects, wheels, requirements, Path(scratch))
    served = packages.generated_packages(layout.packages, projects)
    carried = copy_interpreter(layout)
    _report("Running the examples")
    examples.run_and_keep_compiled(layout, builds, served)

    _report("Packing")
    components = licenses.gather(layout, carried)
    bundle = Bundle(
        folder=layout.root,
        listing=layout.root / contents.LISTING,
        platform=this_platform(),
        packages=served,
        needs=libraries.system_needs(layout.root),
    )
    for name in LANGUAGES:
        users = [x for x in builds if name in x.languages]
        write_tree(layout.root, toolchain_of(name).bundle_files(users, bundle) if users else {})
    about = render_folder("bundle", name=projects[0].name, bundle=bundle, components=components)
    write_tree(layout.root, about)
    contents.write_listing(layout.root)
    return bundle


def _report(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
