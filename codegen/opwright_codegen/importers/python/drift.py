"""Finds the specs that no longer say what their functions take."""

from collections.abc import Iterator, Sequence
from typing import Any

from opwright_codegen.console.diagnostics import Diagnostics
from opwright_codegen.importers.python.own_package import InPlaceDraft
from opwright_codegen.model import Attr, Op, Project, plain_value
from opwright_codegen.targets.python.names import Names
from opwright_codegen.targets.python.parameters import Kind, Parameter, is_required, with_markers

_REQUIRED = object()


def drift(project: Project, fresh: Project, draft: InPlaceDraft) -> Iterator[str]:
    """`fresh` has the specs that an import would write today, under the same names."""
    names, fresh_names = Names(project, Diagnostics()), Names(fresh, Diagnostics())
    for op in project.ops:
        public = [names.public(x) for x in names.offered(op)]
        kernels = [x.function.replace(":", ".") for x in op.kernels]
        if not (function := next((x for x in kernels if x in public), None)):
            continue  # Its kernel is the author's choice, and may take what it likes.
        if function not in draft.functions:
            if function.rpartition(".")[0] in draft.modules_read:
                yield f"{op.location}: {function} is gone, or no longer public"
        elif op.name in fresh_names.parameters:
            ours, theirs = names.parameters[op.name], fresh_names.parameters[op.name]
            if not _agree(op, ours, fresh.op(op.name), theirs):
                yield (
                    f"{op.location}: {function} takes {_text(fresh.op(op.name), theirs)}, "
                    f"but its spec says {_text(op, ours)}"
                )
            for name in map(fresh_names.public, fresh_names.offered(fresh.op(op.name))):
                if name not in public:
                    yield f"{op.location}: {function} is also {name}, which its 'aliases' lack"


def _agree(op: Op, ours: Sequence[Parameter], fresh: Op, theirs: Sequence[Parameter]) -> bool:
    if [x.kind for x in theirs] == [Kind.SPREAD, Kind.FURTHER]:
        return True  # It may have no signature to read, and the spec then knows better.
    # The generator supplies `out`, unless the function has one.
    ours = [x for x in ours if x.argument or any(y.name == x.name for y in theirs)]
    if [x[:2] for x in ours] != [x[:2] for x in theirs]:
        return False
    defaults = ((_default(op, x), _default(fresh, y)) for x, y in zip(ours, theirs, strict=True))
    return all(_is_same(mine, own) for mine, own in defaults)


def _is_same(mine: Any, own: Any) -> bool:
    """A tight spec may write 0 as 0.0, or name a default that the importer could not."""
    is_unknown = ... in (mine, own) and _REQUIRED not in (mine, own)
    return is_unknown or mine == own or repr(mine) == repr(own)


def _default(op: Op, parameter: Parameter) -> Any:
    argument = parameter.argument
    if parameter.kind.stars or is_required(op, argument):
        return _REQUIRED
    if isinstance(argument, Attr) and argument.kernel_default:
        return ...
    return argument and plain_value(argument.default)


def _text(op: Op, parameters: Sequence[Parameter]) -> str:
    def item(x: Parameter) -> str:
        default = _default(op, x)
        if default is _REQUIRED:
            return x.name
        return f"{x.name}={'...' if default is ... else repr(default)}"

    return f"({', '.join(with_markers(parameters, list(map(item, parameters))))})"
