"""One call with unknown arguments."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from opwright_codegen.compat.arithmetic import ONE, Linear
from opwright_codegen.compat.cases import Sizes, SymbolicCase, length
from opwright_codegen.compat.evaluation import constant
from opwright_codegen.model import Argument, Attr, Op
from opwright_runtime.language import dtypes


class SymbolicCall:
    """What a caller of the old op passes and gets. Each fact is settled when first asked for.

    Two items stand for a longer list: whatever a rule asks of a list, it asks of items or pairs.
    """

    def __init__(self, case: SymbolicCase, op: Op) -> None:
        self.case, self._op = case, op
        self.is_given = cache(self._is_given)
        self.count = cache(self._count)
        self.shape = cache(self._shape)
        self.element = cache(self._element)
        self.value = cache(self._value)
        self.is_list = cache(self._is_list)

    def _is_given(self, source: Argument | Attr) -> bool:
        """An argument with a default counts as given, since the rules then see the default."""
        if isinstance(source, Attr):
            return not source.may_be_absent or self.case.choose()
        return not source.optional or source.default is not None or self.case.choose()

    def _is_list(self, source: Attr) -> bool:
        if source.single is None or not self.case.equal(length(self.value(source, None)), ONE):
            return source.is_list
        return self.case.choose()

    def _count(self, source: Argument) -> Linear:
        return self.case.number(nonnegative=True)

    def items(self, source: Argument) -> Sequence[int | None]:
        if not source.is_list:
            return [None]
        return [i for i in (0, 1) if self.case.at_most(ONE + i, self.count(source))]

    def _shape(self, source: Argument, item: int | None) -> Sizes:
        return (self.case.run(),)

    def _element(self, source: Argument | Attr, item: int | None) -> Linear:
        """An unknown that stands for any one of its elements."""
        if isinstance(source, Attr):
            return self.case.number(is_integer=source.type != "float")
        allowed = set(self._op.dtypes(source))
        return self.case.number(
            is_integer=allowed.issubset(dtypes.INTEGER),
            nonnegative=allowed.issubset(dtypes.UNSIGNED),
        )

    def _value(self, source: Argument | Attr, item: int | None) -> Any:
        case = self.case
        if isinstance(source, Argument):
            shape = self.shape(source, item)
            if case.equal(length(shape), ONE):
                return (case.run(case.only(shape), nonnegative=False),)
            is_bool = self._op.dtypes(source) == ("bool",)
            return case.choose() if is_bool else self.element(source, item)
        if source.is_list or source.type == "shape":
            is_known = source.is_list or case.choose()
            return (case.run(nonnegative=False),) if is_known else None
        if source.one_of:
            *others, last = source.one_of
            return constant(case, next((x for x in others if case.choose()), last))
        return case.choose() if source.type == "bool" else self.element(source, None)
