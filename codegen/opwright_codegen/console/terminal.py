"""How commands word and colour what they print. Only a terminal gets colour."""

import os
import re
import sys
from typing import Literal, TextIO

_CODES = {"red": 31, "green": 32, "yellow": 33}


def paint(text: str, colour: Literal["red", "green", "yellow"], stream: TextIO) -> str:
    if not stream.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return text
    return f"\033[1;{_CODES[colour]}m{text}\033[0m"


def highlight_errors(text: str) -> str:
    """For text that goes to standard error."""
    return re.sub(r"\berror:", lambda match: paint(match[0], "red", sys.stderr), text)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
