"""Which kind of argument a parameter is, by its annotation, its docs and its default.

Every argument is loose, so a wrong guess here can limit Java and C++, but refuses no Python call.
"""

import ast
import re
from typing import Any, NamedTuple

from opwright_runtime.language import dtypes

TENSOR, TENSORS, VALUE = "any", "mixed(any)", "value"
SCALARS: dict[type, str] = {bool: "bool", int: "int", float: "float", str: "string"}

_ARRAY = re.compile(r"array|tensor|matri|^\(.*,", re.IGNORECASE)
_ARRAYS = re.compile(
    r"(\w+\.)*(list|sequence)( of (?!.* or )|\[(?!.*\] \| (?!None)))", re.IGNORECASE
)
_WORDS = {
    "bool": "bool|boolean|true|false",
    "int": r"u?int\d*|integer|supportsindex",
    "float": r"float\d*|real|scalar|number|double",
    "string": "str|string|name",
    "list": "list|tuple|sequence|iterable",
    "function": "callable|function",
    "": "none|optional|or|of|a|an|union|typing|collections|abc|numpy|np|positive|non|negative|n",
}
_INT64 = dtypes.integer_range("int64")


class Kind(NamedTuple):
    type: str  # of an input or an attr, as a spec writes it
    choices: tuple[Any, ...] = ()


def kind_of(text: str) -> Kind | None:
    """What an annotation or the type in a docstring says. None if it says nothing that we know."""
    text = re.sub(r",? *\bdefault\b.*|, *optional\b.*", "", text).strip()
    if choices := _choices(text):
        return Kind(SCALARS[type(choices[0])], choices)
    if re.search(r"\bdtype\b(?!\[)|data.type|DTypeLike", text):
        return Kind(VALUE)
    words = re.findall(r"[a-z]\w*", text.lower())
    meanings = [_meaning(word) for word in words]
    if next(filter(None, meanings), None) == "function":
        return Kind("function")
    if _ARRAY.search(text):
        return Kind(TENSORS if _ARRAYS.match(text) else TENSOR)
    scalars = set(meanings) - {"", "list"}
    scalars -= {"int"} if "float" in scalars else set()
    if not scalars or scalars == {"?"}:
        return None
    is_nested = re.search(rf"(?i)({_WORDS['list']})s?( of |\[)(\w+\.)*({_WORDS['list']})", text)
    if len(scalars) > 1 or is_nested or "function" in scalars or "'" in text:
        return Kind(VALUE)
    (scalar,) = scalars
    if "list" not in meanings:
        return Kind(scalar)
    outside = re.sub(rf"(?i)({_WORDS['list']})s?( of \w+|\[[^\]]*\])", "", text).lower()
    has_one = any(_meaning(word) not in ("", "list") for word in re.findall(r"[a-z]\w*", outside))
    return Kind(f"{'one_or_list' if has_one else 'list'}({scalar})")


def _meaning(word: str) -> str:
    return next((name for name, x in _WORDS.items() if re.fullmatch(f"(?:{x})s?", word)), "?")


def _choices(text: str) -> tuple[Any, ...]:
    """Of `Literal['a', 'b'] | None` and `{'a', 'b', None}`."""
    listed = re.sub(r"(typing(_extensions)?\.)?(Literal|Optional|Union)\[|[\]{}]", "", text)
    try:
        items = ast.literal_eval(f"[{re.sub(r'( [|]|,? or) ', ', ', listed)}]")
    except (SyntaxError, ValueError, TypeError):
        return ()
    choices = tuple(item for item in items if item is not None)
    return tuple(dict.fromkeys(choices)) if {*map(type, choices)} in ({str}, {int}) else ()


def is_writable(value: Any) -> bool:
    """Whether a spec can hold it, and give back the very same."""
    if type(value) is tuple:
        return all(map(is_writable, value))
    if type(value) is str:
        return value.replace("\n", "").replace("\t", "").isprintable()
    return type(value) in SCALARS and (type(value) is not int or value in _INT64)


def as_type(kind: str, value: Any) -> Any:
    """A writable value as an attr of this type has it, or None if it cannot."""
    wrapper, _, item = kind.removesuffix(")").rpartition("(")
    if kind == VALUE:
        return value
    if isinstance(value, tuple):
        items = tuple(as_type(item, x) for x in value)
        return items if wrapper and None not in items else None
    if wrapper == "list":
        return None
    if item == "float" and type(value) is int:
        return float(value)
    return value if SCALARS.get(type(value)) == item else None
