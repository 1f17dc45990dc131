"""Reads an op's type variables, attrs, inputs and outputs."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple, cast

from opwright_codegen import model
from opwright_codegen.diagnostics import suggestion
from opwright_codegen.reader import keys
from opwright_codegen.reader.fields import Reader, dtype_suggestion
from opwright_codegen.reader.nodes import Mapping, Node, Scalar, Sequence
from opwright_codegen.reader.spellings import with_wildcards
from opwright_codegen.reader.values import means_no_value, read_attr_value, read_choices
from opwright_codegen.registry import LANGUAGES
from opwright_runtime._language import dtypes
from opwright_runtime._language.signature import AttrType, Form
from opwright_runtime._language.syntax import MAX_LENGTH

_WRAPPED = re.compile(r"(\w+)\s*\(\s*(.*?)\s*\)", re.DOTALL)
_ATTR_TYPE_HINTS = {"str": "string", "type": "dtype", "double": "float", "func": "function"}
_HAS_CHOICES = ("int", "float", "string", "dtype")


def read_namings(
    reader: Reader, fields: dict[str, Node], section: keys.Section
) -> dict[str, model.Naming]:
    namings = {}
    for language, plugin in LANGUAGES.items():
        if node := fields.get(language):
            given = reader.fields(node, section)
            aliases = [reader.name(x, dotted=True) for x in reader.words(given.get("aliases"))]
            if plugin.cannot_skip and reader.flag(given.get("skip")):
                reader.error(given["skip"], plugin.cannot_skip)
            namings[language] = model.Naming(
                name=reader.optional_name(given.get("name")),
                group=reader.optional_name(given.get("group"), dotted=True),
                aliases=tuple(filter(None, aliases)),
                skip=bool(reader.flag(given.get("skip"))),
                hidden=bool(reader.flag(given.get("hidden"))),
                location=node.location,
            )
    return namings


class Rule(NamedTuple):
    node: Scalar
    advice: str = ""

    @property
    def text(self) -> str:
        return self.node.text.strip()


def read_rules(reader: Reader, node: Node | None) -> list[Rule]:
    """The rules of a list, as one even where YAML split `min(a, b)` at its comma."""
    rules: list[Rule] = []
    unclosed = 0
    for item in reader.items(node):
        is_full = isinstance(item, Mapping)
        fields = reader.fields(item, keys.REQUIREMENT) if is_full else {"rule": item}
        rule = fields.get("rule")
        if reader.text(rule) is None or not isinstance(rule, Scalar):
            continue
        is_bare = not (is_full or rule.quoted)
        if unclosed > 0 and is_bare and rule.location.line == rules[-1].node.location.line:
            start = rules[-1].node
            if len(start.text) < MAX_LENGTH:
                rules[-1] = Rule(Scalar(start.location, f"{start.text}, {rule.text}"))
        else:
            rules.append(Rule(rule, " ".join(reader.doc(fields.get("message")).split())))
            unclosed = 0
        unclosed += 0 if is_full else rule.text.count("(") - rule.text.count(")")
    return rules


def _advice(rules: list[Rule]) -> dict[str, str] | None:
    return {rule.text: rule.advice for rule in rules if rule.advice} or None


def words_in(text: str) -> list[str]:
    return re.findall(r"[^\W\d]\w*", text)


def _words(node: Node) -> Iterator[str]:
    """Every word of a declaration that may be the name of a size."""
    if isinstance(node, Scalar):
        yield from words_in(node.text)
    elif isinstance(node, Sequence):
        for item in node.items:
            yield from _words(item)
    else:
        for key, value in node.entries.values():
            if key.text not in keys.INPUT.keys:  # such as what YAML cut off at a comma
                yield from _words(key)
            if key.text not in ("doc", "values"):
                yield from _words(value)


class ArgumentReader:
    """For one op. Keeps the node of each rule, so that a later pass can place its mistakes."""

    def __init__(
        self, reader: Reader, opaque_types: Collection[str], inputs: Collection[str]
    ) -> None:
        self._reader = reader
        self._declared = set(inputs)  # the names that a shape can read
        self._opaque_types = opaque_types
        self.attrs: dict[str, model.Attr] = {}
        self.shape_nodes: dict[model.Argument, Node] = {}
        self.value_nodes: list[tuple[model.Argument | model.Attr, Scalar]] = []
        self._defaults: dict[str, Node] = {}
        self._forms: dict[str, Form] = {}  # how each type variable was first used
        self.doubtful_names: set[str] = set()  # what a declaration with a mistake may have bound

    @contextmanager
    def _declaring(self, key: Scalar, node: Node) -> Iterator[None]:
        reports = self._reader.diagnostics.reports
        yield
        if self._reader.diagnostics.reports > reports:
            self._reader.doubtful.add(key.location)
            self.doubtful_names.update([key.text], _words(node))

    def type_variable(self, key: Scalar, node: Node) -> None:
        with self._declaring(key, node):
            self._type_variable(key, node)

    def attr(self, key: Scalar, node: Node) -> None:
        with self._declaring(key, node):
            self._attr(key, node)

    def argument(self, key: Scalar, node: Node, section: keys.Section) -> model.Argument | None:
        with self._declaring(key, node):
            argument = self._argument(key, node, section)
        variable = self.attrs.get(argument.type or "") if argument else None
        if variable and variable.location in self._reader.doubtful:
            self._reader.doubtful.add(key.location)
            self.doubtful_names.add(key.text)
        return argument

    def _type_variable(self, key: Scalar, node: Node) -> None:
        reader = self._reader
        is_full = isinstance(node, Mapping)
        fields = reader.fields(node, keys.TYPE_VARIABLE) if is_full else {"one_of": node}
        if "default" in fields:
            # Whether it is one dtype or a list of them is known only when `mixed(...)` uses it.
            self._defaults[key.text] = fields.pop("default")
        self._add_attr(key, fields, "dtype", is_list=False)

    def _attr(self, key: Scalar, node: Node) -> None:
        reader = self._reader
        fields = reader.fields(node, keys.ATTR, key)
        text = reader.text(fields.get("type"))
        wrapped = _WRAPPED.fullmatch(text or "")
        is_list = bool(wrapped and wrapped[1] == "list")
        kind = wrapped[2] if wrapped and is_list else text
        if kind not in keys.ATTR_TYPES:
            if kind is not None:
                hint = suggestion(_ATTR_TYPE_HINTS.get(kind, kind), keys.ATTR_TYPES)
                reader.error(fields["type"], f"'{kind}' is not a type of attr{hint}")
            kind, fields = "int", {}
        elif kind == "dtype":
            self._forms[key.text] = "mixed" if is_list else "single"
        self._add_attr(key, fields, cast(AttrType, kind), is_list)

    def _add_attr(
        self, key: Scalar, fields: dict[str, Node], kind: AttrType, is_list: bool
    ) -> None:
        reader = self._reader
        if reader.name(key) is None:
            return
        if key.text in self.attrs:
            reader.error(key, f"'{key.text}' is already a type variable")
            return
        if kind == "dtype" and key.text in (*dtypes.ALL, *dtypes.SETS, *self._opaque_types):
            reader.error(key, f"'{key.text}' already names a type; call the variable otherwise")
        choices: tuple[object, ...] = ()
        if kind == "dtype":
            choices = reader.dtype_set(fields.get("one_of"))
        elif "one_of" in fields and kind not in _HAS_CHOICES:
            reader.error(fields["one_of"], f"an attr of type {kind} cannot have 'one_of'")
        elif "one_of" in fields:
            choices = read_choices(reader, kind, fields["one_of"])
        rules = read_rules(reader, fields.get("values"))
        attr = model.Attr(
            key.text,
            kind,
            is_list=is_list,
            optional=bool(reader.flag(fields.get("optional"))),
            one_of=choices,
            values=tuple(rule.text for rule in rules),
            advice=_advice(rules),
            doc=reader.doc(fields.get("doc")),
            location=key.location,
            namings=read_namings(reader, fields, keys.ARGUMENT_NAMING),
        )
        if default := fields.get("default"):
            if attr.optional:
                reader.error(default, "'optional' is for an attr with no default; keep one of them")
            elif means_no_value(attr, default) or (isinstance(default, Scalar) and default.is_null):
                reader.error(default, "for no default write 'optional: true'; quote a string")
            else:
                attr = replace(attr, default=read_attr_value(reader, attr, default))
        self.attrs[attr.name] = attr
        self._declared.add(attr.name)
        self.value_nodes += [(attr, rule.node) for rule in rules]

    def _argument(self, key: Scalar, node: Node, section: keys.Section) -> model.Argument | None:
        reader = self._reader
        fields = reader.fields(node, section, key)
        if reader.name(key) is None:
            return None
        form, opaque, element = self._type(fields.get("type"))
        rules = read_rules(reader, fields.get("values"))
        shape = fields.get("shape")
        if shape and not isinstance(shape, Scalar):
            reader.error(shape, "a shape goes in parentheses, as in (n, 3)")
            shape = None
        rule = " ".join(shape.text.split()) if isinstance(shape, Scalar) else None
        argument = model.Argument(
            key.text,
            element,
            opaque=opaque,
            form=form,
            length=self._length(key, fields.get("length"), form, section),
            stored=reader.name(fields.get("stored")),
            optional=bool(reader.flag(fields.get("optional"))),
            reference=bool(reader.flag(fields.get("reference"))),
            shape=rule and with_wildcards(rule, self._declared),
            values=tuple(rule.text for rule in rules),
            advice=_advice(rules),
            doc=reader.doc(fields.get("doc")),
            location=key.location,
            namings=read_namings(reader, fields, keys.ARGUMENT_NAMING),
        )
        if section is keys.OUTPUT and form == "mixed" and element not in self.attrs:
            reader.error(key, "a mixed output needs a type variable, which gives its length")
        if shape:
            self.shape_nodes[argument] = shape
        self.value_nodes += [(argument, rule.node) for rule in rules]
        return argument

    def _type(self, node: Node | None) -> tuple[Form, str | None, str | None]:
        """The form, the opaque type and the element type. A mistake gives any dtype."""
        text = self._reader.text(node)
        form: Form = "single"
        if node is None or text is None:
            return form, None, "any"
        if (wrapped := _WRAPPED.fullmatch(text)) and wrapped[1] in ("list", "mixed"):
            form, text = cast(Form, wrapped[1]), wrapped[2]
        if text in self._opaque_types and form != "mixed":
            return form, text, None
        opaque = None
        if (wrapped := _WRAPPED.fullmatch(text)) and form != "mixed":
            if wrapped[1] not in self._opaque_types:
                hint = suggestion(wrapped[1], ["list", "mixed", *self._opaque_types])
                self._reader.error(node, f"'{wrapped[1]}' is not an opaque type{hint}")
                return form, None, "any"
            opaque, text = wrapped[1], wrapped[2]
        variables = [name for name, attr in self.attrs.items() if attr.type == "dtype"]
        if text in variables:
            use: Form = "mixed" if form == "mixed" else "single"
            if self._forms.setdefault(text, use) != use:
                self._reader.error(node, f"'{text}' cannot be both one dtype and a list of them")
        elif text not in dtypes.ALL and text not in dtypes.SETS:
            hint = dtype_suggestion(
                text, [*dtypes.ALL, *dtypes.SETS, *variables, *self._opaque_types]
            )
            if not hint.endswith("?"):
                hint = "; declare it under 'types'"
            self._reader.error(node, f"'{text}' is not a dtype or a type variable{hint}")
            text = "any"
        return form, opaque, text

    def _length(
        self, key: Scalar, node: Node | None, form: Form, section: keys.Section
    ) -> str | None:
        reader = self._reader
        if node is None:
            if form == "list" and section is keys.OUTPUT:
                reader.error(
                    key, "a list output needs a 'length': an int attr, or an input's length"
                )
            return None
        name = reader.optional_name(node)
        if name is None:
            return None
        attr = self.attrs.get(name)
        if form == "single" or (form == "mixed" and section is keys.OUTPUT):
            reader.error(node, "'length' is for an input list, or an output of type list(...)")
        elif attr is None and section is keys.INPUT:
            self.attrs[name] = model.Attr(name, "int", doc="", location=node.location, namings={})
            return name
        elif attr is None or attr.type != "int" or attr.is_list or attr.optional:
            lengths = [x.name for x in self.attrs.values() if x.type == "int" and not x.is_list]
            hint = suggestion(name, [other for other in lengths if other != name])
            reader.error(node, f"'{name}' is not an int attr that always has a value{hint}")
        else:
            return name
        return None

    def finish(self) -> tuple[model.Attr, ...]:
        """The attrs, now that the arguments have shown which type variables are lists."""
        for name, attr in self.attrs.items():
            if attr.type == "dtype":
                attr = replace(attr, is_list=self._forms.get(name) == "mixed")
                if node := self._defaults.get(name):
                    attr = replace(attr, default=read_attr_value(self._reader, attr, node))
                self.attrs[name] = attr
        return tuple(self.attrs.values())
