"""The tight rule that an argument's docs or annotation suggest.

Docs seldom name all that a function takes, so it goes into the spec only as a comment.
"""

import re
from collections.abc import Iterable

from opwright_runtime.language import dtypes
from opwright_runtime.language.syntax import RuleSyntaxError, parse_shape

_SHAPE = re.compile(
    r"(?:^(?=\()|\bshape\W{0,3}?|\b(?:nd)?array(?:.like)?,? )[(\[]([^()\[\]]*)[)\]]", re.IGNORECASE
)
_RANK = re.compile(r"\b([1-9])[- ]?(?:D\b|dimensional)", re.IGNORECASE)
_ARRAY_OF = re.compile(r"\b(?:of|dtype\W*)\s*([a-z]+\d*)|\b([a-z]+\d*) (?:nd)?array", re.I)
_KINDS = {"float": "float", "double": "float64", "int": "integer", "integer": "integer"}
_KINDS |= {"bool": "bool", "boolean": "bool", "complex": "complex", "real": "real"}
_SIZED = re.compile(r"\b(?:u?int|float|complex)\d+\b")


def suggested_rule(texts: Iterable[str]) -> str | None:
    """Such as `{type: float64, shape: "(n, 3)"}`. Each text is a type line or an annotation."""
    plain = [re.sub(r"[`\\]|, *(optional|default)\b.*", "", text).strip() for text in texts]
    dtype = next(filter(None, map(_dtype, plain)), None)
    shape = next(filter(None, map(_shape, plain)), None)
    if not shape:
        return dtype and f"{{type: {dtype}}}"
    return f'{{type: {dtype or "any"}, shape: "{shape}"}}'


def _dtype(text: str) -> str | None:
    sized = set(_SIZED.findall(text)).intersection(dtypes.ALL)
    words = (x.lower().removesuffix("s") for found in _ARRAY_OF.findall(text) for x in found)
    named = sized or {_KINDS[word] for word in words if word in _KINDS}
    has_others = " or " in text and not sized
    return named.pop() if len(named) == 1 and not has_others else None


def _shape(text: str) -> str | None:
    """None if the text allows several."""
    shapes, ranks = _SHAPE.findall(text), _RANK.findall(text)
    if re.search(r"[)\]D] or\b|\bor (shape )?\(", text) or len(shapes) > 1 or len(ranks) > 1:
        return None
    if re.match(r"\(.*\) *: *(tuple|list)", text):  # These are the names of its items.
        return None
    if not shapes:
        return f"({', '.join('_' * int(ranks[0]))})" if ranks else None
    sizes = [x.strip() for x in shapes[0].split(",") if x.strip()]
    rule = f"({', '.join('*batch' if x == '...' else x for x in sizes)})"
    try:
        parse_shape(rule)
    except RuleSyntaxError:
        return None
    return rule if re.fullmatch(r"[\w(), *+-]+", rule, re.ASCII) else None
