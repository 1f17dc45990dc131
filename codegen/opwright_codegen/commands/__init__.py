"""One module per subcommand, each with `add_arguments(parser)` and `run(options)`."""

import argparse
from collections.abc import Callable, Container


def whole_number(allowed: Container[int], wanted: str) -> Callable[[str], int]:
    """The type of a flag. `wanted` says in words what is allowed."""

    def read(text: str) -> int:
        if not (text.strip().isdecimal() and int(text) in allowed):
            raise argparse.ArgumentTypeError(f"'{text}' is not {wanted}")
        return int(text)

    return read
