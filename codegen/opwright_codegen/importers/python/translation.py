"""What every import from Python does, whether into a new package or in place."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from opwright_codegen.importers.draft import Draft, Spec, UnsupportedError, present, summarize
from opwright_codegen.importers.python.docstrings import docstring_of
from opwright_codegen.importers.python.markup import markdown
from opwright_codegen.importers.python.ops import op_of, read_function
from opwright_codegen.importers.python.source_code import Vocabulary

# What both pip and a project file take.
_VERSION = re.compile(
    r"v?\d+(\.\d+)*([-._]?(a|b|c|rc|alpha|beta|pre)[-._]?\d*)?"
    r"([-._]?post[-._]?\d*)?([-._]?dev[-._]?\d*)?(\+[a-z\d]+([-._][a-z\d]+)*)?",
    re.ASCII | re.IGNORECASE,
)


@dataclass
class PythonDraft(Draft):
    noun: str = "functions"
    styles: Counter[str | None] = field(default_factory=Counter)

    def habits(self) -> Spec:
        """The options by which callers notice nothing, also once an op is tightened."""
        return present(
            fallback=True,
            errors="unchanged",
            results="tuple",
            scalars="numpy",
            docstrings="numpydoc" if self.styles["numpy"] > self.styles["google"] else None,
        )


class Translation:
    def __init__(self, draft: PythonDraft, packages: Collection[str]) -> None:
        """Only what the sources of these top-level `packages` spell is written down."""
        self._draft, self._vocabulary = draft, Vocabulary(packages)

    def spec_of(self, value: Callable[..., Any], label: str, kernel: str) -> Spec | None:
        """None, with the reason in the report, if the function cannot be an op."""
        try:
            function = read_function(value, label, self._vocabulary, self._draft)
            spec = op_of(function, kernel, self._draft)
        except UnsupportedError as error:
            self._draft.skipped.append((label, f"{error}; Python callers get the original"))
            return None
        self._draft.styles[function.docstring.style] += bool(function.docstring.parameters)
        return spec

    def describe(self, name: str, module: ModuleType) -> None:
        first = self._vocabulary.redacted(docstring_of(module).partition("\n\n")[0])
        text = markdown(re.sub(r"(?m)^([-=*~#^])\1+$", "", first))
        self._draft.description = summarize(name, text or f"The functions of {name}.")["summary"]

    def set_version(self, version: object) -> None:
        self._draft.version = wheel_version(version)
        if version is not None and not self._draft.version:
            shown = self._vocabulary.redacted(repr(version))
            self._draft.lose(shown, "a `__version__` that no wheel can have; set one yourself")


def wheel_version(version: object) -> str | None:
    """Less a build's own suffix, such as a commit's hash."""
    return str(version).partition("+")[0] if _VERSION.fullmatch(str(version)) else None
