"""The text of an op's docstring, in Google's style or numpydoc's."""

from collections.abc import Callable, Sequence

from opwright_codegen.model import Argument, Attr, Op, plain_value
from opwright_codegen.prose import (
    describe_requirements,
    describe_type,
    describe_values,
    refill,
    with_mentions,
)
from opwright_codegen.targets.python.examples import Program
from opwright_codegen.targets.python.parameters import Parameter, argument_name, is_required
from opwright_codegen.targets.python.text import INDENT, WIDTH, hanging, indented, literal
from opwright_runtime._language import dtypes

_ENTRY_WIDTH = WIDTH - 2 * len(INDENT)
_OUT = "Where to write the result, which is then returned."


class Docstring:
    """Shared by an op's functions, which differ only in their parameters. In Google's style."""

    _PARAMETERS, _REQUIRES = "Args", "Requires"

    def __init__(
        self, op: Op, programs: Sequence[Program], mention: Callable[[str], str | None]
    ) -> None:
        self._op, self._mention = op, mention
        self._entries: dict[tuple[str, Argument | Attr], str] = {}
        description = refill(self._prose(op.description), WIDTH - len(INDENT))
        deprecation = op.deprecation and f"Deprecated: {self._prose(op.deprecation)}"
        self._head = [self._prose(op.summary), description, deprecation]
        docs = [self._prose(example.doc) for example in op.examples]
        conditions = [hanging(text, _ENTRY_WIDTH) for text in describe_requirements(op)]
        self._tail = self._in_order(
            self._section(self._REQUIRES, conditions),
            self._section("Returns", [self._entry(argument_name(x), x) for x in op.outputs]),
            self._section("Examples", ["\n\n".join(self._examples(docs, programs))] * bool(docs)),
        )

    def text(self, parameters: Sequence[Parameter], raw: bool) -> str:
        entries = [
            self._entry(x.kind.stars + x.name, x.argument)
            if x.argument
            else self._format(x.name, "ndarray, optional", _OUT)
            for x in parameters
        ]
        entries += [self._format("name", "str, optional", "Ignored.")] * raw
        parts = [*self._head, self._section(self._PARAMETERS, entries), *self._tail]
        return "\n\n".join(filter(None, parts))

    def _prose(self, markdown: str) -> str:
        return with_mentions(markdown, self._op, self._mention)

    def _entry(self, name: str, argument: Argument | Attr) -> str:
        if (name, argument) not in self._entries:
            facts = "; ".join(filter(None, [*self._facts(argument), describe_values(argument)]))
            doc = self._prose(argument.doc)
            doc = doc if "\n\n" in doc else doc.replace("\n", " ")
            text = " ".join(filter(None, [doc, facts and f"({facts})"]))
            self._entries[name, argument] = self._format(name, self._kind(argument), text)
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
        return [dtypes.describe(argument.dtypes), "only checked, if given" * implied]

    def _kind(self, argument: Argument | Attr) -> str:
        return ""

    def _format(self, name: str, kind: str, text: str) -> str:
        return hanging(f"{name}: {text}".rstrip(), _ENTRY_WIDTH)

    def _section(self, title: str, entries: Sequence[str]) -> str:
        return indented("\n".join([f"{title}:", *entries])) if entries else ""

    def _in_order(self, requires: str, returns: str, examples: str) -> list[str]:
        return [requires, returns, examples]

    def _examples(self, docs: Sequence[str], programs: Sequence[Program]) -> list[str]:
        return [
            "".join(f"# {line}".rstrip() + "\n" for line in doc.splitlines()) + program.body
            for doc, program in zip(docs, programs, strict=True)
        ]


class _Numpydoc(Docstring):
    _PARAMETERS, _REQUIRES = "Parameters", "Notes"

    def _kind(self, argument: Argument | Attr) -> str:
        if isinstance(argument, Attr):
            kind = {"string": "str", "value": "object"}.get(argument.type, argument.type)
        else:
            made = "object" if argument.loose else "ndarray"
            kind = argument.opaque or (made if argument in self._op.outputs else "array_like")
        if argument.is_list:
            one = f"{kind} or " if isinstance(argument, Attr) and argument.single else ""
            kind = f"{one}sequence of {kind}"
        if argument.default is not None:
            return f"{kind}, default {literal(plain_value(argument.default))}"
        return kind if is_required(self._op, argument) else f"{kind}, optional"

    def _format(self, name: str, kind: str, text: str) -> str:
        body = hanging(text, _ENTRY_WIDTH, indent="")
        return indented(f"{name} : {kind}\n{body}".rstrip())

    def _section(self, title: str, entries: Sequence[str]) -> str:
        lead = ["Requires:", ""] if title == self._REQUIRES else []
        lines = [f"- {entry}" for entry in entries] if lead else entries
        return "\n".join([title, "-" * len(title), *lead, *lines]) if entries else ""

    def _in_order(self, requires: str, returns: str, examples: str) -> list[str]:
        return [returns, requires, examples]

    def _examples(self, docs: Sequence[str], programs: Sequence[Program]) -> list[str]:
        imports = sorted({line for program in programs for line in program.imports.splitlines()})
        blocks = [_prompted(imports)]
        for doc, program in zip(docs, programs, strict=True):
            blocks += filter(None, [doc, _prompted(program.body.splitlines())])
        return blocks


def _prompted(lines: Sequence[str]) -> str:
    return "\n".join(("... " if line[0] in " )" else ">>> ") + line for line in lines)


STYLES: dict[str, type[Docstring]] = {"google": Docstring, "numpydoc": _Numpydoc}
