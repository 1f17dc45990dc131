"""Loads the code that an op's spec names, and checks that it takes what it will be given."""

from collections.abc import Iterator
from typing import Any

from opwright_codegen import model
from opwright_codegen.console.diagnostics import Location
from opwright_codegen.targets.python.names import Names
from opwright_codegen.testing.outcome import Outcome
from opwright_runtime.language.kernel_calls import kernel_keywords, parse_arguments
from opwright_runtime.tooling import resolve, signature_of


def faults(op: model.Op, has_gpu: bool) -> Iterator[Outcome]:
    if not op.kernels:
        yield Outcome(op.location, op.name, "kernel", ["the op has no kernel"])
    for kernel in op.kernels:
        if kernel.backend != "cupy" or has_gpu:
            references = filter(None, [kernel.primitives, kernel.checks])
            problems = [text for x in references for text in _problems(x)]
            problems = problems or _problems(kernel.function, _convention(op, kernel))
            yield from _failed(kernel.location, op, "kernel", problems)
    if op.shape_function:
        problems = _problems(op.shape_function, _usual_convention(op))
        yield from _failed(op.location, op, "shape function", problems)
    if op.combine and not op.combine.is_built_in:
        yield from _failed(op.location, op, "combine", _problems(op.combine.by))


def unserved(op: model.Op, names: Names) -> Iterator[Outcome]:
    """In place, a group must name one of the author's modules."""
    for endpoint in names.offered(op) if names.host else ():
        public = names.public(endpoint)
        if problems := _problems(":".join(public.rsplit(".", 1))):
            advice = "in place, an op's group names its module; see 'python: {group: ...}'"
            yield Outcome(op.location, op.name, "kernel", [*problems, advice])


def gradient_faults(op: model.Op, absent: tuple[str, ...]) -> list[str]:
    """It is no fault of a gradient's that it imports a library that is `absent`."""
    try:
        if op.gradient_function:
            resolve(op.gradient_function)
    except (Exception, SystemExit) as error:
        if not (isinstance(error, ModuleNotFoundError) and error.name in absent):
            return [_cannot_load(op.gradient_function, error)]
    return []


def _failed(location: Location, op: model.Op, what: str, problems: list[str]) -> list[Outcome]:
    return [Outcome(location, op.name, what, problems)] if problems else []


def _cannot_load(reference: str | None, error: BaseException) -> str:
    return f"cannot load {reference}: {type(error).__name__}: {error}"


def _problems(reference: str, convention: tuple[list[str], list[str]] | None = None) -> list[str]:
    try:
        function: Any = resolve(reference)
    except (Exception, SystemExit) as error:
        return [_cannot_load(reference, error)]
    if convention is None:
        return []
    positional, keywords = convention
    try:
        # A decorator may take other arguments than the function inside it.
        signature = signature_of(function, follow_wrapped=False)
        signature.bind(*positional, **dict.fromkeys(keywords))
    except ValueError:
        pass  # written in C, with no signature to read
    except TypeError as error:
        wanted = [*positional, "*", *keywords] if keywords else positional
        return [f"{reference} must take ({', '.join(wanted)}): {error}"]
    return []


def _usual_convention(op: model.Op) -> tuple[list[str], list[str]]:
    return [x.name for x in op.inputs], [name for name, _ in kernel_keywords(op)]


def _convention(op: model.Op, kernel: model.Kernel) -> tuple[list[str], list[str]]:
    """What a kernel is passed by position, and by keyword."""
    positional, keywords = _usual_convention(op)
    if kernel.arguments is not None:
        passed = parse_arguments(kernel.arguments, ())
        positional = [x.name or repr(x.constant) for x in passed if not x.is_named]
        keywords = [x.keyword for x in passed if x.keyword]
    if kernel.primitives:
        positional.insert(0, "primitives")
    return positional, keywords
