"""Hands calls to the function that an op has replaced, just as its callers wrote them."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

from opwright_runtime._core.coverage import NotCoveredError
from opwright_runtime._core.habits import write_into
from opwright_runtime._core.introspection import signature_of
from opwright_runtime._core.op import Op
from opwright_runtime._core.warning_frames import SKIPPED_FILE, skipped_by_warnings
from opwright_runtime.language.kernel_calls import kernel_keywords

_Function = TypeVar("_Function", bound=Callable[..., Any])


def as_passed(op: Op[Any]) -> Callable[[_Function], _Function]:
    """Hand each call to the op's kernel just as the caller wrote it.

    A decorator or C code can tell a keyword from a position, and a default from an argument that
    was left out. The decorated function runs only if the spec no longer agrees with the kernel.
    """

    def decorate(declared: _Function) -> _Function:
        target: Callable[..., Any]

        @skipped_by_warnings
        def first_call(*args: Any, **kwargs: Any) -> Any:
            nonlocal target
            target = op.function if takes_same_calls(op.function, declared) else declared
            return target(*args, **kwargs)

        @skipped_by_warnings
        def forward(*args: Any, **kwargs: Any) -> Any:
            return target(*args, **kwargs)

        target = first_call
        return cast(_Function, functools.update_wrapper(forward, declared))

    return decorate


def takes_same_calls(kernel: Callable[..., Any], declared: Callable[..., Any]) -> bool:
    """As far as signatures show. C code has none, and a decorator may take further keywords."""
    try:
        theirs = signature_of(kernel).parameters
    except (TypeError, ValueError):
        return True
    ours = signature_of(declared).parameters.values()
    for x in ours:
        has_default = x.default is not x.empty and x.default is not ...
        if has_default and x.name in theirs and repr(theirs[x.name].default) != repr(x.default):
            return False
    if any(x.kind is x.VAR_POSITIONAL for x in theirs.values()):
        return True
    # A decorator may supply the first arguments itself.
    names = [x.name for x in ours if x.kind is x.POSITIONAL_OR_KEYWORD]
    return not names or f" {' '.join(names)} " in f" {' '.join(theirs)} "


def only_forwards(function: Callable[..., Any], original: Callable[..., Any]) -> bool:
    """Whether a generated function hands every call to the original as it is."""
    code = function.__code__
    is_loose = (code.co_filename, code.co_name) == (SKIPPED_FILE, "forward")
    return is_loose and takes_same_calls(original, function)


def or_original(
    op: Op[Any], renamed: Mapping[str, str] | None = None, as_passed: bool = True
) -> Callable[[_Function], _Function]:
    """Give the op's first kernel each call that the spec does not cover, with nothing converted.

    `renamed` has the parameter of each argument whose name differs in Python. `as_passed` is false
    if the kernel's own parameters are not those of the decorated function.
    """

    def decorate(declared: _Function) -> _Function:
        @functools.cache
        def find_original() -> Callable[..., Any]:
            if as_passed and takes_same_calls(op.function, declared):
                return op.function
            return _through_the_spec(op, declared, renamed or {})

        @skipped_by_warnings
        def call(*args: Any, **kwargs: Any) -> Any:
            try:
                return declared(*args, **kwargs)
            except NotCoveredError:
                pass
            except TypeError as error:
                # The original may take a keyword that the spec does not know.
                has_started = error.__traceback__ and error.__traceback__.tb_next
                if has_started or find_original() is not op.function:
                    raise
            return find_original()(*args, **kwargs)

        return cast(_Function, functools.update_wrapper(call, declared))

    return decorate


def _through_the_spec(
    op: Op[Any], declared: Callable[..., Any], renamed: Mapping[str, str]
) -> Callable[..., Any]:
    """Takes the calls of `declared`, and makes the kernel's call as the spec writes it."""
    signature, parameters = op.signature, signature_of(declared)
    kernel = op.kernels[0].load(signature)

    def call(*args: Any, **kwargs: Any) -> Any:
        given = _bind(parameters, args, kwargs)
        inputs = [given.pop(renamed.get(x.name, x.name)) for x in signature.inputs]
        attrs = [given.pop(renamed.get(x.name, x.name)) for x in signature.parameters]
        result = kernel(*inputs, **{name: attrs[i] for name, i in kernel_keywords(signature)})
        return result if given.get("out") is None else write_into(given["out"], result, op)

    return call


def _bind(
    signature: inspect.Signature, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> dict[str, Any]:
    """Each parameter's value, in a call that the function has taken."""
    # `Signature.bind` may refuse a further keyword that has a positional-only parameter's name.
    parameters = signature.parameters.values()
    by_position = {x.name for x in parameters if x.kind is x.POSITIONAL_ONLY}
    bound = signature.bind(*args, **{k: v for k, v in kwargs.items() if k not in by_position})
    bound.apply_defaults()
    given = dict(bound.arguments)
    for x in parameters:
        if x.kind is x.VAR_KEYWORD:
            further = given[x.name].keys() | by_position
            given[x.name] = {k: v for k, v in kwargs.items() if k in further}
    return given
