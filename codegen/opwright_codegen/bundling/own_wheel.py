"""Makes a wheel of the part of opwright that kernels need, which is never the generator."""

import json
import re
import zipfile
from collections.abc import Iterable, Sequence
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from opwright_codegen.packaging.hatch_build import Privacy, is_hidden
from opwright_codegen.writer.trees import read_tree

NAME = "opwright"
_RUNTIME = "opwright_runtime"
_LIBRARY = ("opwright", "opwright_kernels")
_IMPORT = re.compile(rb"^\s*(?:from|import) (\w+)", re.MULTILINE)
_REFERENCE = re.compile(rb"""["'](\w+)[\w.]*:\w""")  # the `module:name` of a spec
_WHEEL = b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def normalized(distribution: str) -> str:
    return re.sub(r"[-_.]+", "_", distribution).lower()


def distribution_of(wheel: Path) -> str:
    return normalized(wheel.name.partition("-")[0])


def build(wheels: Sequence[Path], requirements: Sequence[str], scratch: Path) -> Path:
    """It comes from opwright's own wheel if that is among `wheels`, and else from this opwright."""
    own = next((x for x in wheels if distribution_of(x) == NAME), None)
    theirs = list(_sources_in(x for x in wheels if x != own))
    used = _modules_named(_IMPORT, theirs)
    named = used | _modules_named(_REFERENCE, theirs)
    wants_library = own is not None or NAME in requirements or not named.isdisjoint(_LIBRARY)
    packages = [_RUNTIME, *_LIBRARY] if wants_library else [_RUNTIME]
    about, files = _from_wheel(own, packages, scratch) if own else _from_installation(packages)

    used |= _modules_named(_IMPORT, files.values())
    lines = ["Metadata-Version: 2.1", f"Name: {NAME}", f"Version: {about.version}"]
    for requirement in about.requires or ():
        module = normalized(re.split(r"[^\w.-]", requirement)[0])
        if module in used and "extra ==" not in requirement:
            lines.append(f"Requires-Dist: {requirement}")
    info = f"{NAME}-{about.version}.dist-info"
    for path in about.files or ():
        if path.is_relative_to(f"{info}/licenses"):
            files[path.as_posix()] = path.read_binary()
    files[f"{info}/METADATA"] = "\n".join(lines).encode()
    files[f"{info}/WHEEL"] = _WHEEL
    files[f"{info}/RECORD"] = "".join(f"{x},,\n" for x in [*files, f"{info}/RECORD"]).encode()

    wheel = scratch / f"{NAME}-{about.version}-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return wheel


def _sources_in(wheels: Iterable[Path]) -> Iterable[bytes]:
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as archive:
            yield from (archive.read(x) for x in archive.namelist() if x.endswith(".py"))


def _modules_named(pattern: re.Pattern[bytes], sources: Iterable[bytes]) -> set[str]:
    return {name.decode() for text in sources for name in pattern.findall(text)}


def _from_wheel(
    wheel: Path, packages: Sequence[str], scratch: Path
) -> tuple[metadata.Distribution, dict[str, bytes]]:
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(scratch / NAME)
    about = metadata.PathDistribution(next((scratch / NAME).glob("*.dist-info")))
    return about, _modules([scratch / NAME / name for name in packages], filters=False)


def _from_installation(packages: Sequence[str]) -> tuple[metadata.Distribution, dict[str, bytes]]:
    about = metadata.distribution(NAME)
    origin = json.loads(about.read_text("direct_url.json") or "{}")
    folders = [Path(x.origin).parent for x in map(find_spec, packages) if x and x.origin]
    return about, _modules(folders, filters=origin.get("dir_info", {}).get("editable", False))


def _modules(folders: Sequence[Path], *, filters: bool) -> dict[str, bytes]:
    """`filters` leaves out private files, which a checkout may have and a wheel does not."""
    files = {}
    for folder in folders:
        privacy = Privacy(folder)
        for path, data in read_tree(folder, "*.py").items():
            if not (filters and (is_hidden(Path(path)) or privacy.reason(path))):
                files[f"{folder.name}/{path}"] = data
    return files
