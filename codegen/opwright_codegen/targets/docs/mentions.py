"""Which op a name in a text stands for."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from opwright_codegen.languages.registry import HOST
from opwright_codegen.languages.target import Reference
from opwright_codegen.model import Op, Project


def ops_by_function(project: Project, functions: Mapping[str, Reference]) -> dict[str, str]:
    """The op's name for each way to write a function, as an imported docstring does.

    That is `hann`, `windows.hann` and `scipy.signal.windows.hann`. A name that fits several ops is
    left out.
    """
    meanings = defaultdict(set)
    for op in project.ops:
        reference = functions.get(op.name)
        for name in [*(reference.names if reference else ()), *original_names(op)]:
            parts = name.split(".")
            for start in range(len(parts)):
                meanings[".".join(parts[start:])].add(op.name)
    return {name: ops.pop() for name, ops in meanings.items() if len(ops) == 1}


def original_names(op: Op) -> Iterator[str]:
    """Those of the kernels that the op is named after, and so stands for."""
    for kernel in op.kernels:
        module, _, function = kernel.function.partition(":")
        if function == op.naming(HOST).name:
            yield f"{module}.{function}"
