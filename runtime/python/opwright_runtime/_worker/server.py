"""Answers requests until the stream ends."""

import io
import itertools
import json
import sys
from typing import Any

import numpy as np

from opwright_runtime._worker import REVISION, files, frames, tensors
from opwright_runtime._worker.failures import RequestError, bad_request, field
from opwright_runtime._worker.frames import Blob, Frame, Json
from opwright_runtime._worker.graphs import Plan, infer_dtypes, infer_shapes
from opwright_runtime._worker.nodes import Node, ServedOp
from opwright_runtime._worker.operands import Items, Sources, parse_single
from opwright_runtime._worker.packages import load_package
from opwright_runtime._worker.progress import Progress

PROTOCOLS = [1]
_BROKEN_STREAM = 2
_PLANNED_BYTES = 1 << 20  # of the headers whose plans are kept


def serve(requests: io.BufferedReader, replies: io.BufferedWriter) -> int:
    """Return the exit status."""
    server = Server(Progress(requests, replies))
    try:
        replies.write(frames.MARKER)
        greeting = {"protocols": PROTOCOLS, "revision": REVISION, "python": sys.executable}
        frames.write_frame(replies, greeting)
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
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._offer_above = -1  # never
        self._packages: dict[str, dict[str, ServedOp]] = {}
        self._held: dict[int, Any] = {}
        self._new_handles = itertools.count(-1, -1)
        self._plans: dict[bytes, Plan] = {}  # a graph's runs repeat a header, whatever their shapes
        self._planned_bytes = 0

    def answer(self, frame: Frame) -> tuple[Json, list[Blob]]:
        sent: list[Blob] = []
        try:
            with self._progress:
                reply = self._answer(frame, sent)
        except RequestError as failure:
            reply, sent = {"error": failure.error}, []
        except MemoryError:
            error = {"kind": "out_of_memory", "message": "the worker is out of memory"}
            reply, sent = {"error": error}, []
        if files.still_reads_lent_file():
            reply["retained"] = True
        return reply, sent

    def _answer(self, frame: Frame, sent: list[Blob]) -> Json:
        if frame.blobs is not None and (plan := self._plans.get(frame.header)):
            return self._run(plan, Sources(self._held, frame.blobs, {}), sent)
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
        if "store" in request:
            self._store(field(request, "store", list), frame.blobs)

        sources = Sources(self._held, frame.blobs, {})
        match field(request, "do", str):
            case "call":
                return self._call(request, sources, sent)
            case "run":
                return self._run(self._plan(request, frame.header), sources, sent)
            case "shapes":
                return {"nodes": infer_shapes(self._nodes(request), sources)}
            case "dtypes":
                return {"nodes": infer_dtypes(self._nodes(request), sources)}
            case "load":
                self._load(request)
                return {}
            case "configure":
                self._offer_above = field(request, "offer_above", int, -1)
                if field(request, "preparing", bool, False):
                    self._progress.announce_preparation()
                return {}
            case "sync":
                return {}
        raise bad_request("'do' must be call, run, shapes, dtypes, load, configure or sync")

    def _store(self, stored: list[Any], blobs: list[Blob]) -> None:
        # One tensor that NumPy refuses must not cost the client the others.
        failure = None
        for tensor in stored:
            handle = field(tensor, "handle", int)
            if handle <= 0:
                raise bad_request("a stored tensor's handle must be positive")
            try:
                self._held[handle] = tensors.Layout(tensor).read(blobs)
            except RequestError as error:
                failure = error.error
        if failure:
            raise RequestError(**failure)

    def _load(self, request: Json) -> None:
        package = field(request, "package", str)
        ops = load_package(package, field(request, "ops", str), field(request, "version", str, ""))
        self._packages[package] = {name: ServedOp(op) for name, op in ops.items()}

    def _nodes(self, request: Json) -> list[Node]:
        return [Node(node, self._packages) for node in field(request, "nodes", list, [])]

    def _plan(self, request: Json, header: bytes) -> Plan:
        fetches = list(map(parse_single, field(request, "fetch", list, [])))
        plan = Plan(self._nodes(request), fetches)
        repeatable = request.get("nodes") and not request.get("free") and not request.get("store")
        if repeatable and len(header) <= _PLANNED_BYTES:
            if self._planned_bytes + len(header) > _PLANNED_BYTES:
                self._plans, self._planned_bytes = {}, 0
            self._plans[header] = plan
            self._planned_bytes += len(header)
        return plan

    def _run(self, plan: Plan, sources: Sources, sent: list[Blob]) -> Json:
        kept: list[int] = []
        fetched = plan.run(sources, self._progress.running)
        values = [self._describe(value, opaque, sent, kept) for value, opaque in fetched]
        size = sum(map(len, sent))
        if 0 <= self._offer_above < size and not self._progress.is_accepted(list(map(len, sent))):
            for handle in kept:
                del self._held[handle]
            raise RequestError("too_large", f"the client declined a result of {size} bytes")
        return {"values": values}

    def _describe(self, value: Any, opaque: str | None, sent: list[Blob], kept: list[int]) -> Any:
        """Send a fetched tensor, or keep an opaque value."""
        if not opaque and isinstance(value, np.ndarray):
            return tensors.write_tensor(value, sent)
        if value is None:
            return None
        if type(value) is Items:
            return [self._describe(item, opaque, sent, kept) for item in value]
        description = self._keep_opaque(value, opaque or type(value).__name__)
        kept.append(description["handle"])
        return description

    def _call(self, request: Json, sources: Sources, sent: list[Blob]) -> Json:
        node = Node(field(request, "node", dict), self._packages)
        inline = field(request, "inline", int, -1)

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
                for output, value in zip(node.op.signature.outputs, node.run(sources), strict=True)
            ]
        }

    def _keep(self, value: Any, description: Json) -> Json:
        description["handle"] = handle = next(self._new_handles)
        self._held[handle] = value
        return description

    def _keep_opaque(self, value: Any, name: str) -> Json:
        return self._keep(value, tensors.describe_opaque(value, name))
