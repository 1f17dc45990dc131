"""The site of a library that was imported from its docstrings, in Chromium."""

import importlib.util

import pytest

from opwright_codegen.site import Options, build_site
from support import opwright

if importlib.util.find_spec("playwright"):
    from playwright.sync_api import expect

MODULE = '''
def radius(x, scale=1.0, y=None):
    """Give the distance from the origin.

    It is the root of x**2 + y**2, as in [1]_.

    Parameters
    ----------
    x : array_like
        The first coordinate.
    scale : float, optional
        One of these:

        * small
            Below one.
        * large
            Above one.
    y : array_like, optional
        The second coordinate.

    Returns
    -------
    r : ndarray
        The distance.

    See Also
    --------
    half_angle : The other polar coordinate.
    :func:`numpy.hypot`
        The same.

    Notes
    -----
    ===== =======
    Scale Meaning
    ===== =======
    1     Metres
    ===== =======

    References
    ----------
    .. [1] Euclid, Elements, :doi:`10.1000/182`.

    Examples
    --------
    >>> radius(3.0, y=4.0)
    5.0
    """


def half_angle(x, y):
    """Give half of the angle."""
'''


@pytest.fixture(scope="module")
def imported(host, tmp_path_factory):
    folder = tmp_path_factory.mktemp("imported")
    (folder / "polar.py").write_text(MODULE, encoding="utf-8")
    done = opwright("import", "python", "polar.py", "--out", "geom", cwd=folder)
    assert done.returncode == 0, done.stderr
    build_site(folder / "geom", Options(host[0] / "imported", javadoc=False))
    return f"{host[1]}imported/reference/ops/"


def test_the_signature_and_its_parameters_come_before_the_notes(page, imported):
    page.goto(f"{imported}Radius/")
    expect(page.locator(".md-sidebar--secondary a")).to_contain_text(
        ["Usage", "Parameters", "Outputs", "Notes", "References", "Examples"]
    )
    names = page.locator("#parameters + .arguments > li > p:first-child strong")
    expect(names).to_have_text(["x", "scale", "y"])
    assert page.locator("article").inner_text().lower().count("unchecked") == 1


def test_restructured_text_keeps_its_meaning(page, imported):
    page.goto(f"{imported}Radius/")
    article = page.locator("article")
    expect(article).to_contain_text("x**2 + y**2")
    expect(article.locator("td")).to_have_text(["1", "Metres"])
    expect(article.locator(".arguments li li")).to_have_text(
        ["small: Below one.", "large: Above one."]
    )
    expect(article).to_contain_text("numpy.hypot: The same.")
    expect(article.locator("pre", has_text=">>>")).to_contain_text(">>> radius(3.0, y=4.0)")
    expect(article.locator("a[href='https://doi.org/10.1000/182']")).to_be_visible()
    article.get_by_role("link", name="[1]").first.click()
    expect(article.get_by_text("Euclid")).to_be_in_viewport()


def test_a_python_name_under_see_also_is_a_link(page, imported):
    page.goto(f"{imported}Radius/")
    page.locator("article").get_by_role("link", name="half_angle").click()
    expect(page).to_have_url(f"{imported}HalfAngle/")
