"""Where the reference's files are, from its folder."""

import re

INDEX = "index.md"
NOTATION = "notation.md"
# Sites take these for a folder's own page, and Windows for devices.
_SPECIAL_FILE = re.compile(r"index|readme|con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)


def file_stem(op_name: str) -> str:
    return f"{op_name}-op" if _SPECIAL_FILE.fullmatch(op_name) else op_name


def page_path(op_name: str) -> str:
    return f"ops/{file_stem(op_name)}.md"


def picture_path(op_name: str) -> str:
    return f"pictures/{file_stem(op_name)}.svg"
