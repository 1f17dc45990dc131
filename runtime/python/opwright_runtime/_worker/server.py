"""Answers requests until the stream ends."""

import io
import itertools
import json
import sys
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright_runtime._core.op import Op
from opwright_runtime._worker import frames, tensors
from opwright_runtime._worker.failures import RequestError, bad_request, field
from opwright_runtime._worker.frames import Blob, Frame, Json
from opwright_runtime._worker.inference import infer_shapes
from opwright_runtime._worker.nodes import Link, Node, NodeReader, follow
from opwright_runtime._worker.packages import load_package

PROTOCOLS = [1]
_BROKEN_STREAM = 2


def serve(requests: io.BufferedReader, replies: io.BufferedWriter) -> int:
    """Return the exit status."""
    server = Server(lambda node: frames.write_frame(replies, {"running": node}))
    try:
        replies.write(frames.MARKER)
        frames.write_frame(replies, {"protocols": PROTOCOLS, "python": sys.executable})
        while frame := frames.read_frame(requests):
            frames.write_frame(replies, *server.answer(frame))
            del frame  # an idle worker holds nothing that was fed
    except frames.BrokenStreamError as error:
        print(f"opwright worker: {error}", file=sys.stderr)
        return _BROKEN_STREAM
    except ConnectionError:
        pass  # the host is gone
    return 0


class Server:
    def __init__(self, announce: Callable[[int], None]) -> None:
        """`announce` tells the client the id of a node that is about to run."""
        self._announce = announce
        self._packages: dict[str, dict[str, Op[Any]]] = {}
        self._held: dict[int, Any] = {}
        self._new_handles = itertools.count(-1, -1)
        self._handlers = {
            "sync": lambda *_: {},
            "load": self._load,
            "run": self._run,
            "call": self._call,
            "shapes": self._shapes,
        }

    def answer(self, frame: Frame) -> tuple[Json, list[Blob]]:
        sent: list[Blob] = []
        try:
            return self._answer(frame, sent), sent
        except RequestError as failure:
            return {"error": failure.error}, []
        except MemoryError:
            return {
                "error": {"kind": "out_of_memory", "message": "the worker is out of memory"}
            }, []

    def _answer(self, frame: Frame, sent: list[Blob]) -> Json:
        try:
            request = json.loads(frame.header.decode(errors="surrogateescape"))
        except (ValueError, RecursionError) as error:
            raise bad_request(f"the header is not JSON: {error}") from None
        for handle in field(request, "free", list, []):
            if type(handle) is not int:
                raise bad_request("'free' must list handles")
            self._held.pop(handle, None)
        if frame.blobs is None:
            message = "the worker has no memory for the tensors that it was sent"
            raise RequestError("out_of_memory", message, stored=False)
        self._store(field(request, "store", list, []), frame.blobs)
        handler = self._handlers.get(field(request, "do", str))
        if handler is None:
            raise bad_request(f"'do' must be one of {', '.join(self._handlers)}")
        return handler(request, NodeReader(self._packages, self._held, frame.blobs), sent)

    def _store(self, stored: list[Any], blobs: list[Blob]) -> None:
        # One tensor that NumPy refuses must not cost the client the others.
        failure = None
        for tensor in stored:
            handle = field(tensor, "handle", int)
            if handle <= 0:
                raise bad_request("a stored tensor's handle must be positive")
            try:
                self._held[handle] = tensors.read_tensor(tensor, blobs)
            except RequestError as error:
                failure = error.error
        if failure:
            raise RequestError(**failure)

    def _load(self, request: Json, reader: NodeReader, sent: list[Blob]) -> Json:
        package = field(request, "package", str)
        self._packages[package] = load_package(package, field(request, "ops", str))
        return {}

    def _run(self, request: Json, reader: NodeReader, sent: list[Blob]) -> Json:
        nodes = list(map(reader.node, field(request, "nodes", list, [])))
        fetches = list(map(reader.operand, field(request, "fetch", list, [])))
        operands = itertools.chain(fetches, *map(Node.operands, nodes))
        uses = Counter([x.node for x in operands if type(x) is Link])
        results: dict[int, list[Any]] = {}
        opaque_types = {
            (node.id, position): output.opaque
            for node in nodes
            for position, output in enumerate(node.op.signature.outputs)
            if output.opaque
        }

        def take(operand: Any) -> Any:
            if type(operand) is not Link:
                return operand
            value = follow(operand, results)
            uses[operand.node] -= 1
            if not uses[operand.node]:
                del results[operand.node]
            return value

        for node in nodes:
            if node is not nodes[0]:
                self._announce(node.id)
            results[node.id] = node.run(node.map_inputs(take))
            if not uses[node.id]:
                del results[node.id]

        values: list[Json | None] = []
        for fetch, value in zip(fetches, list(map(take, fetches)), strict=True):
            opaque = opaque_types.get(fetch[:2]) if type(fetch) is Link else None
            if value is None:
                values.append(None)
            elif opaque or not isinstance(value, np.ndarray):
                values.append(self._keep_opaque(value, opaque or type(value).__name__))
            else:
                values.append(tensors.write_tensor(value, sent))
        return {"values": values}

    def _call(self, request: Json, reader: NodeReader, sent: list[Blob]) -> Json:
        node = reader.node(field(request, "node", dict))
        inline = field(request, "inline", int, -1)
        if any(type(operand) is Link for operand in node.operands()):
            raise bad_request("a call has no earlier nodes")

        def keep(value: Any, opaque: str | None) -> Json | None:
            if value is None:
                return None
            if opaque:
                return self._keep_opaque(value, opaque)
            if tensors.fits(value, inline):
                return self._keep(value, tensors.write_tensor(value, sent))
            return self._keep(value, tensors.describe_tensor(value))

        return {
            "outputs": [
                [keep(item, output.opaque) for item in value]
                if output.is_list and value is not None
                else keep(value, output.opaque)
                for output, value in zip(
                    node.op.signature.outputs, node.run(node.inputs), strict=True
                )
            ]
        }

    def _shapes(self, request: Json, reader: NodeReader, sent: list[Blob]) -> Json:
        reader.accepts_shapes = True
        return {"nodes": infer_shapes(list(map(reader.node, field(request, "nodes", list))))}

    def _keep(self, value: Any, description: Json) -> Json:
        description["handle"] = handle = next(self._new_handles)
        self._held[handle] = value
        return description

    def _keep_opaque(self, value: Any, name: str) -> Json:
        return self._keep(value, tensors.describe_opaque(value, name))
