"""The shared libraries that a bundle carries, and those that it takes from the system."""

import fnmatch
import os
import re
import shutil
import sysconfig
from collections.abc import Mapping, Sequence
from pathlib import Path

from opwright_codegen.bundling import tools
from opwright_codegen.console.diagnostics import UserError

_GLIBC = re.compile(r"(ld-linux.*|ld64|lib(c|m|mvec|dl|rt|pthread|util|resolv|anl))\.so\.\d+")
# Wheels assume these of every Linux, so carrying the interpreter's copies would gain nothing.
_ASSUMED = ("libgcc_s.so.1", "libstdc++.so.6", "libz.so.1")
# Numba tries its thread pools in turn, and the last needs no library.
_OPTIONAL = ("tbbpool.*", "omppool.*")
_FOUND_BY_LDD = re.compile(r"^\t(?:(\S+) => )?(/.+) \(0x\w+\)$", re.MULTILINE)


def to_carry(binaries: Sequence[Path]) -> dict[str, Path]:
    """What these load, directly or not, that another machine may lack. By the name they ask for."""
    printed = tools.run(["ldd", *binaries], "ldd could not list the interpreter's libraries")
    found = {os.path.basename(name or path): path for name, path in _FOUND_BY_LDD.findall(printed)}
    return {
        name: Path(path)
        for name, path in sorted(found.items())
        if not _GLIBC.fullmatch(name) and name not in _ASSUMED
    }


def copy_relocated(binaries: Mapping[Path, Path], libraries: Path) -> None:
    """Copy each value to its key, and make the copy look for libraries in that folder first."""
    for copy, original in binaries.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(original, copy)
        copy.chmod(0o755)
    if strip := shutil.which("strip"):  # A Python that was built from source is mostly symbols.
        tools.run([strip, "--strip-unneeded", *binaries], "strip failed")
    for folder in {x.parent for x in binaries}:
        # An RPATH, unlike a RUNPATH, comes before the host's LD_LIBRARY_PATH.
        setting = ["--force-rpath", "--set-rpath", f"$ORIGIN/{os.path.relpath(libraries, folder)}"]
        _patchelf(*setting, *(x for x in binaries if x.parent == folder))


def system_needs(root: Path) -> str:
    """Such as `glibc 2.34 or later, libstdc++.so.6, libz.so.1`."""
    shared = [x for x in sorted(root.rglob("*.so*")) if _is_elf(x)]
    binaries = [x for x in shared if not any(fnmatch.fnmatch(x.name, y) for y in _OPTIONAL)]
    binaries += (root / "bin").glob("python")
    needed = {os.path.basename(x) for x in _patchelf("--print-needed", *binaries).splitlines()}
    names = sorted(x for x in needed - {x.name for x in shared} if not _GLIBC.fullmatch(x))
    versions = (re.findall(rb"\0GLIBC_2\.(\d+)", x.read_bytes()) for x in binaries)
    minor = max(int(version) for found in versions for version in found)
    return ", ".join([f"glibc 2.{minor} or later", *names])


def _is_elf(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def _patchelf(*arguments: str | Path) -> str:
    # It is installed beside the `opwright` command, which need not be on PATH.
    tool = shutil.which("patchelf", path=sysconfig.get_path("scripts")) or shutil.which("patchelf")
    if tool is None:
        raise UserError("error: patchelf was not found; run `pip install patchelf`")
    return tools.run([tool, *arguments], "patchelf failed")
