"""Maps the files that hold tensors, so that every worker shares one copy."""

import mmap
import os
import stat
import sys
import weakref

from opwright_runtime._worker.failures import RequestError, bad_request, field
from opwright_runtime._worker.frames import Blob

if sys.platform == "win32":
    from opwright_runtime._worker.windows import open_shared as _open
else:

    def _open(path: str) -> int:
        return os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # or a FIFO would never open


# Each mapping holds a descriptor, and kernels need some too. Past this, files are read.
_MAX_MAPPINGS = 384

_mappings: "weakref.WeakSet[mmap.mmap]" = weakref.WeakSet()
_lent: "weakref.WeakSet[mmap.mmap]" = weakref.WeakSet()


class Region:
    """Where a tensor's bytes lie in a file."""

    __slots__ = ("_inode", "_is_lent", "_offset", "_path")

    def __init__(self, tensor: object) -> None:
        self._path, self._offset = field(tensor, "path", str), field(tensor, "offset", int, 0)
        self._inode, self._is_lent = (
            field(tensor, "inode", int, 0),
            field(tensor, "lent", bool, False),
        )
        if self._offset < 0:
            raise bad_request("a tensor's offset must not be negative")

    def read(self, size: int) -> Blob:
        try:
            descriptor = _open(self._path)
            try:
                return self._map(descriptor, size)
            finally:
                os.close(descriptor)
        except (OSError, ValueError) as error:
            message = f"the worker cannot map {self._path}: {error}"
            raise RequestError("unreachable", message, path=self._path) from None

    def _map(self, descriptor: int, size: int) -> Blob:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode) or self._inode % 2**64 not in (0, status.st_ino):
            raise ValueError("it is not the file that the client has")
        if self._offset + size > status.st_size:  # touching the rest would be a SIGBUS
            raise ValueError(f"it has only {status.st_size} bytes")
        if not size:
            return b""
        skipped = self._offset % mmap.ALLOCATIONGRANULARITY
        mapping = mmap.mmap(
            descriptor, skipped + size, access=mmap.ACCESS_READ, offset=self._offset - skipped
        )
        if len(_mappings) >= _MAX_MAPPINGS:
            with mapping:
                return mapping[skipped:]
        _mappings.add(mapping)
        if self._is_lent:
            _lent.add(mapping)
        return memoryview(mapping)[skipped:]


def still_reads_lent_file() -> bool:
    """Whether anything still reads a file that was lent since the last call of this."""
    kept = bool(_lent)
    if kept:
        _lent.clear()
    return kept
