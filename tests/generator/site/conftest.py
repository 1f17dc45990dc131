import functools
import importlib.util
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support import ROOT, copy_fixture, opwright, require, require_tool

HOSTILE = r"""
ops:
  Index:
    summary: "# Starts like a heading, and has a {: .hidden onclick='alert(1)'} list."
    description: |
      # A heading {#stolen .hidden}

      --8<-- "opwright.yaml"

      Costs $5 or $10, while $a<b$ and $\text{<script>alert(2)</script>}$ are formulas.
      An odd $`$<script>alert(3)</script>` pair, x[i](j), and ![a badge](https://example.com/b.svg).

      $$
      \frac{e^{x_i}}{\sum_j e^{x_j}}
      $$

      <!-- /tabs -->

      ```
      <b>never closed
    deprecated: Use `index2` or <b>nothing</b>.
    inputs:
      x:
        type: float32
        doc: |
          Either `a | b` or:

          - <img src=x onerror=alert(4)>
          - the second
  readme:
    summary: Is named like a folder's own page.
    gradient: Index
"""


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def host(tmp_path_factory):
    """A folder and its address. Each site is a folder in it, and so under a sub-path."""
    folder = tmp_path_factory.mktemp("host")
    handler = functools.partial(_Quiet, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield folder, f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def _publish(host, name, project, *options):
    folder, address = host
    done = opwright("docs", "--out", folder / name, *options, cwd=project)
    assert not (done.returncode or done.stderr), done.stderr
    return folder / name, f"{address}{name}/"


@pytest.fixture(scope="session")
def library(host):
    return _publish(host, "library", ROOT, "--no-javadoc")


@pytest.fixture(scope="session")
def library_with_javadoc(host):
    require_tool("javadoc")
    return _publish(host, "whole", ROOT, "--url", f"{host[1]}whole")


@pytest.fixture(scope="session")
def awkward(host, tmp_path_factory):
    project = copy_fixture("awkward", tmp_path_factory.mktemp("projects"))
    (project / "opdefs" / "hostile.yaml").write_text(HOSTILE, encoding="utf-8")
    return _publish(host, "awkward", project, "--no-javadoc")


@pytest.fixture(scope="module")
def watched_page(host):
    """One page for all the tests, since each new one costs a second."""
    require(importlib.util.find_spec("playwright"), "playwright is not installed")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)  # a busy machine is slow, not wrong
    problems, own = [], (host[1], host[0].as_uri(), "data:")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=require_tool("chromium"),
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-gpu"],
        )
        page = browser.new_page(
            reduced_motion="reduce", permissions=["clipboard-read", "clipboard-write"]
        )
        page.context.on("request", lambda x: x.url.startswith(own) or problems.append(x.url))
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
    page.set_viewport_size({"width": 1280, "height": 640})
    yield page
    page.evaluate("localStorage.clear()")
    assert problems == []
