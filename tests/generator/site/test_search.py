"""The site's search, in Chromium."""

import importlib.util
import re
from collections import defaultdict
from itertools import repeat

import pytest

from opwright_codegen import pipeline
from opwright_codegen.languages import registry
from support import ROOT

if importlib.util.find_spec("playwright"):
    from playwright.sync_api import expect

FIRST_HITS = """queries => queries.map(query => {
    const box = document.querySelector("[role=combobox]");
    box.value = query;
    box.dispatchEvent(new Event("input"));
    return document.querySelector("[role=option] b")?.textContent;
})"""


def search(page, address, query):
    page.goto(address)
    page.get_by_role("button", name="Search").click()
    page.get_by_role("combobox").fill(query)
    expect(page.get_by_role("option").first).to_be_visible()
    return page.get_by_role("option")


def first_hits(page, library, queries):
    search(page, library[1], "sum")
    return dict(zip(queries, page.evaluate(FIRST_HITS, list(queries)), strict=True))


@pytest.mark.slow
def test_every_name_in_every_language_gives_its_op_first(page, library):
    build = pipeline.load(ROOT)
    wanted = {}
    for op in build.project.ops:
        for language in registry.LANGUAGES:
            reference = build.targets[language].reference(op)
            for name in reference.names if reference else ():
                foreign = name.replace("org.opwright", "org.tensorflow").replace("opwright.", "tf.")
                short = name.replace("::", ".").rpartition(".")[2]
                wanted |= dict.fromkeys(
                    [name, foreign.replace("opwright", "tensorflow"), short], op.name
                )
    # Java gives a class the name of another op. Alone, that name means the op.
    wanted |= {op.name: op.name for op in build.project.ops}
    assert first_hits(page, library, wanted) == wanted


def test_names_as_people_type_them(page, library):
    wanted = {
        "SparseSegmentSum": "SparseSegmentSum",
        "segment_sum": "SegmentSum",
        "segmentSum": "SegmentSumV2",
        "tf.sparse.segment_mean": "SparseSegmentMean",
        " tf.math.segment_mean(data, ids)": "SegmentMean",
        "org.tensorflow.op.math.SegmentSum": "SegmentSumV2",
        "tensorflow::ops::SegmentSum": "SegmentSum",
        "sparse segment sum": "SparseSegmentSum",
        "SPARSEREORDER": "SparseReorder",
        "chol": "SparseMatrixSparseCholesky",
        "group by": "SegmentReduce",
        "average per group": "SegmentReduce",
        "sum per group": "UnsortedSegmentSum",
        "np.bincount": "DenseBincount",
        "F.embedding_bag": "EmbeddingBag",
        "tf.sparse.maximum": "SparseSparseMaximum",
        'df.groupby("key").sum()': "SegmentReduce",
        "pandas.core.groupby.DataFrameGroupBy.quantile": "SegmentQuantile",
        "SegmentMax gradient": "SegmentMax",
        "github pages": "GitHub Pages",
        "install": "Install",
        "getting started": "Getting started",
        "shape rule": "Shapes",
        "jax segment_sum": "UnsortedSegmentSum",
        "scatter_mean": "SegmentReduce",
        "zzzz": None,
    }
    assert first_hits(page, library, wanted) == wanted


@pytest.mark.slow
def test_the_keyboard_opens_a_result(page, library):
    hits = search(page, f"{library[1]}dask/", "sparseSegmentSumGrad")
    expect(hits.first).to_contain_text("Java: tf.sparse.sparseSegmentSumGrad")
    for key in ("ArrowDown", "ArrowDown", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page).to_have_url(f"{library[1]}reference/ops/SparseSegmentSumGrad/")


def test_html_is_text_in_results_too(page, awkward):
    hit = search(page, awkward[1], "starts like a heading").first
    expect(hit).to_contain_text("{: .hidden onclick='alert(1)'}")
    expect(search(page, awkward[1], "onerror").first).to_contain_text("Index")


def calls_in_which_op():
    """Each call in a table of that page, and the op that its row gives for it."""
    text = (ROOT / "docs/choosing.md").read_text(encoding="utf-8")
    for table in re.findall(r"(?m)^\| You call.*\n.*\n((?:\|.*\n)+)", text):
        for row in table.splitlines():
            left, right = row.split("|")[1:3]
            leading = re.match(r" (`[^`]+`(, )?)*", left)[0]
            calls = re.findall(r"`([^`]+)`", leading)
            ops = re.findall(r"`([A-Z]\w+)`", right.partition(";")[0])
            if ops:
                yield from zip(
                    calls, ops if len(ops) == len(calls) else repeat(ops[0]), strict=False
                )


def test_every_call_in_which_op_opens_the_op_that_it_is_given_there(page, library):
    wanted = defaultdict(set)
    for call, op in calls_in_which_op():
        wanted[call].add(op)
    assert wanted["jax.ops.segment_sum"] == {"UnsortedSegmentSum"}
    found = first_hits(page, library, wanted)
    assert {call: op for call, op in found.items() if op not in wanted[call]} == {}


@pytest.mark.slow
def test_one_more_word_hides_no_op(page, library):
    ops = [path.stem for path in (ROOT / "generated/docs/ops").iterdir()]
    words = ("java", "example", "in C++", "unheardof")
    wanted = {f"{op} {word}": op for op in ops for word in words}
    assert first_hits(page, library, wanted) == wanted


def test_a_page_comes_before_a_section_with_its_title(page, library):
    expect(search(page, library[1], "java").first).to_have_attribute("href", f"{library[1]}java/")


def test_a_language_after_a_name_opens_its_tab(page, library):
    search(page, library[1], "segment_reduce java").first.click()
    expect(page).to_have_url(f"{library[1]}reference/ops/SegmentReduce/#java")
    expect(page.locator(".tabbed-block:visible").first).to_contain_text("class SegmentReduce")


def test_a_qualified_name_that_no_op_has_is_said_to_be_missing(page, library):
    search(page, library[1], "torch.segment_sum")
    expect(page.locator(".search [role=status]")).to_contain_text(
        "No op is called torch.segment_sum."
    )
    page.get_by_role("combobox").fill("tf.math.segment_sum")
    expect(page.locator(".search [role=status]")).to_be_empty()


@pytest.mark.slow
def test_an_index_that_fails_to_load_is_tried_again(page, library):
    page.goto(library[1])
    page.route("**/opwright/index.js", lambda route: route.fulfill(body=""), times=4)
    page.get_by_role("button", name="Search").click()
    page.get_by_role("combobox").fill("SetSize")
    expect(page.locator(".search [role=status]")).to_contain_text("Loading")
    expect(page.locator(".search [role=status]")).to_contain_text("could not be loaded")
    page.keyboard.press("Enter")
    expect(page.get_by_role("option").first).to_contain_text("SetSize")
