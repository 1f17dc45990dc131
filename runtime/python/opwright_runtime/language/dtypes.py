"""The names of dtypes and of their sets, and the dtype that plain numbers take."""

import functools
from collections.abc import Collection, Iterable
from typing import Literal, TypeAlias

SIGNED = ("int8", "int16", "int32", "int64")
UNSIGNED = ("uint8", "uint16", "uint32", "uint64")
INTEGER = SIGNED + UNSIGNED
FLOAT = ("bfloat16", "float16", "float32", "float64")
COMPLEX = ("complex64", "complex128")
QUANTIZED = ("qint8", "qint16", "qint32", "quint8", "quint16")
REAL = INTEGER + FLOAT
NUMERIC = REAL + COMPLEX
STANDARD = ("bool", *NUMERIC, "string")
ALL = STANDARD + QUANTIZED

# Generated code names these sets, so their members are fixed for good. Largest first.
SETS = {
    "any": STANDARD,
    "numeric": NUMERIC,
    "real": REAL,
    "integer": INTEGER,
    "quantized": QUANTIZED,
    "float": FLOAT,
    "complex": COMPLEX,
    "index": ("int32", "int64"),
}

# What a Python number, string or nested list holds. `uint` is ints, some too large for int64.
Content: TypeAlias = Literal["empty", "bool", "int", "uint", "float", "complex", "string"]

_FLOATS = ("float64", "float32", "float16", "bfloat16", "complex128", "complex64")
_INTEGERS = ("int64", "int32", "uint64", "uint32", "int16", "uint16", "int8", "uint8", *QUANTIZED)
# The dtypes that can hold each content, NumPy's own choice first and then the nearest.
HOLDERS: dict[Content, tuple[str, ...]] = {
    "string": ("string",),
    "complex": ("complex128", "complex64"),
    "float": _FLOATS,
    "uint": ("uint64", *_INTEGERS, *_FLOATS),
    "int": _INTEGERS + _FLOATS,
    "bool": ("bool",),
    "empty": (*_FLOATS, *_INTEGERS, "bool", "string"),
}


def expand(names: Iterable[str]) -> tuple[str, ...]:
    """Replace the names of sets by their members, in the order of `ALL`."""
    members = {member for name in names for member in SETS.get(name, (name,))}
    return tuple(dtype for dtype in ALL if dtype in members)


def abbreviate(dtypes: Collection[str]) -> tuple[str, ...]:
    """The inverse of `expand`, for the sets that are long enough to be worth a name."""
    return _abbreviate(frozenset(dtypes))


@functools.cache
def _abbreviate(dtypes: frozenset[str]) -> tuple[str, ...]:
    left = set(dtypes)
    names = []
    for name, members in SETS.items():
        if len(members) > 2 and left.issuperset(members):
            names.append(name)
            left.difference_update(members)
    return (*names, *expand(left))


def plural(content: str) -> str:
    return {"complex": "complex numbers", "uint": "ints"}.get(content, f"{content}s")


def choose(contents: Collection[Content], allowed: Collection[str]) -> str | None:
    """Pick one allowed dtype for plain values of all these contents, if there is one."""
    widest = next(content for content in HOLDERS if content in contents or content == "empty")
    for dtype in HOLDERS[widest]:
        if dtype in allowed and all(dtype in HOLDERS[content] for content in contents):
            return dtype
    return None


def integer_range(dtype: str) -> range:
    """The values of an integer or quantised dtype."""
    bits = int(dtype.rpartition("int")[2])
    return range(2**bits) if "uint" in dtype else range(-(2 ** (bits - 1)), 2 ** (bits - 1))


def describe(dtypes: Collection[str]) -> str:
    """Say `float32 or float64`, or `any real dtype`."""
    words = [
        "any dtype" if name == "any" else f"any {name} dtype" if name in SETS else name
        for name in abbreviate(dtypes)
    ]
    return " or ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
