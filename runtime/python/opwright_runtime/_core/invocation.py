"""How a kernel, or a shape function, is handed an op's arguments."""

import keyword
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from opwright_runtime._core.errors import KernelError
from opwright_runtime._core.references import resolve
from opwright_runtime._language.kernel_calls import parse_arguments
from opwright_runtime._language.signature import Argument, Attr, Signature


def kernel_keywords(signature: Signature[Argument, Attr]) -> list[tuple[str, int]]:
    """The keywords that a kernel takes, each with its place among the parameters."""
    return [
        (x.name + "_" * keyword.iskeyword(x.name), i)
        for i, x in enumerate(signature.parameters)
        if signature.role(x) == "given"
    ]


def load(op: str, noun: str, reference: str) -> Any:
    try:
        return resolve(reference)
    except (ImportError, AttributeError) as error:
        raise KernelError(f"{op}: cannot load the {noun} {reference}: {error}") from error


def as_written(
    function: Callable[..., Any], arguments: str, signature: Signature[Argument, Attr]
) -> Callable[..., Any]:
    """Take inputs by position and attrs by keyword, and pass them on as the spec's call does."""
    places: dict[str | None, int | str] = {x.name: i for i, x in enumerate(signature.inputs)}
    places |= {signature.parameters[i].name: name for name, i in kernel_keywords(signature)}
    optional = {x.name for x in signature.inputs if x.optional}
    optional |= {x.name for x in signature.attrs if x.optional}
    passed = parse_arguments(arguments, [name for name in places if name])
    steps = [(x, places.get(x.name), x.name in optional and not x.has_fallback) for x in passed]

    def call(*inputs: Any, **attrs: Any) -> Any:
        positional: list[Any] = []
        keywords = {}
        for x, place, is_optional in steps:
            value = inputs[place] if isinstance(place, int) else attrs.get(place or "")
            if value is None:
                value = x.constant
            if x.spread:
                positional.extend(value or ())
            elif x.keyword is None:
                positional.append(value)
            elif value is not None or not is_optional:  # else the function's own default applies
                keywords[x.keyword] = value
        return function(*positional, **keywords)

    return call


def with_python_scalars(kernel: Callable[..., Any], places: Collection[int]) -> Callable[..., Any]:
    """Give the kernel these inputs as the Python scalars that they were."""

    def call(*inputs: Any, **attrs: Any) -> Any:
        return kernel(*[x.item() if i in places else x for i, x in enumerate(inputs)], **attrs)

    return call


def shapes_by_function(
    reference: str,
    signature: Signature[Argument, Attr],
    shapes: Mapping[str, Any],
    attrs: Sequence[Any],
) -> list[Any]:
    """What an op's shape function says of each output: a tuple, a list of them, or None."""
    function = load(signature.name, "shape function", reference)
    keywords = {name: attrs[i] for name, i in kernel_keywords(signature)}
    found = function(*[shapes.get(x.name) for x in signature.inputs], **keywords)
    each = [found] if len(signature.outputs) == 1 else found
    return [
        [_as_tuple(item) for item in shape] if shape is not None and x.is_list else _as_tuple(shape)
        for x, shape in zip(signature.outputs, each, strict=True)
    ]


def _as_tuple(shape: Any) -> Any:
    return None if shape is None else tuple(shape)
