"""What the Javadoc of an op's class says."""

from collections.abc import Iterable

from opwright_codegen.model import Argument, Attr
from opwright_codegen.targets.java import javadoc
from opwright_codegen.targets.java.imports import simple_name
from opwright_codegen.targets.java.literals import Literals
from opwright_codegen.targets.java.names import Names
from opwright_codegen.targets.java.roles import declared_type
from opwright_codegen.targets.java.signatures import Factory, Generics
from opwright_codegen.views import prose
from opwright_runtime.language import dtypes

_LONGEST_DEFAULT = 500


class Classes:
    """The class of each op, and the other way round."""

    def __init__(self, names: Names) -> None:
        self.of_op = {name: first for name, (first, *_) in names.endpoints.items()}
        self.by_name = {x.name: x for x in self.of_op.values()}


class Comments:
    """HTML, shared by an op's classes and its methods in `Ops`."""

    def __init__(self, generics: Generics, classes: Classes) -> None:
        op = self._op = generics.op
        self._classes = classes
        self._letters = generics.letters
        self._arguments: dict[Argument | Attr, str] = {}
        self.summary = self._linked(javadoc.inline_html(op.summary))
        self.deprecation = []
        if op.deprecation:
            advice = self._linked(javadoc.html(op.deprecation))
            self.deprecation = [f"@deprecated {advice or 'To be removed.'}"]

    def description(self) -> str:
        op = self._op
        needs = (
            prose.describe_requirement(need, javadoc.code, javadoc.plain_html)
            for need in op.requires
        )
        blocks = [javadoc.html(op.description), *(f"Requires {need}" for need in needs)]
        return _paragraphs([self.summary, *map(self._linked, blocks), self._namesake()])

    def _linked(self, html: str) -> str:
        """A spec names an op by its own name, which in Java may be another op's, or nothing's."""

        def class_of(name: str) -> str | None:
            found = self._classes.of_op.get(name)
            return found.qualified if found and not prose.is_argument(self._op, name) else None

        return javadoc.with_links(html, class_of)

    def _namesake(self) -> str:
        name, own = self._op.name, self._classes.of_op[self._op.name].name
        other = self._classes.by_name.get(name)
        if own != name and (namesake := self._classes.of_op.get(own)):
            rest = f"The op {javadoc.code(own)} is {{@link {namesake.qualified}}}."
        elif own != name and other:
            rest = f"{{@link {other.qualified}}} is the op {javadoc.code(other.op.name)}."
        else:
            return ""
        return f"This is the op {javadoc.code(name)}. {rest}"

    def argument(self, argument: Argument | Attr) -> str:
        """The author's text, then what the spec declares."""
        if argument not in self._arguments:
            doc = self._linked(javadoc.html(argument.doc)) or self._stand_in(argument)
            facts = "; ".join(filter(None, [*self._facts(argument), _rules(argument)]))
            if not facts:
                text = doc or f"The value of {javadoc.code(argument.name)}."
            elif "\n" in doc:
                text = _paragraphs([doc, f"({facts})"])
            else:
                text = f"{doc} ({facts})" if doc else facts
            self._arguments[argument] = text
        return self._arguments[argument]

    def type_parameters(self, variables: Iterable[str]) -> list[str]:
        return [
            f"@param <{self._letters[x]}> {dtypes.describe(self._op.variables[x].dtypes)}"
            for x in variables
        ]

    def parameters(self, factory: Factory) -> list[str]:
        return [
            f"@param {x.name} {self.argument(x.argument) if x.argument else 'optional arguments'}"
            for x in factory.parameters
        ]

    def _stand_in(self, argument: Argument | Attr) -> str:
        """The doc of a type variable that has none, as most do."""
        op = self._op
        users = [x for x in (*op.inputs, *op.outputs) if op.variable(x) is argument]
        names = ", ".join(dict.fromkeys(javadoc.code(x.name) for x in users))
        return names and f"The dtype of {names}."

    def _facts(self, argument: Argument | Attr) -> list[str]:
        if isinstance(argument, Argument):
            shape = f"shape {javadoc.code(argument.shape)}" if argument.shape else ""
            lettered = argument.type in self._letters and not argument.opaque
            kind = "" if lettered else _inline(prose.describe_type(self._op, argument))
            presence = _inline("; ".join(prose.describe_presence(argument)))
            if declared_type(argument) != argument.type:
                kind += ". Where that is not the declared class, call {@code expect} first"
            absent = presence or ("may be absent" if argument.optional else "")
            copied = "the op writes to a copy of it" if argument.reference else ""
            return [kind, shape, absent, copied]
        if argument.type == "dtype":
            return [dtypes.describe(argument.dtypes)]
        choices = ", ".join(_shown(argument, x) for x in argument.one_of)
        default = "" if argument.default is None else _shown(argument, argument.default)
        if len(default) > _LONGEST_DEFAULT:
            default = "a value that is too long to show"
        forms = map(_inline, prose.describe_forms(argument, "`null`"))
        return [choices and f"one of {choices}", default and f"{default} by default", *forms]


def _inline(markdown: str) -> str:
    return markdown and javadoc.plain_html(markdown)


def _shown(attr: Attr, value: object) -> str:
    return javadoc.code(Literals(simple_name).attr(attr, value))


def _rules(argument: Argument | Attr) -> str:
    return javadoc.plain_html(prose.describe_values(argument)) if argument.values else ""


def _paragraphs(blocks: list[str]) -> str:
    first, *rest = list(filter(None, blocks)) or [""]
    starts_block = ("<ul", "<ol", "<pre", "<table", "<blockquote", "<hr")
    return "\n\n".join([first, *(x if x.startswith(starts_block) else f"<p>{x}" for x in rest)])


def default_dtypes(factory: Factory) -> str:
    """The end of the first sentence of a factory that fills in dtypes."""
    return "".join(f", with {{@code {x}}} as {dtype}" for x, dtype in factory.defaults.items())
