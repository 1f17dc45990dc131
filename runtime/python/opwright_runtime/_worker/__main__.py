"""Takes the protocol out of reach of anything that prints, and only then imports the rest."""

from opwright_runtime._worker import process


def main() -> int:
    requests, replies = process.detach_from_host()

    from opwright_runtime._worker.server import serve

    return serve(requests, replies)


if __name__ == "__main__":
    raise SystemExit(main())
