"""Reads a list of rules, as under `values` and `requires`, and the advice beside each."""

import re
from typing import NamedTuple

from opwright_codegen.reader import keys
from opwright_codegen.reader.fields import Reader
from opwright_codegen.reader.nodes import Mapping, Node, Scalar
from opwright_runtime.language.syntax import MAX_LENGTH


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


def advice_of(rules: list[Rule]) -> dict[str, str] | None:
    return {rule.text: rule.advice for rule in rules if rule.advice} or None


def words_in(text: str) -> list[str]:
    return re.findall(r"[^\W\d]\w*", text)
