"""JSON Schemas for editors, derived from the keys that the reader uses."""

import json
from typing import Any

from opwright_codegen.reader import keys

# The reader gives a scalar its type, so text may look like a number or a flag to an editor.
_LEAVES: dict[str, dict[str, Any]] = {
    "text": {"type": ["string", "number", "boolean"]},
    "flag": {"anyOf": [{"type": "boolean"}, {"enum": ["yes", "no", "on", "off"]}]},
    "integer": {"type": "integer"},
    "anything": {},
}
_PARAMETER = {"$ref": "#/definitions/parameter"}


def json_schema(section: keys.Section) -> str:
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": f"opwright: {section.noun}",
        **_describe(section),
        "definitions": {
            "parameter": {
                "description": "A parameter of the op's family.",
                "type": "string",
                "pattern": r"^\$(\w+|\{\w+\})$",
            }
        },
    }
    return json.dumps(schema, indent=2) + "\n"


def _describe(value: keys.Value) -> dict[str, Any]:
    if isinstance(value, tuple):
        return {"anyOf": [_describe(alternative) for alternative in value]}
    if isinstance(value, keys.Leaf):
        return _LEAVES[value.kind] | ({"examples": list(value.words)} if value.words else {})
    if isinstance(value, keys.ListOf):
        item = _or_parameter(value.item)
        return {"anyOf": [{"type": ["array", "null"], "items": item}, _describe(value.item)]}
    if isinstance(value, keys.ByName):
        return {"type": ["object", "null"], "additionalProperties": _or_parameter(value.value)}
    return {
        "type": ["object", "null"],
        "properties": {
            name: {"description": key.doc, **_or_parameter(key.value)}
            for name, key in value.keys.items()
        },
        "required": [name for name, key in value.keys.items() if key.required],
        "additionalProperties": False,
    }


def _or_parameter(value: keys.Value) -> dict[str, Any]:
    schema = _describe(value)
    if isinstance(value, keys.Leaf) and value.kind in ("text", "anything"):
        return schema
    return {"anyOf": [*schema.get("anyOf", [schema]), _PARAMETER]}
