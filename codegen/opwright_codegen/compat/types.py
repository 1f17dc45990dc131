"""Changes in the types, dtypes and choices that an op takes and returns."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from opwright_codegen.compat.arguments import spelling
from opwright_codegen.compat.derived_dtypes import derived_dtype_changes, derives_dtypes
from opwright_codegen.compat.findings import Change, Trait
from opwright_codegen.compat.pairing import Pair
from opwright_codegen.compat.rules import presence_changes
from opwright_codegen.model import Argument, Attr, Op
from opwright_runtime.language import dtypes

_PLAIN_CONTENTS: tuple[dtypes.Content, ...] = ("int", "float", "complex")


def type_changes(pair: Pair) -> Iterator[Change]:
    # Where dtypes are promoted or derived, calls are compared in place of declarations.
    by_calls = derives_dtypes(pair)
    if by_calls:
        yield from derived_dtype_changes(pair)
    for before, after in pair.kept(pair.old.inputs):
        yield from _input_changes(pair, before, after, by_calls)
    for old_attr, new_attr in pair.kept(pair.old.parameters):
        yield from _attr_changes(old_attr, new_attr)
    for argument, successor in pair.moved.items():
        yield _move(argument, successor)
    yield from _looseness_changes(pair)
    kept_dtypes: dict[tuple[str | None, str | None], bool] = {}
    for before, after in pair.kept(pair.old.outputs):
        if (types := (before.type, after.type)) not in kept_dtypes:
            kept_dtypes[types] = by_calls or not before.type or _keeps_dtype(pair, before, after)
        yield from _output_changes(pair, before, after, kept_dtypes[types])
    returned = {x.type for x in pair.new.outputs}
    for variable in pair.new.variables.values():
        yield from _default_dtype_changes(pair, variable)
        if not by_calls:
            yield from _variable_changes(pair, variable, variable.name in returned)


def _move(before: Argument | Attr, after: Argument | Attr) -> Change:
    was, now = ("an attr" if isinstance(x, Attr) else "an input" for x in (before, after))
    only = Trait.THROUGH_WORKER if after.loose else None
    message = f"'{after.name}' was {was}, and is {now}"
    return Change("type-changed", after, message, only, narrows=True)


def _conversion(argument: Argument | Attr) -> str | None:
    """What the runtime turns a Python caller's value into. A `value` leaves an int as it is."""
    if argument.loose:
        return None
    if isinstance(argument, Argument):
        return "tensor"
    return "value" if argument.type == "int" else argument.type


def _looseness_changes(pair: Pair) -> Iterator[Change]:
    if pair.new.has_loose and not pair.old.has_loose:
        message = "something of it is now loose, so PyTorch's and JAX's arrays give NumPy's"
        yield Change("output-type-changed", pair.new, message, Trait.IN_PROCESS)
    for before, after in pair.kept_arguments():
        # No rule fixes the dtype of a loose result, so it follows from what the kernel gets.
        is_converted_alike = _conversion(before) == _conversion(after)
        if pair.new.has_loose_result and not (before.loose or is_converted_alike):
            message = f"the kernel gets another type for '{after.name}', and the result is loose"
            is_moved = before in pair.moved
            yield Change("output-type-changed", after, message, Trait.IN_PROCESS, narrows=is_moved)
        if before.loose and not after.loose:
            message = f"'{after.name}' is no longer loose, and so may refuse what it took"
            yield Change("rule-tightened", after, message, Trait.IN_PROCESS, narrows=True)
    for before, after in pair.kept(pair.old.outputs):
        if before.loose != after.loose:
            message = f"'{after.name}' is {'now' if after.loose else 'no longer'} loose"
            yield Change(
                "output-type-changed", after, message, Trait.IN_PROCESS, narrows=before.loose
            )


def _form(argument: Argument) -> str:
    item = argument.opaque or "tensor"
    return f"a {item}" if argument.form == "single" else f"a {_LISTS[argument.form]} of {item}s"


_LISTS = {"list": "list", "mixed": "mixed list"}


def _holds_the_same(pair: Pair, before: Argument, after: Argument) -> bool:
    if before.is_list != after.is_list or not (before.opaque and after.opaque):
        return before.is_list == after.is_list and before.opaque == after.opaque
    old, new = (project.opaque_types for project in pair.projects)
    same_class = old[before.opaque].python_class == new[after.opaque].python_class
    return same_class or before.opaque == after.opaque


def _input_changes(
    pair: Pair, before: Argument, after: Argument, by_calls: bool
) -> Iterator[Change]:
    if not _holds_the_same(pair, before, after) or (before.form, after.form) == ("mixed", "list"):
        message = f"'{after.name}' was {_form(before)}, and is {_form(after)}"
        yield Change("type-changed", after, message, narrows=before.loose)
        return
    if before.reference != after.reference and not before.loose:
        # Java and C++ pass copies, and a kernel could always write to a loose input.
        message = f"'{after.name}' is {'now' if after.reference else 'no longer'} written to"
        yield Change("type-changed", after, message, Trait.IN_PROCESS)
    if before.or_scalar and not after.or_scalar:
        yield Change("type-changed", after, f"'{after.name}' can no longer be a scalar")
    if before.weak != after.weak and any(len(pair.new.dtypes(x)) > 1 for x in pair.new.outputs):
        message = (
            f"a Python scalar is {'now' if after.weak else 'no longer'} weak as '{after.name}'"
        )
        yield Change("plain-dtype-changed", after, message, Trait.IN_PROCESS)
    if after.type and not by_calls:
        owner = pair.new.variable(after) or after
        yield from _withdrawn(owner, pair.old.dtypes(before), pair.new.dtypes(after))
        if pair.new.has_loose_result and not (before.loose or after.loose or after.opaque):
            yield from _plain_dtype_changes(owner, pair.old.dtypes(before), pair.new.dtypes(after))


def _withdrawn(owner: Argument | Attr, was: tuple[str, ...], now: tuple[str, ...]) -> list[Change]:
    gone = [dtype for dtype in was if dtype not in now]
    message = f"'{owner.name}' can no longer be {dtypes.describe(gone)}"
    return [Change("dtype-removed", owner, message, narrows=True)] if gone else []


def _attr_type(attr: Attr) -> str:
    wrapper = "one_or_list" if attr.single else "list"
    return f"{wrapper}({attr.type})" if attr.is_list else attr.type


def _takes_all_of(after: Attr, before: Attr) -> bool:
    if after.type == "value":
        return before.type in ("int", "float", "bool", "string", "value")
    takes_items = before.type == after.type or (before.type, after.type) == ("int", "float")
    return takes_items and bool(
        after.single or (before.is_list, before.single) == (after.is_list, None)
    )


def _attr_changes(before: Attr, after: Attr) -> Iterator[Change]:
    was, now = _attr_type(before), _attr_type(after)
    if before.nullable and not after.may_be_absent:
        message = f"'{after.name}' can no longer be made absent"
        yield Change("type-changed", after, message, Trait.THROUGH_WORKER)
    is_widened = _takes_all_of(after, before)
    if not is_widened or (before.is_list and (before.type, after.type) == ("int", "float")):
        only = Trait.EXACT_LISTS if is_widened else Trait.THROUGH_WORKER if after.loose else None
        message = f"'{after.name}' was of type {was}, and is of type {now}"
        yield Change("type-changed", after, message, only, narrows=not is_widened)
        if not is_widened:
            return
    if after.type == "dtype":
        yield from _withdrawn(after, before.dtypes, after.dtypes)
    elif after.loose:
        return
    elif after.one_of and (before.loose or not before.one_of):
        message = f"'{after.name}' must now be one of {spelling(tuple(after.one_of))}"
        yield Change("choice-removed", after, message)
    elif after.one_of and (gone := [x for x in before.one_of if x not in after.one_of]):
        message = f"'{after.name}' can no longer be {' or '.join(map(spelling, gone))}"
        yield Change("choice-removed", after, message)


@lru_cache(2)  # each version of the op at hand
def _inputs_by_type(op: Op) -> dict[str | None, list[Argument]]:
    inputs = defaultdict(list)
    for x in op.inputs:
        inputs[x.type].append(x)
    return inputs


def _deciders(op: Op, variable: Attr | None) -> list[Argument | Attr]:
    """The arguments through which a caller settles a type variable."""
    if variable is None:
        return []
    inputs = _inputs_by_type(op).get(variable.name, [])
    return [*inputs] if op.role(variable) == "implied" else [*inputs, variable]


def _old_deciders(pair: Pair, variable: Attr | None) -> list[Argument | Attr]:
    """Those of a new variable, as the old version had them."""
    return [pair.origins[x] for x in _deciders(pair.new, variable) if x in pair.origins]


def _allowed(op: Op, argument: Argument | Attr) -> tuple[str, ...]:
    return argument.dtypes if isinstance(argument, Attr) else op.dtypes(argument)


def _dtype_source(op: Op, argument: Argument | Attr) -> object:
    """Equal for two arguments that always have the same dtype."""
    allowed = _allowed(op, argument)
    if len(allowed) == 1 and not (isinstance(argument, Argument) and argument.form == "mixed"):
        return allowed
    return argument if isinstance(argument, Attr) else op.variable(argument) or argument


def _variable_changes(pair: Pair, variable: Attr, is_returned: bool) -> Iterator[Change]:
    deciders = _old_deciders(pair, variable)
    sources = {_dtype_source(pair.old, x): x for x in deciders}
    if len(sources) > 1:
        names = " and ".join(f"'{pair.partner(x).name}'" for x in sources.values())
        message = f"{names} must now have the same dtype"
        yield Change("dtypes-tied", variable, message, narrows=True)
    inputs = [x for x in deciders if isinstance(x, Argument)]
    if inputs and pair.new.role(variable) == "implied" and not inputs[0].opaque and is_returned:
        yield from _plain_dtype_changes(variable, pair.old.dtypes(inputs[0]), variable.dtypes)


def _default_dtype_changes(pair: Pair, variable: Attr) -> Iterator[Change]:
    inputs = [x for x in _old_deciders(pair, variable) if isinstance(x, Argument)]
    if not inputs or pair.new.role(variable) != "implied":
        return
    earlier = pair.old.variable(inputs[0])
    if earlier and earlier.default is not None and earlier.default != variable.default:
        # With a tensor at hand, only a plain `[]` falls back on the default.
        is_settled = any(not (x.optional or x.is_list) for x in inputs)
        rule = "default-removed" if variable.default is None else "default-changed"
        was, now = spelling(earlier.default), spelling(variable.default)
        message = f"the default of '{variable.name}' was {was}, and is {now}"
        yield Change(rule, variable, message, Trait.IN_PROCESS if is_settled else None)


def _plain_dtype_changes(
    owner: Argument | Attr, allowed: tuple[str, ...], allows: tuple[str, ...]
) -> Iterator[Change]:
    for content in _PLAIN_CONTENTS:
        was, now = dtypes.choose([content], allowed), dtypes.choose([content], allows)
        if was in allows and was != now:
            message = f"plain {content}s now make '{owner.name}' {now}, not {was}"
            yield Change("plain-dtype-changed", owner, message, Trait.IN_PROCESS)
            return


def _output_changes(
    pair: Pair, before: Argument, after: Argument, keeps_dtype: bool
) -> Iterator[Change]:
    if before.view != after.view and not before.loose:
        sharing = f"{'may now share' if after.view else 'no longer shares'} memory with an input"
        yield Change("output-type-changed", after, f"'{after.name}' {sharing}", Trait.IN_PROCESS)
    if not _holds_the_same(pair, before, after) or before.form != after.form:
        problem = f"was {_form(before)}, and is {_form(after)}"
    elif any(was for was, _ in presence_changes(pair, before)):
        problem = "may now be absent"
    elif not keeps_dtype:
        problem = "may have another dtype"
    else:
        return
    yield Change("output-type-changed", after, f"'{after.name}' {problem}", narrows=before.loose)


def _keeps_dtype(pair: Pair, before: Argument, after: Argument) -> bool:
    """Whether each call that is still valid gets a dtype that it could get before."""
    variable = pair.new.variable(after)
    deciders = _old_deciders(pair, variable)
    possible = set(pair.new.dtypes(after))
    if deciders:
        possible &= {dtype for x in deciders for dtype in _allowed(pair.old, x)}
    elif variable and isinstance(variable.default, str):
        possible = {variable.default}
    if not possible.issubset(pair.old.dtypes(before)):
        return False
    earlier = pair.old.variable(before)
    if earlier is None or len(earlier.dtypes) == 1:
        return True
    followed = [x for x in _deciders(pair.old, earlier) if x in pair.partners]
    if len(possible) == 1:
        still = (set(earlier.dtypes) & set(_allowed(pair.new, pair.partner(x))) for x in followed)
        return all(allowed == possible for allowed in still)
    # An input that may be absent does not always settle it.
    certain = [x for x in followed if not x.optional] or followed
    return not certain or not set(deciders).isdisjoint(certain)
