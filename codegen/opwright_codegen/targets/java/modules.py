"""Declares the module that each jar is.

No declaration is among the sources, since one on `-sourcepath` would make javac treat the caller's
program as a part of that module.
"""

import posixpath
from collections.abc import Iterable, Sequence

from opwright_codegen.model import Project
from opwright_codegen.targets.java.text import KEYWORDS
from opwright_codegen.views.naming import escape

RUNTIME = "org.opwright.runtime"


def name_of(project: Project) -> str:
    return ".".join(escape(part, KEYWORDS) for part in project.packages["java"].split("."))


def declaration(
    name: str, exported: Iterable[str] = (), requires: Sequence[str] = ()
) -> dict[str, bytes]:
    """`exported` are the paths of the public sources."""
    packages = sorted({posixpath.dirname(path).replace("/", ".") for path in exported})
    lines = [*(f"requires {x}" for x in requires), *(f"exports {x}" for x in packages)]
    body = "".join(f"  {line};\n" for line in lines)
    return {"module-info.java": f"module {name} {{\n{body}}}\n".encode()}
