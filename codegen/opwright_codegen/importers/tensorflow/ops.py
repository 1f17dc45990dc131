"""Translates one `OpDef`, with its API definitions merged in, into a spec."""

import re
from collections.abc import Callable
from typing import Any

from opwright_codegen.importers.draft import (
    Draft,
    Spec,
    UnsupportedError,
    dtype_choices,
    present,
    require_name,
    summarize,
    tidy,
)
from opwright_codegen.importers.names import SPELLINGS
from opwright_codegen.importers.tensorflow import values
from opwright_codegen.importers.tensorflow.schema import DATA_TYPES, RUNTIME_HINTS
from opwright_codegen.importers.text_format import Message
from opwright_codegen.languages.registry import LANGUAGES
from opwright_codegen.views.naming import escape
from opwright_runtime.language import dtypes

_OPAQUE_TYPES = {
    "Resource": "A handle to state that outlives a call, such as a variable or a table.",
    "Variant": "A value that is not a tensor, such as a dataset or a list of tensors.",
}
_TYPE_NAMES = {*dtypes.ALL, *dtypes.SETS, *_OPAQUE_TYPES}
# Code stays as it is. TensorFlow's docs put a formula between \\( and \\).
_CODE_OR_FORMULA = re.compile(
    r"```.*?(?:```|\Z)|`([^`\n]*)`|\\\\\(((?:[^\\`$]|\\(?!\\[()]))++)\\\\\)", re.DOTALL
)


class OpTranslation:
    def __init__(self, name: str, op: Message, draft: Draft) -> None:
        self._name, self._op, self._draft = require_name(name), op, draft
        self._inputs: dict[str, Message] = op["input_arg"]
        self._attrs: dict[str, Message] = op["attr"]
        # Of the names that docs mention in backquotes.
        self._renames = {
            name: x["rename_to"]
            for name, x in (op["output_arg"] | self._attrs | self._inputs).items()
            if "rename_to" in x
        }

    def spec(self) -> Spec:
        op = self._op
        inputs = self._by_name(self._inputs, self._input)
        outputs = self._by_name(op["output_arg"], self._output)
        attrs = self._by_name(self._attrs, self._attr)
        implied = {
            self._spelling(self._attrs[name])
            for x in self._inputs.values()
            if (name := x.get("type_attr") or x.get("type_list_attr"))
        }
        # A type that the caller chooses stays among the attrs, to keep its place in the order.
        # So does one with a rule, which `types` has no key for.
        movable = [name for name, attr in attrs.items() if name in implied and "values" not in attr]
        types = {name: _type_variable(attrs.pop(name)) for name in movable}
        self._lose_hints(self._name, op)
        group, namings = self._endpoints()
        return present(
            group=group != "core" and group,
            **self._docs(),
            deprecated=self._deprecation(),
            types=types,
            inputs=inputs,
            attrs=attrs,
            outputs=outputs,
            **namings,
        )

    def _lose(self, part: Message, reason: str) -> None:
        self._draft.lose(f"{self._name}.{part['name']}", reason)

    def _lose_hints(self, subject: str, message: Message) -> None:
        for hint in RUNTIME_HINTS:
            if hint in message:
                self._draft.lose(subject, f"The field {hint}, which is for TensorFlow's runtime")

    def _doc(self, text: str) -> str:
        def replace(match: re.Match[str]) -> str:
            if match[1] in self._renames:
                return f"`{self._renames[match[1]]}`"
            return f"${match[2].strip()}$" if match[2] else match[0]

        return tidy(_CODE_OR_FORMULA.sub(replace, text))

    def _docs(self) -> Spec:
        summary, description = (self._doc(self._op.get(x, "")) for x in ("summary", "description"))
        if not summary.strip():
            return summarize(self._name, description)
        return present(summary=" ".join(summary.split()), description=description)

    def _deprecation(self) -> str | None:
        op = self._op
        if text := op.get("deprecation_message") or op.get("deprecation", {}).get("explanation"):
            return " ".join(text.split())
        endpoints = op.get("endpoint", [])
        everywhere = endpoints and all(map(_is_deprecated, endpoints))
        deprecated = "deprecation" in op or "deprecation_version" in op or everywhere
        return "It may be removed." if deprecated else None

    def _endpoints(self) -> tuple[str, dict[str, Spec]]:
        """The group, and what to say for each target."""
        endpoints = sorted(self._op.get("endpoint", []), key=_is_deprecated)
        paths: dict[str, list[tuple[str, str]]] = {language: [] for language in SPELLINGS}
        group = None
        for endpoint in endpoints:
            where, _, name = require_name(endpoint.need("name"), dotted=True).rpartition(".")
            group = group or where or "core"
            # An endpoint is written as a function's name is, or as a class's.
            for language, spelling in SPELLINGS.items():
                if spelling.usual("Op")[0].islower() == name[0].islower():
                    paths[language].append((where or "core", name))
            if _is_deprecated(endpoint) and not self._deprecation():
                self._draft.lose(endpoint["name"], "Deprecation of only some of an op's names")
        group, visibility = group or "core", self._op.get("visibility")
        namings = {}
        for target, spelling in SPELLINGS.items():
            usual = spelling.usual(self._name)
            first, *others = dict.fromkeys(paths[target] or [(group, usual)])
            namings[target] = present(
                name=first[1] != usual and first[1],
                group=first[0] != group and first[0],
                aliases=[".".join(other) for other in others],
                hidden=visibility == "HIDDEN",
            )
            if visibility == "SKIP" and not LANGUAGES[target].cannot_skip:
                namings[target] = {"skip": True}
        return group, namings

    def _spelling(self, part: Message) -> str:
        name: str = part.get("rename_to", part["name"])
        is_variable = part.get("type") in ("type", "list(type)")
        return escape(name, _TYPE_NAMES) if is_variable else name

    def _by_name(
        self, parts: dict[str, Message], translate: Callable[[Message], Spec]
    ) -> dict[str, Spec]:
        specs = {}
        for part in parts.values():
            name = self._spelling(part)
            if name in specs:
                raise UnsupportedError(f"two of its arguments are renamed to {name!r}")
            if name != part.get("rename_to", part["name"]):
                self._draft.renamed.append(f"{self._name}: its attr {part['name']} is {name}")
            specs[name] = translate(part) | present(doc=self._doc(part.get("description", "")))
        return specs

    def _attr_of(self, argument: Message, key: str, kind: str) -> str:
        attr = self._attrs.get(argument[key])
        if attr is None or attr.get("type") != kind:
            argument.fail(f"'{key}' is {argument[key]!r}, which is not an attr of type {kind}")
        return self._spelling(attr)

    def _argument(self, argument: Message) -> Spec:
        self._lose_hints(f"{self._name}.{argument['name']}", argument)
        given = [key for key in ("type", "type_attr", "type_list_attr") if argument.get(key)]
        if len(given) != 1:
            argument.fail("an argument needs just one of 'type', 'type_attr' and 'type_list_attr'")
        if given == ["type_list_attr"]:
            if argument.get("number_attr"):
                argument.fail("an argument cannot have both 'type_list_attr' and 'number_attr'")
            return {"type": f"mixed({self._attr_of(argument, 'type_list_attr', 'list(type)')})"}
        if given == ["type_attr"]:
            item = self._attr_of(argument, "type_attr", "type")
        elif (item := DATA_TYPES.get(argument["type"]) or "") in _OPAQUE_TYPES:
            self._draft.opaque_types[item] = {
                "class": "builtins:object",
                "doc": _OPAQUE_TYPES[item],
            }
        else:
            item = values.dtype(argument["type"])
        if not argument.get("number_attr"):
            return {"type": item}
        return {"type": f"list({item})", "length": self._attr_of(argument, "number_attr", "int")}

    def _input(self, argument: Message) -> Spec:
        return self._argument(argument) | present(reference=argument.get("is_ref"))

    def _output(self, argument: Message) -> Spec:
        if argument.get("is_ref"):
            self._lose(argument, "That an output is a reference: outputs never share memory here")
        return self._argument(argument)

    def _attr(self, attr: Message) -> Spec:
        listed = re.fullmatch(r"list\((.*)\)", attr.need("type"))
        kind = listed[1] if listed else attr["type"]
        if kind not in values.ATTR_TYPES:
            raise UnsupportedError(f"its attr {attr['name']} has the unknown type {attr['type']!r}")
        ours, _, convert = values.ATTR_TYPES[kind]
        spec: Spec = {"type": f"list({ours})" if listed else ours}
        if "default_value" in attr:
            try:
                items = [*map(convert, values.raw_items(attr["default_value"], kind, bool(listed)))]
                spec["default"] = items if listed else items[0]
            except UnsupportedError as error:
                self._lose(attr, f"Defaults, since {error}")
        allowed = attr.get("allowed_values")
        choices = values.raw_items(allowed, kind, True) if allowed else []
        if kind == "type":
            spec["one_of"] = self._dtypes(attr, choices)
        elif choices:
            spec["one_of"] = [*map(convert, choices)]
        return spec | present(values=self._minimum(attr, bool(listed)))

    def _dtypes(self, attr: Message, choices: list[str]) -> str | list[str]:
        kept = []
        for choice in choices:
            try:
                kept.append(values.dtype(choice))
            except UnsupportedError as error:
                self._lose(attr, f"Choices of a type attr, since {error}")
        if choices and not kept:
            raise UnsupportedError(f"its attr {attr['name']} allows only {', '.join(choices)}")
        return dtype_choices(kept or dtypes.ALL)

    def _minimum(self, attr: Message, is_list: bool) -> list[str]:
        name, minimum = self._spelling(attr), attr.get("minimum", 0)
        if not attr.get("has_minimum") or (is_list and minimum <= 0):
            return []
        return [f"len({name}) >= {minimum}" if is_list else f"{name} >= {minimum}"]


def _is_deprecated(endpoint: Message) -> bool:
    return bool(endpoint.get("deprecated") or endpoint.get("deprecation_version"))


def _type_variable(attr: Spec) -> Any:
    """An attr of type `dtype`, as `types` declares it."""
    del attr["type"]
    return attr["one_of"] if len(attr) == 1 else {"one_of": attr["one_of"]} | attr
