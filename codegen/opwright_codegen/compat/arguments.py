"""Changes in how one language's callers pass an op's arguments and read its outputs."""

from collections.abc import Iterator, Sequence
from typing import Any

from opwright_codegen.compat.api import Endpoint
from opwright_codegen.compat.findings import Change, Trait
from opwright_codegen.compat.pairing import Pair
from opwright_codegen.model import Argument, Attr, ShapeValue, Tensor


def argument_changes(pair: Pair, old: Endpoint, new: Endpoint) -> Iterator[Change]:
    for before, was in old.arguments.items():
        after = pair.successor(before)
        if after is None:
            yield Change("argument-removed", before, f"'{before.name}' is gone", is_gone=True)
            continue
        now = new.arguments[after]
        if was.may_omit and not now.may_omit:
            rule = "default-removed" if isinstance(after, Attr) else "argument-required"
            yield Change(rule, after, f"'{after.name}' can no longer be left out")
        elif was.by_keyword and not now.by_keyword:
            yield Change("argument-moved", after, f"'{after.name}' no longer goes by keyword")
        elif was.by_position != now.by_position and not (now.by_position and now.by_keyword):
            how = "now" if now.by_position else "no longer"
            yield Change("argument-moved", after, f"'{after.name}' {how} goes by position")
        elif was.name and was.name != now.name:
            yield Change("argument-renamed", after, _renaming(before, after, was.name, now.name))
        if was.may_omit and now.may_omit:
            yield from _default_changes(pair, before, after)
    for added in pair.added(list(new.arguments)):
        if not new.arguments[added].may_omit:
            yield Change("argument-required", added, f"'{added.name}' is new, and required")
    yield from _position_changes(pair, old, new)


def _renaming(before: Argument | Attr, after: Argument | Attr, was: Any, now: Any) -> str:
    was, now = (was, now) if before.name == after.name else (before.name, after.name)
    return f"'{was}' is now '{now}'"


def spelling(value: Any) -> str:
    """Equal for defaults that are the same, NaN too. `1` and `1.0` give other dtypes."""
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(spelling, value))}]"
    if isinstance(value, Tensor):
        return f"{value.nested()} of {value.dtype} and shape {value.shape}"
    if isinstance(value, ShapeValue):
        return "unknown" if value.dims is None else spelling(value.dims)
    return "none" if value is None else repr(value)


def _default(argument: Argument | Attr, other: Argument | Attr) -> str:
    value = argument.default
    if value is None:
        return spelling(None)
    if isinstance(argument, Argument):
        return spelling(value)
    # An int that is widened to a float keeps its default.
    if (argument.type, other.type) == ("int", "float") and not other.loose:
        value = tuple(map(float, value)) if isinstance(value, tuple) else float(value)
    # To a kernel that gets a tuple of axes, one axis is a list of one.
    is_listed = "listed" in (argument.single, getattr(other, "single", None))
    return spelling((value,) if is_listed and not isinstance(value, tuple) else value)


def _default_changes(
    pair: Pair, before: Argument | Attr, after: Argument | Attr
) -> Iterator[Change]:
    was, now = _default(before, after), _default(after, before)
    # The runtime takes a dtype from an opaque input, and never uses the default.
    is_checked = isinstance(after, Attr) and pair.new.role(after) == "checked"
    only = Trait.THROUGH_WORKER if is_checked else None
    if was != now:
        rule = "default-removed" if after.default is None else "default-changed"
        yield Change(rule, after, f"the default of '{after.name}' was {was}, and is {now}", only)


def _position_changes(pair: Pair, old: Endpoint, new: Endpoint) -> Iterator[Change]:
    was = [pair.successor(x) for x, how in old.arguments.items() if how.by_position]
    now = [x for x, how in new.arguments.items() if how.by_position]
    yield from _reordering("argument-reordered", was, now)

    # An overload leaves out every positional dtype that has a default, or none of them.
    left_out = {pair.successor(x) for x, how in old.arguments.items() if how.may_omit}
    if not left_out.isdisjoint(now) and (were_left_out := left_out.intersection(was)):
        for x in now:
            if new.arguments[x].may_omit and x not in were_left_out:
                message = f"'{x.name}' must now be given or left out with the other dtypes"
                yield Change("argument-moved", x, message, Trait.THROUGH_WORKER)


def _reordering(
    rule: str, was: Sequence[Argument | Attr | None], now: Sequence[Argument | Attr]
) -> Iterator[Change]:
    both = set(was).intersection(now)
    for before, after in zip(
        [x for x in was if x in both], [x for x in now if x in both], strict=True
    ):
        if before and before is not after:
            yield Change(rule, after, f"'{after.name}' now comes before '{before.name}'")
            return


def output_changes(pair: Pair, old: Endpoint, new: Endpoint) -> Iterator[Change]:
    for before, was in old.outputs.items():
        if before not in pair.partners:
            message = f"the output '{before.name}' is gone"
            is_described_anew = pair.old.has_loose_result and bool(pair.new.outputs)
            yield Change("output-removed", before, message, is_gone=True, narrows=is_described_anew)
        elif was and (now := new.outputs[after := pair.partner(before)]) and was != now:
            yield Change("output-renamed", after, _renaming(before, after, was, now))
    kept = [after for _, after in pair.kept(pair.old.outputs)]
    yield from _reordering("output-reordered", kept, pair.new.outputs)
    places = {x: place for place, x in enumerate(pair.new.outputs)}
    for added in pair.added(pair.new.outputs):
        # Other callers read outputs by name or position, unless the op stands for its only one.
        is_last = places[added] >= len(pair.old.outputs) != 1
        only = Trait.UNPACKS_OUTPUTS if is_last else None
        message = f"the output '{added.name}' is new"
        # A loose result may have held it all along.
        yield Change("output-added", added, message, only, narrows=pair.old.has_loose_result)
