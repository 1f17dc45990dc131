"""A function's parameters as the inputs and attrs of a spec, and the call that passes them on."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from inspect import Parameter
from typing import Any

from opwright_codegen.importers.draft import Spec, UnsupportedError, is_name, present
from opwright_codegen.importers.python import kinds
from opwright_codegen.importers.python.docstrings import Docstring
from opwright_codegen.importers.python.kinds import TENSOR, TENSORS, VALUE, Kind
from opwright_codegen.importers.python.signatures import Computed, annotation_of, annotation_text
from opwright_codegen.importers.python.source_code import Vocabulary
from opwright_codegen.importers.python.suggestions import suggested_rule
from opwright_codegen.importers.spec_text import COMMENT, Quoted

_BY_POSITION = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_STARS: dict[object, str] = {Parameter.VAR_POSITIONAL: "*", Parameter.VAR_KEYWORD: "**"}
# The kernel writes to these, so they are no use to a caller who sends copies.
_BUFFERS = ("out", "output")


@dataclass
class Slot:
    name: str  # in the spec
    parameter: Parameter
    kind: Kind
    doc: str
    suggestion: str | None  # a tight rule

    @property
    def stars(self) -> str:
        return _STARS.get(self.parameter.kind, "")

    @property
    def is_required(self) -> bool:
        return self.parameter.default is Parameter.empty

    @property
    def is_input(self) -> bool:
        return self.kind.type in (TENSOR, TENSORS)

    def spec(self) -> Spec:
        default = self.parameter.default
        spec = suggesting(self.suggestion if self.kind.type == TENSOR else None)
        spec["type"] = self.kind.type
        if self.kind.choices:
            spec["one_of"] = list(self.kind.choices)
        if default is None or self.stars == "**":
            spec["optional"] = True
        elif kinds.is_writable(default):
            spec["default"] = self.written(default)
        elif not self.is_required:
            spec["kernel_default"] = True
        return spec | present(loose=True, doc=self.doc)

    def written(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return [self.written(item) for item in value]
        is_plain = "string" in self.kind.type and re.fullmatch(r"\w+", str(value))
        return Quoted(value) if isinstance(value, str) and not is_plain else value


def suggesting(rule: str | None) -> Spec:
    return {COMMENT: f"The docs suggest {rule}"} if rule else {}


def slots_of(
    function: Callable[..., Any],
    parameters: Sequence[Parameter],
    docstring: Docstring,
    vocabulary: Vocabulary,
    lose: Callable[[str, str], None],
) -> list[Slot]:
    slots: list[Slot] = []
    is_shifted = False  # a parameter that went by position is left out
    taken = {x.name for x in parameters}
    for parameter in parameters:
        name = parameter.name
        if not is_name(name) and parameter.kind in (Parameter.POSITIONAL_ONLY, *_STARS):
            name = next(x for i in range(len(taken) + 1) if (x := f"arg{i + 1}") not in taken)
            taken.add(name)  # No caller writes its name.
        if not is_name(name):
            if parameter.default is parameter.empty:
                raise UnsupportedError(f"a spec cannot name its parameter '{name}'")
            lose(name, "in other languages, an optional parameter whose name a spec cannot hold")
            is_shifted |= parameter.kind in _BY_POSITION
            continue
        if is_shifted and parameter.kind is Parameter.VAR_POSITIONAL:
            lose(f"*{name}", "in other languages, further arguments after one that is left out")
            continue
        if is_shifted and parameter.kind in _BY_POSITION:
            parameter = parameter.replace(kind=Parameter.KEYWORD_ONLY)
        entry = docstring.parameters.get(parameter.name)
        annotation = annotation_text(annotation_of(function, parameter.annotation))
        texts = [_spelled(annotation, vocabulary), entry.type if entry else ""]
        kind = _settled(parameter, list(filter(None, map(kinds.kind_of, texts))))
        slots.append(Slot(name, parameter, kind, entry.doc if entry else "", suggested_rule(texts)))
    return slots


def _spelled(annotation: str, vocabulary: Vocabulary) -> str:
    """The choices of a `Literal` may have been computed."""
    values = re.findall(r"""'[^']*'|"[^"]*"|\b\d+""", annotation)
    return annotation if vocabulary.spells(" ".join(values)) else ""


def _settled(parameter: Parameter, said: Sequence[Kind]) -> Kind:
    """`said` has what its annotation and its docs say, in that order."""
    default = parameter.default
    if parameter.kind in _STARS:
        return Kind(TENSORS if parameter.kind is Parameter.VAR_POSITIONAL else VALUE)
    kind = next((x for x in said if x.choices and x.type == said[0].type), None)
    kind = kind or next(iter(said), None)
    if default is parameter.empty:
        is_data = kind is None or kind.type in ("list(float)", "list(int)")
        return Kind(TENSOR) if is_data or kind is None else kind
    of_default = default.of if isinstance(default, Computed) else type(default)
    kind = kind or Kind(kinds.SCALARS.get(of_default, VALUE))
    if kind.type in (TENSOR, TENSORS):
        is_number = type(default) in (bool, int, float) and kinds.is_writable(default)
        is_number &= kind.type == TENSOR
        is_input = (default is None or is_number) and parameter.name not in _BUFFERS
        return kind if is_input else Kind(VALUE)
    if not kinds.is_writable(default):
        return kind
    # 0 is no float: the kernel must get the very default that it has.
    if repr(kinds.as_type(kind.type, default)) != repr(default):
        return Kind(VALUE)
    return kind if default in kind.choices else Kind(kind.type)


def signature_text(slots: Sequence[Slot]) -> str:
    """As `python: {signature: ...}` writes it."""
    items: list[str] = []
    for before, slot in zip([None, *slots], [*slots, None], strict=True):
        was, now = (x and x.parameter.kind for x in (before, slot))
        if was is Parameter.POSITIONAL_ONLY and now is not was:
            items.append("/")
        if now is Parameter.KEYWORD_ONLY and was not in (now, Parameter.VAR_POSITIONAL):
            items.append("*")
        items += [slot.stars + slot.name] if slot else []
    return f"({', '.join(items)})"


def call_text(slots: Sequence[Slot]) -> str:
    """What is required goes by position, as callers pass it, and the rest by keyword."""
    has_rest = any(slot.stars == "*" for slot in slots)

    def item(slot: Slot) -> str:
        kind = slot.parameter.kind
        is_either = kind is Parameter.POSITIONAL_OR_KEYWORD
        by_keyword = kind is Parameter.KEYWORD_ONLY or (
            is_either and not (slot.is_required or has_rest)
        )
        return f"{slot.name}={slot.name}" if by_keyword else slot.stars + slot.name

    return f"({', '.join(map(item, slots))})"
