"""Finds the argument that would say how large an output is."""

from collections.abc import Sequence

import numpy as np

from opwright_runtime._adapters._form import Facts, Form
from opwright_runtime._core.registry import load_ops
from opwright_runtime.language.functions import is_complete


def sizing_arguments(form: Form, facts: Facts) -> list[str]:
    """The arguments, absent or of unknown value, with which the rules would give every shape."""
    op = form.op
    unknown = [x for x in op.value_inputs if x in facts.shapes and x not in facts.values]
    absent = [x for x in op.value_inputs if x not in facts.shapes]
    absent += [
        x.name
        for x in op.signature.parameters
        if x.type == "int" and x.name in op.rules.value_attrs and facts.attrs[x.name] is None
    ]
    if _would_suffice(form, facts, []):
        return []
    trials = [*([name] for name in unknown + absent), unknown, unknown + absent]
    return next((names for names in trials if names and _would_suffice(form, facts, names)), [])


def size_advice(form: Form, facts: Facts) -> str:
    """The end of a message about a size that depends on data."""
    if names := sizing_arguments(form, facts):
        is_several = len(names) > 1 or facts.shapes.get(names[0])
        return f"; pass {' and '.join(names)} as {'Python ints' if is_several else 'a Python int'}"
    ours = {x.name for x, _ in form.inputs}
    for name, other in load_ops(form.op.package).items() if form.op.package else ():
        if name.startswith(form.signature.name):
            theirs = {x.name for x in other.signature.inputs}
            if theirs > ours and (extra := sorted(theirs - ours)) == sorted(other.value_inputs):
                return f"; call {name}, and pass {' and '.join(extra)}"
    return ""


def _would_suffice(form: Form, facts: Facts, names: Sequence[str]) -> bool:
    shapes, values, attrs = map(dict, facts)
    kinds = {x.name: kind for x, kind in form.inputs}
    for name in names:
        if name in attrs:
            attrs[name] = 1
            continue
        shape = shapes.setdefault(name, (1,) if kinds[name] == "sizes" else ())
        ones = [np.ones(each, int) for each in (shape if isinstance(shape, list) else [shape])]
        values[name] = ones if isinstance(shape, list) else ones[0]
    try:
        return is_complete(form.op.output_shapes(shapes, values, attrs))
    except ValueError:  # Ones are not the right values, which the rules therefore know.
        return True
