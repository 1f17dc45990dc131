"""Finds the plain calls of a function in its doctests.

No doctest is run as it stands, since it may draw, download or write. Only literals, arithmetic and
NumPy's ways to make an array are evaluated, and the module's own functions.
"""

import ast
import copy
import doctest
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from opwright_codegen.importers.python.members import is_function, public_names

_NUMPY = """
    abs arange array asarray column_stack concatenate cos diag exp eye full hstack identity linspace
    c_ log logspace meshgrid mgrid ogrid r_ ones ones_like outer repeat reshape sin sqrt stack tile
    tri tril triu vstack zeros zeros_like bool_ int8 int16 int32 int64 uint8 uint16 uint32 uint64
    float16 float32 float64 complex64 complex128
"""
_BUILTINS = {x.__name__: x for x in (bool, int, float, complex, list, tuple, range, len)}
_MAKERS = [*_BUILTINS.values(), *(getattr(np, name) for name in _NUMPY.split())]
_OF_ARRAYS = ("T", "astype", "copy", "dot", "imag", "ravel", "real", "reshape", "shape", "size")
_PLAIN = (ast.Constant, ast.List, ast.Tuple, ast.UnaryOp, ast.BinOp, ast.Compare, ast.Subscript)
_PLAIN += (ast.Slice, ast.keyword, ast.Starred)  # type: ignore[assignment]
_UNRUNNABLE = ("random", "+skip")


class Call(NamedTuple):
    positional: list[Any]
    keywords: dict[str, Any]
    shown: str  # what the doctest says that it prints, if it prints just the result


def plain_calls(function: Callable[..., Any], module: ModuleType, text: str) -> Iterator[Call]:
    try:
        examples = doctest.DocTestParser().get_examples(text)
    except ValueError:
        return
    session = _Session(function, module)
    for example in examples:
        try:
            statements = ast.parse(example.source).body
        except SyntaxError:
            continue
        remarks = (example.source.partition("#")[2] + example.want).lower()
        is_runnable = not (example.exc_msg or any(word in remarks for word in _UNRUNNABLE))
        for statement in statements:
            if is_runnable and isinstance(statement, ast.Expr | ast.Assign):
                yield from session.calls(statement, example.want * ("may vary" not in remarks))
            session.follow(statement, is_runnable)


class _Session:
    """The variables of a docstring's examples, as far as they are plain."""

    def __init__(self, function: Callable[..., Any], module: ModuleType) -> None:
        self._function = function
        own = (vars(module).get(name) for name in public_names(module))
        self._makers = [function, *_MAKERS, *filter(is_function, own)]
        short = module.__name__.rpartition(".")[2]
        self._names: dict[str, Any] = {
            **_BUILTINS,
            "np": np,
            "numpy": np,
            "math": math,
            short: module,
        }
        self._names |= vars(module)
        self._names["__builtins__"] = {}

    def calls(self, statement: ast.Expr | ast.Assign, shown: str) -> Iterator[Call]:
        printed = statement.value if isinstance(statement, ast.Expr) else None
        match printed:
            case ast.Call(func=ast.Name(id="print"), args=[only]):
                printed = only
        for node in ast.walk(statement.value):
            if isinstance(node, ast.Call) and self._named(node.func) is self._function:
                if not (self._is_plain(node) and all(x.arg for x in node.keywords)):
                    continue
                with suppress(Exception):
                    positional = self._value(ast.List(node.args, ast.Load()))
                    keywords = {x.arg or "": self._value(x.value) for x in node.keywords}
                    call = Call(positional, keywords, shown if node is printed else "")
                    yield copy.deepcopy(call)

    def follow(self, statement: ast.stmt, is_runnable: bool) -> None:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            self._import(statement)
            return
        if is_runnable and isinstance(statement, ast.Assign | ast.AugAssign):
            parts = [x for x in ast.iter_child_nodes(statement) if isinstance(x, ast.expr)]
            if all(map(self._is_plain, parts)):
                with suppress(Exception):
                    exec(compile(ast.Module([statement], []), "<doctest>", "exec"), self._names)
                    return
        for name in _changed_by(statement):
            if not isinstance(self._names.get(name), ModuleType):
                self._names.pop(name, None)

    def _import(self, statement: ast.Import | ast.ImportFrom) -> None:
        """Binds only what is loaded already."""
        for alias in statement.names:
            if isinstance(statement, ast.ImportFrom):
                source = vars(sys.modules.get(statement.module or "", ModuleType("")))
                name, value = alias.asname or alias.name, source.get(alias.name)
            else:
                name = alias.asname or alias.name.partition(".")[0]
                value = sys.modules.get(alias.name if alias.asname else name)
            if value is None:
                self._names.pop(name, None)
            else:
                self._names[name] = value

    def _named(self, node: ast.AST) -> Any:
        """What a dotted name stands for, or None."""
        if isinstance(node, ast.Attribute) and isinstance(
            owner := self._named(node.value), ModuleType
        ):
            return vars(owner).get(node.attr)
        return self._names.get(node.id) if isinstance(node, ast.Name) else None

    def _is_plain(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            return True
        if (named := self._named(node)) is not None:
            is_data = isinstance(named, np.ndarray | np.generic | int | float | complex | str)
            return is_data or isinstance(named, list | tuple | range) or self._is_maker(named)
        if isinstance(node, ast.Attribute):
            if node.attr == "newaxis":
                return self._named(node.value) is np
            is_module = isinstance(self._named(node.value), ModuleType)
            return node.attr in _OF_ARRAYS and not is_module and self._is_plain(node.value)
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            return not {"/", "\\"}.intersection(node.value)  # A path may lead out of our folder.
        if isinstance(node, ast.Call) and not isinstance(node.func, ast.Name | ast.Attribute):
            return False
        if isinstance(node, (ast.Call, *_PLAIN)):
            return all(map(self._is_plain, ast.iter_child_nodes(node)))
        return not isinstance(node, ast.expr)  # an operator

    def _is_maker(self, value: object) -> bool:
        return any(value is x for x in self._makers)

    def _value(self, node: ast.expr) -> Any:
        expression = ast.fix_missing_locations(ast.Expression(node))
        return eval(compile(expression, "<doctest>", "eval"), self._names)


def _changed_by(statement: ast.stmt) -> Iterator[str]:
    """The variables that it assigns to, or whose methods it calls for their effect."""
    for node in ast.walk(statement):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        target: ast.AST | None = node if isinstance(getattr(node, "ctx", None), ast.Store) else None
        match node:
            case ast.Expr(value=ast.Call(func=ast.Attribute() as method)):
                target = method
        while isinstance(target, ast.Attribute | ast.Subscript):
            target = target.value
        if isinstance(target, ast.Name):
            yield target.id
