"""Words for the arguments that a picture does not draw, without which its result is a riddle."""

from collections.abc import Iterator
from typing import Any

from opwright_codegen.model import Argument, EntryPicture, Op, ShapeValue, Tensor
from opwright_codegen.targets.docs.pictures import data

_LONGEST = 44


def settings_of(op: Op) -> Iterator[str]:
    """`alpha = 2`, for each such argument that the first example gives."""
    picture, call = op.picture, op.examples[0].call
    parts = [*picture.before, *picture.after] if isinstance(picture, EntryPicture) else [picture]
    drawn = {x.name for part in parts for x in vars(part).values() if isinstance(x, Argument)}
    values = {name: x for name, x in call.inputs.items() if name not in drawn}
    values |= {x.name: call.attrs[x.name] for x in op.given_attrs if x.name in call.attrs}
    for name, value in values.items():
        line = f"{name} = {_written(value)}"
        yield line if len(line) <= _LONGEST else line[: _LONGEST - 1] + "…"


def _written(value: Any) -> str:
    if isinstance(value, Tensor):
        return _written(value.nested())
    if isinstance(value, ShapeValue):
        return "unknown" if value.dims is None else _written(value.dims)
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_written, value[:_LONGEST]))}]"
    return data.shown(value) if isinstance(value, int | float | complex | str) else "…"
