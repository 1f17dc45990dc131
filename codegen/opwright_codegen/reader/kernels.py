"""Reads a project's backends, and the kernels that an op has on them."""

from collections import Counter
from collections.abc import Iterator, Sequence

from opwright_codegen import model
from opwright_codegen.console.diagnostics import suggestion
from opwright_codegen.reader import keys
from opwright_codegen.reader.fields import Reader
from opwright_codegen.reader.nodes import Mapping, Node, Scalar
from opwright_runtime.language.kernel_calls import (
    filled_outputs,
    holds_keywords,
    parse_arguments,
    split_call,
)
from opwright_runtime.language.signature import ArgumentKind


def read_backends(reader: Reader, node: Node | None) -> tuple[model.Backend, ...]:
    entries = {} if node is None else reader.fields(node, keys.PROJECT_BACKENDS)
    backends = []
    for name in filter(entries.__contains__, keys.BACKENDS):
        fields = reader.fields(entries[name], keys.BACKEND)
        primitives, checks = (reader.reference(fields.get(x)) for x in ("primitives", "checks"))
        backends.append(model.Backend(name, primitives, checks))
    return tuple(backends)


def read_kernels(
    reader: Reader,
    fields: dict[str, Node],
    op: model.Op,
    backends: Sequence[model.Backend],
) -> tuple[model.Kernel, ...]:
    """`fields` are the op's."""
    node, narrowed = fields.get("kernel"), fields.get("backends")
    checks = {x.name: x.checks for x in backends}
    if isinstance(node, Mapping):
        if narrowed:
            reader.error(narrowed, "'kernel' already says which backends the op has")
        return tuple(_own_kernels(reader, node, op, checks))
    primitives = {x.name: x.primitives for x in backends if x.primitives}
    names = list(primitives) or ["numpy"]
    if narrowed:
        names = _narrowed(reader, narrowed, list(primitives) or keys.BACKENDS)
    function, arguments = _function(reader, node, op)
    if not (node and function):
        return ()
    return tuple(
        model.Kernel(
            node.location, name, function, {}, primitives.get(name), checks.get(name), arguments
        )
        for name in names
    )


def _narrowed(reader: Reader, node: Node, known: Sequence[str]) -> list[str]:
    if not (words := reader.words(node)):
        reader.error(node, "an op needs at least one backend")
    wanted = f"one of this project's backends ({', '.join(known)})"
    chosen = {(reader.matching(x, f"(?i){'|'.join(known)}", wanted) or "").lower() for x in words}
    return [name for name in known if name in chosen]


def _own_kernels(
    reader: Reader, node: Mapping, op: model.Op, checks: dict[str, str | None]
) -> Iterator[model.Kernel]:
    by_backend = reader.fields(node, keys.KERNELS)
    variables = list(op.variables)
    for backend in keys.BACKENDS:
        if (entry := by_backend.get(backend)) is None:
            continue
        fields = (
            reader.fields(entry, keys.KERNEL) if isinstance(entry, Mapping) else {"function": entry}
        )
        when = {}
        for name, allowed in reader.entries(fields.get("when")):
            if name.text not in variables:
                hint = suggestion(name.text, variables)
                reader.error(name, f"'{name.text}' is not a type variable{hint}")
            when[name.text] = reader.dtype_set(allowed)
        function, arguments = _function(reader, fields.get("function"), op)
        if function:
            check = checks.get(backend)
            yield model.Kernel(entry.location, backend, function, when, None, check, arguments)


def _function(reader: Reader, node: Node | None, op: model.Op) -> tuple[str | None, str | None]:
    """A kernel's reference and, if it is written as a call, its arguments."""
    if not (isinstance(node, Scalar) and "(" in node.text):
        return reader.reference(node), None
    try:
        function, arguments = split_call(node.text.replace("\n", " "))
        _check_call(op, arguments or "")
    except ValueError as error:
        reader.error(node, f"in the kernel's call, {error}")
        return None, None
    return reader.reference(Scalar(node.location, function)), arguments


def _check_call(op: model.Op, arguments: str) -> None:
    given = op.given_attrs
    each: list[model.Argument | model.Attr] = [*op.inputs, *given]
    required = {x.name for x in each}
    filled = filled_outputs(arguments, op)
    for output in filled:
        _check_filled(op, output)
    known = {x.name: x for x in [*each, *filled]}
    passed = parse_arguments(arguments, known)
    may_be_absent = {x.name for x in op.inputs if x.optional and x.default is None}
    may_be_absent |= {x.name for x in given if x.may_be_absent}
    names = [*known, *(x.name for x in op.outputs)]
    keywords = Counter(x.keyword for x in passed if x.keyword)
    for x in passed:
        if x.name and x.name not in known:
            raise ValueError(f"'{x.name}' is no input, attr or output{suggestion(x.name, names)}")
        if x.spread == "**" and not (x.name and holds_keywords(known[x.name])):
            raise ValueError("only a loose, optional attr of type value can have '**' before it")
        if x.spread == "*" and not (x.name and known[x.name].is_list):
            raise ValueError("only a list can have '*' before it")
        if x.has_fallback and (x.spread or x.name not in may_be_absent):
            raise ValueError("only an optional input or attr with no '*' can have an 'else'")
        if keywords[x.keyword or ""] > 1:
            raise ValueError(f"the keyword '{x.keyword}' comes twice")
    # An attr that can have only one value has nothing to tell the kernel.
    settled = {x.name for x in op.tight_parameters if len(x.one_of) == 1}
    if missing := required - settled - {x.name for x in passed}:
        raise ValueError(f"'{min(missing)}' is left out, and so would have no effect")


def _check_filled(op: model.Op, output: model.Argument) -> None:
    """The runtime must be able to allocate it."""
    allowed, cause = op.dtypes(output), None
    if output.kind is not ArgumentKind.TENSOR or output.is_list or output.optional or output.view:
        cause = "it must be one plain tensor, which is always there"
    elif not output.shape:
        cause = "it needs a 'shape'"
    elif len(allowed) > 1 and not (op.variable(output) or op.dtype_rule(output)):
        cause = "its 'type' must say which dtype it has"
    elif tuple(allowed) == ("string",):
        cause = "it cannot hold strings"
    if cause:
        raise ValueError(f"'{output.name}' is an output for the kernel to fill, so {cause}")
