"""NumPy's promotion of dtypes, by their names."""

from collections.abc import Collection

from opwright_runtime.language import dtypes

# As a ufunc tries its loops.
_NARROWEST_FIRST = (
    *("bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"),
    *("float16", "bfloat16", "float32", "float64", "complex64", "complex128"),
)
_KINDS = (("bool",), dtypes.INTEGER, dtypes.FLOAT, dtypes.COMPLEX)
PARTS = {"complex64": "float32", "complex128": "float64"}


class Weak(str):
    """The dtype of a Python number, which gives way to any array's of its kind or above."""


def _kind(dtype: str) -> int | None:
    return next((rank for rank, members in enumerate(_KINDS) if dtype in members), None)


def _bits(dtype: str) -> int:
    return int(PARTS.get(dtype, dtype).lstrip("abcdefghijklmnopqrstuvwxyz"))


def holds(wide: str, narrow: str) -> bool:
    """Whether NumPy calls the cast safe. It does from int64 to float64."""
    to, source = _kind(wide), _kind(narrow)
    if wide == narrow or to is None or source is None or to < source:
        return wide == narrow
    if narrow == "bool":
        return True
    if wide in dtypes.INTEGER:
        room, values = dtypes.integer_range(wide), dtypes.integer_range(narrow)
        return values[0] in room and values[-1] in room
    if narrow in dtypes.INTEGER:
        return _bits(wide) >= min(2 * _bits(narrow), 64)
    return _bits(wide) > _bits(narrow) or PARTS.get(wide) == narrow


def promote(found: Collection[str], allowed: Collection[str] = dtypes.ALL) -> str | None:
    """The narrowest allowed dtype that holds all of these, if there is one."""
    needed = [dtype for dtype in found if not isinstance(dtype, Weak)]
    top = max((kind for dtype in needed if (kind := _kind(dtype)) is not None), default=-1)
    for dtype in found:
        kind = _kind(dtype)
        if isinstance(dtype, Weak) and (kind is None or kind > top):
            # Beside floats, a complex number keeps their precision.
            needed.append("complex64" if kind and _KINDS[max(top, 0)] is dtypes.FLOAT else dtype)
    candidates = (x for x in (*_NARROWEST_FIRST, "string", *dtypes.QUANTIZED) if x in allowed)
    return next((x for x in candidates if all(holds(x, dtype) for dtype in needed)), None)
