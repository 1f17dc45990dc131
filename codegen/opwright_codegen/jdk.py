"""Finds the JDK's tools, and lays out the sources that they take."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from opwright_codegen import pipeline, resources
from opwright_codegen.diagnostics import UserError

# The tools run for seconds, which is too short for the optimising compiler to pay for itself.
QUICK_START = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"]


def find_tool(name: str) -> str | None:
    home = os.environ.get("JAVA_HOME")
    return (shutil.which(name, path=Path(home, "bin")) if home else None) or shutil.which(name)


def run_tool(name: str, *arguments: str | Path) -> None:
    """Run `javac` or `javadoc`. Raises `UserError` with what it printed, if it fails."""
    tool = find_tool(name)
    if tool is None:
        raise UserError(f"error: {name} was not found; install JDK 17 or later, or set JAVA_HOME")
    done = subprocess.run(
        [tool, *QUICK_START, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    if done.returncode:
        raise UserError(f"{done.stdout.rstrip()}\nerror: {name} failed")


def runtime_sources() -> dict[str, bytes]:
    root = resources.JAVA_RUNTIME
    return {x.relative_to(root).as_posix(): x.read_bytes() for x in sorted(root.rglob("*.java"))}


def project_sources(build: pipeline.Build) -> dict[str, bytes]:
    """The Java that the specs give now, whatever has been generated."""
    if "java" not in build.targets:
        raise UserError("error: 'java' is not among the targets in opwright.yaml")
    folder = PurePosixPath(os.path.normpath(build.project.targets["java"].output))
    files = pipeline.render(pipeline.Build(build.project, {"java": build.targets["java"]}))
    return {str(PurePosixPath(path).relative_to(folder)): text for path, text in files.items()}


def write_sources(folder: Path, sources: Mapping[str, bytes]) -> str:
    """Write the files, and return the argument that names them all to a tool."""
    for path, text in sources.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(text)
    return _argument_file(folder.with_suffix(".txt"), (folder / path for path in sources))


def _argument_file(path: Path, files: Iterable[Path]) -> str:
    """A command line has no room for thousands of files."""
    quoted = (os.fsencode(x).replace(b"\\", b"\\\\").replace(b'"', b'\\"') for x in files)
    path.write_bytes(b"".join(b'"%s"\n' % name for name in quoted))
    return f"@{path}"
