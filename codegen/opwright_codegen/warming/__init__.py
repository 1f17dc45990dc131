"""Drives an installed package through the calls that make its kernels compile."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from typing import Any

from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.isolation import Child, LostError, Watch
from opwright_codegen.testing.cases import Case, built, example_case
from opwright_codegen.testing.errors import is_refusal
from opwright_codegen.warming.calls import typical_calls
from opwright_codegen.warming.installed import read_package
from opwright_runtime.tooling import load_ops

_MOST_PROCESSES = 4


class Warming:
    """Each dtype is warmed in a child process, and several at once."""

    def __init__(self, package: str, dtypes: Sequence[str], widths: Sequence[int]) -> None:
        self._dtypes, self._widths = dtypes, widths
        self._stack = ExitStack()
        self._children = [
            self._stack.enter_context(closing(Child(math.inf, _Warmer, package)))
            for _ in dtypes[:_MOST_PROCESSES]
        ]

    def close(self) -> None:
        self._stack.close()

    def compiled_ops(self, wanted: Sequence[str] | None) -> dict[str, bool]:
        """The wanted ops that have a compiled kernel, each with whether it has an example."""
        self._children[0].begin("compiled_ops", wanted)
        found: dict[str, bool] = _answer(self._children[0])
        return found

    def warm(self, names: Sequence[str]) -> Iterator[tuple[str, dict[str, str]]]:
        """Yield each dtype when it is done, with the first failure of each op."""
        for start in range(0, len(self._dtypes), len(self._children)):
            batch = list(zip(self._children, self._dtypes[start:], strict=False))
            for child, dtype in batch:
                child.begin("warm", names, dtype, self._widths)
            for child, dtype in batch:
                yield dtype, _answer(child)


def _answer(child: Child) -> Any:
    try:
        return child.answer()
    except LostError:
        raise UserError(
            "error: a kernel ended its process, or memory ran out; --op narrows it down"
        ) from None


class _Warmer:
    """The child's side."""

    def __init__(self, watch: Watch, package: str) -> None:
        warnings.simplefilter("ignore")
        self._package, self._specs = package, read_package(package)
        self._ops = {name: op.on("numba") for name, op in load_ops(package).items()}

    def compiled_ops(self, wanted: Sequence[str] | None) -> dict[str, bool]:
        if unknown := sorted(set(wanted or ()) - self._ops.keys()):
            raise UserError(f"{self._package} has no op called {', '.join(unknown)}")
        return {
            name: bool(self._specs[name].examples)
            for name in wanted or self._ops
            if any(kernel.backend == "numba" for kernel in self._ops[name].kernels)
        }

    def warm(self, names: Sequence[str], dtype: str, widths: Sequence[int]) -> dict[str, str]:
        failures = {}
        for name in names:
            op = self._specs[name]
            try:
                for example in op.examples:
                    self._run(name, example_case(example.call))
                for alternatives in typical_calls(list(self._specs.values()), op, dtype, widths):
                    any(self._is_answered(name, case) for case in alternatives)
            except (Exception, SystemExit) as error:
                failures[name] = f"{type(error).__name__}: {error}"
        return failures

    def _run(self, name: str, case: Case) -> dict[str, Any]:
        op = self._ops[name]
        outputs = op.run(*built(case, self._run))
        return {x.name: value for x, value in zip(op.signature.outputs, outputs, strict=True)}

    def _is_answered(self, name: str, case: Case) -> bool:
        """A call that is refused is passed over. Whatever else goes wrong is a failure."""
        op = self._ops[name]
        try:
            arguments = built(case, self._run)
            op.check_rules(*arguments)
        except (TypeError, ValueError, MemoryError, NotImplementedError):
            return False
        try:
            op.run(*arguments)
        except Exception as error:
            if isinstance(error, NotImplementedError) or is_refusal(error, op):
                return False
            raise
        return True
