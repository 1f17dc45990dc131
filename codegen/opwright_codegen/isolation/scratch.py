"""The temporary folder in which an author's code runs."""

import os
import tempfile
from pathlib import Path

_PATH_VARIABLES = (
    "PATH",
    "PYTHONPATH",
    "LD_LIBRARY_PATH",
    "DYLD_LIBRARY_PATH",
    "OPWRIGHT_CACHE_DIR",
    "NUMBA_CACHE_DIR",
    "CUPY_CACHE_DIR",
    "XDG_CACHE_HOME",
)


class Scratch:
    def __init__(self) -> None:
        _make_variables_absolute()
        self._temporary = tempfile.TemporaryDirectory(
            prefix="opwright-", ignore_cleanup_errors=True
        )
        self.root = Path(self._temporary.name).absolute()  # for our own files
        self.working = self.root / "work"  # for the author's
        self.working.mkdir()

    def close(self) -> None:
        self._temporary.cleanup()


def _make_variables_absolute() -> None:
    """A setting such as `OPWRIGHT_CACHE_DIR=cache` must mean the same in another folder."""
    for name in _PATH_VARIABLES:
        if value := os.environ.get(name):
            paths = value.split(os.pathsep)
            os.environ[name] = os.pathsep.join(
                x if x.startswith("~") else str(Path(x).absolute()) for x in paths
            )
