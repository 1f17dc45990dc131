"""Serves a site to this machine, and builds it again when a page is asked for after an edit."""

import sys
import threading
from contextlib import suppress
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.reader import watch
from opwright_codegen.reader.settings import find_project_file
from opwright_codegen.site import Options, build_site
from opwright_codegen.site.sources import MANUAL, manual_files


class _Site:
    def __init__(self, folder: Path, options: Options) -> None:
        self._folder, self._options = folder, options
        self._lock = threading.Lock()
        self._linked: set[Path] = set()  # outside the manual, whether they exist or not
        self._seen: dict[Path, tuple[int, int]] | None = None
        self._error: str | None = None

    def refresh(self) -> str | None:
        """Bring the site up to date, or say what is wrong with its sources."""
        with self._lock:
            if (before := self._snapshot()) != self._seen:
                known, self._error = set(self._linked), None
                try:
                    print(build_site(self._folder, self._options, self._linked), flush=True)
                except (UserError, OSError) as error:
                    self._error = str(error)
                    print(error, file=sys.stderr, flush=True)
                self._seen = watch.stamps(self._linked - known) | before
            return self._error

    def _snapshot(self) -> dict[Path, tuple[int, int]]:
        root = self._folder
        paths = [*manual_files(root, self._options.out), *self._linked]
        ignores = [root / ".gitignore", *(root / MANUAL).rglob(".gitignore")]
        return watch.snapshot(root) | watch.stamps([*paths, *ignores])


def serve(folder: Path, options: Options, port: int) -> None:
    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *arguments: Any) -> None:
            with suppress(ConnectionError):  # the reader has moved on
                super().__init__(*arguments, directory=options.out)

        def do_GET(self) -> None:
            is_page = self.path.partition("?")[0].endswith(("/", ".html"))
            if is_page and (error := site.refresh()):
                self.send_response(500)
                self.send_header("Content-Type", "text/plain; charset=utf-8")
                self.end_headers()
                self.wfile.write(error.encode())
            else:
                super().do_GET()

        def end_headers(self) -> None:
            self.send_header("Cache-Control", "no-store")
            super().end_headers()

        def log_message(self, *_: Any, **__: Any) -> None:
            pass

    find_project_file(folder)
    site = _Site(folder, options)
    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    except OSError as error:
        message = f"cannot serve on port {port} ({error.strerror}); choose another with --port"
        raise UserError(f"error: {message}") from None
    with server:
        site.refresh()
        print(f"Serving on http://127.0.0.1:{server.server_port}/ until Ctrl-C", flush=True)
        server.serve_forever()
