"""Turns what a kernel returned into a call's result, if it has the declared shapes."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from opwright_runtime._core.errors import KernelError
from opwright_runtime._core.outputs import Finisher
from opwright_runtime._language.functions import RuleError
from opwright_runtime._language.rules import Rules
from opwright_runtime._language.scope import Scope, equal
from opwright_runtime._language.signature import Argument, Attr, Signature

_REMEMBERED_SHAPES = 256


def shape_of(argument: Argument, value: Any) -> Any:
    """A tuple, or a tuple of them for a list. None if it is absent, or opaque with no shape."""
    if value is not None and argument.is_list:
        return tuple(map(_shape_of_one, value))
    return _shape_of_one(value)


def _shape_of_one(value: Any) -> tuple[int, ...] | None:
    shape = getattr(value, "shape", None)
    return None if shape is None else tuple(shape)


class Results:
    """For the calls of one plan. Shapes that have fitted once cost only a look-up."""

    def __init__(
        self,
        signature: Signature[Argument, Attr],
        rules: Rules,
        scope: Scope,
        declared: Sequence[Any],
        finishers: Sequence[Finisher],
        gather: Callable[..., Any] | None,
    ) -> None:
        """`declared` has the outputs' shapes, as far as they are known before the kernel runs."""
        self._name, self._outputs = signature.name, signature.outputs
        self._rules, self._scope, self._declared = rules, scope, declared
        self._finishers, self._gather = finishers, gather
        self._presence = rules.presence(scope)
        self._fitting: set[Hashable] = set()
        is_one_tensor = [(x.opaque, x.is_list, x.optional) for x in self._outputs] == [
            (None, False, False)
        ]
        self.finish: Finisher = self._one_tensor() if is_one_tensor else self._finish_all

    def _one_tensor(self) -> Finisher:
        (finish_output,), (declared,) = self._finishers, self._declared

        def finish(result: Any, inputs: Sequence[Any]) -> Any:
            output = finish_output(result, inputs)
            if output.shape != declared and (output.shape,) not in self._fitting:
                self._verify((output.shape,))
            return output

        return finish if self._outputs[0].shape or declared is not None else finish_output

    def _finish_all(self, result: Any, inputs: Sequence[Any]) -> Any:
        outputs = []
        for i, value in enumerate(self._one_per_output(result)):
            if value is None and self._presence[i] and self._outputs[i].optional:
                raise KernelError(f"{self._name}: the kernel gave no {self._outputs[i].name}")
            is_there = self._presence[i] is not False
            outputs.append(self._finishers[i](value, inputs) if is_there else None)
        shapes = tuple(map(shape_of, self._outputs, outputs))
        if shapes not in self._fitting:
            self._verify(shapes)
        return self._gather(*outputs) if self._gather else outputs[0] if outputs else None

    def _one_per_output(self, result: Any) -> Sequence[Any]:
        """A kernel may leave out the outputs that the rules say are absent."""
        count = len(self._outputs)
        if count == 1:
            return [result]
        results = () if result is None else result if isinstance(result, tuple | list) else [result]
        wanted = [i for i, present in enumerate(self._presence) if present is not False]
        is_one_list = len(wanted) == 1 and self._outputs[wanted[0]].is_list
        if is_one_list and (isinstance(result, list) or len(results) != count):
            results = [result]
        if len(results) == count:
            return results
        if len(results) != len(wanted):
            raise KernelError(
                f"{self._name}: the op has {len(wanted)} outputs, "
                f"but the kernel returned {len(results)}"
            )
        by_place = dict(zip(wanted, results, strict=True))
        return [by_place.get(i) for i in range(count)]

    def _verify(self, shapes: tuple[Any, ...]) -> None:
        actual = {
            x.name: list(shape) if x.is_list else shape
            for x, shape in zip(self._outputs, shapes, strict=True)
            if shape is not None
        }
        expected = [(x.name, shape) for x, shape in zip(self._outputs, self._declared, strict=True)]
        try:
            for name, shape in expected:
                if isinstance(shape, list) and len(actual.get(name, shape)) != len(shape):
                    found = len(actual[name])
                    raise RuleError(f"{name} has {found} items, but must have {len(shape)}")
            self._rules.match_outputs(self._scope.copy(), actual)
            for name, shape in expected:
                is_known = name in actual and shape is not None
                if is_known and equal(tuple(actual[name]), tuple(shape)) is False:
                    raise RuleError(f"{name} has shape {actual[name]}, but must have {shape}")
        except RuleError as error:
            raise KernelError(f"{self._name}: the kernel's {error}") from None
        if len(self._fitting) >= _REMEMBERED_SHAPES:
            self._fitting.clear()
        self._fitting.add(shapes)
