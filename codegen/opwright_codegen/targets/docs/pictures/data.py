"""Takes the data of a picture from an example, and refuses what would not fit in one."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from opwright_codegen.model import Scalar, Tensor
from opwright_runtime.language import dtypes

MAX_SIZE = 24  # along any axis; a larger example makes no readable picture
_MAX_TEXT = 16


class UndrawableError(Exception):
    pass


def given(values: Mapping[str, Any], name: str) -> Any:
    if name not in values:
        raise UndrawableError(f"it does not give '{name}'")
    return values[name]


def tensor(value: Any, name: str, ranks: range) -> Tensor:
    if not isinstance(value, Tensor):
        raise UndrawableError(f"'{name}' must be one tensor, written out")
    if len(value.shape) not in ranks:
        allowed = " or ".join(map(str, ranks))
        raise UndrawableError(f"'{name}' must have rank {allowed}, not {len(value.shape)}")
    require_small(value.shape, name)
    return value


def require_small(shape: tuple[int, ...], name: str) -> None:
    if max(shape, default=0) > MAX_SIZE:
        raise UndrawableError(f"'{name}' has more than {MAX_SIZE} items along an axis")


def rows(value: Any, name: str) -> list[list[Scalar]]:
    """A matrix's rows. A vector is a column."""
    items = tensor(value, name, range(1, 3)).nested()
    return [item if isinstance(item, list) else [item] for item in items]


def integer_rows(value: Any, name: str) -> list[tuple[int, ...]]:
    found: list[Any] = rows(value, name)
    if value.dtype not in dtypes.INTEGER:
        raise UndrawableError(f"'{name}' must hold integers")
    return list(map(tuple, found))


def integers(value: Any, name: str) -> list[int]:
    return [row[0] for row in integer_rows(tensor(value, name, range(1, 2)), name)]


def ids_of(offsets: list[int], count: int, name: str) -> list[int]:
    """The segment of each of `count` items."""
    if offsets[:1] != [0] or offsets[-1] != count or offsets != sorted(offsets):
        raise UndrawableError(f"'{name}' must rise from 0 to {count}")
    return [i for i, (start, stop) in enumerate(pairwise(offsets)) for _ in range(start, stop)]


def require_length(items: list[Any], count: int, name: str) -> None:
    if len(items) != count:
        raise UndrawableError(f"'{name}' must have {count} items, not {len(items)}")


def shown(value: Scalar) -> str:
    if isinstance(value, str):
        text = repr(value)[1:-1]  # XML cannot hold control characters
        return text if len(text) <= _MAX_TEXT else text[: _MAX_TEXT - 1] + "…"
    return str(value).lower() if isinstance(value, int) else f"{value:.6g}"
