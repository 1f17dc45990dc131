import math
import struct
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opwright_runtime._core.arrays import numpy_dtype
from opwright_runtime._worker.failures import op_failure
from opwright_runtime.language import dtypes
from runtime.worker.wire import frame, int32s, node, output, tensor

PAIR = tensor("int32", [2])


@pytest.fixture(scope="module")
def ask(converse):
    def ask(*frames):
        status, answers = converse(*frames)
        assert status == 0
        return answers[-1]

    return ask


def echo(operand):
    nodes = [node("faulty.Misbehave", {"x": operand}, how="")]
    return {"do": "run", "nodes": nodes, "fetch": [output(0)]}


@given(st.data(), st.lists(st.integers(0, 3), max_size=3))
@pytest.mark.parametrize("dtype", dtypes.ALL)
def test_every_dtype_comes_back_unchanged(ask, dtype, data, shape):
    count = math.prod(shape)
    if dtype == "string":
        strings = data.draw(st.lists(st.binary(max_size=4), min_size=count, max_size=count))
        blob = struct.pack(f"<{count}Q", *map(len, strings)) + b"".join(strings)
    else:
        size = count * numpy_dtype(dtype).itemsize
        blob = data.draw(st.binary(min_size=size, max_size=size))
        blob = bytes(byte % 2 for byte in blob) if dtype == "bool" else blob
    assert ask(frame(echo(tensor(dtype, shape)), blob)) == (
        {"values": [tensor(dtype, shape)]},
        [blob],
    )


def test_a_large_tensor_comes_back_unchanged(ask):
    blob = np.arange(1 << 19, dtype="<i4").tobytes()
    assert ask(frame(echo(tensor("int32", [1 << 19])), blob))[1] == [blob]


def test_strings_of_the_highest_rank_come_back_with_a_call(ask):
    (echoing,), blob = echo(tensor("string", [1] * 64))["nodes"], struct.pack("<Q", 1) + b"a"
    assert ask(frame({"do": "call", "node": echoing, "inline": 64}, blob))[1] == [blob]


def test_any_other_byte_is_true(ask):
    assert ask(frame(echo(tensor("bool", [3])), b"\0\1\7"))[1] == [b"\0\1\1"]


def test_a_graph_announces_each_node_but_the_first(converse):
    nodes = [
        node("reach.Split", {"x": PAIR}, 4, count=2),
        node("reach.Concat", {"parts": [output(4, item=1), output(4, item=0), PAIR]}, 9),
    ]
    fetch = [output(9), output(4, item=0), output(9)]
    _, (progress, (_, blobs)) = converse(
        frame({"do": "run", "nodes": nodes, "fetch": fetch}, int32s(5, 6))
    )
    assert progress == ({"running": 9}, [])
    assert blobs == [int32s(6, 5, 5, 6), int32s(5), int32s(6, 5, 5, 6)]


def test_a_repeated_run_reads_its_own_blobs_and_handles(converse):
    nodes = [node("reach.Concat", {"parts": [{"handle": 1}, PAIR]})]
    run = {"do": "run", "nodes": nodes, "fetch": [output(0)]}
    store = {"do": "sync", "store": [tensor("int32", [1], handle=1)]}
    _, answers = converse(
        frame(store, int32s(1)),
        frame(run, int32s(2, 3)),
        frame(store, int32s(4)),
        frame(run, int32s(5, 6)),
        frame(run, int32s(5)),
    )
    assert [answers[1][1], answers[3][1]] == [[int32s(1, 2, 3)], [int32s(4, 5, 6)]]
    assert answers[4][0]["error"]["kind"] == "bad_request"


def test_a_run_drops_each_result_after_its_last_use(ask):
    megabyte = tensor("int32", [1 << 18])
    nodes = [
        node("reach.Concat", {"parts": [output(i - 1) if i else megabyte]}, i) for i in range(40)
    ]
    request = frame({"do": "run", "nodes": nodes, "fetch": [output(39)]}, bytes(1 << 20))
    tracemalloc.start()
    try:
        assert ask(request)[1] == [bytes(1 << 20)]
        assert tracemalloc.get_traced_memory()[1] < 15 << 20
    finally:
        tracemalloc.stop()


def test_a_stored_tensor_outlasts_a_failure_and_goes_when_freed(converse):
    fetch = {"do": "run", "fetch": [{"handle": 7}]}
    failing = node("faulty.Misbehave", {"x": {"handle": 7}}, how="refuse")
    _, answers = converse(
        frame({"do": "call", "node": failing, "store": [PAIR | {"handle": 7}]}, int32s(1, 2)),
        frame(fetch),
        frame(fetch | {"free": [7, 99]}),
    )
    assert answers[0][0]["error"]["message"] == "Misbehave: x will not do"
    assert answers[1][1] == [int32s(1, 2)]
    assert answers[2][0]["error"]["kind"] == "bad_request"


def test_a_call_keeps_its_outputs_and_sends_the_small_ones(converse):
    call = {"do": "call", "node": node("reach.Split", {"x": PAIR}, count=2)}
    _, answers = converse(
        frame(call | {"inline": 3}, int32s(5, 6)),
        frame(call | {"inline": 4}, int32s(7, 8)),
        frame({"do": "run", "fetch": [{"handle": -2}]}),
    )
    kept = [{"dtype": "int32", "shape": [1], "handle": handle} for handle in (-1, -2)]
    assert answers[0] == ({"outputs": [kept]}, [])
    assert answers[1][1] == [int32s(7), int32s(8)]
    assert answers[2][1] == [int32s(6)]


def test_an_opaque_value_stays_behind_its_handle(converse):
    pack = node("reach.Pack", {"x": tensor("float32", [2])})
    pick = node("reach.Pick", {"box": {"handle": -1}, "positions": tensor("int32", [1])})
    _, answers = converse(
        frame({"do": "run", "nodes": [pack], "fetch": [output(0)]}, struct.pack("<2f", 5, 6)),
        frame({"do": "call", "node": pick, "inline": 64}, int32s(1)),
    )
    box = {"opaque": "Box", "bytes": 8, "dtype": "float32", "shape": [2], "handle": -1}
    assert answers[0] == ({"values": [box]}, [])
    assert answers[1][1] == [struct.pack("<f", 6)]


def test_an_opaque_list_is_one_value_and_a_list_output_is_not(ask):
    run = {"do": "run", "nodes": [node("faulty.NewBag")], "fetch": [output(0)]}
    assert ask(frame(run))[0]["values"][0]["opaque"] == "Bag"
    run["nodes"] = [node("reach.Split", {"x": PAIR}, count=2)]
    assert ask(frame(run, int32s(1, 2)))[0]["error"]["kind"] == "bad_request"


def test_an_absent_output_is_null(ask):
    x = tensor("float32", [])
    call = {"do": "call", "node": node("reach.Affine", {"x": x, "scale": x})}
    assert ask(frame(call, bytes(4)))[0]["outputs"][1] is None


def test_a_kernel_writes_to_a_copy(ask):
    increment = {"do": "call", "node": node("faulty.Increment", {"counter": {"handle": 1}})}
    store = frame({"do": "sync", "store": [PAIR | {"handle": 1}]}, int32s(1, 2))
    assert ask(store, frame(increment), frame(increment | {"inline": 8}))[1] == [int32s(2, 3)]


def test_shapes_pass_through_a_graph(ask):
    nodes = [
        node("reach.Fill", {"dims": tensor("int64", [2])}, 1),
        node("reach.Concat", {"parts": [output(1), {"shape": [2, -1]}]}, 2),
        node("reach.Split", {"x": output(2)}, 3, count=2),
        node("reach.RowSum", {"x": {"shape": [-1, 5, 2]}}, 4, axis=1),
        node("faulty.Misbehave", {"x": {"shape": "unknown"}}, 5, how="exit"),
    ]
    header, _ = ask(frame({"do": "shapes", "nodes": nodes}, struct.pack("<2q", 4, 3)))
    assert header["nodes"] == [
        [{"shape": [4, 3]}],
        [{"shape": [6, 3]}],
        [[{"shape": [3, 3]}, {"shape": [3, 3]}]],
        [{"shape": [-1, 2]}],
        [{"shape": "unknown"}],
    ]


@pytest.mark.parametrize("shapes", [([1, 2], [1, 3]), ([2**62], [2**62])])
def test_shapes_that_break_a_rule_or_overflow_are_refused(ask, shapes):
    nodes = [node("reach.Concat", {"parts": [{"shape": shape} for shape in shapes]}, 6)]
    error = ask(frame({"do": "shapes", "nodes": nodes}))[0]["error"]
    assert (error["kind"], error["node"]) == ("invalid_argument", 6)


@pytest.mark.parametrize(
    ("failing", "kind", "message"),
    [
        (node("reach.Split", {"x": PAIR}, count=3), "invalid_argument", "Split: "),
        (node("reach.Pack", {"x": PAIR}), "invalid_argument", "Pack: x "),
        (node("faulty.Unwritten"), "unimplemented", "Unwritten"),
        (
            node("faulty.Misbehave", {"x": PAIR}, how="raise"),
            "kernel",
            "Misbehave: KeyError: 'größer 😀'",
        ),
        (node("faulty.Missing"), "bad_request", "no loaded package 'faulty' has the op"),
        (node("reach.Split", {"y": PAIR}), "bad_request", "Split has no input 'y'"),
        (node("reach.Split", {"x": tensor("int32", [3])}), "bad_request", "8 bytes are no int32"),
        (node("reach.Split", {"x": tensor("int32", [1] * 65)}), "invalid_argument", "a tensor has"),
    ],
)
def test_an_error_has_a_kind_and_a_message(ask, failing, kind, message):
    error = ask(frame({"do": "call", "node": failing}, int32s(1, 2)))[0]["error"]
    assert error["kind"] == kind
    assert error["message"].startswith(message)


@pytest.mark.parametrize("verb", ["run", "shapes", "dtypes"])
def test_a_bad_attr_is_refused_with_the_name_of_its_op(ask, verb):
    nodes = [node("reach.Fill", dtype="string")]
    nodes[0]["inputs"] = {"dims": PAIR if verb == "run" else {"shape": [2]}}
    error = ask(frame({"do": verb, "nodes": nodes}, int32s(1, 2)))[0]["error"]
    assert error["message"] == "Fill: dtype is string, but must be any real dtype"


@pytest.mark.parametrize("verb", ["run", "shapes"])
@pytest.mark.parametrize(
    "failing", [node("reach.Fill", {"dims": []}), node("reach.Concat", {"parts": PAIR})]
)
def test_only_a_list_input_takes_an_array_of_operands(ask, verb, failing):
    error = ask(frame({"do": verb, "nodes": [failing]}, int32s(1, 2)))[0]["error"]
    assert error["kind"] == "bad_request"


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("Affine(x, shift?, scale; limit:float?) -> y, clipped?", None),
        ("Affine(x, scale;) -> y, clipped?", None),
        ("Affine(x, shift, scale; limit:float) -> y, clipped?", None),
        ("Newer(x;) -> y", "it lacks the op Newer"),
        ("Affine(x, scale, bias?;) -> y, clipped?", "its Affine lacks the input bias"),
        ("Affine(x, scale; limit:int?) -> y, clipped?", "its Affine lacks the attr limit:int"),
        ("Affine(x, scale?;) -> y, clipped?", "its Affine requires the input scale"),
        ("Split(x;) -> parts[]", "its Split requires the attr count:int"),
        ("Split(x; count:int) -> parts[], rest", "returns (parts[]), not (parts[], rest)"),
    ],
)
def test_bindings_are_checked_against_the_package(ask, line, problem):
    header, _ = ask(frame({"do": "load", "package": "reach", "ops": line}))
    if problem is None:
        assert header == {}
    else:
        assert header["error"]["kind"] == "incompatible"
        assert problem in header["error"]["message"]


def test_a_missing_package_names_the_cure(ask):
    error = ask(frame({"do": "load", "package": "not_installed", "ops": ""}))[0]["error"]
    assert error["kind"] == "incompatible"
    assert "No module named 'not_installed'" in error["message"]
    assert "OPWRIGHT_PYTHON" in error["message"]


@given(st.lists(st.lists(st.integers(0, 3), max_size=3), min_size=2, max_size=4))
def test_one_header_serves_every_shape(converse, shapes):
    header = echo({"dtype": "int8", "shape_blob": 1, "storage": "blob", "blob": 0})
    sizes = [struct.pack(f"<{len(shape)}Q", *shape) for shape in shapes]
    requests = [frame(header, bytes(math.prod(x)), y) for x, y in zip(shapes, sizes, strict=True)]
    _, answers = converse(*requests)
    assert [reply["values"] for reply, _ in answers] == [[tensor("int8", x)] for x in shapes]


@pytest.mark.parametrize("sizes", [b"\1", bytes(8 * 65), struct.pack("<2Q", 0, 2**64 - 1)])
def test_a_blob_that_is_no_shape_is_refused(ask, sizes):
    reply, _ = ask(
        frame(echo({"dtype": "int8", "shape_blob": 1, "storage": "blob", "blob": 0}), b"", sizes)
    )
    assert reply["error"]["kind"] in ("bad_request", "invalid_argument")


@pytest.mark.parametrize("kind", [ValueError, TypeError, IndexError, NotImplementedError, KeyError])
def test_a_kernels_own_error_names_its_op_once(kind):
    for text in ("no good", "Scale: no good"):
        message = str(op_failure("Scale", kind(text), passes_errors=True))
        assert message.count("Scale:") == 1
        assert "no good" in message
