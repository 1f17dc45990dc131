"""Reads typed values: attrs' defaults and choices, and the tensors of examples."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

from opwright_codegen import model
from opwright_codegen.console.diagnostics import suggestion
from opwright_codegen.reader import keys
from opwright_codegen.reader.fields import Reader, parse_float, parse_integer
from opwright_codegen.reader.nodes import Mapping, Node, Scalar, Sequence
from opwright_codegen.reader.spellings import ANY_SIZE, is_nothing, loose_items
from opwright_runtime.language import dtypes
from opwright_runtime.language.dtypes import Content
from opwright_runtime.language.signature import Attr, AttrType, Signature
from opwright_runtime.language.unify import Found, unify

MAX_RANK = 32
_DASHES = str.maketrans("\u2212\u2013\u2014", "---")


@dataclass(frozen=True)
class Literal:
    """A tensor as written, before it has a dtype."""

    node: Node
    shape: tuple[int, ...]
    items: tuple[Scalar, ...]
    dtype: str | None  # if it says so itself

    def content(self, allowed: tuple[str, ...]) -> Content:
        if not self.items:
            return "empty"
        found = {_content(item) for item in self.items} if allowed != ("string",) else {"string"}
        if "bool" in found and len(found) > 1:
            return "string"
        return next(content for content in dtypes.HOLDERS if content in found)


def _content(item: Scalar) -> str:
    if item.quoted:
        return "string"
    if item.text.lower() in ("true", "false"):
        return "bool"
    if (number := parse_integer(item.text)) is not None:
        return "uint" if number >= 2**63 else "int"
    if parse_float(item.text) is not None:
        return "float"
    if item.text == "j" or _parse_complex(item.text) is None:
        return "string"
    return "complex" if "j" in item.text.lower() else "float"  # one that is out of range


def _parse_complex(text: str) -> complex | None:
    try:
        return complex(re.sub(r" ?([-+]) ?", r"\1", " ".join(text.split())))
    except ValueError:
        return parse_float(text)


def _mistyped_numbers(item: Scalar) -> str | None:
    """The cure for what was surely meant as numbers, but would be read as a string."""
    if item.quoted or _content(item) != "string":
        return None
    words = loose_items(item.text.translate(_DASHES))
    if not words or any(_content(Scalar(item.location, word)) == "string" for word in words):
        return None
    if len(words) > 1:
        shown = ", ".join([*words[:4], "..."] if len(words) > 4 else words)
        return (
            f"write numbers in brackets with commas between them, as in [{shown}]; quote a string"
        )
    return f"write this number as {words[0]}; quote a string"


def read_literal(
    reader: Reader, node: Node, allowed: tuple[str, ...] = dtypes.ALL
) -> Literal | None:
    reports = reader.diagnostics.reports
    fields = reader.fields(node, keys.TENSOR) if isinstance(node, Mapping) else {"data": node}
    shape: list[int] = []
    level = [fields.get("data", Sequence(node.location))]
    while level and isinstance(first := level[0], Sequence):
        shape.append(len(first.items))
        rows = [row for row in level if isinstance(row, Sequence) and len(row.items) == shape[-1]]
        if len(rows) < len(level):
            reader.error(node, "the rows of this tensor have different lengths")
            return None
        level = [item for row in rows for item in row.items]
    items = tuple(item for item in level if isinstance(item, Scalar))
    if len(items) < len(level):
        reader.error(node, "a tensor holds scalars, all at the same depth")
    if "shape" in fields:
        shape = [reader.integer(size) or 0 for size in reader.items(fields["shape"])]
        if min(shape, default=0) < 0 or len(shape) > MAX_RANK or math.prod(shape) != len(items):
            reader.error(fields["shape"], f"this shape does not fit {len(items)} values")
        elif math.prod(filter(None, shape)) > max(len(items), 10_000):
            reader.error(fields["shape"], "this shape is too large for an example")
    dtype = reader.dtype(fields["dtype"]) if "dtype" in fields else None
    if dtype != "string" and allowed != ("string",):
        for item in items:
            if cure := _mistyped_numbers(item):
                reader.error(item, cure)
    return (
        Literal(node, tuple(shape), items, dtype) if reader.diagnostics.reports == reports else None
    )


def make_tensor(reader: Reader, literal: Literal, dtype: str, pinned: bool) -> model.Tensor:
    data = tuple(_element(reader, item, dtype) for item in literal.items)
    return model.Tensor(dtype, literal.shape, data, pinned)


def _element(reader: Reader, item: Scalar, dtype: str) -> model.Scalar:
    value: model.Scalar | None
    if dtype == "string":
        return reader.string(item) or ""
    if dtype == "bool":
        return bool(reader.flag(item))
    if "int" in dtype:
        value = parse_integer(item.text)
        value = value if value is not None and value in dtypes.integer_range(dtype) else None
    else:
        value = _parse_complex(item.text) if "complex" in dtype else parse_float(item.text)
    if value is None:
        reader.error(item, f"'{item.text}' is not a value of dtype {dtype}")
    return 0 if value is None else complex(value) if "complex" in dtype else value


def means_no_value(attr: Attr, node: Node) -> bool:
    """Whether it says null or None, and that is not one of the attr's choices."""
    return isinstance(node, Scalar) and is_nothing(node) and node.text not in attr.one_of


def read_choices(reader: Reader, kind: AttrType, node: Node) -> tuple[Any, ...]:
    """Nothing after a mistake."""
    reports = reader.diagnostics.reports
    items = reader.words(node)
    if not items:
        reader.error(node, "list at least one choice")
    choices = []
    for item in items:
        if isinstance(item, Scalar) and not item.quoted:
            words = [word for word in loose_items(item.text) if word != "or"]
            if item.text in ("~", "null"):
                reader.error(item, "to allow no value write 'optional: true'; quote a string")
                continue
            if len(words) > 1 and (len(items) == 1 or re.search("[,|]", item.text)):
                cure = f"write [{', '.join(words)[:200]}], or quote it"
                reader.error(item, f"this would be a single choice; {cure}")
                continue
        choices.append(read_item(reader, kind, item))
    return tuple(dict.fromkeys(choices)) if reader.diagnostics.reports == reports else ()


def read_attr_value(reader: Reader, attr: Attr, node: Node) -> Any:
    """Read a default or an example's argument. None after a mistake."""
    is_list = attr.is_list and (isinstance(node, Sequence) or not attr.single)
    if is_list and not isinstance(node, Sequence):
        reader.error(node, f"'{attr.name}' takes a list, as in [...]")
        return None
    if attr.is_list and isinstance(node, Scalar) and not node.quoted and "," in node.text:
        cure = f"write [{', '.join(loose_items(node.text))[:200]}], or quote it"
        reader.error(node, f"this would be a single item; {cure}")
        return None
    values = []
    for item in reader.items(node) if is_list else [node]:
        value = read_item(reader, attr.type, item)
        if value is not None and attr.one_of and value not in attr.one_of and not attr.loose:
            choices = [str(choice) for choice in attr.one_of]
            hint = suggestion(str(value), choices)
            reader.error(item, f"'{value}' is not a choice of '{attr.name}'{hint}")
            value = None
        values.append(value)
    return None if None in values else tuple(values) if is_list else values[0]


def read_item(reader: Reader, kind: AttrType, node: Node) -> Any:
    if kind == "shape":
        return _shape(reader, node)
    if kind == "value":
        return _free_value(reader, node)
    if kind == "tensor":
        literal = read_literal(reader, node)
        if literal is None:
            return None
        natural = dtypes.HOLDERS[literal.content(dtypes.ALL)][0]
        dtype = literal.dtype or natural
        return make_tensor(reader, literal, dtype, dtype != natural or not literal.items)
    readers: dict[str, Callable[[Node], Any]] = {
        "int": reader.integer,
        "float": reader.number,
        "bool": reader.flag,
        "string": reader.string,
        "dtype": reader.dtype,
        "function": reader.reference,
    }
    return readers[kind](node)


def _free_value(reader: Reader, node: Node) -> Any:
    if isinstance(node, Sequence):
        items = tuple(_free_value(reader, item) for item in node.items)
        return None if None in items else items
    content = _content(node) if isinstance(node, Scalar) else None
    if content in (None, "complex") or is_nothing(node):
        reader.error(node, "a value is a real number, a bool, a string, or a list of values")
        return None
    if isinstance(node, Scalar) and (cure := _mistyped_numbers(node)):
        reader.error(node, cure)
        return None
    return read_item(reader, cast(AttrType, content), node)


def read_input_default(
    reader: Reader, argument: model.Argument, variable: Attr | None, node: Node
) -> Any:
    """A scalar or nested lists, which take their dtype as a caller's would."""
    if is_nothing(node) or isinstance(node, Mapping):
        reader.error(
            node, "a default is a scalar or nested lists; for none, write 'optional: true'"
        )
        return None
    if not (literal := read_literal(reader, node)):
        return None
    alone = Signature("", [argument], [variable] if variable else [], (), ())
    content = literal.content(alone.dtypes(argument))
    try:
        typing = unify(alone, {argument.name: Found(content, True, not literal.shape)}, {})
    except TypeError as error:
        reader.error(node, str(error))
        return None
    dtype = typing.inputs[argument.name]
    # An integer stays one, so that it is as weak as its author wrote it.
    natural = dtypes.HOLDERS[content][0]
    return make_tensor(reader, literal, dtype if "int" in dtype else natural, False).nested()


def _shape(reader: Reader, node: Node) -> model.ShapeValue | None:
    if isinstance(node, Scalar) and node.text == "unknown":
        return model.ShapeValue(None)
    if isinstance(node, Sequence):
        sizes = [
            -1
            if isinstance(x, Scalar) and x.text.lower() in (*ANY_SIZE, "_")
            else reader.integer(x)
            for x in node.items
        ]
        if None in sizes:
            return None
        if all(size is not None and size >= -1 for size in sizes):
            return model.ShapeValue(tuple(size or 0 for size in sizes))
    reader.error(node, "a shape is a list of sizes, with -1 for an unknown one, or 'unknown'")
    return None
