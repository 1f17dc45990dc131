"""Which outputs to declare for a function. Python callers get its own result all the same."""

import ast
import inspect
import re
import textwrap
import typing
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from opwright_codegen.importers.draft import is_name
from opwright_codegen.importers.python.arguments import Slot
from opwright_codegen.importers.python.docstrings import Docstring, Entry
from opwright_codegen.importers.python.examples import Observed
from opwright_codegen.importers.python.signatures import annotation_of, annotation_text
from opwright_codegen.importers.python.suggestions import suggested_rule
from opwright_runtime.tooling import signature_of

_RETURNED = r"(?i:\b(?:returned|provided|present|computed)(?: only)? (?:if|when|for))"
_CONDITIONAL = re.compile(rf"{_RETURNED}\b|^If\b")
_CONDITION = re.compile(rf"""{_RETURNED} (\w+) ?(?:is|==?) ?(not )?(True|False|None|['"]\w+['"])""")
_NO_TENSOR = re.compile(
    r"(\w+\.)*(None$|dict|mapping|callable|function|generator|iterator|context)", re.IGNORECASE
)


class Outputs(NamedTuple):
    docs: dict[str, str]  # by name
    suggestions: dict[str, str | None]  # the tight rule of each
    are_tensors: bool
    is_guess: bool  # nothing says how many there are
    may_vary: bool  # some calls return another number of them


def outputs_of(
    function: Callable[..., Any],
    docstring: Docstring,
    slots: Sequence[Slot],
    calls: Sequence[Observed],
) -> Outputs:
    """Those of a call that leaves every option alone, as far as anything says."""
    annotation, returned = _annotation(function), _returned(function)
    documented = _outputs(docstring.returns)
    usual = _outputs(_usual(docstring.returns, slots))
    declared = _declared(function, annotation) or next(iter(returned or []), [])
    said = len(declared) if declared and len(documented) < 2 else len(usual)
    said = function.nout if isinstance(function, np.ufunc) else said
    counts = [_count(x, len(documented)) for x in sorted(calls, key=lambda x: x.options)]
    is_seen = any(not x.options for x in calls) or (counts and not said)
    count = counts[0] if is_seen or (counts and len(documented) < 2 and not declared) else said or 1
    may_vary = len({count, *counts, max(len(documented), count)}) > 1

    described = next((x for x in (usual, documented) if len(x) == count), [])
    candidates = [*(x.fields for x in calls), [name for name, _ in described], declared]
    names = next((x for x in candidates if _are_names(x, count)), None)
    docs = [entry.doc for _, entry in described] or [""] * count
    rules = [suggested_rule([entry.type]) for _, entry in described] or [None] * count
    if count == 1 and len(documented) > 1:  # With other options, it may be another of them.
        names, docs = None, ["\n\n".join(f"`{name}`: {x.doc}" for name, x in documented)]
    names = names or (["result"] if count == 1 else [f"result{i + 1}" for i in range(count)])

    types = [annotation_text(annotation), *(x.type for x in docstring.returns[:1])]
    inner = inspect.unwrap(function)
    is_lazy = inspect.isgeneratorfunction(inner) or inspect.iscoroutinefunction(inner)
    is_other = is_lazy or returned == [] or any(map(_NO_TENSOR.match, types))
    return Outputs(
        dict(zip(names, docs, strict=True)),
        dict(zip(names, rules, strict=True)),
        any(x.is_tensors for x in calls) if calls else not is_other,
        is_guess=not (counts or said or annotation),
        may_vary=may_vary,
    )


def _outputs(entries: Sequence[Entry]) -> list[tuple[str, Entry]]:
    return [(name, x) for x in entries for name in x.names or [""]]


def _are_names(names: Sequence[str], count: int) -> bool:
    return len(names) == len({x.lower() for x in names}) == count and all(map(is_name, names))


def _count(call: Observed, documented: int) -> int:
    """A tuple of numbers that the docs describe as one thing is a vector."""
    is_several = documented != 1 or call.has_arrays or call.fields
    return call.length if call.length and is_several else 1


def _usual(entries: Sequence[Entry], slots: Sequence[Slot]) -> list[Entry]:
    """Those that the docs promise when every option has its default."""
    defaults = {x.name: x.parameter.default for x in slots if not x.is_required}

    def is_there(entry: Entry) -> bool:
        text = " ".join(entry.text.replace("`", "").split())
        for name, negation, value in _CONDITION.findall(text):
            if name in defaults:
                return bool((str(defaults[name]) == value.strip("'\"")) != bool(negation))
        return entry is entries[0] or not ("optional" in entry.type or _CONDITIONAL.search(text))

    return list(filter(is_there, entries)) or list(entries[:1])


def _annotation(function: Callable[..., Any]) -> Any:
    with suppress(TypeError, ValueError):
        return annotation_of(function, signature_of(function).return_annotation)
    return None


def _declared(function: Callable[..., Any], annotation: Any) -> list[str] | None:
    """A name, or an empty one, for each item of the tuple that it is annotated to return."""
    if fields := getattr(annotation, "_fields", None):
        return list(fields)
    items = typing.get_args(annotation) if typing.get_origin(annotation) is tuple else ()
    if not items or ... in items:
        return None
    return next((x for x in _returned(function) or [] if len(x) == len(items)), [""] * len(items))


def _returned(function: Callable[..., Any]) -> list[list[str]] | None:
    """The names in each `return a, b`, last first. Empty if it returns nothing; None if unsure."""
    try:
        (definition,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    except (OSError, TypeError, SyntaxError, ValueError):
        return None
    if not isinstance(definition, ast.FunctionDef):
        return None
    values = [x.value for x in _returns_in(definition) if x.value][::-1]
    tuples = [x.elts for x in values if isinstance(x, ast.Tuple) and x.elts]
    if len(tuples) < len(values) or (definition.decorator_list and not values):
        return None
    if any(isinstance(item, ast.Starred) for items in tuples for item in items):
        return None
    return [[item.id if isinstance(item, ast.Name) else "" for item in items] for items in tuples]


def _returns_in(node: ast.AST) -> Iterator[ast.Return]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Return):
            yield child
        elif not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.expr):
            yield from _returns_in(child)
