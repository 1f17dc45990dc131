"""Hands calls to the function that an op has replaced, just as its callers wrote them."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

from opwright_runtime._core.adoption import _takes_same_calls
from opwright_runtime._core.coverage import NotCoveredError
from opwright_runtime._core.habits import write_into
from opwright_runtime._core.introspection import signature_of
from opwright_runtime._core.invocation import kernel_keywords
from opwright_runtime._core.op import Op

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Python's warnings skip the frames of any file whose name has "importlib" and "_bootstrap" in it.
_SKIPPED_BY_WARNINGS = "<opwright's fallback: warnings skip it, as they do importlib._bootstrap>"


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
            if as_passed and _takes_same_calls(op.function, declared):
                return op.function
            return _through_the_spec(op, declared, renamed or {})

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

        call.__code__ = call.__code__.replace(co_filename=_SKIPPED_BY_WARNINGS)
        return cast(_Function, functools.update_wrapper(call, declared))

    return decorate


def _through_the_spec(
    op: Op[Any], declared: Callable[..., Any], renamed: Mapping[str, str]
) -> Callable[..., Any]:
    """Takes the calls of `declared`, and makes the kernel's call as the spec writes it."""
    signature, parameters = op.signature, signature_of(declared)
    kernel = op.kernels[0].load(signature)

    def call(*args: Any, **kwargs: Any) -> Any:
        bound = parameters.bind(*args, **kwargs)
        bound.apply_defaults()
        given = dict(bound.arguments)
        inputs = [given.pop(renamed.get(x.name, x.name)) for x in signature.inputs]
        attrs = [given.pop(renamed.get(x.name, x.name)) for x in signature.parameters]
        result = kernel(*inputs, **{name: attrs[i] for name, i in kernel_keywords(signature)})
        return result if given.get("out") is None else write_into(given["out"], result, op)

    return call
