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
from opwright_codegen.importers.python.docstrings import Docstring, Entry
from opwright_codegen.importers.python.examples import Observed
from opwright_codegen.importers.python.members import annotation_of, annotation_text

_CONDITIONAL = re.compile(
    r"\bonly\b[^.]*\b(if|when|for)\b|\b(returned|provided|present) (if|when)\b|^if\b", re.IGNORECASE
)
_NO_TENSOR = re.compile(
    r"(\w+\.)*(None$|dict|mapping|callable|function|generator|iterator|context)", re.IGNORECASE
)


class Outputs(NamedTuple):
    docs: dict[str, str]  # by name
    are_tensors: bool
    is_guess: bool  # nothing says how many there are
    may_vary: bool  # some calls return another number of them


def outputs_of(
    function: Callable[..., Any], docstring: Docstring, calls: Sequence[Observed]
) -> Outputs:
    annotation = _annotation(function)
    documented = [(name, x.doc) for x in docstring.returns for name in x.names or [""]]
    returned = _returned(function)
    declared = _declared(function, annotation) or next(iter(returned or []), None)
    counts = [count_of(x, len(documented)) for x in sorted(calls, key=lambda x: x.options)]
    said = len(declared) if declared and len(documented) < 2 else _usual_count(docstring.returns)
    if isinstance(function, np.ufunc):
        said = function.nout
    # Best is a call that leaves every option alone.
    is_usual = any(not x.options for x in calls) or said not in counts
    count = counts[0] if counts and is_usual else said or 1

    names = next((x.fields for x in calls if len(x.fields) == count), None)
    if names is None and count <= len(documented) and all(x for x, _ in documented[:count]):
        names = tuple(name for name, _ in documented[:count])
    names = names or (tuple(declared) if declared and len(declared) == count else ())
    if not (names and all(map(is_name, names)) and len({x.lower() for x in names}) == count):
        names = ("result",) if count == 1 else tuple(f"result{i + 1}" for i in range(count))
    docs = [doc for _, doc in documented] if count <= len(documented) else [""] * count
    by_name = dict(documented)

    types = [annotation_text(annotation), *(x.type for x in docstring.returns[:1])]
    is_lazy = inspect.isgeneratorfunction(inner := inspect.unwrap(function))
    is_other = is_lazy or inspect.iscoroutinefunction(inner) or any(map(_NO_TENSOR.match, types))
    return Outputs(
        {name: by_name.get(name, doc) for name, doc in zip(names, docs, strict=False)},
        any(x.is_tensors for x in calls) if calls else not (is_other or returned == []),
        is_guess=not (counts or said or annotation),
        may_vary=len({*counts, *filter(None, [len(documented) * (len(documented) > 1)]), count})
        > 1,
    )


def count_of(call: Observed, documented: int) -> int:
    """A tuple of numbers that the docs describe as one thing is a vector."""
    is_several = call.length and (documented != 1 or call.has_arrays or call.fields)
    return call.length if call.length and is_several else 1


def _usual_count(entries: Sequence[Entry]) -> int:
    """The first entry, and those after it that do not depend on an argument."""
    count = 0
    for entry in entries:
        if count and ("optional" in entry.type or _CONDITIONAL.search(entry.doc)):
            break
        count += len(entry.names) or 1
    return count


def _annotation(function: Callable[..., Any]) -> Any:
    with suppress(TypeError, ValueError):
        return annotation_of(function, inspect.signature(function).return_annotation)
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
