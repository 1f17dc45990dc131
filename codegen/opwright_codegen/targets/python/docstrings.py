"""The text of an op's docstring."""

from collections.abc import Callable, Sequence

from opwright_codegen.model import Argument, Attr, Op
from opwright_codegen.prose import (
    describe_requirements,
    describe_type,
    describe_values,
    refill,
    with_mentions,
)
from opwright_codegen.targets.python.examples import Program
from opwright_codegen.targets.python.names import argument_name
from opwright_codegen.targets.python.text import INDENT, WIDTH, hanging, indented
from opwright_runtime._language import dtypes

_ENTRY_WIDTH = WIDTH - 2 * len(INDENT)


class Docstring:
    """Shared by an op's functions, which differ only in the names of their parameters."""

    def __init__(
        self, op: Op, programs: Sequence[Program], mention: Callable[[str], str | None]
    ) -> None:
        self._op, self._mention = op, mention
        self._entries: dict[tuple[str, Argument | Attr], str] = {}
        description = refill(self._prose(op.description), WIDTH - len(INDENT))
        deprecation = op.deprecation and f"Deprecated: {self._prose(op.deprecation)}"
        self._head = [self._prose(op.summary), description, deprecation]
        conditions = describe_requirements(op)
        examples = [
            "".join(f"# {line}".rstrip() + "\n" for line in self._prose(example.doc).splitlines())
            + program.body
            for example, program in zip(op.examples, programs, strict=True)
        ]
        self._tail = [
            _section("Requires", [hanging(text, _ENTRY_WIDTH) for text in conditions]),
            _section("Returns", [self._entry(argument_name(x), x) for x in op.outputs]),
            _section("Examples", ["\n\n".join(examples)] if examples else []),
        ]

    def text(
        self,
        parameters: Sequence[Argument | Attr],
        spell: Callable[[Argument | Attr], str],
        *extra: str,
    ) -> str:
        entries = [self._entry(spell(x), x) for x in parameters]
        parts = [*self._head, _section("Args", [*entries, *extra]), *self._tail]
        return "\n\n".join(filter(None, parts))

    def _prose(self, markdown: str) -> str:
        return with_mentions(markdown, self._op, self._mention)

    def _entry(self, name: str, argument: Argument | Attr) -> str:
        if (name, argument) not in self._entries:
            facts = "; ".join(filter(None, [*self._facts(argument), describe_values(argument)]))
            doc = self._prose(argument.doc)
            doc = doc if "\n\n" in doc else doc.replace("\n", " ")
            text = " ".join(filter(None, [f"{name}:", doc, facts and f"({facts})"]))
            self._entries[name, argument] = hanging(text, _ENTRY_WIDTH)
        return self._entries[name, argument]

    def _facts(self, argument: Argument | Attr) -> list[str]:
        if isinstance(argument, Argument):
            kind = describe_type(self._op, argument)
            variable = self._op.variable(argument)
            shape = f"shape `{argument.shape}`" if argument.shape else ""
            return [f"{variable.name}: {kind}" if variable else kind, shape]
        if argument.type != "dtype":
            return [f"one of {list(argument.one_of)}"] if argument.one_of else []
        implied = self._op.role(argument) == "checked"
        return [dtypes.describe(argument.dtypes), "only checked, if given" * implied]


def _section(title: str, entries: Sequence[str]) -> str:
    return indented("\n".join([f"{title}:", *entries])) if entries else ""
