"""The sites of our library and of an awkward project, in Chromium."""

import importlib.util
import io
from xml.etree import ElementTree

import pytest

from support import ROOT

if importlib.util.find_spec("playwright"):
    from playwright.sync_api import expect

PHONE = {"width": 360, "height": 740}


def test_tabs_remember_the_language_and_their_code_can_be_copied(page, library):
    page.goto(f"{library[1]}reference/ops/SegmentSum/")
    shown = page.locator(".tabbed-block:visible")
    expect(shown).to_contain_text(["def segment_sum(", "import opwright"])
    page.locator(".tabbed-labels").get_by_text("C++").first.click()
    expect(shown).to_contain_text(["class SegmentSum {", "int main()"])

    page.locator("article").get_by_role("link", name="SegmentMean", exact=True).click()
    expect(shown).to_contain_text(["class SegmentMean {", "int main()"])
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


def test_text_sets_no_attribute_and_includes_no_file(page, awkward):
    page.goto(f"{awkward[1]}reference/ops/Index-op/")
    article = page.locator("article")
    for text in [
        "# Starts like a heading, and has a {: .hidden onclick='alert(1)'} list.",
        "A heading {#stolen .hidden}",
        '--8<-- "opwright.yaml"',
        "Costs $5 or $10",
        "x[i](j)",
        "<!-- /tabs -->",
        "<b>never closed",
        "Deprecated. Use index2 or <b>nothing</b>.",
        "Either a | b or: <img src=x onerror=alert(4)> the second",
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
    page.locator(".tabbed-labels").get_by_text("Java").first.click()
    page.get_by_role("link", name="org.opwright.op.sparse.SparseSegmentSumGrad").click()
    expect(page.locator("h1")).to_contain_text("Class SparseSegmentSumGrad<")
    expect(page.locator("link[rel=icon]")).to_have_count(1)
    expect(page.locator(".block").first).to_contain_text("This is the op SparseSegmentSumGradV2.")
    page.locator(".block").get_by_role("link", name="SparseSegmentSumGradV1", exact=True).click()
    # Its spec recommends `SparseSegmentSumGradV2`, which is no class.
    page.locator(".block").get_by_role(
        "link", name="SparseSegmentSumGrad", exact=True
    ).first.click()
    page.get_by_role("link", name="The op SparseSegmentSumGradV2").click()
    expect(page.locator("article h1")).to_contain_text("SparseSegmentSumGradV2")
    page.locator(".md-tabs").get_by_text("Javadoc").click()
    expect(page.get_by_role("link", name="org.opwright.op.sparse")).to_be_visible()
    page.get_by_role("link", name="opwright docs").click()
    expect(page).to_have_url(f"{library_with_javadoc[1]}index.html")


@pytest.mark.slow
def test_a_site_opened_from_disk_has_links_and_a_search(page, library):
    page.goto((library[0] / "index.html").as_uri())
    page.locator(".md-tabs").get_by_text("Ops").click()
    page.locator("article").get_by_role("link", name="SetSize").click()
    expect(page.locator("h1")).to_contain_text("SetSize")
    page.wait_for_load_state()
    page.keyboard.press("/")
    page.keyboard.type("segment_sum")
    page.get_by_role("option").first.click()
    expect(page).to_have_url((library[0] / "reference/ops/SegmentSum/index.html").as_uri())


@pytest.mark.slow
def test_a_page_says_what_the_picture_and_the_names_leave_out(page, library):
    for op, part, text in [
        ("SparseMatrixAdd", ".picture", "beta = -1"),
        ("DenseToDenseSetOperation", ".picture", "set_operation = intersection"),
        ("SparseConcat", "article", 'N >= 2. Otherwise the call fails with "'),
        (
            "SegmentSum",
            "article",
            "Java calls this op SegmentSumV1. Its SegmentSum is SegmentSumV2",
        ),
        ("SegmentSum", "article", "TensorLike is an array, a nested list or a scalar."),
        ("SparseSegmentSumGradV2", ".tabbed-block:visible >> nth=0", "U stands for Tidx"),
        ("SegmentSumV2", "article", "Java's SegmentSum is this op, and not the op SegmentSum."),
    ]:
        page.goto(f"{library[1]}reference/ops/{op}/")
        expect(page.locator(part)).to_contain_text(text)
    expect(page.locator("p", has_text="is this op").locator("a")).to_have_count(1)


SMALLEST_TEXT = """svg => Math.min(...[...svg.querySelectorAll("text")].map(
    x => parseFloat(getComputedStyle(x).fontSize) * x.getScreenCTM().a))"""


@pytest.mark.slow
def test_a_phone_shows_the_widest_pictures_whole_and_legible(page, library):
    page.set_viewport_size({"width": 390, "height": 740})
    pictures = (ROOT / "generated/docs/pictures").iterdir()
    by_width = sorted(pictures, key=lambda x: int(ElementTree.parse(x).getroot().get("width")))
    for picture in by_width[-3:]:
        page.goto(f"{library[1]}reference/ops/{picture.stem}/")
        svg = page.locator(".picture svg")
        assert svg.evaluate(SMALLEST_TEXT) >= 10.5, picture.stem
        assert svg.bounding_box()["width"] <= 390 - 2 * 15, picture.stem


@pytest.mark.slow
def test_the_copy_button_covers_no_code(page, library):
    page.set_viewport_size(PHONE)
    page.goto(f"{library[1]}reference/ops/SparseMatrixAdd/")
    block = page.locator(".tabbed-block .highlight").first
    code, button = block.locator("code"), block.get_by_title("Copy to clipboard")
    assert code.bounding_box()["x"] + code.bounding_box()["width"] <= button.bounding_box()["x"]
    assert code.evaluate("x => x.scrollWidth <= x.clientWidth")


@pytest.mark.slow
def test_the_speed_chart_follows_the_theme_that_the_reader_chose(page, library):
    image = pytest.importorskip("PIL.Image")
    page.goto(f"{library[1]}performance/")
    shades = []
    for _ in range(2):
        chart = image.open(io.BytesIO(page.locator("article img").first.screenshot())).convert("L")
        title = chart.crop((0, 0, chart.width, 30))
        shades.append((title.getpixel((0, 0)) > 128, *(x > 128 for x in title.getextrema())))
        page.locator("label[for^=__palette]:visible").click()
    # The background, the darkest point and the lightest: the title stands out on both.
    assert shades == [(True, False, True), (False, False, True)]


CAN_BE_SEEN = """() => {
    const focused = document.activeElement;
    const shown = x => x.checkVisibility({opacityProperty: true, visibilityProperty: true});
    const inside = box => box.width > 1 && box.right > 0 && box.left < innerWidth;
    const labels = document.querySelectorAll(
        focused.name == "__palette" ? "[for^=__palette]" : `[for="${focused.id}"]`);
    return [focused, ...labels].some(x => shown(x) && inside(x.getBoundingClientRect()));
}"""


@pytest.mark.parametrize(
    "path", ["reference/ops/SetSize/", pytest.param("dask/", marks=pytest.mark.slow)]
)
def test_tab_stops_only_at_what_can_be_seen(page, library, path):
    page.set_viewport_size(PHONE)
    page.goto(library[1] + path)
    for _ in range(14):
        page.keyboard.press("Tab")
        page.wait_for_function(CAN_BE_SEEN)
    page.get_by_role("button", name="Menu").press("Enter")
    expect(page.locator(".md-sidebar--primary a.md-nav__link--active").first).to_be_in_viewport()


def test_a_shape_leads_to_its_notation_and_a_long_dtype_rule_is_a_table(page, library):
    page.goto(f"{library[1]}reference/ops/SegmentReduce/")
    cases = page.locator("#outputs + .arguments tbody tr")
    expect(cases.last).to_contain_text("Otherwise")
    assert cases.count() > 2
    page.locator(".arguments").get_by_role("link", name="shape").first.click()
    expect(page.locator("h1")).to_contain_text("How to read a shape")


@pytest.mark.slow
def test_the_addresses_of_merged_pages_keep_working(page, library):
    for old, new in [
        ("standalone/", "files/#a-package-that-stands-alone"),
        ("scipy/#csrmatrix", "formats/#csrmatrix"),
        ("examples/#pictures", "testing/#pictures"),
    ]:
        page.goto(library[1] + old)
        expect(page).to_have_url(library[1] + new)
        expect(page.locator(":target")).to_be_in_viewport()
