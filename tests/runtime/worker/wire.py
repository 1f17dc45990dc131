"""A client's side of docs/protocol.md, written from that page alone."""

import json
import struct

import numpy as np

MARKER = b"\0opwright-worker\n"


def frame(header, *blobs):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    sized = [struct.pack("<Q", len(blob)) + blob for blob in blobs]
    return b"".join([struct.pack("<QQ", len(text), len(blobs)), text, *sized])


def read(stream):
    size, count = struct.unpack("<QQ", stream.read(16))
    header = json.loads(stream.read(size).decode("ascii"))
    return header, [stream.read(*struct.unpack("<Q", stream.read(8))) for _ in range(count)]


def tensor(dtype, shape, blob=0, **more):
    return {"dtype": dtype, "shape": list(shape), "storage": "blob", "blob": blob, **more}


def node(op, inputs=None, number=0, **attrs):
    package, name = op.split(".")
    return {"id": number, "package": package, "op": name, "inputs": inputs or {}, "attrs": attrs}


def output(number, position=0, **more):
    return {"node": number, "output": position, **more}


def int32s(*values):
    return np.array(values, "<i4").tobytes()
