"""The files from which Hatch builds a new project's wheel, and what Git is to ignore."""

from collections.abc import Sequence
from pathlib import Path

from opwright_codegen.reader.settings import FIRST_VERSION
from opwright_codegen.rendering import render_folder
from opwright_codegen.target import MARK

_GENERATED = "generated/python"


def packaging_files(
    name: str, modules: Sequence[str], requirements: Sequence[str] = (), version: str | None = None
) -> dict[str, bytes]:
    """`modules` are the kernels' files and folders."""
    has_numpy = any(x.startswith("numpy>") for x in requirements)
    # A build has no opwright, so its hook gets the source, less its docstring.
    privacy = Path(__file__).with_name("private.py").read_text("utf-8").partition('"""\n\n')[2]
    return render_folder(
        "packaging",
        name=name,
        version=version or FIRST_VERSION,
        requirements=[*["numpy>=2.0"] * (not has_numpy), *requirements],
        included=[_GENERATED, *modules],
        sources=[_GENERATED, *["src"] * any("/" in x for x in modules)],
        privacy=privacy,
        mark=MARK,
    )
