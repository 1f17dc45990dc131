"""Keeps compiled code on disk.

Numba's own cache misses an edit to a function in another file, and one damaged entry fails every
later process. Here each entry is one checksummed file, in a folder that is named after all the
primitives' sources. Whatever goes wrong, the result is a miss.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import shutil
import sys
import time
import uuid
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import caching, compiler, serialize

# Read on import, so that an edit while the process lives does not rename the code that it loaded.
_SOURCE_DIGESTS = [
    hashlib.sha256(source.read_bytes()).digest()
    for source in sorted(Path(__file__).parent.parent.rglob("[!.#]*.py"))
]
# A bundle comes with compiled code, in a second cache that is only read.
_SHIPPED = Path(sys.prefix, "share", "opwright")
_DIGEST_BYTES = hashlib.sha256().digest_size
_KEPT_FOLDERS = 12
_KEPT_SECONDS = 30 * 24 * 3600
# Numba's settings that change the code that it generates, apart from the choice of CPU.
_SETTINGS = ("BOUNDSCHECK", "OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT")


def cache_root() -> Path:
    """Return the folder that holds the caches of all versions."""
    if chosen := os.environ.get("OPWRIGHT_CACHE_DIR"):
        return Path(chosen)
    base = numba.config.CACHE_DIR or os.environ.get("XDG_CACHE_HOME")
    return Path(base or os.path.expanduser("~/.cache"), "opwright")


@functools.cache
def cache_folder() -> Path:
    """Return the folder for these sources and this toolchain."""
    versions = (sys.version, numba.__version__, llvmlite.__version__, np.__version__)
    settings = [getattr(numba.config, name) for name in _SETTINGS]
    digest = hashlib.sha256(repr((versions, settings, _SOURCE_DIGESTS)).encode())
    folder = cache_root().absolute() / f"kernels-{digest.hexdigest()[:24]}"
    with contextlib.suppress(OSError):
        os.utime(folder)  # Marks it as in use.
    return folder


def _remove_stale_folders(current: Path) -> None:
    others = [path for path in current.parent.glob("kernels-" + "[0-9a-f]" * 24) if path != current]
    last_used = {path: path.stat().st_mtime for path in others}
    for rank, path in enumerate(sorted(others, key=last_used.__getitem__, reverse=True), 1):
        if rank >= _KEPT_FOLDERS or last_used[path] < time.time() - _KEPT_SECONDS:
            shutil.rmtree(path, ignore_errors=True)


def _read(path: Path) -> bytes | None:
    try:
        content = path.read_bytes()
    except OSError:
        return None
    checksum, payload = content[:_DIGEST_BYTES], content[_DIGEST_BYTES:]
    return payload if checksum == _checksum(path, payload) else None


def _write(path: Path, content: bytes) -> None:
    if not path.parent.is_dir():
        path.parent.mkdir(parents=True, exist_ok=True)
        _remove_stale_folders(path.parent)
    partial = path.with_name(f"{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


class DiskCache(caching.NullCache):  # type: ignore[misc]
    """The compiled forms of one function, as Numba's dispatcher asks for them."""

    def __init__(self, function: Any) -> None:
        # A family's own compiled loops are not among the sources that name the folder.
        source = hashlib.sha256(Path(function.__code__.co_filename).read_bytes()).hexdigest()
        self._name = (function.__module__, function.__qualname__, source)

    def _path(self, signature: Any, codegen: Any) -> Path:
        key = repr((self._name, str(signature), codegen.magic_tuple()))
        return cache_folder() / hashlib.sha256(key.encode()).hexdigest()[:32]

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        with contextlib.suppress(OSError):
            own = self._path(signature, context.codegen())
            if payload := _read(own) or _read(_SHIPPED / own.parent.name / own.name):
                return compiler.CompileResult._rebuild(context, *pickle.loads(payload))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # It holds addresses of this process.
            return
        payload = serialize.dumps(result._reduce())
        with contextlib.suppress(OSError):
            path = self._path(signature, result.codegen)
            _write(path, _checksum(path, payload) + payload)


def _checksum(path: Path, payload: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + payload).digest()
