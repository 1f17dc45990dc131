"""How a generated package serves the author's own, inside which it lies."""

import posixpath
import re
from collections.abc import Callable
from functools import partial

from opwright_codegen.model import Project
from opwright_codegen.targets.python.habits import habit

GENERATED = "_opwright"  # the name that the importer gives it
SERVE = "serve"  # its function that puts the others in place
TOP_GROUP = "core"

_LINES = (
    "from . import {0}  # Added by opwright.  # isort: skip  # noqa",
    f"{{0}}.{SERVE}()  # Added by opwright. Keep it last.",
)
_MARKED = re.compile(rb"(?m)^(from \. import \w+|\w+\.serve\(\)) +# Added by opwright\b.*\n?")
_BOM = b"\xef\xbb\xbf"


def host_package(project: Project) -> str:
    """The author's package. Empty unless the project is in place."""
    return project.python_package.rpartition(".")[0] if habit("in_place", project) else ""


def module_of(host: str, group: str) -> str:
    """A group is the submodule of its name, but a leading `core` is the package itself."""
    first, *rest = group.split(".")
    return ".".join([host, *rest]) if first == TOP_GROUP else f"{host}.{group}"


def group_of(host: str, module: str) -> str:
    below = module.split(".")[host.count(".") + 1 :]
    return ".".join([TOP_GROUP, *below] if below[:1] in ([], [TOP_GROUP]) else below)


def edits(project: Project) -> dict[str, Callable[[bytes], bytes]]:
    if not (host := host_package(project)):
        return {}
    path = posixpath.join(project.targets["python"].output, *host.split("."), "__init__.py")
    return {posixpath.normpath(path): partial(with_marked_lines, package=project.python_package)}


def with_marked_lines(source: bytes, package: str) -> bytes:
    """An `__init__.py` whose last statements have the generated `package` serve it."""
    wanted = [line.format(package.rpartition(".")[2]).encode() for line in _LINES]
    bom, text = (_BOM, source[len(_BOM) :]) if source.startswith(_BOM) else (b"", source)
    # A formatter may have put blank lines around them.
    code = [x for line in text.splitlines() if (x := line.partition(b"#")[0].rstrip())]
    if code[-len(wanted) :] == [line.partition(b"#")[0].rstrip() for line in wanted]:
        return source
    newline = b"\r\n" if b"\r\n" in text else b"\n"
    text = _MARKED.sub(b"", text)
    if text and not text.endswith(b"\n"):
        text += newline
    return bom + text + b"".join(line + newline for line in wanted)
