"""Calls one op's kernels on a case, and tells a refusal from a failure."""

import copy
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from opwright_codegen import model
from opwright_codegen.testing import errors
from opwright_codegen.testing.cases import Case, built, map_arrays, map_items
from opwright_codegen.testing.comparison import Arrays, describe, flattened, identical
from opwright_codegen.testing.errors import FailureError, InvalidCaseError
from opwright_codegen.testing.layouts import Layout
from opwright_runtime.tooling import Op

DEVICE = "cupy"


class CallSetup(NamedTuple):
    """The backend that runs a case, and the memory layout that its inputs get."""

    backend: str
    layout: Layout | None = None
    inputs: tuple[str, ...] = ()  # those that have the layout


class Answer(NamedTuple):
    arrays: Arrays  # the outputs, and the inputs that the kernel may write to
    refusal: str | None = None
    error: BaseException | None = None  # that of the refusal


class Scripts(Protocol):
    """Writes a call as a program that an author can paste."""

    def call(self, op: model.Op, case: Case, setup: CallSetup) -> str: ...


class Runner:
    def __init__(
        self,
        op: model.Op,
        ops: Mapping[str, Op[Any]],
        scripts: Scripts,
        root: Path,
        announce: Callable[[str], None] = lambda program: None,
        has_gpu: bool = False,
    ) -> None:
        """`announce` gets each program before it runs, and may raise `FailureError`.

        Code under `root` is the author's own.
        """
        self.root = root
        self.op, self._ops, self.scripts, self.announce = op, ops, scripts, announce
        served = {kernel.backend for kernel in op.kernels}
        available = ("numpy", "numba", DEVICE) if has_gpu else ("numpy", "numba")
        self.backends = [x for x in available if x in served]
        self._on: dict[tuple[str, str], Op[Any]] = {}
        # Such an argument gets a value that no rule vouches for, so any error may be a refusal.
        self.needs_loose = any(x.loose and not x.optional for x in op.inputs) or any(
            x.loose and x.required for x in op.attrs
        )
        self.unusual: dict[str, str] = {}  # refusals that may be bugs, by their class

    def on(self, backend: str, name: str | None = None) -> Op[Any]:
        key = name or self.op.name, backend
        if key not in self._on:
            self._on[key] = self._ops[key[0]].on(None if backend == DEVICE else backend)
        return self._on[key]

    def build(self, case: Case, setup: CallSetup) -> Case:
        """Fresh arguments for one call. Raises `InvalidCaseError`."""

        def make(name: str, arguments: Case) -> dict[str, Any]:
            op = self.on("numpy", name)
            try:
                outputs = op.run(*arguments)
            except Exception:  # That op's own test says whether it should have.
                raise InvalidCaseError from None
            return {x.name: y for x, y in zip(op.signature.outputs, outputs, strict=True)}

        def lay_out(item: Any) -> Any:
            return setup.layout.apply(item) if setup.layout and setup.layout.suits(item) else item

        inputs, attrs = built(
            map_arrays(_upload if setup.backend == DEVICE else np.copy, case), make
        )
        inputs |= {name: map_items(lay_out, inputs[name]) for name in setup.inputs}
        return Case(inputs, copy.deepcopy(attrs) if _has_arrays(attrs) else attrs)

    def require_valid(self, case: Case) -> None:
        setup = CallSetup(self.backends[0])
        self.announce(self.scripts.call(self.op, case, setup))
        try:
            self.on(setup.backend).check_rules(*self.build(case, setup))
        except (TypeError, ValueError):
            raise InvalidCaseError from None

    def run(self, case: Case, setup: CallSetup, kept: list[Any] | None = None) -> Answer:
        """`kept` gets the outputs themselves. Raises `FailureError`."""
        program = self.scripts.call(self.op, case, setup)
        self.announce(program)
        arguments = self.build(case, setup)
        written = {x.name for x in self.op.inputs if x.reference} & arguments.inputs.keys()
        guarded = {name: x for name, x in arguments.inputs.items() if name not in written}
        before = flattened(guarded)
        try:
            outputs = self.on(setup.backend).run(*arguments)
        except (Exception, SystemExit) as error:
            if setup.backend == DEVICE and "there is no GPU kernel" in str(error):
                raise InvalidCaseError from None
            is_empty = not all(array.size for array in before.values())
            if not errors.is_refusal(error, self.on(setup.backend), is_empty, self.needs_loose):
                problem = errors.explained(error, self.root)
                raise FailureError(type(error).__name__, problem, program) from None
            answer = Answer({}, f"{type(error).__name__}: {error}", error)
            if errors.looks_like_a_bug(error):
                is_accident = errors.is_accident(error, self.root)
                is_sure = is_accident and not errors.blames_an_argument(error, case)
                self.suspect(error, program, is_sure)
        else:
            results = {x.name: y for x, y in zip(self.op.outputs, outputs, strict=True)}
            changed = {f"the input {name}": arguments.inputs[name] for name in written}
            answer = Answer(flattened(results | changed))
            if kept is not None:
                kept.append(results)
        for label, after in flattened(guarded).items():
            if not identical(before[label], after):
                shown = describe(label, {"before": before[label], "after": after})
                raise FailureError("input", f"the kernel changes its input {shown}", program)
        return answer

    def suspect(self, error: BaseException, program: str, is_sure: bool) -> None:
        """Fail for an exception that looks like a refusal but is a bug, or else note it.

        While anything is loose, the spec does not yet say which calls must work.
        """
        kind = type(error).__name__
        if is_sure and not self.op.has_loose:
            problem = errors.explained(error, self.root)
            raise FailureError(kind, f"{problem}\n{errors.IF_MEANT}", program)
        self.unusual.setdefault(kind, f"{kind}: {error}".rstrip())


def _has_arrays(attrs: Mapping[str, Any]) -> bool:
    return any(isinstance(value, np.ndarray) for value in attrs.values())


def _upload(array: Any) -> Any:
    if array.dtype.hasobject or array.dtype.names:
        raise InvalidCaseError
    return sys.modules[DEVICE].array(array)


def find_gpu() -> bool:
    try:
        import cupy

        return bool(cupy.cuda.runtime.getDeviceCount())
    except Exception:  # CuPy has many ways to say that it has no driver.
        return False
