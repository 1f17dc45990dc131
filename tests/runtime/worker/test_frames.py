"""Whatever arrives, the worker answers each whole frame once, or else says why it stops."""

import copy
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opwright_runtime._worker import frames
from runtime.worker.wire import frame, int32s, node, output, tensor

NODES = [
    node("reach.Split", {"x": {"handle": 1}}, 1, count=2),
    node("reach.Concat", {"parts": [output(1, item=0), tensor("int32", [2])]}, 2, axis=0),
    node("reach.Fill", {"dims": tensor("int64", [1], 2)}, 3, value=tensor("int64", [], 2)),
]
STORE = [tensor("int32", [2], handle=1), tensor("string", [1], 1, handle=2)]
REQUESTS = [
    {"do": "run", "free": [3], "store": STORE, "nodes": NODES, "fetch": [output(2), {"handle": 2}]},
    {"do": "call", "store": STORE, "node": NODES[0], "inline": 8},
    {"do": "shapes", "store": STORE, "nodes": NODES},
    {"do": "load", "package": "reach", "ops": "Split(x; count:int) -> parts[]"},
]
BLOBS = int32s(1, 2), struct.pack("<Q", 2) + b"ab", struct.pack("<q", 3)
WHOLE = frame(REQUESTS[0], *BLOBS)
SYNC = frame({"do": "sync"})

JSON = st.recursive(
    st.sampled_from([None, True, -1, 0, 1, 2, 2**63, 0.5, "", "string", "int32", "unknown"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["handle", "node", "output", "item", "shape"]), inner)
    ),
    max_leaves=4,
)


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@pytest.mark.parametrize("request_", REQUESTS)
def test_the_requests_that_are_damaged_below_are_sound(converse, request_):
    status, answers = converse(frame(request_, *BLOBS))
    assert (status, answers[-1][0].get("error")) == (0, None)


@settings(max_examples=400)
@given(st.sampled_from(REQUESTS), st.data())
def test_a_damaged_request_is_answered(converse, request_, data):
    damaged = copy.deepcopy(request_)
    spots = list(places(damaged))
    parent, key = spots[data.draw(st.integers(0, len(spots) - 1))]
    parent[key] = data.draw(JSON)
    status, answers = converse(frame(damaged, *BLOBS), SYNC)
    replies = [header for header, _ in answers if "running" not in header]
    assert (status, len(replies), replies[-1]) == (0, 2, {})
    assert replies[0].get("error", {}).get("kind") != "kernel"


@settings(max_examples=200)
@given(st.integers(0, len(WHOLE) - 1), st.binary(min_size=1, max_size=8))
def test_damaged_bytes_are_answered_or_end_the_worker(converse, at, noise):
    status, answers = converse(WHOLE[:at] + noise + WHOLE[at + len(noise) :])
    assert status == 2 or (status == 0 and answers)


@pytest.mark.parametrize("size", [1, 15, 16, 40, len(WHOLE) - 9, len(WHOLE) - 1])
def test_a_truncated_frame_ends_the_worker(converse, capsys, size):
    assert converse(SYNC, WHOLE[:size]) == (2, [({}, [])])
    assert "cut short" in capsys.readouterr().err


@pytest.mark.parametrize("sizes", [(2**28 + 1, 0), (2, 2**24 + 1)])
def test_a_frame_past_the_limits_ends_the_worker(converse, capsys, sizes):
    assert converse(struct.pack("<QQ", *sizes)) == (2, [])
    assert "past the limits" in capsys.readouterr().err


@pytest.mark.parametrize("header", [b"", b"\xff", b"[]", b"[" * 100_000, b"9" * 5000])
def test_a_header_that_is_no_object_is_a_bad_request(converse, header):
    _, answers = converse(frame(header), SYNC)
    assert answers[0][0]["error"]["kind"] == "bad_request"
    assert answers[1] == ({}, [])


def test_a_blob_without_memory_is_skipped(converse, monkeypatch):
    def no_memory(*_):
        raise MemoryError

    monkeypatch.setattr(frames.np, "empty", no_memory)
    _, answers = converse(frame({"do": "sync"}, bytes(3 << 19), b"more"), SYNC)
    error = answers[0][0]["error"]
    assert (error["kind"], error["stored"], answers[1]) == ("out_of_memory", False, ({}, []))
