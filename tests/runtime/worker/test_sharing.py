"""Tensors in files, and results that are offered before they are sent."""

import os

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from runtime.worker.wire import frame, int32s, node, output, tensor


def in_file(path, count, **more):
    return {"dtype": "int32", "shape": [count], "storage": "file", "path": str(path), **more}


def echo(operand):
    nodes = [node("faulty.Misbehave", {"x": operand}, how="")]
    return {"do": "run", "nodes": nodes, "fetch": [output(0)]}


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "tablé"
    path.write_bytes(int32s(*range(20_000)))
    return path


@settings(max_examples=25, derandomize=True, suppress_health_check=list(HealthCheck), deadline=None)
@given(st.lists(st.integers(0, 20_000), min_size=2, max_size=2).map(sorted))
@example([20_000, 20_000])
@example([16_384, 20_000])
def test_a_tensor_is_read_from_any_part_of_a_file(converse, table, ends):
    first, count = ends[0], ends[1] - ends[0]
    stored = in_file(table, count, offset=4 * first, inode=table.stat().st_ino, handle=1)
    _, [(_, blobs)] = converse(frame(echo({"handle": 1}) | {"store": [stored]}))
    assert blobs == [int32s(*range(first, first + count))]


def test_a_file_that_is_missing_short_or_another_is_unreachable(converse, table):
    operands = [
        in_file(table.with_name("missing"), 1),
        in_file(table.parent, 1),
        in_file("nul\0", 1),
        in_file(table, 20_001),
        in_file(table, 1, offset=2**70),
        in_file(table, 1, inode=table.stat().st_ino + 1),
    ]
    if hasattr(os, "mkfifo"):
        os.mkfifo(table.with_name("fifo"))
        operands.append(in_file(table.with_name("fifo"), 1))
    _, answers = converse(*(frame(echo(x)) for x in operands))
    assert [header["error"]["kind"] for header, _ in answers] == ["unreachable"] * len(operands)


def test_the_client_learns_when_a_lent_file_is_still_in_use(converse, table):
    lent = in_file(table, 2, lent=True)
    keep = {
        "do": "run",
        "nodes": [node("faulty.Wrap", {"x": lent})],
        "fetch": [output(0)],
    }
    _, answers = converse(frame(echo(lent)), frame(keep), frame(echo(lent)))
    assert "opaque" in answers[1][0]["values"][0]
    assert [header.get("retained") for header, _ in answers] == [None, True, None]


def test_more_files_than_descriptors_can_be_stored(converse, table):
    stored = [in_file(table, 1, offset=4 * i, handle=i) for i in range(1, 1500)]
    fetch = [{"handle": 1}, {"handle": 1499}]
    _, [(_, blobs)] = converse(frame({"do": "run", "store": stored, "fetch": fetch}))
    assert blobs == [int32s(1), int32s(1499)]


def test_a_large_result_is_sent_only_if_it_is_accepted(converse):
    small, large = (frame(echo(tensor("int32", [n])), int32s(*range(n))) for n in (2, 3))
    configure = frame({"do": "configure", "offer_above": 8})
    status, answers = converse(
        configure, small, large, frame({"accept": False}), large, frame({"accept": True}), large
    )
    _, sent, offer, declined, _, accepted, _ = answers
    assert sent[1] == [int32s(0, 1)]
    assert offer == ({"offer": [12]}, [])
    assert (declined[0]["error"]["kind"], declined[1]) == ("too_large", [])
    assert accepted[1] == [int32s(0, 1, 2)]
    assert status == 2  # the last offer has no answer
