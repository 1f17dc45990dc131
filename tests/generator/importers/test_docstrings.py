"""All of a docstring reaches the spec, as Markdown, and comes back in `help()`."""

import doctest
import importlib
import inspect
import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from opwright_codegen.importers.python.docstrings import read_docstring
from opwright_codegen.importers.python.markup import markdown
from opwright_codegen.views.formulas import spec_parser
from support import opwright


def read(text):
    def halve():
        pass

    halve.__doc__ = text
    return read_docstring(halve)


GRID = """\
+---+-------+
| a | b     |
+===+===+===+
| 1 | 2 | 3 |
|   +---+---+
|   | 4 | 5 |
+---+---+---+"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            ":func:`~a.b` and `it <https://a.example/(x)>`_.",
            "`a.b` and [it](https://a.example/%28x%29).",
        ),
        ("See it_.\n\n.. _it: https://a.example", "See [it](https://a.example)."),
        (":ref:`Modes <ref-modes>`, lambda_, |x|", "Modes, lambda_, |x|"),
        ("x**2 + y**2, a * b, *args", r"x\*\*2 + y\*\*2, a * b, \*args"),
        ("So::\n\n    a  b\n\nEnd.", "So:\n\n```text\na  b\n```\n\nEnd."),
        (".. math:: a\n   + b", "$$\na\n+ b\n$$"),
        (":math:`a`, 2\\ :math:`b`", "$a$, 2$`b`$"),
        ("Old.\n.. versionadded:: 1.2", "Old.\n\n> **Added in version 1.2.**"),
        (".. deprecated::1.2\n   Use `b`.", "> **Deprecated since version 1.2:** Use `b`."),
        (".. plot::\n   :alt: A line\n\n   draw()", "```python\ndraw()\n```"),
        (".. include:: pyproject.toml", "> **Include:** pyproject.toml"),
        (
            "'a'\n    The first.\nb : int\n    More.",
            "- **'a'**: The first.\n- **b** (*int*): More.",
        ),
        ("== ===\na  b|c\n== ===", "|     |      |\n| --- | ---- |\n| a   | b\\|c |"),
        (
            GRID,
            "| a   | b   |     |\n| --- | --- | --- |\n| 1   | 2   | 3   |\n|     | 4   | 5   |",
        ),
        ("== ==\nab cde f\nxyz\n== ==", "```text\n== ==\nab cde f\nxyz\n== ==\n```"),
        (":doi:`10.1000/a`", "[DOI:10.1000/a](https://doi.org/10.1000/a)"),
        ("doi: 10.1000/a.", "[doi: 10.1000/a](https://doi.org/10.1000/a)."),
        ("So\n>>> 1\n1\n\n>>> 2\n2", "So\n\n```pycon\n>>> 1\n1\n\n>>> 2\n2\n```"),
        ("Modes:\n- a\n- b", "Modes:\n- a\n- b"),
        ("It is a\n- b.", "It is a\n\\- b."),
        ("[0, 1](closed)", r"[0, 1]\(closed)"),
        # Markdown stays Markdown.
        ("```python\na = b_\n```", "```python\na = b_\n```"),
        (r"$\alpha_1 *b$, [it](https://a.example)", r"$\alpha_1 *b$, [it](<https://a.example>)"),
    ],
)
def test_markup(text, expected):
    assert markdown(text) == expected


@pytest.mark.parametrize(
    ("text", "signatures"),
    [
        ("halve(x, axis=-1)\n\nHalves.", ["halve(x, axis=-1)"]),
        ("\n    halve(x,\n          y=(1, 2))\n\n    Halves.\n    ", ["halve(x, y=(1, 2))"]),
        ("halve(x)\n    Halves.", ["halve(x)"]),
        ("y = lib.halve(x) -> float\nHalves.", ["y = lib.halve(x) -> float"]),
        ("halve(x)\nhalve(x, n)\n\nHalves.", ["halve(x)", "halve(x, n)"]),
        ("halve(x) -- Halves.", ["halve(x)"]),
        ("``halve(x)``\n\nHalves.", ["halve(x)"]),
        ("old_name(x[, out])\n\nHalves.", ["old_name(x[, out])"]),
    ],
)
def test_a_signature_is_never_the_summary(text, signatures):
    docstring = read(text)
    assert (docstring.signatures, docstring.summary) == (signatures, "Halves.")


@pytest.mark.parametrize("text", ["log(1 + x)", "Halves (roughly)", "halve(x) is f(x)"])
def test_other_first_lines_are(text):
    assert read(text).summary == text


NUMPYDOC = r"""Measures points, as in [1]_.

.. deprecated:: 2.0
   Prefer `weigh`.

Parameters
----------
points : ndarray, shape (n, 3)
    Corners of x**2.
**options
    Passed along.

Other Parameters
----------------
depth : int
    A keyword among the options.

Returns
-------
size : float
    Their extent.
spare : float, optional
    Only returned if `depth` is given.

Warns
-----
UserWarning
    For flat input.

See Also
--------
weigh, :func:`numpy.ptp` : Relatives,
    both of them.

Algorithm
---------
It sweeps once.

References
----------
.. [1] Some book.

Examples
--------
>>> sorted({2, 1})
[1, 2]
"""
GOOGLE = """Measures points.

Args:
    points (ndarray of shape (n, 3)): Corners,
        in any order.
    depth: A keyword among the options.

Returns:
    float: Their extent.

Yields:
    Nothing whatever.

Rough Algorithm:
    It sweeps once.

Closing words.

Example:
    >>> sorted({2, 1})
    [1, 2]
"""
SPHINX = """Measures points.

:param points: Corners,
    in any order.
:type points: ndarray of shape (n, 3)
:param int depth: A keyword among the options.
:returns: Their extent.
:rtype: float
:raises ValueError: For flat input.
:author: Nobody.

>>> sorted({2, 1})
[1, 2]
"""
MARKUP = {"args", "func", "param", "type", "rtype"}


def test_sections():
    docstring = read(NUMPYDOC)
    assert docstring.parameters["points"].doc == "*ndarray, shape (n, 3)*\n\nCorners of x\\*\\*2."
    assert [x.names for x in docstring.returns] == [["size"], ["spare"]]
    taken = [docstring.parameters[x].doc for x in ("points", "options")]
    text = docstring.prose([*taken, docstring.returns[0].doc], "")
    assert text.startswith("Measures points, as in [[1]](#references).")
    assert "## Other Parameters\n\n- `depth` (*int*): A keyword among the options.\n\n##" in text
    assert "## Other Results\n\n- `spare` (*float, optional*): Only" in text
    assert "- `weigh`, `numpy.ptp`: Relatives, both of them." in text


@pytest.mark.parametrize(
    ("name", "text"), [("numpydoc", NUMPYDOC), ("google", GOOGLE), ("sphinx", SPHINX)]
)
def test_help_keeps_every_word_and_its_doctests_pass(name, text, tmp_path, monkeypatch):
    source = f"def measure(points, **options):\n    {text!r}\n    return 1.0\n"
    (tmp_path / f"in_{name}.py").write_text(source, encoding="utf-8")
    new = f"new_{name}"
    assert not opwright("import", "python", f"in_{name}.py", "--out", new, cwd=tmp_path).returncode
    with (tmp_path / new / "opwright.yaml").open("a", encoding="utf-8") as file:
        file.write("targets: python\n")
    assert not opwright("generate", cwd=tmp_path / new).returncode
    monkeypatch.syspath_prepend(tmp_path / new / "generated/python")
    monkeypatch.syspath_prepend(tmp_path / new)
    shown = inspect.getdoc(importlib.import_module(new).measure)

    assert words(text) - MARKUP <= words(shown)
    assert "shape (n, 3)" in shown
    assert ("x**2" in shown) == ("x**2" in text)
    test = doctest.DocTestParser().get_doctest(shown, {}, name, None, 0)
    assert tuple(doctest.DocTestRunner().run(test)) == (0, 1)


def words(text):
    return set(re.findall(r"[a-z]+", text.lower()))


PIECES = [
    "\n",
    "\n\n",
    "  ",
    "::",
    ".. note::",
    "`",
    "\n```\n",
    ">>> ",
    "[",
    "]",
    "_",
    "*",
    "- ",
    "|",
]
PIECES += ["\n----\n", "\n== ==\n", ":", "Args:", "Returns", "See Also", ":param ", "(", ")", "\\"]


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*PIECES, " {} ", " {} "]), max_size=20))
@example(["Yields:\nArgs:\n    {}"])
@example(["- .. note::{}"])
@example(["```\n:a: {}\n```"])
@example(["Returns\n----\n\\\n\n {}"])
@example(["[a\n{}]:b"])
def test_no_word_of_any_text_is_lost(pieces):
    text = "".join(piece.format(f"word{i}") for i, piece in enumerate(pieces))
    converted = read(f"Start\n\n{text}").prose([], "")
    assert converted.startswith("Start")
    shown = spec_parser().render(converted)
    assert set(re.findall(r"word\d+", text)) <= set(re.findall(r"word\d+", shown))


def test_a_table_with_a_blank_corner_keeps_its_headings():
    table = "== == ==\n   a  b\n== == ==\nx  1  2\n== == =="
    rows = ["|     | a   | b   |", "| --- | --- | --- |", "| x   | 1   | 2   |"]
    assert markdown(table).splitlines() == rows
    assert table in markdown(f">>> show()\n{table}")
