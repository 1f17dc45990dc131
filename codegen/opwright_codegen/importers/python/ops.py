"""One function as an op whose kernel it is."""

import importlib
import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from opwright_codegen.importers.draft import Draft, Spec, present, require_name, summarize
from opwright_codegen.importers.python import isolation
from opwright_codegen.importers.python.arguments import Slot, call_text, signature_text, slots_of
from opwright_codegen.importers.python.docstrings import Docstring, read_docstring
from opwright_codegen.importers.python.doctests import plain_calls
from opwright_codegen.importers.python.examples import Observed, Trial, try_calls
from opwright_codegen.importers.python.kinds import VALUE, Kind
from opwright_codegen.importers.python.results import has_return_type, outputs_of, returns_nothing
from opwright_codegen.importers.python.signatures import ANY_ARGUMENTS, parameters_of
from opwright_codegen.naming import numbered
from opwright_codegen.registry import HOST, LANGUAGES

MAX_EXAMPLES = 3


class Function(NamedTuple):
    value: Callable[..., Any]
    docstring: Docstring
    slots: list[Slot]


def read_function(module: str, name: str, draft: Draft) -> Function:
    value = getattr(importlib.import_module(module), require_name(name))
    docstring = read_docstring(value)
    parameters = parameters_of(value, list(docstring.parameters))
    if parameters is None:
        draft.lose(name, "the parameters of a function with no signature; it takes any arguments")
    if isinstance(value, np.ufunc):
        draft.lose(name, "a ufunc's methods, such as `reduce` and `outer`")
    slots = slots_of(
        value,
        ANY_ARGUMENTS if parameters is None else parameters,
        docstring,
        lambda parameter, reason: draft.lose(f"{name}({parameter})", reason),
    )
    return Function(value, docstring, slots)


def op_of(module: str, name: str, function: Function, draft: Draft) -> Spec:
    trial = _trial(module, name, function)
    slots = function.slots
    for slot in slots:
        if slot.name in trial.widened:
            slot.kind = Kind(VALUE)
    outputs = outputs_of(function.value, function.docstring, slots, trial.calls)
    skips = {x: {"skip": True} for x in LANGUAGES if x != HOST and not outputs.are_tensors}
    if skips:
        draft.lose(name, "the op in other languages, since its result is not made of tensors")
    elif outputs.is_guess:
        draft.lose(
            name, "how many outputs there are, which nothing says; other languages expect one"
        )
    elif outputs.may_vary:
        draft.lose(name, "in other languages, the outputs that only some calls return")
    if has_return_type(function.value):
        draft.lose(name, "the return annotation, which is Any until the outputs are tightened")
    if _blames_its_caller(function.value):
        draft.lose(
            name, "the line that a warning with a `stacklevel` names: it is no longer the caller's"
        )
    examples = [] if skips else list(_examples(trial.calls, list(outputs.docs)))
    if ">>>" in function.docstring.source and not examples:
        reason = next(iter(trial.reasons), "none is a plain call with the declared outputs")
        draft.lose(name, f"all doctests: {reason}")
    elif wrong := next((x for x in trial.reasons if "shows" in x or "raises" in x), None):
        draft.lose(name, f"a doctest: {wrong}")
    specs = _with_distinct_names(name, slots, draft)
    docs = [*(x.doc for x in slots), *outputs.docs.values()]
    text = summarize(name, function.docstring.prose(docs, f"Calls `{module}.{name}`."))
    return present(
        summary=text["summary"],
        **{HOST: {"name": name, "signature": signature_text(slots)}},
        **skips,
        inputs={x.name: specs[x.name] for x in slots if x.is_input},
        attrs={x.name: specs[x.name] for x in slots if not x.is_input},
        outputs={x: present(type="any", loose=True, doc=doc) for x, doc in outputs.docs.items()},
        kernel=f"{module}:{name}{call_text(slots)}",
        examples=examples[:MAX_EXAMPLES],
        description=text.get("description"),  # last, since it may run to pages
    )


def _blames_its_caller(function: Callable[..., Any]) -> bool:
    try:
        return "stacklevel" in inspect.getsource(function) or hasattr(function, "__deprecated__")
    except (OSError, TypeError):
        return False


def _with_distinct_names(function: str, slots: Sequence[Slot], draft: Draft) -> dict[str, Spec]:
    """Other languages would spell `t` and `T` alike, or `x1` and `x_1`."""
    specs, seen = {}, set()
    taken = {_folded(x.name) for x in slots}
    for slot in slots:
        specs[slot.name] = slot.spec()
        if _folded(slot.name) in seen:
            name = next(x for x in numbered(slot.name) if _folded(x) not in taken)
            taken.add(_folded(name))
            specs[slot.name] |= {x: {"name": name} for x in LANGUAGES if x != HOST}
            draft.renamed.append(f"{function}({slot.name}): it is {name} in other languages")
        seen.add(_folded(slot.name))
    return specs


def _folded(name: str) -> str:
    return name.lower().replace("_", "")


def _trial(module: str, name: str, function: Function) -> Trial:
    if ">>>" not in function.docstring.source:
        return Trial()
    if returns_nothing(function.value):  # It is called for its effect, which nobody asked for.
        return Trial(reasons=["the result is not a tensor"])
    broken = f"a call crashed, or took more than {isolation.SECONDS} seconds"
    return isolation.isolated(_try_doctests, module, name) or Trial(reasons=[broken])


def _try_doctests(module: str, name: str) -> Trial:
    value, docstring, slots = read_function(module, name, Draft(""))
    calls = plain_calls(value, importlib.import_module(module), docstring.source)
    return try_calls(value, slots, calls)


def _examples(calls: Sequence[Observed], names: Sequence[str]) -> Iterator[Spec]:
    seen = set()
    for call in calls:
        values = [call.whole] if len(names) == 1 else list(call.items)
        is_new = call.args is not None and repr(call.args) not in seen
        if is_new and len(values) == len(names) and None not in values:
            seen.add(repr(call.args))
            yield present(args=call.args, outputs=dict(zip(names, values, strict=True)))
