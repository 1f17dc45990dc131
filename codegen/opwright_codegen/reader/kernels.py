"""Reads a project's backends, and the kernels that an op has on them."""

from collections.abc import Iterator, Sequence

from opwright_codegen import model
from opwright_codegen.diagnostics import suggestion
from opwright_codegen.reader import keys
from opwright_codegen.reader.fields import Reader
from opwright_codegen.reader.nodes import Mapping, Node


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
    attrs: Sequence[model.Attr],
    backends: Sequence[model.Backend],
) -> tuple[model.Kernel, ...]:
    """`fields` are the op's."""
    node, narrowed = fields.get("kernel"), fields.get("backends")
    checks = {x.name: x.checks for x in backends}
    if isinstance(node, Mapping):
        if narrowed:
            reader.error(narrowed, "'kernel' already says which backends the op has")
        return tuple(_own_kernels(reader, node, attrs, checks))
    primitives = {x.name: x.primitives for x in backends if x.primitives}
    names = list(primitives) or ["numpy"]
    if narrowed:
        names = _narrowed(reader, narrowed, list(primitives) or keys.BACKENDS)
    if not (node and (function := reader.reference(node))):
        return ()
    return tuple(
        model.Kernel(node.location, name, function, {}, primitives.get(name), checks.get(name))
        for name in names
    )


def _narrowed(reader: Reader, node: Node, known: Sequence[str]) -> list[str]:
    if not (words := reader.words(node)):
        reader.error(node, "an op needs at least one backend")
    wanted = f"one of this project's backends ({', '.join(known)})"
    chosen = {(reader.matching(x, f"(?i){'|'.join(known)}", wanted) or "").lower() for x in words}
    return [name for name in known if name in chosen]


def _own_kernels(
    reader: Reader, node: Mapping, attrs: Sequence[model.Attr], checks: dict[str, str | None]
) -> Iterator[model.Kernel]:
    by_backend = reader.fields(node, keys.KERNELS)
    variables = [attr.name for attr in attrs if attr.type == "dtype"]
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
        if function := reader.reference(fields.get("function")):
            yield model.Kernel(entry.location, backend, function, when, None, checks.get(backend))
