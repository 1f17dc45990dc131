"""Builds the jars and POMs of a project and of the Java runtime."""

import io
import os
import tempfile
import zipfile
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from xml.etree import ElementTree

from opwright_codegen.diagnostics import UserError
from opwright_codegen.model import Publishing
from opwright_codegen.pipeline import Build
from opwright_codegen.targets.java import jdk
from opwright_codegen.targets.java.poms import Pom, is_ours
from opwright_codegen.trees import read_tree, replace_file

_EPOCH = (1980, 2, 1, 0, 0, 0)  # so that the same sources give the same bytes
_RUNTIME_GROUP = "org.opwright"


def build_jars(build: Build, out: Path, *, javadoc: bool = True) -> list[Path]:
    """Write every file, or none if a tool fails."""
    project = build.project
    group = project.packages["java"]
    runtime = Pom(
        _RUNTIME_GROUP,
        "opwright-runtime",
        version("opwright"),
        "Runs the ops of any opwright project from Java.",
        project.publishing if group == _RUNTIME_GROUP else Publishing(),
    )
    if project.name.lower() == runtime.name:
        raise UserError(f"{project.location}: error: the runtime's jar has that name")
    sources = jdk.project_sources(build)
    ops = Pom(
        group, project.name, project.version, project.description, project.publishing, runtime
    )
    with tempfile.TemporaryDirectory(prefix="opwright-") as scratch:
        files = _files(runtime, jdk.runtime_sources(), Path(scratch), javadoc)
        files |= _files(ops, sources, Path(scratch), javadoc)
    taken = [out / name for name, new in files.items() if not _may_replace(out / name, new)]
    if taken:
        reason = "error: opwright did not write this, and will not replace it; move it away"
        raise UserError(
            "\n".join([*(f"{path}: {reason}" for path in taken), "Nothing was written."])
        )
    out.mkdir(parents=True, exist_ok=True)
    for name, contents in files.items():
        replace_file(out / name, contents)
    return [out / name for name in files]


def _may_replace(path: Path, new: bytes) -> bool:
    """Projects may share a folder of jars, so each file must show by itself that it is ours."""
    if path.is_symlink() or not path.is_file():
        return not os.path.lexists(path)
    try:
        if path.suffix == ".pom":
            return is_ours(path.read_bytes(), new)
        with zipfile.ZipFile(path) as jar:
            entries = jar.infolist()
    except (ElementTree.ParseError, zipfile.BadZipFile):
        return False
    # Other tools give entries a real date, or list folders too.
    return bool(entries) and all(x.date_time == _EPOCH and not x.is_dir() for x in entries)


def _files(
    artifact: Pom, sources: Mapping[str, bytes], scratch: Path, javadoc: bool
) -> dict[str, bytes]:
    name, dependency = artifact.name, artifact.dependency
    classes = scratch / name / "classes"
    listing = jdk.write_sources(scratch / name / "sources", sources)
    options = ["-classpath", str(scratch / (dependency or artifact).name / "classes")]
    jdk.run_tool("javac", *jdk.LANGUAGE, *options, "-g", "-parameters", "-d", classes, listing)
    files = {
        f"{name}.jar": _jar(read_tree(classes)),
        f"{name}-sources.jar": _jar(sources),
        f"{name}.pom": artifact.render(),
    }
    if javadoc:
        lint = "-Xdoclint:all,-missing"
        pages = jdk.javadoc(name, sources, scratch / name, *options, lint)
        files[f"{name}-javadoc.jar"] = _jar(pages)
    return files


def _jar(files: Mapping[str, bytes]) -> bytes:
    manifest = ("META-INF/MANIFEST.MF", b"Manifest-Version: 1.0\n\n")
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as jar:
        for path, contents in [manifest, *sorted(files.items())]:
            entry = zipfile.ZipInfo(path, _EPOCH)
            entry.external_attr = 0o644 << 16
            jar.writestr(entry, contents, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
