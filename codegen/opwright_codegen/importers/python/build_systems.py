"""What the author's own build must be told, so that its wheel has the generated package."""

import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from opwright_codegen.targets.python.in_place import GENERATED

_TAKE_WHOLE_FOLDERS = {"flit_core", "hatchling", "maturin", "pdm", "poetry", "uv_build"}
_TAKE_WHOLE_FOLDERS |= {"scikit_build_core"}
_LISTS_BY_HAND = re.compile(r"""\bpackages\s*=\s*(?:[\[(]|(?!find)[\w.]+\s*$)""", re.MULTILINE)
_FINDS_SOME = re.compile(r"\binclude\s*=\s*([\[(][^\])]*|.*)")
_SETUPTOOLS_FILES = ("pyproject.toml", "setup.cfg", "setup.py")


class BuildSystem:
    def __init__(self, root: Path, host: str) -> None:
        self._root, self._host = root, host
        self._settings: dict[str, Any] = {}
        with suppress(ValueError):  # The build itself will say what is wrong with it.
            self._settings = tomllib.loads(self._text("pyproject.toml"))
        backend = self._settings.get("build-system", {}).get("build-backend", "setuptools")
        self._backend = str(backend).partition(".")[0]

    @property
    def version(self) -> object:
        return self._settings.get("project", {}).get("version")

    @property
    def refuses_new_folders(self) -> bool:
        """Left to find the package itself, setuptools stops if another folder could be one."""
        texts = "\n".join(map(self._text, _SETUPTOOLS_FILES))
        is_told = re.search(r"\bpackages\s*=|packages\.find|\bpy.modules\b", texts)
        is_built = any(map(self._text, _SETUPTOOLS_FILES))
        return self._backend == "setuptools" and is_built and not is_told

    def advice(self) -> str:
        package = f"{self._host}.{GENERATED}"
        if self._backend in _TAKE_WHOLE_FOLDERS:
            return "Your build needs no change."
        if self._backend == "mesonpy":
            path = self._host.replace(".", "/")
            return (
                f"Your build must list {package}. In the meson.build beside its folder, add:\n"
                f"  install_subdir('{GENERATED}', install_dir: py.get_install_dir() / '{path}')"
            )
        texts = "\n".join(map(self._text, _SETUPTOOLS_FILES))
        if self._backend != "setuptools" or not texts.strip():
            return f"Your build must include {package}, with all that is below it."
        patterns = _FINDS_SOME.findall(texts)
        if _LISTS_BY_HAND.search(texts) or (patterns and not any("*" in x for x in patterns)):
            return (
                f"Your build must list {package} and all the packages below it. Have setuptools "
                f'find them, with include = ["{self._host}", "{self._host}.*"]'
            )
        return "Your build needs no change."

    def _text(self, name: str) -> str:
        file = self._root / name
        return file.read_text("utf-8-sig", "replace") if file.is_file() else ""
