import functools
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support import ROOT, copy_fixture, opwright, require_tool

HOSTILE = r"""
ops:
  Index:
    summary: "# Starts like a heading, and has a {: .hidden onclick='alert(1)'} list."
    description: |
      # A heading {#stolen .hidden}

      --8<-- "opwright.yaml"

      Costs $5 or $10, while $a<b$ and $\text{<script>alert(2)</script>}$ are formulas.
      An odd $`$<script>alert(3)</script>` pair, x[i](j), and ![a badge](https://example.com/b.svg).
      ![a file](../../../opwright.yaml)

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
