"""Matches actual shapes against shape rules, binding the names of sizes."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from opwright_runtime.language.functions import AxisRuleError, RuleError, Shape
from opwright_runtime.language.scope import Scope, equal
from opwright_runtime.language.syntax import Node


class _Site(NamedTuple):
    label: str  # `data`, or `parts[2]`
    item: int | None
    rule: Node
    shape: Shape


def match_shapes(scope: Scope, arguments: Iterable[tuple[str, Node, Any]]) -> None:
    """Match each argument's name, rule, and shape or list of shapes. Raises `RuleError`."""
    matcher = _Matcher(scope)
    for name, rule, shape in arguments:
        if isinstance(shape, list):
            matcher.match_list(name, rule, shape)
        else:
            matcher.match(name, rule, shape)
    matcher.check_expressions()


class _Matcher:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        # An expression such as `n + 1` may use a size that a later argument binds.
        self._expressions: list[tuple[_Site, Node, Any]] = []

    def match_list(self, name: str, rule: Node, shapes: Sequence[Shape | None]) -> None:
        scope = self._scope
        for scope.item, shape in enumerate(shapes):
            self.match(f"{name}[{scope.item}]", rule, shape)
        scope.item = None
        for size in rule.names():
            if size[0] == "_" and size != "_":
                each = (scope.values.get(f"{size}[{i}]") for i in range(len(shapes)))
                scope.values[size] = tuple(each)

    def match(self, label: str, rule: Node, shape: Shape | None) -> None:
        while rule.kind == "if":
            condition = self._scope.evaluate(rule.children[1])
            if condition is None:
                return
            rule = rule.children[0 if condition else 2]
        if shape is None:
            return
        site, items = _Site(label, self._scope.item, rule, shape), rule.children
        placed = next((i for i, item in enumerate(items) if item.kind == "at"), None)
        if placed is None:
            self._match_run(site, items, shape)
            return
        size, position = items[placed].children
        axis = self._scope.evaluate(position)
        if axis is None:
            return
        if not -len(shape) <= axis < len(shape):
            raise AxisRuleError(
                f"{position.text} is {axis}, which is out of range for {label} of shape {shape}"
            )
        axis %= len(shape)
        self._match_run(site, items[:placed], shape[:axis])
        self._unify(site, size, shape[axis])
        self._match_run(site, items[placed + 1 :], shape[axis + 1 :])

    def _match_run(self, site: _Site, items: Sequence[Node], sizes: Shape) -> None:
        widths = [self._width(item) for item in items]
        spare, free = len(sizes) - sum(width or 0 for width in widths), widths.count(None)
        if spare < 0 or (spare and not free):
            raise self._mismatch(site)
        if free > 1:
            return
        start = 0
        for item, width in zip(items, widths, strict=True):
            end = start + (spare if width is None else width)
            if item.kind == "splat":
                self._unify(site, item.children[0], sizes[start:end])
            else:
                self._unify(site, item, sizes[start])
            start = end

    def _width(self, item: Node) -> int | None:
        if item.kind != "splat":
            return 1
        sizes = self._scope.evaluate(item.children[0])
        return None if sizes is None else len(sizes)

    def _unify(self, site: _Site, node: Node, actual: Any) -> None:
        scope = self._scope
        if node.kind != "name":
            self._expressions.append((site, node, actual))
        elif node.value != "_" and actual is not None:
            key = scope.key(node.value)
            known = scope.values.get(key)
            if known is None:
                scope.values[key], scope.origins[key] = actual, site.label
            elif (same := equal(known, actual)) is None:
                pairs = zip(known, actual, strict=True)
                scope.values[key] = tuple(new if old is None else old for old, new in pairs)
            elif not same:
                raise self._mismatch(site, node)

    def check_expressions(self) -> None:
        for site, node, actual in self._expressions:
            self._scope.item = site.item
            if equal(self._scope.evaluate(node), actual) is False:
                raise self._mismatch(site, node)
        self._scope.item = None

    def _mismatch(self, site: _Site, culprit: Node | None = None) -> RuleError:
        where = self._scope.explain(culprit or site.rule, besides="" if culprit else site.label)
        wanted = site.rule.text if site.rule.children else "(), a scalar"
        return RuleError(f"{site.label} has shape {site.shape}, but must be {wanted}{where}")
