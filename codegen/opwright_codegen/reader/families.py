"""Flattens an entry with a `family` into one entry per op."""

import re
from collections.abc import Iterator

from opwright_codegen.console.diagnostics import suggestion
from opwright_codegen.reader.fields import Reader
from opwright_codegen.reader.nodes import (
    CHARACTERS_PER_VALUE,
    Budget,
    Mapping,
    Node,
    Scalar,
    Sequence,
    measure,
)

_PARAMETER = re.compile(r"\$(?:(\w+)|\{(\w+)\})")


def flatten(
    name: Scalar, body: Node, reader: Reader, budget: Budget
) -> Iterator[tuple[Scalar, Node, str | None]]:
    """Give each op's name and body, and the name of its family."""
    if not isinstance(body, Mapping) or "family" not in body.entries:
        yield name, body, None
        return
    members = reader.items(body.entries["family"][1])
    rest = Mapping(body.location, {k: v for k, v in body.entries.items() if k != "family"})
    if not members:
        reader.error(name, "a family needs at least one set of parameters")
    size = measure(rest)[0]
    budget.spend(size * (len(members) - 1), name.location)
    parameter_sets = [{key.text: value for key, value in reader.entries(m)} for m in members]
    names = list(dict.fromkeys(key for parameters in parameter_sets for key in parameters))
    for member, parameters in zip(members, parameter_sets, strict=True):
        if len(parameters) < len(names):
            missing = next(key for key in names if key not in parameters)
            reader.error(member, f"the parameter '{missing}' is missing; other members have it")
            continue
        substitution = _Substitution(parameters, reader, budget)
        spelt = substitution.text(name)
        if unknown := _PARAMETER.search(spelt):
            word = unknown[1] or unknown[2]
            hint = suggestion(word, names) + " Mark where one ends, as in ${name}"
            reader.error(name, f"there is no parameter '{word}'{hint}")
        else:
            yield Scalar(member.location, spelt), substitution.node(rest), name.text


class _Substitution:
    def __init__(self, parameters: dict[str, Node], reader: Reader, budget: Budget) -> None:
        self._parameters, self._reader, self._budget = parameters, reader, budget

    def node(self, node: Node) -> Node:
        if isinstance(node, Sequence):
            return Sequence(node.location, [self.node(item) for item in node.items])
        if isinstance(node, Mapping):
            mapping = Mapping(node.location)
            for key, value in node.entries.values():
                spelt = Scalar(key.location, self.text(key))
                if spelt.text in mapping.entries:
                    self._reader.error(key, f"'{spelt.text}' is given twice")
                mapping.entries[spelt.text] = spelt, self.node(value)
            return mapping
        if "$" not in node.text:
            return node
        whole = _PARAMETER.fullmatch(node.text)
        if whole and (given := self._parameters.get(whole[1] or whole[2])):
            self._budget.spend(measure(given)[0], node.location)
            return given
        return Scalar(node.location, self.text(node), node.quoted)

    def text(self, node: Scalar) -> str:
        def replace(match: re.Match[str]) -> str:
            value = self._parameters.get(match[1] or match[2])
            if isinstance(value, Scalar):
                self._budget.spend(len(value.text) // CHARACTERS_PER_VALUE + 1, node.location)
                return value.text
            if value is not None:
                self._reader.error(node, f"{match[0]} is not text, so it must be a whole value")
            return match[0]

        return _PARAMETER.sub(replace, node.text)
