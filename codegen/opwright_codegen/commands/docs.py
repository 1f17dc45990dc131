"""Build the project's reference and manual as a static site.

Writes site/ from the specs as they are now, with the Markdown in docs/ as the manual, and with the
Javadoc if there is a JDK. A broken link is an error. It replaces only files that it wrote itself.
It needs the `docs` extra: pip install '.[docs]' in a clone of opwright.
"""

import argparse
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from opwright_codegen.commands import whole_number
from opwright_codegen.console.diagnostics import UserError

_EXTRA = ("zensical", "mdit_py_plugins", "math_core", "pygments")
_PORT = whole_number(range(2**16), "a port from 0 to 65535")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--serve", action="store_true", help="preview it; reloading a page shows your edits")
    add("--port", type=_PORT, default=8000, help="for --serve (8000); 0 picks a free one")
    add("--out", type=Path, default=Path("site"), metavar="DIR", help="where to write (site)")
    add("--url", type=_url, help="where it will be published, for its sitemap and its 404 page")
    add("--source-url", type=_url, metavar="URL", help="where this folder's files can be read")
    add("--no-javadoc", action="store_true", help="leave out the Javadoc, which is slow")


def run(options: argparse.Namespace) -> int:
    if not all(map(find_spec, _EXTRA)):
        raise UserError(
            "error: building the site needs the `docs` extra; in a clone of opwright, "
            "run pip install '.[docs]'"
        )
    from opwright_codegen.site import Options, build_site, preview

    settings = Options(
        options.out.resolve(), options.url, options.source_url, not options.no_javadoc
    )
    if options.serve:
        preview.serve(Path.cwd(), settings, options.port)
    else:
        print(build_site(Path.cwd(), settings))
    return 0


def _url(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.netloc:
        raise argparse.ArgumentTypeError(f"'{text}' is not an http or https URL")
    return text.rstrip("/") + "/"
