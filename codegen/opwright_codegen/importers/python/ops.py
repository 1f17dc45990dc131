"""One function as an op whose kernel it is."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from opwright_codegen.importers.draft import Draft, Spec, present, require_name, summarize
from opwright_codegen.importers.python.arguments import (
    Slot,
    call_text,
    signature_text,
    slots_of,
    suggesting,
)
from opwright_codegen.importers.python.docstrings import Docstring, docstring_of, read_docstring
from opwright_codegen.importers.python.doctests import calls_in
from opwright_codegen.importers.python.examples import Observed, read_calls
from opwright_codegen.importers.python.kinds import VALUE, Kind
from opwright_codegen.importers.python.results import Outputs, outputs_of
from opwright_codegen.importers.python.signatures import ANY_ARGUMENTS, Computed, parameters_of
from opwright_codegen.importers.python.source_code import Vocabulary, is_compiled
from opwright_codegen.languages.registry import HOST, LANGUAGES
from opwright_codegen.views.naming import numbered

MAX_EXAMPLES = 3


class Function(NamedTuple):
    value: Callable[..., Any]
    name: str
    label: str  # in the report
    docstring: Docstring
    slots: list[Slot]


def read_function(
    value: Callable[..., Any], label: str, vocabulary: Vocabulary, draft: Draft
) -> Function:
    """`label` is its name, after those of any submodules."""
    name = require_name(label.rpartition(".")[2])
    written = docstring_of(value)
    source = written if is_compiled(value) else vocabulary.redacted(written)
    if source != written:
        draft.lose(label, "the words of a docstring that are computed, and not in the source")
    docstring = read_docstring(value, source)
    parameters = parameters_of(value, docstring)
    if parameters is None:
        draft.lose(label, "the parameters of a function with no signature; it takes any arguments")
    for x in parameters or []:
        if isinstance(x.default, Computed) and x.default.of in (bool, int, float, str):
            reason = "a default that is computed; the function goes on supplying it"
            draft.lose(f"{label}({x.name})", reason)
    slots = slots_of(
        value,
        ANY_ARGUMENTS if parameters is None else parameters,
        docstring,
        vocabulary,
        lambda parameter, reason: draft.lose(f"{label}({parameter})", reason),
    )
    return Function(value, name, label, docstring, slots)


def op_of(function: Function, kernel: str, draft: Draft) -> Spec:
    """`kernel` is the function's `module:name`."""
    value, name, label, docstring, slots = function
    findings = read_calls(slots, calls_in(docstring.source, value, name))
    for slot in slots:
        if slot.name in findings.widened:
            slot.kind = Kind(VALUE)
    outputs = outputs_of(value, docstring, slots, findings.calls)
    if loss := _lost_in_other_languages(outputs):
        draft.lose(label, loss)
    skips = {x: {"skip": True} for x in LANGUAGES if x != HOST and not outputs.are_tensors}
    examples = [] if skips else list(_examples(findings.calls, list(outputs.docs)))
    if ">>>" in docstring.source and not examples:
        reason = next(iter(findings.reasons), "none shows the declared outputs of a plain call")
        draft.lose(label, f"an example from the doctests, which stay in the docs: {reason}")
    specs = _with_distinct_names(label, slots, draft)
    docs = [*(x.doc for x in slots), *outputs.docs.values()]
    text = summarize(name, docstring.prose(docs, f"Calls `{kernel.replace(':', '.')}`."))
    return present(
        summary=text["summary"],
        **{HOST: {"name": name, "signature": signature_text(slots)}},
        **skips,
        inputs={x.name: specs[x.name] for x in slots if x.is_input},
        attrs={x.name: specs[x.name] for x in slots if not x.is_input},
        outputs={
            x: suggesting(outputs.suggestions[x]) | present(type="any", loose=True, doc=doc)
            for x, doc in outputs.docs.items()
        },
        kernel=kernel + call_text(slots),
        examples=examples[:MAX_EXAMPLES],
        description=text.get("description"),  # last, since it may run to pages
    )


def _lost_in_other_languages(outputs: Outputs) -> str | None:
    if not outputs.are_tensors:
        return "the op in other languages, since its result is not made of tensors"
    if outputs.is_guess:
        return "how many outputs there are, which nothing says; other languages expect one"
    if outputs.may_vary:
        return "in other languages, the outputs that only some calls return"
    return None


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


def _examples(calls: Sequence[Observed], names: Sequence[str]) -> Iterator[Spec]:
    seen = set()
    for call in calls:
        values = [call.whole] if len(names) == 1 else list(call.items)
        if call.args is None or repr(call.args) in seen or len(values) != len(names):
            continue
        if shown := {name: x for name, x in zip(names, values, strict=True) if x is not None}:
            seen.add(repr(call.args))
            yield present(args=call.args, outputs=shown, tolerance=call.tolerance)
