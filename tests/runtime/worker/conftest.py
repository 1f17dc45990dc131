import io
import sys

import pytest

from opwright_runtime._worker.server import serve
from runtime.worker import projects, wire


@pytest.fixture(scope="session")
def served_builds(tmp_path_factory):
    return projects.generate(tmp_path_factory.mktemp("served"), "reach", "faulty")


@pytest.fixture(scope="module")
def converse(served_builds):
    """Gives bytes to a worker in this process, and returns its exit status and its frames."""

    def converse(*frames):
        loads = [wire.frame({"do": "load", "package": x, "ops": ""}) for x in ("reach", "faulty")]
        sink = io.BytesIO()
        replies = io.BufferedWriter(sink)
        status = serve(io.BufferedReader(io.BytesIO(b"".join([*loads, *frames]))), replies)
        written = sink.getvalue()
        stream = io.BytesIO(written.removeprefix(wire.MARKER))
        answers = []
        while stream.tell() < len(written) - len(wire.MARKER):
            answers.append(wire.read(stream))
        assert answers[0][0]["protocols"] == [1]
        assert answers[1:3] == [({}, []), ({}, [])]
        return status, answers[3:]

    def evict():
        return {
            x: sys.modules.pop(x) for x in list(sys.modules) if x.startswith(("reach", "faulty"))
        }

    others = evict()
    with pytest.MonkeyPatch.context() as patch:
        for build in served_builds:
            patch.syspath_prepend(build.project.root)
            patch.syspath_prepend(build.project.folder("python"))
        yield converse
    evict()
    sys.modules.update(others)
