"""Gathers the licences of all that a bundle holds into its `licenses` folder."""

import json
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from importlib import metadata
from pathlib import Path

from opwright_codegen.bundling.interpreter import Layout

_LICENSE_NAME = re.compile(r"licen[cs]e|copying|copyright|notice", re.IGNORECASE)


def gather(layout: Layout, libraries: Sequence[Path]) -> dict[str, bool]:
    """Give the name of each part, and whether it has a licence there."""
    parts = {f"python-{platform.python_version()}": _of_python()}
    for info in sorted(layout.packages.glob("*.dist-info")):
        parts[info.stem] = _of_distribution(info)
    for library in libraries:
        if not library.name.startswith("libpython"):
            parts[library.name] = _of_library(library)
            if not parts[library.name]:
                print(f"warning: found no licence for {library}", file=sys.stderr)
    for part, files in parts.items():
        for name, original in files.items():
            copy = layout.root / "licenses" / part / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(original, copy)
    return {part: bool(files) for part, files in parts.items()}


def _of_python() -> dict[str, Path]:
    return {x.name: x for x in Path(sysconfig.get_path("stdlib")).glob("LICENSE*")}


def _of_distribution(info: Path) -> dict[str, Path]:
    declared = metadata.PathDistribution(info).metadata.get_all("License-File") or []
    files = {x.relative_to(info).as_posix(): x for x in sorted(info.rglob("*")) if x.is_file()}
    return {
        name.removeprefix("licenses/"): path
        for name, path in files.items()
        if _LICENSE_NAME.search(name) or name in declared
    }


def _of_library(library: Path) -> dict[str, Path]:
    """Ask the package manager that installed it."""
    for finder in (_from_conda, _from_dpkg, _from_rpm):
        if files := {x.name: x for x in finder(library) if x.is_file()}:
            return files
    return {}


def _from_conda(library: Path) -> Iterator[Path]:
    for record in Path(sys.base_prefix).glob("conda-meta/*.json"):
        package = json.loads(record.read_bytes())
        if f"lib/{library.name}" in package["files"]:
            yield from Path(package.get("extracted_package_dir", "")).glob("info/licenses/*")


def _from_dpkg(library: Path) -> Iterator[Path]:
    # dpkg may know a file by /lib or by /usr/lib, so it is asked for the last two parts.
    for line in _ask("dpkg-query", "--search", f"*/{library.parent.name}/{library.name}"):
        copyright_file = Path("/usr/share/doc", line.partition(":")[0], "copyright")
        if copyright_file.is_file():
            yield copyright_file
            # It has only the paths of the common licences, and not their text.
            text = copyright_file.read_text("utf-8", "replace")
            yield from map(Path, re.findall(r"/usr/share/common-licenses/[\w.-]*\w", text))


def _from_rpm(library: Path) -> Iterator[Path]:
    return map(Path, _ask("rpm", "--query", "--licensefiles", "--file", str(library)))


def _ask(*command: str) -> list[str]:
    if not shutil.which(command[0]):
        return []
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    return [] if done.returncode else done.stdout.splitlines()
