"""Serves a site to this machine, and builds it again when a page is asked for after an edit."""

import sys
import threading
from contextlib import suppress
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from opwright_codegen import pipeline
from opwright_codegen.diagnostics import UserError
from opwright_codegen.site import Options, build_site
from opwright_codegen.site.sources import manual_files
from opwright_codegen.watch import source_files, stamps


class _Site:
    def __init__(self, folder: Path, options: Options) -> None:
        self._folder, self._options = folder, options
        self._project = pipeline.load(folder).project
        self._lock = threading.Lock()
        self._seen = self._snapshot()
        self._error: str | None = None
        print(build_site(folder, options))

    def refresh(self) -> str | None:
        """Bring the site up to date, or say what is wrong with its sources."""
        with self._lock:
            if (now := self._snapshot()) != self._seen:
                self._seen, self._error = now, None
                try:
                    self._project = pipeline.load(self._folder).project
                    print(build_site(self._folder, self._options), flush=True)
                except (UserError, OSError) as error:
                    self._error = str(error)
                    print(error, file=sys.stderr)
            return self._error

    def _snapshot(self) -> dict[Path, tuple[int, int]]:
        project = self._project
        paths = [project.root / project.location.file, *source_files(project)]
        return stamps([*paths, *manual_files(project, self._options.out)])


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

    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    except OSError as error:
        message = f"cannot serve on port {port} ({error.strerror}); choose another with --port"
        raise UserError(f"error: {message}") from None
    with server:
        site = _Site(folder, options)
        print(f"Serving on http://127.0.0.1:{server.server_port}/ until Ctrl-C", flush=True)
        server.serve_forever()
