"""The site's search, in Chromium."""

import importlib.util

import pytest

from opwright_codegen import pipeline, registry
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
        "github pages": "GitHub Pages",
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
