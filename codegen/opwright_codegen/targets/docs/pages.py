"""What the templates see: the index, and a page for each op."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from opwright_codegen.languages.registry import HOST
from opwright_codegen.languages.target import Language, Reference, ShownParameter
from opwright_codegen.model import Argument, Attr, Example, Kernel, Op, Project
from opwright_codegen.targets.docs import tables, text
from opwright_codegen.targets.docs.arguments import argument_list, describe_unchecked
from opwright_codegen.targets.docs.links import Links
from opwright_codegen.targets.docs.mentions import ops_by_function
from opwright_codegen.targets.docs.paths import INDEX, file_stem, page_path, picture_path
from opwright_codegen.targets.docs.pictures.figure import Drawing
from opwright_codegen.views.prose import (
    describe_requirement,
    has_examples,
    split_sections,
    with_mentions,
)
from opwright_runtime.language import dtypes

_BACKENDS = {"numpy": "NumPy", "numba": "Numba", "cupy": "CuPy"}
_LONGEST_INTRODUCTION = 600  # characters
# A paragraph that nothing below it continues.
_OPENING = re.compile(r"(?!\d)(?:\w|`(?!``))(?:(?!```|~~~|\$\$).|\n(?=.))*?[^:\n]\n\n(?=\S)")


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
    namesakes: str = ""
    legend: str = ""


class _Names:
    """What one language calls the ops."""

    def __init__(self, project: Project, language: Language) -> None:
        self.language = language
        self.references: dict[str, Reference] = {
            op.name: found for op in project.ops if (found := language.reference(op))
        }
        self._ops = {op.name for op in project.ops}
        self._owners = {x.short_name: name for name, x in self.references.items()}

    def namesakes(self, op: Op) -> str:
        """A warning, if the op and another have each other's names."""
        title, own = self.language.title, self.references[op.name].short_name
        sentences = []
        if own != op.name and own in self._ops:
            sentences.append(f"{title}'s `{own}` is this op, and not the op {_links([own])}.")
        if own != op.name and (other := self._owners.get(op.name)):
            sentences.append(
                f"{title} calls this op `{own}`. Its `{op.name}` is {_links([other])}."
            )
        return " ".join(sentences)


def ops_by_group(project: Project) -> dict[str, list[Op]]:
    groups = defaultdict(list)
    for op in project.ops:
        groups[op.group].append(op)
    return dict(sorted(groups.items()))


class Pages:
    def __init__(self, project: Project, languages: Mapping[str, Language]) -> None:
        self._project, self._links = project, Links(project)
        self._names = [_Names(project, language) for language in languages.values()]
        host = next((x for x in self._names if x.language is languages.get(HOST)), None)
        self._functions = host.references if host else {}
        self._ops_by_function = ops_by_function(project, self._functions)
        self._ops = {op.name for op in project.ops}
        self._families: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._gradient_of: dict[str, list[str]] = defaultdict(list)
        for op in project.ops:
            if op.family:
                self._families[op.location.file, op.family].append(op.name)
            if op.gradient_op:
                self._gradient_of[op.gradient_op].append(op.name)

    def index(self) -> dict[str, Any]:
        groups, linked = ops_by_group(self._project), self._linker(None, INDEX)
        return {
            "name": text.name(self._project.name),
            "version": text.code(self._project.version),
            "description": text.sentence(linked(self._project.description)),
            "contents": [_group_link(group, "") for group in groups] if len(groups) > 1 else [],
            "groups": {
                text.name(group): tables.table(map(self._index_row, ops))
                for group, ops in groups.items()
            },
            "opaque_types": tables.table(
                {
                    "Type": text.code(x.name),
                    "Python class": text.code(x.python_class.replace(":", ".")),
                    "Description": text.cell(linked(x.doc)),
                }
                for x in self._project.opaque_types.values()
            ),
        }

    def op(self, op: Op, drawing: Drawing | None) -> dict[str, Any]:
        linked = self._linker(op, page_path(op.name))
        introduction, description = _parted(linked(op.description))
        usages = [self._usage(op, names) for names in self._names]
        has_own_examples = has_examples(split_sections(op.description)[1])
        examples_title = "Examples in each language" if has_own_examples else "Examples"
        outputs = [ShownParameter(x.name, x) for x in op.outputs]
        return {
            "name": text.name(op.name),
            "summary": text.sentence(linked(op.summary)),
            "deprecated": op.deprecation and text.quoted("**Deprecated.**", linked(op.deprecation)),
            "introduction": introduction,
            "description": description,
            "picture": drawing
            and {"caption": text.name(drawing.caption), "path": picture_path(op.name)},
            "usages": usages,
            "parameters": argument_list(op, self._parameters(op), linked),
            "outputs": argument_list(op, outputs, linked),
            "examples_title": examples_title if any(x.examples for x in usages) else "",
            "types": tables.types_table(op, linked),
            "requirements": [
                text.inline(linked(describe_requirement(x, text.code))) for x in op.requires
            ],
            "facts": {label: fact for label, fact in self._facts(op) if fact},
        }

    def _parameters(self, op: Op) -> Sequence[ShownParameter]:
        function = self._functions.get(op.name)
        return (
            function.parameters if function else [ShownParameter(x.name, x) for x in op.arguments]
        )

    def _facts(self, op: Op) -> Iterator[tuple[str, str]]:
        yield "Unchecked", describe_unchecked(op)
        yield "Kernels", "; ".join(map(_kernel, op.kernels)) or "none"
        if op.elementwise:
            yield "Elementwise", "its inputs broadcast, and each position is on its own"
        if op.gradient:
            yield "Gradient", _links([op.gradient_op]) if op.gradient_op else text.code(op.gradient)
        yield "Gradient of", _links(self._gradient_of.get(op.name, ()))
        family = self._families.get((op.location.file, op.family or ""), ())
        yield "Family", _links(name for name in family if name != op.name)
        opaque = dict.fromkeys(x.opaque for x in (*op.inputs, *op.outputs) if x.opaque)
        yield "Opaque types", ", ".join(f"[`{x}`](../{INDEX}#opaque-types)" for x in opaque)
        yield "In other libraries", ", ".join(map(text.code, op.other_names))
        yield "Group", _group_link(op.group, f"../{INDEX}")

    def _linker(
        self, op: Op | None, page: str, names: _Names | None = None
    ) -> Callable[[str], str]:
        """Readies the texts of an op, or else of the project, for a page or one language's tab."""
        if op:
            parts: list[Argument | Attr | Example] = [
                *op.inputs,
                *op.attrs,
                *op.outputs,
                *op.examples,
            ]
            texts = [op.description, *(x.doc for x in parts)]
            moved = self._links.mover(op.location.file, page_path(op.name), page, texts)
        else:
            moved = self._links.mover(self._project.location.file, INDEX, page)

        choices = {choice for x in op.attrs for choice in x.one_of} if op else set()

        def mention(written: str) -> str | None:
            if written in self._ops:
                name, reference = written, names.references.get(written) if names else None
                shown = f"`{reference.short_name if reference else name}`"
            else:
                name = self._ops_by_function.get(written.removesuffix("()"), "")
                shown = f"`{written}`"
                if not name or written in choices:
                    return None
            path = page_path(name) if page == INDEX else f"{file_stem(name)}.md"
            return shown if op and name == op.name else f"[{shown}]({path})"

        return lambda markdown: with_mentions(moved(markdown), op, mention)

    def _index_row(self, op: Op) -> dict[str, str]:
        summary = text.inline(" ".join(self._linker(op, INDEX)(op.summary).split()))
        return {
            "Op": f"[{text.name(op.name)}]({page_path(op.name)})",
            "Summary": f"**Deprecated.** {summary}" if op.deprecated else summary,
        }

    def _usage(self, op: Op, names: _Names) -> Usage:
        language, reference = names.language, names.references.get(op.name)
        if reference is None:
            return Usage(language.title, "", "", ())
        linked = self._linker(op, page_path(op.name), names)
        return Usage(
            language.title,
            " · ".join(map(text.code, reference.names)),
            text.fenced(reference.signature, language.lexer),
            [
                Snippet(
                    text.block(linked(x.doc), heading_level=4), text.fenced(source, language.lexer)
                )
                for x in op.examples
                if (source := language.example(op, x))
            ],
            names.namesakes(op),
            reference.legend,
        )


def _parted(description: str) -> tuple[str, str]:
    """What stands above the signature, and the rest, which follows the parameters."""
    introduction = lead = split_sections(description)[0]
    rest = [text.block(description[len(lead) :].lstrip("\n"), heading_level=2)]
    if len(lead) > _LONGEST_INTRODUCTION:
        opening = _OPENING.match(lead[:_LONGEST_INTRODUCTION])
        introduction = opening[0] if opening else ""
        rest[:0] = ["## Description", text.block(lead[len(introduction) :])]
    return text.block(introduction.rstrip()), "\n\n".join(filter(None, rest))


def _kernel(kernel: Kernel) -> str:
    limits = " and ".join(f"`{name}` is {dtypes.describe(x)}" for name, x in kernel.when.items())
    return _BACKENDS[kernel.backend] + (limits and f", where {limits}")


def _links(op_names: Iterable[str]) -> str:
    return ", ".join(f"[{text.name(name)}]({file_stem(name)}.md)" for name in op_names)


def _group_link(group: str, page: str) -> str:
    return f"[{text.name(group)}]({page}#{group.lower().replace('.', '')})"
