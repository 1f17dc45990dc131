"""A decorator shows the signature of what it wraps, but may take more than that, or less."""

import ast
import inspect
from collections.abc import Iterator
from contextlib import suppress
from inspect import Parameter
from types import FunctionType

from opwright_codegen.importers.python.source_code import definition_of
from opwright_runtime.tooling import signature_of

FURTHER_KEYWORDS = Parameter("kwargs", Parameter.VAR_KEYWORD)
_BY_POSITION = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)


def through(wrapper: FunctionType, shown: list[Parameter]) -> list[Parameter]:
    """What `wrapper` takes, given what the function inside it does."""
    bare = FunctionType(wrapper.__code__, {}, None, wrapper.__defaults__, wrapper.__closure__)
    bare.__kwdefaults__ = wrapper.__kwdefaults__
    own = list(signature_of(bare).parameters.values())
    kinds = {x.kind: x.name for x in own}
    rest, further = kinds.get(Parameter.VAR_POSITIONAL), kinds.get(Parameter.VAR_KEYWORD)
    if not (rest or further):
        by_name = {x.name: x for x in shown}
        return [x.replace(annotation=by_name.get(x.name, x).annotation) for x in own]
    definition = definition_of(wrapper)
    nodes = list(ast.walk(definition)) if definition else []
    shown = _less_what_it_supplies(shown, own, nodes, rest, further)
    added = [x for x in own if x.kind is x.KEYWORD_ONLY]
    if further:
        added += _keywords_read(wrapper, nodes, further)
    else:
        shown = [
            x.replace(kind=x.POSITIONAL_ONLY) if x.kind is x.POSITIONAL_OR_KEYWORD else x
            for x in shown
            if x.kind not in (x.KEYWORD_ONLY, x.VAR_KEYWORD)
        ]
    if any(x.kind is x.VAR_KEYWORD for x in shown):
        added = [x for x in added if x.kind is not x.VAR_KEYWORD]
    every = {x.name: x for x in added if x.name not in {y.name for y in shown}}
    return sorted([*shown, *every.values()], key=lambda x: x.kind)


def _less_what_it_supplies(
    shown: list[Parameter],
    own: list[Parameter],
    nodes: list[ast.AST],
    rest: str | None,
    further: str | None,
) -> list[Parameter]:
    """Judged by its call that passes `*rest` on, as in `function(settings, *args, **kwargs)`."""
    calls = [
        (node, place)
        for node in nodes
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
        for place, argument in enumerate(node.args)
        if ast.unparse(argument) == f"*{rest}"
    ]
    if len({place for _, place in calls}) != 1:
        return shown
    call, leading = calls[-1]
    named = [x for x in own if x.kind in _BY_POSITION]
    if leading != len(named) and all(x.kind in _BY_POSITION for x in shown[:leading]):
        shown = [*named, *(x for x in shown[leading:] if x.name not in {y.name for y in named})]
    fixed = {x.arg for x in call.keywords} - {x.name for x in own}
    filled = set(_keys_filled(nodes, further))
    kept, is_shifted = [], False
    for x in shown:
        is_filled = x.name in filled and x.default is x.empty
        is_shifted |= x.kind in _BY_POSITION and (is_filled or x.name in fixed)
        if x.name not in fixed and not (is_shifted and x.kind is x.VAR_POSITIONAL):
            kind = x.KEYWORD_ONLY if is_shifted and x.kind in _BY_POSITION else x.kind
            kept.append(x.replace(kind=kind, default=... if is_filled else x.default))
    return kept


def _keys_filled(nodes: list[ast.AST], further: str | None) -> Iterator[object]:
    for node in nodes:
        match node:
            case (
                ast.Subscript(value=ast.Name(id=name), slice=ast.Constant() as key, ctx=ast.Store())
                | ast.Call(
                    func=ast.Attribute(value=ast.Name(id=name), attr="setdefault"),
                    args=[ast.Constant() as key, _],
                )
            ) if name == further:
                yield key.value


def _keywords_read(
    wrapper: FunctionType, nodes: list[ast.AST], further: str
) -> Iterator[Parameter]:
    """Those that it looks for by name, as one does that keeps an old name working."""
    known = {}
    with suppress(ValueError):
        known = dict(inspect.getclosurevars(wrapper).nonlocals)
    for node in nodes:
        match node:
            case (
                ast.Compare(left=key, ops=[ast.In()], comparators=[ast.Name(id=name)])
                | ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr="pop"), args=[key, *_])
            ) if name == further:
                word = known.get(key.id) if isinstance(key, ast.Name) else getattr(key, "value", 0)
                if isinstance(word, str) and word.isidentifier():
                    yield Parameter(word, Parameter.KEYWORD_ONLY, default=...)
                else:  # The source does not say which.
                    yield FURTHER_KEYWORDS
