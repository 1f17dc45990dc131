"""The text of an op's docstring, in Google's style or numpydoc's."""

import re
import textwrap
from collections.abc import Callable, Sequence

from opwright_codegen.model import Argument, Attr, Op, plain_value
from opwright_codegen.targets.python.examples import Program
from opwright_codegen.targets.python.parameters import Parameter, argument_name, is_required
from opwright_codegen.targets.python.text import INDENT, WIDTH, hanging, indented, literal
from opwright_codegen.views.prose import (
    FENCED,
    describe_requirements,
    describe_type,
    describe_values,
    has_examples,
    refill,
    split_sections,
    split_type_line,
    with_mentions,
)
from opwright_runtime.language import dtypes

_ENTRY_WIDTH = WIDTH - 2 * len(INDENT)
OUT_DOC = "Where to write the result, which is then returned."
# Markdown that would only be in the way in a terminal. Code and formulas stay as they are.
_NOISE = re.compile(
    FENCED
    + r"""
    | (?P<ticks>`+) [^`]+ (?P=ticks) | \$\$? [^$]+ \$\$?
    | \\(?P<escaped>[-*_`#>~&(=+.)\[\]])
    | \[(?P<citation>\[[\w.-]+\])\]\(\#[\w-]+\)
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_HAS_BLOCKS = re.compile(r"\n(\n|[-*] |\d+\. )|^(- |```)")


class Docstring:
    """Shared by an op's functions, which differ only in their parameters. In Google's style."""

    _PARAMETERS = "Args"

    def __init__(
        self, op: Op, programs: Sequence[Program], mention: Callable[[str], str | None]
    ) -> None:
        self._op, self._mention = op, mention
        self._entries: dict[tuple[str, Argument | Attr], str] = {}
        lead, sections = split_sections(op.description)
        description = refill(self._prose(lead), WIDTH - len(INDENT))
        deprecation = op.deprecation and f"Deprecated: {self._prose(op.deprecation)}"
        self._head = [self._prose(op.summary), description, deprecation]
        docs = [self._prose(example.doc) for example in op.examples]
        conditions = [hanging(text, _ENTRY_WIDTH) for text in describe_requirements(op)]
        returns = "\n".join(self._entry(argument_name(x), x) for x in op.outputs)
        is_shown = docs and not has_examples(sections)  # they would repeat the author's own
        examples = "\n\n".join(self._examples(docs, programs)) if is_shown else ""
        own = [(self._prose(title), self._prose(body)) for title, body in sections]
        bodies: dict[str, list[str]] = {}  # an author's section may have the title of one of ours
        for title, body in [*self._opening(conditions, returns), *own, ("Examples", examples)]:
            if body:
                bodies.setdefault(title, []).append(body)
        self._tail = [self._section(title, "\n\n".join(x)) for title, x in bodies.items()]

    def text(self, parameters: Sequence[Parameter], raw: bool) -> str:
        entries = [
            self._entry(x.kind.stars + x.name, x.argument)
            if x.argument
            else self._format(x.name, self._usual("ndarray, optional"), OUT_DOC)
            for x in parameters
        ]
        if raw:
            entries.append(self._format("name", self._usual("str, optional"), "Ignored."))
        parts = [*self._head, self._section(self._PARAMETERS, "\n".join(entries)), *self._tail]
        return "\n\n".join(filter(None, parts))

    def _prose(self, markdown: str) -> str:
        return _NOISE.sub(_plain, with_mentions(markdown, self._op, self._mention))

    def _entry(self, name: str, argument: Argument | Attr) -> str:
        if (name, argument) not in self._entries:
            written, doc = map(self._prose, split_type_line(argument.doc))
            known = [] if written and argument.loose else self._facts(argument)
            facts = "; ".join(filter(None, [*known, describe_values(argument)]))
            doc = doc if written or _HAS_BLOCKS.search(doc) else doc.replace("\n", " ")
            gap = "\n\n" if "\n" in doc else " "
            text = gap.join(filter(None, [doc, facts and f"({facts})"]))
            kind = written or self._usual(_kind(self._op, argument))
            self._entries[name, argument] = self._format(name, kind, text)
        return self._entries[name, argument]

    def _facts(self, argument: Argument | Attr) -> list[str]:
        if isinstance(argument, Argument):
            if argument.loose:
                return []
            kind = describe_type(self._op, argument)
            variable = self._op.variable(argument)
            shape = f"shape `{argument.shape}`" if argument.shape else ""
            present = f"only if `{argument.present_if}`" if argument.present_if else ""
            return [f"{variable.name}: {kind}" if variable else kind, shape, present]
        if argument.type != "dtype":
            return [f"one of {list(argument.one_of)}"] if argument.one_of else []
        implied = self._op.role(argument) == "checked"
        return [dtypes.describe(argument.dtypes), "only checked, if given" if implied else ""]

    def _usual(self, kind: str) -> str:
        """This style leaves a type to the annotation, unless the author has worded it."""
        return ""

    def _format(self, name: str, kind: str, text: str) -> str:
        head = f"{name} ({kind})" if kind else name
        gap = "\n" if _HAS_BLOCKS.match(text) else " "
        return hanging(f"{head}:{gap}{text}".rstrip(), _ENTRY_WIDTH)

    def _section(self, title: str, body: str) -> str:
        return body and indented(f"{title}:\n{body}")

    def _opening(self, conditions: Sequence[str], returns: str) -> list[tuple[str, str]]:
        """The sections that follow the parameters, each with its title."""
        return [("Requires", "\n".join(conditions)), ("Returns", returns)]

    def _examples(self, docs: Sequence[str], programs: Sequence[Program]) -> list[str]:
        return [
            "".join(f"# {line}".rstrip() + "\n" for line in doc.splitlines()) + program.body
            for doc, program in zip(docs, programs, strict=True)
        ]


class _Numpydoc(Docstring):
    _PARAMETERS = "Parameters"

    def _usual(self, kind: str) -> str:
        return kind

    def _format(self, name: str, kind: str, text: str) -> str:
        body = hanging(text, _ENTRY_WIDTH, indent="")
        return indented(f"{name} : {kind}\n{body}".rstrip())

    def _section(self, title: str, body: str) -> str:
        return body and "\n".join([title, "-" * len(title), body])

    def _opening(self, conditions: Sequence[str], returns: str) -> list[tuple[str, str]]:
        listed = "\n".join(f"- {condition}" for condition in conditions)
        return [("Returns", returns), ("Notes", listed and f"Requires:\n\n{listed}")]

    def _examples(self, docs: Sequence[str], programs: Sequence[Program]) -> list[str]:
        imports = sorted({line for program in programs for line in program.imports.splitlines()})
        blocks = [_prompted(imports)]
        for doc, program in zip(docs, programs, strict=True):
            blocks += filter(None, [doc, _prompted(program.body.splitlines())])
        return blocks


def _kind(op: Op, argument: Argument | Attr) -> str:
    if isinstance(argument, Attr):
        kind = {"string": "str", "value": "object"}.get(argument.type, argument.type)
    else:
        made = "object" if argument.loose else "ndarray"
        kind = argument.opaque or (made if argument in op.outputs else "array_like")
    if argument.is_list:
        one = f"{kind} or " if isinstance(argument, Attr) and argument.single else ""
        kind = f"{one}sequence of {kind}"
    if argument.default is not None:
        return f"{kind}, default {literal(plain_value(argument.default))}"
    return kind if is_required(op, argument) else f"{kind}, optional"


def _plain(match: re.Match[str]) -> str:
    """A doctest loses its fence, which `doctest` would take for a line of output."""
    first, *lines = match[0].split("\n")
    language = first.lstrip().lstrip("`~")
    if match["fence"] and language in ("pycon", "text") and lines and ">" not in first:
        code = "\n".join(lines[:-1] if match["fence"] in lines[-1] else lines)
        return code if language == "pycon" else textwrap.indent(code, INDENT)
    return match["escaped"] or match["citation"] or match[0]


def _prompted(lines: Sequence[str]) -> str:
    return "\n".join(("... " if line[0] in " )" else ">>> ") + line for line in lines)


STYLES: dict[str, type[Docstring]] = {"google": Docstring, "numpydoc": _Numpydoc}
