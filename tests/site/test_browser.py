"""The sites of our library and of an awkward project, in Chromium."""

import importlib.util
import re

import pytest

from support import ROOT, require, require_tool

if importlib.util.find_spec("playwright"):
    from playwright.sync_api import expect, sync_playwright


@pytest.fixture(scope="session", autouse=True)
def playwright_is_installed():
    require(importlib.util.find_spec("playwright"), "playwright is not installed")
    expect.set_options(timeout=30_000)  # a busy machine is slow, not wrong


LAPTOP = {"width": 1280, "height": 640}
PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def watched_page(host):
    """One page for all the tests, since each new one costs a second."""
    problems = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=require_tool("chromium"),
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-gpu"],
        )
        page = browser.new_page(
            reduced_motion="reduce", permissions=["clipboard-read", "clipboard-write"]
        )
        page.context.on("request", lambda x: x.url.startswith(host[1]) or problems.append(x.url))
        page.on("console", lambda x: x.type in ("error", "warning") and problems.append(x.text))
        page.on("pageerror", lambda x: problems.append(x))
        page.on("dialog", lambda x: (problems.append(x.message), x.dismiss()))
        page.on("response", lambda x: x.status >= 400 and problems.append(x.url))
        yield page, problems


@pytest.fixture
def page(watched_page):
    """Every test also shows that nothing is logged, fails, pops up or leaves for another host."""
    page, problems = watched_page
    problems.clear()
    page.set_viewport_size(LAPTOP)
    yield page
    page.evaluate("localStorage.clear()")
    assert problems == []


def search(page, query):
    page.locator(".md-search__button").click()
    page.get_by_placeholder("Search").fill(query)
    return page.locator("ol a:not(article a)")


def test_search_opens_an_op_by_its_java_name(page, library):
    page.goto(library[1])
    # In Java, this is the name of the op's second version.
    search(page, "sparseSegmentSumGrad").filter(has_text="sparse_segment_sum_grad_v2").first.click()
    expect(page.locator("h1")).to_contain_text("SparseSegmentSumGradV2")


@pytest.mark.slow
def test_search_finds_an_op_by_its_name_in_each_language(page, library):
    page.goto(library[1])
    for query, op in [
        ("sparse_matrix_nnz", "SparseMatrixNNZ"),
        ("segmentSumV1", "SegmentSum"),
        ("opwright::ops::SparseReorder", "SparseReorder"),
    ]:
        first = search(page, query).first
        expect(first).to_have_attribute("href", re.compile(f"/ops/{op}/"))
        page.keyboard.press("Escape")


def test_tabs_remember_the_language_and_their_code_can_be_copied(page, library):
    page.goto(f"{library[1]}reference/ops/SegmentSum/")
    shown = page.locator(".tabbed-block:visible")
    expect(shown).to_contain_text("def segment_sum(")
    page.locator(".tabbed-labels").get_by_text("C++").click()
    expect(shown).to_contain_text("class SegmentSum {")

    page.locator("article").get_by_role("link", name="SegmentMean", exact=True).click()
    expect(shown).to_contain_text("class SegmentMean {")
    shown.get_by_title("Copy to clipboard").last.click()
    copied = page.evaluate("navigator.clipboard.readText()")
    page_source = (ROOT / "generated/docs/ops/SegmentMean.md").read_text(encoding="utf-8")
    assert "int main()" in copied
    assert f"```cpp\n{copied.strip()}\n```" in page_source


def test_a_phone_never_scrolls_sideways(page, library):
    page.set_viewport_size(PHONE)
    for path in [
        "choosing/",
        "reference/",
        "reference/ops/SparseSegmentSqrtNWithNumSegments/",
    ]:
        page.goto(library[1] + path)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path


@pytest.mark.slow
def test_pictures_follow_the_theme_that_the_reader_chose(page, library):
    page.goto(f"{library[1]}reference/ops/SparseSegmentSum/")
    fills = []
    for _ in range(2):
        text = page.locator("article").evaluate("x => getComputedStyle(x).color")
        expect(page.locator(".picture text").first).to_have_css("fill", text)
        fills.append(text)
        page.locator("label[for^=__palette]:visible").click()
        expect(page.locator("article")).not_to_have_css("color", text)
    assert fills[0] != fills[1]


def test_awkward_text_shows_as_it_was_written(page, awkward):
    page.goto(f"{awkward[1]}reference/ops/String/")
    for text in [
        'Ends a comment with */ and opens one with /* in """triple""" quotes.',
        r"Reads C:\users\new\table when a < b && b > c, or <script>alert(1)</script>.",
        "@deprecated is only a word here, as are {{ 7 * 7 }}, {% raw %} and a}b.",
        "größer, 合計, naïve",
        "a | b",
        "The last character is a backslash \\",
        "A Python keyword | with a bar.",
    ]:
        expect(page.locator("article")).to_contain_text(text)


@pytest.mark.slow
def test_html_is_text_in_search_results_too(page, awkward):
    page.goto(awkward[1])
    expect(search(page, "reads when").filter(has_text="<script>alert(1)</script>")).to_have_count(1)


def test_text_sets_no_attribute_and_includes_no_file(page, awkward):
    page.goto(f"{awkward[1]}reference/ops/Index-op/")
    article = page.locator("article")
    for text in [
        "# Starts like a heading, and has a {: .hidden onclick='alert(1)'} list.",
        "A heading {#stolen .hidden}",
        '--8<-- "opwright.yaml"',
        "Costs $5 or $10",
        "x[i](j)",
        "![a file](../../../opwright.yaml)",
        "<!-- /tabs -->",
        "<b>never closed",
        "Deprecated. Use index2 or <b>nothing</b>.",
        "Either a | b or: • <img src=x onerror=alert(4)> • the second",
    ]:
        expect(article).to_contain_text(text)
    expect(article.locator("script, img, b, .hidden, #stolen, [onclick]")).to_have_count(0)
    expect(article.locator(".tabbed-labels label")).to_have_text(["Python", "Java", "C++"])


def test_formulas_are_drawn(page, awkward):
    page.goto(f"{awkward[1]}reference/ops/Index-op/")
    expect(page.locator("math").first).to_have_text("a<b")
    top, bottom = (x.bounding_box() for x in page.locator("mfrac > *").all())
    assert top["y"] + top["height"] <= bottom["y"]


@pytest.mark.slow
def test_an_op_leads_to_its_javadoc(page, library_with_javadoc):
    page.goto(f"{library_with_javadoc[1]}reference/ops/SparseSegmentSumGradV2/")
    page.locator(".tabbed-labels").get_by_text("Java").click()
    page.get_by_role("link", name="org.opwright.op.sparse.SparseSegmentSumGrad").click()
    expect(page.locator("h1")).to_contain_text("Class SparseSegmentSumGrad<")
    expect(page.locator("link[rel=icon]")).to_have_count(1)
    page.go_back()
    page.locator(".md-tabs").get_by_text("Javadoc").click()
    expect(page.get_by_role("link", name="org.opwright.op.sparse")).to_be_visible()
