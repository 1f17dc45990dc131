"""What the templates see: the index, and a page for each op."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from opwright_codegen.model import Kernel, Op, Project
from opwright_codegen.target import Language
from opwright_codegen.targets.docs import tables, text
from opwright_codegen.targets.docs.pictures.figure import Drawing
from opwright_runtime._language import dtypes

INDEX = "index.md"
_BACKENDS = {"numpy": "NumPy", "numba": "Numba", "cupy": "CuPy"}
# Sites take these for a folder's own page, and Windows for devices.
_SPECIAL_FILE = re.compile(r"index|readme|con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)


@dataclass(frozen=True)
class Snippet:
    doc: str
    source: str


@dataclass(frozen=True)
class Usage:
    """An op in one language."""

    title: str
    names: str
    signature: str  # empty if the language skips the op
    examples: Sequence[Snippet]


def file_stem(op_name: str) -> str:
    return f"{op_name}-op" if _SPECIAL_FILE.fullmatch(op_name) else op_name


def page_path(op_name: str) -> str:
    return f"ops/{file_stem(op_name)}.md"


def picture_path(op_name: str) -> str:
    return f"pictures/{file_stem(op_name)}.svg"


def ops_by_group(project: Project) -> dict[str, list[Op]]:
    groups = defaultdict(list)
    for op in project.ops:
        groups[op.group].append(op)
    return dict(sorted(groups.items()))


class Pages:
    def __init__(self, project: Project, languages: Sequence[Language]) -> None:
        self._project, self._languages = project, languages
        self._families: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._gradient_of: dict[str, list[str]] = defaultdict(list)
        for op in project.ops:
            if op.family:
                self._families[op.location.file, op.family].append(op.name)
            if op.gradient:
                self._gradient_of[op.gradient].append(op.name)

    def index(self) -> dict[str, Any]:
        groups = ops_by_group(self._project)
        return {
            "name": text.name(self._project.name),
            "version": text.code(self._project.version),
            "description": text.sentence(self._project.description),
            "contents": [_group_link(group, "") for group in groups] if len(groups) > 1 else [],
            "groups": {
                text.name(group): tables.table(map(_index_row, ops))
                for group, ops in groups.items()
            },
            "opaque_types": tables.table(
                {
                    "Type": text.code(x.name),
                    "Python class": text.code(x.python_class.replace(":", ".")),
                    "Description": text.cell(x.doc),
                }
                for x in self._project.opaque_types.values()
            ),
        }

    def op(self, op: Op, drawing: Drawing | None) -> dict[str, Any]:
        sections = {
            "Inputs": tables.arguments_table(op, op.inputs),
            "Attrs": tables.attrs_table(op),
            "Outputs": tables.arguments_table(op, op.outputs),
            "Types": tables.types_table(op),
        }
        return {
            "name": text.name(op.name),
            "summary": text.sentence(op.summary),
            "deprecated": text.inline(op.deprecated or ""),
            "description": text.block(op.description),
            "picture": drawing
            and {"caption": text.name(drawing.caption), "path": picture_path(op.name)},
            "usages": [_usage(language, op) for language in self._languages],
            "tables": {title: table for title, table in sections.items() if table},
            "requirements": [
                text.inline(f"{text.code(x.rule)}. {x.message}".strip()) for x in op.requires
            ],
            "facts": {label: fact for label, fact in self._facts(op) if fact},
        }

    def _facts(self, op: Op) -> Iterator[tuple[str, str]]:
        yield "Kernels", "; ".join(map(_kernel, op.kernels)) or "none"
        if op.gradient:
            is_function = ":" in op.gradient
            yield "Gradient", text.code(op.gradient) if is_function else _links([op.gradient])
        yield "Gradient of", _links(self._gradient_of.get(op.name, ()))
        family = self._families.get((op.location.file, op.family or ""), ())
        yield "Family", _links(name for name in family if name != op.name)
        opaque = dict.fromkeys(x.opaque for x in (*op.inputs, *op.outputs) if x.opaque)
        yield "Opaque types", ", ".join(f"[`{x}`](../{INDEX}#opaque-types)" for x in opaque)
        yield "Group", _group_link(op.group, f"../{INDEX}")


def _index_row(op: Op) -> dict[str, str]:
    summary = text.inline(" ".join(op.summary.split()))
    return {
        "Op": f"[{text.name(op.name)}]({page_path(op.name)})",
        "Summary": f"**Deprecated.** {summary}" if op.deprecated else summary,
    }


def _usage(language: Language, op: Op) -> Usage:
    reference = language.reference(op)
    if reference is None:
        return Usage(language.title, "", "", ())
    sources = [(example, language.example(op, example)) for example in op.examples]
    return Usage(
        language.title,
        " · ".join(map(text.code, reference.names)),
        text.fenced(reference.signature, language.lexer),
        [
            Snippet(text.block(example.doc, heading_level=4), text.fenced(source, language.lexer))
            for example, source in sources
            if source
        ],
    )


def _kernel(kernel: Kernel) -> str:
    limits = " and ".join(f"`{name}` is {dtypes.describe(x)}" for name, x in kernel.when.items())
    return _BACKENDS[kernel.backend] + (limits and f", where {limits}")


def _links(op_names: Iterable[str]) -> str:
    return ", ".join(f"[{text.name(name)}]({file_stem(name)}.md)" for name in op_names)


def _group_link(group: str, page: str) -> str:
    return f"[{text.name(group)}]({page}#{group.lower().replace('.', '')})"
