"""Binds type variables, for calls and for the examples of specs alike."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, cast

from opwright_runtime.language import dtypes
from opwright_runtime.language.dtype_rules import derive
from opwright_runtime.language.promotion import Weak, promote
from opwright_runtime.language.rules import declared_rank
from opwright_runtime.language.signature import Argument, Attr, Signature

_ID_DTYPES = {"int16", "int32", "int64"}


class Found(NamedTuple):
    """What a caller passed for one tensor: an array's dtype, or the content of plain values."""

    name: str
    plain: bool = False
    scalar: bool = False  # a plain one, and so weak


class Typing(NamedTuple):
    inputs: dict[str, Any]  # the dtype that each input takes, or a tuple for a list
    variables: dict[str, Any]  # a dtype, or a tuple for the variable of a mixed list
    outputs: dict[str, Any]  # likewise, for the outputs whose dtypes are not the kernel's choice


_Use: TypeAlias = tuple[Argument, str, Found]  # with a label such as `parts[2]`


def unify(
    signature: Signature[Argument, Attr],
    found: Mapping[str, Found | Sequence[Found]],
    chosen: Mapping[str, Any],
) -> Typing:
    """Give a dtype to each input in `found`, and to the outputs.

    `chosen` has the variables that the caller set, and the other `typing_attrs` that are given.
    Raises `TypeError` if there is none that fits.
    """
    groups: dict[tuple[str, int | None], list[_Use]] = {}
    members: dict[str, list[tuple[str, int | None]]] = {}
    for argument in signature.inputs:
        if (value := found.get(argument.name)) is None:
            continue
        shared = argument.type if signature.variable(argument) else None
        items = [value] if isinstance(value, Found) else value
        members[argument.name] = []
        for i, item in enumerate(items):
            label = f"{argument.name}[{i}]" if argument.is_list else argument.name
            group = (shared or argument.name, i if argument.form == "mixed" else None)
            groups.setdefault(group, []).append((argument, label, item))
            members[argument.name].append(group)

    solved = {}
    for (name, place), uses in groups.items():
        pinned = chosen.get(name)
        if pinned is not None and place is not None:
            pinned = pinned[place] if place < len(pinned) else None
        solved[name, place] = _solve(signature, uses, pinned)

    inputs: dict[str, Any] = {}
    variables = {name: chosen.get(name, x.default) for name, x in signature.variables.items()}
    mixed: dict[str | None, Argument] = {}
    for argument in signature.inputs:
        if argument.name in members:
            each = tuple(solved[group] for group in members[argument.name])
            inputs[argument.name] = each if argument.is_list else each[0]
            if argument.form == "mixed":
                other = mixed.setdefault(argument.type, argument)
                if signature.variable(argument) and len(inputs[other.name]) != len(each):
                    raise TypeError(f"{argument.name} must have as many items as {other.name}")
            if signature.variable(argument) and (each or argument.form == "mixed"):
                variables[argument.type or ""] = each if argument.form == "mixed" else each[0]
    variables = {name: dtype for name, dtype in variables.items() if dtype is not None}
    weak = {
        name: Weak(solved[name, place])
        for (name, place), uses in groups.items()
        if place is None and all(x.weak and item.scalar for x, _, item in uses)
    }
    return Typing(inputs, variables, _output_dtypes(signature, variables, {**chosen, **weak}))


def _output_dtypes(
    signature: Signature[Argument, Attr], variables: Mapping[str, Any], values: Mapping[str, Any]
) -> dict[str, Any]:
    outputs = {}
    for output in signature.outputs:
        if rule := signature.dtype_rule(output):
            known = signature.rule_values({**variables, **values})
            dtype = derive(rule, known, [x.name for x in signature.typing_attrs])
        elif (dtype := variables.get(output.type or "")) is None and output.form != "mixed":
            allowed = signature.dtypes(output)
            dtype = allowed[0] if len(allowed) == 1 else None
        if dtype is not None:
            outputs[output.name] = dtype
    return outputs


def _solve(signature: Signature[Argument, Attr], uses: list[_Use], pinned: str | None) -> str:
    first = uses[0][0]
    allowed, variable = signature.dtypes(first), signature.variable(first)
    if variable and variable.promote:
        return _promoted(variable, uses, pinned)
    typed = [(label, item.name) for _, label, item in uses if not item.plain]
    plain = [(label, cast(dtypes.Content, item.name)) for _, label, item in uses if item.plain]
    dtype, source = pinned, f"{first.type} is {pinned}"
    if typed and pinned is None and _holds_ids(signature, uses, allowed):
        dtype = _widest([name for _, name in typed], allowed)
    else:
        for label, name in typed:
            if name not in allowed:
                raise TypeError(f"{label} has dtype {name}, but must be {dtypes.describe(allowed)}")
            if dtype is None:
                dtype, source = name, f"{label} has dtype {name}"
            elif name != dtype:
                raise TypeError(
                    f"{label} has dtype {name}, but {source}, and they must be the same"
                )

    candidates = (dtype,) if dtype else allowed
    for label, content in plain:
        if dtypes.choose([content], candidates) is None:
            raise TypeError(
                f"{label} holds {dtypes.plural(content)}, but must be {dtypes.describe(candidates)}"
            )
    contents = {content for _, content in plain}
    if dtype is None and contents == {"empty"} and variable and isinstance(variable.default, str):
        return variable.default
    if dtype := dtype or dtypes.choose(contents, allowed):
        return dtype
    listed = " and ".join(f"{label} holds {dtypes.plural(content)}" for label, content in plain)
    raise TypeError(f"{listed}, but they must have the same dtype")


def _promoted(variable: Attr, uses: list[_Use], pinned: str | None) -> str:
    found = []
    needs_uint64 = Found("uint", plain=True, scalar=True) in [item for _, _, item in uses]
    for _, _, item in uses:
        # A list counts as the array that NumPy would make of it.
        name = dtypes.HOLDERS[cast(dtypes.Content, item.name)][0] if item.plain else item.name
        if needs_uint64 and item.scalar and name == "int64":
            name = "uint64"  # Otherwise two ints would meet in a float.
        if not (item.plain and pinned):
            found.append(Weak(name) if item.scalar else name)
    allowed = [pinned] if pinned else variable.dtypes
    common = promote(found)
    if common in ("bool", *dtypes.INTEGER) and common not in allowed and not pinned:
        found += [variable.promote] if isinstance(variable.promote, str) else []
    if dtype := promote(found, allowed):
        return dtype
    listed = " and ".join(
        f"{label} holds {dtypes.plural(cast(dtypes.Content, item.name))}"
        if item.plain
        else f"{label} has dtype {item.name}"
        for _, label, item in uses
    )
    raise TypeError(f"{listed}, which cannot be promoted to {dtypes.describe(allowed)}")


def _holds_ids(
    signature: Signature[Argument, Attr], uses: list[_Use], allowed: Sequence[str]
) -> bool:
    """Whether these are integer ids, offsets or sizes, whose width does not matter."""
    if not _ID_DTYPES.issuperset(allowed):
        return False
    if any(x.opaque or not (item.plain or item.name in dtypes.INTEGER) for x, _, item in uses):
        return False
    is_data = signature.variable(uses[0][0]) and any(
        output.type == uses[0][0].type for output in signature.outputs
    )
    return not is_data or any(x.values or declared_rank(x) == 0 for x, _, _ in uses)


def _widest(names: Sequence[str], allowed: Sequence[str]) -> str:
    """The narrowest allowed dtype that holds all of these, or else the widest."""
    stop = max(dtypes.integer_range(name).stop for name in names)
    return next((name for name in allowed if dtypes.integer_range(name).stop >= stop), allowed[-1])
