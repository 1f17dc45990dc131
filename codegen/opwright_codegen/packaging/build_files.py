"""The files from which Hatch builds a new project's wheel, and what Git is to ignore."""

from collections.abc import Sequence
from pathlib import Path

from opwright_codegen.reader.settings import FIRST_VERSION
from opwright_codegen.rendering.templates import render_folder

_GENERATED = "generated/python"
_HOOK = "hatch_build.py"


def packaging_files(
    name: str, modules: Sequence[str], requirements: Sequence[str] = (), version: str | None = None
) -> dict[str, bytes]:
    """`modules` are the kernels' files and folders."""
    if not any(x.startswith("numpy>") for x in requirements):
        requirements = ["numpy>=2.0", *requirements]
    has_src = any("/" in x for x in modules)
    files = render_folder(
        "packaging",
        name=name,
        version=version or FIRST_VERSION,
        requirements=requirements,
        included=[_GENERATED, *modules],
        sources=[_GENERATED, "src"] if has_src else [_GENERATED],
    )
    return files | {_HOOK: Path(__file__).with_name(_HOOK).read_text("utf-8").encode()}
