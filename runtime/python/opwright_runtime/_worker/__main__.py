"""Starts a worker. Its arguments name the workers of other runtimes, and the newest one serves."""

import contextlib
import importlib
import runpy
import sys

from opwright_runtime._worker import REVISION, process


def _newer_worker(names: list[str]) -> str | None:
    newest, highest = None, REVISION
    for name in names:
        # A package that cannot be imported is reported when a client asks for its ops.
        with contextlib.suppress(Exception):
            if (revision := importlib.import_module(name).REVISION) > highest:
                newest, highest = name, revision
    return newest


def main() -> int:
    if newer := _newer_worker(sys.argv[1:]):
        runpy.run_module(newer, run_name="__main__")
        return 0

    # The protocol must be out of reach of anything that prints before the rest is imported.
    requests, replies = process.detach_from_host()

    from opwright_runtime._worker.server import serve

    return serve(requests, replies)


if __name__ == "__main__":
    raise SystemExit(main())
