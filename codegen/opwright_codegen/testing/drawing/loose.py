"""Gives a required loose input a value, so that an op's other arguments can be tested."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from opwright_codegen.model import Argument, Op
from opwright_codegen.testing.cases import example_case, items_of, map_items
from opwright_codegen.testing.drawing.choices import Choices
from opwright_runtime.tooling import as_python_has_it


def draw_loose(choices: Choices, op: Op, x: Argument, others: Mapping[str, Any]) -> Any:
    """A value from an example, or else a guess. `others` are the inputs that are drawn already."""
    calls = [example_case(example.call) for example in op.examples if example.refusal is None]
    known = [map_items(_plain, call.inputs[x.name]) for call in calls if x.name in call.inputs]
    items = (item for value in others.values() for item in items_of(value))
    arrays = [item for item in items if isinstance(item, np.ndarray) and item.ndim]
    # An example's array seldom fits the sizes that were drawn, so guess ones that do.
    fitting = [np.ones(shape) for y in arrays[:1] for shape in (y.shape, y.shape[-1:])]
    if x.is_list:
        return choices.one(known or [[y] for y in (*fitting, np.ones(3))])
    if not known:
        return choices.one([1, 2, 0.5, np.ones(3), *fitting])
    numeric = [y for y in known if isinstance(y, np.ndarray) and y.dtype.kind in "biufc"]
    return choices.one([*known, *(y.astype(z.dtype) for z in numeric[:1] for y in fitting)])


def _plain(item: Any) -> Any:
    value = as_python_has_it(item)
    return value.item() if isinstance(value, np.generic) else value
