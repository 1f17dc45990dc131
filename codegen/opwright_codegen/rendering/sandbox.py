"""Where a project's own templates run: they read data and give text, and can reach nothing else."""

import dataclasses
import html
import json
import re
from collections.abc import Container
from types import ModuleType
from typing import Any

from jinja2 import Undefined
from jinja2.sandbox import SandboxedEnvironment

from opwright_codegen.console.diagnostics import suggestion
from opwright_codegen.views import naming

# Jinja's own sandbox allows any public method, such as a `Path`'s `unlink`.
_HARMLESS_PACKAGES = {"builtins", "collections", "jinja2", "markupsafe"}
_HARMLESS_PACKAGES |= {"opwright_codegen", "opwright_runtime"}


def _fields(value: Any) -> list[str]:
    is_record = dataclasses.is_dataclass(value)
    return [field.name for field in dataclasses.fields(value)] if is_record else []


def _to_json(value: Any) -> str:
    def plain(item: Any) -> Any:
        return {name: getattr(item, name) for name in _fields(item)} or str(item)

    return json.dumps(value, default=plain)


def _doc_comment(text: Any) -> str:
    """No way out of the comment, no tag, and no `\\u`, which Java reads even in a comment."""
    escaped = html.escape(str(text), quote=False)
    return re.sub(r"[*@\\]|^/", lambda match: f"&#{ord(match[0])};", escaped, flags=re.MULTILINE)


def _avoid(name: Any, words: Container[str]) -> str:
    return naming.escape(str(name), words.split() if isinstance(words, str) else words)


FILTERS = {
    "snake_case": lambda name: naming.snake_case(str(name)),
    "camel_case": lambda name: naming.camel_case(naming.snake_case(str(name))),
    "pascal_case": lambda name: naming.pascal_case(str(name)),
    "avoid": _avoid,
    "json": _to_json,
    "doc_comment": _doc_comment,
}


class Sandbox(SandboxedEnvironment):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.filters.update(FILTERS)

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        return (
            type(obj).__module__.partition(".")[0] in _HARMLESS_PACKAGES
            and not isinstance(obj, ModuleType | type)
            and super().is_safe_attribute(obj, attr, value)
        )

    def getattr(self, obj: Any, attribute: str) -> Any:
        value = super().getattr(obj, attribute)
        if isinstance(value, Undefined) and not hasattr(obj, attribute) and _fields(obj):
            hint = suggestion(attribute, _fields(obj))
            return self.undefined(f"{type(obj).__name__} has no field '{attribute}'{hint}")
        return value
