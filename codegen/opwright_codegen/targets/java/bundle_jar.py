"""Wraps a bundle in a jar, where the runtime's `Bundle` finds it."""

import hashlib
import io
import sys
import tempfile
import zipfile
from pathlib import Path

from opwright_codegen.languages.plugin import Bundle
from opwright_codegen.pipeline import Build
from opwright_codegen.targets.java import jars, jdk, modules
from opwright_codegen.targets.java.poms import Pom
from opwright_codegen.writer.trees import read_tree


def bundle_jar(build: Build, bundle: Bundle, out: Path) -> dict[str, bytes]:
    """The jar and its POM, by their names in `out`."""
    if not jdk.find_tool("javac"):
        print("warning: there is no JDK, so only the folder is written", file=sys.stderr)
        return {}
    project = build.project
    name = f"{project.name}-bundle"
    archive = _archive(bundle)
    identity = f"{project.name}-{hashlib.sha256(archive).hexdigest()[:16]}"
    index = f"id={identity}\npackages={' '.join(bundle.packages)}\nneeds={bundle.needs}\n"

    # The files stay in an archive of their own, since tools that make fat jars drop or rewrite
    # loose ones by their names.
    folder = f"META-INF/opwright/{bundle.platform}"
    entries = {f"{folder}/{identity}.zip": archive}
    entries[f"{folder}/{identity}.txt"] = bundle.listing.read_bytes()
    for package in [*bundle.packages, "any-package"]:
        entries[f"{folder}/{package}.properties"] = index.encode()
    for path, text in read_tree(bundle.folder / "licenses").items():
        entries[f"META-INF/licenses/{name}/{path}"] = text
    entries |= _module_descriptor(f"{modules.name_of(project)}.bundle")

    pom = Pom(
        project.packages["java"],
        name,
        project.version,
        f"Runs {project.name} on a machine that has no Python.",
        project.publishing,
        dependency=jars.project_pom(project),
        has_main_jar=False,
    )
    files = {f"{name}.jar": jars.jar(entries), f"{name}.pom": pom.render()}
    jars.refuse_foreign(out, files)
    return files


def _archive(bundle: Bundle) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path in sorted(filter(Path.is_file, bundle.folder.rglob("*"))):
            # Java checks its copy by the list in the jar, so Python need not do it again.
            if path != bundle.listing:
                entry = zipfile.ZipInfo(path.relative_to(bundle.folder).as_posix())
                archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _module_descriptor(name: str) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory(prefix="opwright-") as scratch:
        listing = jdk.write_sources(Path(scratch, "sources"), modules.declaration(name))
        jdk.run_tool("javac", *jdk.LANGUAGE, "-d", Path(scratch, "classes"), listing)
        return read_tree(Path(scratch, "classes"))
