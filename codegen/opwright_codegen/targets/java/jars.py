"""Builds the jars and POMs of a project and of the Java runtime."""

import io
import os
import tempfile
import zipfile
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from xml.etree import ElementTree

from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.model import Project
from opwright_codegen.pipeline import Build
from opwright_codegen.rendering import resources
from opwright_codegen.targets.java import jdk, modules
from opwright_codegen.targets.java.poms import Pom, is_ours
from opwright_codegen.writer.trees import read_tree, replace_file

_EPOCH = (1980, 2, 1, 0, 0, 0)  # so that the same sources give the same bytes
# With `-cp 'build/*'`, javac may compile a source again unless its class is newer.
_SOURCES_EPOCH = (1980, 1, 15, 0, 0, 0)
_OUR_GROUP = "org.opwright"
_RUNTIME = "opwright-runtime"


def build_jars(
    build: Build, out: Path, *, javadoc: bool = True, runtime_group: str | None = None
) -> list[Path]:
    """Write every file, or none if a tool fails."""
    project = build.project
    if project.name.lower() == _RUNTIME:
        raise UserError(f"{project.location}: error: the runtime's jar has that name")
    # Whoever builds a project also publishes the runtime that it needs.
    runtime = Pom(
        runtime_group or _OUR_GROUP,
        _RUNTIME,
        version("opwright"),
        "Runs the ops of any opwright project from Java.",
        project.publishing,
    )
    sources, runtime_sources = jdk.project_sources(build), jdk.runtime_sources()
    # Our own ops share packages with the runtime, and no package may be in two modules. So they are
    # always in the runtime's jar, and the module of our library only leads there.
    is_library = project.packages["java"] == _OUR_GROUP
    library = sources if is_library else read_tree(resources.JAVA_LIBRARY, "*.java")
    of_runtime = _module(modules.RUNTIME, runtime_sources | library, "jdk.unsupported")
    of_project = _module(
        modules.name_of(project), {} if is_library else sources, f"transitive {modules.RUNTIME}"
    )

    files = {}
    with tempfile.TemporaryDirectory(prefix="opwright-") as scratch:
        runtime_classes = Path(scratch, _RUNTIME, "classes")
        for pom, compiled, documented in [
            (runtime, of_runtime, runtime_sources),
            (project_pom(project, runtime), of_project, sources),
        ]:
            folder = Path(scratch, pom.name)
            files[f"{pom.name}.jar"] = jar(_compile(compiled, folder, runtime_classes))
            files[f"{pom.name}-sources.jar"] = jar(compiled | documented, _SOURCES_EPOCH)
            files[f"{pom.name}.pom"] = pom.render()
            if javadoc:
                options = ["-classpath", str(runtime_classes), "-Xdoclint:all,-missing"]
                pages = jdk.javadoc(pom.name, documented, folder, *options)
                files[f"{pom.name}-javadoc.jar"] = jar(pages)
    refuse_foreign(out, files)
    out.mkdir(parents=True, exist_ok=True)
    for name, contents in files.items():
        replace_file(out / name, contents)
    return [out / name for name in files]


def project_pom(project: Project, runtime: Pom | None = None) -> Pom:
    group = project.packages["java"]
    # Maven Central refuses a POM that has no description.
    description = project.description or f"The ops of {project.name}."
    return Pom(group, project.name, project.version, description, project.publishing, runtime)


def _module(name: str, sources: dict[str, bytes], requirement: str) -> dict[str, bytes]:
    return sources | modules.declaration(name, jdk.public(sources), [requirement])


def _compile(sources: Mapping[str, bytes], folder: Path, runtime: Path) -> dict[str, bytes]:
    classes = folder / "classes"
    options = ["-g", "-parameters", "-d", str(classes)]
    if classes != runtime:
        options += ["--module-path", str(runtime)]
    jdk.run_tool("javac", *jdk.LANGUAGE, *options, jdk.write_sources(folder / "sources", sources))
    return read_tree(classes)


def refuse_foreign(out: Path, files: Mapping[str, bytes]) -> None:
    """Raise `UserError` if writing these would replace a file that is not ours."""
    if taken := [out / name for name, new in files.items() if not _may_replace(out / name, new)]:
        reason = "error: opwright did not write this, and will not replace it; move it away"
        raise UserError(
            "\n".join([*(f"{path}: {reason}" for path in taken), "Nothing was written."])
        )


def _may_replace(path: Path, new: bytes) -> bool:
    """Projects may share a folder of jars, so each file must show by itself that it is ours."""
    if path.is_symlink() or not path.is_file():
        return not os.path.lexists(path)
    try:
        if path.suffix == ".pom":
            return is_ours(path.read_bytes(), new)
        with zipfile.ZipFile(path) as archive:
            entries = archive.infolist()
    except (ElementTree.ParseError, zipfile.BadZipFile):
        return False
    # Other tools give entries a real date, or list folders too.
    dates = (_EPOCH, _SOURCES_EPOCH)
    return bool(entries) and all(x.date_time in dates and not x.is_dir() for x in entries)


def jar(files: Mapping[str, bytes], date: tuple[int, int, int, int, int, int] = _EPOCH) -> bytes:
    manifest = ("META-INF/MANIFEST.MF", b"Manifest-Version: 1.0\n\n")
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, contents in [manifest, *sorted(files.items())]:
            entry = zipfile.ZipInfo(path, date)
            entry.external_attr = 0o644 << 16
            method = zipfile.ZIP_STORED if path.endswith(".zip") else zipfile.ZIP_DEFLATED
            archive.writestr(entry, contents, method)
    return buffer.getvalue()
