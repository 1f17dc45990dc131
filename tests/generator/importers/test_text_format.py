import math
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.importers import text_format
from opwright_codegen.importers.text_format import Enum

SCHEMA = {"text": str, "data": bytes, "count": int, "ratio": float, "flag": bool, "any": None}
SCHEMA |= {"colour": Enum(("RED", "GREEN")), "counts": [int]}
SCHEMA["child"] = [SCHEMA]


def parse(text, unknown=None):
    found = [] if unknown is None else unknown
    return text_format.parse(text, "f.pbtxt", SCHEMA, lambda *field: found.append(field))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# nothing", {}),
        ("count: -0x10, ratio: 1e-3f; flag: t", {"count": -16, "ratio": 1e-3, "flag": True}),
        ("count: 010 ratio: -inf colour: 1", {"count": 8, "ratio": -math.inf, "colour": "GREEN"}),
        ("counts: [1, 2] counts: 3 counts: []", {"counts": [1, 2, 3]}),
        ("child {} child: <count: 1> child: [{}]", {"child": [{}, {"count": 1}, {}]}),
        (r"""text: "a\"#" 'b\'' "\303" "\251\u00e9\U0001F331" """, {"text": "a\"#b'éé🌱"}),
        (r'data: "\0\xff\n"', {"data": b"\0\xff\n"}),
        ("text: <<END\r\n a\\n\r\nENDS\r\nEND count: 1", {"text": " a\\n\nENDS", "count": 1}),
        ("text: <<END\nEND", {"text": ""}),
    ],
)
def test_spellings(text, expected):
    assert parse(text) == expected


@pytest.mark.parametrize(
    ("text", "line", "problem"),
    [
        ("child {\n  child {\n  }\n", 1, "the file ends before the '}'"),
        ("child {\n}\n}", 3, "expected the name of a field, but found '}'"),
        ("child {\n>", 2, "expected the name of a field"),
        ('\ntext: "open\n"', 2, "this string does not end on its line"),
        ("\ntext: <<END\nwords\n END", 2, "no line closes this <<END block"),
        ("text: <<END\none\ntwo\nEND\ncount: 1.5", 5, "expected an int, but found '1.5'"),
        ("count: 18446744073709551616", 1, "expected an int"),
        ("count: " + "9" * 5000, 1, "at most 200 characters"),
        ("\ncount:\n", 2, "found the end of the file"),
        ("count 1", 1, "expected ':' or '{' after 'count'"),
        ("count: 1\ncount: 1", 2, "'count' is given twice"),
        ("counts: [1\n2]", 2, "expected ',' or ']'"),
        ("child: 3", 1, "expected '{'"),
        ("text { }", 1, "expected a string"),
        ("colour: GREN", 1, "did you mean 'GREEN'?"),
        ("\ncolor: 1", 2, "did you mean 'colour'?"),
        (r'text: "\q"', 1, "invalid escape"),
        (r'data: "\777"', 1, "invalid escape"),
        ('text: "\\377"\n\ncount: 1', 1, "not UTF-8"),
        ("child {" * 100_000, 1, "nest at most 64 deep"),
        ("any: [{" * 100_000, 1, "nest at most 64 deep"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_damage_has_its_line(text, line, problem):
    with pytest.raises(UserError, match=f"^f.pbtxt:{line}: error: .*{re.escape(problem)}"):
        parse(text)


def test_an_unknown_field_is_passed_over_and_reported():
    unknown = []
    assert parse('\nnewer { a: [1, 2] b { c: "}" } }\ncount: 1', unknown)["count"] == 1
    assert unknown == [("newer", "f.pbtxt:2")]


def test_files_are_utf8_and_bounded(tmp_path, monkeypatch):
    path = tmp_path / "f.pbtxt"
    path.write_bytes(b'\xef\xbb\xbfcount: 1\ntext: "\xff"')
    with pytest.raises(UserError, match=r"f\.pbtxt:2: error: .*UTF-8"):
        text_format.read_file(path, SCHEMA, print)
    monkeypatch.setattr(text_format, "MAX_BYTES", 8)
    with pytest.raises(UserError, match="a file may have at most"):
        text_format.read_file(path, SCHEMA, print)


@given(st.binary(), st.integers(-(2**63), 2**64 - 1), st.floats(allow_nan=False))
def test_values_survive(data, count, ratio):
    text = f"data: {repr(data)[1:]} count: {count} ratio: {ratio}"
    assert parse(text) == {"data": data, "count": count, "ratio": ratio}
