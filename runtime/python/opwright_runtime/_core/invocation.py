"""How a kernel, or a shape function, is handed an op's arguments."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from opwright_runtime._core.errors import KernelError
from opwright_runtime._core.introspection import signature_of
from opwright_runtime._core.references import ORIGINALS, resolve
from opwright_runtime.language.kernel_calls import (
    Passed,
    filled_outputs,
    kernel_keywords,
    parse_arguments,
)
from opwright_runtime.language.signature import Argument, Attr, OpKind, Signature

_NEVER = object()


def load(op: str, noun: str, reference: str) -> Any:
    try:
        # A lazy module puts its generated function in place only when it is asked for the name.
        found = ORIGINALS[reference] if reference in ORIGINALS else resolve(reference)
    except (ImportError, AttributeError) as error:
        raise KernelError(f"{op}: cannot load the {noun} {reference}: {error}") from error
    return ORIGINALS.get(reference, found)


def as_written(
    function: Callable[..., Any], arguments: str, signature: Signature[Argument, Attr]
) -> Callable[..., Any]:
    """Take arrays by position and attrs by keyword, and pass them on as the spec's call does."""
    arrays = [*signature.inputs, *filled_outputs(arguments, signature)]
    places: dict[str | None, int | str] = {x.name: i for i, x in enumerate(arrays)}
    places |= {signature.parameters[i].name: name for name, i in kernel_keywords(signature)}
    # For each argument that may be absent, the value that says so.
    absent: dict[str | None, Any] = {
        x.name: None for x in signature.inputs if x.optional and x.default is None
    }
    absent |= {x.name: ... if x.kernel_default else None for x in signature.attrs if x.optional}
    passed = parse_arguments(arguments, [name for name in places if name])
    if signature.kind is not OpKind.TIGHT:
        absent |= _shared_defaults(function, passed, signature)
    steps = [(x, places.get(x.name), absent.get(x.name, _NEVER)) for x in passed]

    def call(*inputs: Any, **attrs: Any) -> Any:
        positional: list[Any] = []
        keywords = {}
        further: Mapping[str, Any] = {}
        skipped = None
        for x, place, absence in steps:
            value = inputs[place] if isinstance(place, int) else attrs.get(place or "")
            if place is None or (x.has_fallback and (value is None or value is absence)):
                value, absence = x.constant, _NEVER
            if x.keyword:
                if not _is_same(value, absence):  # else the function's own default applies
                    keywords[x.keyword] = value
            elif x.spread == "**":
                further = value or further
            elif value is absence is ...:
                skipped = x.name
            elif skipped and (not x.spread or value):
                raise TypeError(f"{signature.name}: {skipped} must be given, since {x.name} is")
            elif x.spread:
                positional.extend(value or ())
            else:
                positional.append(value)
        return function(*positional, **keywords, **further)

    return call


def _shared_defaults(
    function: Callable[..., Any], passed: Sequence[Passed], signature: Signature[Argument, Attr]
) -> dict[str | None, Any]:
    """The defaults of loose arguments that are the function's too, and so need not be passed.

    A decorator or C code may tell one that is passed from one that is left out.
    """
    try:
        own = signature_of(function).parameters
    except (TypeError, ValueError):
        return {}
    arguments: list[Argument | Attr] = [*signature.inputs, *signature.attrs]
    defaults: dict[str | None, Any] = {
        x.name: x.default for x in arguments if x.loose and x.default is not None
    }
    return {
        x.name: defaults[x.name]
        for x in passed
        if x.name in defaults
        and x.keyword in own
        and _is_same(own[x.keyword or ""].default, defaults[x.name])
    }


def _is_same(value: Any, default: Any) -> bool:
    """Equality would not tell 1 from 1.0 in a tuple, or the two zeros apart."""
    return value is default or (
        type(value) is type(default) is not object and repr(value) == repr(default)
    )


def ignoring_own_arguments(kernel: Callable[..., Any]) -> Callable[..., Any]:
    """For an op with no outputs. An in-place function often returns what it has changed."""

    def call(*inputs: Any, **attrs: Any) -> Any:
        result = kernel(*inputs, **attrs)
        items = result if type(result) is tuple else [result]
        are_inputs = all(any(item is x for x in inputs) for item in items)
        return None if are_inputs else result

    return call


def with_python_scalars(kernel: Callable[..., Any], places: Collection[int]) -> Callable[..., Any]:
    """Give the kernel these inputs as the Python scalars that they were."""

    def call(*inputs: Any, **attrs: Any) -> Any:
        passed = list(inputs)
        for i in places:
            passed[i] = passed[i].item()
        return kernel(*passed, **attrs)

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
