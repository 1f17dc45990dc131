"""Changes to what a Python call means, which its parameters' names and order do not show."""

from collections.abc import Iterator, Sequence
from enum import Enum

from opwright_codegen.compat.findings import Change
from opwright_codegen.compat.pairing import Pair
from opwright_codegen.model import Argument, Attr, Op
from opwright_codegen.targets.python.declarations import refuses_none
from opwright_codegen.targets.python.parameters import Kind, Parameter

BY_KEYWORD = (Kind.EITHER, Kind.KEYWORD)


class _NoneIs(Enum):
    REFUSED = "refused"
    DEFAULT = "taken for the default"
    PASSED_ON = "passed to the kernel"


def _meaning_of_none(op: Op, x: Argument | Attr) -> _NoneIs:
    if x.loose:
        return _NoneIs.PASSED_ON
    if isinstance(x, Argument):
        if x.default is not None:
            return _NoneIs.DEFAULT
        return _NoneIs.PASSED_ON if x.optional else _NoneIs.REFUSED
    if x.nullable or op.role(x) == "checked":
        return _NoneIs.PASSED_ON
    if x.default is not None and not refuses_none(op, x):
        return _NoneIs.DEFAULT
    takes_one_item = not x.is_list or x.single
    is_a_value = x.type in ("value", "shape") and takes_one_item
    return _NoneIs.PASSED_ON if x.optional or is_a_value else _NoneIs.REFUSED


def none_changes(pair: Pair, had_fallback: bool, has_fallback: bool) -> Iterator[Change]:
    for before, after in pair.kept_arguments():
        was, now = _meaning_of_none(pair.old, before), _meaning_of_none(pair.new, after)
        if had_fallback and has_fallback and was is _NoneIs.REFUSED:
            was = _NoneIs.PASSED_ON
        if has_fallback and now is _NoneIs.REFUSED:
            now = _NoneIs.PASSED_ON
        # These have findings of their own.
        is_tightened = before.loose and not after.loose and not has_fallback
        has_lost_default = before.default is not None and after.default is None
        is_now_required = before.optional and not after.optional and now is _NoneIs.REFUSED
        if was not in (now, _NoneIs.REFUSED) and not (
            is_tightened or has_lost_default or is_now_required
        ):
            message = f"None for '{after.name}' was {was.value}, and is {now.value}"
            yield Change("type-changed", after, message)


def further_keyword_changes(
    pair: Pair, old: Sequence[Parameter], new: Sequence[Parameter]
) -> Iterator[Change]:
    """`**options` took every keyword that no parameter had."""
    further = next((x for x in old if x.kind is Kind.FURTHER), None)
    if further is None or further.argument not in pair.partners:
        return
    successor = pair.partners[further.argument]
    if not any(x.kind is Kind.FURTHER and x.argument is successor for x in new):
        yield Change(
            "argument-moved", successor, f"'{successor.name}' no longer goes as **keywords"
        )
        return
    taken = {x.name for x in old if x.kind in BY_KEYWORD}
    added = pair.added(pair.new.arguments)
    for x in new:
        is_passed_on = x.argument and x.argument.loose and x.argument in added
        if x.kind in BY_KEYWORD and x.name not in taken and not is_passed_on:
            message = f"the keyword '{x.name}' no longer goes to **{further.name}"
            yield Change("argument-moved", x.argument or pair.new, message)
