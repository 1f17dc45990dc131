"""Calls an op's gradient as its spec says, on the arrays of any library."""

import itertools
from collections.abc import Callable, Collection, Sequence
from typing import Any

from opwright_runtime._adapters._common import each
from opwright_runtime._adapters._form import Form
from opwright_runtime._core.introspection import signature_of
from opwright_runtime._core.invocation import as_keyword
from opwright_runtime._core.op import Op
from opwright_runtime._core.references import resolve
from opwright_runtime._core.registry import load_ops
from opwright_runtime._language.caching import cached_property
from opwright_runtime._language.signature import Argument


def _shape_of(value: Any) -> tuple[int, ...]:
    return tuple(value.shape)


class Gradient:
    def __init__(self, form: Form, cure: str) -> None:
        """`cure` says how this library's users keep an input out of differentiation."""
        self._form, self._op, self._name, self._cure = form, form.op, form.signature.name, cure
        self.sizes = {as_keyword(x.name) for x, kind in form.inputs if kind in ("size", "sizes")}
        self._are_inexact = [form.is_inexact(x) for x, _ in form.outputs]

    @cached_property
    def _rule(self) -> tuple[Callable[..., dict[str, Any]], list[str]]:
        """The gradient function, and the keywords that it takes."""
        reference = self._op.gradient
        if reference is None:
            return lambda *grads: {}, []
        if ":" not in reference:
            return self._through(load_ops(self._op.package)[reference])
        function = resolve(reference)
        parameters = signature_of(function).parameters.values()
        return function, [x.name for x in parameters if x.kind is x.KEYWORD_ONLY]

    def _through(self, other: Op[Any]) -> tuple[Callable[..., dict[str, Any]], list[str]]:
        inputs, attrs = other.signature.inputs, other.signature.parameters
        sources = [x.name for x in self._op.signature.inputs if self._form.is_inexact(x)]

        def function(*grads: Any, **known: Any) -> dict[str, Any]:
            passed = {x.name: known.get(as_keyword(x.name)) for x in inputs}
            rest = [x.name for x in inputs if as_keyword(x.name) not in known and not x.optional]
            if len(rest) != len(grads) or len(other.signature.outputs) > len(sources):
                raise NotImplementedError(
                    f"{self._name}: the arguments of its gradient, {other.signature.name}, do not "
                    "line up with its own; name a function that makes the call in its spec"
                )
            passed.update(zip(rest, grads, strict=True))
            results = other.run(passed, {x.name: known.get(as_keyword(x.name)) for x in attrs})
            return dict(zip(sources, results, strict=False))

        return function, [as_keyword(x.name) for x in inputs] + [as_keyword(x.name) for x in attrs]

    @cached_property
    def _sources(self) -> list[tuple[str, int, Argument | None]]:
        """For each keyword: a place among the outputs and arguments, and whose shape it takes."""
        form = self._form
        values = [x for x, _ in (*form.outputs, *form.inputs)]
        offered: dict[str, tuple[int, Argument | None]] = {}
        for i, (x, kind) in enumerate((*form.outputs, *form.inputs)):
            if kind in ("tensor", "arrays"):
                offered[f"{x.name}_shape"] = i, x
        offered |= {f"{x.name}_output": (i, None) for i, (x, _) in enumerate(form.outputs)}
        names = [x.name for x in values] + [x.name for x in form.signature.parameters]
        offered |= {as_keyword(name): (i, None) for i, name in enumerate(names)}
        return [(name, *offered[name]) for name in self._rule[1] if name in offered]

    def ask(self, arguments: Sequence[Any], outputs: Sequence[Any]) -> dict[str, Any]:
        """Choose what the gradient asks for, so that the rest may be freed or written to."""
        values = [*outputs, *arguments]
        return {
            name: values[i] if x is None else each(x, values[i], _shape_of)
            for name, i, x in self._sources
        }

    def run(
        self, grads: Sequence[Any], asked: dict[str, Any], wanted: Collection[str]
    ) -> dict[str, Any]:
        """Given one gradient per output, give that of each wanted input."""
        function, keywords = self._rule
        if "wanted" in keywords:
            asked = {"wanted": frozenset(wanted), **asked}
        found = function(*itertools.compress(grads, self._are_inexact), **asked)
        for name in wanted:
            if found.get(name) is None:
                raise NotImplementedError(
                    f"{self._name} has no gradient with respect to {name}; {self._cure}"
                )
        return found
