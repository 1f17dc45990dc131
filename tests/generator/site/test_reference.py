"""The Markdown reference and its pictures."""

import re
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opwright_codegen import pipeline
from opwright_codegen.console.diagnostics import UserError
from support import FIXTURES, ROOT, write_project

SVG = "{http://www.w3.org/2000/svg}"
SUM = """
ops:
  Sum:
    summary: Adds rows.
    inputs:
      data: {type: any}
      ids: {type: real}
    outputs:
      output: {type: any}
    picture: %s
    examples:
      - args: {data: %s, ids: %s}
        outputs: {output: %s}
"""
FLOW = "{from: data, ids: ids, to: output}"


def reference(folder):
    build = pipeline.load(folder)
    files = pipeline.render(pipeline.Build(build.project, {"docs": build.targets["docs"]}))
    return {path.removeprefix("generated/docs/"): data.decode() for path, data in files.items()}


@pytest.fixture(scope="module")
def reach():
    return reference(FIXTURES / "reach")


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("index.md", "| [RowMax](ops/RowMax.md) | Gives the max along an axis, for $5. |"),
        ("index.md", "## math.rows"),
        ("ops/Concat.md", '- `N >= 1`. Otherwise the call fails with "There is nothing to join."'),
        ("ops/Concat.md", "- **Gradient:** [Split](Split.md)"),
        ("ops/Split.md", "- **Gradient of:** [Concat](Concat.md)"),
        ("ops/Split.md", "- **`count`** · int · `count >= 1`; `n % count == 0`"),
        ("ops/RowSum.md", "- **Family:** [RowMax](RowMax.md)"),
        ("ops/RowSum.md", "- **Kernels:** NumPy"),
        ("ops/IdentityN.md", "> **Deprecated.** Use the inputs themselves."),
        (
            "ops/Affine.md",
            "- **`shift`** · tensor · `T`: any float dtype · [shape](../notation.md) `(*b)`"
            " · optional",
        ),
        ("ops/Fill.md", "- **`dtype`** · dtype · any real dtype · `float32` by default"),
        ("ops/Describe.md", "- **`shapes`** · a list of shape · `[[1, -1], []]` by default"),
        ("ops/Pick.md", "| `type` | float32, float64 | `box` |"),
    ],
)
def test_pages_say_what_the_spec_does(reach, path, line):
    assert line in reach[path].splitlines()


def test_a_page_has_the_languages_of_its_project(tmp_path):
    spec = "ops:\n  Index:\n    summary: Waits.\n    cpp: {skip: true}\n"
    files = reference(write_project(tmp_path, spec, settings="targets: [python, cpp, docs]\n"))
    assert list(files) == ["index.md", "ops/Index-op.md"]
    assert re.findall("### (.*)", files["ops/Index-op.md"]) == ["Python", "C++"]
    assert "This op is not in the C++ API." in files["ops/Index-op.md"]


def cells(svg):
    """Each box's text and colour."""
    root = ElementTree.fromstring(svg)
    texts = {(int(x.get("x")), int(x.get("y"))): x.text for x in root.iter(f"{SVG}text")}
    width, height = int(root.get("width")), int(root.get("height"))
    found = []
    for box in root.iter(f"{SVG}rect"):
        x, y, w, h = (int(box.get(name)) for name in ("x", "y", "width", "height"))
        assert 0 <= x <= width - w
        assert 0 <= y <= height - h
        inside = [text for (i, j), text in texts.items() if x < i < x + w and y < j < y + h]
        found.append(("".join(inside), box.get("fill")))
    return found


def colour_groups(svg):
    groups = {}
    for text, colour in cells(svg):
        groups.setdefault(colour, []).append(text)
    groups.pop(None, None)
    return sorted(groups.values())


@settings(max_examples=20)
@given(st.lists(st.integers(-1, 3), min_size=1, max_size=8))
def test_a_segment_has_one_colour_from_its_rows_to_its_output(tmp_path_factory, ids):
    data, output = [100 + i for i in range(len(ids))], [200, 201, 202]
    spec = SUM % (FLOW, data, ids, output)
    folder = write_project(tmp_path_factory.mktemp("sum"), spec, settings="targets: [docs]\n")
    svg = reference(folder)["pictures/Sum.svg"]
    assert colour_groups(svg) == sorted(
        [
            *(str(row) for row, x in zip(data, ids, strict=True) if x == segment),
            *[str(segment)] * ids.count(segment),
            str(output[segment]),
        ]
        for segment in {0, 1, 2} & set(ids)
    )
    assert svg.count(">left out<") == ids.count(-1) + ids.count(3)


def test_an_opaque_matrix_is_drawn_through_the_op_that_reads_it():
    svg = (ROOT / "generated/docs/pictures/SparseTensorToCSRSparseMatrix.svg").read_text("utf-8")
    # Each entry as COO and in the matrix, then as CSR and in the matrix.
    assert colour_groups(svg) == [
        ["0,0", "1", "1", "0", "1", "1"],
        ["0,2", "2", "2", "2", "2", "2"],
        ["1,1", "3", "3", "1", "3", "3"],
    ]
    assert [text for text, colour in cells(svg) if text and not colour] == ["0", "2", "3"]


def test_strings_in_a_picture_are_text(tmp_path):
    spec = SUM % ("{from: data, to: output, match: value}", '["<a>&", "\\0"]', [0], '["<a>&"]')
    svg = reference(write_project(tmp_path, spec))["pictures/Sum.svg"]
    assert [text for text, _ in cells(svg)] == ["<a>&", r"\x00", "<a>&"]


@pytest.mark.parametrize(
    ("picture", "data", "ids", "message"),
    [
        ("{from: dta, ids: ids, to: output}", [1], [0], "no input 'dta'; did you mean 'data'?"),
        ("{from: data}", [1], [0], "a picture needs 'to'"),
        ("{from: data, to: output, match: colour}", [1], [0], "not position, value or row"),
        ("{from: data, to: output, indices: ids}", [1], [0], "'indices' goes with 'ids'"),
        ("{from: {values: data}, to: output}", [1], [0], "needs 'indices'"),
        ("{from: data, ids: ids, offsets: ids, to: output}", [1], [0], "but not both"),
        ("{from: data, offsets: ids, to: output}", [1], [0, 5], "'ids' must rise from 0 to 1"),
        ("{from: data, indices: ids, ids: ids, to: output}", [1], [4], "'data' does not have"),
        ("{from: {indices: ids, shape: data}, to: output}", [1], [4], "(4,) is outside (1,)"),
        (FLOW, [1, 2], [0], "'ids' must have 2 items, not 1"),
        (FLOW, [1], [0.5], "'ids' must hold integers"),
        (FLOW, [[[1]]], [0], "'data' must have rank 1 or 2, not 3"),
        (FLOW, [1] * 25, [0] * 25, "more than 24 items"),
    ],
)
def test_a_picture_that_cannot_be_drawn_is_one_error(tmp_path, picture, data, ids, message):
    with pytest.raises(UserError) as caught:
        pipeline.load(write_project(tmp_path, SUM % (picture, data, ids, [1])))
    error, count = str(caught.value).splitlines()
    assert error.startswith("opdefs/ops.yaml:9:")
    assert message in error
    assert count == "1 error"
