"""Finds the calls of a function in its doctests, with the results that they show.

No doctest runs, since it may delete, download or print a secret. So an argument is known only if
its text gives its value.
"""

import ast
import copy
import doctest
import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from opwright_codegen.importers.python import expressions
from opwright_codegen.importers.python.expressions import USUAL_NAMES, UnknownError, evaluate
from opwright_codegen.importers.python.shown import Shown, read_shown

UNKNOWN = object()  # an argument that only running the doctest would give
_UNRELIABLE = ("random", "+skip", "may vary", "may differ", "uninitialized")


@dataclass
class Call:
    positional: list[Any]
    keywords: dict[str, Any]
    result: Shown | None = None


def calls_in(text: str, function: Callable[..., Any], name: str) -> list[Call]:
    try:
        examples = doctest.DocTestParser().get_examples(text)
    except ValueError:
        return []
    session = _Session(function, name)
    for example in examples:
        remarks = (example.source.partition("#")[2] + example.want).lower()
        is_reliable = not (example.exc_msg or any(word in remarks for word in _UNRELIABLE))
        with suppress(SyntaxError, ValueError):
            for statement in ast.parse(example.source).body:
                session.follow(statement, example.want, is_reliable)
    return session.calls


class _Session:
    """The variables of a docstring's examples, as far as their text gives them."""

    def __init__(self, function: Callable[..., Any], name: str) -> None:
        self._function: object = function
        self._name = name
        self._names = dict(USUAL_NAMES)
        self._aliases = {name}
        self._assigned: set[str] = set()
        # The variables that hold a result, or one item of it, which a later line may show.
        self._results: dict[str, tuple[Call, int | None]] = {}
        self.calls: list[Call] = []

    def follow(self, statement: ast.stmt, output: str, is_reliable: bool) -> None:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            self._import(statement)
            return
        call = None
        if is_reliable and isinstance(statement, ast.Expr):
            self._show(statement.value, output)
        elif is_reliable and isinstance(statement, ast.Assign | ast.AugAssign):
            call = self._call(statement.value) if isinstance(statement, ast.Assign) else None
            with suppress(Exception):
                self._assign(statement)
                return
        for name in _changed_by(statement, has_output=bool(output)):
            if not isinstance(self._names.get(name), ModuleType):
                self._forget(name)
        if call and isinstance(statement, ast.Assign):
            self._hold(call, statement.targets[0])

    def _forget(self, name: str) -> None:
        self._assigned.add(name)
        self._names.pop(name, None)
        self._results.pop(name, None)

    def _assign(self, statement: ast.Assign | ast.AugAssign) -> None:
        value = evaluate(statement.value, self._names)
        if isinstance(statement, ast.AugAssign):
            before = evaluate(statement.target, self._names)
            value = expressions.arithmetic(statement.op, before, value)
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        for target in targets:
            self._store(target, value)

    def _store(self, target: ast.expr, value: Any) -> None:
        match target:
            case ast.Name(id=name):
                self._forget(name)
                self._names[name] = value
            case ast.Tuple(elts=items):
                for item, part in zip(items, value, strict=True):
                    self._store(item, part)
            case ast.Subscript(value=whole, slice=index):
                evaluate(whole, self._names)[evaluate(index, self._names)] = value
            case _:
                raise UnknownError

    def _hold(self, call: Call, target: ast.expr) -> None:
        if isinstance(target, ast.Name):
            self._results[target.id] = call, None
        elif isinstance(target, ast.Tuple) and all(isinstance(x, ast.Name) for x in target.elts):
            call.result = Shown((None,) * len(target.elts))
            self._results |= {ast.unparse(x): (call, i) for i, x in enumerate(target.elts)}

    def _show(self, node: ast.expr, output: str) -> None:
        is_printed = False
        match node:
            case ast.Call(func=ast.Name(id="print"), args=[only], keywords=[]):
                node, is_printed = only, True
        call, place = self._call(node), None
        if isinstance(node, ast.Name) and node.id in self._results:
            call, place = self._results[node.id]
        if call is None or (shown := read_shown(output, is_printed)) is None:
            return
        if place is not None and call.result:
            items = list(call.result.value)
            items[place] = shown.value
            shown = Shown(tuple(items), (), max(shown.rounding, call.result.rounding))
        call.result = shown

    def _call(self, node: ast.expr) -> Call | None:
        """Note it, if it is a call of the function."""
        if not (isinstance(node, ast.Call) and self._is_the_function(node.func)):
            return None
        keywords = {x.arg or "": self._argument(x.value) for x in node.keywords}
        if "" in keywords or any(isinstance(x, ast.Starred) for x in node.args):
            return None
        self.calls.append(Call(list(map(self._argument, node.args)), keywords))
        return self.calls[-1]

    def _argument(self, node: ast.expr) -> Any:
        try:
            value = evaluate(node, self._names)
            return UNKNOWN if isinstance(value, ModuleType) else copy.deepcopy(value)
        except (UnknownError, TypeError):
            return UNKNOWN

    def _is_the_function(self, node: ast.expr) -> bool:
        first, *rest = ast.unparse(node).split(".")
        if not rest:
            return first in self._aliases and first not in self._assigned
        if first not in self._names:  # Docs often take an `import mylib as ml` for granted.
            return rest == [self._name] and first not in self._assigned
        return functools.reduce(_module_member, rest, self._names[first]) is self._function

    def _import(self, statement: ast.Import | ast.ImportFrom) -> None:
        """It binds only what is loaded already."""
        for alias in statement.names:
            if isinstance(statement, ast.Import):
                name = alias.asname or alias.name.partition(".")[0]
                value = sys.modules.get(alias.name if alias.asname else name)
            else:
                name, source = alias.asname or alias.name, sys.modules.get(statement.module or "")
                value = getattr(source, alias.name, None)
            self._forget(name)
            if value is self._function:
                self._aliases.add(name)
                self._assigned.remove(name)
            elif isinstance(value, ModuleType):
                self._names[name] = value
            elif isinstance(statement, ast.ImportFrom) and source:
                with suppress(UnknownError):
                    self._names[name] = expressions.member(source, alias.name)


def _module_member(owner: object, name: str) -> object:
    return getattr(owner, name, None) if isinstance(owner, ModuleType) else None


def _changed_by(statement: ast.stmt, has_output: bool) -> Iterator[str]:
    """The variables that it may change. A call that shows nothing is made for its effect."""
    is_for_effect = not (has_output or isinstance(statement, ast.Assign))
    for node in ast.walk(statement):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        target: ast.AST | None = None
        if isinstance(getattr(node, "ctx", None), ast.Store):
            target = node
        elif isinstance(node, ast.keyword) and (node.arg or "").startswith("out"):
            target = node.value
        elif is_for_effect and isinstance(node, ast.Call):
            operands = [*node.args, *(x.value for x in node.keywords)]
            yield from (x.id for x in operands if isinstance(x, ast.Name))
            target = node.func if isinstance(node.func, ast.Attribute) else None
        while isinstance(target, ast.Attribute | ast.Subscript):
            target = target.value
        if isinstance(target, ast.Name):
            yield target.id
