"""Repeats a call whose arguments look like an earlier one's, in straight-line code.

On small arrays the loops of the general path cost more than the kernel. So for each combination
of argument classes that an op meets, they are unrolled once, as `dataclasses` does for `__init__`.
A shortcut refuses nothing itself: whatever it is unsure of takes the general path.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from opwright_runtime._core.inputs import frozen
from opwright_runtime._core.specialization import REMEMBERED, Plan, Specialization

# Immutable, and equal only when they are the same value. Floats are not: -0.0 equals 0.0.
_CONSTANTS = frozenset([type(None), bool, int, str, np.bool_, np.int32, np.int64])
_MAX_VALUES = 64  # of an array whose values become part of a key
_MAX_FORMS = 8

_SOURCE = """
def call({arguments}):
    if {classes_match}:
        route = routes.get(({key}))
        if route is not None and {aligned}:
            kernel, finish, constants, keywords, tests = route
            if {tests_pass}:
                {prepare_inputs}
                try:
                    result = kernel({kernel_arguments})
                except (ValueError, MemoryError) as error:
                    raise refusal(error) from error
                return finish(result, ({inputs}))
    return otherwise({arguments})
"""


class _Form(NamedTuple):
    """All that the source of a shortcut depends on."""

    classes: tuple[type, ...]
    tested: tuple[int, ...]  # the input of each value test
    keywords: tuple[str, ...]


class Shortcuts:
    def __init__(
        self,
        general: Callable[..., Any],
        refusal: Callable[[Exception], Exception],
        valued: Sequence[int],
    ) -> None:
        """`valued` has the places of the inputs whose values the rules read."""
        self.entry = general  # tries each shortcut, and then the general path
        self._refusal = refusal
        self._valued = valued
        self._routes: dict[_Form, dict[Hashable, Any]] = {}

    def remember(
        self,
        arguments: Sequence[Any],
        inputs: Sequence[Any],
        keywords: Mapping[str, Any],
        specialization: Specialization,
        plan: Plan,
        finish: Callable[..., Any],
    ) -> None:
        """Note a call that has passed its checks, if its arguments are plain enough."""
        as_they_are = {i for i, convert in specialization.converters if convert is frozen}
        key: list[Any] = []
        for i, value in enumerate(arguments):
            if type(value) in _CONSTANTS:
                key.append(value)
            elif type(value) is not np.ndarray or i not in as_they_are:
                return
            elif i not in self._valued:
                key += value.shape, value.dtype
            elif value.size <= _MAX_VALUES:
                key += value.shape, value.dtype, value.tobytes()
            else:
                return
        tests = [test for test in plan.tests if type(arguments[test[0]]) is np.ndarray]
        if any(passes is None for _, passes, _ in tests):
            return
        form = _Form(tuple(map(type, arguments)), tuple(i for i, _, _ in tests), tuple(keywords))
        if form not in self._routes:
            if len(self._routes) >= _MAX_FORMS:
                return
            self._routes[form] = {}
            self.entry = self._compile(form, len(inputs))
        routes = self._routes[form]
        if len(routes) >= REMEMBERED:
            routes.clear()
        constants = [
            None if type(x) is np.ndarray else y for x, y in zip(arguments, inputs, strict=False)
        ]
        passes = [test[1] for test in tests]
        routes[tuple(key)] = specialization.kernel, finish, constants, [*keywords.values()], passes

    def _compile(self, form: _Form, input_count: int) -> Callable[..., Any]:
        places = range(len(form.classes))
        arrays = [i for i in places if form.classes[i] is np.ndarray]
        key = {i: f"x{i}.shape, x{i}.dtype" for i in arrays}
        for i in set(self._valued).intersection(arrays):
            key[i] += f", x{i}.size <= {_MAX_VALUES} and x{i}.tobytes()"
        inputs = "".join(f"x{i}, " for i in range(input_count))
        source = _SOURCE.format(
            arguments=", ".join(f"x{i}" for i in places),
            classes_match=_all(f"type(x{i}) is class{i}" for i in places),
            key="".join(key.get(i, f"x{i}") + ", " for i in places),
            aligned=_all(f"x{i}.flags.aligned" for i in arrays),
            tests_pass=_all(f"tests[{n}](x{i})" for n, i in enumerate(form.tested)),
            prepare_inputs="; ".join(
                f"x{i} = x{i}.view(); x{i}.setflags(False)"
                if i in arrays
                else f"x{i} = constants[{i}]"
                for i in range(input_count)
            ),
            kernel_arguments=inputs
            + ", ".join(f"{name}=keywords[{n}]" for n, name in enumerate(form.keywords)),
            inputs=inputs,
        )
        scope: dict[str, Any] = {f"class{i}": form.classes[i] for i in places}
        scope.update(routes=self._routes[form], refusal=self._refusal, otherwise=self.entry)
        exec(compile(source, "<opwright shortcut>", "exec"), scope)
        call: Callable[..., Any] = scope["call"]
        return call


def _all(conditions: Iterable[str]) -> str:
    return " and ".join(conditions) or "True"
