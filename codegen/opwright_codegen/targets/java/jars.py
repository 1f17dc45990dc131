"""Builds the jars and POMs of a project and of the Java runtime."""

import io
import os
import tempfile
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from xml.etree import ElementTree

from opwright_codegen.diagnostics import UserError
from opwright_codegen.pipeline import Build
from opwright_codegen.targets.java import jdk
from opwright_codegen.trees import read_tree, replace_file

_EPOCH = (1980, 2, 1, 0, 0, 0)  # so that the same sources give the same bytes


@dataclass(frozen=True)
class _Artifact:
    group: str
    name: str
    version: str
    description: str
    sources: Mapping[str, bytes]
    dependency: "_Artifact | None" = None


def build_jars(build: Build, out: Path, *, javadoc: bool = True) -> list[Path]:
    """Write every file, or none if a tool fails."""
    project = build.project
    runtime = _Artifact(
        "org.opwright",
        "opwright-runtime",
        version("opwright"),
        "Runs the ops of any opwright project from Java.",
        jdk.runtime_sources(),
    )
    if project.name.lower() == runtime.name:
        raise UserError(f"{project.location}: error: the runtime's jar has that name")
    sources = jdk.project_sources(build)
    ops = _Artifact(
        project.packages["java"],
        project.name,
        project.version,
        project.description,
        sources,
        runtime,
    )
    with tempfile.TemporaryDirectory(prefix="opwright-") as scratch:
        files = _files(runtime, Path(scratch), javadoc) | _files(ops, Path(scratch), javadoc)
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
            old, known = (
                {element.tag.rpartition("}")[2] for element in ElementTree.fromstring(pom).iter()}
                for pom in (path.read_bytes(), new)
            )
            return old <= known | {"description"} and path.read_bytes()[:80] == new[:80]
        with zipfile.ZipFile(path) as jar:
            entries = jar.infolist()
    except (ElementTree.ParseError, zipfile.BadZipFile):
        return False
    # Other tools give entries a real date, or list folders too.
    return bool(entries) and all(x.date_time == _EPOCH and not x.is_dir() for x in entries)


def _files(artifact: _Artifact, scratch: Path, javadoc: bool) -> dict[str, bytes]:
    name, dependency = artifact.name, artifact.dependency
    classes = scratch / name / "classes"
    listing = jdk.write_sources(scratch / name / "sources", artifact.sources)
    options = ["-classpath", str(scratch / (dependency or artifact).name / "classes")]
    jdk.run_tool("javac", *jdk.LANGUAGE, *options, "-g", "-parameters", "-d", classes, listing)
    # With the two jars side by side, a class path need name only the project's.
    class_path = f"Class-Path: {dependency.name}.jar\n" if dependency else ""
    files = {
        f"{name}.jar": _jar(read_tree(classes), class_path),
        f"{name}-sources.jar": _jar(artifact.sources),
        f"{name}.pom": _pom(artifact),
    }
    if javadoc:
        lint = "-Xdoclint:all,-missing"
        pages = jdk.javadoc(name, artifact.sources, scratch / name, *options, lint)
        files[f"{name}-javadoc.jar"] = _jar(pages)
    return files


def _jar(files: Mapping[str, bytes], attributes: str = "") -> bytes:
    manifest = ("META-INF/MANIFEST.MF", f"Manifest-Version: 1.0\n{attributes}\n".encode())
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as jar:
        for path, contents in [manifest, *sorted(files.items())]:
            entry = zipfile.ZipInfo(path, _EPOCH)
            entry.external_attr = 0o644 << 16
            jar.writestr(entry, contents, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _pom(artifact: _Artifact) -> bytes:
    root = ElementTree.Element("project", xmlns="http://maven.apache.org/POM/4.0.0")
    _add(root, modelVersion="4.0.0", **_coordinates(artifact))
    _add(root, name=artifact.name, description=artifact.description)
    if artifact.dependency:
        dependency = ElementTree.SubElement(
            ElementTree.SubElement(root, "dependencies"), "dependency"
        )
        _add(dependency, **_coordinates(artifact.dependency))
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "UTF-8", xml_declaration=True)) + b"\n"


def _coordinates(artifact: _Artifact) -> dict[str, str]:
    return {"groupId": artifact.group, "artifactId": artifact.name, "version": artifact.version}


def _add(parent: ElementTree.Element, **children: str) -> None:
    for tag, text in children.items():
        if text:
            ElementTree.SubElement(parent, tag).text = text
