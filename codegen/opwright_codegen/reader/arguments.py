"""Reads an op's type variables, attrs, inputs and outputs."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import cast

from opwright_codegen import model
from opwright_codegen.console.diagnostics import suggestion
from opwright_codegen.reader import keys
from opwright_codegen.reader.attr_rules import AttrRules
from opwright_codegen.reader.attrs import WRAPPED, Declared, read_attr, read_attr_type
from opwright_codegen.reader.fields import Reader, dtype_suggestion
from opwright_codegen.reader.namings import read_namings
from opwright_codegen.reader.nodes import Mapping, Node, Scalar, Sequence
from opwright_codegen.reader.rule_lists import advice_of, read_rules, words_in
from opwright_codegen.reader.spellings import FLAGS, is_nothing, with_wildcards
from opwright_codegen.reader.values import (
    read_attr_value,
    read_input_default,
)
from opwright_runtime.language import dtypes
from opwright_runtime.language.dtype_rules import DTYPE_FUNCTIONS
from opwright_runtime.language.signature import NEEDS, Form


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


def _promotion(reader: Reader, node: Node, variable: model.Attr) -> bool | str:
    if isinstance(node, Scalar) and node.text.lower() in FLAGS:
        return bool(reader.flag(node))
    wanted = f"true, false or a float dtype that '{variable.name}' allows"
    floats = [x for x in variable.dtypes if x in (*dtypes.FLOAT, *dtypes.COMPLEX)]
    return reader.matching(node, "|".join(floats), wanted) or True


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
        self._promoted: dict[str, Node] = {}
        self._inputs: list[model.Argument] = []
        self.length_nodes: dict[model.Argument, Node] = {}  # of outputs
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
        self._add_attr(key, fields, Declared("dtype"), keys.TYPE_VARIABLE)
        if "promote" in fields and key.text in self.attrs:
            self._promoted[key.text] = fields["promote"]
            variable = self.attrs[key.text]
            promote = _promotion(reader, fields["promote"], variable)
            self.attrs[key.text] = replace(variable, promote=promote)

    def _attr(self, key: Scalar, node: Node) -> None:
        fields = self._reader.fields(node, keys.ATTR, key)
        declared = read_attr_type(self._reader, fields.get("type"))
        if declared and declared.kind == "dtype":
            self._forms[key.text] = "mixed" if declared.is_list else "single"
        self._add_attr(key, fields if declared else {}, declared or Declared("int"), keys.ATTR)

    def _add_attr(
        self, key: Scalar, fields: dict[str, Node], declared: Declared, section: keys.Section
    ) -> None:
        reader = self._reader
        if reader.name(key) is None:
            return
        if key.text in self.attrs:
            reader.error(key, f"'{key.text}' is already a type variable")
            return
        if declared.kind == "dtype" and key.text in (
            *dtypes.ALL,
            *dtypes.SETS,
            *self._opaque_types,
        ):
            reader.error(key, f"'{key.text}' already names a type; call the variable otherwise")
        attr, rules = read_attr(reader, key, fields, declared, section)
        self.attrs[attr.name] = attr
        self._declared.add(attr.name)
        self.value_nodes += [(attr, rule.node) for rule in rules]

    def _argument(self, key: Scalar, node: Node, section: keys.Section) -> model.Argument | None:
        reader = self._reader
        fields = reader.fields(node, section, key)
        if reader.name(key) is None:
            return None
        form, opaque, element = self._type(fields.get("type"), section)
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
            optional=bool(
                reader.flag(fields.get("optional")) or {"default", "present_if"} & {*fields}
            ),
            or_scalar=bool(reader.flag(fields.get("or_scalar"))),
            weak=bool(reader.flag(fields.get("weak"))),
            present_if=self._presence(fields.get("present_if")),
            loose=bool(reader.flag(fields.get("loose"))),
            view=bool(reader.flag(fields.get("view"))),
            reference=bool(reader.flag(fields.get("reference"))),
            needs=self._needs(fields.get("needs"), opaque),
            shape=rule and with_wildcards(rule, self._declared),
            values=tuple(rule.text for rule in rules),
            advice=advice_of(rules),
            doc=reader.doc(fields.get("doc")),
            location=key.location,
            namings=read_namings(reader, fields, section),
        )
        if section is keys.OUTPUT and form == "mixed" and element not in self.attrs:
            reader.error(key, "a mixed output needs a type variable, which gives its length")
        for name in ("default", "weak", "or_scalar", "view"):
            is_one = name == "view" or not (argument.is_list or argument.reference)
            if name in fields and (opaque or not is_one):
                noun = "tensors" if name == "view" else "one tensor, which the kernel only reads"
                reader.error(fields.pop(name), f"'{name}' is for {noun}")
        if "default" in fields:
            variable = self.attrs.get(element or "")
            argument = replace(
                argument, default=read_input_default(reader, argument, variable, fields["default"])
            )
        if section is keys.INPUT:
            self._inputs.append(argument)
        elif argument.length:
            self.length_nodes[argument] = fields["length"]
        if shape:
            self.shape_nodes[argument] = shape
        self.value_nodes += [(argument, rule.node) for rule in rules]
        return argument

    def _needs(self, node: Node | None, opaque: str | None) -> tuple[str, ...]:
        if node is None:
            return ()
        reader = self._reader
        pattern, wanted = f"(?i){'|'.join(NEEDS)}", "writable, contiguous or fortran"
        words = {(reader.matching(x, pattern, wanted) or "").lower() for x in reader.words(node)}
        if opaque:
            reader.error(node, "'needs' is for tensors")
        if {"contiguous", "fortran"} <= words:
            reader.error(node, "'contiguous' is C's order, so it cannot go with 'fortran'")
        return tuple(x for x in NEEDS if x in words)

    def _attr_rules(self) -> AttrRules:
        attrs = [
            replace(x, is_list=True) if self._forms.get(name) == "mixed" else x
            for name, x in self.attrs.items()
        ]
        return AttrRules(self._reader, attrs, self._inputs)

    def _presence(self, node: Node | None) -> str | None:
        text = " ".join((self._reader.text(node) or "").split())
        return text if node and self._attr_rules().is_condition(node, text) else None

    def _type(
        self, node: Node | None, section: keys.Section
    ) -> tuple[Form, str | None, str | None]:
        """The form, the opaque type and the element type. A mistake gives any dtype."""
        text = self._reader.text(node)
        form: Form = "single"
        if node is None or text is None:
            return form, None, "any"
        if (wrapped := WRAPPED.fullmatch(text)) and wrapped[1] in ("list", "mixed"):
            form, text = cast(Form, wrapped[1]), wrapped[2]
        if text in self._opaque_types and form != "mixed":
            return form, text, None
        opaque = None
        if (wrapped := WRAPPED.fullmatch(text)) and form != "mixed":
            if wrapped[1] in self._opaque_types:
                opaque, text = wrapped[1], wrapped[2]
            elif wrapped[1] not in DTYPE_FUNCTIONS:
                hint = suggestion(
                    wrapped[1], ["list", "mixed", *self._opaque_types, *DTYPE_FUNCTIONS]
                )
                self._reader.error(node, f"'{wrapped[1]}' is not an opaque type{hint}")
                return form, None, "any"
        if "(" in text or "if" in text.split():
            text = " ".join(text.split())
            if section is keys.INPUT or form == "mixed":
                self._reader.error(node, "only an output that is not mixed can have a dtype rule")
            elif self._attr_rules().is_dtype(node, text):
                return form, opaque, text
            return form, opaque, "any"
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
                    key,
                    "a list output needs a 'length': an int attr, an input's length, a rule, "
                    "or a new name if it depends on the data",
                )
            return None
        is_rule = section is keys.OUTPUT and isinstance(node, Scalar) and not is_nothing(node)
        name = " ".join(reader.doc(node).split()) if is_rule else reader.optional_name(node)
        if name is None:
            return None
        attr = self.attrs.get(name)
        if form == "single" or (form == "mixed" and section is keys.OUTPUT):
            reader.error(node, "'length' is for an input list, or an output of type list(...)")
        elif attr is None and section is keys.INPUT:
            self.attrs[name] = model.Attr(name, "int", doc="", location=node.location, namings={})
            return name
        elif attr and (attr.type != "int" or attr.is_list or attr.may_be_absent):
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
        for name, node in self._promoted.items():
            users = [x for x in self._inputs if x.type == name]
            if not users or any(x.opaque or x.reference or x.form == "mixed" for x in users):
                message = (
                    "'promote' is for the variable of input tensors that the kernel only reads"
                )
                self._reader.error(node, message)
        return tuple(self.attrs.values())
