"""What a translation produces: specs as plain data, and an account of what they lack."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from opwright_codegen.console.diagnostics import Diagnostics, Location
from opwright_codegen.reader.fields import MAX_NAME_LENGTH, Reader
from opwright_codegen.reader.nodes import Scalar
from opwright_runtime.language import dtypes

Spec: TypeAlias = dict[str, Any]  # an op, or a part of one, with the keys of docs/specs.md

_NAMES_SHOWN = 5


class UnsupportedError(Exception):
    """An op cannot be imported, for this reason."""


@dataclass
class Draft:
    description: str
    found: int = 0  # how many ops the source has
    ops: dict[str, Spec] = field(default_factory=dict)  # in the source's order
    opaque_types: dict[str, Spec] = field(default_factory=dict)
    version: str | None = None  # the source's, if the project is its next release
    noun: str = "ops"  # what the source calls them
    files: dict[str, bytes] = field(default_factory=dict)  # the kernels, by path in the project
    modules: list[str] = field(default_factory=list)  # the kernels' files and folders, for a wheel
    requirements: list[str] = field(default_factory=list)  # what those need from pip
    notes: list[str] = field(default_factory=list)
    renamed: list[str] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)  # whole ops, with the reason
    # What imported ops lack: by reason, the ops or arguments that it applies to.
    losses: dict[str, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))

    def settings(self) -> Spec:
        """Further keys of the project file, for the ops that there are now."""
        return {}

    def lose(self, subject: str, reason: str) -> None:
        self.losses[reason][subject] = None

    def keep_only(self, is_wanted: Callable[[str], bool]) -> None:
        """Leave the losses of all other subjects out of the report."""
        kept = {why: [x for x in each if is_wanted(x)] for why, each in self.losses.items()}
        self.losses = {why: dict.fromkeys(each) for why, each in kept.items() if each}
        self.renamed.clear()

    def report(self, *, complete: bool) -> Iterator[str]:
        """Unless it is `complete`, a detail that many ops lack names only a few of them."""
        if self.losses:
            yield "Details left out:"
        for reason, subjects in sorted(self.losses.items()):
            shown = list(subjects)[: None if complete else _NAMES_SHOWN]
            more = f" and {len(subjects) - len(shown)} more" if len(shown) < len(subjects) else ""
            yield f"  {reason}"
            yield from (f"    {x}" for x in (shown if complete else [", ".join(shown) + more]))
        if self.renamed:
            yield "Renamed:"
        yield from (f"  {line}" for line in self.renamed)
        if self.skipped:
            yield f"{self.noun.capitalize()} left out:"
        yield from (f"  {name}: {reason}" for name, reason in self.skipped)
        yield from self.notes
        yield f"Imported {len(self.ops)} of {self.found} {self.noun}; {len(self.skipped)} left out."


def present(**fields: Any) -> Spec:
    """The fields that say something."""
    return {key: value for key, value in fields.items() if value}


def is_name(name: str, *, dotted: bool = False) -> bool:
    return Reader(Diagnostics()).name(Scalar(Location(""), name), dotted=dotted) is not None


def require_name(name: str, *, dotted: bool = False) -> str:
    """For the names that become paths, which cannot wait for the reader's check."""
    if not is_name(name, dotted=dotted):
        raise UnsupportedError(
            f"{name[:200]!r} is not a name: an ASCII letter, then letters, digits and underscores, "
            f"{MAX_NAME_LENGTH} at most"
        )
    return name


def dtype_choices(names: Collection[str]) -> str | list[str]:
    short = dtypes.abbreviate(names)
    return short[0] if len(short) == 1 else list(short)


def tidy(text: str) -> str:
    """Drop the spaces at the ends of lines, which YAML's blocks cannot hold."""
    return "\n".join(line.expandtabs(4).rstrip() for line in text.split("\n")).strip("\n")


def summarize(name: str, text: str) -> Spec:
    """Part running text into a `summary`, its first sentence, and a `description`."""
    text = tidy(text).strip()
    end = re.search(r"(?<!\be\.g)(?<!\bi\.e)\.(?=\s+[A-Z`]|\Z)|(?=\n\n|\n *(```|[-*] ))|\Z", text)
    cut = end.end() if end else 0
    summary = " ".join(text[:cut].split()) or f"The {name} op."
    return present(summary=summary, description=text[cut:].lstrip(" ").lstrip("\n"))


def float32(value: float) -> float:
    """The shortest decimal that means the same in single precision: 0.1, not 0.10000000149."""
    with np.errstate(over="ignore"):
        return float(str(np.float32(value)))


def tensor_value(array: np.ndarray[Any, Any], dtype: str) -> Spec:
    """A tensor as a spec writes it."""
    items = array.ravel().tolist()
    if dtype in dtypes.COMPLEX:
        items = [str(item).strip("()") for item in items]
    elif dtype in dtypes.FLOAT and dtype != "float64":
        items = [float32(item) for item in items]
    if not items:
        return {"dtype": dtype, "shape": list(array.shape)}
    return {"data": np.array(items, object).reshape(array.shape).tolist(), "dtype": dtype}
