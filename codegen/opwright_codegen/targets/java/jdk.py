"""Finds the JDK's tools, and lays out the sources that they take."""

import functools
import os
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.pipeline import Build
from opwright_codegen.rendering import resources
from opwright_codegen.rendering.templates import Renderer
from opwright_codegen.writer.trees import read_tree, write_tree

# The tools run for seconds, which is too short for the optimising compiler to pay for itself.
QUICK_START = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"]
# `file.encoding` is that of argument files, which JDK 17 would read in Windows' code page.
ENCODING = ["-encoding", "UTF-8", "-J-Dfile.encoding=UTF-8"]
LANGUAGE = ["--release", "17", *ENCODING]
_INTERNAL = "org/opwright/internal/"


def find_tool(name: str) -> str | None:
    """One of the JDK's programs: that of JAVA_HOME, or else the one on PATH."""
    home = os.environ.get("JAVA_HOME")
    found = [home and shutil.which(name, path=os.path.join(home, "bin")), shutil.which(name)]
    return next((tool for tool in found if tool and _starts(tool)), None)


@functools.cache
def _starts(tool: str) -> bool:
    """macOS has programs of these names even without a JDK, and they only fail."""
    if (Path(tool).resolve().parent.parent / "release").is_file():
        return True  # it lies in a JDK
    try:
        done = subprocess.run([tool, "--version"], stdin=subprocess.DEVNULL, capture_output=True)
    except OSError:
        return False
    return done.returncode == 0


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


def javadoc(
    title: str, sources: Mapping[str, bytes], scratch: Path, *options: str
) -> dict[str, bytes]:
    """The pages of the public classes. `options` must lead to the others that they use."""
    run_tool(
        "javadoc",
        *LANGUAGE,
        *["-quiet", "-notimestamp", "-public", "-docencoding", "UTF-8", "-windowtitle", title],
        *options,
        *["-d", str(scratch / "pages")],
        write_sources(scratch / "public", public(sources)),
    )
    return read_tree(scratch / "pages")


def public(sources: Mapping[str, bytes]) -> dict[str, bytes]:
    return {path: text for path, text in sources.items() if not path.startswith(_INTERNAL)}


def runtime_sources() -> dict[str, bytes]:
    return read_tree(resources.JAVA_RUNTIME, "*.java")


def project_sources(build: Build) -> dict[str, bytes]:
    """The Java that the specs give now, whatever has been generated."""
    renderer = Renderer(build.project, build.project.targets["java"])
    return {file.path: renderer.render(file).encode() for file in build.targets["java"].files()}


def write_sources(folder: Path, sources: Mapping[str, bytes]) -> str:
    """Write the files, and return the argument that names them all to a tool."""
    write_tree(folder, sources)
    return argument_file(folder.with_suffix(".txt"), (folder / path for path in sources))


def argument_file(path: Path, files: Iterable[Path]) -> str:
    """A command line has no room for thousands of files."""
    quoted = (str(x).replace("\\", "\\\\").replace('"', '\\"') for x in files)
    path.write_text("".join(f'"{name}"\n' for name in quoted), "utf-8", "surrogateescape")
    return f"@{path}"
