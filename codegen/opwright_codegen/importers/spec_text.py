"""Writes specs as YAML, laid out as a person would."""

import re
import uuid
from collections.abc import Collection, Mapping
from typing import Any

import yaml

from opwright_codegen.reader.spellings import loose_items, needs_quotes

_WIDTH = 96
_LISTS_OF_ARGUMENTS = ("types", "inputs", "attrs", "outputs", "opaque_types", "exports", "targets")
_REPRESENTER = yaml.representer.SafeRepresenter()
_Dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)

COMMENT = "#"  # a key whose value, one short line, is written as a comment
# PyYAML writes no comments, so it gets a key that no imported text can hold.
_STAND_IN = f"x{uuid.uuid4().hex[:12]}"
_COMMENT_LINE = re.compile(rf"{_STAND_IN}: \|-\n *")


class Quoted(str):
    """A string where the type does not say that it is one, so that `inf` might be a number."""


def spec_text(document: Mapping[str, Any]) -> str:
    text: str = yaml.serialize(_block(document), Dumper=_Dumper, width=_WIDTH, allow_unicode=True)
    return _COMMENT_LINE.sub("# ", text)


def _block(mapping: Mapping[str, Any]) -> yaml.Node:
    """A key to a line."""
    return _mapping(mapping, flow=False)


def _mapping(mapping: Mapping[str, Any], flow: bool) -> yaml.Node:
    pairs = [
        (_node(_STAND_IN if key == COMMENT else key), _entry(key, value))
        for key, value in mapping.items()
    ]
    return yaml.MappingNode("tag:yaml.org,2002:map", pairs, flow_style=flow)


def _entry(key: str, value: Any) -> yaml.Node:
    if key == COMMENT:
        return yaml.ScalarNode("tag:yaml.org,2002:str", value, style="|")
    # An argument may have any of these names too.
    if key == "ops" and isinstance(value, dict) and _are_mappings(value.values()):
        pairs = [(_node(name), _block(op)) for name, op in value.items()]
        return yaml.MappingNode("tag:yaml.org,2002:map", pairs)
    if key == "examples" and isinstance(value, list) and _are_mappings(value):
        return yaml.SequenceNode("tag:yaml.org,2002:seq", list(map(_block, value)))
    if key == "one_of" and isinstance(value, list):
        choices = _node(value)
        for choice in (x for x in choices.value if isinstance(x, yaml.ScalarNode)):
            choice.style = choice.style if len(loose_items(choice.value)) < 2 else "'"
        return choices
    return _block(value) if key in _LISTS_OF_ARGUMENTS and isinstance(value, dict) else _node(value)


def _are_mappings(values: Collection[Any]) -> bool:
    return bool(values) and all(isinstance(value, dict) for value in values)


def _node(value: Any) -> yaml.Node:
    if isinstance(value, dict):
        is_short = len(str(value).replace("'", "")) < 72
        return _mapping(value, flow=is_short and "doc" not in value and COMMENT not in value)
    if isinstance(value, list):
        has_rows = any(isinstance(item, list) for item in value) and len(str(value)) > 72
        items = list(map(_node, value))
        return yaml.SequenceNode("tag:yaml.org,2002:seq", items, flow_style=not has_rows)
    if isinstance(value, Quoted):
        return yaml.ScalarNode("tag:yaml.org,2002:str", str(value), style='"')
    if isinstance(value, str):
        style = "|" if "\n" in value else "'" if needs_quotes(value) else None
        return yaml.ScalarNode("tag:yaml.org,2002:str", value, style=style)
    return _REPRESENTER.represent_data(value)
