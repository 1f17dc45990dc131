"""Reads and writes frames."""

import io
import json
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

MARKER = b"\0opwright-worker\n"
MAX_HEADER_SIZE = 1 << 28
MAX_BLOBS = 1 << 24

Blob: TypeAlias = bytes | memoryview
Json: TypeAlias = dict[str, Any]

_PREFIX = struct.Struct("<QQ")
_SIZE = struct.Struct("<Q")
_CHUNK = 1 << 20
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class BrokenStreamError(Exception):
    """The start of the next frame cannot be found."""


class Frame(NamedTuple):
    header: bytes
    blobs: list[Blob] | None  # None if there was no memory for them


def read_frame(stream: io.BufferedReader) -> Frame | None:
    """Return None if the stream ends before the frame starts."""
    prefix = stream.read(_PREFIX.size)
    if not prefix:
        return None
    if len(prefix) < _PREFIX.size:
        raise _cut_short(_PREFIX.size, len(prefix))
    header_size, count = _PREFIX.unpack(prefix)
    if header_size > MAX_HEADER_SIZE or count > MAX_BLOBS:
        raise BrokenStreamError(
            f"a frame with a header of {header_size} bytes and {count} blobs is past the limits"
        )
    header = _read(stream, header_size)
    blobs: list[Blob] | None = []
    for _ in range(count):
        (size,) = _SIZE.unpack(_read(stream, _SIZE.size))
        if blobs is not None and size <= _CHUNK:
            blobs.append(_read(stream, size))
        elif blobs is not None and (blob := _read_large_blob(stream, size)) is not None:
            blobs.append(blob)
        else:
            blobs = None
            for start in range(0, size, _CHUNK):
                _read(stream, min(_CHUNK, size - start))
    return Frame(header, blobs)


def write_frame(stream: io.BufferedWriter, header: Json, blobs: Sequence[Blob] = ()) -> None:
    text = _encode(header).encode()
    stream.write(_PREFIX.pack(len(text), len(blobs)) + text)
    for blob in blobs:
        stream.write(_SIZE.pack(len(blob)))
        stream.write(blob)
    stream.flush()


def _read(stream: io.BufferedReader, size: int) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise _cut_short(size, len(data))
    return data


def _read_large_blob(stream: io.BufferedReader, size: int) -> Blob | None:
    try:
        # NumPy asks for huge pages, and touches none before the bytes arrive.
        blob = np.empty(size, np.uint8).data
    except (MemoryError, ValueError):
        return None
    if (received := stream.readinto(blob)) < size:
        raise _cut_short(size, received)
    return blob.toreadonly()


def _cut_short(size: int, received: int) -> BrokenStreamError:
    return BrokenStreamError(f"a frame was cut short: {received} of {size} bytes arrived")
